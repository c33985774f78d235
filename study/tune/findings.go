package tune

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"tensile/analysis"
	"tensile/fabric"
	"tensile/internal/words"
	"tensile/plans"
	"tensile/study"
	"tensile/study/finding"
)

// findings puts a summary into sentences. best and baseline are the figures of the tuned plan and of
// the plan as written.
func findings(s *Summary, plan *study.Loaded, baseline, best *analysis.Metrics) finding.List {
	t := &teller{Summary: s, Teller: finding.Teller{Source: s.Source, List: plan.Findings()}}
	t.sayBest(best)
	t.sayCheck()
	t.sayKnobs()
	if baseline.Overloaded() && len(baseline.Capacities) > 0 {
		t.Say(finding.Warning, "capacity",
			"These settings get the plan through the capacity once. "+
				"Debt that it leaves can throttle what comes after; `tensile size` judges a load that recurs.")
	}
	t.saySavings(plan.Catalog)
	if t.Verified != nil {
		t.Say(finding.Answer, "verify", "Sent to the simulator, the tuned plan took %s (simulated).",
			outcome(*t.Verified))
		t.SayHarness()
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

// Findings points a run that was refused to tune, and to a pace that gets through if one is known.
func (s Suggestion) Findings() (all finding.List) {
	switch {
	case s.Paced != nil:
		all.Say(finding.Advice, "pace", "With %s, the plan takes %s (predicted). `tensile tune` searches further.",
			s.Paced.changes(false), outcome(s.Paced.Forecast))
	case s.IsNeeded:
		all.Say(finding.Advice, "pace", "`tensile tune` searches for settings that get through.")
	}
	return all
}

func outcome(f analysis.Forecast) string {
	text := fmt.Sprintf("%s with %s", f.Finish, finding.OrNone(f.Calls.Refused, "refusal"))
	if f.Calls.Failed > 0 {
		text += " and " + words.Count(f.Calls.Failed, "failed call")
	}
	return text
}

// changes lists what differs from the plan, flow by flow. With ownTerms it uses the clients' knobs.
func (t *Tuned) changes(ownTerms bool) string {
	var flows []string
	for _, s := range t.Settings {
		var clauses []string
		for _, c := range s.Changes {
			clause := c.Key + ": " + cmp.Or(c.To, "0s")
			if ownTerms {
				clause = cmp.Or(c.Knob, clause)
			}
			clauses = append(clauses, clause)
		}
		if text := words.List(clauses, "and"); text != "" && len(t.Settings) > 1 {
			flows = append(flows, text+" in "+s.Flow)
		} else if text != "" {
			flows = append(flows, text)
		}
	}
	return strings.Join(flows, "; ")
}

func (t *teller) sayBest(best *analysis.Metrics) {
	switch missed := slices.IndexFunc(t.aims, func(e analysis.Expectation) bool { return !e.Met }); {
	case t.Deadline > 0 && t.Floor > t.Deadline:
		t.Say(finding.Answer, "floor",
			"No pacing can help: because of %s, the work takes at least %s, and the deadline is %s. "+
				"Only fewer calls can meet it.", finding.FloorCause(best), t.Floor, t.Deadline)
	case missed >= 0:
		e := t.aims[missed]
		text := fmt.Sprintf("No setting that was tried meets %s: wanted %s, and the best got %s",
			e.Name, e.Wanted, e.Got)
		if best.BindingLimit != nil {
			text += fmt.Sprintf(", since %s still refuses calls", best.Limits[0].Label())
		}
		t.Say(finding.Answer, "aim", "%s.", text)
	}
	changes := t.Best.changes(false)
	if changes == "" {
		t.Say(finding.Answer, "best",
			"Nothing that was tried does better than the plan as it is, which takes %s (predicted).",
			outcome(t.Best.Forecast))
	} else {
		t.Say(finding.Answer, "best", "Tuned, the plan takes %s (predicted); as written it takes %s.",
			outcome(t.Best.Forecast), outcome(t.Baseline.Forecast))
		t.Say(finding.Answer, "settings", "Set %s.", changes)
	}
	if t.Floor > 0 && t.Best.CompletedPercent == 100 {
		t.Say(finding.Answer, "floor", "That is %s above the floor of %s, which no pacing can beat because of %s.",
			words.Percent(analysis.Percent(t.Best.Finish-t.Floor, t.Floor)), t.Floor, finding.FloorCause(best))
	}
	for _, s := range t.Best.Settings {
		if slices.ContainsFunc(s.Changes, func(c Change) bool { return c.Key == "pace" }) {
			t.Say(finding.Advice, "sleep", "To keep the pace of %s, %s.", s.Flow, s.Sleep)
		}
	}
}

func sleepWords(pace *plans.Pace, workers int, sleep time.Duration) string {
	who := "each of the " + words.Count(workers, "worker")
	switch workers {
	case 0:
		return "send at most " + pace.Rate().Words() + " in all"
	case 1:
		who = "the one worker"
	}
	evenly := fmt.Sprintf("let %s sleep %s after every request", who, words.Duration(sleep))
	if pace.Burst == 0 {
		return evenly
	}
	return fmt.Sprintf("stop after %s in all until %s have passed since the first; or, a little slower, %s",
		words.Count(pace.Burst, "request"), inline(pace.Every), evenly)
}

func (t *teller) sayCheck() {
	c := t.Check
	switch {
	case !t.aims.Met():
	case c.Held == c.Runs:
		t.Say(finding.Answer, "margin",
			"It held in all %d runs on seeds and window phases that the search had not used, "+
				"finishing by %s with quota use of at most %s, "+
				"and it holds with latency from %s to %s times what the plan assumes.", c.Runs, c.Latest,
			words.Percent(c.PeakPercent), words.Decimal(c.Fastest, 2), words.Decimal(c.Slowest, 2))
	default:
		t.Say(finding.Warning, "margin",
			"It held in only %d of %d runs on seeds, latencies and window phases that the search had not used.", c.Held,
			c.Runs)
	}
	if c.Doomed > 0 {
		t.Say(
			finding.Warning,
			"margin",
			"In %s a task outlasts the client's patience even with no limit at all, which no pacing prevents.",
			words.Count(c.Doomed,
				"further run"),
		)
	}
	if t.Deadline > 0 && t.Best.Finish <= t.Deadline && c.Latest > t.Deadline {
		t.Say(finding.Warning, "margin", "The slowest of the checks ends at %s, past the deadline.", c.Latest)
	}
}

func (t *teller) sayKnobs() {
	own := t.KnobsOnly
	switch {
	case own == nil:
		return
	case !own.Holds:
		t.Say(finding.Advice, "knobs",
			"The client's own settings cannot be sure to meet the aim: at best it takes %s. "+
				"The rest needs a change of code.", outcome(own.Forecast))
	default:
		t.Say(finding.Advice, "knobs", "With no change of code, %s takes %s.",
			cmp.Or(own.changes(true), "the plan as it is"), outcome(own.Forecast))
	}
	if edge := t.KnobsAtEdge; edge != nil && edge.Holds && (!own.Holds || edge.Finish < own.Finish) {
		t.Say(finding.Advice, "knobs",
			"If latency is just as the plan assumes, %s takes %s; that leaves no margin, "+
				"and more would add only refusals.",
			cmp.Or(edge.changes(true), "the plan as it is"), outcome(edge.Forecast))
	}
}

// Remedy says what to do to gain a saving.
func (s Saving) Remedy(catalog *fabric.Catalog) string {
	instead := fmt.Sprintf("Use %s, about %s to a call, in place of %s", s.Instead, words.Number(s.Size), s.Operation)
	if op := catalog.Named(s.Instead); op != nil && op.Admin() {
		instead += " (it needs a tenant administrator)"
	}
	return map[SavingKind]string{
		InBulk:        instead,
		LargerPages:   fmt.Sprintf("Read %s in pages of %s", s.Operation, words.Number(s.Size)),
		LargerBatches: fmt.Sprintf("Send %s in batches of %s", s.Operation, words.Number(s.Size)),
		SlowerPolls:   fmt.Sprintf("Poll %s every %s", s.Operation, words.Duration(time.Duration(s.Size)*time.Second)),
		Cached:        fmt.Sprintf("Read %s once and cache it", s.Operation),
		Dropped:       fmt.Sprintf("Leave out %s if the job can do without it", s.Operation),
	}[s.Kind]
}

func (t *teller) saySavings(catalog *fabric.Catalog) {
	if len(t.Savings) == 0 {
		t.Say(finding.Note, "saving",
			"No call was found that could go: no bulk call, larger page, slower poll or cache applies.")
	}
	for _, s := range t.Savings {
		gain := "no sooner"
		switch {
		case s.Time > 0:
			gain = s.Time.String() + " sooner"
		case s.Time < 0:
			gain = (-s.Time).String() + " later"
		}
		t.Say(finding.Advice, "saving", "%s: that alone saves %s and finishes %s, in %s.",
			s.Remedy(catalog), words.Count(s.Calls, "call"), gain, s.Finish)
	}
}
