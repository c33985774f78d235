package report

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"
	"strings"
	"time"

	"tensile/analysis/overload"
	"tensile/internal/words"
	"tensile/model/capacity"
	"tensile/report/chart"
	"tensile/study/finding"
	"tensile/study/incident"
)

func (p *Page) addIncidents(s *incident.Summary) {
	if s.Charts.Overview == nil {
		return
	}
	p.tile("Incidents", words.Number(s.Count), "of throttling, on "+words.List(s.SKUs, "and"))
	p.tile("Time throttled", words.Minutes(s.Minutes), "in an export of "+words.Duration(s.Until.Sub(s.From)))
	if peak := cmp.Or(s.FabricPeak, s.Peak); peak != nil {
		p.tile("Peak", words.Percent(peak.Percent), "of the level where throttling begins, on "+words.Dated(peak.At))
	}
	if len(s.Incidents) > 0 {
		p.addWorstIncident(s)
		p.addIncidentList(s.Incidents)
	}
	p.addOverview(s)
	p.addExports(s.Files)
}

func (p *Page) addOverview(s *incident.Summary) {
	v := s.Charts.Overview
	panel := percentagesPanel(s, v, s.Incidents)
	var starts []chart.Point
	for _, in := range s.Incidents {
		starts = append(starts, chart.Point{X: in.From.Sub(v.From).Seconds(), Y: 100})
	}
	panel.Add(chart.Dots("an incident begins", chart.Vermillion, starts))
	alt := fmt.Sprintf("The export runs from %s, and has %s.",
		words.Between(s.From, s.Until), finding.OrNone(s.Count, "incident"))
	if len(s.Incidents) < s.Count {
		alt += " Only those that are listed are marked."
	}
	if s.Charts.CloseUp == nil {
		alt += " " + aboutStages
	}
	c := chart.Chart{
		Name:   "incidents",
		Title:  "How near the capacity came to throttling, over the whole export",
		Alt:    alt,
		X:      clockOf(s, v),
		Panels: []chart.Panel{panel},
	}
	p.chart(withGaps(c, s.Charts.Gaps, 0))
}

// clockOf is the axis of a view. It keeps the offset from UTC with which the view begins.
func clockOf(s *incident.Summary, v *overload.View) chart.Axis {
	label := "time on the exports' clock"
	if s.Zone != "" {
		label = "time (" + strings.TrimSuffix(v.From.Format("UTC-07:00"), "+00:00") + ")"
	}
	return chart.Axis{Label: label, Scale: chart.Clock, Origin: v.From}
}

// percentagesPanel draws the three percentages of a view over the stages of the incidents.
func percentagesPanel(s *incident.Summary, v *overload.View, incidents []overload.Incident) chart.Panel {
	var highest, end float64
	for _, track := range []*capacity.Track{v.Fabric, v.Model} {
		if track != nil {
			peak := peakOf(track)
			highest = max(highest, slices.Max(peak.Percent[:]))
			end = max(end, capacity.Span(track.Width*(len(track.Points)-1)).Seconds())
		}
	}
	panel := spokenForPanel(highest)
	var stages [len(stageColours)][]chart.Box
	for _, in := range incidents {
		for i, spell := range in.Stages {
			shade := func(from, until time.Time) {
				if until.After(from) {
					box := chart.Box{Left: from.Sub(v.From).Seconds(), Right: until.Sub(v.From).Seconds()}
					stages[spell.Stage] = append(stages[spell.Stage], box)
				}
			}
			if i+1 < len(in.Stages) {
				shade(spell.From, in.Stages[i+1].From)
				shade(in.Stages[i+1].Until, spell.Until)
			} else {
				shade(spell.From, spell.Until)
			}
		}
	}
	for stage := capacity.Delaying; stage <= capacity.RejectingAll; stage++ {
		panel.Add(chart.Shade(stage.String(), stageColours[stage], stages[stage]))
	}
	for i, colour := range [...]color.NRGBA{chart.Green, chart.Purple, chart.Grey} {
		percent := func(r *capacity.Reading) float64 { return r.Percent[i] }
		if v.Fabric != nil {
			recorded := chart.Line(horizonNames[i]+", recorded", colour, outline(v.Fabric, percent))
			panel.Add(recorded.CutOff(highestPercent))
		}
		if v.Model == nil {
			continue
		}
		line := chart.Line(horizonNames[i]+", estimated", colour, outline(v.Model, percent)).CutOff(highestPercent)
		if v.Fabric != nil {
			line = line.Dashed()
		}
		panel.Add(line)
	}
	panel.Add(chart.Level("", chart.Ink, 100).Dashed())
	if until := s.Until.Sub(v.From).Seconds(); until < end {
		panel.Add(chart.Upright("the export ends", chart.Blue, until))
	}
	return panel
}

// layersPanel stacks the use of the causes on that of all else.
func layersPanel(v *overload.View) chart.Panel {
	colours := []color.NRGBA{chart.Vermillion, chart.Blue, chart.Sky, chart.Orange, chart.Yellow}
	panel := chart.Panel{Title: "Compute in use, by item", Y: chart.Axis{Label: unitsLabel}}
	width := capacity.Span(v.Model.Width).Seconds()
	stacked := make([]float64, len(v.Model.Points))
	for n, layer := range slices.Backward(v.Layers) {
		var boxes []chart.Box
		for i, used := range layer.Used {
			box := chart.Box{Left: float64(i) * width, Right: float64(i+1) * width, Bottom: stacked[i]}
			stacked[i] += inCU(capacity.CUSeconds(used))
			box.Top = stacked[i]
			if used > 0 {
				boxes = append(boxes, box)
			}
		}
		if layer.Item == "" {
			panel.Add(chart.Bars("all else", color.NRGBA{0xcc, 0xcc, 0xcc, 0xff}, boxes))
		} else {
			panel.Add(chart.Bars(layer.Item, colours[n%len(colours)], boxes))
		}
	}
	budget := outline(v.Model, func(r *capacity.Reading) float64 { return inCU(r.Budget) })
	panel.Add(chart.Line(supplyLabel, chart.Ink, budget).Dashed())
	return panel
}

func (p *Page) addWorstIncident(s *incident.Summary) {
	in, v := &s.Incidents[0], s.Charts.CloseUp
	stages := p.table("Stages of the incident", labels("Stage", "Began", "Ended"), figures("Lasted")).shown(AboveCharts)
	stages.about("Fabric first delays interactive work, such as opening a report, then rejects it, and at last " +
		"rejects background work too. A stage's time includes that of any worse one.")
	for _, spell := range in.Stages {
		stages.Add(spell.Stage.String(), words.Dated(spell.From), words.Dated(spell.Until),
			words.Duration(spell.Length()))
	}
	shares := figures("Share of the cause", "Share of the export")
	about := "The share of the cause is of the compute above the usual level when the incident built up. "
	if in.Basis == overload.WholeLoad {
		about = "The share of the cause is of all the load when the incident built up. "
	}
	items := p.table("Causes by item", labels("Item", "Workspace"), shares).shown(AboveCharts)
	items.about(about + "The other is of all the compute in the export.")
	for _, c := range in.Causes {
		items.Add(c.Item, c.Workspace, words.Percent(c.Percent), words.Percent(c.OfCompute))
	}
	workspaces := p.table("Causes by workspace", labels("Workspace"), shares)
	for _, c := range in.Workspaces {
		workspaces.Add(c.Workspace, words.Percent(c.Percent), words.Percent(c.OfCompute))
	}
	if v == nil {
		return
	}
	c := chart.Chart{
		Name:  "close-up",
		Title: "The incident of " + words.Dated(in.From),
		Alt:   fmt.Sprintf("It lasts from %s, and %s.", words.Between(in.From, in.Until), worstStageWords[in.Stage]),
		X:     clockOf(s, v),
	}
	if len(v.Layers) > 0 {
		c.Panels = append(c.Panels, layersPanel(v))
		c.Alt += " " + aboutSmoothing
	}
	c.Alt += " " + aboutStages
	c.Panels = append(c.Panels, percentagesPanel(s, v, s.Incidents[:1]))
	p.chart(c)
}

// addIncidentList lists several incidents: the worst few in the answer, and all with their remedies.
func (p *Page) addIncidentList(incidents []overload.Incident) {
	const mostBrief, longestName = 5, 24
	if len(incidents) < 2 {
		return
	}
	brief := p.table("The worst incidents",
		labels("Incident began"), figures("Lasted"), labels("Worst stage", "Main cause"), figures("Its share"))
	brief.shown(InTerminal)
	brief.Most = mostBrief
	all := p.table("What would have prevented each", labels("Incident", "Source", "Less work", "Or a larger SKU"))
	for i := range incidents {
		in := &incidents[i]
		when := words.Between(in.From, in.Until)
		var cause, share, cut, resize string
		if len(in.Causes) > 0 {
			cause = words.Clip(in.Causes[0].Item, longestName)
			share = words.Percent(in.Causes[0].Percent)
		}
		if in.Cut != nil {
			cut = incident.CutOf(in.Cut)
		}
		if r := in.Resize; r != nil {
			resize = fmt.Sprintf("%s, %s: %s", r.SKU, words.Between(r.From, r.Until), words.Dollars(r.Cost))
		}
		brief.Add(words.Dated(in.From), words.Duration(in.Length()), in.Stage.String(), cause, share)
		all.Add(when, shownBy(in), cut, resize)
	}
}

func shownBy(in *overload.Incident) string {
	switch {
	case !in.IsRecorded:
		return "estimated"
	case in.Modelled == nil:
		return "recorded by Fabric, but not explained by the operations"
	case incident.Differs(in):
		return "recorded by Fabric; the estimate has " + words.Between(in.Modelled.From, in.Modelled.Until)
	}
	return "recorded by Fabric"
}
