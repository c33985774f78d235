package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"tensile/analysis"
	"tensile/internal/words"
	"tensile/report/chart"
	"tensile/study/reopen"
	"tensile/study/run"
)

func (p *Page) addPlay(play *run.Summary) {
	label := play.Source.Label()
	finishNote := label
	refusedNote := "of " + words.Count(play.Calls.Sent, "request")
	if predicted := play.Predicted; predicted != nil {
		finishNote += "; " + predicted.Finish.String() + " predicted"
		refusedNote += "; " + words.Number(predicted.Calls.Refused) + " predicted"
	}
	if sweep := play.Sweep; sweep != nil && sweep.Shown != "" {
		finishNote += ", at " + sweep.Variable + "=" + sweep.Shown
	}
	if play.Range != nil {
		finishNote += ", in one of the runs"
	}
	p.tile("Finish", play.Finish.String(), finishNote)
	p.tile("Refused", words.Number(play.Calls.Refused), refusedNote)
	doneNote := words.Count(play.Calls.Failed, "call") + " given up on"
	if play.Range != nil {
		doneNote += " in that run"
	}
	p.tile("Work done", words.Percent(play.CompletedPercent), doneNote)
	p.tile("Lost to waiting", play.Lost.String(), "after refusals; waits that overlap count once")
	p.floorTile(play.Floor)
	p.addResponses(play)
	p.addBaseline(play.Baseline)
	p.addSweep(play)
	p.addRange(play)
	p.addTraffic(play.Source, play.Charts, play.Metrics, play.Deadline)
	if play.Predicted != nil {
		t := p.forecastTable("The run beside the prediction", "Figures")
		forecasts(t, []string{label, "predicted"}, play.Forecast(), *play.Predicted)
	}
	p.addInferred(play.Inferred)
	p.addBreakdown(play.Metrics)
}

// leastTime is what readers call the floor.
const leastTime = "fastest possible"

func (p *Page) floorTile(floor analysis.Seconds) {
	p.tile(words.Capital(leastTime), floor.String(), "for all of the work, at any pace")
}

// forecastTable adds a table for runs, whose first column names them.
func (p *Page) forecastTable(title, first string, more ...Column) *Table {
	return p.table(title, labels(first), figures("Finish", "Done", "Sent", "Refused", "Failed", "Peak quota"),
		labels("Held back by"), more).
		about("Sent and Refused count requests, retries too. Failed counts the calls that the client gave up on. " +
			"Peak quota is how full the busiest quota got.")
}

// forecasts fills a forecastTable.
func forecasts(t *Table, names []string, rows ...analysis.Forecast) {
	for i, f := range rows {
		t.Add(forecastRow(names[i], &f)...)
	}
}

func forecastRow(name string, f *analysis.Forecast) []string {
	heldBack := ""
	if f.BindingLimit != nil {
		heldBack = analysis.LimitTitle(*f.BindingLimit)
	}
	return []string{
		name,
		f.Finish.String(),
		words.Percent(f.CompletedPercent),
		words.Number(f.Calls.Sent),
		words.Number(f.Calls.Refused),
		words.Number(f.Calls.Failed),
		words.Percent(f.PeakPercent),
		heldBack,
	}
}

func (p *Page) addBreakdown(f *analysis.Metrics) {
	limits := p.table("Limits", labels("Limit"), figures("Peak", "Of limit", "Refused", "Time lost"),
		labels("Known how", "Since", "Source")).
		about("A quota counts calls in a window of time, which opens with the first call. " +
			"Peak is the most that one window held.")
	for _, use := range f.Limits {
		confidence := use.Confidence
		if use.Limit != nil {
			confidence = cmp.Or(confidence, "set by the plan")
		}
		limits.Add(words.Capital(use.Label()), words.Number(use.Peak), words.Percent(use.PeakPercent),
			words.Number(use.Refused), use.Lost.String(), confidence, string(use.From), use.Source)
	}
	p.addParts("flow", f.Flows).about("A flow is one job or group of users. The waits are summed over its workers.")
	p.addParts("identity", f.Identities).about("An identity is a user or a service principal. Each has its own quotas.")
	p.addParts("operation", f.Operations)
	if len(f.Copies) > len(f.Flows) {
		copies := p.table("By copy", labels("Flow"), figures("Copy"), labels("Identity"),
			figures("Finish", "Done", "Refused", "Failed"), labels("Why it failed"))
		for _, c := range f.WorstCopies() {
			copies.Add(c.Flow, strconv.Itoa(c.Copy), c.Identity, c.Finish.String(), words.Percent(c.CompletedPercent),
				words.Number(c.Calls.Refused), words.Number(c.Calls.Failed), run.WhyFailed(&c))
		}
	}
}

func (p *Page) addParts(noun string, parts []analysis.Part) *Table {
	t := p.table("By "+noun, labels("Name"), figures("Sent", "Refused", "Failed", "Polls", "Retries"),
		figures("Waiting to retry", "Held by the pace", "Waiting for a worker", "Finish"))
	for _, part := range analysis.WorstParts(parts) {
		name := part.Name
		if part.Background {
			name += " (background)"
		}
		t.Add(name, words.Number(part.Calls.Sent), words.Number(part.Calls.Refused), words.Number(part.Calls.Failed),
			words.Number(part.Polls),
			words.Number(part.Retries), spell(part.Backoff), spell(part.Held), spell(part.Queued), part.Finish.String())
	}
	return t
}

func (p *Page) addRange(play *run.Summary) {
	r := play.Range
	if r == nil || len(r.Percentiles) == 0 {
		return
	}
	var points []chart.Point
	for percent, finish := range r.Percentiles {
		points = append(points, chart.Point{X: seconds(finish), Y: float64(percent)})
	}
	panel := chart.Panel{Y: chart.Axis{Label: "runs finished (%)", Max: 105}}
	if r.StoppedPercent > 0 {
		label := "all that finish; the other " + words.Percent(r.StoppedPercent) + " stop early"
		panel.Add(chart.Level(label, chart.Purple, 100-r.StoppedPercent).Dashed())
	}
	panel.Add(chart.Line("predicted", chart.Blue, points), deadlineMark(chart.Upright, play.Deadline))
	p.chart(chart.Chart{
		Name:   "range",
		Title:  "Finish time over " + words.Count(r.Runs, "run"),
		X:      timeAxis,
		Panels: []chart.Panel{panel},
		Alt:    "Of the runs, " + r.Words() + ".",
	})
}

func (p *Page) addSweep(play *run.Summary) {
	sweep := play.Sweep
	if sweep == nil {
		return
	}
	var values []string
	var rows []analysis.Forecast
	for _, point := range sweep.Points {
		values = append(values, point.Value)
		rows = append(rows, point.Forecast)
	}
	forecasts(p.forecastTable("Sweep of "+sweep.Variable, sweep.Variable).shown(InTerminal), values, rows...)
	c := chart.Chart{
		Name:   "sweep",
		Title:  "Finish time and refusals against " + sweep.Variable,
		X:      chart.Axis{Label: sweep.Variable, Names: values},
		Panels: outcomePanels(rows, play.Deadline),
		Alt: fmt.Sprintf("The finish time goes from %s at %s to %s at %s.",
			rows[0].Finish, values[0], rows[len(rows)-1].Finish, values[len(rows)-1]),
	}
	if sweep.IsScaled() {
		c.X.Names = nil
		c.Panels = scaledPanels(sweep, play.Deadline)
	}
	if sweep.Unit != "" {
		c.X.Label += " (" + sweep.Unit + ")"
	}
	p.chart(c)
}

// scaledPanels place each value of a sweep, and each side of its cliff, by its size. No line joins them, since
// nothing is known of what lies between.
func scaledPanels(sweep *run.Sweep, deadline analysis.Seconds) []chart.Panel {
	var finishes, floors, failing, refused []chart.Point
	var edge chart.Mark
	points := sweep.Points
	if cliff := sweep.Cliff; cliff != nil && cliff.IsStep {
		points = append(slices.Clip(points), cliff.Below, cliff.Above)
		edge = chart.Upright("cliff at "+cliff.Above.Value, chart.Ink, cliff.Above.Figure).Dashed()
	}
	for _, point := range points {
		finish := chart.Point{X: point.Figure, Y: seconds(point.Finish)}
		finishes = append(finishes, finish)
		floors = append(floors, chart.Point{X: point.Figure, Y: seconds(point.Floor)})
		refused = append(refused, chart.Point{X: point.Figure, Y: float64(point.Calls.Refused)})
		if point.CompletedPercent < 100 {
			failing = append(failing, finish)
		}
	}
	finish := chart.Panel{Y: chart.Axis{Label: "finish", Scale: chart.Time}}
	finish.Add(
		edge,
		chart.Dots("predicted finish", chart.Blue, finishes),
		chart.Rings(leastTime, chart.Green, floors),
		chart.Dots("work left undone", chart.Purple, failing),
		deadlineMark(chart.Level, deadline),
	)
	refusals := chart.Panel{Y: chart.Axis{Label: "requests", Scale: chart.Count}}
	refusals.Add(edge, chart.Dots("refused", chart.Vermillion, refused))
	return []chart.Panel{finish, refusals}
}

// outcomePanels show how several forecasts end, one category for each.
func outcomePanels(rows []analysis.Forecast, deadline analysis.Seconds) []chart.Panel {
	var finishes, floors, failing []chart.Point
	var refused []chart.Box
	for i, f := range rows {
		x := float64(i) + 0.5
		finishes = append(finishes, chart.Point{X: x, Y: seconds(f.Finish)})
		floors = append(floors, chart.Point{X: x, Y: seconds(f.Floor)})
		refused = append(refused, chart.Box{Left: x - 0.3, Right: x + 0.3, Top: float64(f.Calls.Refused)})
		if f.CompletedPercent < 100 {
			failing = append(failing, finishes[i])
		}
	}
	finish := chart.Panel{Y: chart.Axis{Label: "finish", Scale: chart.Time}}
	refusals := chart.Panel{Y: chart.Axis{Label: "requests", Scale: chart.Count}}
	finish.Add(chart.Line(leastTime, chart.Green, floors), chart.Line("predicted finish", chart.Blue, finishes),
		chart.Dots("", chart.Blue, finishes),
		chart.Dots("work left undone", chart.Purple, failing), deadlineMark(chart.Level, deadline))
	refusals.Add(chart.Bars("refused", chart.Vermillion, refused))
	return []chart.Panel{finish, refusals}
}

func (p *Page) addComparison(c *reopen.Comparison) {
	var runs []labelled
	t := p.forecastTable("Runs", "Run", figures("Median response", "95% within")...).shown(InTerminal)
	for i, run := range c.Runs {
		times := []string{"", ""}
		if run.IsTimed() {
			times = []string{run.Latency.Median.String(), run.Latency.P95.String()}
		}
		t.Add(append(forecastRow(run.Name+" ("+run.Source.Label()+")", &run.Forecast), times...)...)
		runs = append(runs, labelled{run.Name, c.Charts.Runs[i]})
	}
	p.addBaseline(c.Baseline)
	p.addSideBySide(runs, 0, 0)
}
