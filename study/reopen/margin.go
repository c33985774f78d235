package reopen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tensile/analysis"
	"tensile/internal/words"
	"tensile/study/finding"
)

// byOutcome puts first the run that gets the most work done soonest, with the fewest refusals.
func byOutcome(a, b Compared) int {
	return cmp.Or(
		cmp.Compare(b.CompletedPercent, a.CompletedPercent),
		cmp.Compare(a.Finish, b.Finish),
		cmp.Compare(a.Calls.Refused, b.Calls.Refused),
	)
}

// rank sorts runs by outcome, except that one which is nearly as soon with fewer refusals comes first.
func rank(runs []Compared) (ranked []Compared, isSoonest bool) {
	ranked = slices.SortedStableFunc(slices.Values(runs), byOutcome)
	soonest := ranked[0]
	near := slices.IndexFunc(ranked, func(r Compared) bool {
		return r.CompletedPercent < soonest.CompletedPercent || !analysis.IsNearlyAsSoon(r.Finish, soonest.Finish)
	})
	if near < 0 {
		near = len(ranked)
	}
	slices.SortStableFunc(ranked[:near], func(a, b Compared) int { return cmp.Compare(a.Calls.Refused, b.Calls.Refused) })
	return ranked, ranked[0].Finish == soonest.Finish
}

// equals reports whether two runs agree in every figure that a margin is given for.
func (r *Compared) equals(other *Compared) bool {
	return byOutcome(*r, *other) == 0 && r.Latency.Median == other.Latency.Median && r.Latency.P95 == other.Latency.P95
}

// sayOutcome tells which run is best, and by how much. Of two runs, the second is held against the first.
func (c *Comparison) sayOutcome() {
	ranked, isSoonest := rank(c.Runs)
	best := &ranked[0]
	var leaders []string
	for _, r := range ranked {
		if byOutcome(r, *best) == 0 {
			leaders = append(leaders, r.Name)
		}
	}
	names := words.List(leaders, "and")
	outcome := fmt.Sprintf("%s of the work in %s, with %s",
		words.Percent(best.CompletedPercent), best.Finish, finding.OrNone(best.Calls.Refused, "refusal"))
	switch {
	case !slices.ContainsFunc(ranked, func(r Compared) bool { return !r.equals(best) }):
		c.Findings.Say(finding.Answer, "comparison",
			"The runs %s are equal in time, refusals and response times: each does %s.", names, outcome)
		return
	case !c.Expectations.Met(): // a run that has regressed wins nothing
	case len(leaders) > 1:
		c.Findings.Say(finding.Answer, "comparison", "Of %d runs, %s tie for the best: each does %s.",
			len(ranked), names, outcome)
	case !isSoonest:
		c.Findings.Say(finding.Answer, "comparison",
			"Of %d runs, %s does best: it does %s (%s), and no run is more than %s faster.", len(ranked), names,
			outcome, best.Source.Label(), words.Percent(100*analysis.Leeway))
	default:
		c.Findings.Say(finding.Answer, "comparison",
			"Of %d runs, %s gets the most work done soonest: in %s (%s), with %s.", len(ranked), names,
			best.Finish, best.Source.Label(), finding.OrNone(best.Calls.Refused, "refusal"))
	}
	switch {
	case len(c.Runs) == 2:
		c.sayMargin(&c.Runs[1], &c.Runs[0])
	case len(leaders) < len(ranked):
		c.sayMargin(best, &ranked[len(leaders)])
	}
}

func (c *Comparison) sayMargin(r, other *Compared) {
	clauses := []string{
		"ends " + timeMargin(r.Finish, other.Finish, "sooner", "later", "at the same time"),
		"has " + refusalMargin(r.Calls.Refused, other.Calls.Refused),
	}
	if r.CompletedPercent != other.CompletedPercent {
		clauses = append(clauses, fmt.Sprintf("does %s of its work (against %s)",
			words.Percent(r.CompletedPercent), words.Percent(other.CompletedPercent)))
	}
	sentences := []string{fmt.Sprintf("Against %s, %s %s.", other.Name, r.Name, words.List(clauses, "and"))}
	if r.IsTimed() && other.IsTimed() {
		sentences = append(sentences, fmt.Sprintf("Its median response time is %s, and its 95th percentile %s.",
			timeMargin(r.Latency.Median, other.Latency.Median, "shorter", "longer", "the same"),
			timeMargin(r.Latency.P95, other.Latency.P95, "shorter", "longer", "the same")))
	}
	c.Findings.Say(finding.Answer, "margin", "%s", strings.Join(sentences, " "))
}

// timeMargin writes a difference as in "2m sooner (3m against 5m)".
func timeMargin(own, other analysis.Seconds, less, more, same string) string {
	switch {
	case own < other:
		return fmt.Sprintf("%s %s (%s against %s)", other-own, less, own, other)
	case own > other:
		return fmt.Sprintf("%s %s (%s against %s)", own-other, more, own, other)
	}
	return fmt.Sprintf("%s (%s)", same, own)
}

func refusalMargin(own, other int) string {
	both := fmt.Sprintf(" (%s against %s)", words.Number(own), words.Number(other))
	switch {
	case own < other:
		return words.Count(other-own, "fewer refusal") + both
	case own > other:
		return words.Count(own-other, "more refusal") + both
	case own == 0:
		return "no refusals either"
	}
	return "as many refusals (" + words.Number(own) + ")"
}
