package engine

import (
	"slices"
	"time"

	"tensile/model"
	"tensile/plans"
	"tensile/trace"
)

// A fanOut is a list of steps that the workers of a process run many times. There are four kinds:
//
//   - The root: the flow's own steps. It runs once, over and over for a time, or at each arrival.
//   - The steps under times or each. A worker forks it, and waits as its parent until it is joined.
//   - The results that another fan-out left for its end. It has no steps: each iteration fetches one.
//   - Steps that start together. It is never listed, and its parent keeps its place: the first worker
//     has that one, and each of the others a place that lasts only as long as it does.
//
// Invariants, between events:
//
//  1. A process's idle count, plus its workers that are in an iteration and not waiting as a parent,
//     is its places, and those of steps that start together. A parent gives up its place when it forks, so nested fan-outs cannot deadlock
//     even with one worker.
//  2. running is the number of iterations that have begun and not ended, and is at most width. An
//     iteration that waits as a parent is still running.
//  3. No place is idle while an open fan-out could begin an iteration. Whatever frees a place or opens
//     a fan-out calls dispatch, and the alarm does so for arrivals.
//  4. The root is always first on the open list. Any other fan-out is on it from when it is made until
//     its last iteration begins or it is joined, and open[f.listed-1] == f for as long.
//  5. A fan-out with a parent is joined exactly once, by the last of its workers to end. The parent
//     takes over that worker's place, so it never has to wait for one.
//  6. Iterations begin in order. The key of the n-th depends only on n and the key of the fan-out, so
//     the same work is drawn whichever worker runs it, and whenever.
type fanOut struct {
	parent *worker       // that waits for it; nil for the root
	action *plans.Action // that has times or each; nil for the root and for results
	body   []*plans.Action
	key    model.RandKey
	rows   []string // as JSON, if they came over HTTP and have a name

	isLoop   bool // it is the root of a flow that repeats its steps for a time
	isPlain  bool // its action only repeats steps
	firstRow int  // that is reserved for it in the feeds of its action

	iterations int // in all; a root that loops or has arrivals ignores it
	begun      int
	running    int
	width      int // the most iterations that may run at once
	listed     int // its place on the process's open list, from 1; 0 if it is the root or not there

	deferred []pendingResult // to fetch once every iteration has ended
	results  []pendingResult // that this fan-out fetches; nil unless it is of the third kind
}

// A pendingResult is a logical call whose task has ended, and whose result is fetched later.
type pendingResult struct {
	action *plans.Action
	task   model.Task
	cursor Cursor
}

// binds reports whether each iteration of f has a value of its own under a name: its row, or the
// response to one of its steps.
func (f *fanOut) binds(name string) bool {
	if f.action != nil && f.action.Op != nil && f.action.Step.As == name {
		return true
	}
	return slices.ContainsFunc(f.body, func(a *plans.Action) bool { return a.Body == nil && a.Step.As == name })
}

// scopeOf returns the values that the n-th iteration starts with: its parent's, and its own rows.
func (f *fanOut) scopeOf(n int) *Scope {
	if f.rows == nil {
		return f.parent.Scope
	}
	batch := f.action.Batch
	from := min(n*batch, len(f.rows))
	to := min(from+batch, len(f.rows))
	return &Scope{Name: f.action.Step.As, Values: f.rows[from:to], IsBatch: batch > 1, Outer: f.parent.Scope}
}

// deferResult keeps what is needed to fetch the result of w's logical call once f is joined.
func (f *fanOut) deferResult(w *worker) {
	f.deferred = append(f.deferred, pendingResult{action: w.Action, task: w.Task, cursor: w.Cursor})
}

// list puts f at the end of the open list.
func (p *process) list(f *fanOut) {
	p.open = append(p.open, f)
	f.listed = len(p.open)
}

// unlist takes f off the open list, and moves the last entry to its place. It does nothing to the
// root, or to a fan-out that is off the list already.
func (p *process) unlist(f *fanOut) {
	if f.listed == 0 {
		return
	}
	last := p.open[len(p.open)-1]
	p.open[f.listed-1] = last
	last.listed = f.listed
	p.open = p.open[:len(p.open)-1]
	f.listed = 0
}

// fork runs an action's body for that many rows or repeats, while w waits as the parent. If no
// iteration would begin there would be nobody to join the fan-out, so w goes on at once instead.
func (e *Engine) fork(w *worker, action *plans.Action, key model.RandKey, elements int, rows []string) (goesOn bool) {
	if elements == 0 || len(action.Body) == 0 {
		return true
	}
	p := w.process
	f := &fanOut{
		parent:     w,
		action:     action,
		body:       action.Body,
		key:        key,
		rows:       rows,
		iterations: action.Plays(elements),
		width:      action.Width,
		isPlain:    isPlain(action),
	}
	if p.Users != nil && !action.AtOnce {
		f.width = 1 // a user of a ramp must not take the place of one who is yet to start
	}
	if action.Split {
		f.iterations = len(f.body)
	}
	if action.Feeds != nil {
		f.iterations = min(f.iterations, p.feeds.left(action.Feeds))
		f.firstRow = p.feeds.reserve(action.Feeds, f.iterations)
	}
	if !p.mayBegin(f, w.now) {
		w.abandonLaps()
		return true
	}
	if action.AtOnce {
		for p.mayBegin(f, w.now) {
			e.startWorker(p, f, w.now)
		}
		return false
	}
	p.list(f)
	p.idle++
	e.dispatch(p, w.now)
	return false
}

// dispatch fills the idle places of p with workers. Then it sets the alarm for the next arrival, or
// ends the process if it has nothing left.
func (e *Engine) dispatch(p *process, now time.Duration) {
	if p.Users != nil {
		p.followRamp(now)
	}
	// Going from the end of the list serves work that has begun before the root begins more. It is also
	// safe against unlist, which only moves an entry that has been visited.
	for i := len(p.open) - 1; i >= 0 && p.idle > 0; i-- {
		f := p.open[i]
		for p.idle > 0 && p.mayBegin(f, now) {
			p.idle--
			e.startWorker(p, f, now)
		}
	}
	switch {
	case p.hasMore(&p.root, now) && p.mayGoOn(now):
		e.awaitArrival(p, now)
	case p.root.running == 0 && p.root.deferred != nil:
		// It stopped between two arrivals, so no iteration's end has joined the root.
		e.join(p, &p.root, now)
		e.dispatch(p, now)
	case p.root.running == 0 && !p.ended:
		// Every other fan-out descends from an iteration of the root, so none is running either.
		p.ended = true
		p.outcome.Finished = now
		if !p.sender.Background {
			e.active--
		}
	}
}

// awaitArrival sets the alarm if the next arrival, or the next change in the users, lies ahead. An
// arrival that is overdue needs no alarm: the next worker to end an iteration takes it. p must have an
// arrival left, or no timetable, and its deadline must lie ahead, or the alarm would ring for ever.
func (e *Engine) awaitArrival(p *process, now time.Duration) {
	if next := max(p.nextArrival, p.nextChange); next > now && !p.alarmSet {
		e.setAlarm(p, next)
	}
}

// join goes on from a fan-out that has no iteration running and will begin no more. The caller has
// just freed a place, and calls dispatch next.
func (e *Engine) join(p *process, f *fanOut, now time.Duration) {
	p.unlist(f)
	if f.parent != nil && f.begun < f.iterations {
		f.parent.abandonLaps()
	}
	switch {
	case f.deferred != nil:
		e.forkResults(p, f, now)
	case f.parent != nil:
		p.idle--
		f.parent.now = now
		e.ready.Push(f.parent)
	}
}

// forkResults opens a fan-out that fetches the results that f deferred. It takes over f's parent, which
// so waits until they are in.
func (e *Engine) forkResults(p *process, f *fanOut, now time.Duration) {
	results := &fanOut{parent: f.parent, results: f.deferred, iterations: len(f.deferred), width: f.width}
	f.deferred = nil
	if f == &p.root {
		// The root has no parent. An iteration with no steps left stands in for one, and keeps the
		// process from ending meanwhile.
		standIn := e.newWorker(p, now)
		standIn.stage = stepping
		standIn.fan = f
		standIn.skipRemainingSteps()
		f.running++
		results.parent = standIn
	}
	p.list(results)
}

// fetchResult takes up a logical call whose result was left for later. The client's time limits count
// afresh from now.
func (w *worker) fetchResult(pending pendingResult) {
	w.beginCall(pending.action, 0)
	w.Task = pending.task
	w.Cursor = pending.cursor
	w.readyRequest(pending.action.Op.Result, trace.Result)
}
