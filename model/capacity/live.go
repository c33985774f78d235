package capacity

import (
	"math"
	"time"

	"tensile/fabric"
	"tensile/internal/agenda"
)

// Delay is how long interactive work waits in the first stage.
const Delay = 20 * time.Second

// Live is a capacity that admits work as it comes. Times given to it must not go backwards.
type Live struct {
	History
	Refreshes Refreshes
	Cycle     time.Duration // after which its changes repeat, or 0
	OnDemand  CUSeconds     // of Spark, billed apart

	capacity *Capacity
	schedule schedule
	pool     Pool
	previous Reading // enforcement lags by one timepoint
	running  agenda.TimerQueue[running]
	sessions []*Session // that are still to be billed
}

// running is work that has bookings to come.
type running struct {
	Work
	start time.Duration
	next  int // the booking to come, counting from 1
}

// NewLive returns a capacity at the start of a run.
func NewLive(sku fabric.SKU, rules Rules, changes []Change) *Live {
	rules.CU = sku.CU
	l := &Live{
		Track:    new(Track),
		capacity: New(rules),
		schedule: newSchedule(changes),
		pool:     Pool{SKU: sku},
	}
	l.applyChanges()
	// Debt from before the run throttles from the start, unless it is billed as overage.
	if rules.Overage == 0 {
		l.capacity.read(&l.previous)
	}
	return l
}

// An Admission is the capacity's answer to new work.
type Admission struct {
	Throttle fabric.Throttle
	Delayed  bool
	Queued   time.Duration // for Spark cores, or for other refreshes to end
}

// Admit decides on work that comes at the time now, and books it if it may run.
func (l *Live) Admit(now time.Duration, w Work) Admission {
	l.advance(now)
	if w.VCores > 0 && l.capacity.SparkOnDemand && !l.capacity.paused {
		l.OnDemand += w.Cost
		return Admission{}
	}
	if l.rejects(w.Kind) {
		return Admission{Throttle: fabric.Capacity}
	}
	a := Admission{Delayed: w.Kind == Interactive && l.previous.Stage == Delaying}
	if w.VCores > 0 {
		w.Queues = w.Queues && l.previous.Stage == Open
		start, ok := l.pool.Start(now, &w)
		if !ok {
			return Admission{Throttle: fabric.Spark}
		}
		a.Queued = start - now
	}
	if w.IsRefresh {
		a.Queued += l.QueueRefresh(now, w.Runs)
	}
	if a.Delayed {
		now += Delay
	}
	l.await(running{Work: w, start: now + a.Queued, next: 1})
	return a
}

// advance completes every timepoint that is over at the time now.
func (l *Live) advance(now time.Duration) {
	for l.capacity.now < int(now/Timepoint) {
		l.step()
	}
}

// rejects reports whether the capacity refuses new work of a kind.
func (l *Live) rejects(kind Kind) bool {
	switch {
	case l.capacity.paused, l.previous.Stage == RejectingAll:
		return true
	case kind == Interactive:
		return l.previous.Stage == RejectingInteractive
	}
	return kind == Background && l.previous.Surge
}

// await queues the next booking of running work, if it has one left.
func (l *Live) await(r running) {
	if r.next <= r.slices() {
		at, _ := r.slice(r.start, r.next)
		l.running.Add(at, r)
	}
}

// step books the work that reports in the current timepoint, and moves on to the next.
func (l *Live) step() {
	c := l.capacity
	for at, ok := l.running.First(); ok && at < Span(c.now+1); at, ok = l.running.First() {
		_, r := l.running.Take()
		_, amount := r.slice(r.start, r.next)
		c.Book(r.Kind, amount, c.Length(r.Kind, amount))
		r.next++
		l.await(r)
	}
	l.billSessions()
	c.Step(&l.previous)
	l.add(&l.previous, 1)
	l.applyChanges()
}

// applyChanges makes the changes that are due. A resize changes the Spark pool too.
func (l *Live) applyChanges() {
	l.Paused += l.schedule.apply(l.capacity)
	if l.schedule.sku.CU > 0 {
		l.pool.SKU = l.schedule.sku
	}
}

// Applied returns the changes that have been made so far, in time order.
func (l *Live) Applied() []Change { return l.schedule.changes[:l.schedule.next] }

// Settle completes the history: it plays to the end of a run, through the changes that meet its smoothed work,
// and on until the capacity has recovered. It returns the reading at that end.
func (l *Live) Settle(end time.Duration) Reading {
	for l.capacity.now <= int(end/Timepoint) {
		l.step()
	}
	atEnd := l.previous
	for l.running.Len() > 0 || len(l.sessions) > 0 {
		l.step()
	}
	for until := l.schedule.untilBilled(l.capacity.now); l.capacity.now < until; {
		l.step()
	}
	if l.followChanges() {
		l.capacity.settle(&l.History)
	} else {
		l.Endless = true
	}
	return atEnd
}

// followChanges plays on while the capacity is throttled and changes are to come. It reports false if they
// repeat, and a whole cycle of them with no work left but the standing load does not lessen the debt.
func (l *Live) followChanges() bool {
	c := l.capacity
	debt := CUSeconds(math.Inf(1))
	next := c.now + Day
	for l.schedule.isPending() && l.previous.Stage != Open {
		if l.Cycle > 0 && c.now == next {
			if c.carried >= debt {
				return false
			}
			debt = c.carried
			next += int(l.Cycle / Timepoint)
		}
		l.step()
	}
	return true
}
