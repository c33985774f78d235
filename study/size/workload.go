package size

import (
	"cmp"
	"math"
	"slices"
	"time"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/internal/words"
	"tensile/model/capacity"
	"tensile/trace/usage"
)

// Planned is the compute that plans ask for, with timepoints counted from their start.
type Planned struct {
	Bookings []capacity.Booking
	Items    []usage.Item
	Jobs     []usage.Job
	Standing capacity.CUSeconds
	On       []string // the capacities that their work runs on
	// Sustained is the CU that the plans ask if their busiest load goes on.
	Sustained float64
}

// Add takes the work of one call. Past the limit of operations it takes no more.
func (p *Planned) Add(start time.Duration, item usage.Item, w capacity.Work) {
	i := slices.Index(p.Items, item)
	if i < 0 {
		i, p.Items = len(p.Items), append(p.Items, item)
	}
	if p.IsFull() {
		return
	}
	from := start
	for at, amount := range w.Bookings(start) {
		b := capacity.Booking{
			Amount:     amount,
			At:         int32(at),
			Item:       int32(i),
			Background: w.Kind == capacity.Background,
			Spark:      w.VCores > 0,
		}
		b.Ran(from, capacity.Span(at))
		from = capacity.Span(at)
		p.Bookings = append(p.Bookings, b)
	}
	if w.VCores > 0 || w.IsRefresh {
		p.Jobs = append(p.Jobs, usage.Job{Start: start, Item: int32(i), Work: w})
	}
}

// IsFull reports whether the plans have reached the limit of operations.
func (p *Planned) IsFull() bool { return len(p.Bookings) >= usage.MaxOperations }

// A Recurrence says how a load repeats. The zero value repeats it every so many whole days.
type Recurrence struct {
	Once  bool
	Every time.Duration
	At    *time.Duration // the time of day at which plans start beside exports
}

// A Workload is all that a capacity is sized for, on one axis of timepoints.
type Workload struct {
	exports   *usage.Usage
	bookings  []capacity.Booking
	items     []usage.Item
	smoothed  []capacity.CUSeconds
	tail      capacity.CUSeconds // the background use with which a smoothed series ends
	standing  capacity.CUSeconds
	sustained float64 // the CU that the plans ask if their busiest load goes on
	jobs      jobs
	totals    *totals // nil if the exports have none

	first      int // the timepoint since the epoch at which the exports begin; 0 without any
	span       int // of the exports, or else of the plans
	timepoints int
	recurs     bool
	isSample   bool     // it is a short test, which says nothing of the rest of a day
	plannedOn  []string // the capacities that plans name
	planAt     *int     // the timepoint at which plans start beside exports
}

// wholeDays rounds a span of bookings up to days. What hangs over by at most the slack, and is a small
// part of a day's load, is no further day: that would nearly halve the load. A whole nightly run is.
func wholeDays(span, slack int, bookings []capacity.Booking) int {
	const small = 0.1
	days := span / capacity.Day
	var within, over capacity.CUSeconds
	for _, b := range bookings {
		if int(b.At) < days*capacity.Day {
			within += b.Amount
		} else {
			over += b.Amount
		}
	}
	if days == 0 || span%capacity.Day > slack || over > small*within/capacity.CUSeconds(days) {
		days++
	}
	return days * capacity.Day
}

// period is how often the plans recur, if nothing says. Their last jobs may run on into the next day.
func (p *Planned) period() int { return wholeDays(lastOf(p.Bookings)+1, capacity.Day, p.Bookings) }

// NewWorkload joins today's load and the new work. It takes over their bookings.
func NewWorkload(exports *usage.Usage, planned *Planned, r Recurrence) (*Workload, error) {
	d := &Workload{
		exports:  exports,
		bookings: exports.Bookings,
		items:    exports.Items,
		recurs:   !r.Once,
		jobs:     exports.Jobs,
	}
	d.plannedOn = planned.On
	d.sustained = planned.Sustained + float64(planned.Standing/capacity.Budget(1))
	hasExports := d.addExports()
	if !hasExports {
		d.span = lastOf(planned.Bookings) + 1
		d.standing = planned.Standing
		d.isSample = planned.Sustained > 0 && r.Every == 0 && !r.Once && capacity.Span(d.span) <= time.Hour
	}
	if len(exports.Totals) > 0 {
		var err error
		d.totals, err = newTotals(exports, r)
		if err != nil || !hasExports && len(planned.Bookings) == 0 {
			return d, err
		}
	}
	const shortest = time.Hour
	switch span := capacity.Span(d.span); {
	case !hasExports && len(planned.Bookings) == 0:
		return nil, input.Errorf("the exports hold no billable compute; export a time in which the capacity was in " +
			"use")
	case !hasExports && d.totals != nil:
		return nil, input.Errorf("totals have no time of day, so a plan cannot be laid over them; "+
			"size the plan with their %s CU as the standing load of its capacity",
			words.Decimal(d.totals.meanCU(), 2))
	case span > input.Longest:
		return nil, input.Errorf("the exports run from %s to %s, which is longer than the limit of 366 days; "+
			"check their dates",
			d.when(0), d.when(d.span-1))
	case hasExports && d.recurs && r.Every == 0 && span < shortest:
		return nil, input.Errorf("the exports cover only %s, which cannot size a day; "+
			"say how often that load recurs, as in --every 1h or --every 1d, or pass --once",
			words.Duration(span))
	case r.Every > 0:
		d.timepoints = int((r.Every + capacity.Timepoint/2) / capacity.Timepoint)
	case hasExports:
		d.timepoints = d.exportPeriod()
	default:
		d.timepoints = planned.period()
	}
	d.addPlanned(planned, hasExports, r)
	if !d.recurs {
		d.timepoints = max(d.span, lastOf(d.bookings)+1)
	}
	d.addSeries()
	return d, nil
}

// addExports takes the operations or, for want of any, the smoothed series. It reports whether there is either.
func (d *Workload) addExports() bool {
	first, last := int32(math.MaxInt32), int32(0)
	for _, b := range d.bookings {
		first, last = min(first, b.At), max(last, b.At)
	}
	if series := d.exports.Series; d.isSmoothed() {
		first, last = series[0].At, series[len(series)-1].At
	}
	if first > last {
		return false
	}
	for i := range d.bookings {
		d.bookings[i].At -= first
	}
	for i := range d.jobs {
		d.jobs[i].Start -= capacity.Span(int(first))
	}
	d.first, d.span = int(first), int(last-first)+1
	return true
}

func (d *Workload) isSmoothed() bool {
	return len(d.exports.Bookings) == 0 && len(d.exports.Series) > 0
}

// addSeries lays a smoothed series on the axis. A period that is longer than the series keeps its
// last background use going, since that was booked for a whole day, unless an earlier week shows those days.
func (d *Workload) addSeries() {
	if !d.isSmoothed() {
		return
	}
	series := d.exports.Series
	d.smoothed = make([]capacity.CUSeconds, d.timepoints)
	d.tail = series[len(series)-1].Background
	for _, p := range series {
		d.smoothed[(int(p.At)-d.first)%d.timepoints] += p.Used
	}
	for at := d.span; at < d.timepoints && d.recurs; at++ {
		d.smoothed[at] = d.tail
		if d.lackingDays() > 0 {
			d.smoothed[at] = d.smoothed[at-week]
		}
	}
}

// addPlanned adds the plans' work, as often as it recurs within the period. Unless told when they
// start, it puts their busiest moment on that of the exports.
func (d *Workload) addPlanned(planned *Planned, hasExports bool, r Recurrence) {
	if len(planned.Bookings) == 0 {
		return
	}
	offset, period := 0, planned.period()
	if hasExports {
		offset = d.busiest() - busiest(planned.Bookings)
		if r.At != nil {
			offset = int(*r.At/capacity.Timepoint) - d.first
		}
		if d.recurs || offset < 0 || r.At != nil {
			offset = (offset%period + period) % period
		}
		d.planAt = new(offset)
	}
	repeats := 1
	if d.recurs && hasExports {
		repeats = (d.timepoints + period - 1) / period
	}
	base := int32(len(d.items))
	d.items = append(slices.Clip(d.items), planned.Items...)
	for n := range repeats {
		for _, b := range planned.Bookings {
			b.At, b.Item = b.At+int32(offset+n*period), b.Item+base
			d.bookings = append(d.bookings, b)
		}
		for _, job := range planned.Jobs {
			job.Start += capacity.Span(offset + n*period)
			job.Item += base
			d.jobs = append(d.jobs, job)
		}
	}
	slices.SortStableFunc(d.jobs, func(a, b usage.Job) int { return cmp.Compare(a.Start, b.Start) })
}

func (d *Workload) busiest() int {
	if !d.isSmoothed() {
		return busiest(d.bookings)
	}
	most := slices.MaxFunc(d.exports.Series, func(a, b usage.Point) int { return cmp.Compare(a.Used, b.Used) })
	return int(most.At) - d.first
}

func lastOf(bookings []capacity.Booking) (last int) {
	for _, b := range bookings {
		last = max(last, int(b.At))
	}
	return last
}

// busiest returns the timepoint at which most of the next ten minutes is booked.
func busiest(bookings []capacity.Booking) (at int) {
	most, largest := 0.0, fabric.SKUs()[len(fabric.SKUs())-1]
	capacity.Replay{
		CU:    largest.CU,
		Scale: 1,
		Watch: func(now int, r *capacity.Reading) {
			if r.Percent[0] > most {
				at, most = now, r.Percent[0]
			}
		},
	}.Play(capacity.NewLoad(lastOf(bookings)+1, slices.Values(bookings)))
	return at
}

// load sums the bookings that keep passes. withRest adds what belongs to no booking.
func (d *Workload) load(keep func(*capacity.Booking) bool, withRest bool) *capacity.Load {
	l := d.loadOf(d.bookings, keep)
	l.Lacking = d.lacking(keep)
	if withRest {
		l.Standing = d.standing
		l.Smoothed = d.smoothed
		l.Tail = d.tail
	}
	return l
}

func (d *Workload) loadOf(bookings []capacity.Booking, keep func(*capacity.Booking) bool) *capacity.Load {
	l := capacity.NewLoad(d.timepoints, func(yield func(capacity.Booking) bool) {
		for i := range bookings {
			if b := &bookings[i]; (keep == nil || keep(b)) && !yield(*b) {
				return
			}
		}
	})
	l.Recurs = d.recurs
	return l
}

// idleDays is the number of days in the span of the exports on which nothing is booked.
func (d *Workload) idleDays() int {
	isBusy := make([]bool, d.span/capacity.Day+1)
	for _, b := range d.bookings[:len(d.exports.Bookings)] {
		isBusy[b.At/capacity.Day] = true
	}
	return len(slices.DeleteFunc(isBusy, func(busy bool) bool { return busy }))
}

// midnight is the timepoint of the axis at which the load's first day begins. Plans alone start at it.
func (d *Workload) midnight() int { return -(d.first % capacity.Day) }

// when words a timepoint of the axis.
func (d *Workload) when(timepoint int) string {
	if d.first == 0 {
		return words.Duration(capacity.Span(timepoint)) + " into the plan"
	}
	return words.Dated(usage.TimeOf(d.first+timepoint)) + d.zone()
}

// zone is what follows a time of the exports.
func (d *Workload) zone() string {
	if d.exports.IsLocal {
		return ""
	}
	return " UTC"
}
