package tune

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"tensile/analysis"
	"tensile/internal/input"
	"tensile/internal/words"
	"tensile/study"
	"tensile/study/advice"
	"tensile/study/finding"
)

// findings puts a summary into sentences. best and baseline are the figures of the tuned plan and of
// the plan as written.
func findings(s *Summary, plan *study.Loaded, baseline, best *analysis.Metrics) finding.List {
	t := &teller{Summary: s, Source: s.Source, List: plan.Findings()}
	t.sayBest(baseline, best)
	t.sayCheck()
	t.Add(advice.Findings(t.Advice)...)
	if len(plan.Viewers().Flows) > 0 && baseline.Calls.Refused > 0 && best.Held > 0 {
		t.Say(finding.Warning, "viewers",
			"If these users stand in for report viewers, a pace only holds them back: tuned, they make %s in place "+
				"of %s. Test with fewer users instead; `tensile predict` says how many.",
			words.Count(best.Ended(), "call"), words.Number(baseline.Ended()))
	}
	if baseline.Overloaded() && len(baseline.Capacities) > 0 {
		t.Say(finding.Warning, "capacity",
			"These settings get the plan through the capacity once. "+
				"The compute that it borrows can throttle what comes after; `tensile size` judges a load that recurs.")
	}
	if t.Verified != nil {
		t.Say(finding.Answer, "verify", "Sent to the simulator, the tuned plan took %s (simulated).",
			advice.Outcome(*t.Verified))
		t.SaySimulated()
	}
	if len(t.withheld) > 0 {
		t.Say(finding.Note, "withheld", "What feeds a body or a query is not written to %s: pass --set again for %s.",
			t.file, words.List(t.withheld, "and"))
	}
	return t.List
}

type teller struct {
	*Summary
	finding.Teller
}

func (t *teller) sayBest(baseline, best *analysis.Metrics) {
	switch missed := slices.IndexFunc(t.aims, func(e analysis.Expectation) bool { return !e.Met }); {
	case t.Deadline > 0 && t.Floor > t.Deadline:
		t.Say(finding.Answer, "floor",
			"No pacing can help: because of %s, the work takes at least %s, and the deadline is %s. "+
				"Only fewer calls can meet it.", finding.FloorCause(best), t.Floor, t.Deadline)
	case missed >= 0:
		e := t.aims[missed]
		text := fmt.Sprintf("No setting that was tried meets %s: wanted %s, and the best got %s",
			e.Label(), e.Wanted, e.Outcome())
		if best.BindingLimit != nil {
			text += fmt.Sprintf(", since %s still refuses calls", best.Limits[0].Label())
		}
		t.Say(finding.Answer, "aim", "%s.", text)
	}
	if t.Best.changes(false) == "" {
		t.Say(finding.Answer, "best",
			"Nothing that was tried does better than the plan as it is, which takes %s (predicted).",
			advice.Outcome(t.Best.Forecast))
	} else {
		t.Say(finding.Answer, "best", "Tuned, the plan takes %s (predicted); as written it takes %s.",
			advice.Outcome(t.Best.Forecast), advice.Outcome(t.Baseline.Forecast))
		if !t.winnerLeads() {
			t.Say(finding.Answer, "best", "The tuned plan has %s, which did best in the worst of the trials.",
				t.Best.changes(false))
		}
	}
	if baseline.Calls.Refused > 0 {
		t.Say(finding.Answer, "limit", "As written, %s",
			words.Uncapital(t.RefusalWords(&baseline.Limits[0], baseline, true)))
	}
	if t.Floor > 0 && t.Best.CompletedPercent == 100 {
		t.Say(finding.Answer, "floor",
			"Because of %s, no pacing can take less than %s; the best that was found takes %s longer.",

			finding.FloorCause(best), t.Floor, words.Percent(analysis.Percent(t.Best.Finish-t.Floor, t.Floor)))
	}
}

// changes lists what differs from the plan. Flows with the same changes are named together. With
// ownTerms it uses the clients' knobs.
func (t *Tuned) changes(ownTerms bool) string {
	const mostNamed = 4
	var texts []string
	flows := map[string][]string{}
	for _, s := range t.Settings {
		text := s.changes(ownTerms)
		if text != "" && flows[text] == nil {
			texts = append(texts, text)
		}
		flows[text] = append(flows[text], s.Flow)
	}
	for i, text := range texts {
		switch names := flows[text]; {
		case len(names) == len(t.Settings):
		case len(names) > mostNamed:
			texts[i] += " in " + words.Count(len(names), "flow")
		default:
			texts[i] += " in " + words.List(names, "and")
		}
	}
	return strings.Join(texts, "; ")
}

func (s *FlowSettings) changes(ownTerms bool) string {
	var clauses []string
	for _, c := range s.Changes {
		clause := "`" + c.Key + ": " + cmp.Or(c.To, "0s") + "`"
		if ownTerms {
			clause = cmp.Or(c.Knob, clause)
		}
		clauses = append(clauses, clause)
	}
	return words.List(clauses, "and")
}

// candidates returns the winner, the best that needs no change of code, and ways to make fewer calls.
// The summary must have been judged.
func (s *Summary) candidates(on *study.Scenario) (all []advice.Candidate) {
	if changes := s.Best.changes(false); changes != "" {
		text := "Set " + changes + paceNote(&s.Best)
		all = append(all, advice.Candidate{Change: text, Plan: s.Best.plan, IsChosen: s.winnerLeads()})
	}
	if own := s.KnobsOnly; own != nil && own.Holds && own.changes(true) != "" {
		text := "With the client's own settings alone, use " + own.changes(true) +
			", which holds while Fabric answers as fast as the plan assumes"
		all = append(all, advice.Candidate{Change: text, Plan: own.plan})
	}
	// What the winner has settled is not advised again at another value.
	savings := slices.DeleteFunc(slices.Clone(s.Savings), func(saving advice.Saving) bool {
		return saving.Finish >= s.Best.Finish || saving.Kind == advice.SlowerPolls
	})
	return append(all, advice.FewerCalls(on, savings)...)
}

// winnerLeads reports whether the winner is the first advice: it meets the aim, and either the plan as
// written does not or the winner costs nothing.
func (s *Summary) winnerLeads() bool {
	isFree := s.Best.Finish <= s.Baseline.Finish && s.Best.Calls.Refused <= s.Baseline.Calls.Refused
	return s.aims.Met() && (!s.Baseline.Holds || isFree)
}

// paceNote says how to keep the first pace that tuning has set. Advice itself says so of a pace by quota.
func paceNote(t *Tuned) string {
	for _, s := range t.Settings {
		i := slices.IndexFunc(s.Changes, func(c Change) bool { return c.Key == paceKey })
		if i < 0 || s.isByQuota {
			continue
		}
		if knob := s.Changes[i].Knob; knob != "" {
			return ". For that pace with no change of code, use " + knob
		}
		if s.interval > 0 {
			// An interval that was rounded down would lose the margin.
			interval := (s.interval + time.Millisecond - 1).Truncate(time.Millisecond)
			return fmt.Sprintf(". That pace starts a request of %s every %s", s.Flow, input.FormatDuration(interval))
		}
	}
	return ""
}

func (t *teller) sayCheck() {
	c := t.Check
	switch {
	case !t.aims.Met():
	case c.Held == c.Runs:
		t.Say(finding.Answer, "margin", "It held in all %d test runs with other random timings, finishing by %s.",
			c.Runs, c.Latest)
		t.Say(finding.Detail, "margin-range",
			"Those runs use at most %s of any quota. The settings also hold if Fabric answers in %s to %s times "+
				"the time that the plan assumes.",
			words.Percent(c.PeakPercent), words.Decimal(c.Fastest, 2), words.Decimal(c.Slowest, 2))
	default:
		text := fmt.Sprintf("It held in only %d of %d test runs with other random timings.", c.Held, c.Runs)
		if c.Doomed > 0 {
			text += fmt.Sprintf(" In %d of the others a task runs longer than the client waits for it, "+
				"which no pacing prevents.", c.Doomed)
		}
		t.Say(finding.Warning, "margin", "%s", text)
	}
	if t.Deadline > 0 && t.Best.Finish <= t.Deadline && c.Latest > t.Deadline {
		t.Say(finding.Warning, "margin", "The slowest of the test runs ends at %s, past the deadline.", c.Latest)
	}
}
