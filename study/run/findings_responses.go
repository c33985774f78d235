package run

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"tensile/analysis"
	"tensile/internal/words"
	"tensile/model/capacity"
	"tensile/plans"
	"tensile/study/finding"
)

// sayResponses tells how long calls take, unless that would only repeat a default of the model.
func (p *teller) sayResponses(program *plans.Program) {
	matters := p.Source.IsMeasured() || program.IsLoadTest()
	for _, a := range program.Calls() {
		matters = matters || a.Step.Latency != nil || a.IsInteractive()
	}
	if !matters || p.Timed == 0 {
		return
	}
	subject := "Calls"
	if p.Calls.Refused > 0 {
		subject = "Calls that " + p.Tense("are", "were") + " not refused"
	}
	timed := slices.DeleteFunc(slices.Clone(p.Steps), func(s analysis.StepTimes) bool { return s.Timed == 0 })
	isAsked := p.Source.IsMeasured() || program.IsLoadTest()
	p.Say(finding.LevelOf(isAsked && len(timed) == 0), "latency", "%s %s %s.",
		subject, p.Tense("take", "took"), p.timeWords(&p.ResponseTimes))
	if len(timed) == 0 {
		return
	}
	byP95 := func(a, b analysis.StepTimes) int { return cmp.Compare(a.Latency.P95, b.Latency.P95) }
	slowest := slices.MaxFunc(timed, byP95)
	subject = "The step " + words.Quote(slowest.Name)
	if len(timed) > 1 {
		subject = "The slowest step, " + words.Quote(slowest.Name) + ","
	}
	p.Say(finding.Answer, "step", "%s %s %s.", subject, p.Tense("takes", "took"), p.timeWords(&slowest.ResponseTimes))
}

func (p *teller) timeWords(times *analysis.ResponseTimes) string {
	const noticeableWait = analysis.Seconds(50 * time.Millisecond)
	q := times.Latency
	text := fmt.Sprintf("%s at the median, %s or less 95%% of the time, and %s at most", q.Median, q.P95, q.Max)
	if q.Median.String() == q.Max.String() {
		text = fmt.Sprintf("%s at the median and at most", q.Max)
	}
	if wait := times.WorkerWait.P95; wait >= noticeableWait {
		text += fmt.Sprintf(". One in 20 first %s %s or more for a free worker", p.Tense("waits", "waited"), wait)
	}
	return text
}

// sayDelayEvidence tells how far a live run's count of delayed calls can be trusted.
func (p *teller) sayDelayEvidence() {
	if p.DelayEvidence == nil {
		return
	}
	delay := words.Duration(capacity.Delay)
	if p.Delayed > 0 {
		p.Say(finding.Note, "delayed",
			"No response says that it was delayed. A call counts as delayed if it is interactive work that "+
				"succeeded about %s later than is usual for its step, or than the plan assumes. "+
				"The Capacity Metrics app can confirm it.", delay)
	}
	if unclear := p.DelayEvidence.Unclear; unclear > 0 {
		p.Say(finding.Warning, "delayed",
			"%s took %s or more or got no response, and an overloaded capacity cannot be ruled out.",
			words.Count(unclear, "interactive call"), delay)
	}
}

// sayExpectations tells of each expectation that is missed, or that none is.
func (p *teller) sayExpectations() {
	var met []string
	for _, e := range p.Expectations {
		if e.Met {
			met = append(met, e.Title()+" of "+e.Wanted)
		} else {
			p.SayMissed(e)
		}
	}
	// A search has said so already, and a run that is cut short has not put them to the test.
	if met != nil && p.Expectations.Met() && p.Found == nil && !p.CutShort() {
		p.Say(finding.LevelOf(p.Sweep == nil), "met", "The plan's expectations are met: %s.",
			words.List(slices.Compact(met), "and"))
	}
}
