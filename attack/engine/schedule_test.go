package engine_test

import (
	"testing"

	"tensile/trace"
)

const getItem = ", steps: [{call: get-item}]"

func TestEvenPaceIsSharedByTheWorkersOfAProcess(t *testing.T) {
	r := run(t, flow("workers: 3, pace: 6/min, steps: [{call: get-item, times: 3}]"), inTurn(ok))
	r.wantSent("0s 10s 20s")
	r.wantHeld("0s 10s 20s")
}

func TestBurstPaceLetsSeveralGoAtOnce(t *testing.T) {
	plan := flow("workers: 9, pace: {burst: 2, every: 20s}, steps: [{call: get-item, times: 5}]")
	run(t, plan, inTurn(ok)).wantSent("0s 0s 20s 20s 40s")
}

func TestRetriesPollsResultsAndPagesAreAllPaced(t *testing.T) {
	plan := flow("pace: 6/min, steps: [{call: create-item}, {call: list-items}]")
	r := run(t, plan, inTurn(refused(1), started, withResult, ok, page(1), lastPage(1)))
	r.wantRoles("first first poll result first page")
	r.wantSent("0s 10s 20s 30s 40s 50s")
	r.wantHeld("0s 8s 5s 10s 10s 10s")
}

func TestEachCopyHasItsOwnPace(t *testing.T) {
	run(t, flow("copies: 2, pace: 6/min, steps: [{call: get-item, times: 2}]"), inTurn(ok)).wantSent("0s 0s 10s 10s")
}

func TestCopiesStartAStaggerApart(t *testing.T) {
	r := run(t, flow("start: 5s, copies: 3, stagger: 10s"+getItem), inTurn(ok))
	r.wantSent("5s 15s 25s")
	r.want("copies", "1 2 3", func(a *trace.Attempt) any { return a.Sender.Copy })
}

func TestForRepeatsTheStepsAndLetsTheLastIterationFinish(t *testing.T) {
	r := run(t, flow("start: 1s, workers: 2, for: 25s"+getItem), inTurn(taking(10, ok)))
	r.wantSent("1s 1s 11s 11s 21s 21s")
	r.wantFinish("31s", trace.NotHalted)
}

func TestLoopThatTakesNoTimeStillEnds(t *testing.T) {
	run(t, flow("for: 3ms"+getItem), inTurn(ok)).wantSent("0s 1ms 2ms")
}

func TestIterationWhoseFirstSlotIsPastTheEndOfTheLoopIsDropped(t *testing.T) {
	r := run(t, flow("workers: 5, pace: 6/min, for: 20s"+getItem), inTurn(ok))
	r.wantSent("0s 10s")
	r.wantFinish("20s", trace.NotHalted)
	r.wantAbandoned(0)
}

func TestIterationThatHasSentGoesOnPastTheEndOfTheLoop(t *testing.T) {
	plan := flow("pace: 6/min, for: 5s, steps: [{call: get-workspace}, {call: get-item}]")
	run(t, plan, inTurn(ok)).wantSent("0s 10s")
}

func TestArrivalsDoNotWaitForResponses(t *testing.T) {
	run(t, flow("start: 1s, arrivals: {rate: 6/min, for: 30s}"+getItem), inTurn(taking(50, ok))).wantSent("1s 11s 21s")
}

func TestArrivalsThatFindNoWorkerWaitInABacklog(t *testing.T) {
	r := run(t, flow("workers: 1, arrivals: {rate: 6/min, for: 30s}"+getItem), inTurn(taking(15, ok)))
	r.wantSent("0s 15s 30s")
	r.wantQueued("0s 5s 10s")
}

func TestTimeInTheBacklogIsReportedOncePerArrival(t *testing.T) {
	r := run(t, flow("every: 10s, for: 20s, steps: [{call: get-item, times: 2}]"), inTurn(taking(8, ok)))
	r.wantQueued("0s 0s 6s 0s")
}

func TestBackgroundFlowEndsWithTheOthers(t *testing.T) {
	r := run(t, "flows: [{background: true, every: 10s"+getItem+"}, {steps: [{wait: 25s}]}]", inTurn(ok))
	r.wantSent("0s 10s 20s")
	r.wantFinish("25s", trace.WithTheRun)
}

func TestBackgroundFlowThatEndsFirstDoesNotEndTheRun(t *testing.T) {
	r := run(t, "flows: [{background: true"+getItem+"}, {start: 25s"+getItem+"}]", inTurn(ok))
	r.wantSent("0s 25s")
}
