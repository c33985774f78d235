package reopen

import (
	"cmp"
	"slices"

	"tensile/analysis"
	"tensile/study"
	"tensile/study/finding"
	"tensile/study/run"
	"tensile/trace"
)

// A Comparison is the summary of several runs side by side.
type Comparison struct {
	study.Header
	Runs   []Compared       `json:"runs"`
	Charts study.SideBySide `json:"-"`
}

// ChartData returns what series.json holds.
func (c *Comparison) ChartData() study.ChartData { return &c.Charts }

// HasMetrics reports whether a saved comparison is whole.
func (c *Comparison) HasMetrics() bool { return len(c.Runs) > 0 }

// HasCharts reports whether its chart data is too.
func (c *Comparison) HasCharts() bool { return len(c.Charts.Runs) == len(c.Runs) }

// Compared is one run of a comparison.
type Compared struct {
	Name   string       `json:"name"`
	Source trace.Source `json:"source"`
	analysis.Forecast
}

// compare sets runs side by side under the given names.
func compare(header study.Header, names []string, plays []*run.Summary) *Comparison {
	c := &Comparison{Header: header}
	for i, play := range plays {
		c.Runs = append(c.Runs, Compared{names[i], play.Source, play.Forecast()})
		c.Charts.Runs = append(c.Charts.Runs, cmp.Or(play.Charts.Traffic, analysis.NoTraffic()))
	}
	analysis.Align(c.Charts.Runs...)
	best := slices.MinFunc(c.Runs, func(a, b Compared) int {
		return cmp.Or(cmp.Compare(b.CompletedPercent, a.CompletedPercent), cmp.Compare(a.Finish, b.Finish),
			cmp.Compare(a.Calls.Refused, b.Calls.Refused))
	})
	c.Findings.Say(finding.Answer, "comparison", "Of %d runs, %s gets the most work done soonest: in %s (%s), "+
		"with %s.",
		len(c.Runs), best.Name, best.Finish, best.Source.Label(), finding.OrNone(best.Calls.Refused, "refusal"))
	return c
}
