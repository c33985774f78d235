package engine_test

import (
	"net/http"
	"testing"
	"time"

	"tensile/attack/engine"
	"tensile/fabric"
	"tensile/model"
	"tensile/trace"
)

const startScan = "'POST /v1.0/myorg/admin/workspaces/getInfo'"

func TestTaskIsPolledUntilItEndsAndThenItsResultIsFetched(t *testing.T) {
	r := run(t, oneCall("create-item", "attempts: 1, poll: 5s"), inTurn(started, running, withResult, ok))
	r.wantSent("0s 5s 10s 10s")
	r.wantRoles("first poll poll result")
	r.wantEndings("succeeded")
	r.want("origins", "create-item create-item create-item create-item",
		func(a *trace.Attempt) any { return a.Origin.Name })
}

func TestTaskWithNoResultEndsAtItsLastPoll(t *testing.T) {
	r := run(t, oneCall("create-item", "attempts: 1, poll: 5s"), inTurn(started, done))
	r.wantRoles("first poll")
	r.wantEndings("succeeded")
}

func TestFollowFalseLeavesATaskUnpolled(t *testing.T) {
	r := run(t, flow("steps: [{call: create-item, follow: false}]"), inTurn(started, done))
	r.wantRoles("first")
	r.wantEndings("succeeded")
}

func TestPollWaitsFollowTheirSchedule(t *testing.T) {
	plan := oneCall("create-item", "attempts: 1, poll: {first: 1s, factor: 2, max: 5s}")
	run(t, plan, inTurn(started, running, running, running, done)).wantSent("0s 1s 3s 7s 12s")
}

func TestPollHasItsOwnRetryAfterPolicyAndNoMargin(t *testing.T) {
	service := inTurn(asking(20, started), running, done)
	const keys = "attempts: 1, margin: 1s, retry_after: sooner, "
	run(t, oneCall("create-item", keys+"poll: {first: 5s, retry_after: obey}"), service).wantSent("0s 20s 25s")
	run(t, oneCall("create-item", keys+"poll: {first: 5s, retry_after: ignore}"), service).wantSent("0s 5s 10s")
}

func TestPollWithNoWaitStillMovesTimeOn(t *testing.T) {
	run(t, oneCall("create-item", "attempts: 1, poll: 0s"), inTurn(started, running, done)).wantSent("0s 1ms 2ms")
}

func TestJobPollAndScanPollApplyToTheirOwnKindOfTask(t *testing.T) {
	const keys = "attempts: 1, poll: 1s, job_poll: 2s, scan_poll: 3s"
	run(t, oneCall("create-item", keys), inTurn(started, done)).wantSent("0s 1s")
	run(t, oneCall("run-on-demand-item-job", keys), inTurn(started, done)).wantSent("0s 2s")
	run(t, oneCall(startScan, keys), inTurn(started, done)).wantSent("0s 3s")
}

func TestMostGivesUpOnATaskAfterThatManyPolls(t *testing.T) {
	r := run(t, oneCall("create-item", "attempts: 1, poll: {first: 5s, most: 2}"), inTurn(started, running))
	r.wantRoles("first poll poll")
	r.wantEndings("too-many-polls")
}

func TestOneCounterLetsRefusalsAndPollsLengthenEachOthersWaits(t *testing.T) {
	const keys = "retry: 429, attempts: 9, backoff: {first: 1s, factor: 2}, poll: {first: 1s, factor: 2}"
	service := inTurn(refused(0), started, refused(0), running, done)
	run(t, oneCall("create-item", keys), service).wantSent("0s 1s 2s 3s 5s")
	run(t, oneCall("create-item", keys+", one_counter: true"), service).wantSent("0s 1s 3s 7s 15s")
}

func TestEachLogicalCallBeginsItsSchedulesAfresh(t *testing.T) {
	for _, counter := range []string{"false", "true"} {
		plan := flow(client("attempts: 1, poll: {first: 1s, factor: 2}, one_counter: "+counter) +
			", steps: [{call: create-item, times: 2}]")
		run(t, plan, inTurn(started, done, started, done)).wantSent("0s 1s 1s 2s")
	}
}

func TestFailedTaskFailsItsCallAndIsNotRetried(t *testing.T) {
	failed := model.Answer{Status: http.StatusOK, State: fabric.Failed, HasResult: true}
	r := run(t, flow("on_failure: stop, steps: [{call: create-item}, {call: get-item}]"), inTurn(started, failed))
	r.wantRoles("first poll")
	r.wantEndings("task-failed")
	r.wantFinish("5s", trace.OnFailure)
}

func TestDeduplicatedJobIsNeitherDoneNorFailed(t *testing.T) {
	skipped := model.Answer{Status: http.StatusOK, State: fabric.Deduplicated}
	plan := flow("on_failure: stop, steps: [{call: run-on-demand-item-job}, {call: get-item}]")
	run(t, plan, inTurn(started, skipped, ok)).wantEndings("deduplicated succeeded")
}

// tasks answers each first request with a task of its own, which has ended by its first poll. The
// fetch of a result takes a second, and reports as its rows which task it was, from 1.
func tasks() script {
	var serial uint16
	return func(_ time.Duration, c *engine.Call) model.Answer {
		switch {
		case c.Attempt.Role == trace.Poll:
			return withResult
		case c.Attempt.Role == trace.Result:
			return taking(1, lastPage(int(c.Task.Serial)))
		case c.Op.Task == fabric.NoTask:
			return ok
		}
		serial++
		answer := started
		answer.Task.Serial = serial
		return answer
	}
}

func TestResultsAsDoneAreFetchedAsEachTaskEnds(t *testing.T) {
	r := run(t, flow("steps: [{call: create-item, times: 2}]"), tasks())
	r.wantRoles("first poll result first poll result")
}

func TestResultsAtEndWaitForTheLastTaskOfTheStep(t *testing.T) {
	r := run(t, flow("steps: [{call: create-item, times: 2, results: at-end}, {call: get-item}]"), tasks())
	r.wantRoles("first poll first poll result result first")
	r.wantSent("0s 5s 5s 10s 10s 11s 12s")
	r.want("tasks fetched", "0 0 0 0 1 2 0", func(a *trace.Attempt) any { return a.Rows })
	r.wantEndings("succeeded succeeded succeeded")
}

func TestResultsAtEndAreFetchedByAsManyWorkersAsTheStepHas(t *testing.T) {
	r := run(t, flow("workers: 9, steps: [{call: create-item, times: 3, workers: 2, results: at-end}]"), tasks())
	r.wantSent("0s 0s 5s 5s 5s 10s 10s 10s 11s")
}

func TestResultsAtEndOfTheFlowsOwnStepsAreFetchedBeforeItEnds(t *testing.T) {
	r := run(t, flow("steps: [{call: create-item, results: at-end}, {call: get-item}]"), tasks())
	r.wantRoles("first poll first result")
	r.wantFinish("6s", trace.NotHalted)
}

func TestResultsAtEndAreFetchedEvenIfTheFlowHasStopped(t *testing.T) {
	plan := flow("on_failure: stop, steps: [{call: create-item, times: 9, results: at-end}]")
	r := run(t, plan, inTurn(started, withResult, notFound, ok))
	r.wantRoles("first poll first result")
	r.wantFinish("5s", trace.OnFailure)
}

func TestResultsAtEndAreAccountedForIfAFlowTimesOutBetweenArrivals(t *testing.T) {
	keys := client("poll: 1s") + ", every: 1m, for: 5m, timeout: 30s, steps: [{call: create-notebook, results: at-end}]"
	run(t, flow(keys), inTurn(started, withResult)).wantAbandoned(1)
}
