// Package engine makes every decision of a run: pacing, retrying, polling, paging and fan-out. Its
// Engine is a state machine with no clock, goroutine or socket. Two drivers run it: Virtual, in this
// package, in virtual time, and attack.RealTime on the wall clock. A prediction and a real run
// therefore share every decision.
//
// The parts, from the outside in:
//
//   - A process is one copy of a flow, with its own workers, pace, client and token (process.go).
//   - A fan-out is a list of steps that is run many times. Each time is an iteration (fanout.go, iteration.go).
//   - A worker runs one iteration, step by step (worker.go).
//   - A logical call is one step's request with its retries, pages, polls and result (logical.go).
//   - An attempt is one request and its response. A driver sees it as a Call (call.go).
//
// What holds between any two calls of an Engine's methods:
//
//   - A worker is in exactly one place: the ready queue, the timer queue, the hands of the driver, the
//     line at a limit (quota.go), waiting as the parent of a fan-out, or the spare list.
//   - Each Reply gives the sink exactly one attempt. Nothing else gives it any.
//   - The same program, seed, answers and times of reply give the same attempts. Events that are due
//     at the same time are handled in the order in which they were queued.
//
// All times count from the start of the run.
package engine

import (
	"context"
	"errors"
	"time"

	"tensile/internal/agenda"
	"tensile/internal/input"
	"tensile/plans"
	"tensile/trace"
)

// An Engine says which calls are due and when to wake it, and is told each reply. It is not safe for
// concurrent use.
type Engine struct {
	sink      trace.Sink
	laps      trace.LapSink // nil unless the sink takes laps, and some step has a name
	processes []*process

	ready  agenda.Queue[*worker]      // workers that can go on at once
	timers agenda.TimerQueue[*worker] // workers that wait for a time
	spare  []*worker                  // workers to reuse, so that an iteration allocates nothing

	active  int           // processes that have not ended, other than background ones
	sent    uint64        // attempts
	settled int           // logical calls that have ended
	clock   time.Duration // the time of the latest event
	halted  bool
	ring    func() // see After
}

// New returns an engine at the start of a run. Finished attempts go to sink, and laps too if it takes them.
func New(program *plans.Program, seed uint64, sink trace.Sink) *Engine {
	e := &Engine{sink: sink}
	if laps, ok := sink.(trace.LapSink); ok && program.HasNames() {
		e.laps = laps
	}
	quotas := newQuotas(program)
	taken := feeds{}
	for i, sender := range Senders(program) {
		p := newProcess(program.Processes[i], sender, seed, program.Service.Life())
		p.quota = quotas.of(p.Process)
		p.feeds = taken
		if !sender.Background {
			e.active++
		}
		e.processes = append(e.processes, p)
		e.setAlarm(p, p.began)
	}
	return e
}

// Senders returns the senders of a program, one for each of its processes.
func Senders(program *plans.Program) []*trace.Sender {
	senders := make([]*trace.Sender, len(program.Processes))
	for i, p := range program.Processes {
		senders[i] = &trace.Sender{
			Index:      i,
			Flow:       p.Flow.Name,
			Copy:       p.Copy,
			Who:        p.Who,
			Background: p.Flow.Background,
		}
	}
	return senders
}

// Next returns a call that is due by the time now, or nil if there is none. The driver owns the call
// until it gives it to Reply, and must not use it after that.
func (e *Engine) Next(now time.Duration) *Call {
	for e.hasDue(now) {
		var w *worker
		if e.ready.Len() > 0 {
			w = e.ready.Pop()
		} else {
			_, w = e.timers.Take()
		}
		e.clock = max(e.clock, w.now)
		if e.run(w) {
			return &w.Call
		}
	}
	return nil
}

// hasDue reports whether some worker can go on by the time now.
func (e *Engine) hasDue(now time.Duration) bool {
	return (e.ready.Len() > 0 || e.timers.HasDue(now)) && !e.Done()
}

// Wake returns when Next will have more to do without a reply, or input.Forever. It is meaningful
// only once Next has returned nil.
func (e *Engine) Wake() time.Duration {
	at, ok := e.timers.First()
	if !ok || e.Done() {
		return input.Forever
	}
	return at
}

// Reply tells the engine that c.Answer came at the time now. The attempt goes to the sink, with how
// its logical call ended if it did.
func (e *Engine) Reply(now time.Duration, c *Call) {
	w := c.worker
	w.now = now
	e.clock = max(e.clock, now)
	c.recordAnswer()
	if e.laps != nil {
		w.timeAttempt()
	}

	// A failure after a halt may be the halt's own doing, so it is neither retried nor given up on.
	wake := now
	if c.Answer.OK() {
		wake = w.afterSuccess()
	} else if !e.halted {
		wake = w.afterFailure()
	}

	e.release(w)
	e.sink.Add(&c.Attempt)
	c.clearWaits()
	e.sleep(w, wake+w.process.sleep)
	if e.halted {
		e.endLastLaps()
	}
}

// Done reports whether the engine will send nothing more. Replies may still be due.
func (e *Engine) Done() bool { return e.active == 0 || e.halted }

// Halt stops the engine from sending. It still takes the replies that are due.
func (e *Engine) Halt() {
	e.halted = true
	e.endLastLaps()
}

// HaltAt is Halt for a driver whose clock runs on between events. The run ends no sooner than now.
func (e *Engine) HaltAt(now time.Duration) {
	e.clock = max(e.clock, now)
	e.Halt()
}

// After has ring called once a time has passed, unless the run is over by then. It may be used once.
func (e *Engine) After(at time.Duration, ring func()) {
	e.ring = ring
	e.timers.Add(at+1, &worker{stage: alarming, now: at + 1})
}

// Sent is how many attempts have been sent.
func (e *Engine) Sent() int { return int(e.sent) }

// Settled is how many logical calls have ended.
func (e *Engine) Settled() int { return e.settled }

// Outcome says how each copy of each flow ended. It is for when the driver has returned: a copy that
// has not ended by then was stopped with the run.
func (e *Engine) Outcome() trace.Outcome {
	var outcome trace.Outcome
	for _, p := range e.processes {
		if !p.ended {
			p.outcome.Finished = e.clock
			p.outcome.CutShort = trace.WithTheRun
		}
		outcome.Copies = append(outcome.Copies, p.outcome)
	}
	return outcome
}

// A Tick is called now and then while a driver runs. An error from it stops the run.
type Tick func() error

// MaxAttempts bounds a run whose retries or polls would go on and on.
const MaxAttempts = 1_000_000_000

// ErrTooLong ends a run that passes MaxAttempts or input.Longest.
var ErrTooLong = errors.New("the run passed the limit of 366 days or 1,000,000,000 requests")

// Check returns why a driver must stop the run, or nil. Drivers call it now and then. tick may be nil.
func (e *Engine) Check(ctx context.Context, tick Tick) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case e.sent >= MaxAttempts || e.clock > input.Longest:
		return ErrTooLong
	case tick != nil:
		return tick()
	}
	return nil
}
