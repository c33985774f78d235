package live

import (
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"tensile/attack/engine"
	"tensile/fabric"
	"tensile/trace"
)

// A chore is one logical call of a cleanup.
type chore struct {
	kind     choreKind
	identity string
	call     string   // a method and a target
	entries  []*Entry // one, except that a search may look for several

	// Of the latest response.
	principal  Principal
	isNotFound bool // it is Fabric's own "not found", not that of a gateway

	// Of a search.
	began     time.Time
	byName    map[string][]gjson.Result // the rows, by the digest of their name
	pages     int
	isPartial bool // a page had no rows, or there were too many
}

type choreKind uint8

const (
	plainDelete choreKind = iota
	hardDelete
	purge  // from the recycle bin
	follow // the operation that creates it
	search // a list, for a thing whose response was lost
)

// choreFor returns the next call for an entry, or nil if there is none. It sends nothing but what the
// catalog knows, whatever a journal from elsewhere may hold.
func (c *cleaner) choreFor(e *Entry) *chore {
	kind, method, target := c.requestFor(e)
	op := fabric.Builtin().Route(method, fabric.Normalise(target))
	if target == "" || op == nil {
		return nil
	}
	isHarmless := method == http.MethodGet || op.Undoes()
	if !isHarmless || kind == search && !op.List {
		return nil
	}
	return &chore{
		kind:     kind,
		identity: e.Identity,
		call:     method + " " + target,
		entries:  []*Entry{e},
		began:    time.Now(),
	}
}

func (c *cleaner) requestFor(e *Entry) (kind choreKind, method, target string) {
	operation := "/v1/operations/" + fabric.EscapeSegment(e.Task)
	deleter := fabric.Builtin().Route(e.method(), e.Path)
	switch {
	case e.State == Pending:
		return follow, http.MethodGet, operation
	case e.State == Finished:
		return follow, http.MethodGet, operation + "/result"
	case e.State == Sent && e.Name != "" && creatorOf(e) != nil:
		return search, http.MethodGet, e.Path
	case e.State == Recycled, e.State == Created && c.tried[e].notFound:
		workspace, item := fabric.Segment(e.Path, 2), fabric.Segment(e.Path, 4)
		return purge, http.MethodDelete, "/v1/workspaces/" + workspace + "/recoverableItems/" + item
	case e.State != Created || deleter == nil:
		return plainDelete, "", ""
	case deleter.Recycles && !c.tried[e].softOnly:
		return hardDelete, http.MethodDelete, e.Path + "?" + fabric.HardDeleteParameter + "=true"
	}
	return plainDelete, e.method(), e.Path
}

// settle draws the conclusion from a chore that has ended with the attempt a. The watcher has already
// recorded what any success means.
func (c *cleaner) settle(ch *chore, a *trace.Attempt) {
	for _, e := range ch.entries {
		state, t := e.State, c.tried[e]
		switch {
		case e.State == Gone:
		case ch.kind == search && a.End == trace.Succeeded:
			t.isOver = c.searched(ch, e)
		case a.End == trace.Succeeded:
			// A deletion is the last step. After a soft one, the identity may not empty the recycle bin.
			t.isOver = ch.kind != follow
		default:
			t = c.failedAt(ch, e, a)
		}
		c.progressed = c.progressed || e.State != state || t != c.tried[e]
		c.tried[e] = t
	}
}

// failedAt decides what follows a call for e that did not succeed. Only Fabric's own "not found", to
// the principal that made a thing, shows that it is gone: to any other, it may be hidden.
func (c *cleaner) failedAt(ch *chore, e *Entry, a *trace.Attempt) tried {
	t := c.tried[e]
	isMaker := ch.principal == e.Principal || !c.SignIn
	isAbsent := ch.isNotFound && isMaker
	isRefusal := a.Status >= http.StatusBadRequest && a.Status < http.StatusInternalServerError && !a.Refused()
	isDenial := a.Status == http.StatusUnauthorized || a.Status == http.StatusForbidden
	switch {
	case ch.kind == follow && (isAbsent || a.Status == http.StatusBadRequest):
		c.lookFor(e) // the operation has been forgotten
	case isAbsent && (ch.kind == hardDelete || ch.kind == plainDelete && t.softOnly):
		t.notFound = true
	case t.notFound && isDenial:
		c.deleted(e, Recycled)
		e.Trouble = "or gone; only an Admin can tell"
		t.isOver = true
	case isAbsent, t.notFound && isRefusal:
		c.deleted(e, Gone)
	case ch.kind == hardDelete && isRefusal && a.Status != http.StatusNotFound:
		t.softOnly = true
	default:
		e.Trouble = troubleOf(a)
		if ch.isNotFound {
			e.Trouble += ", but not to the principal that created it"
		}
		if isRefusal && !isDenial && a.Status != http.StatusNotFound {
			t.blockedAt = c.left
		} else {
			t.isOver = true
		}
	}
	return t
}

// readPage keeps the rows of a search that have a wanted name. It stops a list that has too many pages.
func (c *cleaner) readPage(ch *chore, call *engine.Call, body []byte) {
	const mostPages = 200
	if ch.byName == nil {
		ch.byName = map[string][]gjson.Result{}
		for _, e := range ch.entries {
			ch.byName[e.Name] = nil
		}
	}
	page := call.Op.ReadPage(string(body))
	ch.pages++
	if !page.Rows.IsArray() || ch.pages == mostPages && call.Answer.More {
		ch.isPartial = true
		call.Answer.More = false
	}
	for _, row := range page.Rows.ForEach {
		for _, name := range []string{c.digest(nameOf(row), ""), c.digest(nameOf(row), row.Get("type").Str)} {
			if rows, isWanted := ch.byName[name]; isWanted {
				ch.byName[name] = append(rows, row)
				break
			}
		}
	}
}

// searched decides on e from a whole list, and reports whether nothing more can be learnt. A thing of
// its name is taken for the run's own only if the name holds $run.
func (c *cleaner) searched(ch *chore, e *Entry) (isOver bool) {
	op := creatorOf(e)
	var made fabric.Made
	for _, row := range ch.byName[e.Name] {
		path, isNamed := op.PathOf(e.Path, row)
		switch {
		case isNamed && c.byPath[fabric.Canonical(path)] != nil: // another entry has it
		case isNamed && e.NamesRun:
			made.Paths = append(made.Paths, path)
		default:
			e.Trouble = "something has its name, but may be older than the run"
			return true
		}
	}
	switch {
	case len(made.Paths) > 0:
		c.made(e, op, made)
	case ch.isPartial:
		e.Trouble = "the list could not be read to its end"
		return true
	case ch.principal != e.Principal:
		e.Trouble = "only the principal that sent the request is sure to see it"
		return true
	case ch.began.Before(e.ShowsBy): // it may still appear, so a later round looks again
	case e.Exists:
		e.Trouble = "it was created, but no list shows it"
		return true
	default:
		c.record(e, Gone)
	}
	return false
}
