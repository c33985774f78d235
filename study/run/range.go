package run

import (
	"slices"

	"tensile/analysis"

	"gonum.org/v1/gonum/stat"
)

// A Range is how a prediction varies with the seed and with the phase of the windows.
type Range struct {
	Runs          int                `json:"runs"`
	Median        analysis.Seconds   `json:"median_finish_seconds"`
	P95           analysis.Seconds   `json:"p95_finish_seconds"`
	MedianRefused int                `json:"median_refused"`
	P95Refused    int                `json:"p95_refused"`
	FailedPercent float64            `json:"runs_with_failures_percent"`
	MissedPercent *float64           `json:"deadline_missed_percent"` // nil if there is no deadline
	Percentiles   []analysis.Seconds `json:"finish_percentiles_seconds"`
}

// A Sample is one of many predictions of a plan.
type Sample struct {
	analysis.Forecast
	CutShort     bool
	Expectations analysis.Expectations
}

// newRange sums up many predictions of the plan.
func newRange(samples []Sample, deadline analysis.Seconds) *Range {
	var finishes, refusals []float64
	failed, missed := 0, 0
	for _, s := range samples {
		finishes = append(finishes, float64(s.Finish))
		refusals = append(refusals, float64(s.Calls.Refused))
		if s.Calls.Failed > 0 {
			failed++
		}
		if s.CutShort || s.Finish > deadline {
			missed++
		}
	}
	slices.Sort(finishes)
	slices.Sort(refusals)
	at := func(q float64, sorted []float64) float64 { return stat.Quantile(q, stat.Empirical, sorted, nil) }
	r := &Range{
		Runs:          len(samples),
		Median:        analysis.Seconds(at(0.5, finishes)),
		P95:           analysis.Seconds(at(0.95, finishes)),
		MedianRefused: int(at(0.5, refusals)),
		P95Refused:    int(at(0.95, refusals)),
		FailedPercent: analysis.Percent(failed, len(samples)),
	}
	for i := range 101 {
		r.Percentiles = append(r.Percentiles, analysis.Seconds(at(float64(i)/100, finishes)))
	}
	if deadline > 0 {
		r.MissedPercent = new(analysis.Percent(missed, len(samples)))
	}
	return r
}

// A Sweep is one prediction for each value of a plan variable.
type Sweep struct {
	Variable string  `json:"variable"`
	Points   []Point `json:"points"`

	isPrivate bool // its variable feeds a body or a query, so its values are not shown
}

// A Point is the prediction for one value.
type Point struct {
	Value  string  `json:"value"`
	Figure float64 `json:"-"` // the value as a number, or 0; it is known even where Value is withheld
	analysis.Forecast
	Met bool `json:"met"` // the plan's expectations
}

// steepest returns the point at which the finish time grows most beyond what the variable's own
// growth explains, or 0 if it nowhere grows by half as much again.
func steepest(points []Point) int {
	at, worst := 0, 1.5
	for i := 1; i < len(points); i++ {
		growth := float64(points[i].Finish) / float64(max(points[i-1].Finish, 1))
		before, after := points[i-1].Figure, points[i].Figure
		if before > 0 && after > before {
			growth /= after / before
		}
		if growth > worst {
			at, worst = i, growth
		}
	}
	return at
}
