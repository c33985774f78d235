package engine

import (
	"cmp"
	"time"

	"tensile/fabric"
	"tensile/model"
	"tensile/plans"
	"tensile/trace"
)

// A logicalCall is what a step asks for: one request with its retries, pages, polls and result.
//
// The methods in this file are the rules of a client. Each that returns a time has set the worker's
// stage, and the time is when that stage is due.
type logicalCall struct {
	began       time.Duration
	tokenIssued time.Duration // of the token that the requests carry
	polls       int           // so far, not counting their retries
	waits       int           // so far, before polls and retries alike

	// The request that follows. It is kept apart because the attempt in hand must reach the sink as
	// it was sent.
	nextOp   *fabric.Operation
	nextRole trace.Role
}

// beginCall starts the logical call of a step, and readies its first request.
func (w *worker) beginCall(action *plans.Action, key model.RandKey) {
	p := w.process
	w.began = w.now
	w.tokenIssued = p.token(w.now)
	w.polls = 0
	w.waits = 0
	w.deadline = min(p.deadline, w.now+p.cutOff)

	w.Key = key
	w.Offset = 0
	w.HoursLeft = 0
	w.Tables = action.Tables
	w.Task = model.Task{}
	w.Action = action
	w.Attempt.Origin = action.Op
	w.Attempt.Step = &action.Label
	w.Values = nil
	w.Cursor = Cursor{}

	var resources fabric.Resources
	if action.ByResource {
		resources = action.Resources(w.standIn)
	}
	w.SetResources(resources)
	w.readyRequest(action.Op, trace.First)
}

// readyRequest readies the next request of the logical call. Each has its own count of tries.
func (w *worker) readyRequest(op *fabric.Operation, role trace.Role) {
	w.stage = holding
	w.Op = op
	w.Attempt.Role = role
	w.Attempt.Try = 0

	// What a step assumes is about its own operation, not about the polls or the result.
	w.Profile = nil
	if op == w.Action.Op {
		w.Profile = &w.Action.Step.Profile
	}
}

// endCall ends the logical call at once.
func (w *worker) endCall(how trace.Ending) time.Duration {
	w.Attempt.End = how
	w.stage = settling
	return w.now
}

// followWith goes on to another request of the logical call after a wait.
func (w *worker) followWith(op *fabric.Operation, role trace.Role, wait time.Duration) time.Duration {
	w.stage = following
	w.nextOp = op
	w.nextRole = role
	return w.now + wait
}

// afterSuccess decides what follows a successful response.
func (w *worker) afterSuccess() time.Duration {
	answer := &w.Answer
	op := w.Action.Op
	state := w.taskState()
	hasResult := state == fabric.Succeeded && answer.HasResult
	w.Offset += answer.Rows
	w.HoursLeft = answer.HoursLeft
	switch {
	case w.now > w.deadline:
		return w.endCall(trace.OutOfTime)
	case state == fabric.Failed:
		return w.endCall(trace.TaskFailed)
	case state == fabric.Deduplicated:
		return w.endCall(trace.Deduplicated)
	case state == fabric.Running:
		w.Task = answer.Task
		return w.poll(op.Task)
	case hasResult && w.Action.Step.Results == plans.AtEnd:
		// Settling with no ending leaves the result to the fan-out; see Engine.join.
		return w.endCall(trace.GoesOn)
	case hasResult:
		return w.followWith(op.Result, trace.Result, 0)
	case answer.More && w.Cursor.Circling:
		return w.endCall(trace.EndlessPages)
	case answer.More && !w.Action.FirstPageOnly:
		return w.followWith(op, trace.Page, 0)
	}
	w.Attempt.Check = w.Check
	if w.Check.Missed() {
		return w.endCall(trace.CheckMissed)
	}
	return w.endCall(trace.Succeeded)
}

// taskState is what the answer says of a task that the logical call follows.
func (w *worker) taskState() fabric.State {
	role := w.Attempt.Role
	if role == trace.Poll || role == trace.First && w.Action.Follows {
		return w.Answer.State
	}
	return fabric.Stateless
}

// poll decides whether and when to ask again about a task that is still running.
func (w *worker) poll(kind fabric.TaskKind) time.Duration {
	policy := w.process.Client.PollOf(kind)
	switch {
	case policy.Most > 0 && w.polls >= policy.Most:
		return w.endCall(trace.TooManyPolls)
	case w.isTooOldToWait():
		return w.endCall(trace.OutOfTime)
	}
	w.polls++
	own := w.nextWait(&policy.Schedule, w.polls)
	wait := policy.RetryAfter.Choose(own, w.Answer.RetryAfter)
	return w.followWith(w.Action.Poll, trace.Poll, w.atLeastMinPass(wait))
}

// afterFailure decides what follows a failed attempt: a retry, or the end of the logical call.
func (w *worker) afterFailure() time.Duration {
	p := w.process
	client := p.Client
	rule, retries := client.Rule(w.Op.Method, &w.Answer)
	if !retries {
		return w.endCall(w.failure(trace.NotRetried))
	}

	asked := w.askedWait()
	isLast := w.Attempt.Try >= int(rule.Attempts)
	sleepsAnyway := client.SleepsLast && w.Attempt.Refused()
	switch {
	case isLast && !sleepsAnyway:
		return w.endCall(w.failure(trace.OutOfAttempts))
	case asked > client.MaxWait.Duration():
		return w.endCall(trace.WaitTooLong)
	case w.isTooOldToWait() || w.now >= w.deadline:
		return w.endCall(trace.OutOfTime)
	}

	// Retry-After is rounded down to a second, so a retry that waits no longer may be refused again.
	if asked > 0 {
		asked += client.Margin
	}
	own := w.nextWait(rule.Backoff, w.Attempt.Try)
	wait := w.atLeastMinPass(rule.RetryAfter.Choose(own, asked))
	wake := min(w.now+wait, w.deadline)
	w.Attempt.Backoff = wake - w.now
	if client.Stalls == plans.AllWorkers && w.Attempt.Refused() {
		p.stalledUntil = max(p.stalledUntil, wake)
	}

	// If no retry follows the wait, this attempt must say so now, before it goes to the sink.
	switch {
	case isLast:
		w.endCall(w.failure(trace.OutOfAttempts))
	case wake == w.deadline:
		w.endCall(trace.OutOfTime)
	default:
		w.stage = holding
	}
	return wake
}

// failure names the ending of a call that is not sent again. An expired token is the better reason.
func (w *worker) failure(otherwise trace.Ending) trace.Ending {
	if w.Answer.Code == fabric.CodeTokenExpired {
		return trace.TokenExpired
	}
	return otherwise
}

// askedWait is the wait that the response asks for, as far as the client reads it, or 0.
func (w *worker) askedWait() time.Duration {
	if w.process.Client.ReadsMessage {
		return cmp.Or(w.Answer.RetryAfter, w.Answer.Wait)
	}
	return w.Answer.RetryAfter
}

// isTooOldToWait reports whether the client's give_up_after has passed.
func (w *worker) isTooOldToWait() bool {
	return w.now-w.began >= w.process.Client.GiveUpAfter.Duration()
}

// nextWait counts a wait, and returns the n-th of a schedule. For a client with one_counter, the count
// of all the waits of the logical call takes the place of n.
func (w *worker) nextWait(schedule *plans.Schedule, n int) time.Duration {
	w.waits++
	if w.process.Client.OneCounter {
		n = w.waits
	}
	return schedule.Wait(n, w.process.jitter.Next())
}

// atLeastMinPass lengthens a wait so that a request and the wait after it take plans.MinPass.
// Otherwise a client with no wait, against a service with no latency, would stop virtual time.
func (w *worker) atLeastMinPass(wait time.Duration) time.Duration {
	return max(wait, plans.MinPass-w.Answer.Latency)
}
