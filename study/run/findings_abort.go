package run

import (
	"fmt"

	"tensile/analysis"
	"tensile/internal/words"
	"tensile/study/finding"
)

// sayAbort tells at what load the run broke.
func (p *teller) sayAbort() {
	a := p.Abort
	if a == nil {
		return
	}
	where := "after " + a.Broke.String()
	if load := a.Load().String(); load != "" {
		where = "at " + load + ", " + where
	}
	p.Say(finding.Answer, "abort", "%s %s (%s): %s wanted %s, and got %s.",
		p.Tense("Breaks", "Broke"), where, p.Source.Label(), a.Label(), a.Wanted, a.Got)
}

// abortWords sums up, for a notice, a prediction that aborts and one of the whole plan.
func abortWords(aborted, whole *analysis.Metrics) string {
	return fmt.Sprintf("The prediction is an abort after %s, for %s. Without one, the plan sends about %s in %s.",
		aborted.Finish, aborted.Abort.Label(), words.Count(whole.Calls.Sent, "call"), whole.Finish)
}
