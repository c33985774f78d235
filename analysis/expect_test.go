package analysis

import (
	"testing"
	"time"

	"tensile/plans"
)

func TestARunThatIsCutShortMissesItsDeadline(t *testing.T) {
	expect := plans.Expect{FinishWithin: time.Minute}
	m := &Metrics{Finish: Seconds(time.Minute)}
	if !Judge(expect, m).Met() {
		t.Error("a run that ends on its deadline has missed it")
	}
	m.Stopped = "it was interrupted"
	if Judge(expect, m).Met() {
		t.Error("a run that stopped early has met its deadline")
	}
}

func TestRefusalsCountAttemptsAndFailuresCountLogicalCalls(t *testing.T) {
	tenth := &plans.Allowance{Share: 0.1}
	m := &Metrics{Calls: Calls{Sent: 100, Refused: 10, Failed: 3}, Succeeded: 17}
	all := Judge(plans.Expect{RefusedAtMost: tenth, FailedAtMost: tenth}, m)
	if refused, failed := all[0], all[1]; !refused.Met || failed.Excess != 1 || !failed.IsOfFailures {
		t.Errorf("got %+v", all)
	}
}

func TestAnExpectationMustHoldInEveryRun(t *testing.T) {
	expect := plans.Expect{FinishWithin: time.Minute, FailedAtMost: &plans.Allowance{}}
	failing := func(n int) Expectations {
		return Judge(expect, &Metrics{Calls: Calls{Failed: n}, Succeeded: 10 - n})
	}
	all := failing(0).Across([]Expectations{failing(1), failing(0), failing(3)})
	if !all[0].Met || all[1].Met || all[1].Got != "a miss in 2 of 3 runs, such as 3 of 10" {
		t.Errorf("got %+v", all)
	}
	if failing(1).Across([]Expectations{failing(0)}).Met() {
		t.Error("other runs have made up for a miss in the first")
	}
}
