package engine

import (
	"slices"
	"time"

	"tensile/attack/pacing"
	"tensile/fabric"
	"tensile/internal/agenda"
	"tensile/internal/input"
	"tensile/model/quota"
	"tensile/plans"
	"tensile/trace"
)

// A quotaPace holds each request until every limit that it draws on has room. A process has its own,
// unless it shares one with all others that see each other.
//
// It books no slots ahead, since a request that waits an hour for one limit would then use up another.
// Workers wait in a line at the limit that opens last, and look at all of their limits again when
// they come to its head. Only the head of a line is in the timer queue.
type quotaPace struct {
	*quotas
	lines map[*quota.Meter]*line
}

// quotas is what the quota paces of one run have in common. Its meters only name the limits.
type quotas struct {
	shares   plans.Shares
	accounts quota.Accounts
	shared   *quotaPace
}

func newQuotas(program *plans.Program) *quotas {
	q := &quotas{shares: program.Shares(), accounts: quota.NewLedger(program.Service.Rules).Accounts()}
	q.shared = &quotaPace{quotas: q, lines: map[*quota.Meter]*line{}}
	return q
}

func (q *quotas) of(p *plans.Process) *quotaPace {
	switch pace := p.Flow.Pace; {
	case !pace.ByQuota():
		return nil
	case pace.Shared:
		return q.shared
	}
	return &quotaPace{quotas: q, lines: map[*quota.Meter]*line{}}
}

// A line is the workers that wait for one limit, in order of arrival.
type line struct {
	*pacing.Limit
	waiting  agenda.Queue[*worker]
	isParked bool // its head waits for a place to be released, and is in no other queue
}

// A place is what a request holds of a limit on calls at once.
type place struct {
	line   *line
	ofTask bool // it is kept for as long as the task that the request starts is polled
}

// A route is the lines that a process's requests of one operation pass, whatever they are about.
type route struct {
	op    *fabric.Operation
	lines []*line
}

// lines returns those of all limits on w's request.
func (w *worker) lines() []*line {
	p := w.process
	for _, known := range p.routes {
		if known.op == w.Op {
			return known.lines
		}
	}
	account := p.quota.accounts.Of(p.Who)
	lines := p.quota.linesAt(account.GateAt(w.Op, w.Resources), p.Process)
	if !account.CountsByResource(w.Op) {
		p.routes = append(p.routes, route{w.Op, lines})
	}
	return lines
}

// linesAt returns a line for each meter of a gate, and makes it on first use.
func (q *quotaPace) linesAt(gate *quota.Gate, p *plans.Process) (lines []*line) {
	for _, stack := range [...]quota.Stack{gate.Bucket, gate.Endpoint} {
		for _, meter := range stack {
			l := q.lines[meter]
			if l == nil {
				l = &line{Limit: pacing.NewLimit(meter.Rule, q.shares.Of(p, meter.Rule))}
				q.lines[meter] = l
			}
			lines = append(lines, l)
		}
	}
	return lines
}

// admit counts w's request against its limits, and reports true, if they all have room. Otherwise it
// puts w where it will be found again.
func (e *Engine) admit(w *worker) bool {
	if w.now >= w.lastChance() {
		e.leaveLine(w)
		w.dropIteration()
		e.ready.Push(w)
		return false
	}
	lines := w.lines()
	switch blocker := w.blocker(lines); blocker {
	case nil:
		for _, l := range lines {
			l.Take(w.now)
			if l.IsConcurrent() {
				w.places = append(w.places, place{line: l, ofTask: w.Attempt.Role == trace.First})
			}
		}
		e.leaveLine(w)
		return true
	case w.line:
		e.callHead(blocker, w.now)
	default:
		e.leaveLine(w)
		w.line = blocker
		blocker.waiting.Push(w)
		if blocker.waiting.Len() == 1 {
			e.callHead(blocker, w.now)
		}
	}
	return false
}

// blocker returns the line in which w must wait, or nil. A newcomer joins any line that has formed. One
// that has waited its turn need not wait again at a limit that has room.
func (w *worker) blocker(lines []*line) (blocker *line) {
	var latest time.Duration
	for _, l := range lines {
		opens := l.Opens(w.now)
		mustWait := opens > w.now || w.line == nil && l.waiting.Len() > 0
		if mustWait && opens >= latest {
			blocker, latest = l, opens
		}
	}
	return blocker
}

// leaveLine takes w, which must be the head of its line if it is in one, out of it.
func (e *Engine) leaveLine(w *worker) {
	l := w.line
	if l == nil {
		return
	}
	w.line = nil
	l.waiting.Drop()
	if l.waiting.Len() > 0 {
		e.callHead(l, w.now)
	}
}

// callHead runs the first worker of a line when its limit opens, or when it would give up.
func (e *Engine) callHead(l *line, now time.Duration) {
	opens := l.Opens(now)
	l.isParked = opens == input.Forever
	if l.isParked {
		return
	}
	head := *l.waiting.At(0)
	wake := max(min(opens, head.deadline, head.lastChance()), now, head.now)
	head.Attempt.Held += wake - head.now
	head.now = wake
	e.timers.Add(wake, head)
}

// release gives back the places of w's last request, and those of its task unless it goes on polling.
func (e *Engine) release(w *worker) {
	if len(w.places) > 0 { // this much is inlined, since most workers hold none
		e.releasePlaces(w)
	}
}

func (e *Engine) releasePlaces(w *worker) {
	willPoll := w.stage == following && w.nextRole == trace.Poll
	retriesPoll := w.stage == holding && w.Attempt.Role == trace.Poll
	w.places = slices.DeleteFunc(w.places, func(p place) bool {
		if p.ofTask && (willPoll || retriesPoll) {
			return false
		}
		p.line.Release()
		if p.line.isParked {
			e.callHead(p.line, w.now)
		}
		return true
	})
}
