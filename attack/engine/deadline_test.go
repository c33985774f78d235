package engine_test

import (
	"testing"

	"tensile/trace"
)

const patient = "retry: [429, 503], attempts: unlimited, backoff: 10s, poll: 10s"

func TestTimeoutTurnsASlowResponseIntoNone(t *testing.T) {
	plan := oneCall("get-workspace", "timeout: 5s, retry: dropped, attempts: 2, backoff: 1s")
	r := run(t, plan, inTurn(taking(6, ok), taking(5, ok)))
	r.wantSent("0s 6s")
	r.want("statuses", "0 200", func(a *trace.Attempt) any { return a.Status })
}

func TestWorkHasNoTimeout(t *testing.T) {
	plan := flow(client("attempts: 1, timeout: 5s") + ", steps: [{work: view, cu_seconds: 1}]")
	run(t, plan, inTurn(taking(50, ok))).wantEndings("succeeded")
}

func TestGiveUpAfterLetsAWaitFinishButBeginsNoOther(t *testing.T) {
	r := run(t, oneCall("get-workspace", patient+", give_up_after: 25s"), inTurn(busy))
	r.wantSent("0s 10s 20s 30s")
	r.wantEndings("out-of-time")
	r.wantFinish("30s", trace.NotHalted)
}

func TestGiveUpAfterEndsPollingToo(t *testing.T) {
	r := run(t, oneCall("create-item", patient+", give_up_after: 20s"), inTurn(started, running))
	r.wantSent("0s 10s 20s")
	r.wantEndings("out-of-time")
}

func TestCutOffAfterEndsACallInTheMiddleOfABackoff(t *testing.T) {
	r := run(t, oneCall("get-workspace", patient+", cut_off_after: 25s"), inTurn(busy))
	r.wantSent("0s 10s 20s")
	r.wantEndings("out-of-time")
	r.wantFinish("25s", trace.NotHalted)
	r.wantAbandoned(0)
}

func TestCutOffAfterAbandonsACallThatWaitsToPoll(t *testing.T) {
	r := run(t, oneCall("create-item", patient+", cut_off_after: 25s"), inTurn(started, running))
	r.wantSent("0s 10s 20s")
	r.wantEndings("")
	r.wantFinish("25s", trace.NotHalted)
	r.wantAbandoned(1)
}

func TestSuccessCountsOnlyIfItComesByTheDeadline(t *testing.T) {
	plan := oneCall("get-workspace", patient+", cut_off_after: 25s")
	run(t, plan, inTurn(taking(25, ok))).wantEndings("succeeded")
	run(t, plan, inTurn(taking(26, ok))).wantEndings("out-of-time")
}

func TestEachLogicalCallHasItsOwnTimeLimits(t *testing.T) {
	plan := flow(client(patient+", cut_off_after: 15s, give_up_after: 5s") +
		", steps: [{call: get-workspace}, {wait: 20s}, {call: get-workspace}]")
	r := run(t, plan, inTurn(busy, ok, busy, ok))
	r.wantSent("0s 10s 30s 40s")
	r.wantEndings("succeeded succeeded")
}

func TestWorkerWhoseDeadlinePassesWhileItIsHeldDoesNotSend(t *testing.T) {
	plan := flow(client("attempts: 1, cut_off_after: 15s") +
		", workers: 3, pace: 6/min, steps: [{call: get-workspace, times: 3}]")
	r := run(t, plan, inTurn(ok))
	r.wantSent("0s 10s")
	r.wantAbandoned(1)
	r.wantFinish("15s", trace.NotHalted)
}

func TestFlowTimeoutCountsFromTheStartOfTheCopy(t *testing.T) {
	r := run(t, flow("start: 5s, timeout: 20s, steps: [{call: get-workspace, times: 9}]"), inTurn(taking(10, ok)))
	r.wantSent("5s 15s")
	r.wantFinish("25s", trace.OnTimeout)
}

func TestFlowTimeoutCutsShortAWait(t *testing.T) {
	run(t, flow("timeout: 20s, steps: [{wait: 1m}]"), inTurn(ok)).wantFinish("20s", trace.OnTimeout)
}

func TestFlowTimeoutCutsShortABackoff(t *testing.T) {
	r := run(t, flow("timeout: 20s, on_failure: stop, steps: [{call: get-workspace}]"), inTurn(refused(50)))
	r.wantEndings("out-of-time")
	r.wantFinish("20s", trace.OnTimeout)
}

func TestFlowTimeoutEndsTheWaitForAnArrival(t *testing.T) {
	r := run(t, flow("timeout: 20s, every: 1m, for: 1h, steps: [{call: get-workspace}]"), inTurn(ok))
	r.wantSent("0s")
	r.wantFinish("20s", trace.OnTimeout)
}

func TestFlowThatFinishesJustAtItsTimeoutHasNotTimedOut(t *testing.T) {
	r := run(t, flow("timeout: 20s, steps: [{call: get-workspace, times: 2}]"), inTurn(taking(10, ok)))
	r.wantFinish("20s", trace.NotHalted)
}
