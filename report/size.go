package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"tensile/fabric"
	"tensile/internal/words"
	"tensile/model/capacity"
	"tensile/report/chart"
	"tensile/study/size"
)

func (p *Page) addSizing(z *size.Summary) {
	if len(z.SKUs) > 0 {
		p.addSKUs(z)
	} else if z.LowerBound && z.Recommended != nil {
		p.tile("At least", z.Recommended.Name, "with "+words.Percent(z.Headroom)+" headroom")
	}
	p.addConsumers(z.Consumers)
	files := p.table("Exports", labels("File", "Format"), figures("Rows"))
	for _, file := range z.Files {
		files.Add(filepath.Base(file.Name), file.Format, words.Number(file.Rows))
	}
}

func (p *Page) addSKUs(z *size.Summary) {
	chosen := slices.IndexFunc(z.SKUs, func(f size.Fit) bool { return f.Fits })
	if chosen < 0 {
		chosen = len(z.SKUs)
	} else {
		f, month := z.SKUs[chosen], "a month"
		if z.Viewers > 0 && f.SKU.CU < fabric.FreeViewersCU {
			month += " before licences"
		}
		p.tile("Smallest fixed SKU", f.SKU.Name, "with "+words.Percent(z.Headroom)+" headroom")
		p.tile(f.SKU.Name+" pay-as-you-go", words.Dollars(f.Cost), month)
		p.tile(f.SKU.Name+" reserved", words.Dollars(f.Reserved), month+", for a year")
		p.tile("Room to grow", words.Percent(*z.Growth), "from today's load")
	}
	p.addOptions(z)
	label := " (estimated)"
	if z.Bounded {
		label = " (upper bounds)"
	}
	header := slices.Concat(throttlingHeader("SKU"), figures("Pay-as-you-go", "Reserved"), labels("Fits"))
	near := p.table("The nearest SKUs"+label, header).shown(InTerminal)
	all := p.table("Every SKU"+label, header)
	from, to := max(chosen-3, 0), min(chosen+2, len(z.SKUs))
	for i, f := range z.SKUs {
		row := throttlingRow(f.SKU.Name, &f.Throttling, words.Dollars(f.Cost), words.Dollars(f.Reserved),
			map[bool]string{true: "yes", false: "no"}[f.Fits])
		all.Add(row...)
		if from <= i && i < to {
			near.Add(row...)
		}
	}
	p.addCosts(z.SKUs[from:to])
	axis := loadAxis(z)
	for _, track := range z.Charts.Capacities {
		name := "capacity-" + strings.ToLower(track.Title)
		if z.Headroom > 0 {
			track.Title += ", over the load with " + words.Percent(z.Headroom) + " headroom"
		}
		p.addCapacity(name, track, axis)
	}
	p.addModelError(z, axis)
}

func (p *Page) addCosts(fits []size.Fit) {
	var names []string
	var onDemand, reserved []chart.Box
	var stages [len(stageColours)][]chart.Box
	for i, f := range fits {
		x := float64(i) + 0.5
		names = append(names, f.SKU.Name)
		onDemand, reserved = append(onDemand, chart.Box{
			Left:  x - 0.3,
			Right: x,
			Top:   f.Cost,
		}), append(reserved, chart.Box{
			Left:  x,
			Right: x + 0.3,
			Top:   f.Reserved,
		})
		box := chart.Box{Left: x - 0.3, Right: x + 0.3}
		for stage, minutes := range []float64{0, f.MinutesDelayed, f.MinutesInteractiveRejected, f.MinutesAllRejected} {
			box.Bottom, box.Top = box.Top, box.Top+minutes
			if minutes > 0 {
				stages[stage] = append(stages[stage], box)
			}
		}
	}
	cost := chart.Panel{Y: chart.Axis{Label: "dollars a month"}}
	throttled := chart.Panel{Y: chart.Axis{Label: "minutes throttled"}}
	cost.Add(chart.Bars("pay-as-you-go", chart.Blue, onDemand), chart.Bars("reserved", chart.Sky, reserved))
	for stage := capacity.Delaying; stage <= capacity.RejectingAll; stage++ {
		throttled.Add(chart.Bars(stage.String(), stageColours[stage], stages[stage]))
	}
	first, last := fits[0], fits[len(fits)-1]
	p.chart(chart.Chart{
		Name:   "cost",
		Title:  "Cost against throttling",
		X:      chart.Axis{Label: "SKU", Names: names},
		Panels: []chart.Panel{cost, throttled},
		Alt: fmt.Sprintf("%s costs %s a month and is throttled for %s; %s costs %s and is throttled for %s.",
			first.SKU, words.Dollars(first.Cost), words.Minutes(first.Minutes()), last.SKU, words.Dollars(last.Cost),
			words.Minutes(last.Minutes())),
	})
}

func (p *Page) addModelError(z *size.Summary, axis chart.Axis) {
	if z.Error == nil {
		return
	}
	c := chart.Chart{
		Name:  "model-error",
		Title: "The model beside Fabric's own percentages",
		X:     axis,
		Alt:   fmt.Sprintf("The two differ by at most %s points.", words.Decimal(slices.Max(z.Error.Most[:]), 4)),
	}
	for i, horizon := range horizonNames {
		panel := chart.Panel{Title: horizon, Y: chart.Axis{Label: "% of the horizon"}}
		for n, track := range slices.Backward(z.Charts.Compared) {
			points := outline(track.Track, func(r *capacity.Reading) float64 { return r.Percent[i] })
			panel.Add([]chart.Mark{chart.Line(track.Title, chart.Ink, points).Dashed(), chart.Line(track.Title,
				chart.Orange, points)}[n])
		}
		c.Panels = append(c.Panels, panel)
	}
	p.chart(c)
}

func (p *Page) addConsumers(consumers []size.Consumer) {
	const charted = 8
	t := p.table("Top consumers", labels("Item", "Workspace or plan", "Kind"), figures("CU-seconds", "Share"))
	for _, c := range consumers {
		t.Add(c.Name, c.Workspace, c.Kind, words.Decimal(c.CUSeconds, 0), words.Percent(c.Percent))
	}
	var names []string
	var bars []chart.Box
	for _, c := range slices.Backward(consumers[:min(len(consumers), charted)]) {
		y := float64(len(names))
		names = append(names, c.Name)
		bars = append(bars, chart.Box{Right: c.Percent, Bottom: y + 0.15, Top: y + 0.85})
	}
	if len(bars) < 2 {
		return
	}
	panel := chart.Panel{Y: chart.Axis{Names: names}}
	panel.Add(chart.Bars("", chart.Blue, bars))
	p.chart(chart.Chart{
		Name:   "consumers",
		Title:  "Top consumers",
		X:      chart.Axis{Label: "share of all compute (%)"},
		Panels: []chart.Panel{panel},
		Alt: fmt.Sprintf("The heaviest is %s, with %s of the compute.",
			consumers[0].Name, words.Percent(consumers[0].Percent)),
	})
}
