package finding

import (
	"fmt"
	"time"

	"tensile/analysis"
	"tensile/fabric"
	"tensile/internal/words"
)

// SayLimits tells which limits refused calls and what that cost, or how near the nearest came.
func (h *Teller) SayLimits(f *analysis.Metrics) {
	const most = 3
	if f.Calls.Refused == 0 {
		text := fmt.Sprintf("Nothing %s refused in %s", h.Tense("is", "was"), words.Count(f.Calls.Sent, "attempt"))
		if busiest := f.Busiest(); busiest != nil {
			text += fmt.Sprintf("; the nearest limit, %s, %s %s",
				busiest.Label(), h.Tense("peaks at", "peaked at"), words.Percent(busiest.PeakPercent))
		}
		h.Say(Answer, "limit", "%s.", text)
	}
	for _, use := range f.Limits[:min(len(f.Limits), most)] {
		if use.Refused == 0 {
			continue
		}
		text := fmt.Sprintf("%s %s %s of %s",
			use.Label(), h.Tense("refuses", "refused"), words.Number(use.Refused), words.Count(f.Calls.Sent, "attempt"))
		if use.Lost > 0 {
			text += fmt.Sprintf(" and %s %s of waiting", h.Tense("costs", "cost"), use.Lost)
		}
		h.Say(Answer, "limit", "%s.", text)
	}
	for _, use := range f.Limits {
		if use.Limit != nil && use.Limit.Scope == fabric.PerTenant && use.Full > analysis.Seconds(time.Minute) {
			h.Say(Warning, "tenant",
				"%s is shared by the whole tenant, so every other caller is shut out for %s. "+
					"Another identity would not help.", use.Label(), use.Full)
			break
		}
	}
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
			words.Count(errors, "attempt"), h.Tense("end", "ended"), words.List(causes, "and"))
	}
	if f.Deduplicated > 0 {
		h.Say(Warning, "deduplicated",
			"Fabric %s %s as duplicates of one that %s still running. Those count neither as done nor as failed.",
			h.Tense("skips", "skipped"), words.Count(f.Deduplicated, "job"), h.Tense("is", "was"))
	}
	if f.LongestQueue > analysis.Seconds(time.Second) {
		h.Say(Warning, "backlog",
			"Work arrives faster than the workers finish it: an arrival %s up to %s in the backlog.", h.Tense("waits",
				"waited"), f.LongestQueue)
	}
	if f.Lag.P99 > noticeableLag {
		h.Say(Warning, "lag",
			"This machine sent some calls late (by %s at the 99th percentile), "+
				"so the service saw gentler bursts than planned.", f.Lag.P99)
	}
	if f.Polls+f.Retries > 0 {
		share := func(n int) string { return words.Percent(analysis.Percent(n, f.Calls.Sent)) }
		h.Say(Note, "overhead", "Of all attempts, %s %s polls and %s retries.",
			share(f.Polls), h.Tense("are", "were"), share(f.Retries))
	}
}

// SayHarness tells what agreement with the simulator is worth.
func (h *Teller) SayHarness() {
	h.Say(Note, "source",
		"The simulator runs the same model as the prediction, so their agreement checks the harness and proves "+
			"nothing about Fabric. The evidence about Fabric is the model's back-test on real recordings.")
}

// FloorCause names what sets the floor.
func FloorCause(f *analysis.Metrics) string {
	if f.FloorLimit == "" {
		return "the plan's own order and latency"
	}
	return "the limit on " + f.FloorLimit
}
