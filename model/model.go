// Package model says what Fabric would answer. It is a deterministic state machine with no I/O,
// clock or goroutine: predictions ask it directly, and the simulator puts it behind HTTP.
package model

import (
	"cmp"
	"net/http"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/model/capacity"
	"tensile/model/quota"
)

// A Call is one request, as far as the model cares.
type Call struct {
	Op       *fabric.Operation
	Profile  *Profile // what the step assumes; nil if nothing
	Key      RandKey  // of the logical call, so that its pages and retries draw alike
	Offset   int      // rows of the list that have been read
	Task     Task     // that is polled or fetched, or the Livy session that the call is within
	TokenAge time.Duration

	Tables    int // that a DAX query asks for, if that is known
	HoursLeft int // of a list that is paged by the hour, as the last page said

	// Resources need be given only where a limit on Op counts by them.
	Resources fabric.Resources

	route route // of the last request that was made with this Call
}

// A route is what the model looks up before it can answer a call. A caller that reuses its Call for
// one request after another, as a worker does, mostly asks about the same again.
type route struct {
	subject
	account *quota.Account
	assumed *assumption
	gate    *quota.Gate // nil if it depends on the resources of the call
}

// An Answer is one response.
type Answer struct {
	Status int // 0 if the connection dropped
	fabric.Verdict
	Latency time.Duration
	Delayed bool // by an overloaded capacity

	Rows, Total int // in this page, and in the whole list
	PageSize    int
	More        bool // there is another page
	HoursLeft   int  // of a list that is paged by the hour

	Task      Task
	State     fabric.State
	HasResult bool
}

// OK reports whether the call itself succeeded, whatever became of a task that it asked about.
func (a *Answer) OK() bool { return fabric.IsSuccess(a.Status) && a.Flaw == fabric.Flawless }

// A Model is one Fabric tenant or several. Times given to it must not go backwards.
type Model struct {
	*quota.Ledger
	Capacities []Running
	// OnWork, if not nil, is shown the compute that each call asks for.
	OnWork func(now time.Duration, op *fabric.Operation, step *Profile, onCapacity string, work capacity.Work)
	// OnSession, if not nil, is shown each Livy session in place of OnWork. Later calls move its end.
	OnSession func(op *fabric.Operation, step *Profile, onCapacity string, session *capacity.Session)

	service *Service
	life    time.Duration // of a token
	chance  Sequence      // of latencies and faults
	tasks   uint16        // started so far
	assumed assumptions

	hasFaults bool // that are drawn at random

	sessions *simplelru.LRU[Task, session] // nil until there is one
}

// New returns the model of a service at the start of a run.
func New(service *Service, seed uint64) *Model {
	m := &Model{
		Ledger:    quota.NewLedger(service.Rules),
		service:   service,
		hasFaults: service.Faults.Dropped > 0 || service.Faults.Errors > 0,
		life:      service.Life(),
		chance:    Sequence(RandKey(seed).Stream(ServiceStream)),
		assumed:   assumptions{service: service},
	}
	for name, c := range service.AllCapacities() {
		if !service.Free {
			live := capacity.NewLive(c.SKU, c.Rules(), c.ChangesUntil(input.Longest))
			live.Cycle = c.Every
			m.Capacities = append(m.Capacities, Running{Name: name, SKU: c.SKU, Live: live})
		}
	}
	return m
}

// Answer decides a call that arrives at the time now, and writes the response to a.
func (m *Model) Answer(now time.Duration, account *quota.Account, c *Call, a *Answer) {
	if c.route.account != account || c.route.op != c.Op || c.route.step != c.Profile {
		m.findRoute(account, c)
	}
	assumed := c.route.assumed
	*a = Answer{}
	a.Latency = assumed.latency.draw(&m.chance)
	if c.TokenAge > m.life {
		m.turnAway(assumed, a)
		expire(c.Op, a)
		return
	}
	var runs time.Duration
	fault := noFault
	if m.hasFaults {
		fault = m.drawFault()
	}
	if c.Op.Task != fabric.NoTask && fault == noFault {
		runs = max(assumed.Runs(c.Key), c.Op.Task.Facts().Least)
	}
	gate := c.route.gate
	if gate == nil {
		gate = account.GateAt(c.Op, c.Resources)
	}
	refuser, stopped := gate.Refuser(now)
	switch {
	case refuser != nil:
		m.turnAway(assumed, a)
		m.refuse(now, c.Op, refuser, a)
	case m.service.Faults.overloaded(now):
		m.turnAway(assumed, a)
		throttle(c.Op, fabric.Capacity, a)
	case fault == dropped:
		a.Latency = 0
	case fault == failed:
		a.Status = cmp.Or(m.service.Faults.Status, http.StatusServiceUnavailable)
		a.Code = fabric.CodeOf(a.Status)
	case c.Op.Session == fabric.UsesSession && m.hasEnded(now, c.Task):
		m.turnAway(assumed, a)
		a.Status = http.StatusNotFound
		a.Code = fabric.CodeOf(a.Status)
	case !assumed.loads && c.Op.Task == fabric.Refresh:
		runs += m.queueRefresh(now, c, runs)
		m.succeed(now, c, assumed, runs, a)
	case !assumed.loads || !c.isFirst():
		m.succeed(now, c, assumed, runs, a)
	default:
		queued, ok := m.load(now, c, assumed, runs, a)
		if runs > 0 {
			runs += queued
		} else {
			a.Latency += queued
		}
		if ok {
			m.succeed(now, c, assumed, runs, a)
		}
	}
	if c.Op.Session != fabric.NoSession && a.OK() {
		m.keepSession(now, c, assumed, a)
	}
	// A call keeps its place in a concurrency limit until it is answered, and until the end of any
	// task that it did start.
	busy := a.Latency
	if a.OK() {
		busy = max(busy, runs)
	}
	gate.Spend(stopped, now, now+busy)
}

func (m *Model) findRoute(account *quota.Account, c *Call) {
	c.route.subject = subject{c.Op, c.Profile}
	c.route.account = account
	c.route.assumed = m.assumed.of(c.route.subject)
	c.route.gate = account.FixedGate(c.Op)
}

func (m *Model) happens(chance Share) bool {
	return chance > 0 && m.chance.Next().Uniform() < float64(chance)
}

// A fault is how the service fails a call at random.
type fault uint8

const (
	noFault fault = iota
	dropped       // the connection
	failed        // with a status
)

func (m *Model) drawFault() fault {
	switch {
	case m.happens(m.service.Faults.Dropped):
		return dropped
	case m.happens(m.service.Faults.Errors):
		return failed
	}
	return noFault
}

// turnAway shortens the latency of a call whose work is never done.
func (m *Model) turnAway(assumed *assumption, a *Answer) {
	if assumed.ordinary != assumed.latency {
		a.Latency = min(a.Latency, assumed.ordinary.draw(&m.chance))
	}
}

func expire(op *fabric.Operation, a *Answer) {
	a.Status = http.StatusUnauthorized
	a.Code = fabric.CodeTokenExpired
	if op.PowerBI() {
		a.Status = http.StatusForbidden
	}
}

func throttle(op *fabric.Operation, t fabric.Throttle, a *Answer) {
	a.Status = t.StatusOn(op)
	a.Throttle = t
	a.Code = t.Code()
}

func (m *Model) refuse(now time.Duration, op *fabric.Operation, refuser *quota.Meter, a *Answer) {
	if refuser.Kind == fabric.Concurrent {
		throttle(op, fabric.Unexplained, a)
		if code := op.Task.Facts().SecondGets; code != "" && refuser.Scope == fabric.PerDataset {
			a.Status = http.StatusBadRequest
			a.Code = code
		}
		return
	}
	throttle(op, fabric.Quota, a)
	_, ends := refuser.Window()
	a.Wait = WholeSeconds(ends - now)
	if !m.happens(m.service.Faults.NoRetryAfter) {
		a.RetryAfter = a.Wait
	}
}

// WholeSeconds rounds the time left in a window as Retry-After does: down, and to at least 1.
func WholeSeconds(left time.Duration) time.Duration {
	return max(left.Truncate(time.Second), time.Second)
}

func (m *Model) succeed(now time.Duration, c *Call, assumed *assumption, runs time.Duration, a *Answer) {
	op := c.Op
	a.Status = op.Statuses[0]
	switch {
	case runs > 0:
		m.tasks++
		a.Status = op.Task.Facts().Accepted
		a.State = fabric.Running
		a.RetryAfter = op.Task.Facts().Hint
		a.Task = newTask(op, now, runs, m.tasks, m.outcome(c, assumed))
	case op.Polls != fabric.NoTask:
		a.Task = c.Task
		a.State = c.Task.State(now)
		a.HasResult = a.State == fabric.Succeeded && c.Task.Result
		if a.State == fabric.Running {
			a.RetryAfter = op.Polls.Facts().Hint
			a.Status = op.Statuses[len(op.Statuses)-1] // 202, where the poll has that as well as 200
		}
	case op.Lists != fabric.NoTask && c.Task != Task{}:
		a.Task = c.Task
		a.State = c.Task.State(now)
	case op.List:
		a.Total = assumed.Rows(c.Key)
		a.PageSize = assumed.PageSize
		a.Rows = max(a.Total-c.Offset, 0)
		if op.Paging != fabric.Unpaged && a.Rows > assumed.PageSize {
			a.Rows = assumed.PageSize
			a.More = true
		}
		if assumed.Hours > 0 {
			spreadOverHours(c, assumed, a)
		}
	case op.Protocol != fabric.NoQuery:
		answerQuery(c, assumed, a)
	}
}

// outcome draws how the task that a call starts will end.
func (m *Model) outcome(c *Call, assumed *assumption) fabric.State {
	var deduplicated Share
	if c.Op.Task == fabric.Job {
		deduplicated = m.service.Faults.Deduplicated
	}
	switch draw := Share(c.Key.Stream(OutcomeStream).Uniform()); {
	case draw < assumed.Fails:
		return fabric.Failed
	case draw >= 1-deduplicated:
		return fabric.Deduplicated
	}
	return fabric.Succeeded
}
