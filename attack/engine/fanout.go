package engine

import (
	"slices"
	"time"

	"tensile/model"
	"tensile/plans"
	"tensile/trace"
)

// A fanOut is a list of steps to be played many times over the workers of a process: the flow's own
// steps, those under times, or those under each.
type fanOut struct {
	parent *worker // that waits for it; nil for the flow's own
	action *plans.Action
	body   []*plans.Action
	key    model.RandKey
	rows   []string // as JSON, if they came over HTTP and have a name

	next, plays    int
	running, width int
	listed         int // its place in the process's open list, from 1; 0 if it is not there

	deferred []pendingResult // to fetch once every play has ended
	results  []pendingResult // being fetched
}

// A pendingResult is a logical call whose task has ended, and whose result is fetched later.
type pendingResult struct {
	action *plans.Action
	task   model.Task
	cursor Cursor
}

// binds reports whether each play of f has a value of its own under a name: its row, or a response.
func (f *fanOut) binds(name string) bool {
	isRow := f.action != nil && f.action.Op != nil && f.action.Step.As == name
	return isRow || slices.ContainsFunc(f.body, func(a *plans.Action) bool { return a.Body == nil && a.Step.As == name })
}

func (f *fanOut) deferResult(s *worker) {
	f.deferred = append(f.deferred, pendingResult{s.Action, s.Task, s.Cursor})
}

func (p *process) list(f *fanOut) {
	p.open = append(p.open, f)
	f.listed = len(p.open)
}

// unlist takes f off the open list. The flow's own steps stay first on it for good.
func (p *process) unlist(f *fanOut) {
	if f.listed == 0 {
		return
	}
	last := p.open[len(p.open)-1]
	p.open[f.listed-1], last.listed = last, f.listed
	p.open, f.listed = p.open[:len(p.open)-1], 0
}

// fork gives up s's worker to play an action's body for each element. It reports whether s can go
// on at once instead.
func (e *Engine) fork(s *worker, action *plans.Action, key model.RandKey, elements int, rows []string) bool {
	if elements == 0 || len(action.Body) == 0 {
		return true
	}
	p := s.process
	f := &fanOut{parent: s, action: action, body: action.Body, key: key, rows: rows, plays: action.Plays(elements), width: action.Width}
	if !p.offers(f, s.now) {
		return true
	}
	p.list(f)
	p.idle++
	e.dispatch(p, s.now)
	return false
}

// dispatch sets idle workers to work, and ends the process if it has nothing left.
func (e *Engine) dispatch(p *process, now time.Duration) {
	for i := len(p.open) - 1; i >= 0 && p.idle > 0; i-- {
		f := p.open[i]
		for p.idle > 0 && p.offers(f, now) {
			p.idle--
			s := e.newWorker(p, now)
			e.play(s, f)
			e.ready.Push(s)
		}
	}
	switch waits := p.remains(&p.root, now) && p.outcome.CutShort == trace.NotHalted; {
	case waits && p.nextArrival > now && !p.alarmSet:
		e.setAlarm(p, p.nextArrival)
	case !waits && p.root.running == 0 && !p.ended:
		p.ended, p.outcome.Finished = true, now
		if !p.sender.Background {
			e.active--
		}
	}
}

func (e *Engine) newWorker(p *process, now time.Duration) *worker {
	var s *worker
	if n := len(e.spare); n > 0 {
		s, e.spare = e.spare[n-1], e.spare[:n-1]
	} else {
		s = new(worker)
	}
	s.worker, s.process, s.now, s.Attempt.Sender = s, p, now, p.sender
	s.Attempt.Queued, s.Attempt.Held = 0, 0
	return s
}

// play starts s on the next play of f.
func (e *Engine) play(s *worker, f *fanOut) {
	p, n := s.process, f.next
	f.running++
	if f.next++; f.next == f.plays {
		p.unlist(f)
	}
	s.fan, s.key, s.step, s.stage, s.fresh, s.N, s.Scope = f, f.key.Child(n), 0, stepping, true, n+1, nil
	s.deadline, s.playBegan = p.deadline, s.now
	switch {
	case f.results != nil:
		s.step = len(f.body)
		s.resume(f.results[n], e.tokenLife)
	case f.parent != nil:
		s.Scope = f.parent.Scope
		if f.rows != nil {
			batch := f.rows[min(n*f.action.Batch, len(f.rows)):min((n+1)*f.action.Batch, len(f.rows))]
			s.Scope = &Scope{Name: f.action.Step.As, Values: batch, IsBatch: f.action.Batch > 1, Outer: s.Scope}
		}
		s.Attempt.Queued, f.parent.Attempt.Queued = f.parent.Attempt.Queued, 0
	case p.timetable != nil:
		s.Attempt.Queued = s.now - p.nextArrival
		if p.awaitArrival(); p.nextArrival > s.now && p.remains(f, s.now) && !p.alarmSet {
			e.setAlarm(p, p.nextArrival)
		}
	}
}

// retire ends s's play, and reports whether s has taken up another.
func (e *Engine) retire(s *worker) bool {
	p, f := s.process, s.fan
	if f == &p.root && p.For > 0 && s.now < s.playBegan+plans.MinPass && p.mayGoOn(s.now) {
		s.deadline = p.deadline
		e.sleep(s, s.playBegan+plans.MinPass)
		return false
	}
	f.running--
	if p.offers(f, s.now) {
		e.play(s, f)
		return true
	}
	e.spare = append(e.spare, s)
	p.idle++
	if isOver := f.running == 0 && (!p.remains(f, s.now) || p.outcome.CutShort != trace.NotHalted); isOver {
		e.join(p, f, s.now)
	}
	e.dispatch(p, s.now)
	return false
}

// join goes on from a fan-out whose plays have all ended.
func (e *Engine) join(p *process, f *fanOut, now time.Duration) {
	p.unlist(f)
	if f.deferred != nil {
		results := &fanOut{parent: f.parent, results: f.deferred, plays: len(f.deferred), width: f.width}
		if f.deferred = nil; f == &p.root {
			// The flow's own steps have no worker to go back to, so one stands in.
			results.parent = e.newWorker(p, now)
			results.parent.fan, results.parent.step, results.parent.stage = f, len(f.body), stepping
			f.running++
		}
		p.list(results)
		return
	}
	if f.parent != nil {
		p.idle--
		f.parent.now = now
		e.ready.Push(f.parent)
	}
}

// resume takes up a logical call whose result was left for later.
func (s *worker) resume(pending pendingResult, tokenLife time.Duration) {
	s.begin(pending.action, 0, tokenLife)
	s.Task, s.Cursor = pending.task, pending.cursor
	s.request(pending.action.Op.Task.Result(), trace.Result)
}
