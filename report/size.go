package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tensile/analysis"
	"tensile/fabric"
	"tensile/internal/words"
	"tensile/model/capacity"
	"tensile/report/chart"
	"tensile/study/size"
	"tensile/trace/usage"
)

func (p *Page) addSizing(z *size.Summary) {
	if len(z.SKUs) > 0 {
		p.addSKUs(z)
	} else if z.LowerBound && z.Recommended != nil {
		p.tile("At least", z.Recommended.Name, "for "+loadWords(z))
	}
	p.addConsumers(z.Consumers)
	p.addExports(z.Files)
}

func (p *Page) addExports(files []usage.File) {
	t := p.table("Exports that were read", labels("File", "Format"), figures("Rows"))
	for _, file := range files {
		t.Add(filepath.Base(file.Name), file.Format, words.Number(file.Rows))
	}
}

// loadWords names the load that the SKUs were held to.
func loadWords(z *size.Summary) string {
	if z.Headroom == 0 {
		return "the load as it is"
	}
	return "the load plus " + words.Percent(z.Headroom)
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
		p.tile("Smallest SKU", f.SKU.Name, "for "+loadWords(z))
		p.tile(f.SKU.Name+" reserved", words.Dollars(f.Reserved), month+", if kept for a year")
		p.tile(f.SKU.Name+" pay-as-you-go", words.Dollars(f.Cost), month)
		p.tile("Room to grow on "+f.SKU.Name, words.Percent(*z.Growth), "from today's load")
	}
	useful := z.SKUs[:min(chosen+2, len(z.SKUs))]
	nearest := useful[max(chosen-3, 0):]
	p.addNearest(z, nearest)
	p.addOptions(z)
	p.addTracks(z)
	p.addTimelines(z, "cheapest", "The cheapest way", z.Charts.Cheapest)
	p.addCosts(nearest)
	p.addThrottling(z, useful)
	p.addModelError(z)
}

// certaintyWords says what kind of figure the throttling of the SKUs is.
func certaintyWords(z *size.Summary) string {
	if z.Bounded {
		return " (upper bounds)"
	}
	return " (estimated)"
}

func (p *Page) addNearest(z *size.Summary, fits []size.Fit) {
	t := p.table("The nearest SKUs"+certaintyWords(z),
		labels("SKU", "Under "+loadWords(z)), figures("Reserved", "Pay-as-you-go"))
	t.shown(AboveCharts).about("A SKU is a size of capacity: F8 supplies 8 capacity units (CU). " +
		"Prices are for a month. A capacity that is throttled delays or rejects work.")
	for _, f := range fits {
		t.Add(f.SKU.Name, fitWords(&f), words.Dollars(f.Reserved), words.Dollars(f.Cost))
	}
}

// fitWords says whether a SKU fits, or why not. It can follow "F8 ".
func fitWords(f *size.Fit) string {
	switch {
	case f.Fits && f.Minutes() > 0:
		return "fits, with delays for " + words.Minutes(f.Minutes())
	case f.Fits:
		return "fits"
	case f.Endless:
		return "is throttled without end"
	case f.Shortfall == size.MayBeThrottled:
		return "may be throttled, by a rule that is not published"
	case f.Shortfall == size.ShortTestOnly:
		return "is throttled if the load goes on"
	case f.Shortfall == size.TooFewCores:
		return "has too few Spark cores"
	case f.Shortfall == size.RefreshesLate:
		return "starts refreshes late"
	case f.Minutes() > 0:
		return "is throttled for " + words.Minutes(f.Minutes())
	}
	return "is too small"
}

// fallsBehind reports whether a SKU owes more after each period. Its peaks then only tell how many periods were
// played.
func fallsBehind(z *size.Summary, f *size.Fit) bool { return f.Endless && z.Every != nil }

func (p *Page) addThrottling(z *size.Summary, fits []size.Fit) {
	t := p.table("Throttling on each SKU"+certaintyWords(z), throttlingHeader("SKU")).about(aboutThrottling)
	if slices.ContainsFunc(fits, func(f size.Fit) bool { return f.Shortfall == size.MayBeThrottled }) {
		t.About += " This table takes Fabric to spread large interactive operations over more than five minutes; " +
			"if it does not, the smaller SKUs fare worse."
	}
	for _, f := range fits {
		row := throttlingRow(f.SKU.Name, &f.Throttling)
		if fallsBehind(z, &f) {
			copy(row[1:], slices.Repeat([]string{"keeps rising"}, len(horizonNames)))
		}
		t.Add(row...)
	}
}

// addTracks charts the recommended SKU and the one below it.
func (p *Page) addTracks(z *size.Summary) {
	for _, track := range z.Charts.Capacities {
		i := slices.IndexFunc(z.SKUs, func(f size.Fit) bool { return f.SKU.Name == track.Title })
		c := capacityChart("capacity-"+strings.ToLower(track.Title), track, loadAxis(z))
		c.Title = track.Title + " under " + loadWords(z) + certaintyWords(z)
		if i >= 0 && !z.SKUs[i].Fits {
			c.Alt = fmt.Sprintf("%s %s. %s", track.Title, fitWords(&z.SKUs[i]), useWords(track.Track))
		}
		if i >= 0 && fallsBehind(z, &z.SKUs[i]) {
			c.Alt += " The compute that it has borrowed grows each time that the load recurs, so it never catches up."
		}
		p.loadChart(z, c, 0)
	}
	if day := z.Charts.TooSmall; len(day) > 0 {
		title := fmt.Sprintf("The day on which %s is first throttled, under %s", fabric.SKUOf(day[0].CU), loadWords(z))
		p.addStretches(z, "too-small-day", title, day)
	}
}

// loadChart adds a chart that begins some way into the load.
func (p *Page) loadChart(z *size.Summary, c chart.Chart, start analysis.Seconds) {
	p.chart(withGaps(c, z.Charts.Gaps, start))
}

func (p *Page) addCosts(fits []size.Fit) {
	const halfWidth = 0.3
	var names, results []string
	var payAsYouGo, reserved, tooSmall []chart.Box
	var stages [len(stageColours)][]chart.Box
	for i, f := range fits {
		x := float64(i) + 0.5
		names = append(names, f.SKU.Name)
		results = append(results, f.SKU.Name+" "+fitWords(&f)+".")
		reserved = append(reserved, chart.Box{Left: x - halfWidth, Right: x, Top: f.Reserved})
		payAsYouGo = append(payAsYouGo, chart.Box{Left: x, Right: x + halfWidth, Top: f.Cost})
		if !f.Fits {
			tooSmall = extend(tooSmall, float64(i), float64(i+1))
		}
		minutes := []float64{0, f.MinutesDelayed, f.MinutesInteractiveRejected, f.MinutesAllRejected}
		box := chart.Box{Left: x - halfWidth, Right: x + halfWidth}
		for stage, length := range minutes {
			box.Bottom, box.Top = box.Top, box.Top+length*time.Minute.Seconds()
			if length > 0 {
				stages[stage] = append(stages[stage], box)
			}
		}
	}
	cost := chart.Panel{Y: chart.Axis{Label: "dollars a month"}}
	cost.Add(
		chart.Shade("ruled out", chart.Grey, tooSmall),
		chart.Bars("reserved", chart.Sky, reserved),
		chart.Bars("pay-as-you-go", chart.Blue, payAsYouGo),
	)
	throttled := chart.Panel{Y: chart.Axis{Label: "throttled", Scale: chart.Time}}
	for stage := capacity.Delaying; stage <= capacity.RejectingAll; stage++ {
		throttled.Add(chart.Bars(stage.String(), stageColours[stage], stages[stage]))
	}
	c := chart.Chart{
		Name:   "cost",
		Title:  "What each SKU costs",
		X:      chart.Axis{Label: "SKU", Names: names},
		Panels: []chart.Panel{cost},
		Alt:    strings.Join(results, " "),
	}
	if len(throttled.Marks) > 0 {
		c.Title += ", and how long it is throttled"
		c.Panels = append(c.Panels, throttled)
	}
	p.chart(c)
}

func (p *Page) addModelError(z *size.Summary) {
	if z.Error == nil {
		return
	}
	c := chart.Chart{
		Name:  "model-error",
		Title: "A check of the estimate against Fabric's own figures",
		X:     loadAxis(z),
		Alt: fmt.Sprintf("How much of the coming compute was already spoken for, "+
			"on the SKU that the capacity really had. The two differ by at most %s points.",
			words.Decimal(slices.Max(z.Error.Most[:]), 4)),
	}
	for i, horizon := range horizonNames {
		panel := chart.Panel{Title: "The " + horizon, Y: chart.Axis{Label: spokenForLabel}}
		for n, track := range slices.Backward(z.Charts.Compared) {
			points := outline(track.Track, func(r *capacity.Reading) float64 { return r.Percent[i] })
			if n == 0 {
				panel.Add(chart.Line("estimated", chart.Ink, points).Dashed())
			} else {
				panel.Add(chart.Line("recorded by Fabric", chart.Orange, points))
			}
		}
		c.Panels = append(c.Panels, panel)
	}
	p.chart(c)
}

func (p *Page) addConsumers(consumers []size.Consumer) {
	const charted = 8
	t := p.table("The heaviest items", labels("Item", "Workspace or plan", "Kind"), figures("CU-seconds", "Share"))
	t.about("A CU-second is one capacity unit for one second. The share is of all the compute in the load.")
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
		Title:  "What uses the compute",
		X:      chart.Axis{Label: "share of all compute (%)"},
		Panels: []chart.Panel{panel},
		Alt: fmt.Sprintf("The heaviest is %s, with %s of the compute. A lighter item may still be what makes a peak.",
			words.Quote(consumers[0].Name), words.Percent(consumers[0].Percent)),
	})
}
