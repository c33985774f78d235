package finding

import (
	"fmt"
	"time"

	"tensile/analysis"
	"tensile/fabric"
	"tensile/internal/words"
)

// SayLimits tells which limits refused calls, when and at what cost, or how near the nearest came.
func (h *Teller) SayLimits(f *analysis.Metrics) {
	const most = 3
	if f.Calls.Refused == 0 {
		h.sayNoneRefused(f)
	}
	level := Answer
	for _, use := range f.Limits[:min(len(f.Limits), most)] {
		if use.Refused > 0 {
			h.Say(level, "limit", "%s", h.RefusalWords(&use, f, level == Answer))
			level = Detail
		}
	}
	for _, use := range f.Limits {
		if use.Limit != nil && use.Limit.Scope == fabric.PerTenant && use.Full > analysis.Seconds(time.Minute) {
			h.Say(Warning, "tenant",
				"%s is shared by the whole tenant, so every other caller is shut out for %s. "+
					"Another identity would not help.", words.Capital(use.Label()), use.Full)
			break
		}
	}
}

func (h *Teller) sayNoneRefused(f *analysis.Metrics) {
	text := fmt.Sprintf("Nothing %s refused in %s.", h.Tense("is", "was"), words.Count(f.Calls.Sent, "request"))
	if busiest := f.Busiest(); busiest != nil {
		text += fmt.Sprintf(" %s %s nearest, at %s.",
			words.Capital(busiest.Label()), h.Tense("comes", "came"), words.Percent(busiest.PeakPercent))
	}
	h.Say(Answer, "limit", "%s", text)
}

// RefusalWords tells what one limit refused. The one that leads accounts for the other limits' refusals too.
func (h *Teller) RefusalWords(use *analysis.LimitUse, f *analysis.Metrics, leads bool) string {
	subject, how := use.Label(), ""
	if use.Limit != nil {
		subject = analysis.LimitTitle(use.Name) + ", " + use.Limit.Terms() + ","
		if use.Limit.Kind == fabric.Windowed {
			how = " with a 429"
		}
	}
	text := fmt.Sprintf("%s %s %s of %s%s%s.", words.Capital(subject), h.Tense("refuses", "refused"),
		words.Number(use.Refused), words.Count(f.Calls.Sent, "request"), how, when(use))
	if use.Lost > 0 {
		text += fmt.Sprintf(" That %s %s of waiting.", h.Tense("costs", "cost"), use.Lost)
	}
	if others := f.Calls.Refused - use.Refused; leads && others > 0 {
		text += fmt.Sprintf(" Other limits %s %s more.", h.Tense("refuse", "refused"), words.Number(others))
	}
	return text
}

// when places a limit's refusals in the run.
func when(use *analysis.LimitUse) string {
	const moment = analysis.Seconds(time.Second)
	switch {
	case use.Last < moment:
		return ", in the first second"
	case use.First.String() == use.Last.String():
		return fmt.Sprintf(", %s into the run", use.First)
	}
	return fmt.Sprintf(", between %s and %s into the run", use.First, use.Last)
}

// SayTrouble tells of errors, backlog, lag, and quota that went on polls and retries.
func (h *Teller) SayTrouble(f *analysis.Metrics) {
	const noticeableLag = analysis.Seconds(50 * time.Millisecond)
	if causes := analysis.Commonest(f.ErrorsByCause); len(causes) > 0 {
		for i, cause := range causes {
			causes[i] = fmt.Sprintf("%s (%s)", cause, words.Number(f.ErrorsByCause[cause]))
		}
		errors := f.Calls.Sent - f.Calls.Accepted - f.Calls.Refused
		h.Say(Warning, "errors", "%s %s in an error other than throttling: %s.",
			words.Count(errors, "request"), h.Tense("end", "ended"), words.List(causes, "and"))
	}
	if f.Deduplicated > 0 {
		h.Say(Warning, "deduplicated",
			"Fabric %s %s as duplicates of one that %s still running. Those count neither as done nor as failed.",
			h.Tense("skips", "skipped"), words.Count(f.Deduplicated, "job"), h.Tense("is", "was"))
	}
	if f.LongestQueue > analysis.Seconds(time.Second) {
		h.Say(Warning, "backlog",
			"Work arrives faster than the workers finish it: some of it %s up to %s for a free worker.",
			h.Tense("waits", "waited"), f.LongestQueue)
	}
	if f.Lag.P99 > noticeableLag {
		h.Say(Warning, "lag",
			"This machine sent 1 request in 100 late by %s or more, "+
				"so the service saw gentler bursts than planned.", f.Lag.P99)
	}
	if f.Polls+f.Retries > 0 {
		share := func(n int) string { return words.Percent(analysis.Percent(n, f.Calls.Sent)) }
		h.Say(Detail, "overhead", "Of all requests, %s %s polls for running work and %s retries.",
			share(f.Polls), h.Tense("are", "were"), share(f.Retries))
	}
}

// SaySimulated tells what a run on the simulator is worth.
func (h *Teller) SaySimulated() {
	h.Say(Note, "source",
		"This ran on tensile's simulator of Fabric, so it is only as true as the limits and costs that were assumed.")
}

// FloorCause names what sets the floor.
func FloorCause(f *analysis.Metrics) string {
	if f.FloorLimit == "" {
		return "the plan's own waits and response times"
	}
	return analysis.LimitTitle(f.FloorLimit)
}
