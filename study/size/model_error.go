package size

import (
	"cmp"
	"math"
	"slices"

	"tensile/analysis"
	"tensile/model/capacity"
	"tensile/trace/usage"
)

// compare plays the exported operations from empty, on the SKUs that they ran on, beside Fabric's own
// percentages. It returns nil if there are not both.
func (s *sizer) compare() (*ModelError, []analysis.CapacityTrack) {
	series := slices.DeleteFunc(slices.Clone(s.exports.Series), func(p usage.Point) bool {
		return p.CU() == 0 || !p.IsRated || int(p.At) < s.first-capacity.Shortest ||
			int(p.At) > s.first+s.span+capacity.Day
	})
	if len(series) == 0 || s.isSmoothed() {
		return nil, nil
	}
	bookings := slices.Clone(s.bookings[:len(s.exports.Bookings)])
	slices.SortStableFunc(bookings, func(a, b capacity.Booking) int { return cmp.Compare(a.At, b.At) })

	e := &ModelError{Timepoints: len(series)}
	ours, theirs := new(capacity.Track), new(capacity.Track)
	c := capacity.New(capacity.Rules{CU: series[0].CU()})
	for at := min(int(series[0].At)-s.first, 0); len(series) > 0; at++ {
		point := series[0]
		isStated := int(point.At)-s.first == at
		if isStated && point.CU() != c.CU {
			c.Resize(point.CU())
			e.Resizes++
		}
		for ; len(bookings) > 0 && int(bookings[0].At) == at; bookings = bookings[1:] {
			c.Take(&bookings[0], 1)
		}
		var model capacity.Reading
		c.Step(&model)
		if !isStated {
			continue
		}
		ours.Add(&model, max(at, 0))
		theirs.Add(&capacity.Reading{Budget: model.Budget, Percent: point.Percent}, max(at, 0))
		e.add(model.Percent, point.Percent, len(series) == e.Timepoints)
		series = series[1:]
	}
	for i := range e.Mean {
		e.Mean[i] = analysis.Round(e.Mean[i], 4)
		e.Most[i] = analysis.Round(e.Most[i], 4)
	}
	return e, []analysis.CapacityTrack{{Title: "the model", Track: ours}, {Title: "Fabric", Track: theirs}}
}

// closeEnough is the gap, in points, within which the model is said to agree with Fabric.
const closeEnough = 0.01

func (e *ModelError) add(model, stated [3]float64, isFirst bool) {
	for i := range model {
		gap := math.Abs(model[i] - stated[i])
		e.Mean[i] += gap / float64(e.Timepoints)
		e.Most[i] = max(e.Most[i], gap)
		e.Earlier = e.Earlier || isFirst && stated[i]-model[i] > closeEnough
	}
}
