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

var horizonNames = [...]string{"next 10 minutes", "next 60 minutes", "next 24 hours"}

// The words that the charts and tables of capacities share.
const (
	unitsLabel     = "capacity units (CU)"
	spokenForLabel = "% spoken for"
	supplyLabel    = "what the SKU supplies"
	spokenForTitle = "Future compute already spoken for"
	aboutSmoothing = "Fabric spreads the cost of work over time (smoothing), so use above the SKU's line is not yet " +
		"throttling: it is borrowed from the future."
	aboutStages = "Past 100% of the next 10 minutes Fabric delays interactive work, past 100% of the next 60 minutes " +
		"it rejects it, and past 100% of the next 24 hours it rejects all work."
	aboutThrottling = "A peak is the largest share of the coming compute that was already spoken for. " + aboutStages
)

// highestPercent cuts off a chart of percentages. One can be a hundred times the others, and what matters is
// where each passes 100.
const highestPercent = 300

// spokenForPanel is an empty panel for percentages that peak so high.
func spokenForPanel(peak float64) chart.Panel {
	panel := chart.Panel{Title: spokenForTitle, Y: chart.Axis{Label: spokenForLabel}}
	if peak > highestPercent {
		panel.Title += fmt.Sprintf(", cut off at %d%%", highestPercent)
	}
	return panel
}

// inCU is the rate at which an amount is used in one timepoint.
func inCU(amount capacity.CUSeconds) float64 { return float64(amount / capacity.Budget(1)) }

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
		label := fmt.Sprint(change.Label(), " at ", change.At)
		marks = append(marks, chart.Upright(label, chart.Ink, seconds(change.At)))
	}
	return marks
}

// withGaps marks the gaps of some exports on a chart that begins some way into them.
func withGaps(c chart.Chart, gaps []analysis.Gap, start analysis.Seconds) chart.Chart {
	var boxes []chart.Box
	for _, gap := range gaps {
		box := chart.Box{Left: max(seconds(gap.From-start), 0), Right: seconds(gap.Until - start)}
		if c.X.Max > 0 {
			box.Right = min(box.Right, c.X.Max)
		}
		if box.Left < box.Right {
			boxes = append(boxes, box)
		}
	}
	if shade := chart.Shade("no rows in the export", chart.Grey, boxes); boxes != nil {
		for i := range c.Panels {
			c.Panels[i].Marks = slices.Insert(c.Panels[i].Marks, 0, shade)
		}
	}
	return c
}

// peakOf returns the most of each figure of a track.
func peakOf(t *capacity.Track) (peak capacity.Reading) {
	for _, r := range t.Points {
		peak.Used = max(peak.Used, r.Used)
		peak.Carried = max(peak.Carried, r.Carried)
		peak.Stage = max(peak.Stage, r.Stage)
		for i, percent := range r.Percent {
			peak.Percent[i] = max(peak.Percent[i], percent)
		}
	}
	return peak
}

// useWords gives the peak of a track and its worst stage.
func useWords(t *capacity.Track) string {
	peak := peakOf(t)
	return fmt.Sprintf("Use peaks at %s CU, and %s.", words.Decimal(inCU(peak.Used), 1), worstStageWords[peak.Stage])
}

// capacityChart shows one capacity over time, with any events marked on its use.
func capacityChart(name string, t analysis.CapacityTrack, axis chart.Axis, events ...chart.Mark) chart.Chart {
	peak := peakOf(t.Track)
	var background, interactive []chart.Box
	var stages [len(stageColours)][]chart.Box
	width := capacity.Span(t.Width).Seconds()
	for i, r := range t.Points {
		box := chart.Box{Left: float64(i) * width, Right: float64(i+1) * width, Top: inCU(r.Background)}
		if box.Top > 0 {
			background = append(background, box)
		}
		box.Bottom, box.Top = box.Top, inCU(r.Used)
		if box.Top > box.Bottom {
			interactive = append(interactive, box)
		}
		stages[r.Stage] = extend(stages[r.Stage], box.Left, box.Right)
	}
	use := chart.Panel{Title: "Compute in use", Y: chart.Axis{Label: unitsLabel}}
	budget := outline(t.Track, func(r *capacity.Reading) float64 { return inCU(r.Budget) })
	use.Add(
		chart.Bars("background", chart.Sky, background),
		chart.Bars("interactive", chart.Blue, interactive),
		chart.Line(supplyLabel, chart.Ink, budget).Dashed(),
	)
	use.Add(events...)
	ahead := spokenForPanel(slices.Max(peak.Percent[:]))
	for stage := capacity.Delaying; stage <= capacity.RejectingAll; stage++ {
		ahead.Add(chart.Shade(stage.String(), stageColours[stage], stages[stage]))
	}
	for i, colour := range [...]color.NRGBA{chart.Green, chart.Purple, chart.Grey} {
		ahead.Add(chart.Line(horizonNames[i], colour,
			outline(t.Track, func(r *capacity.Reading) float64 { return r.Percent[i] })).CutOff(highestPercent))
	}
	ahead.Add(chart.Level("", chart.Ink, 100).Dashed())
	panels := []chart.Panel{use, ahead}
	if peak.Carried > 0 {
		carried := chart.Panel{
			Title: "Carryforward (compute borrowed from the future)",
			Y:     chart.Axis{Label: "CU-seconds"},
		}
		carried.Add(chart.Line("", chart.Vermillion,
			outline(t.Track, func(r *capacity.Reading) float64 { return float64(r.Carried) })))
		panels = append(panels, carried)
	}
	return chart.Chart{
		Name:   name,
		Title:  "Capacity " + t.Title + " (estimated)",
		X:      axis,
		Panels: panels,
		Alt:    useWords(t.Track) + " " + aboutSmoothing + " " + aboutStages,
	}
}

var worstStageWords = [...]string{
	capacity.Open:                 "nothing is throttled",
	capacity.Delaying:             "at worst interactive work is delayed",
	capacity.RejectingInteractive: "at worst interactive work is rejected",
	capacity.RejectingAll:         "at worst all work is rejected",
}

func throttlingHeader(first string) []Column {
	return slices.Concat(labels(first), figures("Peak 10 min", "Peak 60 min", "Peak 24 h"),
		figures("Interactive delayed", "Interactive rejected", "All rejected", "Longest spell"))
}

func throttlingRow(name string, t *analysis.Throttling, more ...string) []string {
	recovery := words.Minutes(t.MinutesToRecover)
	if t.Endless {
		recovery = "never ends"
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
	t := p.table("Capacities (estimated)", throttlingHeader("Capacity")).about(aboutThrottling)
	for _, use := range uses {
		t.Add(throttlingRow(use.Label(), &use.Throttling)...)
	}
	for i, track := range tracks[:min(len(tracks), most)] {
		var events []chart.Mark
		if i < len(uses) {
			events = courseMarks(&uses[i])
		}
		p.chart(capacityChart(strings.TrimSuffix(fmt.Sprint("capacity-", i+1), "-1"), track, timeAxis, events...))
	}
}
