package capacity

import (
	"time"

	"tensile/fabric"
	"tensile/internal/agenda"
)

// Delay is how long interactive work waits in the first stage.
const Delay = 20 * time.Second

// A Change is what an administrator does to a capacity during a run.
type Change struct {
	At    time.Duration `yaml:"at"    doc:"When, from the start of the run."`
	SKU   fabric.SKU    `yaml:"sku"   doc:"The SKU to resize to."`
	Pause time.Duration `yaml:"pause" doc:"How long to pause for. That bills the debt and all that is booked."`
}

// Live is a capacity that admits work as it comes. Times given to it must not go backwards.
type Live struct {
	History
	Paused CUSeconds // billed by pauses

	capacity *Capacity
	pool     Pool
	previous Reading // enforcement lags by one timepoint
	running  agenda.TimerQueue[running]
	changes  agenda.TimerQueue[Change]
	resumes  time.Duration
}

// running is work that has bookings to come.
type running struct {
	Work
	start time.Duration
	next  int
}

// NewLive returns a capacity at the start of a run.
func NewLive(sku fabric.SKU, rules Rules, changes []Change) *Live {
	rules.CU = sku.CU
	l := &Live{History: History{Track: new(Track)}, capacity: New(rules), pool: Pool{SKU: sku}}
	for _, change := range changes {
		l.changes.Add(change.At.Truncate(Timepoint), change)
	}
	if l.change(); rules.Overage == 0 {
		l.capacity.read(&l.previous)
	}
	return l
}

// An Admission is the capacity's answer to new work.
type Admission struct {
	Throttle fabric.Throttle
	Delayed  bool
	Queued   time.Duration // for Spark cores
}

// Admit decides on work that comes at the time now, and books it if it may run.
func (l *Live) Admit(now time.Duration, w Work) Admission {
	for l.capacity.now < int(now/Timepoint) {
		l.step()
	}
	var a Admission
	switch stage := l.previous.Stage; {
	case l.capacity.paused, stage == RejectingAll, w.Kind == Interactive && stage == RejectingInteractive, w.Kind == Background && l.previous.Surge:
		return Admission{Throttle: fabric.Capacity}
	case w.Kind == Interactive && stage == Delaying:
		a.Delayed = true
	}
	if w.VCores > 0 {
		w.Queues = w.Queues && l.previous.Stage == Open
		start, ok := l.pool.Start(now, &w)
		if !ok {
			return Admission{Throttle: fabric.Spark}
		}
		a.Queued = start - now
	}
	if a.Delayed {
		now += Delay
	}
	l.await(running{w, now + a.Queued, 1})
	return a
}

func (l *Live) await(r running) {
	if r.next <= r.slices() {
		at, _ := r.slice(r.start, r.next)
		l.running.Add(at, r)
	}
}

func (l *Live) step() {
	c := l.capacity
	for at, ok := l.running.First(); ok && at < Span(c.now+1); at, ok = l.running.First() {
		_, r := l.running.Take()
		_, amount := r.slice(r.start, r.next)
		c.Book(r.Kind, amount, c.Length(r.Kind, amount))
		r.next++
		l.await(r)
	}
	c.Step(&l.previous)
	l.add(&l.previous, 1)
	l.change()
}

// change makes the changes that are due at the start of the current timepoint.
func (l *Live) change() {
	c := l.capacity
	if Span(c.now) >= l.resumes {
		c.Resume()
	}
	for at, ok := l.changes.First(); ok && at <= Span(c.now); at, ok = l.changes.First() {
		_, change := l.changes.Take()
		if change.SKU.CU > 0 {
			l.pool.SKU = change.SKU
			c.Resize(change.SKU.CU)
		}
		if change.Pause > 0 {
			l.Paused, l.resumes = l.Paused+c.Pause(), at+change.Pause
		}
	}
}

// Settle completes the history: it plays to the end of a run, and on until the capacity has recovered.
// It returns the reading at that end.
func (l *Live) Settle(end time.Duration) Reading {
	for l.capacity.now <= int(end/Timepoint) {
		l.step()
	}
	atEnd := l.previous
	for l.running.Len() > 0 || l.changes.Len() > 0 && l.previous.Stage != Open {
		l.step()
	}
	l.capacity.settle(&l.History)
	return atEnd
}
