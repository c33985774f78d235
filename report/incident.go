package report

import (
	"cmp"
	"fmt"
	"image/color"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tensile/analysis/overload"
	"tensile/internal/words"
	"tensile/model/capacity"
	"tensile/report/chart"
	"tensile/study/incident"
)

func (p *Page) addIncidents(s *incident.Summary) {
	if s.Charts.Overview == nil {
		return
	}
	p.tile("Incidents", words.Number(s.Count), "on "+words.List(s.SKUs, "and"))
	p.tile("Throttled", words.Minutes(s.Minutes), "in an export of "+words.Duration(s.Until.Sub(s.From)))
	if peak := cmp.Or(s.FabricPeak, s.Peak); peak != nil {
		p.tile("Peak", words.Percent(peak.Percent), words.Dated(peak.At))
	}
	overview := percentagesPanel(s.Charts.Overview, s.Incidents)
	var starts []chart.Point
	for _, in := range s.Incidents {
		starts = append(starts, chart.Point{X: in.From.Sub(s.Charts.Overview.From).Seconds(), Y: 100})
	}
	overview.Add(chart.Dots("an incident begins", chart.Vermillion, starts))
	alt := fmt.Sprintf("%s from %s.", words.Count(s.Count, "incident"), words.Between(s.From, s.Until))
	if len(s.Incidents) < s.Count {
		alt += " Only those that are listed are marked."
	}
	p.chart(chart.Chart{
		Name:   "incidents",
		Title:  "Capacity already spoken for",
		Alt:    alt,
		X:      clockOf(s, s.Charts.Overview),
		Panels: []chart.Panel{overview},
	})
	if len(s.Incidents) > 0 {
		p.addWorstIncident(s)
		p.addIncidentList(s.Incidents)
	}
	files := p.table("Exports", labels("File", "Format"), figures("Rows"))
	for _, file := range s.Files {
		files.Add(filepath.Base(file.Name), file.Format, words.Number(file.Rows))
	}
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
func percentagesPanel(v *overload.View, incidents []overload.Incident) chart.Panel {
	const highest = 300
	panel := chart.Panel{
		Title: "Throttling begins above 100%; cut off at 300%",
		Y:     chart.Axis{Label: "% of the horizon"},
	}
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
			panel.Add(chart.Line(horizonNames[i]+", by Fabric", colour, outline(v.Fabric, percent)).CutOff(highest))
		}
		if v.Model == nil {
			continue
		}
		line := chart.Line(horizonNames[i]+", modelled", colour, outline(v.Model, percent)).CutOff(highest)
		if v.Fabric != nil {
			line = line.Dashed()
		}
		panel.Add(line)
	}
	panel.Add(chart.Level("", chart.Ink, 100).Dashed())
	return panel
}

// layersPanel stacks the use of the causes on that of all else.
func layersPanel(v *overload.View) chart.Panel {
	colours := []color.NRGBA{chart.Vermillion, chart.Blue, chart.Sky, chart.Orange, chart.Yellow}
	panel := chart.Panel{Title: "Smoothed use by item", Y: chart.Axis{Label: "CU-s in a timepoint"}}
	width := capacity.Span(v.Model.Width).Seconds()
	stacked := make([]float64, len(v.Model.Points))
	for n, layer := range slices.Backward(v.Layers) {
		var boxes []chart.Box
		for i, used := range layer.Used {
			box := chart.Box{Left: float64(i) * width, Right: float64(i+1) * width, Bottom: stacked[i]}
			stacked[i] += used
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
	budget := outline(v.Model, func(r *capacity.Reading) float64 { return float64(r.Budget) })
	panel.Add(chart.Line("SKU", chart.Ink, budget).Dashed())
	return panel
}

func (p *Page) addWorstIncident(s *incident.Summary) {
	in, v := &s.Incidents[0], s.Charts.CloseUp
	stages := p.table("Stages", labels("Stage", "Began", "Ended"), figures("Lasted")).shown(InTerminal)
	for _, spell := range in.Stages {
		stages.Add(spell.Stage.String(), words.Dated(spell.From), words.Dated(spell.Until),
			words.Duration(spell.Length()))
	}
	shares := figures("Share of the cause", "Share of all compute")
	items := p.table("Causes by item", labels("Item", "Workspace"), shares).shown(InTerminal)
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
		Alt:   fmt.Sprintf("It lasts from %s. The worst stage is: %s.", words.Between(in.From, in.Until), in.Stage),
		X:     clockOf(s, v),
	}
	if len(v.Layers) > 0 {
		c.Panels = append(c.Panels, layersPanel(v))
	}
	c.Panels = append(c.Panels, percentagesPanel(v, s.Incidents[:1]))
	p.chart(c)
}

// addIncidentList lists several incidents: the worst few in the answer, and all with their remedies.
func (p *Page) addIncidentList(incidents []overload.Incident) {
	const mostBrief = 10
	if len(incidents) < 2 {
		return
	}
	brief := p.table("The worst incidents", labels("Incident", "Worst stage", "First cause"), figures("Share")).shown(InTerminal)
	brief.Most = mostBrief
	all := p.table("What would have prevented each", labels("Incident", "Shown by", "Less work", "Or a larger SKU"))
	for i := range incidents {
		in := &incidents[i]
		when := words.Between(in.From, in.Until)
		var cause, share, cut, resize string
		if len(in.Causes) > 0 {
			cause, share = incident.Named(in.Causes[0]), words.Percent(in.Causes[0].Percent)
		}
		if in.Cut != nil {
			cut = incident.CutOf(in.Cut)
		}
		if r := in.Resize; r != nil {
			resize = fmt.Sprintf("%s, %s: %s", r.SKU, words.Between(r.From, r.Until), words.Dollars(r.Cost))
		}
		brief.Add(when, in.Stage.String(), cause, share)
		all.Add(when, shownBy(in), cut, resize)
	}
}

func shownBy(in *overload.Incident) string {
	switch {
	case !in.IsRecorded:
		return "the model only"
	case in.Modelled == nil:
		return "Fabric only"
	case incident.Differs(in):
		return "Fabric; the model has " + words.Between(in.Modelled.From, in.Modelled.Until)
	}
	return "Fabric and the model"
}
