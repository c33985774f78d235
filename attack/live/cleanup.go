package live

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"tensile/attack"
	"tensile/attack/engine"
	"tensile/fabric"
	"tensile/trace"
)

// A Wait is something that cleanup has to wait for. Just one of Refused, Running and Unanswered is set.
type Wait struct {
	For        time.Duration // at the most
	Refused    string        // the operation that was refused or failed, and will be sent again
	Running    int           // operations that are still creating something
	Unanswered int           // requests whose creation may yet show in a list
}

// Clean deletes what the journal holds, through a target that has been signed in to, and tells of each
// wait as it begins. It is bound by no budget, but gives up on a target that keeps failing. Whatever it
// leaves is still in the journal, with its Trouble.
func (j *Journal) Clean(ctx context.Context, target attack.Target, tell func(Wait)) error {
	const longestPause = 20 * time.Second
	c := &cleaner{watcher: newWatcher(j), tell: tell, tried: map[*Entry]tried{}}
	target.Guard = c
	if target.Token == nil {
		target.Token = j.placeholder
	}
	deadline := time.Now().Add(j.patience)
	var told Wait
	for pause := time.Duration(0); time.Now().Before(deadline); {
		chores := c.next()
		if len(chores) == 0 {
			return nil
		}
		c.progressed = false
		if err := c.send(ctx, chores, target); err != nil {
			return err
		}
		if c.progressed {
			pause = 0
			deadline = time.Now().Add(j.patience)
			continue
		}
		wait := c.waitsFor(deadline)
		if wait.Running != told.Running || wait.Unanswered != told.Unanswered {
			told = wait
			tell(wait)
		}
		pause = min(2*pause+time.Second/2, longestPause)
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
	return nil
}

// HasChores reports whether Clean would send anything.
func (j *Journal) HasChores() bool { return len((&cleaner{watcher: newWatcher(j)}).next()) > 0 }

// placeholder gives a target that needs no sign-in the token that it had during the run.
func (j *Journal) placeholder(who fabric.Identity, _ *fabric.Operation) (string, error) {
	for _, e := range j.entries {
		if e != nil && e.Identity == who.Name && e.Principal != (Principal{}) {
			return fabric.PlaceholderToken(fabric.Identity(e.Principal)), nil
		}
	}
	return fabric.PlaceholderToken(who), nil
}

// A cleaner works in rounds. Each sends the next call for every entry that has one, through the engine,
// which retries and pages as it does in a run.
type cleaner struct {
	watcher
	tell  func(Wait)
	tried map[*Entry]tried

	chores     []*chore       // of the current round
	script     *attack.Script // that sends them
	latest     *chore         // whose response was the last to come
	progressed bool           // the round has changed what comes next
	failed     int            // attempts in a row
}

// tried is what a cleanup has learnt of an entry.
type tried struct {
	softOnly  bool // its identity may not delete it for good
	notFound  bool // it is not among the items, so it can only be in the recycle bin
	blockedAt int  // how many things were left when it was refused for something in its way; 0 if it was not
	isOver    bool // nothing more can be done
}

// next returns the chores of a round: the deletions, the latest first, and the calls that learn what
// there is to delete.
func (c *cleaner) next() []*chore {
	var chores []*chore
	searches := map[string]*chore{}
	for _, e := range c.Left() {
		if c.tried[e].isOver || c.tried[e].blockedAt == c.left || c.goesWithWorkspace(e) {
			continue
		}
		ch := c.choreFor(e)
		if ch == nil {
			continue
		}
		// One list serves all that are looked for in it.
		key := ch.identity + " " + ch.call
		if first := searches[key]; first != nil && ch.kind == search {
			first.entries = append(first.entries, e)
			continue
		}
		searches[key] = ch
		chores = append(chores, ch)
	}
	return chores
}

// goesWithWorkspace reports whether e is in a workspace that is about to be deleted.
func (c *cleaner) goesWithWorkspace(e *Entry) bool {
	outer := c.byPath["/v1/workspaces/"+fabric.Segment(e.canonical, 2)]
	return outer != nil && outer != e && outer.State == Created && c.tried[outer] == tried{}
}

func (c *cleaner) waitsFor(deadline time.Time) Wait {
	var running, unanswered Wait
	for _, e := range c.Left() {
		switch {
		case c.tried[e].isOver:
		case e.State == Pending:
			running.For = time.Until(deadline)
			running.Running++
		case e.State == Sent:
			unanswered.For = max(unanswered.For, time.Until(e.ShowsBy))
			unanswered.Unanswered++
		}
	}
	if running.Running > 0 {
		return running
	}
	return unanswered
}

// send sends the calls of a round, those of each identity in order.
func (c *cleaner) send(ctx context.Context, chores []*chore, target attack.Target) error {
	calls := make([]attack.ScriptedCall, len(chores))
	for i, ch := range chores {
		calls[i] = attack.ScriptedCall{Identity: ch.identity, Request: ch.call}
	}
	script, err := attack.NewScript(calls)
	if err != nil {
		return err
	}
	c.chores = chores
	c.script = script
	return script.Send(ctx, target, c)
}

// Permit lets every request go, since each undoes something.
func (*cleaner) Permit(*engine.Call, *attack.Request) error { return nil }

// Observe keeps the response for Add, which the engine calls next.
func (c *cleaner) Observe(call *engine.Call, r *attack.Request, response *attack.Response) error {
	ch := c.chores[c.script.Index(call)]
	c.latest = ch
	ch.principal = Principal(r.Principal())
	ch.isNotFound = fabric.IsNotFound(call.Op, response.Status, response.Body)
	before := ch.entries[0].State
	c.observe(call, r, response)
	c.progressed = c.progressed || ch.entries[0].State != before
	if ch.kind == search && call.Answer.OK() {
		c.readPage(ch, call, response.Body)
	}

	a := &call.Answer
	// A 401 to a permanent deletion only means that the identity lacks the role for it.
	isPermanent := ch.kind == hardDelete || ch.kind == purge
	isUnsigned := a.Code == fabric.CodeTokenExpired || a.Status == http.StatusUnauthorized && !isPermanent
	if a.Status != 0 && a.Status < http.StatusInternalServerError && !isUnsigned {
		c.failed = 0
		return nil
	}
	c.failed++
	if c.failed >= mostDenied {
		return fmt.Errorf("%d calls in a row failed, the last with: %s", mostDenied, call.Attempt.HTTP.Error)
	}
	return nil
}

// Add takes the attempt of the latest response, which says whether its logical call has ended.
func (c *cleaner) Add(a *trace.Attempt) {
	const noticeable = 5 * time.Second
	if a.Backoff >= noticeable {
		c.tell(Wait{For: a.Backoff, Refused: a.Op.Name})
	}
	if a.End != trace.GoesOn {
		c.settle(c.latest, a)
	}
}

func troubleOf(a *trace.Attempt) string {
	if a.End == trace.TaskFailed {
		return "its operation failed"
	}
	return strings.TrimSpace(a.HTTP.Error + " " + a.Code)
}
