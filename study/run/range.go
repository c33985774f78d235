package run

import (
	"math"
	"slices"

	"tensile/analysis"

	"gonum.org/v1/gonum/stat"
)

// A Range is how a prediction varies with the seed and with the phase of the windows.
type Range struct {
	Runs           int                `json:"runs"`
	Median         *analysis.Seconds  `json:"median_finish_seconds"` // nil if too few runs finish
	P95            *analysis.Seconds  `json:"p95_finish_seconds"`    // likewise
	MedianRefused  int                `json:"median_refused"`
	P95Refused     int                `json:"p95_refused"`
	FailedPercent  float64            `json:"runs_with_failures_percent"`
	StoppedPercent float64            `json:"stopped_early_percent"`
	MissedPercent  *float64           `json:"deadline_missed_percent"`    // nil if there is no deadline
	Percentiles    []analysis.Seconds `json:"finish_percentiles_seconds"` // up to the share that finishes

	Advised *Range `json:"with_first_advice,omitempty"` // nil unless some runs fail

	timesOut bool // in some run, a call does
}

// A Sample is one of many predictions of a plan.
type Sample struct {
	analysis.Forecast
	CutShort     bool
	TimesOut     bool
	Expectations analysis.Expectations
}

// newRange sums up many predictions of the plan. A run that stops early never finishes.
func newRange(samples []Sample, deadline analysis.Seconds) *Range {
	var finishes, refusals []float64
	var failed, missed, stopped int
	for _, s := range samples {
		finish := float64(s.Finish)
		if s.CutShort {
			finish = math.Inf(1)
			stopped++
		}
		finishes = append(finishes, finish)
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
		Runs:           len(samples),
		StoppedPercent: analysis.Percent(stopped, len(samples)),
		MedianRefused:  int(at(0.5, refusals)),
		P95Refused:     int(at(0.95, refusals)),
		FailedPercent:  analysis.Percent(failed, len(samples)),
		timesOut:       slices.ContainsFunc(samples, func(s Sample) bool { return s.TimesOut }),
	}
	for i := range 101 {
		finish := at(float64(i)/100, finishes)
		if math.IsInf(finish, 1) {
			break
		}
		r.Percentiles = append(r.Percentiles, analysis.Seconds(finish))
	}
	r.Median = r.percentile(50)
	r.P95 = r.percentile(95)
	if deadline > 0 {
		r.MissedPercent = new(analysis.Percent(missed, len(samples)))
	}
	return r
}

// percentile returns the time within which a share of the runs finish, or nil if so many never do.
func (r *Range) percentile(percent int) *analysis.Seconds {
	if percent >= len(r.Percentiles) {
		return nil
	}
	return new(r.Percentiles[percent])
}
