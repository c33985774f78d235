package infer

import (
	"iter"
	"math"
	"sort"
	"time"

	"tensile/fabric"
	"tensile/internal/agenda"
	"tensile/model/quota"
	"tensile/trace/recording"
)

// A Backtest counts the refusals that limits foresee, miss and wrongly expect, when they are given the
// calls at the times they were sent. Only calls that really passed spend them.
type Backtest struct {
	Caught      int `json:"caught"`
	Missed      int `json:"missed"`
	FalseAlarms int `json:"false_alarms"`
}

// Errors is the number of wrong verdicts.
func (b Backtest) Errors() int { return b.Missed + b.FalseAlarms }

// A Shape is how a limit refills.
type Shape string

// The shapes. Fabric's is the first.
const (
	FirstCall   Shape = "first-call"
	Clock       Shape = "clock"
	Sliding     Shape = "sliding"
	TokenBucket Shape = "token-bucket"
)

// Shapes lists the shapes.
func Shapes() []Shape { return []Shape{FirstCall, Clock, Sliding, TokenBucket} }

// A limiter is one counter of some shape.
type limiter interface {
	Full(now time.Duration) bool
	Spend(now, until time.Duration)
}

func newLimiter(shape Shape, rate fabric.Rate) limiter {
	switch shape {
	case Sliding:
		return &sliding{Rate: rate}
	case TokenBucket:
		return &tokenBucket{Rate: rate}
	default:
		return quota.NewMeter(quota.Rule{Rate: rate, Clock: shape == Clock}, "")
	}
}

// sliding allows so many calls in any stretch of the length of its window.
type sliding struct {
	fabric.Rate
	passed agenda.Queue[time.Duration]
}

func (s *sliding) Full(now time.Duration) bool {
	for s.passed.Len() > 0 && *s.passed.At(0) <= now-s.Per {
		s.passed.Drop()
	}
	return s.passed.Len() >= s.Calls
}

func (s *sliding) Spend(now, _ time.Duration) { s.passed.Push(now) }

// A tokenBucket refills evenly.
type tokenBucket struct {
	fabric.Rate
	used float64
	at   time.Duration
}

func (b *tokenBucket) Full(now time.Duration) bool {
	b.used = max(b.used-(now-b.at).Seconds()*b.PerSecond(), 0)
	b.at = now
	return b.used+1 > float64(b.Calls)+1e-9
}

func (b *tokenBucket) Spend(time.Duration, time.Duration) { b.used = min(b.used+1, float64(b.Calls)) }

// between yields the events of each counter from one time until another.
func (t *traffic) between(from, until time.Duration) iter.Seq[[]event] {
	return func(yield func([]event) bool) {
		for _, events := range t.counters {
			index := func(at time.Duration) int {
				return sort.Search(len(events), func(i int) bool { return events[i].at >= at })
			}
			if part := events[index(from):index(until)]; len(part) > 0 && !yield(part) {
				return
			}
		}
	}
}

// backtest sets a limit against a stretch of the traffic.
func (t *traffic) backtest(shape Shape, rate fabric.Rate, from, until time.Duration) (b Backtest) {
	for events := range t.between(from, until) {
		l := newLimiter(shape, rate)
		for _, e := range events {
			switch isFull := l.Full(e.at); {
			case e.refused && isFull:
				b.Caught++
			case e.refused:
				b.Missed++
			case isFull:
				b.FalseAlarms++
				fallthrough
			default:
				l.Spend(e.at, e.at)
			}
		}
	}
	return b
}

// estimate returns the most that passed in one window of a stretch of the traffic.
func (t *traffic) estimate(per, from, until time.Duration) Estimate {
	e := Estimate{Name: t.name, Seconds: per.Seconds(), Scope: t.scope, Shape: FirstCall}
	first, last := until, from
	for events := range t.between(from, until) {
		first = min(first, events[0].at)
		last = max(last, events[len(events)-1].at)
		meter := quota.NewMeter(quota.Rule{Per: per}, "")
		for _, event := range events {
			if !event.refused && !event.presumed {
				meter.Spend(event.at, event.at)
				used, _ := meter.Window()
				e.AtLeast = max(e.AtLeast, used)
			}
		}
	}
	e.From, e.Until = recording.TimeOf(first), recording.TimeOf(last)
	return e
}

// estimates back-tests each era of a fit.
func (t *traffic) estimates(f *fit) (all []Estimate) {
	for i, era := range f.eras {
		until := time.Duration(math.MaxInt64)
		if i+1 < len(f.eras) {
			until = f.eras[i+1].from
		}
		e := t.estimate(f.per, era.from, until)
		if i > 0 {
			e.From = recording.TimeOf(era.shown)
		}
		e.Changed = len(f.eras) > 1
		if era.limit != unbounded {
			e.Limit = era.limit
			e.AtLeast = 0
			e.Windows = era.agree
			e.Or = f.rival
			t.compareShapes(&e, era.from, until)
			if f.layout == backToBack && e.Shape == FirstCall && e.Errors() > era.over {
				e.Shape = Clock // though not in step with UTC
			}
		}
		all = append(all, e)
	}
	return all
}

// compareShapes back-tests an estimate in every shape, and gives it another than Fabric's usual one
// only if that does plainly better.
func (t *traffic) compareShapes(e *Estimate, from, until time.Duration) {
	e.Shapes = map[Shape]Backtest{}
	for _, shape := range Shapes() {
		b := t.backtest(shape, e.Rate(), from, until)
		e.Shapes[shape] = b
		if shape == FirstCall || 2*b.Errors()+2 < e.Errors() {
			e.Shape, e.Backtest = shape, b
		}
	}
}

// otherShape looks for a limit of any shape that foresees nearly all of the refusals with no false alarm.
func (t *traffic) otherShape(refusals int) (Estimate, bool) {
	const leastRefusals, mostMissed = 10, 0.1
	if refusals < leastRefusals {
		return Estimate{}, false
	}
	for _, per := range usualWindows {
		for _, shape := range Shapes() {
			e := t.estimate(per, 0, math.MaxInt64)
			// The least limit that would have let through every call that passed.
			limit := 1 + sort.Search(2*e.AtLeast, func(n int) bool {
				return t.backtest(shape, fabric.Rate{Calls: n + 1, Per: per}, 0, math.MaxInt64).FalseAlarms == 0
			})
			e.Limit, e.AtLeast = limit, 0
			t.compareShapes(&e, 0, math.MaxInt64)
			if float64(e.Shapes[shape].Missed) <= mostMissed*float64(refusals) {
				e.Shape, e.Backtest = shape, e.Shapes[shape]
				return e, true
			}
		}
	}
	return Estimate{}, false
}
