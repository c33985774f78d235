package analysis

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/stat"

	"tensile/internal/words"
)

// A Range is how a prediction varies with the seed and with the phase of the windows.
type Range struct {
	Runs          int       `json:"runs"`
	Median        Seconds   `json:"median_finish_seconds"`
	P95           Seconds   `json:"p95_finish_seconds"`
	MedianRefused int       `json:"median_refused"`
	P95Refused    int       `json:"p95_refused"`
	FailedPercent float64   `json:"runs_with_failures_percent"`
	MissedPercent *float64  `json:"deadline_missed_percent"` // nil if there is no deadline
	Percentiles   []Seconds `json:"finish_percentiles_seconds"`
}

// A Sample is one of many predictions of a plan.
type Sample struct {
	Forecast
	CutShort bool
}

// AddRange sums up many predictions of the plan.
func (p *Play) AddRange(samples []Sample) {
	var finishes, refusals []float64
	failed, missed := 0, 0
	for _, s := range samples {
		finishes, refusals = append(finishes, float64(s.Finish)), append(refusals, float64(s.Calls.Refused))
		if s.Calls.Failed > 0 {
			failed++
		}
		if s.CutShort || s.Finish > p.Deadline {
			missed++
		}
	}
	slices.Sort(finishes)
	slices.Sort(refusals)
	at := func(q float64, sorted []float64) float64 { return stat.Quantile(q, stat.Empirical, sorted, nil) }
	r := &Range{
		Runs: len(samples), Median: Seconds(at(0.5, finishes)), P95: Seconds(at(0.95, finishes)),
		MedianRefused: int(at(0.5, refusals)), P95Refused: int(at(0.95, refusals)), FailedPercent: percent(failed, len(samples)),
	}
	for i := range 101 {
		r.Percentiles = append(r.Percentiles, Seconds(at(float64(i)/100, finishes)))
	}
	text := ""
	if p.Deadline > 0 {
		r.MissedPercent = new(percent(missed, len(samples)))
		text = " The chance of missing the deadline is " + words.Percent(*r.MissedPercent) + "."
	}
	if failed > 0 {
		text += " Calls fail in " + words.Percent(r.FailedPercent) + " of the runs."
	}
	p.Range = r
	p.Say(Answer, "range", "Over %s with other seeds and window phases, the median finish is %s and the 95th percentile %s.%s",
		words.Count(r.Runs, "run"), r.Median, r.P95, text)
}

// A Sweep is one prediction for each value of a plan variable.
type Sweep struct {
	Variable string  `json:"variable"`
	Points   []Point `json:"points"`
}

// A Point is the prediction for one value.
type Point struct {
	Value  string  `json:"value"`
	Figure float64 `json:"-"` // the value as a number, or 0; it is known even where Value is withheld
	Forecast
	Met bool `json:"met"` // the plan's expectations
}

// AddSweep adds a sweep, and says where the job falls off a cliff.
func (p *Play) AddSweep(sweep *Sweep) {
	p.Sweep = sweep
	points, name := sweep.Points, sweep.Variable
	said := len(p.Findings)
	for _, edge := range []struct {
		what string
		past func(Point) bool
	}{
		{"Refusals begin", func(pt Point) bool { return pt.Calls.Refused > 0 }},
		{"Calls begin to fail", func(pt Point) bool { return pt.Calls.Failed > 0 }},
		{"The plan first misses what it expects", func(pt Point) bool { return !pt.Met }},
	} {
		if i := slices.IndexFunc(points, edge.past); i > 0 {
			p.Say(Answer, "sweep", "%s between %s=%s and %s.", edge.what, name, points[i-1].Value, points[i].Value)
		}
	}
	if i := steepest(points); i > 0 {
		p.Say(Answer, "sweep", "The cliff is between %s=%s and %s, where the finish time jumps from %s to %s.",
			name, points[i-1].Value, points[i].Value, points[i-1].Finish, points[i].Finish)
	}
	if len(p.Findings) == said {
		fastest := slices.MinFunc(points, func(a, b Point) int { return cmp.Compare(a.Finish, b.Finish) })
		p.Say(Answer, "sweep", "The sweep of %s shows no cliff; it is quickest at %s, in %s.", name, fastest.Value, fastest.Finish)
	}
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
