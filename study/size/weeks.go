package size

import (
	"slices"
	"time"

	"tensile/model/capacity"
)

const week = 7 * capacity.Day

// exportPeriod is how often the exports recur, if nothing says. Past a week it is whole weeks, so that weekdays
// stay weekdays.
func (d *Workload) exportPeriod() int {
	period := wholeDays(d.span, int(time.Hour/capacity.Timepoint), d.bookings)
	if period > week || period < week && d.isWorkingWeek() {
		return (period + week - 1) / week * week
	}
	return period
}

// isWorkingWeek reports whether the exports run from Monday to Friday, and lack only some of a weekend. A load
// that never rests for hours would not have rested then either, so its export was merely cut short.
func (d *Workload) isWorkingWeek() bool {
	const rest = int(6 * time.Hour / capacity.Timepoint)
	first := d.clockAt(0).Weekday()
	untilMonday := int(time.Monday+7-first) % 7
	lastDay := (d.span - 1 - d.midnight()) / capacity.Day
	if untilMonday > 2 || lastDay < untilMonday+int(time.Friday-time.Monday) || d.isSmoothed() {
		return false
	}
	isBusy := make([]bool, d.span)
	for _, b := range d.bookings {
		isBusy[b.At] = true
	}
	for at := 0; at+rest <= d.span; at += rest / 6 {
		if !slices.Contains(isBusy[at:at+rest], true) {
			return true
		}
	}
	return false
}

// coveredDays is the span of the exports in days.
func (d *Workload) coveredDays() int { return (d.span + capacity.Day - 1) / capacity.Day }

// lackingDays is how many days of the last of several weeks the exports say nothing of.
func (d *Workload) lackingDays() int {
	isRoundedUp := d.timepoints%week == 0 && d.span > week && d.timepoints-d.span < week
	if d.first == 0 || !d.recurs || !isRoundedUp {
		return 0
	}
	return max(d.timepoints/capacity.Day-d.coveredDays(), 0)
}

// lacking is what the days that the exports lack would add to their bookings that keep passes.
func (d *Workload) lacking(keep func(*capacity.Booking) bool) (sum capacity.CUSeconds) {
	if d.lackingDays() == 0 {
		return 0
	}
	for i := range d.exports.Bookings {
		if b := &d.bookings[i]; keep == nil || keep(b) {
			sum += b.Amount * capacity.CUSeconds(d.weight(int(b.At))-1)
		}
	}
	return sum
}

// covers reports whether the exports say anything of a timepoint. A period of whole weeks may end with days
// that they do not.
func (d *Workload) covers(at int) bool {
	return capacity.Wrap(at, d.timepoints) < d.coveredDays()*capacity.Day
}

// weight is how many times the exports' work in a timepoint counts, so that a weekday which they cover less often
// than others is not taken to be idle. What runs on into a day that they lack counts once. A smoothed series has
// such days filled in.
func (d *Workload) weight(at int) float64 {
	if capacity.Wrap(at, week) < week-d.lackingDays()*capacity.Day || !d.covers(at) || d.isSmoothed() {
		return 1
	}
	weeks := float64(d.timepoints / week)
	return weeks / (weeks - 1)
}

// plannedLoad sums the plans' bookings that keep passes. Plans lack no days, so their share of a bill takes no
// weight. It is nil if nothing is planned, or nothing has a weight.
func (d *Workload) plannedLoad(keep func(*capacity.Booking) bool) *capacity.Load {
	planned := d.bookings[len(d.exports.Bookings):]
	if len(planned) == 0 || d.lackingDays() == 0 || d.isSmoothed() {
		return nil
	}
	return d.loadOf(planned, keep)
}

// jointWeight is weight for a search, which cannot tell the plans' share of a bill from the exports'. The days that
// stand in for those which the exports lack then do so for the plans too.
func (s *sizer) jointWeight(at int) float64 {
	if s.planned != nil && !s.covers(at) {
		return 0
	}
	return s.weight(at)
}
