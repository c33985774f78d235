package analysis

import (
	"net/http"
	"testing"
	"time"

	"tensile/analysis/infer"
	"tensile/fabric"
	"tensile/model/quota"
	"tensile/trace"
)

// A replayBench shows the calls of one identity to a quota replay. Each call takes a second.
type replayBench struct {
	*testing.T
	replay *quotaReplay
	sender trace.Sender
}

func callsAMinute(calls int) fabric.Limit {
	return fabric.Limit{Calls: calls, Per: time.Minute}
}

func newReplayBench(t *testing.T, limits map[string]fabric.Limit) *replayBench {
	rules := func(name string, _ fabric.Identity) []quota.Rule {
		if limit, ok := limits[name]; ok {
			return []quota.Rule{{Name: name, Limit: limit}}
		}
		return nil
	}
	return &replayBench{T: t, replay: newQuotaReplay(rules)}
}

func (b *replayBench) passage(operation string) *passage {
	return new(b.replay.passage(b.sender.Who, fabric.Builtin().Named(operation), fabric.Resources{}))
}

// observe completes an attempt, and returns until when it shuts its sender out.
func (b *replayBench) observe(operation string, a trace.Attempt) time.Duration {
	a.Sender = &b.sender
	a.Op = fabric.Builtin().Named(operation)
	a.Origin = a.Op
	a.Latency = time.Second
	return b.replay.observe(&a, b.passage(operation))
}

func (b *replayBench) passed(at time.Duration, operation string) {
	b.observe(operation, trace.Attempt{Sent: at, Status: http.StatusOK})
}

func (b *replayBench) refused(at time.Duration, operation string, wait time.Duration) time.Duration {
	verdict := fabric.Verdict{Throttle: fabric.Quota, Wait: wait}
	return b.observe(operation, trace.Attempt{Sent: at, Status: http.StatusTooManyRequests, Verdict: verdict})
}

// finish checks the backtest, and returns the use of each limit by its name.
func (b *replayBench) finish(want infer.Backtest) map[string]LimitUse {
	b.Helper()
	if b.replay.agreement != want {
		b.Errorf("got %+v, want %+v", b.replay.agreement, want)
	}
	uses, _ := b.replay.close()
	byName := map[string]LimitUse{}
	for _, use := range uses {
		byName[use.Name] = use
	}
	return byName
}

func TestRefusalByAFullWindowIsCaughtAndBlocksUntilItsEnd(t *testing.T) {
	b := newReplayBench(t, map[string]fabric.Limit{"platform": callsAMinute(1)})
	b.passed(5*time.Second, "list-items")
	if until := b.refused(10*time.Second, "list-items", 54*time.Second); until != 65*time.Second {
		t.Errorf("the sender is shut out until %v, want 1m5s", until)
	}
	if use := b.finish(infer.Backtest{Caught: 1})["platform"]; use.Refused != 1 || use.Peak != 1 {
		t.Errorf("got %+v, want one call and one refusal", use)
	}
}

func TestCallThatPassesAFullWindowIsAFalseAlarmAndSpendsIt(t *testing.T) {
	b := newReplayBench(t, map[string]fabric.Limit{"platform": callsAMinute(1)})
	b.passed(0, "list-items")
	b.passed(time.Second, "list-items")
	if use := b.finish(infer.Backtest{FalseAlarms: 1})["platform"]; use.Peak != 2 {
		t.Errorf("the peak is %d, want 2", use.Peak)
	}
}

func TestRefusalOvertakenInFlightCountsAsCaught(t *testing.T) {
	b := newReplayBench(t, map[string]fabric.Limit{"platform": callsAMinute(2)})
	b.passed(0, "list-items")
	b.refused(time.Second, "list-items", 59*time.Second)
	b.passed(1500*time.Millisecond, "list-items")
	if use := b.finish(infer.Backtest{Caught: 1})["platform"]; use.Surprise != nil {
		t.Errorf("the refusal is still reported as missed: %+v", use.Surprise)
	}
}

func TestRefusalThatCameBackBeforeItsWindowFilledStaysMissed(t *testing.T) {
	b := newReplayBench(t, map[string]fabric.Limit{"platform": callsAMinute(2)})
	b.passed(0, "list-items")
	b.refused(time.Second, "list-items", 59*time.Second)
	b.passed(2*time.Second, "list-items")
	want := Miss{At: Seconds(time.Second), Used: 1}
	if got := b.finish(infer.Backtest{Missed: 1})["platform"].Surprise; got == nil || *got != want {
		t.Errorf("the first miss is %+v, want %+v", got, want)
	}
}

func TestRefusalIsNotOvertakenByTheCallsOfTheNextWindow(t *testing.T) {
	b := newReplayBench(t, map[string]fabric.Limit{"platform": callsAMinute(2)})
	b.passed(0, "list-items")
	b.refused(59900*time.Millisecond, "list-items", time.Second)
	b.passed(time.Minute, "list-items")
	b.passed(time.Minute, "list-items")
	b.finish(infer.Backtest{Missed: 1})
}

func TestReplayChargesTheBucketForWhatAnEndpointRefused(t *testing.T) {
	b := newReplayBench(t, map[string]fabric.Limit{"platform": callsAMinute(2), "list-folders": callsAMinute(1)})
	b.passed(0, "list-folders")
	b.refused(time.Second, "list-folders", 59*time.Second)
	b.refused(2*time.Second, "list-folders", 58*time.Second)
	uses := b.finish(infer.Backtest{Caught: 2})
	if bucket := uses["platform"]; bucket.Peak != 2 || bucket.Refused != 1 {
		t.Errorf("the bucket has %+v, want two calls and one refusal", bucket)
	}
	if endpoint := uses["list-folders"]; endpoint.Peak != 1 || endpoint.Refused != 1 {
		t.Errorf("the endpoint has %+v, want one call and one refusal", endpoint)
	}
}

func TestMissThatNoWindowFitsIsBlamedOnAnUnknownLimitOfItsEndpoint(t *testing.T) {
	b := newReplayBench(t, map[string]fabric.Limit{"platform": callsAMinute(10)})
	b.passed(0, "list-items")
	b.refused(time.Second, "list-items", 20*time.Second)
	uses := b.finish(infer.Backtest{Missed: 1})
	if use := uses["list-items"]; use.Refused != 1 || use.Limit != nil {
		t.Errorf("got %+v, want one refusal by no known limit", use)
	}
	if peak := uses["platform"].Peak; peak != 2 {
		t.Errorf("the bucket counts %d calls, want 2", peak)
	}
}

func TestUnauthorisedCallSpendsNoQuota(t *testing.T) {
	b := newReplayBench(t, map[string]fabric.Limit{"platform": callsAMinute(1)})
	b.observe("list-items", trace.Attempt{Status: http.StatusUnauthorized})
	b.passed(time.Second, "list-items")
	b.finish(infer.Backtest{})
}

func TestCapacityRefusalSpendsQuotaAndIsNoMiss(t *testing.T) {
	b := newReplayBench(t, map[string]fabric.Limit{"platform": callsAMinute(10)})
	verdict := fabric.Verdict{Throttle: fabric.Capacity}
	b.observe("list-items", trace.Attempt{Status: http.StatusTooManyRequests, Verdict: verdict})
	uses := b.finish(infer.Backtest{})
	if uses[CapacityLimit].Refused != 1 || uses["platform"].Peak != 1 {
		t.Errorf("got %+v, want a refusal by the capacity and a call in the bucket", uses)
	}
}

func TestTaskHoldsItsPlaceUntilAPollShowsThatItIsOver(t *testing.T) {
	const scan = "pbi-admin-get-info"
	b := newReplayBench(t, map[string]fabric.Limit{scan: {Kind: fabric.Concurrent, Rate: fabric.Rate{Calls: 1}}})
	refusal := trace.Attempt{
		Sent:     time.Hour,
		Status:   http.StatusTooManyRequests,
		Throttle: fabric.Unexplained,
	}
	b.observe(scan, trace.Attempt{Status: http.StatusAccepted, State: fabric.Running, Role: trace.First})
	b.observe(scan, refusal)
	b.passage(scan).release()
	b.observe(scan, refusal)
	b.finish(infer.Backtest{Caught: 1, Missed: 1})
}
