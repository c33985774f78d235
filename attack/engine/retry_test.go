package engine_test

import (
	"testing"
	"time"

	"tensile/fabric"
	"tensile/model"
	"tensile/trace"
)

func TestPresetGivesTheKeysThatAClientLeavesOut(t *testing.T) {
	// The default client obeys Retry-After with a margin of a second.
	r := run(t, flow("client: {attempts: 2}, steps: [{call: get-workspace}]"), inTurn(refused(30)))
	r.wantSent("0s 31s")
}

func TestAttemptsBoundHowOftenARequestIsSent(t *testing.T) {
	r := run(t, oneCall("get-workspace", "retry: 503, attempts: 3, backoff: 2s"), inTurn(busy))
	r.wantSent("0s 2s 4s")
	r.want("tries", "1 2 3", func(a *trace.Attempt) any { return a.Try })
	r.wantEndings("out-of-attempts")
	r.wantFinish("4s", trace.NotHalted)
}

func TestEachRequestOfALogicalCallHasItsOwnAttempts(t *testing.T) {
	r := run(t, oneCall("list-items", "retry: 503, attempts: 2, backoff: 2s"), inTurn(busy, page(1), busy, ok))
	r.wantRoles("first first page page")
	r.wantEndings("succeeded")
}

func TestRetryAppliesOnlyToWhatARuleMatches(t *testing.T) {
	overloaded := refused(0)
	overloaded.Throttle = fabric.Capacity
	const retried, notRetried = "succeeded", "not-retried"
	for name, c := range map[string]struct {
		rule   string
		answer model.Answer
		want   string
	}{
		"its status":          {"503", busy, retried},
		"another status":      {"503", notFound, notRetried},
		"a class of statuses": {"5xx", busy, retried},
		"dropped":             {"dropped", dropped, retried},
		"a capacity":          {"capacity", overloaded, retried},
		"a quota":             {"capacity", refused(0), notRetried},
		"its method":          {"{on: 503, methods: [GET]}", busy, retried},
		"another method":      {"{on: 503, methods: [PUT]}", busy, notRetried},
		"with Retry-After":    {"{on: 429, with_retry_after: true}", refused(5), retried},
		"without Retry-After": {"{on: 429, with_retry_after: true}", refused(0), notRetried},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, oneCall("get-workspace", "attempts: 2, retry: "+c.rule), inTurn(c.answer, ok)).wantEndings(c.want)
		})
	}
}

func TestFirstMatchingRuleReplacesTheClientsOwnKeys(t *testing.T) {
	const keys = `attempts: 2, backoff: 1s, retry_after: obey,
		retry: [{on: 429, attempts: 3, backoff: 7s, retry_after: ignore}, {on: 4xx}]`
	run(t, oneCall("get-workspace", keys), inTurn(refused(30))).wantSent("0s 7s 14s")
	run(t, oneCall("get-workspace", keys), inTurn(notFound)).wantSent("0s 1s")
}

func TestRuleJudgesAPollByItsOwnMethod(t *testing.T) {
	const keys = "attempts: 2, backoff: 1s, poll: 5s, retry: {on: 503, methods: [GET]}"
	run(t, oneCall("create-item", keys), inTurn(started, busy, done)).wantSent("0s 5s 6s")
}

func TestFlawedSuccessIsAFailedAttempt(t *testing.T) {
	cutOff := ok
	cutOff.Flaw = fabric.CutOff
	run(t, oneCall("get-workspace", "attempts: 2, retry: 503"), inTurn(cutOff)).wantEndings("not-retried")
}

func TestBackoffGrowsByItsFactorUpToItsMax(t *testing.T) {
	const keys = "retry: 503, attempts: 6, backoff: {first: [1s, 3s], factor: 2, max: 10s}"
	r := run(t, oneCall("get-workspace", keys), inTurn(busy))
	r.want("backoffs", "1s 3s 6s 10s 10s 0s", func(a *trace.Attempt) any { return a.Backoff })
	r.wantSent("0s 1s 4s 10s 20s 30s")
}

func TestBackoffCountsFromTheResponse(t *testing.T) {
	run(t, oneCall("get-workspace", "retry: 503, attempts: 2, backoff: 2s"), inTurn(taking(3, busy))).wantSent("0s 5s")
}

func TestJitterVariesEachWaitWithinItsShare(t *testing.T) {
	r := run(t, oneCall("get-workspace", "retry: 503, attempts: 21, backoff: {first: 10s, jitter: 20%}"), inTurn(busy))
	waits := map[time.Duration]bool{}
	for _, a := range r.attempts[:20] {
		waits[a.Backoff] = true
		if a.Backoff < 8*time.Second || a.Backoff > 12*time.Second {
			t.Errorf("waited %v, want 8s to 12s", a.Backoff)
		}
	}
	if len(waits) != 20 {
		t.Errorf("only %d of 20 waits differ", len(waits))
	}
}

func TestRetryWithNoWaitStillMovesTimeOn(t *testing.T) {
	const keys = "retry: 503, attempts: 3, backoff: 0s"
	run(t, oneCall("get-workspace", keys), inTurn(busy)).wantSent("0s 1ms 2ms")
	run(t, oneCall("get-workspace", keys), inTurn(taking(1, busy))).wantSent("0s 1s 2s")
}

func TestRetryAfterCombinesWithTheBackoffAsThePolicySays(t *testing.T) {
	// The answers ask for less than the backoff, then for more, and then for nothing.
	for policy, want := range map[string]string{
		"obey":   "0s 4s 24s 34s",
		"ignore": "0s 10s 20s 30s",
		"sooner": "0s 4s 14s 24s",
		"later":  "0s 10s 30s 40s",
	} {
		t.Run(policy, func(t *testing.T) {
			plan := oneCall("get-workspace", "retry: 429, attempts: 4, backoff: 10s, retry_after: "+policy)
			run(t, plan, inTurn(refused(4), refused(20), refused(0), ok)).wantSent(want)
		})
	}
}

const obeys = "retry: [429, 503], attempts: 2, backoff: 5s, retry_after: obey"

func TestMarginIsAddedToRetryAfter(t *testing.T) {
	run(t, oneCall("get-workspace", obeys+", margin: 2s"), inTurn(refused(30), ok)).wantSent("0s 32s")
}

func TestMarginIsNotAddedToTheClientsOwnBackoff(t *testing.T) {
	run(t, oneCall("get-workspace", obeys+", margin: 2s"), inTurn(refused(0), ok)).wantSent("0s 5s")
}

func TestMarginOutlastsAWindowWhoseRetryAfterIsRoundedDown(t *testing.T) {
	// The second call is refused with 59.5 seconds of the window left, and is told 59.
	plan := func(margin string) string {
		return "service: {latency: 0s, limits: {platform: 1/min}}\n" + flow(client(obeys+", margin: "+margin)+
			", steps: [{call: list-items}, {wait: 500ms}, {call: list-items}]")
	}
	predict(t, plan("0s"), 1).wantEndings("succeeded out-of-attempts")
	predict(t, plan("1s"), 1).wantEndings("succeeded succeeded")
}

func TestReadsMessageTakesTheWaitFromTheErrorWhenTheHeaderIsMissing(t *testing.T) {
	inMessage := refused(0)
	inMessage.Wait = 40 * time.Second
	reads := oneCall("get-workspace", obeys+", reads_message: true")
	run(t, reads, inTurn(inMessage, ok)).wantSent("0s 40s")
	run(t, reads, inTurn(asking(9, inMessage), ok)).wantSent("0s 9s")
	run(t, oneCall("get-workspace", obeys), inTurn(inMessage, ok)).wantSent("0s 5s")
}

func TestMaxWaitGivesUpOnALongerRetryAfter(t *testing.T) {
	r := run(t, oneCall("get-workspace", obeys+", max_wait: 30s"), inTurn(refused(31), ok))
	r.wantEndings("wait-too-long")
	r.wantFinish("0s", trace.NotHalted)
}

func TestMaxWaitDoesNotCountTheMargin(t *testing.T) {
	run(t, oneCall("get-workspace", obeys+", max_wait: 30s, margin: 1s"), inTurn(refused(30), ok)).wantSent("0s 31s")
}

func TestSleepsLastWaitsAfterTheLastRefusalToo(t *testing.T) {
	r := run(t, oneCall("get-workspace", obeys+", sleeps_last: true"), inTurn(refused(10)))
	r.wantSent("0s 10s")
	r.wantEndings("out-of-attempts")
	r.wantFinish("20s", trace.NotHalted)
}

func TestSleepsLastDoesNotWaitAfterAnError(t *testing.T) {
	run(t, oneCall("get-workspace", obeys+", sleeps_last: true"), inTurn(busy)).wantFinish("5s", trace.NotHalted)
}

// twoWorkers has three calls for two workers. The second worker is free for the third after a second.
func twoWorkers(t *testing.T, stalls string, first model.Answer) *result {
	t.Helper()
	plan := flow(client(obeys+", stalls: "+stalls) + ", workers: 2, steps: [{call: get-workspace, times: 3}]")
	return run(t, plan, inTurn(first, taking(1, ok), ok))
}

func TestStallsWorkerPausesOnlyTheWorkerThatWasRefused(t *testing.T) {
	twoWorkers(t, "worker", refused(30)).wantSent("0s 0s 1s 30s")
}

func TestStallsAllPausesEveryWorkerUntilTheRetry(t *testing.T) {
	r := twoWorkers(t, "all", refused(30))
	r.wantSent("0s 0s 30s 30s")
	r.wantHeld("0s 0s 0s 29s")
}

func TestStallsAllIsNotSetOffByAnError(t *testing.T) {
	twoWorkers(t, "all", busy).wantSent("0s 0s 1s 5s")
}

func TestShorterRefusalDoesNotEndAStallEarly(t *testing.T) {
	plan := flow(client(obeys+", stalls: all") + ", workers: 2, steps: [{call: get-workspace, times: 2}]")
	run(t, plan, inTurn(refused(30), refused(10), ok)).wantSent("0s 0s 30s 30s")
}

func TestStallHoldsAWorkerThatHadItsSlotAlready(t *testing.T) {
	plan := flow(client(obeys+", stalls: all") + ", workers: 2, pace: 6/min, steps: [{call: get-workspace, times: 2}]")
	run(t, plan, inTurn(taking(1, refused(30)), ok)).wantSent("0s 31s 41s")
}

func TestStallDoesNotReachAnotherCopy(t *testing.T) {
	plan := flow(client(obeys+", stalls: all") + ", copies: 2, stagger: 1s, steps: [{call: get-workspace}]")
	run(t, plan, inTurn(refused(30), ok)).wantSent("0s 1s 30s")
}
