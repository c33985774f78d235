package size

import (
	"slices"

	"tensile/analysis"
	"tensile/internal/words"
	"tensile/model/capacity"
	"tensile/plans"
	"tensile/study/finding"
)

// latencyTerms are the response times that the plans expect. A capacity changes them only by throttling,
// so they are judged on a play with no capacity, which stands for any SKU that never throttles.
type latencyTerms struct {
	judged         analysis.Expectations
	overridesDelay bool // of a plan that allows some
}

// add judges one plan's response times, and returns the delays that it leaves room for.
func (t *latencyTerms) add(expect plans.Expect, unthrottled *analysis.Metrics) *plans.Delays {
	if !expect.HasLatency() {
		return expect.DelayedAtMost
	}
	t.judged = append(t.judged, analysis.Judge(expect.OnlyLatency(), unthrottled)...)
	t.overridesDelay = t.overridesDelay || expect.DelayedAtMost != nil && *expect.DelayedAtMost != plans.Delays{}
	return nil
}

// addTo holds a sizing to the terms.
func (t *latencyTerms) addTo(z *Summary) {
	chosen := slices.IndexFunc(z.SKUs, func(f Fit) bool { return f.Fits })
	isDelayed := chosen >= 0 && z.SKUs[chosen].Minutes() > 0
	for _, e := range t.judged {
		switch {
		case !e.Met:
			z.Findings.Say(finding.Answer, "expect", "No SKU meets %s: wanted %s, and with no throttling got %s.",
				e.Label(), e.Wanted, e.Outcome())
		case isDelayed:
			e = e.Unless(z.SKUs[chosen].SKU.Name + " delays some work, as it is allowed to")
			z.Findings.SayMissed(e)
		}
		z.Expectations = append(z.Expectations, e)
	}
	if t.overridesDelay && !isDelayed {
		z.Findings.Say(finding.Note, "latency",
			"A delayed call takes %s longer, so latency_at_most leaves no room for the plan's delayed_at_most. "+
				"`tensile predict` with a smaller capacity shows whether both hold there.",
			words.Duration(capacity.Delay))
	}
}
