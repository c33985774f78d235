package run

import (
	"fmt"
	"strings"

	"tensile/analysis"
	"tensile/internal/words"
	"tensile/study/finding"
)

// findings gives the value that was found, and what breaks just above it.
func (s *search) findings() (all finding.List) {
	b, t := s.bracket, s.answer()
	aim := "the plan's expectations hold"
	if t.isDefault {
		aim = "nothing is refused, failed or delayed"
	}
	if t.strain != nil {
		aim += " and " + t.strain.Capacity + " keeps up"
	}
	switch shown := s.setting(s.shown()); {
	case b.low == 0:
		all.Say(finding.Answer, "found",
			"There is no value of %s, from %s down, at which %s (predicted). The figures are those of %s. "+
				"If a larger one might do, start from it with --set.", s.variable, s.text(s.start), aim, shown)
	case b.high == 0:
		all.Say(finding.Answer, "found",
			"No value of %s was found that breaks the plan: at every one that was tried, up to %s, %s (predicted).",
			s.variable, shown, aim)
	case b.unbounded:
		all.Say(finding.Answer, "found",
			"No value of %s was found that breaks the plan: at every one that was tried, up to %s, %s (predicted). "+
				"%s cannot be predicted: %v.", s.variable, shown, aim, s.setting(b.high), s.trials[b.high].refusal)
	default:
		all.Say(finding.Answer, "found", "%s is the largest value at which %s (predicted).", shown, aim)
		all.Say(finding.Answer, "breaks", "At %s, %s.", s.setting(b.high), s.trials[b.high].misses())
	}
	if t.strain != nil {
		all.Say(finding.Note, "sustained",
			"The plan's busiest load is taken to go on, since a short test would flatter a capacity: at %s it is %s "+
				"of %s. No headroom is added, where `tensile size` adds 20%% unless it is given `--headroom 0`.",
			s.setting(s.shown()), words.Percent(t.strain.Percent()), t.strain.Capacity)
	}
	if t.plan.Expect.HasLatency() {
		all.Say(finding.Note, "found", "In a prediction, response times do not grow with the load until a capacity "+
			"delays them. Real ones may grow sooner, which only a live test shows.")
	}
	all.Add(t.notes...)
	return all
}

// misses says what a trial missed, and which limit refused it.
func (t *trial) misses() string {
	var clauses []string
	for _, use := range t.figures.Limits {
		if use.Refused > 0 && use.Name != analysis.CapacityLimit {
			clauses = append(clauses, use.Label()+" refuses "+words.Count(use.Refused, "request"))
		}
	}
	for _, e := range t.expectations {
		switch {
		case e.Met:
		case e.Name == sustained:
			clauses = append(clauses, fmt.Sprintf(
				"the busiest load is %s of what %s supplies, so if it goes on, it is throttled in the end",
				e.Got, t.strain.Capacity))
		default:
			clauses = append(clauses, fmt.Sprintf("%s is missed (wanted %s, got %s)", e.Label(), e.Wanted, e.Outcome()))
		}
	}
	return strings.Join(clauses, "; ")
}
