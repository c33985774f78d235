package engine

import (
	"cmp"
	"time"

	"tensile/attack/pacing"
	"tensile/internal/input"
	"tensile/model"
	"tensile/plans"
	"tensile/trace"
)

// A process is one running copy of a flow. It shares nothing with other copies but the service.
//
// A process stops when it may begin nothing new: at its timeout, or on a failure. It ends when it has
// nothing left to begin, and its workers have finished what they had in hand.
type process struct {
	*plans.Process
	sender *trace.Sender

	root fanOut    // the flow's own steps
	open []*fanOut // root, and then the fan-outs that have iterations to hand out
	idle int       // how many more workers may run

	places     int           // its Workers, unless a ramp sets them
	nextChange time.Duration // in the users of a ramp

	began    time.Duration
	loopEnds time.Duration // when a flow with for begins no more iterations
	deadline time.Duration // from the flow's timeout

	isPaced      bool // the flow has a rate, which pacer keeps
	pacer        pacing.Pacer
	stepPacers   map[*plans.Action]*pacing.Pacer // of the steps that have a pace and have been reached
	quota        *quotaPace                      // nil unless the flow paces by quota
	routes       []route                         // through quota, of the operations that it has sent
	stalledUntil time.Duration                   // no worker sends before this; only stalls: all moves it
	jitter       model.Sequence                  // varies the client's waits

	// Every request needs these, so they are read from the plan once.
	sleep   time.Duration // after each response
	timeout time.Duration // of a request
	cutOff  time.Duration // of a logical call

	feeds  feeds
	finite []*plans.Feed // when one of these runs out, the flow's steps start no more

	tokenIssued time.Duration
	tokenKept   time.Duration // for how long the process keeps each

	timetable   *plans.Timetable // nil unless the flow has arrivals or every
	nextArrival time.Duration    // the earliest that has not begun; input.Forever after the last
	alarm       worker
	alarmSet    bool // alarm is in the timer queue

	ended   bool
	outcome trace.Copy
}

func newProcess(spec *plans.Process, sender *trace.Sender, seed uint64, tokenLife time.Duration) *process {
	key := spec.Key(seed)
	began := spec.Start(seed)
	p := &process{
		Process:     spec,
		sender:      sender,
		root:        fanOut{body: spec.Actions, key: key, iterations: 1, width: spec.Workers, isLoop: spec.For > 0},
		idle:        spec.Workers,
		places:      spec.Workers,
		began:       began,
		loopEnds:    began + spec.For,
		deadline:    began + cmp.Or(spec.Flow.Timeout, input.Forever),
		isPaced:     spec.Flow.Pace.HasRate(),
		pacer:       newPacer(spec.Flow.Pace),
		jitter:      model.Sequence(key.Stream(model.ClientStream)),
		timeout:     spec.Client.Timeout.Duration(),
		cutOff:      spec.Client.CutOffAfter.Duration(),
		finite:      spec.Finite(),
		tokenIssued: began,
		tokenKept:   keptFor(tokenLife),
	}
	if spec.Flow.Pace != nil {
		p.sleep = spec.Flow.Pace.Sleep
	}
	p.open = []*fanOut{&p.root}
	p.alarm = worker{process: p, stage: alarming}
	if spec.Arrivals != nil {
		p.timetable = spec.Arrivals.Timetable(key)
		p.advanceArrival()
	}
	return p
}

func newPacer(pace *plans.Pace) pacing.Pacer {
	switch {
	case !pace.HasRate():
		return pacing.Pacer{}
	case pace.Burst > 0:
		return pacing.Burst(pace.Burst, pace.Every)
	}
	return pacing.Even(pace.Even.Interval())
}

func (p *process) stepPacer(action *plans.Action) *pacing.Pacer {
	if p.stepPacers == nil {
		p.stepPacers = map[*plans.Action]*pacing.Pacer{}
	}
	if p.stepPacers[action] == nil {
		p.stepPacers[action] = new(newPacer(action.Step.Pace))
	}
	return p.stepPacers[action]
}

// advanceArrival moves nextArrival on by one. The backlog needs no queue: it is the part of the
// timetable from nextArrival to now.
func (p *process) advanceArrival() {
	p.nextArrival = input.Forever
	if at, ok := p.timetable.Next(); ok {
		p.nextArrival = p.began + at
	}
}

// followRamp sets the users to what the flow's stages say now. A user that is ramped away keeps a place
// until its iteration ends, so every parent can still get one for its fan-out.
func (p *process) followRamp(now time.Duration) {
	if now >= p.nextChange {
		users, until := p.Users.UsersAt(now - p.began)
		p.root.width = users
		p.nextChange = p.began + until
	}
	places := max(p.root.width, p.root.running)
	p.idle += places - p.places
	p.places = places
}

// setAlarm has p dispatched at its start or its next arrival, or at its deadline if that is sooner.
// The alarm poses as a worker so that it can share the timer queue. It must not be set already.
func (e *Engine) setAlarm(p *process, at time.Duration) {
	p.alarmSet = true
	p.alarm.now = min(at, p.deadline)
	e.timers.Add(p.alarm.now, &p.alarm)
}

// hasMore reports whether f has iterations that have not begun, whether or not they are due.
func (p *process) hasMore(f *fanOut, now time.Duration) bool {
	isRoot := f == &p.root
	switch {
	case isRoot && len(p.finite) > 0 && p.feeds.left(p.finite) == 0:
		return false
	case isRoot && p.timetable != nil:
		return p.nextArrival != input.Forever
	case f.isLoop:
		return now < p.loopEnds
	}
	return f.begun < f.iterations
}

// mayBegin reports whether a worker could begin an iteration of f now.
func (p *process) mayBegin(f *fanOut, now time.Duration) bool {
	switch {
	case f.running >= f.width:
		return false
	case f == &p.root:
		return p.hasMore(f, now) && p.mayGoOn(now) && p.nextArrival <= now
	case f.begun >= f.iterations:
		return false
	}
	// Results finish logical calls that have begun, so they are fetched even if the process has stopped.
	return f.results != nil || p.mayGoOn(now)
}

// mayGoOn reports whether more work may begin, and stops the process if its deadline has come. Call it
// only when there is more work: a process that finishes just at its deadline has not timed out.
func (p *process) mayGoOn(now time.Duration) bool {
	if now >= p.deadline {
		p.stop(trace.OnTimeout)
	}
	return !p.isStopped()
}

// stop keeps the process from beginning anything new. The first reason is the one that is reported.
func (p *process) stop(why trace.Halt) {
	if !p.isStopped() {
		p.outcome.CutShort = why
	}
}

func (p *process) isStopped() bool { return p.outcome.CutShort != trace.NotHalted }

// keptFor is how long a process keeps a token. Like Microsoft's sign-in libraries, it does so until shortly
// before the token expires.
func keptFor(tokenLife time.Duration) time.Duration {
	const early = 5 * time.Minute
	return tokenLife - min(early, tokenLife/2)
}

// token returns when the token that the process would use now was issued.
func (p *process) token(now time.Duration) time.Duration {
	if now-p.tokenIssued >= p.tokenKept {
		p.tokenIssued = now
	}
	return p.tokenIssued
}
