package report

import (
	"fmt"
	"image/color"
	"slices"
	"strconv"

	"tensile/analysis"
	"tensile/fabric"
	"tensile/internal/words"
	"tensile/report/chart"
	"tensile/study"
	"tensile/study/finding"
	"tensile/trace"
)

var timeAxis = chart.Axis{Label: "time since the start", Scale: chart.Time}

func deadlineMark(rule func(string, color.NRGBA, float64) chart.Mark, deadline analysis.Seconds) chart.Mark {
	return rule("deadline, "+deadline.String(), chart.Vermillion, seconds(deadline))
}

const shutOutWords = " The shading lasts from a refusal until the sender may try again."

// addTraffic adds the charts of one run over time.
func (p *Page) addTraffic(
	source trace.Source,
	timeline study.Timeline,
	f *analysis.Metrics,
	deadline analysis.Seconds,
) {
	traffic, predicted := timeline.Traffic, timeline.Predicted
	if traffic == nil {
		return
	}
	label, axis := " ("+source.Label()+")", timeAxis
	axis.Max = 1.01 * seconds(traffic.End())
	calls := chart.Chart{
		Name:  "calls",
		Title: "Requests over time" + label,
		X:     timeAxis,
		Alt: fmt.Sprintf("Of %s in %s, %s were accepted and %s refused.",
			words.Count(f.Calls.Sent, "request"), f.Finish, words.Number(f.Calls.Accepted),
			words.Number(f.Calls.Refused)),
	}
	if f.Calls.Refused > 0 {
		calls.Alt += shutOutWords
	}
	work := chart.Panel{Y: chart.Axis{Label: "calls done", Scale: chart.Count}}
	for i, lane := range traffic.Lanes {
		panel := callsPanel(lane.Name, traffic.Width, lane.Bins, lane.Blocked)
		var foreseen []analysis.Bin
		if predicted != nil && i < len(predicted.Lanes) {
			foreseen = predicted.Lanes[i].Bins
		}
		panel.Add(chart.Line("predicted", chart.Ink,
			steps(traffic.Width, foreseen, func(b *analysis.Bin) float64 { return float64(b.Sent()) })).Dashed())
		calls.Panels = append(calls.Panels, panel)
		if !lane.Background {
			work.Add(chart.Line(lane.Name, chart.Nth(i), done(traffic, lane.Bins)),
				chart.Line("predicted", chart.Ink, done(predicted, foreseen)).Dashed())
		}
	}
	calls.Alt += mergedWords(traffic, f)
	p.chart(calls)
	p.addCapacities(f.Capacities, traffic.Capacities)
	p.addQuotas(traffic.Quotas, label, axis)
	p.addWork(work, label, fmt.Sprintf("%s of the work is done after %s.", words.Percent(f.CompletedPercent), f.Finish),
		f.Floor, deadline)
	p.addWaits(traffic, f, label, axis)
}

// mergedWords is for the caption of a chart whose flows are too many to have a panel each.
func mergedWords(traffic *analysis.Traffic, f *analysis.Metrics) string {
	if len(traffic.Lanes) >= len(f.Flows) {
		return ""
	}
	flows := slices.DeleteFunc(analysis.WorstParts(f.Flows), func(flow analysis.Part) bool { return flow.Background })
	if len(flows) < 2 {
		return ""
	}
	text := fmt.Sprintf(" The %s are too many to draw apart, so they are added up.", words.Count(len(flows), "flow"))
	if worst := flows[0]; worst.Calls.Refused+worst.Calls.Failed > 0 {
		text += fmt.Sprintf(" The worst is %s, with %s and %s.",
			worst.Name, finding.OrNone(worst.Calls.Refused, "refusal"), finding.OrNone(worst.Calls.Failed, "failed call"))
	}
	return text
}

func (p *Page) addWork(panel chart.Panel, label, alt string, floor, deadline analysis.Seconds) {
	panel.Add(chart.Upright(leastTime+", "+floor.String(), chart.Grey, seconds(floor)),
		deadlineMark(chart.Upright, deadline))
	p.chart(chart.Chart{
		Name:   "work",
		Title:  "Work completed" + label,
		Alt:    alt,
		X:      timeAxis,
		Panels: []chart.Panel{panel},
	})
}

// labelled is the traffic of one of several runs.
type labelled struct {
	name    string
	traffic *analysis.Traffic
}

// addSideBySide puts runs whose bins have been aligned on one time axis.
func (p *Page) addSideBySide(runs []labelled, floor, deadline analysis.Seconds) {
	var panels []chart.Panel
	work := chart.Panel{Y: chart.Axis{Label: "calls done", Scale: chart.Count}}
	for i, run := range runs {
		var blocked analysis.Spans
		for _, lane := range run.traffic.Lanes {
			blocked = append(blocked, lane.Blocked...)
		}
		bins := run.traffic.Total()
		panels = append(panels, callsPanel(run.name, run.traffic.Width, bins, blocked))
		work.Add(chart.Line(run.name, chart.Nth(i), done(run.traffic, bins)))
	}
	p.chart(chart.Chart{
		Name:   "calls",
		Title:  "Requests over time",
		Alt:    "Each panel is one run, on the same scale." + shutOutWords,
		X:      timeAxis,
		Panels: panels,
	})
	p.addWork(work, "", "Each line is one run. It is level while the run waits.", floor, deadline)
}

func callsPanel(title string, width analysis.Seconds, bins []analysis.Bin, blocked analysis.Spans) chart.Panel {
	var shaded []chart.Box
	for _, span := range blocked {
		shaded = append(shaded, chart.Box{Left: seconds(span.Start), Right: seconds(span.End)})
	}
	var layers [4][]chart.Box
	sent, refused := 0, 0
	for i, bin := range bins {
		sent += bin.Sent()
		refused += bin.Refused + bin.Overloaded
		box := chart.Box{Left: float64(i) * seconds(width), Right: float64(i+1) * seconds(width)}
		for layer, n := range [...]int{bin.Accepted, bin.Refused, bin.Overloaded, bin.Errors} {
			box.Bottom, box.Top = box.Top, box.Top+float64(n)
			if n > 0 {
				layers[layer] = append(layers[layer], box)
			}
		}
	}
	panel := chart.Panel{
		Title: fmt.Sprintf("%s: %s, %s", title, words.Count(sent, "request"), finding.OrNone(refused, "refusal")),
		Y:     chart.Axis{Label: "requests per " + words.Period(width.Duration()), Scale: chart.Count},
	}
	panel.Add(chart.Shade("shut out", chart.Orange, shaded), chart.Bars("accepted", chart.Blue, layers[0]),
		chart.Bars("refused: quota", chart.Vermillion, layers[1]),
		chart.Bars("refused: capacity", chart.Purple, layers[2]), chart.Bars("other error", chart.Grey, layers[3]))
	return panel
}

// steps outlines a figure of each bin.
func steps(width analysis.Seconds, bins []analysis.Bin, of func(*analysis.Bin) float64) (points []chart.Point) {
	for i := range bins {
		y := of(&bins[i])
		points = append(points, chart.Point{X: float64(i) * seconds(width), Y: y},
			chart.Point{X: float64(i+1) * seconds(width), Y: y})
	}
	return points
}

// done is the running total of logical calls that have succeeded.
func done(traffic *analysis.Traffic, bins []analysis.Bin) []chart.Point {
	if len(bins) == 0 {
		return nil
	}
	points := []chart.Point{{}}
	for i, bin := range bins {
		points = append(points,
			chart.Point{X: float64(i+1) * seconds(traffic.Width), Y: points[i].Y + float64(bin.Done)})
	}
	return append(points, chart.Point{X: seconds(traffic.End()), Y: points[len(bins)].Y})
}

func (p *Page) addQuotas(quotas []analysis.Window, label string, axis chart.Axis) {
	const panelsInChart = 4
	name, n := "quota", 1
	for group := range slices.Chunk(quotas, panelsInChart) {
		c := chart.Chart{Name: name, Title: "Quota used in each window" + label, X: axis}
		var peaks []string
		isPassed := false
		for _, q := range group {
			panel, peak := quotaPanel(q)
			c.Panels = append(c.Panels, panel)
			isPassed = isPassed || peak > q.Limit.Calls
			peaks = append(peaks, fmt.Sprintf("%s against a limit of %s", words.Number(peak), words.Number(q.Limit.Calls)))
		}
		c.Alt = "Each bar is one window of time, in which a quota counts calls. The fullest let through " +
			words.List(peaks, "and") + "."
		if isPassed {
			c.Alt += " A bar can pass the limit where the real window began at another moment than the one drawn, " +
				"or the real limit was higher."
		}
		p.chart(c)
		n++
		name = "quota-" + strconv.Itoa(n)
	}
}

func quotaPanel(q analysis.Window) (panel chart.Panel, peak int) {
	limit := fmt.Sprintf("%s (%s)", words.Capital(fabric.LimitTitle(q.Name)), q.Limit.Words())
	panel = chart.Panel{
		Title: limit + ": " + ownerWords(q),
		Y:     chart.Axis{Label: "calls in the window", Scale: chart.Count},
		Peers: limit,
	}
	if q.Owners > 2 {
		panel.Title += fmt.Sprintf(", among the busiest of %d identities", q.Owners)
	}
	var used, refused []chart.Box
	for _, span := range q.Spans {
		box := chart.Box{Left: seconds(span.Start), Right: seconds(span.End), Top: float64(span.Used)}
		used, peak = append(used, box), max(peak, span.Used)
		box.Bottom, box.Top = box.Top, box.Top+float64(span.Refused)
		if span.Refused > 0 {
			refused = append(refused, box)
		}
	}
	panel.Add(chart.Bars("used", chart.Sky, used).Apart(), chart.Bars("refused", chart.Vermillion, refused).Apart(),
		chart.Level("limit", chart.Ink, float64(q.Limit.Calls)).Dashed())
	return panel, peak
}

// ownerWords says whose quota it is. The name of a resource says what it is already.
func ownerWords(q analysis.Window) string {
	if q.Limit.Scope == fabric.PerIdentity {
		return "identity " + q.Owner
	}
	return q.Owner
}

func (p *Page) addWaits(traffic *analysis.Traffic, f *analysis.Metrics, label string, axis chart.Axis) {
	bins, width := traffic.Total(), seconds(traffic.Width)
	var mean, slowest, backoff, held []chart.Point
	plot := func(points *[]chart.Point, i int, y float64) {
		if y > 0 {
			*points = append(*points, chart.Point{X: (float64(i) + 0.5) * width, Y: y})
		}
	}
	for i, bin := range bins {
		plot(&mean, i, bin.Latency/float64(max(bin.Accepted+bin.Errors, 1)))
		plot(&backoff, i, seconds(bin.MaxBackoff))
		plot(&held, i, seconds(bin.MaxHeld))
		if f.Latency.Max > f.Latency.Median {
			plot(&slowest, i, seconds(bin.MaxLatency))
		}
	}
	latency := chart.Panel{Y: chart.Axis{Label: "response time", Scale: chart.Time}}
	waits := chart.Panel{Y: chart.Axis{Label: "longest wait", Scale: chart.Time}}
	latency.Add(chart.Dots("slowest response", chart.Sky, slowest), chart.Dots("mean response", chart.Blue, mean))
	waits.Add(chart.Dots("held by the pace", chart.Green, held),
		chart.Dots("waiting to retry", chart.Vermillion, backoff))
	panels := slices.DeleteFunc([]chart.Panel{latency, waits}, func(p chart.Panel) bool { return len(p.Marks) == 0 })
	alt := "No request waits to be retried."
	if f.LongestWait > 0 {
		alt = fmt.Sprintf("The longest wait before a retry is %s.", f.LongestWait)
	}
	if len(latency.Marks) > 0 {
		alt += fmt.Sprintf(" Half of the responses come within %s, and 99%% within %s.", f.Latency.Median, f.Latency.P99)
	}
	if f.LongestQueue > 0 {
		waiting, backlog := 0.0, chart.Panel{Y: chart.Axis{Label: "arrivals waiting", Scale: chart.Count}}
		backlog.Add(chart.Line("backlog", chart.Purple, steps(traffic.Width, bins, func(b *analysis.Bin) float64 {
			waiting += float64(b.Backlog)
			return waiting
		})))
		panels = append(panels, backlog)
	}
	p.chart(chart.Chart{
		Name:   "latency",
		Title:  "Response times and waiting" + label,
		X:      axis,
		Panels: panels,
		Alt:    alt,
	})
}
