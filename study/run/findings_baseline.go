package run

import (
	"fmt"
	"strings"

	"tensile/analysis/baseline"
	"tensile/internal/words"
	"tensile/study/finding"
)

// Findings names each regression, and what could not be judged.
func (b *Baseline) Findings() (all finding.List) {
	var untimed []string
	none := "No regression"
	for _, c := range b.Subjects {
		subject := subjectWords(c.Subject)
		if regressions := c.With(baseline.Regression); len(regressions) > 0 {
			all.Say(finding.Answer, "regression", "A regression in the %s, against %s: %s.",
				subject, b.Run, changesWords(regressions))
		} else if unclear := c.With(baseline.Unclear); len(unclear) > 0 {
			none = "No clear regression"
			all.Say(finding.Warning, "baseline-unclear", "The %s looks worse than in %s, but noise could explain it: "+
				"%s. Longer runs would tell.", subject, b.Run, changesWords(unclear))
		}
		if !c.IsTimed() {
			untimed = append(untimed, "the "+subject)
		}
	}
	if timed := len(b.Subjects) - len(untimed); timed > 0 && b.Expectations().Met() && b.unmeasured() == nil {
		all.Say(finding.Answer, "baseline", "%s against %s in response times or failures, in the %s that could be compared.",
			none, b.Run, subjectCount(timed))
	}
	if untimed != nil {
		all.Say(finding.Warning, "baseline-unmeasured", "The response times of %s cannot be compared with %s: "+
			"each run needs %d that were not refused.", words.List(untimed, "and"), b.Run, baseline.LeastSamples)
	}
	return all
}

func subjectCount(n int) string {
	if n == 1 {
		return "1 step or operation"
	}
	return words.Number(n) + " steps and operations"
}

func subjectWords(s baseline.Subject) string {
	if s.Kind == baseline.Step {
		return "step " + words.Quote(s.Name)
	}
	return "operation " + s.Name
}

// changesWords writes changes as in "median 200ms to 300ms (+50%), failed 0% to 4%".
func changesWords(changes []baseline.Change) string {
	var clauses []string
	for _, c := range changes {
		clauses = append(clauses, fmt.Sprint(c.Figure, " ", c))
	}
	return strings.Join(clauses, ", ")
}
