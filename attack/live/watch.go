package live

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"tensile/attack"
	"tensile/attack/engine"
	"tensile/fabric"
	"tensile/internal/guid"
)

// A watcher keeps a journal from the requests that leave and the responses that come. It goes by the
// built-in catalog alone, whatever the plan calls a request.
type watcher struct {
	*Journal
	inFlight map[*attack.Request]*Entry
	undoing  map[string]*Entry // by the long-running operation that deletes them
	lasting  map[string]bool   // the paths under which something is Kept
}

func newWatcher(j *Journal) watcher {
	return watcher{
		Journal:  j,
		inFlight: map[*attack.Request]*Entry{},
		undoing:  map[string]*Entry{},
		lasting:  map[string]bool{},
	}
}

// mayCreate reports whether a request may add something to the tenant, and whether that would last.
// op is nil if the catalog lacks it.
func mayCreate(op *fabric.Operation, r *attack.Request, stated fabric.Effect) (creates, lasts bool) {
	if op == nil {
		mayAdd := r.Method == http.MethodPost || r.Method == http.MethodPut
		return mayAdd && cmp.Or(stated, fabric.Write) == fabric.Write, true
	}
	return op.Creates != nil, op.Creates == nil || !op.Creates.IsUndone(r.Target)
}

// sending records a request that may create something. With an error, the request must not be sent.
// lasts says that the thing cannot be deleted, and mayLast that the user has agreed to that.
func (w *watcher) sending(c *engine.Call, r *attack.Request, op *fabric.Operation, lasts, mayLast bool) error {
	path, _ := fabric.SplitTarget(r.Target)
	if w.lasting[path] && (op == nil || op.Creates.DeletedBy == nil) {
		return nil // the journal lists lasting things once for each path
	}
	entry := Entry{
		Identity:  c.Attempt.Sender.Who.Name,
		Principal: Principal(r.Principal()),
		Operation: cmp.Or(op, c.Op).Name,
		Path:      path,
		Lasts:     lasts,
		Owed:      !lasts || !mayLast,
		ShowsBy:   showsBy(),
	}
	if name := nameOf(gjson.ParseBytes(r.Body)); name != "" && !lasts {
		entry.Name = w.digest(name, gjson.GetBytes(r.Body, "type").Str)
		entry.NamesRun = strings.Contains(name, w.Run)
	}
	e := w.add(entry, Sent)
	if w.Unwritten != nil {
		w.record(e, Gone)
		return w.fault()
	}
	r.Awaited = true
	w.inFlight[r] = e
	return nil
}

// fault is what stops a run whose journal cannot be written.
func (w *watcher) fault() error {
	if w.Unwritten == nil {
		return nil
	}
	return fmt.Errorf("cannot record what the run creates: %w", w.Unwritten)
}

// nameOf is the name in a request or a row. Power BI calls it name.
func nameOf(thing gjson.Result) string {
	return cmp.Or(thing.Get("displayName").Str, thing.Get("name").Str)
}

// observe takes each response.
func (w *watcher) observe(c *engine.Call, r *attack.Request, response *attack.Response) {
	if len(w.entries) == 0 {
		return
	}
	op := fabric.Builtin().Route(r.Method, r.Target)
	e, isCreation := w.inFlight[r]
	switch {
	case isCreation:
		delete(w.inFlight, r)
		w.answered(e, op, r, response, c.Answer.Flaw)
	case op == nil || !fabric.IsSuccess(response.Status):
	case op.Fetches == fabric.LongRunning:
		w.fetched(fabric.Segment(r.Target, 2), response)
	case !c.Answer.OK():
	case op.Polls == fabric.LongRunning:
		w.polled(fabric.Segment(r.Target, 2), op.Polls.StateOf(gjson.ParseBytes(response.Body)))
	case op.Effect != fabric.Read:
		w.changed(op, r, response)
	}
}

// answered takes the response to a request that may create something.
func (w *watcher) answered(
	e *Entry, op *fabric.Operation, r *attack.Request, response *attack.Response, flaw fabric.Flaw,
) {
	status := response.Status
	task := fabric.TaskID(response.Header)
	isRefused := status >= http.StatusBadRequest && status < http.StatusInternalServerError
	switch {
	case response.NeverSent, isRefused && status != http.StatusRequestTimeout:
		w.record(e, Gone)
	case !fabric.IsSuccess(status): // it may have been carried out all the same
	case op == nil, e.Lasts && status != http.StatusCreated:
		w.keep(e)
	case status != http.StatusAccepted || op.Task != fabric.LongRunning:
		e.Exists = flaw != fabric.ErrorInside
		w.made(e, op, op.Made(r.Target, status, response.Body))
	case guid.Valid(task):
		e.Task = task
		w.record(e, Pending)
	}
}

// lookFor leaves an entry to be found in a list, which may take a while to show it.
func (w *watcher) lookFor(e *Entry) {
	e.Exists = e.Exists || e.State == Finished
	e.ShowsBy = showsBy()
	w.record(e, Sent)
}

func showsBy() time.Time { return time.Now().Add(attack.Grace).UTC().Truncate(time.Second) }

func (w *watcher) keep(e *Entry) {
	if w.lasting[e.Path] {
		w.record(e, Gone) // the journal lists lasting things once for each path
		return
	}
	w.lasting[e.Path] = true
	w.record(e, Kept)
}

// made records what a request has created. Its own entry changes last, so that a crash in between
// loses nothing.
func (w *watcher) made(e *Entry, op *fabric.Operation, made fabric.Made) {
	made.Paths = slices.DeleteFunc(made.Paths, func(path string) bool {
		earlier := w.byPath[fabric.Canonical(path)]
		return earlier != nil && earlier.State == Created
	})
	if len(made.Paths) == 1 && !made.More {
		*e = thingAt(made.Paths[0], e, op)
		w.record(e, Created)
		return
	}
	for _, path := range made.Paths {
		w.add(thingAt(path, e, op), Created)
	}
	switch {
	case !made.More:
		w.record(e, Gone)
	case e.Name != "":
		w.lookFor(e)
	default:
		w.keep(e)
	}
}

// thingAt returns the entry of a thing that the request of e has made.
func thingAt(path string, e *Entry, op *fabric.Operation) Entry {
	thing := Entry{
		Number:    e.Number,
		State:     e.State,
		Identity:  e.Identity,
		Principal: e.Principal,
		Operation: e.Operation,
		Path:      path,
	}
	if method := op.Creates.DeletedBy.Method; method != http.MethodDelete {
		thing.Method = method
	}
	return thing
}

// creatorOf returns the operation of an entry whose Path is still that of its request, or nil if the
// catalog cannot delete what that makes.
func creatorOf(e *Entry) *fabric.Operation {
	op := cmp.Or(fabric.Builtin().Named(e.Operation), fabric.Builtin().Route(http.MethodPost, e.Path))
	if op == nil || op.Creates == nil || op.Creates.DeletedBy == nil {
		return nil
	}
	return op
}

func (w *watcher) polled(task string, state fabric.State) {
	if e := w.undoing[task]; e != nil && state == fabric.Succeeded {
		w.deleted(e, Gone)
	}
	switch e := w.byTask[task]; {
	case e == nil || e.State != Pending:
	case state == fabric.Succeeded:
		w.record(e, Finished)
	case state != fabric.Failed:
	case creatorOf(e) != nil && creatorOf(e).Bulk.Rows != "":
		w.record(e, Sent) // some of its rows may have been made
	default:
		w.record(e, Gone)
	}
}

func (w *watcher) fetched(task string, response *attack.Response) {
	e := w.byTask[task]
	if e == nil || e.State != Pending && e.State != Finished {
		return
	}
	if op := creatorOf(e); op != nil {
		w.made(e, op, op.Made(e.Path, response.Status, response.Body))
	} else {
		w.keep(e)
	}
}

// changed takes a success of a write, which may have deleted or recovered something that the run made.
func (w *watcher) changed(op *fabric.Operation, r *attack.Request, response *attack.Response) {
	path, query := fabric.SplitTarget(r.Target)
	isRecovery := op.Name == "recover-item"
	if isRecovery {
		path = path[:strings.LastIndexByte(path, '/')]
	}
	switch e := w.byPath[fabric.Canonical(path)]; {
	case e == nil || e.State == Gone:
	case isRecovery:
		w.record(e, Created)
	case r.Method != e.method():
	case response.Status == http.StatusAccepted && fabric.TaskID(response.Header) != "":
		w.undoing[fabric.TaskID(response.Header)] = e
	case op.Recycles && !strings.EqualFold(query.Get(fabric.HardDeleteParameter), "true"):
		w.deleted(e, Recycled)
	default:
		w.deleted(e, Gone)
	}
}
