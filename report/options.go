package report

import (
	"fmt"
	"slices"
	"strings"

	"tensile/fabric"
	"tensile/internal/words"
	"tensile/report/chart"
	"tensile/study/size"
)

// billParts are the columns of a bill.
var billParts = []struct {
	title string
	of    func(size.Bill) float64
}{
	{"Reserved", func(b size.Bill) float64 { return b.Reservation }},
	{"Pay-as-you-go", func(b size.Bill) float64 { return b.PayAsYouGo }},
	{"Pauses", func(b size.Bill) float64 { return b.Pauses }},
	{"Overage", func(b size.Bill) float64 { return b.Overage }},
	{"Spark on demand", func(b size.Bill) float64 { return b.OnDemand }},
	{"Licences", func(b size.Bill) float64 { return b.Licences }},
}

// addOptions shows the ways to run the load, and the user's own after them.
func (p *Page) addOptions(z *size.Summary) {
	options := slices.Clone(z.Options)
	var names []string
	for i, o := range options {
		names = append(names, fmt.Sprintf("%d. %s", i+1, o.Kind))
	}
	if len(options) > 0 {
		p.tile("Cheapest option", words.Dollars(options[0].Cost), "a month: "+optionWords(&options[0]))
	}
	if z.Given != nil {
		name := "given"
		if !z.Given.Holds {
			name = "given, does not hold"
		}
		options = append(options, *z.Given)
		names = append(names, name)
	}
	if len(options) > 1 {
		p.addBills(names, options)
	}
	details := p.table("What each option asks of you", labels("Option", "How it runs", "Besides money", "Files"))
	for i, o := range options {
		details.Add(names[i], o.Text, strings.Join(o.Drawbacks, "; "), strings.TrimSpace(o.File+" "+o.Commands))
	}
	p.addTimelines(z, "given", "The given service", z.Charts.Given)
	p.addTimelines(z, "cheapest", "The cheapest option", z.Charts.Cheapest)
}

// addBills has a column for each part that any of the bills has.
func (p *Page) addBills(names []string, options []size.Option) {
	header := slices.Concat(labels("Option", "SKUs"), figures("A month"))
	var rows [][]string
	for i, o := range options {
		rows = append(rows, []string{names[i], skuWords(&o), words.Dollars(o.Cost)})
	}
	for _, part := range billParts {
		if !slices.ContainsFunc(options, func(o size.Option) bool { return part.of(o.Bill) > 0 }) {
			continue
		}
		header = append(header, figures(part.title)...)
		for i, o := range options {
			cell := "–"
			if dollars := part.of(o.Bill); dollars > 0 {
				cell = words.Dollars(dollars)
			}
			rows[i] = append(rows[i], cell)
		}
	}
	t := p.table("Options, cheapest first (estimated)", header).shown(InTerminal)
	for _, row := range rows {
		t.Add(row...)
	}
}

func optionWords(o *size.Option) string { return string(o.Kind) + ", " + skuWords(o) }

// skuWords gives the sizes of an option's capacities, as in "F8 to F32 + F4 with pauses".
func skuWords(o *size.Option) string {
	var texts []string
	for _, placed := range o.Capacities {
		least, most := placed.Range()
		text := fabric.SKUOf(least).Name
		if most > least {
			text += " to " + fabric.SKUOf(most).Name
		}
		switch {
		case most == 0:
			text = "paused"
		case placed.Pauses():
			text += " with pauses"
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, " + ")
}

// loadAxis is the time of a load: on the clock if it has exports, or else from the start of its plans.
func loadAxis(z *size.Summary) chart.Axis {
	switch {
	case z.Charts.Origin.IsZero() && z.Began != "":
		return chart.Axis{Label: "time since " + z.Began, Scale: chart.Time}
	case z.Charts.Origin.IsZero():
		return chart.Axis{Label: "time since the start", Scale: chart.Time}
	case z.Charts.IsLocal:
		return chart.Axis{Label: "time on the export's clock", Scale: chart.Clock, Origin: z.Charts.Origin}
	}
	return chart.Axis{Label: "time (UTC)", Scale: chart.Clock, Origin: z.Charts.Origin}
}

func (p *Page) addTimelines(z *size.Summary, name, title string, timelines []size.Timeline) {
	load := "the load as it is"
	if z.Headroom > 0 {
		load = "the load with " + words.Percent(z.Headroom) + " headroom"
	}
	for i, t := range timelines {
		name, title := name, title
		if len(timelines) > 1 {
			name += fmt.Sprint("-", i+1)
			title += fmt.Sprint(", capacity ", i+1)
		}
		p.addStretches(name, fmt.Sprintf("%s, over %s (modelled)", title, load), t.Stretches, loadAxis(z))
		p.addStretches(name+"-day", fmt.Sprintf("%s on its hardest day, over %s", title, load), t.Day, loadAxis(z))
	}
}

// addStretches draws a capacity's size over its load, and below that how near it comes to throttling.
func (p *Page) addStretches(name, title string, stretches []size.Stretch, axis chart.Axis) {
	const highest = 300 // percent
	if len(stretches) == 0 {
		return
	}
	start := stretches[0].From
	axis.Origin = axis.Origin.Add(start.Duration())
	var background, interactive, paused, throttled, overage []chart.Box
	var supply, ahead []chart.Point
	var peak size.Stretch
	for _, st := range stretches {
		left, right := seconds(st.From-start), seconds(st.Until-start)
		if st.Background > 0 {
			background = append(background, chart.Box{Left: left, Right: right, Top: st.Background})
		}
		if st.Used > st.Background {
			interactive = append(interactive, chart.Box{Left: left, Right: right, Bottom: st.Background, Top: st.Used})
		}
		if st.CU == 0 {
			paused = extend(paused, left, right)
		}
		if st.Throttled {
			throttled = extend(throttled, left, right)
		}
		if st.Overage {
			overage = extend(overage, left, right)
		}
		cu, percent := float64(st.CU), st.Percent
		supply = append(supply, chart.Point{X: left, Y: cu}, chart.Point{X: right, Y: cu})
		ahead = append(ahead, chart.Point{X: left, Y: percent}, chart.Point{X: right, Y: percent})
		peak.Used = max(peak.Used, st.Used)
		peak.Percent = max(peak.Percent, st.Percent)
	}
	use := chart.Panel{
		Title: "Smoothed use at its peaks. Use above the line is carried forward, which alone is not throttling",
		Y:     chart.Axis{Label: "CU"},
	}
	use.Add(
		chart.Shade("paused", chart.Grey, paused),
		chart.Bars("background", chart.Sky, background),
		chart.Bars("interactive", chart.Blue, interactive),
		chart.Line("SKU", chart.Ink, supply),
	)
	spoken := chart.Panel{
		Title: "Capacity already spoken for. Past 100% it throttles",
		Y:     chart.Axis{Label: "% of the fullest horizon"},
	}
	if len(overage) > 0 {
		spoken.Title = "Capacity already spoken for. Past 100% it bills overage, up to its threshold"
	}
	if peak.Percent > highest {
		spoken.Title += fmt.Sprintf(" (cut off at %d%%)", highest)
	}
	spoken.Add(
		chart.Shade("paused", chart.Grey, paused),
		chart.Shade("overage billed", chart.Purple, overage),
		chart.Shade("throttled", chart.Vermillion, throttled),
		chart.Line("spoken for", chart.Green, ahead).CutOff(highest),
		chart.Level("", chart.Ink, 100).Dashed(),
	)
	alt := fmt.Sprintf("Use peaks at %s CU, and at most %s of the next 10 minutes, hour or day is spoken for.",
		words.Decimal(peak.Used, 1), words.Percent(peak.Percent))
	if len(paused) > 0 {
		alt += " Each pause bills the work that is still being smoothed."
	}
	if len(throttled) > 0 {
		alt += " It is throttled " + words.Count(len(throttled), "time") + "."
	}
	p.chart(chart.Chart{Name: name, Title: title, X: axis, Panels: []chart.Panel{use, spoken}, Alt: alt})
}

// extend adds a span to those before it, as part of the last if they touch.
func extend(spans []chart.Box, left, right float64) []chart.Box {
	if len(spans) > 0 && spans[len(spans)-1].Right == left {
		spans[len(spans)-1].Right = right
		return spans
	}
	return append(spans, chart.Box{Left: left, Right: right})
}
