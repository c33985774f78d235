package engine

import (
	"cmp"
	"strconv"
	"time"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/model"
	"tensile/plans"
	"tensile/plans/document"
	"tensile/trace"
)

// A Call is a request that is due. A driver fills in its Answer, and over HTTP its Cursor and Values.
type Call struct {
	model.Call
	Answer  model.Answer
	Attempt trace.Attempt

	Action *plans.Action
	Scope  *Scope
	N      int // which repeat or row this is, from 1
	Cursor Cursor
	Values []string // the rows or the response, as JSON, if the step names them

	worker *worker
}

// Timeout is how long the client waits for a response. Work has no client to lose patience.
func (c *Call) Timeout() time.Duration {
	if c.Action.Step.Work != nil {
		return input.Forever
	}
	return c.worker.process.Client.Timeout.Duration()
}

// A Cursor is how far a logical call has come, in the service's own words.
type Cursor struct {
	Path     string // of the first request, with its query
	Token    string // that continues a list, as the service gave it
	TaskID   string
	Circling bool // the list has come back to a token that it gave before

	Skip     int // the $skip of the latest request
	pages    int
	landmark string
}

// TurnPage takes a continuation token, and watches for a circle of them by Brent's method.
func (c *Cursor) TurnPage(token string) {
	c.Circling = token == c.Token || token == c.landmark
	c.Token = token
	c.pages++
	if c.pages&(c.pages-1) == 0 {
		c.landmark = token
	}
}

// A Scope holds the values that steps have named with as, the latest first.
type Scope struct {
	Name    string
	Values  []string // JSON
	IsBatch bool
	Outer   *Scope
}

// A logicalCall is what the user asked for: one request with its retries, pages, polls and result.
type logicalCall struct {
	began, deadline time.Duration
	playBegan       time.Duration
	tokenIssued     time.Duration
	polls, waits    int
	nextOp          *fabric.Operation
	nextRole        trace.Role
}

func (s *worker) begin(action *plans.Action, key model.RandKey, tokenLife time.Duration) {
	p := s.process
	s.Action, s.Key, s.Offset, s.Task = action, key, 0, model.Task{}
	s.Cursor, s.Values = Cursor{}, nil
	s.began, s.deadline, s.polls, s.waits = s.now, min(p.deadline, s.now+p.Client.CutOffAfter.Duration()), 0, 0
	s.tokenIssued, s.Attempt.Origin = p.token(s.now, tokenLife), action.Op
	var resources fabric.Resources
	if action.ByResource {
		resources = action.Resources(s.standIn)
	}
	s.SetResources(resources)
	s.request(action.Op, trace.First)
}

// SetResources says which workspace, dataset and capacity the call is about.
func (c *Call) SetResources(resources fabric.Resources) {
	c.Resources = resources
	c.Attempt.Resources = resources
}

// standIn takes the place of a reference, whose value the model does not have. Two stand-ins are
// equal if they come from the same row or response.
func (s *worker) standIn(ref document.Part) string {
	switch ref.Name {
	case "copy":
		return strconv.Itoa(s.Attempt.Sender.Copy)
	case "n":
		return strconv.Itoa(s.N)
	}
	var binding model.RandKey
	for outer := s; outer != nil && binding == 0; outer = outer.fan.parent {
		if outer.fan.binds(ref.Name) {
			binding = outer.key
		}
	}
	return ref.Name + strconv.FormatUint(uint64(binding), 36)
}

// request readies the next request of the logical call.
func (s *worker) request(op *fabric.Operation, role trace.Role) {
	s.Op, s.Profile, s.Attempt.Role, s.Attempt.Try, s.stage = op, nil, role, 0, awaitingSlot
	if op == s.Action.Op {
		s.Profile = &s.Action.Step.Profile
	}
}

// mayLeave reports whether the request can go now, and otherwise sets the stage that it goes back to.
func (s *worker) mayLeave() bool {
	switch {
	case s.now >= s.deadline:
		s.process.outcome.Abandoned++
		s.end(trace.OutOfTime)
	case s.now < s.process.stalledUntil:
		s.stage = awaitingSlot
	default:
		s.Attempt.Try++
		return true
	}
	return false
}

func (s *worker) end(how trace.Ending) time.Duration {
	s.Attempt.End, s.stage = how, settling
	return s.now
}

// proceed decides what follows a successful response, and returns when it is due.
func (s *worker) proceed() time.Duration {
	answer, op, role := &s.Answer, s.Action.Op, s.Attempt.Role
	state := fabric.Stateless
	if role == trace.Poll || role == trace.First && s.Action.Follows {
		state = answer.State
	}
	s.Offset += answer.Rows
	switch {
	case s.now > s.deadline:
		return s.end(trace.OutOfTime)
	case state == fabric.Failed:
		return s.end(trace.TaskFailed)
	case state == fabric.Deduplicated:
		return s.end(trace.Deduplicated)
	case state == fabric.Running:
		s.Task = answer.Task
		return s.poll(op.Task)
	case state == fabric.Succeeded && answer.HasResult && s.Action.Step.Results == plans.AtEnd:
		return s.end(trace.GoesOn)
	case state == fabric.Succeeded && answer.HasResult:
		return s.follow(op.Task.Result(), trace.Result, 0)
	case answer.More && s.Cursor.Circling:
		return s.end(trace.EndlessPages)
	case answer.More && !s.Action.FirstPageOnly:
		return s.follow(op, trace.Page, 0)
	}
	return s.end(trace.Succeeded)
}

// follow goes on to another request after a wait. The attempt keeps its own role until the sink has it.
func (s *worker) follow(op *fabric.Operation, role trace.Role, wait time.Duration) time.Duration {
	s.stage, s.nextOp, s.nextRole = following, op, role
	return s.now + wait
}

func (s *worker) poll(kind fabric.TaskKind) time.Duration {
	client := s.process.Client
	poll := client.PollOf(kind)
	switch {
	case poll.Most > 0 && s.polls >= poll.Most:
		return s.end(trace.TooManyPolls)
	case s.now-s.began >= client.GiveUpAfter.Duration():
		return s.end(trace.OutOfTime)
	}
	s.polls++
	wait := poll.RetryAfter.Choose(poll.Wait(s.count(s.polls), s.process.draw()), s.Answer.RetryAfter)
	return s.follow(kind.Poll(), trace.Poll, max(wait, plans.MinPass-s.Answer.Latency))
}

// count returns the place of a wait in its schedule: its own, unless the client has one counter.
func (s *worker) count(own int) int {
	if s.waits++; s.process.Client.OneCounter {
		return s.waits
	}
	return own
}

// recover decides what follows a failed attempt, and returns when it is due.
func (s *worker) recover() time.Duration {
	p, answer, try := s.process, &s.Answer, s.Attempt.Try
	client := p.Client
	rule, retries := client.Rule(s.Op.Method, answer)
	failure := trace.OutOfAttempts
	switch {
	case answer.Code == fabric.CodeTokenExpired:
		failure = trace.TokenExpired
	case !retries:
		failure = trace.NotRetried
	}
	if !retries {
		return s.end(failure)
	}
	asked := answer.RetryAfter
	if client.ReadsMessage {
		asked = cmp.Or(asked, answer.Wait)
	}
	isLast := try >= int(rule.Attempts)
	switch {
	case isLast && (!client.SleepsLast || !s.Attempt.Refused()):
		return s.end(failure)
	case asked > client.MaxWait.Duration():
		return s.end(trace.WaitTooLong)
	case s.now-s.began >= client.GiveUpAfter.Duration() || s.now >= s.deadline:
		return s.end(trace.OutOfTime)
	}
	if asked > 0 {
		asked += client.Margin
	}
	wait := max(rule.RetryAfter.Choose(rule.Backoff.Wait(s.count(try), p.draw()), asked), plans.MinPass-answer.Latency)
	wake := min(s.now+wait, s.deadline)
	if client.Stalls == plans.AllWorkers && s.Attempt.Refused() {
		p.stalledUntil = max(p.stalledUntil, wake)
	}
	s.Attempt.Backoff, s.stage = wake-s.now, awaitingSlot
	if isLast {
		s.end(failure)
	} else if wake == s.deadline {
		s.end(trace.OutOfTime)
	}
	return wake
}
