package report

import (
	"fmt"
	"image/color"
	"slices"
	"strconv"

	"tensile/analysis"
	"tensile/internal/words"
	"tensile/report/chart"
	"tensile/study/run"
)

// addResponses adds the response times of a run. In a load test or a live run they are part of the answer.
func (p *Page) addResponses(play *run.Summary) {
	t := p.table("Response times, without refusals", labels("Step or operation"),
		figures("Count", "Refused", "Failed", "Median", "p95", "p99", "Max", "Worker wait, p95")).
		about("95% of responses come within p95, and 99% within p99. A step in quotes is timed as a whole. " +
			"The wait for a free worker comes on top.")
	for _, step := range play.Steps {
		t.Add(responseRow(words.Quote(step.Name), step.Count, step.Refused, step.Failed, &step.ResponseTimes)...)
		p.addProperties("step."+step.Name, &step.ResponseTimes)
	}
	for _, op := range play.Operations {
		if op.ResponseTimes != nil {
			t.Add(responseRow(op.Name, op.Calls.Sent, op.Calls.Refused, op.Calls.Failed, op.ResponseTimes)...)
			p.addProperties("operation."+op.Name, op.ResponseTimes)
		}
	}
	traffic := play.Charts.Traffic
	if traffic == nil || traffic.Responses == nil {
		return
	}
	if len(t.Rows) > 1 { // the findings have the figures of a single one
		t.shown(AboveCharts)
	}
	if play.Timed > 0 {
		p.tile("95% answered in", play.Latency.P95.String(), "half in "+play.Latency.Median.String())
		p.addResponseChart(play, traffic.Responses)
	}
}

func responseRow(name string, count, refused, failed int, times *analysis.ResponseTimes) []string {
	row := []string{name, words.Number(count), words.Number(refused), words.Number(failed)}
	q := times.Latency
	cells := []string{q.Median.String(), q.P95.String(), q.P99.String(), q.Max.String()}
	if times.Timed == 0 {
		cells = slices.Repeat([]string{"-"}, len(cells))
	}
	return append(append(row, cells...), times.WorkerWait.P95.String())
}

// addProperties gives a pipeline the response times under a prefix, in seconds.
func (p *Page) addProperties(prefix string, times *analysis.ResponseTimes) {
	if times.Timed == 0 {
		return
	}
	add := func(name string, s analysis.Seconds) {
		value := strconv.FormatFloat(analysis.Round(seconds(s), 6), 'f', -1, 64)
		p.Properties = append(p.Properties, Property{Name: words.Plain(prefix) + "." + name, Value: value})
	}
	add("median", times.Latency.Median)
	add("p95", times.Latency.P95)
	add("p99", times.Latency.P99)
	add("max", times.Latency.Max)
	add("worker_wait_p95", times.WorkerWait.P95)
}

func (p *Page) addResponseChart(play *run.Summary, r *analysis.Responses) {
	median := func(at analysis.ResponsePoint) analysis.Seconds { return at.Median }
	p95 := func(at analysis.ResponsePoint) analysis.Seconds { return at.P95 }

	calls := chart.Panel{Title: "All calls", Y: chart.Axis{Label: "response time", Scale: chart.Time}}
	calls.Add(responseMarks("95% within (p95)", chart.Vermillion, r.Calls, p95)...)
	calls.Add(responseMarks("median", chart.Ink, r.Calls, median)...)
	steps := chart.Panel{Title: "Named steps", Y: chart.Axis{Label: "p95", Scale: chart.Time}}
	for i, step := range r.Steps {
		steps.Add(responseMarks(words.Quote(step.Name), chart.Nth(i), step.Points, p95)...)
	}
	if len(r.Steps) < len(play.Steps) {
		steps.Title = fmt.Sprintf("%d of the %s", len(r.Steps), words.Count(len(play.Steps), "named step"))
	}
	users := loadPanel("users", r.Load, func(at analysis.LoadPoint) float64 { return float64(at.Users) })
	arrivals := loadPanel("arrivals a minute", r.Load,
		func(at analysis.LoadPoint) float64 { return 60 * at.PerSecond })

	isEmpty := func(p chart.Panel) bool { return len(p.Marks) == 0 }
	p.chart(chart.Chart{
		Name:   "response",
		Title:  "Response times and load over time (" + play.Source.Label() + ")",
		X:      timeAxis,
		Panels: slices.DeleteFunc([]chart.Panel{calls, steps, users, arrivals}, isEmpty),
		Alt: fmt.Sprintf("Over the whole run, the median response time is %s and 95%% come within %s.",
			play.Latency.Median, play.Latency.P95),
	})
}

// responseMarks draws one figure of each point. The dots show where a line bridges a time with no calls.
func responseMarks(
	label string,
	colour color.NRGBA,
	track []analysis.ResponsePoint,
	of func(analysis.ResponsePoint) analysis.Seconds,
) []chart.Mark {
	var points []chart.Point
	for _, at := range track {
		points = append(points, chart.Point{X: seconds(at.At), Y: seconds(of(at))})
	}
	return []chart.Mark{chart.Line(label, colour, points), chart.Dots("", colour, points)}
}

// loadPanel draws one measure of the load. It is empty if the plan has none of that kind.
func loadPanel(label string, load []analysis.LoadPoint, of func(analysis.LoadPoint) float64) chart.Panel {
	var points []chart.Point
	for _, at := range load {
		points = append(points, chart.Point{X: seconds(at.At), Y: of(at)})
	}
	panel := chart.Panel{Title: "Load, by the plan", Y: chart.Axis{Label: label, Scale: chart.Count}}
	if slices.ContainsFunc(points, func(p chart.Point) bool { return p.Y > 0 }) {
		panel.Add(chart.Line("", chart.Ink, points))
	}
	return panel
}
