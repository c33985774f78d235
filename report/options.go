package report

import (
	"cmp"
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
	title, about string
	of           func(size.Bill) float64
}{
	{"Reserved", "Reserved capacity units are paid for all month, for a year.",
		func(b size.Bill) float64 { return b.Reservation }},
	{"Pay-as-you-go", "Those above the reservation are pay-as-you-go.",
		func(b size.Bill) float64 { return b.PayAsYouGo }},
	{"Pauses", "A pause bills at once the work whose cost Fabric was still spreading over time.",
		func(b size.Bill) float64 { return b.Pauses }},
	{"Overage", "Overage is what Fabric bills, at three times the price, instead of throttling.",
		func(b size.Bill) float64 { return b.Overage }},
	{"Spark on demand", "Spark on demand is billed by use, apart from the capacity.",
		func(b size.Bill) float64 { return b.OnDemand }},
	{"Licences", "Below F64 each report viewer needs a licence.",
		func(b size.Bill) float64 { return b.Licences }},
}

var kindNames = map[size.OptionKind]string{
	size.Fixed:     "One size",
	size.Scheduled: "Schedule",
	size.Split:     "Split",
	size.Overage:   "Overage",
	size.OnDemand:  "Spark on demand",
	size.Move:      "Later jobs",
}

// addOptions shows the ways to run the load, with the user's own in its place by cost, or last if it does not hold.
func (p *Page) addOptions(z *size.Summary) {
	options := slices.Clone(z.Options)
	var names []string
	for i, o := range options {
		names = append(names, fmt.Sprintf("%d. %s", i+1, kindNames[o.Kind]))
	}
	if z.Given != nil {
		name, at := "Your setup, which does not hold", len(options)
		if z.Given.Holds {
			name = "Your setup"
			at, _ = slices.BinarySearchFunc(options, z.Given.Cost,
				func(o size.Option, cost float64) int { return cmp.Compare(o.Cost, cost) })
		}
		options = slices.Insert(options, at, *z.Given)
		names = slices.Insert(names, at, name)
	}
	if len(options) > 1 {
		p.tile("Cheapest way", words.Dollars(options[0].Cost), "a month, on "+skuWords(&options[0]))
		p.addBills(names, options)
	}
	details := p.table("What each way asks of you", labels("Way", "How it runs", "The catches", "Files"))
	details.about("The files are beside this report. " +
		"`tensile size --service FILE` checks a .yaml file on another load.")
	for i, o := range options {
		details.Add(names[i], o.Text, strings.Join(o.Drawbacks, "; "), strings.TrimSpace(o.File+" "+o.Commands))
	}
	p.addTimelines(z, "given", "Your setup", z.Charts.Given)
}

// addBills has a column for each part that any of the bills has.
func (p *Page) addBills(names []string, options []size.Option) {
	header := slices.Concat(labels("Way", "SKUs"), figures("A month"))
	about := []string{"The columns after the total are its parts."}
	var rows [][]string
	for i, o := range options {
		rows = append(rows, []string{names[i], skuWords(&o), words.Dollars(o.Cost)})
	}
	for _, part := range billParts {
		if !slices.ContainsFunc(options, func(o size.Option) bool { return part.of(o.Bill) > 0 }) {
			continue
		}
		header = append(header, figures(part.title)...)
		about = append(about, part.about)
		for i, o := range options {
			cell := "–"
			if dollars := part.of(o.Bill); dollars > 0 {
				cell = words.Dollars(dollars)
			}
			rows[i] = append(rows[i], cell)
		}
	}
	t := p.table("Ways to run the load, cheapest first (estimated)", header).shown(AboveCharts)
	t.about(strings.Join(about, " "))
	for _, row := range rows {
		t.Add(row...)
	}
}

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
		return chart.Axis{Label: "time since the plan starts", Scale: chart.Time}
	case z.Charts.IsLocal:
		return chart.Axis{Label: "time on the export's clock", Scale: chart.Clock, Origin: z.Charts.Origin}
	}
	return chart.Axis{Label: "time (UTC)", Scale: chart.Clock, Origin: z.Charts.Origin}
}

func (p *Page) addTimelines(z *size.Summary, name, title string, timelines []size.Timeline) {
	for i, t := range timelines {
		name, title := name, title
		if len(timelines) > 1 {
			name += fmt.Sprint("-", i+1)
			title += fmt.Sprint(", capacity ", i+1)
		}
		p.addStretches(z, name, title+", under "+loadWords(z)+certaintyWords(z), t.Stretches)
		p.addStretches(z, name+"-day", title+" on its hardest day, under "+loadWords(z), t.Day)
	}
}

// addStretches draws a capacity's size over its load, and below that how near it comes to throttling.
func (p *Page) addStretches(z *size.Summary, name, title string, stretches []size.Stretch) {
	if len(stretches) == 0 {
		return
	}
	start := stretches[0].From
	axis := loadAxis(z)
	axis.Origin = axis.Origin.Add(start.Duration())
	axis.Max = seconds(stretches[len(stretches)-1].Until - start)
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
	use := chart.Panel{Title: "Compute in use", Y: chart.Axis{Label: unitsLabel}}
	use.Add(
		chart.Shade("paused", chart.Green, paused),
		chart.Bars("background", chart.Sky, background),
		chart.Bars("interactive", chart.Blue, interactive),
		chart.Line(supplyLabel, chart.Ink, supply),
	)
	spoken := spokenForPanel(peak.Percent)
	spoken.Add(
		chart.Shade("paused", chart.Green, paused),
		chart.Shade("overage billed", chart.Purple, overage),
		chart.Shade("throttled", chart.Vermillion, throttled),
		chart.Line("spoken for", chart.Green, ahead).CutOff(highestPercent),
		chart.Level("", chart.Ink, 100).Dashed(),
	)
	alt := fmt.Sprintf("Use peaks at %s CU, "+
		"and at most %s of the next 10 minutes', hour's or day's compute is spoken for.",
		words.Decimal(peak.Used, 1), words.Percent(peak.Percent))
	switch {
	case len(throttled) > 0:
		alt += " Throttling begins past 100%, and the chart shows " + words.Count(len(throttled), "spell") + " of it."
	case len(overage) > 0:
		alt += " Past 100% Fabric bills overage instead of throttling."
	default:
		alt += " Use above the SKU's line is borrowed from the future, and throttling begins only past 100%."
	}
	if len(paused) > 0 {
		alt += " Each pause bills at once the work whose cost Fabric was still spreading over time."
	}
	p.loadChart(z, chart.Chart{Name: name, Title: title, X: axis, Panels: []chart.Panel{use, spoken}, Alt: alt}, start)
}

// extend adds a span to those before it, as part of the last if they touch.
func extend(spans []chart.Box, left, right float64) []chart.Box {
	if len(spans) > 0 && spans[len(spans)-1].Right == left {
		spans[len(spans)-1].Right = right
		return spans
	}
	return append(spans, chart.Box{Left: left, Right: right})
}
