package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"tensile/analysis"
	"tensile/analysis/infer"
	"tensile/internal/words"
	"tensile/report/chart"
	"tensile/study"
	"tensile/study/explain"
	"tensile/study/finding"
	"tensile/trace"
)

func (p *Page) addExplanation(x *explain.Summary) {
	if x.Metrics == nil {
		return
	}
	p.tile("Calls", words.Number(x.Calls.Sent), words.Number(x.Logical)+" without retries, polls and further pages")
	p.tile("Refused", words.Number(x.Calls.Refused), x.Source.Label())
	p.tile("Lost to waiting", x.Lost.String(), "after refusals")
	p.tile("Refusals explained", words.Number(x.Backtest.Caught),
		fmt.Sprintf("%s not explained; %s expected that did not come",
			words.Number(x.Backtest.Missed), words.Number(x.Backtest.FalseAlarms)))
	p.addRecordedTraffic(x)
	if x.Command != "probe" { // whose one burst is its own doing
		p.addBursts(x.Bursts)
	}
	p.addInferred(x.Limits)
	p.addVerdict(x.Verdict)
	p.addWaste(x.Waste)
	refusals := p.table("The first refusals", labels("Time (UTC)", "Operation", "Identity", "Code", "Limit"),
		figures("Retry-After"))
	for _, r := range x.Refusals {
		refusals.Add(r.At.Format(time.DateTime), r.Operation, r.Identity, r.Code, r.Limit, r.Wait.String())
	}
	p.addRecordedParts("identity", x.Metrics.Identities)
	p.addRecordedParts("operation", x.Metrics.Operations)
	files := p.table("Recordings", labels("File", "Format"), figures("Calls"))
	for _, file := range x.Files {
		files.Add(filepath.Base(file.Name), string(file.Format), words.Number(file.Calls))
	}
}

// addRecordedTraffic draws the worst burst, and then the whole recording with the limits that cost the most.
func (p *Page) addRecordedTraffic(x *explain.Summary) {
	const mostQuotas = 3
	if x.Charts.Traffic == nil {
		return
	}
	// The embedded simulator skips its waits, so a probe of it has no times of day.
	hasRealTimes := x.Command != "probe" || x.Source != trace.FromSimulator
	if x.Charts.CloseUp != nil && len(x.Bursts) > 0 {
		p.addBurstCloseUp(&x.Bursts[0], x.Charts.CloseUp, hasRealTimes)
	}
	traffic := *x.Charts.Traffic
	traffic.Quotas = traffic.Quotas[:min(len(traffic.Quotas), mostQuotas)]
	p.addTraffic(x.Source, study.Timeline{Traffic: &traffic}, x.Metrics, 0)
	// A recording has no plan whose work could be completed.
	p.Charts = slices.DeleteFunc(p.Charts, func(c chart.Chart) bool { return c.Name == "work" })
	if i := slices.IndexFunc(p.Charts, func(c chart.Chart) bool { return c.Name == "calls" }); i >= 0 {
		// The timeline's length is not the recording's, whose idle gaps it cuts.
		p.Charts[i].Alt = fmt.Sprintf("Of %s, %s were accepted and %s refused.",
			words.Count(x.Calls.Sent, "call"), words.Number(x.Calls.Accepted), words.Number(x.Calls.Refused))
		p.Charts[i].Alt += mergedWords(&traffic, x.Metrics)
	}
	if hasRealTimes {
		p.putOnClock(x.Charts.Stretches, seconds(traffic.End()))
	}
}

// addRecordedParts lists parts of a recording, the most refused first.
func (p *Page) addRecordedParts(noun string, parts []analysis.Part) {
	t := p.table("By "+noun, labels("Name"), figures("Sent", "Refused", "Failed", "Polls", "Retries", "Waited to retry"))
	byRefusals := func(a, b analysis.Part) int { return b.Calls.Refused - a.Calls.Refused }
	for _, part := range slices.SortedStableFunc(slices.Values(parts), byRefusals) {
		t.Add(part.Name, words.Number(part.Calls.Sent), words.Number(part.Calls.Refused),
			words.Number(part.Calls.Failed), words.Number(part.Polls), words.Number(part.Retries), spell(part.Backoff))
	}
}

func (p *Page) addInferred(limits []analysis.Inferred) {
	backtest := func(b infer.Backtest) []string {
		return []string{words.Number(b.Caught), words.Number(b.Missed), words.Number(b.FalseAlarms)}
	}
	shapes := p.table("How well each way of counting calls explains the refusals", labels("Limit", "Shape"),
		figures("Explained", "Not explained", "Expected, did not come"))
	found := p.table("Limits that the traffic shows", labels("Name", "Allows", "Assumed"), figures("Full windows"))
	for _, e := range limits {
		name := e.Name
		if who := explain.Sharers(name); who != "" {
			name += " (shared by " + who + ")"
		}
		found.Add(name, finding.Allowed(&e), finding.Assumed(&e), words.Number(e.Windows))
		for _, shape := range infer.Shapes() {
			if b, ok := e.Shapes[shape]; ok {
				shapes.Add(append([]string{e.Name + " (" + e.Rate().Words() + ")", string(shape)}, backtest(b)...)...)
			}
		}
	}
}

func (p *Page) addWaste(waste []analysis.Waste) {
	t := p.table("Calls that could go", labels("What happened, and the remedy"), figures("Calls saved"))
	for _, w := range waste {
		t.Add(finding.Remedy(w), words.Number(w.Calls))
	}
}
