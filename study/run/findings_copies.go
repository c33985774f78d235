package run

import (
	"cmp"
	"fmt"
	"slices"

	"tensile/analysis"
	"tensile/internal/words"
	"tensile/study/finding"
	"tensile/trace"
)

// sayCopies tells when the copies end, and names the worst that failed and the last that did not.
func (p *teller) sayCopies() {
	copies := p.WorstCopies()
	first := slices.MinFunc(copies, byFinish)
	last := slices.MaxFunc(copies, byFinish)
	failing := 0
	for _, c := range copies {
		if c.HasFailed() {
			failing++
		}
	}
	p.Say(finding.Detail, "copies", "The %d copies that run side by side %s between %s and %s, with a failure in %s of them.",
		len(copies), p.Tense("end", "ended"), first.Finish, last.Finish, words.Number(failing))
	if failing > 0 {
		worst := &copies[0]
		p.Say(finding.Answer, "failed-copy", "Of the %d copies, number %d of %s %s worst, with %s of its work done: %s.",
			len(copies), worst.Copy, words.Quote(worst.Flow),
			p.Tense("fares", "fared"), words.Percent(worst.CompletedPercent), WhyFailed(worst))
	}
	if !last.HasFailed() && last.Finish > first.Finish {
		p.Say(finding.LevelOf(failing == 0), "last-copy", "Of the %d copies, number %d of %s %s last, at %s: %s.",
			len(copies), last.Copy, words.Quote(last.Flow), p.Tense("ends", "ended"), last.Finish, whyLate(&last))
	}
}

func byFinish(a, b analysis.Copy) int { return cmp.Compare(a.Finish, b.Finish) }

// WhyFailed words the cause of a copy's failure as a clause. It is empty if the copy did not fail.
func WhyFailed(c *analysis.Copy) string {
	f := c.FirstFailure
	switch {
	case f == nil && c.Stopped == trace.NotHalted && c.Calls.Failed > 0:
		return words.Count(c.Calls.Failed, "call") + " failed"
	case f == nil:
		return c.Stopped.String()
	}
	what := "on"
	if f.Polling {
		what = "polling"
	}
	text := fmt.Sprintf("at %s the client gave up %s %s", f.At, what, f.Operation)
	if f.Response != "" {
		text += " (" + f.Response + ")"
	}
	text += " because " + failureWords[f.Cause]
	if c.Stopped != trace.NotHalted && c.Stopped != trace.OnFailure {
		text += ", and later " + c.Stopped.String()
	}
	return text
}

// whyLate lists what a copy's time went on.
func whyLate(c *analysis.Copy) string {
	var clauses []string
	if c.Began > 0 {
		clauses = append(clauses, "began at "+c.Began.String())
	}
	refused := "none"
	if c.Calls.Refused > 0 {
		refused = words.Number(c.Calls.Refused)
	}
	clauses = append(clauses, fmt.Sprintf("had %s of its %s refused", refused, words.Count(c.Calls.Sent, "request")))
	if wait := c.LongestWait; wait.Length > 0 {
		clauses = append(clauses, fmt.Sprintf("waited up to %s to try %s again", wait.Length, wait.Operation))
	}
	text := "it " + words.List(clauses, "and")
	switch poll := c.LastPoll; {
	case poll.At <= c.LastRefused:
		return text
	case c.Calls.Refused == 0:
		return fmt.Sprintf("%s. It was still polling for %s to complete at %s", text, poll.Operation, poll.At)
	default:
		return fmt.Sprintf("%s. Its last refusal came at %s, but it was still polling for %s to complete at %s",
			text, c.LastRefused, poll.Operation, poll.At)
	}
}
