package engine

import (
	"time"

	"tensile/plans"
)

// startWorker has a new worker begin the next iteration of f.
func (e *Engine) startWorker(p *process, f *fanOut, now time.Duration) {
	w := e.newWorker(p, now)
	e.beginIteration(w, f)
	e.ready.Push(w)
}

// newWorker returns a worker of p. It may be a spare one, whose other fields still hold their old
// values until beginIteration and beginCall set them.
func (e *Engine) newWorker(p *process, now time.Duration) *worker {
	var w *worker
	if n := len(e.spare); n > 0 {
		w = e.spare[n-1]
		e.spare = e.spare[:n-1]
	} else {
		w = new(worker)
	}
	w.worker = w
	w.process = p
	w.now = now
	w.Attempt.Sender = p.sender
	w.clearWaits()
	return w
}

// beginIteration starts w on the next iteration of f. w must hold a place, and mayBegin must be true.
func (e *Engine) beginIteration(w *worker, f *fanOut) {
	p := w.process
	n := f.begun
	f.begun++
	f.running++
	if f.begun == f.iterations {
		p.unlist(f)
	}

	w.stage = stepping
	w.deadline = p.deadline
	w.fan = f
	w.key = f.key.Child(n)
	w.iterationBegan = w.now
	w.nextStep = 0
	w.endStep = len(f.body)
	w.hasSent = false
	w.N = n + 1
	w.Scope = nil
	if p.Feeds != nil && f == &p.root {
		w.Scope = w.Scope.with(p.Feeds, p.feeds.reserve(p.Feeds, 1), w.key)
	}

	switch {
	case f.results != nil:
		w.fetchResult(f.results[n])
	case f.parent != nil:
		w.Scope = f.scopeOf(n)
		// Time in the backlog that the parent has not reported goes to its first iteration alone.
		w.Attempt.Queued = f.parent.Attempt.Queued
		f.parent.Attempt.Queued = 0
		if !f.isPlain {
			e.enterPlay(w, n)
		}
	case p.timetable != nil:
		w.Attempt.Queued = w.now - p.nextArrival
		p.advanceArrival()
		if p.hasMore(f, w.now) {
			e.awaitArrival(p, w.now)
		}
	}
}

// isPlain reports whether enterPlay has nothing to do for the iterations of a step.
func isPlain(action *plans.Action) bool {
	return action.Feeds == nil && !action.IsGroup && !action.Split && action.PlayName == ""
}

// enterPlay fits the n-th iteration of a step's fan-out to the kind of that step.
func (e *Engine) enterPlay(w *worker, n int) {
	f := w.fan
	w.Scope = w.Scope.with(f.action.Feeds, f.firstRow+n, w.key)
	if f.action.IsGroup {
		w.N = f.parent.N
	}
	if f.action.Split {
		// The steps draw what they would one after another.
		w.key = f.key.Child(0)
		w.nextStep = n
		w.endStep = n + 1
	}
	if e.laps != nil && f.action.PlayName != "" {
		w.timing.iteration = w.newStopwatch(f.action.PlayName)
	}
}

// endIteration ends w's iteration. w goes on to the next of the same fan-out if it can, and otherwise
// gives up its place.
func (e *Engine) endIteration(w *worker) (goesOn bool) {
	p := w.process
	f := w.fan

	// A loop whose steps take no time would never reach its end, so each pass is made to take some.
	earliestEnd := w.iterationBegan + plans.MinPass
	if f.isLoop && w.now < earliestEnd && p.mayGoOn(w.now) {
		w.deadline = p.deadline
		e.sleep(w, earliestEnd)
		return false
	}

	if w.timing.iteration.Name != "" {
		e.endLap(&w.timing.iteration)
	}
	f.running--
	if p.Users != nil {
		p.followRamp(w.now)
	}
	if p.mayBegin(f, w.now) {
		e.beginIteration(w, f)
		return true
	}

	now := w.now // w may be reused as soon as it is spare
	e.spare = append(e.spare, w)
	if f.running > 0 && f.action != nil && f.action.AtOnce {
		return false
	}
	p.idle++
	if f.running == 0 && (!p.hasMore(f, now) || p.isStopped()) {
		e.join(p, f, now)
	}
	e.dispatch(p, now)
	return false
}
