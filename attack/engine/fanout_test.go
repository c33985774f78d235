package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"tensile/attack/engine"
	"tensile/model"
	"tensile/trace"
)

var aSecondEach = inTurn(taking(1, ok))

func TestStepsRunInOrderHoweverManyWorkersThereAre(t *testing.T) {
	r := run(t, flow("workers: 9, steps: [{call: get-workspace}, {wait: 3s}, {call: get-item}]"), aSecondEach)
	r.wantOps("get-workspace get-item")
	r.wantSent("0s 4s")
}

func TestRepeatsAreSpreadOverTheWorkers(t *testing.T) {
	run(t, flow("workers: 2, steps: [{call: get-item, times: 5}]"), aSecondEach).wantSent("0s 0s 1s 1s 2s")
}

func TestWorkersOnAStepCapItsRepeats(t *testing.T) {
	run(t, flow("workers: 9, steps: [{call: get-item, times: 3, workers: 2}]"), aSecondEach).wantSent("0s 0s 1s")
}

func TestNextStepWaitsForTheSlowestRepeat(t *testing.T) {
	plan := flow("workers: 2, steps: [{call: get-item, times: 2}, {call: get-workspace}]")
	run(t, plan, inTurn(taking(9, ok), taking(1, ok))).wantSent("0s 0s 9s")
}

func TestParentTakesItsWorkerBackAfterAFanOut(t *testing.T) {
	plan := flow("workers: 2, steps: [{call: get-item, times: 2}, {call: get-item, times: 3}]")
	run(t, plan, aSecondEach).wantSent("0s 0s 1s 1s 2s")
}

func TestNestedFanOutsNeedOnlyOneWorkerAndFinishWhatTheyBegan(t *testing.T) {
	plan := flow("steps: [{times: 2, steps: [{call: get-workspace}, {call: get-item, times: 2}]}]")
	r := run(t, plan, aSecondEach)
	r.wantOps("get-workspace get-item get-item get-workspace get-item get-item")
	r.wantSent("0s 1s 2s 3s 4s 5s")
}

func TestWaitHoldsAWorker(t *testing.T) {
	plan := flow("workers: 2, steps: [{times: 3, steps: [{call: get-item}, {wait: 9s}]}]")
	run(t, plan, aSecondEach).wantSent("0s 0s 10s")
}

const eachItem = "{call: list-items, each: [{call: get-item}]"

func TestEachRunsOnceForEveryRowAfterTheLastPage(t *testing.T) {
	r := run(t, flow("workers: 9, steps: ["+eachItem+"}]"), inTurn(taking(1, page(2)), taking(1, lastPage(1)), ok))
	r.wantOps("list-items list-items get-item get-item get-item")
	r.wantSent("0s 1s 2s 2s 2s")
}

func TestEmptyListGoesOnToTheNextStep(t *testing.T) {
	r := run(t, flow("steps: ["+eachItem+"}, {call: get-workspace}]"), inTurn(lastPage(0)))
	r.wantOps("list-items get-workspace")
}

func TestFailedListRunsNothingForTheRowsThatItHadRead(t *testing.T) {
	r := run(t, flow("steps: ["+eachItem+", as: item}, {call: get-workspace}]"), inTurn(page(2), notFound, ok))
	r.wantOps("list-items list-items get-workspace")
}

// wantScopes checks $n and the named values of each get-item. A list has three rows, a to c.
func wantScopes(t *testing.T, steps string, want ...string) {
	t.Helper()
	var got []string
	run(t, flow("steps: ["+steps+"]"), func(_ time.Duration, c *engine.Call) model.Answer {
		switch c.Op.Name {
		case "list-items":
			c.Values = []string{"a", "b", "c"}
			return lastPage(3)
		case "get-workspace":
			c.Values = []string{"w"}
			return ok
		}
		text := fmt.Sprint(c.N)
		for scope := c.Scope; scope != nil; scope = scope.Outer {
			text += " " + scope.Name + "=" + strings.Join(scope.Values, ",")
		}
		got = append(got, text)
		return ok
	})
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestIterationSeesItsOwnRowAndWhatItsParentNamed(t *testing.T) {
	wantScopes(t, "{call: get-workspace, as: ws}, "+eachItem+", as: item}",
		"1 item=a ws=w", "2 item=b ws=w", "3 item=c ws=w")
}

func TestBatchPutsSeveralRowsInOneIteration(t *testing.T) {
	wantScopes(t, eachItem+", as: item, batch: 2}", "1 item=a,b", "2 item=c")
}

func TestNameDoesNotOutliveItsIteration(t *testing.T) {
	wantScopes(t, "{times: 2, steps: [{call: get-item}, {call: get-workspace, as: ws}]}, {call: get-item}",
		"1", "2", "1")
}

func TestFailedCallDoesNotStopTheFlowByDefault(t *testing.T) {
	r := run(t, flow("steps: [{call: get-workspace}, {call: get-item}]"), inTurn(notFound, ok))
	r.wantEndings("not-retried succeeded")
	r.wantFinish("0s", trace.NotHalted)
}

func TestFailedCallThatIsNamedEndsItsIteration(t *testing.T) {
	plan := flow("steps: [{times: 2, steps: [{call: get-workspace, as: workspace}, {call: get-item}]}]")
	run(t, plan, inTurn(notFound, ok)).wantOps("get-workspace get-workspace get-item")
}

func TestOnFailureStopFinishesTheCallsInHandAndBeginsNoMore(t *testing.T) {
	plan := flow("on_failure: stop, workers: 2, steps: [{call: list-items, times: 9}, {call: get-item}]")
	r := run(t, plan, inTurn(taking(1, notFound), taking(5, page(1)), taking(1, lastPage(1))))
	r.wantRoles("first first page")
	r.wantFinish("6s", trace.OnFailure)
}

func TestFirstReasonToStopIsTheOneReported(t *testing.T) {
	plan := flow("on_failure: stop, timeout: 3s, workers: 2, steps: [{call: get-item, times: 9}]")
	run(t, plan, inTurn(taking(1, notFound), taking(5, ok))).wantFinish("5s", trace.OnFailure)
}

func TestLimitOfADatasetCountsEachRowApart(t *testing.T) {
	r := predict(t, `
service: {latency: 0s, limits: {pbi-refresh-dataset-in-group: 1/h per dataset}}
flows:
  - client: no-retry
    steps:
      - call: pbi-list-datasets
        returns: 2
        as: dataset
        each: [{call: pbi-refresh-dataset-in-group, times: 2}]`, 1)
	r.wantEndings("succeeded succeeded out-of-attempts succeeded out-of-attempts")
}

func TestSameWorkIsDrawnWhateverTheWorkersAndThePace(t *testing.T) {
	rowsOf := func(keys string) []int {
		var rows []int
		plan := flow(keys + ", steps: [{call: list-items, times: 20, returns: {min: 1, max: 100}}]")
		for _, a := range predict(t, plan, 1).attempts {
			rows = append(rows, a.Rows)
		}
		return rows
	}
	alone := rowsOf("workers: 1")
	together := rowsOf("workers: 7, pace: 30/min")
	if !slices.Equal(alone, together) || slices.Min(alone) == slices.Max(alone) {
		t.Errorf("want the same varied rows, got %v and %v", alone, together)
	}
}
