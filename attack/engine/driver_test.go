package engine_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"tensile/attack/engine"
	"tensile/internal/input"
	"tensile/trace"
)

// byHand returns an engine for a test that is its own driver.
func byHand(t *testing.T, plan string) (*engine.Engine, *result) {
	t.Helper()
	r := &result{t: t}
	return engine.New(compile(t, plan), 1, r), r
}

func TestNothingIsDueBeforeWake(t *testing.T) {
	e, _ := byHand(t, flow("start: 5s"+getItem))
	if e.Next(5*time.Second-1) != nil || e.Wake() != 5*time.Second {
		t.Fatalf("want no call yet and to be woken at 5s, got %v", e.Wake())
	}
	if e.Next(5*time.Second) == nil || e.Wake() != input.Forever {
		t.Errorf("want the call and then no timer, got one at %v", e.Wake())
	}
}

func TestDriverThatWakesLateDoesNotShiftTheSchedule(t *testing.T) {
	e, _ := byHand(t, flow("arrivals: {rate: 6/min, for: 1m}"+getItem))
	const late = 25 * time.Second
	for _, want := range []time.Duration{0, 10 * time.Second, 20 * time.Second} {
		if got := e.Next(late).Attempt.Due; got != want {
			t.Errorf("a call is due at %v, want %v", got, want)
		}
	}
	if e.Next(late) != nil || e.Wake() != 30*time.Second {
		t.Errorf("want to be woken at 30s, got %v", e.Wake())
	}
}

func TestHaltedEngineSendsNothingButRecordsWhatWasInFlight(t *testing.T) {
	e, r := byHand(t, flow("client: no-retry, workers: 2, steps: [{call: get-item, times: 9}]"))
	answered := e.Next(0)
	cancelled := e.Next(0)
	e.HaltAt(7 * time.Second)
	answered.Answer = ok
	e.Reply(time.Second, answered)
	cancelled.Answer = dropped
	e.Reply(time.Second, cancelled)

	if !e.Done() || e.Next(time.Minute) != nil {
		t.Error("the engine goes on")
	}
	r.wantSent("0s 0s")
	r.wantEndings("succeeded") // the cancelled call was not given up on
	r.copies = e.Outcome().Copies
	r.wantFinish("7s", trace.WithTheRun)
}

func TestSentCountsAttemptsAndSettledCountsLogicalCalls(t *testing.T) {
	e, _ := byHand(t, flow("steps: [{call: create-item, results: at-end}, {call: get-item}]"))
	err := engine.Virtual(t.Context(), e, inTurn(refused(1), started, withResult, notFound, ok), nil)
	if err != nil || e.Sent() != 5 || e.Settled() != 2 {
		t.Errorf("sent %d and settled %d with error %v, want 5 and 2", e.Sent(), e.Settled(), err)
	}
}

func TestErrorFromATickOrTheContextStopsTheRun(t *testing.T) {
	const calls = 10_000
	errStop := errors.New("stop")
	cancelled, cancel := context.WithCancelCause(t.Context())
	cancel(errStop)
	for name, c := range map[string]struct {
		ctx  context.Context
		tick engine.Tick
	}{
		"tick":    {t.Context(), func() error { return errStop }},
		"context": {cancelled, nil},
	} {
		e, r := byHand(t, flow("workers: 5, steps: [{call: get-item, times: 10000}]"))
		err := engine.Virtual(c.ctx, e, aSecondEach, c.tick)
		if !errors.Is(err, errStop) || e.Sent() == calls || len(r.attempts) != e.Sent() {
			t.Errorf("%s: got %v, with %d sent and %d recorded", name, err, e.Sent(), len(r.attempts))
		}
	}
}

func TestRunThatWouldPassAYearIsStopped(t *testing.T) {
	e, r := byHand(t, oneCall("get-item", "retry: 503, attempts: unlimited, backoff: 200d"))
	err := engine.Virtual(t.Context(), e, inTurn(busy), nil)
	if !errors.Is(err, engine.ErrTooLong) {
		t.Errorf("got %v", err)
	}
	r.wantSent("0s 4800h0m0s")
}

func TestSeedDecidesTheWholeRun(t *testing.T) {
	plan := "service: {faults: {errors: 30%}}\n" +
		flow("arrivals: {rate: 1/s, for: 1m, random: true}, steps: [{call: create-item}]")
	first := predict(t, plan, 1).list(sentAt)
	predict(t, plan, 1).wantSent(first)
	if predict(t, plan, 2).list(sentAt) == first {
		t.Error("another seed gives the same run")
	}
}

func TestResponseComesBeforeATimerThatIsDueAtTheSameTime(t *testing.T) {
	// The refusal comes just at the second worker's slot, and so in time to stall it.
	plan := flow(client(obeys+", stalls: all") + ", workers: 2, pace: 6/min, steps: [{call: get-item, times: 2}]")
	run(t, plan, inTurn(taking(10, refused(30)), ok)).wantSent("0s 40s 50s")
}
