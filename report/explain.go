package report

import (
	"path/filepath"
	"slices"
	"time"

	"tensile/analysis"
	"tensile/analysis/infer"
	"tensile/fabric"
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
	p.tile("Requests", words.Number(x.Calls.Sent),
		"for "+words.Count(x.Logical, "call")+"; the rest are retries, polls and further pages")
	if x.Logical == x.Calls.Sent {
		p.Tiles[0].Note = x.Source.Label()
	}
	refused := words.Percent(analysis.Percent(x.Calls.Refused, x.Calls.Sent)) + " of the requests"
	if x.Suspected > 0 {
		refused = "and " + words.Number(x.Suspected) + " suspected"
	}
	p.tile("Refused", words.Number(x.Calls.Refused), refused)
	if x.Lost > 0 && x.Command != "probe" {
		p.tile("Lost to waiting", x.Lost.String(), "between a refusal and its retry")
	}
	p.addRecordedTraffic(x)
	if x.Command != "probe" { // whose one burst is its own doing
		p.addBursts(x.Bursts)
	}
	p.addInferred(x.Limits)
	p.addVerdict(x.Verdict)
	p.addWaste(x.Waste)
	refusals := p.table("The first refusals", labels("Time (UTC)", "Operation", "Identity", "Error code", "Limit"),
		figures("Told to wait"))
	for _, r := range x.Refusals {
		refusals.Add(r.At.Format(time.DateTime), r.Operation, r.Identity, r.Code, limitName(r.Limit), r.Wait.String())
	}
	p.addRecordedParts("identity", x.Metrics.Identities)
	p.addRecordedParts("operation", x.Metrics.Operations)
	files := p.table("Recordings", labels("File", "Format"), figures("Requests"))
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
		title := "The worst burst"
		if x.Command == "probe" {
			title = "The probe's requests"
		}
		p.addBurstCloseUp(title, &x.Bursts[0], x.Charts.CloseUp, hasRealTimes)
	}
	traffic := *x.Charts.Traffic
	traffic.Quotas = traffic.Quotas[:min(len(traffic.Quotas), mostQuotas)]
	p.addTraffic(x.Source, study.Timeline{Traffic: &traffic}, x.Metrics, 0)
	// A recording has no plan whose work could be completed.
	p.Charts = slices.DeleteFunc(p.Charts, func(c chart.Chart) bool { return c.Name == "work" })
	if i := slices.IndexFunc(p.Charts, func(c chart.Chart) bool { return c.Name == "calls" }); i >= 0 {
		// The timeline's length is not the recording's, whose idle gaps it cuts.
		p.Charts[i].Alt = outcomeWords(x.Calls) + mergedWords(&traffic, x.Metrics)
		if x.Suspected > 0 {
			p.Charts[i].Alt += " Not drawn: " + words.Count(x.Suspected, "suspected refusal") + " that the log hides."
		}
	}
	if hasRealTimes {
		p.putOnClock(x.Charts.Stretches, seconds(traffic.End()))
	}
}

// outcomeWords accounts for every request.
func outcomeWords(calls analysis.Calls) string {
	parts := []string{words.Number(calls.Accepted) + " accepted", words.Number(calls.Refused) + " refused"}
	if others := calls.Sent - calls.Accepted - calls.Refused; others > 0 {
		parts = append(parts, words.Number(others)+" with another error")
	}
	text := words.Count(calls.Sent, "request") + ": " + words.List(parts, "and") + "."
	if calls.Refused > 0 {
		text += shutOutWords
	}
	return text
}

// limitName names a limit in a table. One operation's own goes by the operation.
func limitName(name string) string {
	if fabric.IsBucket(name) {
		return fabric.LimitTitle(name)
	}
	return name
}

// addRecordedParts lists parts of a recording, the most refused first.
func (p *Page) addRecordedParts(noun string, parts []analysis.Part) {
	t := p.table("By "+noun, labels("Name"),
		figures("Requests", "Refused", "Failed calls", "Polls", "Retries", "Waited to retry")).
		about("The waits of requests that waited at the same time are added up.")
	byRefusals := func(a, b analysis.Part) int { return b.Calls.Refused - a.Calls.Refused }
	for _, part := range slices.SortedStableFunc(slices.Values(parts), byRefusals) {
		t.Add(part.Name, words.Number(part.Calls.Sent), words.Number(part.Calls.Refused),
			words.Number(part.Calls.Failed), words.Number(part.Polls), words.Number(part.Retries), spell(part.Backoff))
	}
}

func (p *Page) addInferred(limits []analysis.Inferred) {
	found := p.table("Limits that the traffic shows", labels("Limit", "Allows", "tensile assumed"),
		figures("Times reached")).
		about("An identity is the user or service principal that sends a request. " +
			"A quota is a limit that many operations share. " +
			"Where nothing was refused, the traffic shows only the least that a limit allows.")
	shapes := p.table("How the limits count requests", labels("Limit", "If it counts in"),
		figures("Refusals explained", "Not explained", "Expected, did not come")).
		about("A window is the time, such as a minute, over which a limit counts requests. " +
			"Each way of counting was checked against every request, and the one with the fewest errors was taken.")
	for _, e := range limits {
		found.Add(limitName(e.Name), finding.Allowed(&e), finding.Assumed(&e), words.Number(e.Windows))
		for _, shape := range infer.Shapes() {
			if b, ok := e.Shapes[shape]; ok {
				shapes.Add(limitName(e.Name)+" ("+e.Rate().Words()+")", finding.ShapeWords(shape),
					words.Number(b.Caught), words.Number(b.Missed), words.Number(b.FalseAlarms))
			}
		}
	}
}

func (p *Page) addWaste(waste []analysis.Waste) {
	t := p.table("Requests that the client could save", labels("What to do"), figures("Requests saved"))
	for _, w := range waste {
		t.Add(finding.Remedy(w), words.Number(w.Calls))
	}
}
