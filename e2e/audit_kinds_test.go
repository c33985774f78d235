package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"tensile/internal/words"
)

// The labels by which figures are found, as patterns. No other wording is relied on.
const (
	finishTile    = "Finish"
	refusedTile   = "Refused"
	doneTile      = "Work done"
	lostTile      = "Lost"
	floorTile     = "Fastest possible"
	sentTile      = "Requests|Sent|Calls"
	tunedTile     = "Tuned"
	untunedTile   = "As written"
	payTile       = `F\d+ pay-as-you-go`
	reservedTile  = `F\d+ reserved`
	growthTile    = "Room to grow"
	cheapestTile  = "Cheapest way"
	incidentsTile = "Incidents"
	peakTile      = "Peak"

	limitsTable     = "Limits$"
	capacitiesTable = "Capacities"
	predictionTable = "The run beside"
	sweepTable      = "Sweep"
	outcomesTable   = "Outcomes"
	runsTable       = "Runs"
	pricesTable     = "The nearest SKUs"
	skusTable       = "Throttling on each SKU"
	optionsTable    = "Ways to run"
	burstsTable     = "The worst bursts"

	acceptedMark = "accepted"
	refusedMark  = "refused|refused: quota|refused: capacity"
	sentMark     = acceptedMark + "|" + refusedMark + "|other error"
	usedMark     = "used"
	finishMark   = "predicted finish"
	shareMark    = "predicted"
	payMark      = "pay-as-you-go"
	reservedMark = "reserved"
)

var (
	sentCell      = cell{"Sent|Requests", "calls.sent"}
	refusedCell   = cell{"Refused", "calls.refused"}
	failedCell    = cell{"Failed|Failed calls", "calls.failed"}
	finishCell    = cell{"Finish", "finish_seconds"}
	countCells    = []cell{sentCell, refusedCell, failedCell}
	forecastCells = []cell{sentCell, refusedCell, failedCell, finishCell, {"Done", "completed_percent"}}
	limitCells    = []cell{{"Peak", "peak"}, {"Of limit", "peak_percent"}, {"Refused", "refused"}, {"Time lost", "lost_seconds"}}
	priceCells    = []cell{{"Pay-as-you-go", "monthly_cost"}, {"Reserved", "monthly_cost_reserved"}}
	optionCells   = []cell{{"A month", "monthly_cost"}}
	burstCells    = []cell{{"Calls|Requests", "calls"}, {"Refused", "refused"}}

	// Each horizon and each stage has a column, and a mark in a capacity's chart.
	horizons = []markedCell{
		{cell{"Peak 10 min", "peak_10m_percent"}, "next 10 minutes"},
		{cell{"Peak 60 min", "peak_60m_percent"}, "next 60 minutes"},
		{cell{"Peak 24 h", "peak_24h_percent"}, "next 24 hours"},
	}
	stages = []markedCell{
		{cell{"Interactive delayed", "minutes_delayed"}, "interactive delayed"},
		{cell{"Interactive rejected", "minutes_interactive_rejected"}, "interactive rejected"},
		{cell{"All rejected", "minutes_all_rejected"}, "all rejected"},
	}
)

type markedCell struct {
	cell
	mark string
}

// audited compares what a page states with its summary.
func audited(p *page) *audit {
	a := &audit{page: p, compared: map[string][]place{}}
	switch command := p.summary.Get("command").Str; {
	case command == "run" || command == "predict":
		a.run()
	case command == "tune":
		a.tuning()
	case command == "size":
		a.sizing()
	case command == "report":
		a.comparison()
	case command == "serve" || command == "proxy":
		a.tile(sentTile, a.fact(p.summary, "calls.sent"))
		a.tile(refusedTile, a.fact(p.summary, "calls.refused"))
		a.traffic(p.summary, "flow", "identity", "operation")
		a.limits()
	case p.summary.Get("incidents").Exists():
		a.incidents()
	default:
		a.explanation()
	}
	for _, advice := range p.summary.Get("advice").Array() {
		a.sentence("advice", about("advice", a.facts(advice, "finish_seconds", "calls.refused"))...)
	}
	return a
}

// about puts facts under one topic.
func about(topic string, facts []fact) []fact {
	for i := range facts {
		facts[i].topic = topic
	}
	return facts
}

func nonZero(facts []fact) []fact {
	return slices.DeleteFunc(facts, func(f fact) bool { return f.value == 0 })
}

func (a *audit) run() {
	s := a.summary
	finish := a.fact(s, "finish_seconds")
	done := a.fact(s, "completed_percent")
	failed := a.fact(s, "calls.failed")
	a.tile(finishTile, finish)
	a.tile(refusedTile, a.fact(s, "calls.refused"), a.fact(s, "calls.sent"))
	a.tile(doneTile, done, failed)
	a.tile(lostTile, a.fact(s, "lost_seconds"))
	a.tile(floorTile, a.fact(s, "floor_seconds"))
	a.sentence("finish", finish)
	if done.value < 100 {
		a.sentence("finish", done)
	}
	if failed.value > 0 {
		a.sentence("client", failed, a.fact(s, "planned"))
	}
	if len(a.said("floor")) > 0 {
		a.sentence("floor", a.fact(s, "floor_seconds"))
	}
	if predicted := s.Get("predicted"); predicted.Exists() {
		a.sentence("agreement", a.facts(predicted, "finish_seconds", "calls.refused")...)
		a.row(a.table(predictionTable), 0, s, forecastCells)
		a.row(a.table(predictionTable), 1, predicted, forecastCells)
	}
	a.traffic(s, "flow", "identity", "operation")
	a.limits()
	a.limitSentences()
	a.work()
	for i, use := range s.Get("capacities").Array() {
		a.throttling(a.table(capacitiesTable), i, use)
		a.capacityChart(strings.TrimSuffix(fmt.Sprint("capacity-", i+1), "-1"), use)
		a.sentence("capacity", nonZero(a.facts(use, stages[0].path, stages[1].path, stages[2].path))...)
	}
	if s.Get("sweep").Exists() {
		a.sweep(s.Get("sweep"))
	}
	if s.Get("range").Exists() {
		a.spread()
	}
}

// traffic checks the requests of a run or a recording, in all and by each of its parts.
func (a *audit) traffic(metrics gjson.Result, nouns ...string) {
	calls := a.chart("calls")
	a.caption(calls, a.facts(metrics, "calls.sent", "calls.accepted", "calls.refused")...)
	a.requests(calls, metrics)
	if flows := a.field(metrics, "flows").Array(); len(flows) == len(a.field(a.series, "traffic.lanes").Array()) {
		for _, flow := range flows {
			a.requests(calls.panel(flow.Get("name").Str), flow)
		}
	}
	for _, noun := range nouns {
		t := a.table("By " + noun)
		for _, c := range countCells {
			a.sum(t, c.column, a.fact(metrics, c.path))
		}
		for _, part := range a.field(metrics, strings.Replace(noun, "ty", "tie", 1)+"s").Array() {
			a.row(t, t.rowOf(part.Get("name").Str), part, countCells)
		}
	}
}

// requests adds up the bins of a chart.
func (a *audit) requests(c drawn, of gjson.Result) {
	a.plotted(c, total(c.values(sentMark)), a.fact(of, "calls.sent"))
	a.plotted(c, total(c.values(acceptedMark)), a.fact(of, "calls.accepted"))
	a.plotted(c, total(c.values(refusedMark)), a.fact(of, "calls.refused"))
}

// work checks how much is done, and when.
func (a *audit) work() {
	s := a.summary
	work := a.chart("work")
	finish := a.fact(s, "finish_seconds")
	a.caption(work, finish, a.fact(s, "completed_percent"))
	flows := a.table("By flow")
	last := highest(a.column(flows, finishCell.column, flows.rows...), seconds)
	a.compare(inTables, "the last flow", []figure{last}, finish)

	var done, ends []figure
	for _, lane := range a.field(a.series, "traffic.lanes").Array() {
		label := regexp.QuoteMeta(words.Plain(lane.Get("name").Str))
		most := highest(work.values(label), plain)
		done = append(done, most)
		ends = append(ends, work.reaches(label, most.value))
	}
	a.plotted(work, total(done), a.fact(s, "succeeded"))
	if s.Get("completed_percent").Num == 100 {
		// The last line levels off at the end of the bin in which the run finishes.
		width := a.field(a.series, "traffic.bin_seconds").Num
		end := highest(ends, seconds)
		end.value -= width / 2
		end.slack += width / 2
		a.plotted(work, end, finish)
	}
}

// limits checks each limit's row, and its windows where they are drawn.
func (a *audit) limits() {
	limits := a.field(a.summary, "limits").Array()
	if len(limits) == 0 && a.summary.Get("calls.refused").Int() == 0 {
		return
	}
	t := a.table(limitsTable)
	a.sum(t, refusedCell.column, a.fact(a.summary, "calls.refused"))
	for i, use := range limits {
		a.row(t, i, use, limitCells)
		quotas := a.field(a.series, "traffic.quotas").Array()
		n := slices.IndexFunc(quotas, func(q gjson.Result) bool {
			return q.Get("name").Str == use.Get("name").Str && q.Get("limit").Str == use.Get("limit").Str
		})
		if n >= 0 && i < len(t.rows) {
			a.windows(n, t.rows[i][0], use)
		}
	}
}

// windows checks the n-th panel of quotas, which is that of a limit's busiest identity.
func (a *audit) windows(n int, title string, use gjson.Result) {
	const panelsInChart = 4
	c := a.chart(strings.TrimSuffix(fmt.Sprint("quota-", n/panelsInChart+1), "-1"))
	a.caption(c, a.fact(use, "peak"))
	c = c.panel(title)
	a.plotted(c, highest(c.values(usedMark), plain), a.fact(use, "peak"))
	if use.Get("identities").Int() > 1 {
		return
	}
	// A window is read out at the stops of other panels too, so the sum is taken from the series.
	refused := figuresIn(strings.ReplaceAll(a.series.Get(fmt.Sprintf("traffic.quotas.%d.windows.#.refused", n)).Raw, ",", " "))
	a.plotted(c, total(refused), a.fact(use, "refused"))
}

func (a *audit) limitSentences() {
	const most = 3
	sent := a.fact(a.summary, "calls.sent")
	if a.summary.Get("calls.refused").Int() == 0 {
		a.sentence("limit", sent, a.fact(a.summary, "calls.refused"))
	}
	for i, use := range a.summary.Get("limits").Array() {
		if i < most && use.Get("refused").Int() > 0 {
			a.sentence("limit", append(nonZero(a.facts(use, "refused", "lost_seconds")), sent)...)
		}
	}
}

// throttling checks the row of a capacity or a SKU.
func (a *audit) throttling(t *grid, n int, use gjson.Result) {
	cells := slices.Concat(horizons, stages)
	if use.Get("never_recovers").Bool() && a.summary.Get("every_seconds").Num > 0 {
		cells = stages // its peaks keep rising
	}
	for _, c := range cells {
		a.row(t, n, use, []cell{c.cell})
	}
}

// capacityChart checks the peaks, and the time that is shaded for each stage.
func (a *audit) capacityChart(name string, use gjson.Result) {
	c := a.chart(name)
	for _, h := range horizons {
		a.plotted(c, highest(c.values(h.mark), percent), a.fact(use, h.path))
	}
	a.plotted(c, highest(c.panel("Carryforward").values(""), plain), a.fact(use, "peak_carryforward_cu_seconds"))
	bins := c.where(" to ", "").stops
	if len(bins) < 2 {
		return
	}
	width := a.binSeconds(use)
	for _, stage := range stages {
		shaded := figure{unit: seconds}
		wasShaded := false
		for _, bin := range bins {
			isShaded := slices.ContainsFunc(bin.Lines, regexp.MustCompile(`[:;] `+stage.mark+`;`).MatchString)
			if isShaded {
				shaded.value += width
			}
			if isShaded != wasShaded { // a bin has the worst of its stages
				shaded.slack += width
			}
			wasShaded = isShaded
		}
		a.plotted(c, shaded, a.fact(use, stage.path))
	}
}

func (a *audit) binSeconds(use gjson.Result) float64 {
	const timepoint = 30
	tracks := a.series.Get("traffic.capacities")
	if !tracks.Exists() {
		tracks = a.field(a.series, "capacities")
	}
	return timepoint * a.field(tracks, fmt.Sprintf(`#(title%%"*%s*").timepoints_in_point`, use.Get("sku").Str)).Num
}

func (a *audit) sweep(sweep gjson.Result) {
	c := a.chart("sweep")
	points := a.field(sweep, "points").Array()
	for i, point := range points {
		a.row(a.table(sweepTable), i, point, forecastCells)
		name := point.Get("value").Str
		if figure := point.Get("figure"); figure.Exists() {
			name = words.Decimal(figure.Num, 2)
		}
		at := c.where(" "+regexp.QuoteMeta(name)+"$", "")
		facts := about("sweep", a.facts(point, "finish_seconds", "calls.refused"))
		a.compare(inCharts, at.name, at.values(finishMark), facts[0])
		a.compare(inCharts, at.name, at.values(refusedMark), facts[1])
		a.compared["sweep"] = append(a.compared["sweep"], inTables)
	}
	a.caption(c, about("sweep", a.facts(sweep, "points.0.finish_seconds", "points.@reverse.0.finish_seconds"))...)
	if cliff := sweep.Get("cliff"); cliff.Get("located").Bool() {
		a.sentence("sweep", a.facts(cliff, "below.figure", "above.figure", "below.finish_seconds", "above.finish_seconds")...)
	}
}

// spread checks the finish times of several runs.
func (a *audit) spread() {
	const path = "range.median_finish_seconds"
	if a.field(a.summary, path).Type == gjson.Null {
		return
	}
	median := a.fact(a.summary, path)
	a.sentence("range", a.fact(a.summary, "range.runs"), median)
	c := a.chart("range")
	a.caption(c, median)
	a.plotted(c, c.reaches(shareMark, 50), median)
}

func (a *audit) tuning() {
	s := a.summary
	t := a.table(outcomesTable)
	calls := a.chart("calls")
	for _, side := range []struct{ path, tile, name string }{
		{"baseline", untunedTile, "as written"},
		{"best", tunedTile, "tuned"},
	} {
		forecast := a.field(s, side.path)
		a.tile(side.tile, a.fact(forecast, "finish_seconds"), a.fact(forecast, "calls.refused"))
		a.sentence("best", a.facts(forecast, "finish_seconds", "calls.refused")...)
		a.row(t, t.rowOf(side.name), forecast, forecastCells)
		a.requests(calls.panel(side.name), forecast)
	}
	a.tile(floorTile, a.fact(s, "floor_seconds"))
	if paces := s.Get("map.even").Array(); len(paces) > 0 {
		c := a.chart("pace")
		for i, pace := range paces {
			at := c.where(" "+words.Decimal(s.Get(fmt.Sprint("map.paces.", i)).Num, 0)+"$", "")
			a.compare(inCharts, at.name, at.values(finishMark), a.fact(pace, "finish_seconds"))
			a.compare(inCharts, at.name, at.values(refusedMark), a.fact(pace, "calls.refused"))
		}
		a.compare(inCharts, c.name, c.values("recommended"), a.fact(s, "best.finish_seconds"))
	}
}

func (a *audit) sizing() {
	s := a.summary
	throttling := a.table(skusTable)
	prices := a.table(pricesTable)
	costs := a.chart("cost")
	for i, fit := range a.field(s, "skus").Array() {
		sku := fit.Get("sku").Str
		pay := a.fact(fit, "monthly_cost")
		reserved := a.fact(fit, "monthly_cost_reserved")
		isRecommended := sku == s.Get("recommended").Str
		if isRecommended || i < len(throttling.rows) {
			a.throttling(throttling, i, fit)
		}
		if n := prices.rowOf(sku); isRecommended || n >= 0 {
			a.row(prices, n, fit, priceCells)
		}
		if isRecommended {
			a.sentence("price", pay, reserved)
			a.tile(payTile, pay)
			a.tile(reservedTile, reserved)
			a.tile(growthTile, a.fact(s, "growth_percent"))
		}
		if at := costs.where(" "+sku+"$", ""); isRecommended || len(at.stops) > 0 {
			a.plotted(at, highest(at.values(payMark), dollars), pay)
			a.plotted(at, highest(at.values(reservedMark), dollars), reserved)
			for _, stage := range stages {
				a.plotted(at, highest(at.values(stage.mark), seconds), a.fact(fit, stage.path))
			}
		}
		if isRecommended || a.series.Get(fmt.Sprintf("capacities.#(title==%q)", sku)).Exists() {
			a.capacityChart("capacity-"+strings.ToLower(sku), fit)
		}
	}
	if options := s.Get("options").Array(); len(options) > 1 {
		a.options(options)
	}
}

func (a *audit) options(options []gjson.Result) {
	least := a.fact(options[0], "monthly_cost")
	a.tile(cheapestTile, least)
	if options[0].Get("kind").Str != "fixed" {
		a.sentence("cheapest", least)
	}
	for i, option := range options {
		a.row(a.table(optionsTable), i, option, optionCells)
	}
}

func (a *audit) explanation() {
	s := a.summary
	a.tile(sentTile, a.fact(s, "calls.sent"))
	a.tile(refusedTile, a.fact(s, "calls.refused"))
	a.requests(a.chart("calls"), s)
	a.traffic(a.field(s, "traffic"), "identity", "operation")
	if s.Get("command").Str == "probe" {
		return
	}
	a.sentence("refusals", a.facts(s, "calls.sent", "calls.refused")...)
	if lost := a.fact(s, "lost_seconds"); lost.value > 0 {
		a.tile(lostTile, lost)
		a.sentence("refusals", lost)
	}
	for i, burst := range s.Get("bursts").Array() {
		a.row(a.table(burstsTable), i, burst, burstCells)
		if i == 0 {
			a.sentence("bursts", a.facts(burst, "calls", "refused")...)
			a.caption(a.chart("close-up"), a.facts(burst, "calls", "refused")...)
		}
	}
}

func (a *audit) incidents() {
	peak := a.fact(a.summary, "peak.percent")
	a.tile(peakTile, peak)
	c := a.chart("incidents")
	a.plotted(c, highest(c.values(`next (?:10 minutes|60 minutes|24 hours), \w+`), percent), peak)
}

func (a *audit) comparison() {
	calls := a.chart("calls")
	runs := a.field(a.summary, "runs").Array()
	for i, run := range runs {
		a.row(a.table(runsTable), i, run, forecastCells)
		a.requests(calls.panel(run.Get("name").Str), run)
	}
	if len(a.said("margin")) > 0 && len(runs) == 2 {
		for _, path := range []string{"finish_seconds", "calls.refused"} {
			if both := a.facts(a.summary, "runs.0."+path, "runs.1."+path); both[0].value != both[1].value {
				a.sentence("margin", both...)
			}
		}
	}
}
