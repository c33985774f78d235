package report

import (
	"fmt"
	"image/color"
	"slices"
	"strings"

	"tensile/analysis"
	"tensile/internal/words"
	"tensile/model/capacity"
	"tensile/report/chart"
)

// stageColours shade the stages of throttling.
var stageColours = [...]color.NRGBA{
	capacity.Delaying:             chart.Yellow,
	capacity.RejectingInteractive: chart.Orange,
	capacity.RejectingAll:         chart.Vermillion,
}

var horizonNames = [...]string{"10 minutes", "60 minutes", "24 hours"}

// outline follows one figure of a track, past any timepoints that it lacks.
func outline(t *capacity.Track, of func(*capacity.Reading) float64) (points []chart.Point) {
	width := capacity.Span(t.Width).Seconds()
	for i := range t.Points {
		if t.Points[i].Budget == 0 {
			continue
		}
		y := of(&t.Points[i])
		points = append(points, chart.Point{X: float64(i) * width, Y: y}, chart.Point{X: float64(i+1) * width, Y: y})
	}
	return points
}

// courseMarks show when each stage of throttling began, and the first resizes and pauses.
func courseMarks(use *analysis.CapacityUse) (marks []chart.Mark) {
	const mostChanges = 6 // the line of the SKU shows the rest
	for _, onset := range use.Onsets {
		if int(onset.Stage) < len(stageColours) {
			label := fmt.Sprint(onset.Stage, " from ", onset.At)
			marks = append(marks, chart.Upright(label, stageColours[onset.Stage], seconds(onset.At)))
		}
	}
	for _, change := range use.Changes[:min(len(use.Changes), mostChanges)] {
		marks = append(marks, chart.Upright(fmt.Sprint(change.Label(), " at ", change.At), chart.Ink, seconds(change.At)))
	}
	return marks
}

// addCapacity charts one capacity over time, with any events marked on its use.
func (p *Page) addCapacity(name string, t analysis.CapacityTrack, axis chart.Axis, events ...chart.Mark) {
	var peak capacity.Reading
	var background, interactive []chart.Box
	var stages [len(stageColours)][]chart.Box
	width := capacity.Span(t.Width).Seconds()
	for i, r := range t.Points {
		box := chart.Box{Left: float64(i) * width, Right: float64(i+1) * width, Top: float64(r.Background)}
		background = append(background, box)
		box.Bottom, box.Top = box.Top, float64(r.Used)
		if box.Top > box.Bottom {
			interactive = append(interactive, box)
		}
		stages[r.Stage] = extend(stages[r.Stage], box.Left, box.Right)
		peak.Used = max(peak.Used, r.Used)
		peak.Carried = max(peak.Carried, r.Carried)
		peak.Stage = max(peak.Stage, r.Stage)
	}
	use := chart.Panel{Title: "Smoothed use", Y: chart.Axis{Label: "CU-s in a timepoint"}}
	budget := outline(t.Track, func(r *capacity.Reading) float64 { return float64(r.Budget) })
	use.Add(
		chart.Bars("background", chart.Sky, background),
		chart.Bars("interactive", chart.Blue, interactive),
		chart.Line("SKU", chart.Ink, budget).Dashed(),
	)
	use.Add(events...)
	// The 10-minute percentage can be a hundred times the others, and what matters is where each passes 100.
	const highest = 300
	ahead := chart.Panel{
		Title: "Capacity already spoken for, cut off at 300%",
		Y:     chart.Axis{Label: "% of the horizon"},
	}
	for stage := capacity.Delaying; stage <= capacity.RejectingAll; stage++ {
		ahead.Add(chart.Shade(stage.String(), stageColours[stage], stages[stage]))
	}
	for i, colour := range [...]color.NRGBA{chart.Green, chart.Purple, chart.Grey} {
		ahead.Add(chart.Line(horizonNames[i], colour,
			outline(t.Track, func(r *capacity.Reading) float64 { return r.Percent[i] })).CutOff(highest))
	}
	ahead.Add(chart.Level("", chart.Ink, 100).Dashed())
	panels := []chart.Panel{use, ahead}
	if peak.Carried > 0 {
		debt := chart.Panel{Title: "Carryforward", Y: chart.Axis{Label: "CU-s"}}
		debt.Add(chart.Line("", chart.Vermillion,
			outline(t.Track, func(r *capacity.Reading) float64 { return float64(r.Carried) })))
		panels = append(panels, debt)
	}
	p.chart(chart.Chart{
		Name:   name,
		Title:  "Capacity " + t.Title + " (modelled)",
		X:      axis,
		Panels: panels,
		Alt: fmt.Sprintf("Use peaks at %s CU-seconds in a timepoint and carryforward at %s. The worst stage is: %s.",
			words.Decimal(float64(peak.Used), 0), words.Decimal(float64(peak.Carried), 0), peak.Stage),
	})
}

func throttlingHeader(first string) []Column {
	return slices.Concat(labels(first), figures("Peak 10 min", "Peak 60 min", "Peak 24 h"),
		figures("Delayed", "Interactive rejected", "All rejected", "Longest overload"))
}

func throttlingRow(name string, t *analysis.Throttling, more ...string) []string {
	recovery := words.Minutes(t.MinutesToRecover)
	if t.Endless {
		recovery = "endless"
	}
	return append([]string{
		name,
		words.Percent(t.Peak10m),
		words.Percent(t.Peak60m),
		words.Percent(t.Peak24h),
		words.Minutes(t.MinutesDelayed),
		words.Minutes(t.MinutesInteractiveRejected),
		words.Minutes(t.MinutesAllRejected),
		recovery,
	}, more...)
}

// addCapacities adds the capacities of a play.
func (p *Page) addCapacities(uses []analysis.CapacityUse, tracks []analysis.CapacityTrack) {
	const most = 6
	t := p.table("Capacities (modelled)", throttlingHeader("Capacity"))
	for _, use := range uses {
		t.Add(throttlingRow(use.Label(), &use.Throttling)...)
	}
	for i, track := range tracks[:min(len(tracks), most)] {
		var events []chart.Mark
		if i < len(uses) {
			events = courseMarks(&uses[i])
		}
		p.addCapacity(strings.TrimSuffix(fmt.Sprint("capacity-", i+1), "-1"), track, timeAxis, events...)
	}
}
