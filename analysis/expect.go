package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"tensile/internal/words"
	"tensile/model"
	"tensile/plans"
)

// An Expectation is one thing that had to hold, and whether it did.
type Expectation struct {
	Name         string  `json:"name"`
	Wanted       string  `json:"wanted"`
	Got          string  `json:"got"`
	Met          bool    `json:"met"`
	Excess       float64 `json:"-"` // the calls by which it was missed
	IsOfFailures bool    `json:"-"` // those are calls that failed
}

// Expectations are all that had to hold.
type Expectations []Expectation

// Met reports whether every one held.
func (all Expectations) Met() bool {
	return !slices.ContainsFunc(all, func(e Expectation) bool { return !e.Met })
}

// Judge holds figures to a plan's expect block.
func Judge(expect plans.Expect, f *Metrics) Expectations {
	var all Expectations
	if expect.FinishWithin > 0 {
		all = append(all, judgeFinish(Seconds(expect.FinishWithin), f))
	}
	if most := expect.RefusedAtMost; most != nil {
		all = append(all, judgeCount("refused_at_most", *most, f.Calls.Refused, f.Calls.Sent))
	}
	if most := expect.FailedAtMost; most != nil {
		e := judgeCount("failed_at_most", *most, f.Calls.Failed, f.Ended())
		e.IsOfFailures = true
		all = append(all, e)
	}
	if most := expect.DelayedAtMost; most != nil {
		var minutes float64
		for _, use := range f.Capacities {
			minutes = max(minutes, use.Minutes())
		}
		all = append(all, JudgeDelays(*most, minutes, f.Delayed, f.Ended()))
	}
	if most := expect.QuotaAtMost; most != nil {
		all = append(all, judgeQuota(*most, f.Busiest()))
	}
	return all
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
	return Expectation{
		Name:   name,
		Wanted: most.String(),
		Got:    words.Number(count) + " of " + words.Number(total),
		Met:    excess == 0,
		Excess: float64(excess),
	}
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
