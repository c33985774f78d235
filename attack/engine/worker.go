package engine

import (
	"math"
	"strconv"
	"time"

	"tensile/attack/pacing"
	"tensile/model"
	"tensile/plans"
	"tensile/plans/document"
	"tensile/trace"
)

// A stage is what a worker does when it next runs. A logical call takes it round this loop:
//
//	stepping → holding → sending → (the driver replies) → settling → stepping
//
// A retry goes back to holding. A page, poll or result goes through following to holding.
type stage uint8

const (
	stepping  stage = iota // take the next step
	following              // ready the next request of the logical call
	holding                // wait for the flow's pace, and for any stall to end
	sending                // send the request, once its limits have room if the flow paces by quota
	settling               // the logical call has ended, or its result is left for later
	alarming               // this is no real worker but a process's alarm; see Engine.setAlarm
)

// A worker runs the steps of one iteration from top to bottom. It counts against the workers of its
// process, except while it waits for a fan-out of its own.
type worker struct {
	Call
	logicalCall
	process *process
	stage   stage

	// now is the time of the worker's latest event or, while it is in the timer queue, of its next.
	// It is when the event was due, so a driver that wakes late does not shift the schedule.
	now time.Duration
	// deadline is that of the logical call in hand. During a wait step it is that of the process.
	deadline time.Duration

	fan            *fanOut       // that the iteration belongs to
	key            model.RandKey // of the iteration
	iterationBegan time.Duration
	nextStep       int  // an index into fan.body
	endStep        int  // the index at which the iteration ends
	hasSent        bool // a request has gone out in this iteration

	line   *line   // in which it waits, or nil
	places []place // that it holds in limits on calls at once

	timing stopwatches
}

// run moves w on until it has a request to send, which it reports, or has to wait.
//
// Each function that it calls reports whether w can go on at once. One that reports false has put w
// where it will be found again: in a queue, on a fan-out as its parent, or on the spare list.
//
// The stages are tried in the order in which a logical call passes them, so that one round of the loop
// usually takes a worker from a response to its next request.
func (e *Engine) run(w *worker) (isDue bool) {
	for {
		if w.stage == settling && !e.settle(w) {
			return false
		}
		if w.stage == stepping && !e.step(w) {
			return false
		}
		if w.stage == following {
			w.readyRequest(w.nextOp, w.nextRole)
		}
		if w.stage == holding {
			if w.needsNoSlot() {
				w.stage = sending
			} else if !e.pace(w) {
				return false
			}
		}
		switch {
		case w.stage == alarming:
			e.soundAlarm(w)
			return false
		case w.stage != sending:
			continue
		case !w.maySend():
			e.leaveLine(w)
		case w.process.quota != nil && !e.admit(w):
			return false
		default:
			e.send(w)
			return true
		}
	}
}

// soundAlarm handles an alarm: that of a process, or else the one that After has set.
func (e *Engine) soundAlarm(alarm *worker) {
	if alarm.process == nil {
		e.ring()
		return
	}
	alarm.process.alarmSet = false
	e.dispatch(alarm.process, alarm.now)
}

// sleep runs w again at the given time, or at its deadline if that is sooner.
func (e *Engine) sleep(w *worker, until time.Duration) {
	until = min(until, w.deadline)
	if until <= w.now {
		e.ready.Push(w)
		return
	}
	w.now = until
	e.timers.Add(until, w)
}

// step begins w's next step. If there is none, or the process has stopped, it ends the iteration first, and
// takes the first step of the next if w gets one.
func (e *Engine) step(w *worker) (goesOn bool) {
	p := w.process
	if w.timing.step.Name != "" {
		e.endLap(&w.timing.step)
	}
	for w.nextStep == w.endStep || !p.mayGoOn(w.now) {
		if w.nextStep != w.endStep {
			w.abandonLaps()
		}
		if !e.endIteration(w) {
			return false
		}
		if w.stage != stepping {
			return true // the iteration fetches a result
		}
	}
	action := w.fan.body[w.nextStep]
	key := w.key.Child(w.nextStep)
	w.nextStep++
	if e.laps != nil && action.Name != "" {
		w.timing.step = w.newStopwatch(action.Name)
	}
	switch {
	case action.Op != nil:
		w.beginCall(action, key)
		return true
	case action.Wait != nil:
		w.deadline = p.deadline
		wake := w.now + action.Pause(key)
		if wake > p.deadline {
			p.stop(trace.OnTimeout)
			w.abandonLaps()
		}
		if e.laps != nil {
			w.timeWait(wake)
		}
		e.sleep(w, wake)
		return false
	default:
		return e.fork(w, action, key, action.Repeats(key), nil)
	}
}

// skipRemainingSteps makes w's iteration end when it next takes a step.
func (w *worker) skipRemainingSteps() { w.nextStep = w.endStep }

// needsNoSlot reports whether no pace, stall or end of a loop bears on w's request.
func (w *worker) needsNoSlot() bool {
	p := w.process
	return !p.isPaced && w.Action.Step.Pace == nil && w.now >= p.stalledUntil && w.now < w.lastChance()
}

// pace books a slot for w's request, and holds w until then. Every attempt takes a slot: retries,
// pages and polls too.
func (e *Engine) pace(w *worker) (goesOn bool) {
	p := w.process
	earliest := max(w.now, p.stalledUntil)
	var own *pacing.Pacer
	if w.Action.Step.Pace != nil && w.Op == w.Action.Op {
		own = p.stepPacer(w.Action)
		earliest = own.Peek(earliest)
	}
	slot := p.pacer.Peek(earliest)
	if slot >= w.lastChance() {
		w.dropIteration()
		slot = p.loopEnds
	} else {
		if own != nil {
			own.Take(slot)
		}
		w.stage = sending
		p.pacer.Take(slot)
		heldUntil := min(slot, max(w.deadline, w.now))
		w.Attempt.Held += heldUntil - w.now
	}
	if slot <= w.now {
		return true
	}
	e.sleep(w, slot)
	return false
}

// lastChance is when w's iteration is dropped if it has still sent nothing, since its loop is over.
func (w *worker) lastChance() time.Duration {
	if !w.hasSent && w.fan.isLoop {
		return w.process.loopEnds
	}
	return math.MaxInt64
}

func (w *worker) dropIteration() {
	w.stage = stepping
	w.skipRemainingSteps()
}

// maySend reports whether the request can go now. If not, it moves w to the stage that follows.
func (w *worker) maySend() bool {
	switch {
	case w.now >= w.deadline:
		// No attempt will show that this call ended, so the process counts it.
		w.process.outcome.Abandoned++
		w.endCall(trace.OutOfTime)
		return false
	case w.now < w.process.stalledUntil:
		// Another worker was refused while this one waited for its slot. It needs a new slot.
		w.stage = holding
		return false
	}
	return true
}

// send makes w's request an attempt. A real-time driver corrects Sent once it knows better.
func (e *Engine) send(w *worker) {
	if w.process.Client.RenewToken {
		w.tokenIssued = w.process.token(w.now)
	}
	w.TokenAge = w.now - w.tokenIssued
	w.hasSent = true

	w.Attempt.Try++
	w.Attempt.Seq = e.sent
	w.Attempt.Op = w.Op
	w.Attempt.Due = w.now
	w.Attempt.Sent = w.now
	w.Attempt.End = trace.GoesOn
	e.sent++
}

// settle goes on from a logical call that has ended, or whose result is left for later.
func (e *Engine) settle(w *worker) (goesOn bool) {
	e.release(w)
	w.stage = stepping
	if w.Attempt.End == trace.GoesOn {
		w.fan.deferResult(w)
		return true
	}
	e.settled++
	switch {
	case w.Attempt.End.Failed():
		w.settleFailure()
	case w.Action.Body != nil:
		return e.fork(w, w.Action, w.Key, w.Offset, w.Values)
	case len(w.Values) > 0:
		w.Scope = &Scope{Name: w.Action.Step.As, Values: w.Values[:1], Outer: w.Scope}
	}
	return true
}

// settleFailure applies a logical call that was given up on to its process and its iteration.
func (w *worker) settleFailure() {
	p := w.process
	w.timeFailure()
	if w.now >= p.deadline {
		p.stop(trace.OnTimeout)
	} else if p.Flow.OnFailure == plans.Stop {
		p.stop(trace.OnFailure)
	}
	// The steps that follow may refer to the response that the step names, and there is none.
	if w.Action.Step.As != "" && w.Action.Body == nil {
		w.skipRemainingSteps()
	}
}

// standIn returns text to put in place of a reference, whose value the model does not have. Two
// stand-ins are equal if they come from the same row or response, which is all that a limit for each
// workspace or dataset needs to know.
func (w *worker) standIn(ref document.Part) string {
	switch ref.Name {
	case "copy":
		return strconv.Itoa(w.Attempt.Sender.Copy)
	case "n":
		return strconv.Itoa(w.N)
	}
	if cell, isData := w.Scope.cell(ref); isData {
		return cell
	}
	// The innermost iteration that binds the name identifies the value.
	var binding model.RandKey
	for outer := w; outer != nil && binding == 0; outer = outer.fan.parent {
		if outer.fan.binds(ref.Name) {
			binding = outer.key
		}
	}
	return ref.Name + strconv.FormatUint(uint64(binding), 36)
}
