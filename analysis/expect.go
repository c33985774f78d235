package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"tensile/internal/input"
	"tensile/internal/words"
	"tensile/model"
	"tensile/model/capacity"
	"tensile/plans"
)

// An Expectation is one thing that had to hold, and whether it did.
type Expectation struct {
	Name         string    `json:"name"`
	Step         string    `json:"step,omitempty"` // whose own it is
	Wanted       string    `json:"wanted"`
	Got          string    `json:"got"`
	Met          bool      `json:"met"`
	Unmeasured   bool      `json:"unmeasured,omitempty"` // the run cannot tell, so it is not met
	Untested     bool      `json:"untested,omitempty"`   // the run had no occasion to miss it, so it counts as met
	Blame        []Culprit `json:"blame,omitempty"`      // for the miss of a whole plan, the worst first
	Excess       float64   `json:"-"`                    // the calls by which it was missed
	IsOfFailures bool      `json:"-"`                    // those are calls that failed
}

// Label names the expectation, with its step if it has one.
func (e Expectation) Label() string {
	if e.Step == "" {
		return e.Name
	}
	return e.Name + " of " + words.Quote(e.Step)
}

// topics say in plain words what the expectations of a plan are about.
var topics = map[string]string{
	"finish_within":   "the deadline",
	"refused_at_most": "the limit on refusals",
	"failed_at_most":  "the limit on failed calls",
	"delayed_at_most": "the limit on delayed calls",
	"latency_at_most": "the limit on response times",
	"quota_at_most":   "the limit on the share of a quota",
}

// Title is the label with what it means, for a reader who does not know the keys of a plan.
func (e Expectation) Title() string {
	key, _, _ := strings.Cut(e.Name, ".")
	if topic, ok := topics[key]; ok {
		return topic + " (" + e.Label() + ")"
	}
	return e.Label()
}

// Outcome is what was got, with what is most to blame for it.
func (e Expectation) Outcome() string {
	if len(e.Blame) == 0 {
		return e.Got
	}
	var culprits []string
	for _, c := range e.Blame {
		name := c.Operation
		if c.Step != "" {
			name = words.Quote(c.Step)
		}
		culprits = append(culprits, name+" ("+words.Count(c.Calls, "call")+")")
	}
	return e.Got + "; most to blame: " + words.List(culprits, "and")
}

// Unless returns e as one that could not be measured, if there is a reason why not.
func (e Expectation) Unless(reason string) Expectation {
	if reason != "" {
		e.Got = "nothing that can be measured, since " + reason
		e.Met = false
		e.Unmeasured = true
		e.Excess = max(e.Excess, 1)
	}
	return e
}

// Expectations are all that had to hold.
type Expectations []Expectation

// Met reports whether every one held.
func (all Expectations) Met() bool {
	return !slices.ContainsFunc(all, func(e Expectation) bool { return !e.Met })
}

// Judge holds figures to what a plan and its named steps expect. The list that it returns has the same
// expectations in the same order, whatever the figures.
func Judge(expect plans.Expect, f *Metrics) Expectations {
	var all Expectations
	if expect.FinishWithin > 0 {
		all = append(all, judgeFinish(Seconds(expect.FinishWithin), f))
	}
	if most := expect.RefusedAtMost; most != nil {
		e := judgeCount("refused_at_most", *most, f.Calls.Refused, f.Calls.Sent)
		all = append(all, f.blaming(e, func(g *callGroup) int { return g.refused }))
	}
	if most := expect.FailedAtMost; most != nil {
		e := judgeFailures(*most, f.Calls.Failed, f.Ended())
		all = append(all, f.blaming(e, func(g *callGroup) int { return g.failed }))
	}
	if most := expect.DelayedAtMost; most != nil {
		all = append(all, f.blaming(judgeRunDelays(*most, f), func(g *callGroup) int { return g.delayed }))
	}
	if most := expect.QuotaAtMost; most != nil {
		all = append(all, judgeQuota(*most, f.Busiest()))
	}
	for _, p := range slices.Sorted(maps.Keys(expect.LatencyAtMost)) {
		most := expect.LatencyAtMost[p]
		e := judgeLatency(p, most, f.Times).Unless(f.whyUnanswered())
		all = append(all, f.blaming(e, func(g *callGroup) int { return g.latency.Above(most) }))
	}
	for _, step := range expect.Steps {
		all = append(all, judgeStep(step.StepExpect, f.Step(step.Name))...)
	}
	f.Abort.overrule(all)
	return all
}

func judgeStep(expect plans.StepExpect, step StepTimes) Expectations {
	var all Expectations
	if most := expect.RefusedAtMost; most != nil {
		all = append(all, judgeCount("refused_at_most", *most, step.Refused, step.Count))
	}
	if most := expect.FailedAtMost; most != nil {
		all = append(all, judgeFailures(*most, step.Failed, step.Count))
	}
	for _, p := range slices.Sorted(maps.Keys(expect.LatencyAtMost)) {
		all = append(all, judgeLatency(p, expect.LatencyAtMost[p], step.Times).Unless(step.whyUntimed()))
	}
	for i := range all {
		all[i].Step = step.Name
		if step.Count == 0 {
			all[i] = all[i].Unless("the step never ran to its end")
		}
	}
	return all
}

// whyUnanswered says why a run tells nothing of how its calls are answered, or returns "".
func (f *Metrics) whyUnanswered() string {
	switch {
	case f.Calls.Sent == 0:
		return noCalls
	case f.Calls.Refused == f.Calls.Sent:
		return "every call was refused"
	case f.Calls.Accepted == 0:
		return "no call succeeded"
	}
	return ""
}

const noCalls = "no call was made"

// whyUntimed says why a step tells nothing of how long it takes, or returns "".
func (s *StepTimes) whyUntimed() string {
	switch s.Count {
	case s.Refused:
		return "a call was refused in every play"
	case s.Failed:
		return "every play failed"
	}
	return ""
}

func latencyName(p plans.Percentile) string { return "latency_at_most." + p.String() }

// judgeLatency holds one percentile of some times to a limit. times may be nil.
func judgeLatency(p plans.Percentile, most time.Duration, times *Histogram) Expectation {
	times = cmp.Or(times, new(Histogram))
	got := times.At(p)
	e := Expectation{
		Name:   latencyName(p),
		Wanted: input.FormatDuration(most),
		Got:    got.String(),
		Met:    got.Duration() <= most,
	}
	if e.Met {
		return e
	}
	mayBeSlower := times.Len() - times.rank(p)
	e.Excess = float64(times.Above(most) - mayBeSlower)
	if e.Got == Seconds(most).String() {
		e.Got = "just over " + e.Got
	}
	return e
}

// Across judges a plan by the expectations of one run and of others with other seeds. Each must hold in
// all of them. One that only the others miss tells how often, and of the largest miss.
func (all Expectations) Across(others []Expectations) Expectations {
	judged := slices.Clone(all)
	for i, own := range all {
		var misses Expectations
		for _, other := range others {
			if !other[i].Met {
				misses = append(misses, other[i])
			}
		}
		if !own.Met || len(misses) == 0 {
			continue
		}
		worst := slices.MaxFunc(misses, func(a, b Expectation) int { return cmp.Compare(a.Excess, b.Excess) })
		worst.Got = fmt.Sprintf("a miss in %s of %s, such as %s",
			words.Number(len(misses)), words.Count(len(others), "run"), worst.Got)
		judged[i] = worst
	}
	return judged
}

func judgeFinish(deadline Seconds, f *Metrics) Expectation {
	e := Expectation{Name: "finish_within", Wanted: deadline.String(), Got: f.Finish.String()}
	e.Met = f.Finish <= deadline && !f.CutShort()
	if f.CutShort() {
		e.Got = fmt.Sprintf("stopped at %s with %s done", f.Finish, words.Percent(f.CompletedPercent))
	}
	return e
}

func judgeCount(name string, most plans.Allowance, count, total int) Expectation {
	excess := max(count-most.Of(total), 0)
	e := Expectation{
		Name:   name,
		Wanted: most.String(),
		Got:    words.Number(count) + " of " + words.Number(total),
		Met:    excess == 0,
		Excess: float64(excess),
	}
	if total == 0 {
		return e.Unless(noCalls)
	}
	return e
}

func judgeFailures(most plans.Allowance, failed, total int) Expectation {
	e := judgeCount("failed_at_most", most, failed, total)
	e.IsOfFailures = true
	return e
}

func judgeQuota(most model.Share, busiest *LimitUse) Expectation {
	e := Expectation{Name: "quota_at_most", Wanted: most.String(), Got: "0%"}
	if busiest != nil {
		allowed := plans.Allowance{Share: most}.Of(busiest.Limit.Calls)
		e.Got = words.Percent(busiest.PeakPercent) + " of " + busiest.Label()
		e.Excess = float64(max(busiest.Peak-allowed, 0))
	}
	e.Met = e.Excess == 0
	return e
}

// judgeRunDelays judges the delays of a run by its modelled capacities or, if it was live, by its evidence.
func judgeRunDelays(most plans.Delays, f *Metrics) Expectation {
	if f.DelayEvidence != nil {
		return judgeLiveDelays(most, f)
	}
	var minutes float64
	for _, use := range f.Capacities {
		minutes = max(minutes, use.Minutes())
	}
	e := JudgeDelays(most, minutes, f.Delayed, f.Ended())
	switch {
	case !e.Met:
		return e
	case len(f.Capacities) == 0 && !f.hasCapacity:
		return e.Unless("the plan names no capacity")
	case most.For == 0:
		return e.Unless(f.whyUnanswered())
	case len(f.Capacities) == 0:
		return e.Unless("the run's record does not hold the state of its capacity")
	}
	return e
}

// judgeLiveDelays gives a miss if the calls that look delayed are enough for one. The expectation is
// met only if it would be even if every call that is in doubt had been delayed.
func judgeLiveDelays(most plans.Delays, f *Metrics) Expectation {
	seen := f.DelayEvidence
	e := JudgeDelays(most, seen.Throttled.Duration().Minutes(), f.Delayed, f.Ended())
	if most.For > 0 && seen.Throttled > 0 {
		e.Got = "at least " + e.Got
	}
	switch {
	case !e.Met:
		return e
	case seen.Interactive == 0:
		return e.Unless("no interactive call was answered, and a capacity delays no other")
	case most.For > 0 && seen.Throttled > 0:
		return e.Unless("the capacity throttled for at least " + seen.Throttled.String() +
			", and no response tells for how long in all")
	case seen.Unclear > 0 && f.Delayed+seen.Unclear > most.Of(f.Ended()):
		return e.Unless(words.Count(seen.Unclear, "call") + " took " + words.Duration(capacity.Delay) +
			" or more or got no response, which may or may not be a capacity's delay")
	}
	return e
}

// JudgeDelays holds the time that is spent throttled, or the calls that are hit, to what is allowed.
func JudgeDelays(most plans.Delays, minutes float64, hit, total int) Expectation {
	e := Expectation{
		Name:   "delayed_at_most",
		Wanted: most.String(),
		Got:    words.Number(hit) + " of " + words.Number(total),
	}
	e.Excess = float64(max(hit-most.Of(total), 0))
	if most.For > 0 {
		e.Got = words.Minutes(minutes)
		e.Excess = max(minutes-most.For.Minutes(), 0)
	}
	e.Met = e.Excess == 0
	return e
}
