package finding

import (
	"fmt"
	"strings"

	"tensile/analysis"
	"tensile/internal/words"
	"tensile/model/capacity"
	"tensile/model/pricing"
)

// SayCapacities tells how each capacity fared, and what each refusal that is not for a quota means.
func (h *Teller) SayCapacities(f *analysis.Metrics) {
	for _, use := range f.Capacities[:min(len(f.Capacities), analysis.MaxLanes)] {
		if use.First == nil && use.MinutesInSurge == 0 {
			h.sayUnthrottled(LevelOf(!f.OutOfCores()), &use) // a want of cores is then the answer
		} else {
			h.Say(Answer, "capacity", "The capacity %s is overloaded (estimated)%s. %s.%s",
				use.Label(), period(&use), words.Capital(Stages(&use.Throttling)), recovery(&use))
		}
		h.sayCourse(&use)
		if use.RefreshesQueued > 0 {
			h.Say(Answer, "refreshes", "%s refreshes %s at a time, so %s had to wait, for up to %s (estimated).",
				use.Label(), words.Count(use.SKU.Refreshes, "model"), words.Number(use.RefreshesQueued),
				use.LongestRefreshWait)
		}
		if use.OverageCUHours > 0 {
			h.Say(Warning, "overage",
				"Instead of throttling, %s bills %s CU-hours of overage, which is %s at three times the list price.",
				use.Label(), words.Decimal(use.OverageCUHours, 2),
				words.Dollars(pricing.OverageCost(use.OverageCUHours, pricing.ListPrice)))
		}
		if use.OnDemandCUHours > 0 {
			h.Say(Detail, "on-demand", "Beside %s, Spark bills %s CU-hours on demand, which is %s at the list price.",
				use.Label(), words.Decimal(use.OnDemandCUHours, 2), words.Dollars(use.OnDemandCUHours*pricing.ListPrice))
		}
		if use.PausedCUHours > 0 {
			h.Say(Detail, "paused", "Pausing %s bills %s CU-hours at once.",
				use.Label(), words.Decimal(use.PausedCUHours, 2))
		}
	}
	if f.Delayed > 0 {
		// A modelled capacity's own sentence says that work is delayed.
		h.Say(LevelOf(len(f.Capacities) == 0), "delayed", "The capacity %s %s by %s each.",
			h.Tense("delays", "delayed"), words.Count(f.Delayed, "call"), words.Duration(capacity.Delay))
	}
	if f.Overloaded() {
		h.Say(Detail, "capacity",
			"An overloaded capacity answers CapacityLimitExceeded. That comes from compute and not from the rate "+
				"of calls, so waiting a minute does not help, and retries must back off exponentially. "+
				"The Capacity Metrics app shows the heavy items, and `tensile size` finds the SKU.")
	}
	if f.OutOfCores() {
		h.Say(Detail, "spark",
			"A 430 means that the capacity's Spark cores are all in use, and slower API calls change nothing.")
	}
	if len(f.Capacities) > 0 {
		h.SayEstimate()
	}
}

func (h *Teller) sayUnthrottled(level Level, use *analysis.CapacityUse) {
	why := "at its busiest it is " + words.Percent(max(use.Peak10m, use.Peak60m, use.Peak24h)) + " of the way there"
	if use.OverageCUHours > 0 {
		why = "it runs out of compute, but bills overage instead"
	}
	h.Say(level, "capacity", "The capacity %s is not throttled in this run (estimated): %s.", use.Label(), why)
	h.Say(Detail, "capacity-peaks",
		"Fabric throttles once the compute of the next 10 minutes, hour or day is all spoken for. "+
			"On %s those shares peak at %s, %s and %s.",
		use.Label(), words.Percent(use.Peak10m), words.Percent(use.Peak60m), words.Percent(use.Peak24h))
}

// onsetWords say what a capacity starts to do in each stage.
var onsetWords = map[capacity.Stage]string{
	capacity.Delaying:             "delay interactive work",
	capacity.RejectingInteractive: "reject interactive work",
	capacity.RejectingAll:         "reject all work",
}

// sayCourse tells when each stage began, and what was done to the capacity.
func (h *Teller) sayCourse(use *analysis.CapacityUse) {
	const mostChanges = 3
	var stages, changes, sentences []string
	if len(use.Onsets) > 1 { // the answer has the time of the first
		for _, onset := range use.Onsets {
			stages = append(stages, fmt.Sprintf("to %s at %s", onsetWords[onset.Stage], onset.At))
		}
	}
	for _, change := range use.Changes[:min(len(use.Changes), mostChanges)] {
		changes = append(changes, fmt.Sprintf("%s at %s", change.Label(), change.At))
	}
	if more := len(use.Changes) - mostChanges; more > 0 {
		changes = append(changes, "changed "+words.Count(more, "more time"))
	}
	subject := use.Label()
	if stages != nil {
		sentences = append(sentences,
			fmt.Sprintf("%s %s %s.", subject, h.Tense("begins", "began"), words.List(stages, "and")))
		subject = "It"
	}
	if changes != nil {
		sentences = append(sentences, fmt.Sprintf("%s %s %s.", subject, h.Tense("is", "was"), words.List(changes, "and")))
	}
	if sentences != nil {
		h.Say(Detail, "capacity-course", "%s", strings.Join(sentences, " "))
	}
}

// SayEstimate tells how far capacity figures can be trusted.
func (h *Teller) SayEstimate() {
	h.Say(Note, "estimate",
		"Capacity figures are estimates: the rules match a real capacity under light load, "+
			"but how it is overloaded follows Microsoft's documentation only.")
	h.Say(Note, "estimate-cost", "If the work costs more compute than is assumed, the capacity is overloaded sooner.")
}

// Stages tells how long each stage lasts.
func Stages(t *analysis.Throttling) string {
	var clauses []string
	for _, stage := range []struct {
		minutes float64
		what    string
	}{
		{t.MinutesDelayed, "interactive work is delayed"},
		{t.MinutesInteractiveRejected, "interactive work is rejected"},
		{t.MinutesAllRejected, "all work is rejected"},
		{t.MinutesInSurge, "surge protection rejects background work"},
	} {
		if stage.minutes > 0 {
			clauses = append(clauses, stage.what+" for "+words.Minutes(stage.minutes))
		}
	}
	return words.List(clauses, "and")
}

// period tells from when a capacity is throttled, until when, and whether a change to it ends that.
func period(use *analysis.CapacityUse) string {
	if use.First == nil {
		return ""
	}
	text := " from " + use.First.String()
	if use.Until == 0 || use.Recovery > 0 {
		return text
	}
	text += " until " + use.Until.String()
	for _, change := range use.Changes {
		if change.At <= use.Until && use.Until-change.At <= analysis.Seconds(capacity.Timepoint) {
			return text + ", when it is " + change.Label()
		}
	}
	return text
}

func recovery(u *analysis.CapacityUse) string {
	switch {
	case u.Endless:
		return " It never recovers, since its steady background load alone is more than it supplies."
	case u.Recovery > 0:
		return fmt.Sprintf(" With no more work, it recovers %s after the end.", u.Recovery)
	}
	return ""
}
