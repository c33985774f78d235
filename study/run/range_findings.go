package run

import (
	"tensile/internal/words"
	"tensile/study/finding"
)

func (p *teller) sayRange() {
	r := p.Range
	if r == nil {
		return
	}
	p.Say(finding.Answer, "range", "Of %s, %s.%s", words.Count(r.Runs, "run"), r.Words(), r.riskWords())
	if a := r.Advised; a != nil {
		p.Say(finding.Answer, "range-advised", "With the first advice below, %s.%s", a.Words(), a.riskWords())
	}
	p.Say(finding.Answer, "range-shown",
		"The runs differ by chance, in how long things take and when quota windows open. "+
			"The rest of this report is of one of them (seed %d).", p.Seed)
}

// riskWords gives the chances of a missed deadline and of a failure, in sentences that follow another.
func (r *Range) riskWords() (text string) {
	if r.MissedPercent != nil {
		text = " The chance of missing the deadline is " + words.Percent(*r.MissedPercent) + "."
	}
	if r.FailedPercent > 0 {
		text += " Calls fail in " + words.Percent(r.FailedPercent) + " of the runs."
	}
	return text
}

// Words tells, as a clause, how many of the runs finish and when.
func (r *Range) Words() string {
	var clauses []string
	if r.StoppedPercent > 0 {
		clauses = append(clauses, words.Percent(r.StoppedPercent)+" stop early with work left")
	}
	if r.Median != nil {
		clauses = append(clauses, "50% finish within "+r.Median.String())
	}
	switch {
	case r.P95 != nil:
		clauses = append(clauses, "95% within "+r.P95.String())
	case r.Median == nil && len(r.Percentiles) > 0:
		clauses = append(clauses, "the quickest of the rest finishes in "+r.Percentiles[0].String())
	}
	return words.List(clauses, "and")
}
