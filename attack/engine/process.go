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
type process struct {
	*plans.Process
	sender *trace.Sender
	root   fanOut
	open   []*fanOut // those that may have plays to hand out, the innermost last
	idle   int       // workers
	pacer  pacing.Pacer
	chance model.RandKey

	began, until, deadline time.Duration
	stalledUntil           time.Duration
	tokenIssued            time.Duration

	timetable   *plans.Timetable
	nextArrival time.Duration // input.Forever after the last
	alarm       worker
	alarmSet    bool

	ended   bool
	outcome trace.Copy
}

func newProcess(spec *plans.Process, sender *trace.Sender, seed uint64) *process {
	key, began := spec.Key(seed), spec.Start(seed)
	p := &process{
		Process: spec, sender: sender, idle: spec.Workers, pacer: newPacer(spec.Flow.Pace), chance: key.Stream(model.ClientStream),
		began: began, until: began + spec.For, deadline: began + cmp.Or(spec.Flow.Timeout, input.Forever), tokenIssued: began,
		root: fanOut{body: spec.Actions, key: key, plays: 1, width: spec.Workers},
	}
	p.open, p.alarm = []*fanOut{&p.root}, worker{process: p, stage: alarming}
	if spec.Arrivals != nil {
		p.timetable = spec.Arrivals.Timetable(key)
		p.awaitArrival()
	}
	return p
}

func (p *process) awaitArrival() {
	p.nextArrival = input.Forever
	if at, ok := p.timetable.Next(); ok {
		p.nextArrival = p.began + at
	}
}

func (e *Engine) setAlarm(p *process, at time.Duration) {
	p.alarmSet, p.alarm.now = true, min(at, p.deadline)
	e.timers.Add(p.alarm.now, &p.alarm)
}

// remains reports whether f has plays that have not begun, now or later.
func (p *process) remains(f *fanOut, now time.Duration) bool {
	switch {
	case f == &p.root && p.timetable != nil:
		return p.nextArrival != input.Forever
	case f == &p.root && p.For > 0:
		return now < p.until
	}
	return f.next < f.plays
}

// offers reports whether a worker could begin a play of f now.
func (p *process) offers(f *fanOut, now time.Duration) bool {
	if f.running >= f.width || !p.remains(f, now) {
		return false
	}
	if f.results != nil {
		return true // these calls are in hand, so they end even if the process has stopped
	}
	return p.mayGoOn(now) && (f != &p.root || p.nextArrival <= now)
}

// mayGoOn is asked when there is more to do, and reports whether it may begin.
func (p *process) mayGoOn(now time.Duration) bool {
	if now >= p.deadline {
		p.stop(trace.OnTimeout)
	}
	return p.outcome.CutShort == trace.NotHalted
}

func (p *process) stop(why trace.Halt) { p.outcome.CutShort = cmp.Or(p.outcome.CutShort, why) }

// token returns when the token that the process would use now was issued. Like Microsoft's sign-in
// libraries, it keeps one until shortly before it expires.
func (p *process) token(now, life time.Duration) time.Duration {
	const early = 5 * time.Minute
	if now-p.tokenIssued >= life-min(early, life/2) {
		p.tokenIssued = now
	}
	return p.tokenIssued
}

func (p *process) draw() model.RandKey {
	p.chance++
	return p.chance.Child(0)
}

func newPacer(pace *plans.Pace) pacing.Pacer {
	switch {
	case pace == nil:
		return pacing.Pacer{}
	case pace.Burst > 0:
		return pacing.Burst(pace.Burst, pace.Every)
	}
	return pacing.Even(pace.Even.Interval())
}
