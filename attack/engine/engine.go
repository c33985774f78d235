// Package engine plays a plan. Its Engine holds all of pacing, retrying, polling and paging as a
// state machine that never sleeps or touches a socket. Two drivers run it: Virtual on a timer heap,
// and RealTime on the wall clock. A prediction and a real run therefore share every decision.
package engine

import (
	"time"

	"tensile/internal/agenda"
	"tensile/internal/input"
	"tensile/model"
	"tensile/plans"
	"tensile/trace"
)

// An Engine says which calls are due and when to wake it, and is told each reply.
type Engine struct {
	sink      trace.Sink
	processes []*process
	tokenLife time.Duration

	ready  agenda.Queue[*worker]
	timers agenda.TimerQueue[*worker]
	spare  []*worker

	active  int // processes that the run waits for
	sent    uint64
	settled int
	clock   time.Duration
	halted  bool
}

// New returns an engine at the start of a run. Finished attempts go to sink.
func New(program *plans.Program, seed uint64, sink trace.Sink) *Engine {
	e := &Engine{sink: sink, tokenLife: program.Service.Life()}
	for i, sender := range Senders(program) {
		p := newProcess(program.Processes[i], sender, seed)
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
		senders[i] = &trace.Sender{Index: i, Flow: p.Flow.Name, Copy: p.Copy, Who: p.Who, Background: p.Flow.Background}
	}
	return senders
}

// Next returns a call that is due by the time now, or nil. The call must be given back to Reply.
func (e *Engine) Next(now time.Duration) *Call {
	for !e.Done() {
		var s *worker
		if e.ready.Len() > 0 {
			s = e.ready.Pop()
		} else if at, ok := e.timers.First(); ok && at <= now {
			_, s = e.timers.Take()
		} else {
			break
		}
		e.clock = max(e.clock, s.now)
		if e.run(s) {
			return &s.Call
		}
	}
	return nil
}

// Wake returns when Next will have more to do without a reply, or input.Forever.
func (e *Engine) Wake() time.Duration {
	if at, ok := e.timers.First(); ok && !e.Done() {
		return at
	}
	return input.Forever
}

// Reply tells the engine that c.Answer came at the time now.
func (e *Engine) Reply(now time.Duration, c *Call) {
	s := c.worker
	s.now, e.clock = now, max(e.clock, now)
	a := &c.Attempt
	a.Latency, a.Status, a.Verdict, a.State, a.Rows = c.Answer.Latency, c.Answer.Status, c.Answer.Verdict, c.Answer.State, c.Answer.Rows
	a.Delayed = c.Answer.Delayed
	wake := now
	switch {
	case e.halted && !c.Answer.OK():
	case c.Answer.OK():
		wake = s.proceed()
	default:
		wake = s.recover()
	}
	e.sink.Add(a)
	a.Queued, a.Held, a.Backoff = 0, 0, 0
	e.sleep(s, wake)
}

// Done reports whether the engine will send nothing more.
func (e *Engine) Done() bool { return e.active == 0 || e.halted }

// Halt stops the engine from sending. It still takes the replies that are due.
func (e *Engine) Halt() { e.halted = true }

// HaltAt is Halt for a driver whose clock runs on between events. The run ends no sooner than now.
func (e *Engine) HaltAt(now time.Duration) {
	e.clock = max(e.clock, now)
	e.Halt()
}

// Sent is how many attempts have been sent.
func (e *Engine) Sent() int { return int(e.sent) }

// Settled is how many logical calls have ended.
func (e *Engine) Settled() int { return e.settled }

// Outcome says how each copy of each flow ended.
func (e *Engine) Outcome() trace.Outcome {
	var outcome trace.Outcome
	for _, p := range e.processes {
		if !p.ended {
			p.outcome.Finished, p.outcome.CutShort = e.clock, trace.WithTheRun
		}
		outcome.Copies = append(outcome.Copies, p.outcome)
	}
	return outcome
}

// A stage is what a worker does when it next runs.
type stage uint8

const (
	stepping     stage = iota // take the next step
	following                 // ready the next request of the logical call
	awaitingSlot              // wait for the flow's pace
	sending                   // send the request
	settling                  // the logical call has ended
	alarming                  // not work but a process's alarm: it starts, or an arrival is due
)

// A worker plays one list of steps from top to bottom. It holds a worker, except while it waits
// for a fan-out of its own.
type worker struct {
	Call
	logicalCall
	process *process
	fan     *fanOut
	stage   stage
	now     time.Duration
	key     model.RandKey
	step    int  // the next of fan.body
	fresh   bool // no request has gone out in this play of the steps
}

// run moves s on until it has a request to send, which it reports, or has to wait.
func (e *Engine) run(s *worker) bool {
	for {
		var goesOn bool
		switch s.stage {
		case stepping:
			goesOn = e.step(s)
		case following:
			s.request(s.nextOp, s.nextRole)
			goesOn = true
		case awaitingSlot:
			goesOn = e.pace(s)
		case sending:
			if goesOn = true; s.mayLeave() {
				e.send(s)
				return true
			}
		case settling:
			goesOn = e.settle(s)
		case alarming:
			s.process.alarmSet = false
			e.dispatch(s.process, s.now)
		}
		if !goesOn {
			return false
		}
	}
}

// sleep runs s again at the given time, or when its time is up if that is sooner.
func (e *Engine) sleep(s *worker, until time.Duration) {
	if until = min(until, s.deadline); until <= s.now {
		e.ready.Push(s)
		return
	}
	s.now = until
	e.timers.Add(until, s)
}

func (e *Engine) step(s *worker) bool {
	p := s.process
	if s.step == len(s.fan.body) || !p.mayGoOn(s.now) {
		return e.retire(s)
	}
	action, key := s.fan.body[s.step], s.key.Child(s.step)
	s.step++
	switch {
	case action.Op != nil:
		s.begin(action, key, e.tokenLife)
		return true
	case action.Wait != nil:
		s.deadline = p.deadline
		wake := s.now + action.Pause(key)
		if wake > p.deadline {
			p.stop(trace.OnTimeout)
		}
		e.sleep(s, wake)
		return false
	default:
		return e.fork(s, action, key, action.Repeats(key), nil)
	}
}

func (e *Engine) pace(s *worker) bool {
	p := s.process
	s.stage = sending
	slot := p.pacer.Peek(max(s.now, p.stalledUntil))
	if s.fresh && s.fan == &p.root && p.For > 0 && slot >= p.until {
		// The loop is over before this call's turn would come.
		s.stage, s.step, slot = stepping, len(s.fan.body), p.until
	} else {
		p.pacer.Take(slot)
		s.Attempt.Held += min(slot, max(s.deadline, s.now)) - s.now
	}
	if slot <= s.now {
		return true
	}
	e.sleep(s, slot)
	return false
}

func (e *Engine) send(s *worker) {
	if s.process.Client.RenewToken {
		s.tokenIssued = s.process.token(s.now, e.tokenLife)
	}
	s.TokenAge, s.fresh = s.now-s.tokenIssued, false
	a := &s.Attempt
	a.Seq, a.Op, a.Due, a.Sent, a.End = e.sent, s.Op, s.now, s.now, trace.GoesOn
	e.sent++
}

// settle goes on from a logical call that has ended, or whose result is left for later.
func (e *Engine) settle(s *worker) bool {
	s.stage = stepping
	action := s.Action
	if s.Attempt.End == trace.GoesOn {
		s.fan.deferResult(s)
		return true
	}
	e.settled++
	switch {
	case s.Attempt.End.Failed():
		if s.now >= s.process.deadline {
			s.process.stop(trace.OnTimeout)
		} else if s.process.Flow.OnFailure == plans.Stop {
			s.process.stop(trace.OnFailure)
		}
		if action.Step.As != "" && action.Body == nil {
			s.step = len(s.fan.body) // the steps that follow need its value
		}
	case action.Body != nil:
		return e.fork(s, action, s.Key, s.Offset, s.Values)
	case len(s.Values) > 0:
		s.Scope = &Scope{Name: action.Step.As, Values: s.Values[:1], Outer: s.Scope}
	}
	return true
}
