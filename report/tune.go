package report

import (
	"cmp"
	"fmt"

	"tensile/analysis"
	"tensile/internal/words"
	"tensile/report/chart"
	"tensile/study/finding"
	"tensile/study/tune"
)

func (p *Page) addTuning(t *tune.Summary) {
	if len(t.Charts.Runs) < 2 {
		return
	}
	p.tile("Tuned", t.Best.Finish.String(), words.Count(t.Best.Calls.Refused, "refusal"))
	p.tile("As written", t.Baseline.Finish.String(), words.Count(t.Baseline.Calls.Refused, "refusal"))
	p.floorTile(t.Floor)
	p.tile("Held in", fmt.Sprintf("%d of %d", t.Check.Held, t.Check.Runs), "test runs with other timing")
	outcomes := p.forecastTable("Outcomes (predicted)", "Settings").shown(AboveCharts)
	names := []string{"as written", "an even pace alone", "the client's own settings alone", "tuned"}
	for i, tuned := range []*tune.Tuned{&t.Baseline, t.Even, t.KnobsOnly, &t.Best} {
		if tuned != nil && !tuned.Holds && tuned.Calls.Refused+tuned.Calls.Failed == 0 {
			names[i] += " (can miss the aim)"
		}
		if tuned != nil {
			forecasts(outcomes, names[i:], tuned.Forecast)
		}
	}
	if t.Verified != nil {
		forecasts(outcomes, []string{"tuned, on the simulator"}, *t.Verified)
	}
	changes := p.table("Changes", labels("Flow", "Setting", "As written", "Tuned", "How"))
	for _, s := range t.Best.Settings {
		for _, c := range s.Changes {
			changes.Add(s.Flow, c.Key, c.From, c.To, cmp.Or(c.Knob, "in your own code or schedule"))
		}
	}
	p.addSideBySide([]labelled{{"as written", t.Charts.Runs[0]}, {"tuned", t.Charts.Runs[1]}}, t.Floor, t.Deadline)
	if t.Map != nil {
		p.addPaceMap(t.Map, t.Best.Forecast, t.Deadline)
	}
}

// addPaceMap sets other paces beside the tuned plan, which is the last column.
func (p *Page) addPaceMap(m *tune.PaceMap, best analysis.Forecast, deadline analysis.Seconds) {
	paces := chart.Axis{
		Label: fmt.Sprintf("pace of %s (requests per %s)", m.Flow, words.Period(m.Window.Duration())),
		Names: append(numbers(m.Paces), "tuned"),
	}
	panels := outcomePanels(m.Even, deadline)
	last := float64(len(m.Paces))
	tuned := []chart.Point{{X: last + 0.5, Y: seconds(best.Finish)}}
	panels[0].Add(chart.Dots("recommended", chart.Ink, tuned))
	refused := chart.Box{Left: last + 0.2, Right: last + 0.8, Top: float64(best.Calls.Refused)}
	panels[1].Add(chart.Bars("", chart.Vermillion, []chart.Box{refused}))
	p.chart(chart.Chart{
		Name:   "pace",
		Title:  "Finish time and refusals against an even pace (predicted)",
		X:      paces,
		Panels: panels,
		Alt: fmt.Sprintf("From the slowest pace to the fastest, the finish goes from %s to %s and refusals from %s "+
			"to %s.",
			m.Even[0].Finish, m.Even[len(m.Even)-1].Finish, words.Number(m.Even[0].Calls.Refused),
			words.Number(m.Even[len(m.Even)-1].Calls.Refused)),
	})
	const gap = 0.04
	cells := map[bool][]chart.Box{}
	for i, isThrottled := range m.Throttled {
		x, y := float64(i%len(m.Paces)), float64(i/len(m.Paces))
		cells[isThrottled] = append(cells[isThrottled], chart.Box{
			Left:   x + gap,
			Right:  x + 1 - gap,
			Bottom: y + gap,
			Top:    y + 1 - gap,
		})
	}
	panel := chart.Panel{Y: chart.Axis{Label: "requests sent at once", Names: numbers(m.Bursts)}}
	panel.Add(chart.Bars("gets through", chart.Sky, cells[false]),
		chart.Bars("throttled", chart.Vermillion, cells[true]))
	whole := chart.Box{Left: last + gap, Right: last + 1 - gap, Bottom: gap, Top: float64(len(m.Bursts)) - gap}
	label := "recommended: " + finding.OrNone(best.Calls.Refused, "refusal")
	panel.Add(chart.Bars(label, chart.Green, []chart.Box{whole}))
	p.chart(chart.Chart{
		Name:   "bursts",
		Title:  "Where bursts are throttled (predicted)",
		X:      paces,
		Panels: []chart.Panel{panel},
		Alt: fmt.Sprintf("Of %d pairs of burst size and average pace, %d get through with no refusal.",
			len(m.Throttled), len(cells[false])),
	})
}

func numbers(all []int) (texts []string) {
	for _, n := range all {
		texts = append(texts, words.Number(n))
	}
	return texts
}
