package infer_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"tensile/analysis/infer"
	"tensile/fabric"
	"tensile/model/quota"
	"tensile/trace"
	"tensile/trace/recording"
)

// start is not on a whole minute, so that windows which open at a call differ from those of the clock.
var start = time.Date(2026, 3, 2, 9, 0, 17, 0, time.UTC)

// A service answers calls by limits that inference is not told, and records them.
type service struct {
	limits   map[string]quota.Rule
	accounts quota.Accounts
	reader   *recording.Reader
	sink     *recording.Sink
	senders  map[string]*trace.Sender
	calls    uint64
	unlogged bool // calls spend quota, and are left out of the recording
}

func perMinute(calls int) quota.Rule {
	return quota.Rule{Calls: calls, Per: time.Minute}
}

func newService(limits map[string]quota.Rule) *service {
	s := &service{reader: recording.NewReader(fabric.Builtin()), senders: map[string]*trace.Sender{}}
	s.sink = s.reader.Sink(start)
	s.enforce(limits)
	return s
}

// enforce starts afresh with other limits.
func (s *service) enforce(limits map[string]quota.Rule) {
	s.limits = limits
	s.accounts = quota.NewLedger(func(name string, _ fabric.Identity) []quota.Rule {
		rule, ok := limits[name]
		if !ok {
			return nil
		}
		rule.Name = name
		return []quota.Rule{rule}
	}).Accounts()
}

// send makes n calls, 100ms apart, and returns the time after the last.
func (s *service) send(at time.Duration, who, operation string, n int) time.Duration {
	op := fabric.Builtin().Named(operation)
	for range n {
		a := s.attempt(at, who, op)
		gate := s.accounts.Of(a.Sender.Who).Gate(op)
		refuser, stopped := gate.Refuser(at)
		gate.Spend(stopped, at, at)
		if refuser != nil {
			_, ends := refuser.Window()
			wait := max((ends - at).Truncate(time.Second), time.Second)
			a.Status = http.StatusTooManyRequests
			a.Verdict = fabric.Verdict{Throttle: fabric.Quota, RetryAfter: wait, Wait: wait}
		}
		if !s.unlogged {
			s.sink.Add(a)
		}
		at += 100 * time.Millisecond
	}
	return at
}

func (s *service) attempt(at time.Duration, who string, op *fabric.Operation) *trace.Attempt {
	if s.senders[who] == nil {
		s.senders[who] = &trace.Sender{Index: len(s.senders), Flow: who, Who: fabric.Identity{Tenant: "t", Name: who}}
	}
	s.calls++
	return &trace.Attempt{
		Seq:     s.calls - 1,
		Sender:  s.senders[who],
		Op:      op,
		Origin:  op,
		Try:     1,
		Sent:    at,
		Latency: 10 * time.Millisecond,
		Status:  http.StatusOK,
		HTTP:    &trace.Exchange{Method: op.Method, URL: op.Path},
	}
}

// burst is when the n-th of a series of bursts begins. Each is in a window of its own, and the gaps are
// uneven, so that no back-to-back windows fit them.
func burst(n int) time.Duration { return time.Duration(n*(90+7*n)) * time.Second }

// infer returns the estimates, given that the named limits are assumed as they really are.
func (s *service) infer(known ...string) []infer.Estimate {
	return infer.From(s.reader.Close(), func(name string) []fabric.Limit {
		if !slices.Contains(known, name) {
			return nil
		}
		return []fabric.Limit{s.limits[name].Limit}
	}).Estimates
}

// wantLimits checks the estimates that are not just bounds, each as "name rate scope shape".
func wantLimits(t *testing.T, estimates []infer.Estimate, want ...string) {
	t.Helper()
	var got []string
	for _, e := range estimates {
		if e.Limit > 0 {
			got = append(got, fmt.Sprintf("%s %d/%vs %s %s", e.Name, e.Limit, e.Seconds, e.Scope, e.Shape))
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got the limits [%s], want [%s]", strings.Join(got, "; "), strings.Join(want, "; "))
	}
}

func TestLimitIsWhatPassedInEachRefusedWindow(t *testing.T) {
	s := newService(map[string]quota.Rule{"list-folders": perMinute(10)})
	for n := range 3 {
		s.send(burst(n), "a", "list-folders", 14)
	}
	estimates := s.infer()
	wantLimits(t, estimates, "list-folders 10/60s identity first-call")
	if e := estimates[0]; e.Windows != 3 || e.Backtest != (infer.Backtest{Caught: 12}) {
		t.Errorf("got %d windows and %+v, want 3 windows and 12 refusals caught", e.Windows, e.Backtest)
	}
}

func TestTrafficThatIsNeverRefusedGivesOnlyALowerBound(t *testing.T) {
	s := newService(nil)
	s.send(burst(0), "a", "list-folders", 7)
	s.send(burst(1), "a", "list-folders", 4)
	estimates := s.infer()
	wantLimits(t, estimates)
	if estimates[0].AtLeast != 7 {
		t.Errorf("got %+v, want at least 7", estimates[0])
	}
}

func TestWindowOfUnusualLengthIsReadFromTheDeadlines(t *testing.T) {
	rule := perMinute(5)
	rule.Per = 20 * time.Second
	s := newService(map[string]quota.Rule{"list-folders": rule})
	for n := range 4 {
		s.send(burst(n), "a", "list-folders", 8)
	}
	wantLimits(t, s.infer(), "list-folders 5/20s identity first-call")
}

func TestBackToBackWindowsAreToldFromThoseThatOpenAtACall(t *testing.T) {
	rule := perMinute(10)
	rule.Clock = true
	rule.Ago = 17 * time.Second
	s := newService(map[string]quota.Rule{"list-folders": rule})
	for _, second := range []time.Duration{20, 50, 140, 170, 265, 290} {
		s.send(second*time.Second, "a", "list-folders", 14)
	}
	wantLimits(t, s.infer(), "list-folders 10/60s identity clock")
}

func TestEndpointWinsATieUnlessItsBucketHasTheAssumedLimit(t *testing.T) {
	for _, c := range []struct{ assumed, winner, rival string }{
		{assumed: "", winner: "list-folders", rival: "platform"},
		{assumed: "platform", winner: "platform", rival: "list-folders"},
	} {
		s := newService(map[string]quota.Rule{"platform": perMinute(10)})
		for n := range 3 {
			s.send(burst(n), "a", "list-folders", 14)
		}
		estimates := s.infer(c.assumed)
		wantLimits(t, estimates, c.winner+" 10/60s identity first-call")
		if or := estimates[0].Or; or == nil || *or != (infer.Rival{Name: c.rival}) {
			t.Errorf("the rival of %s is %v, want %s", c.winner, or, c.rival)
		}
	}
}

func TestCallThatItsEndpointRefusedCountsAgainstItsBucket(t *testing.T) {
	s := newService(map[string]quota.Rule{"platform": perMinute(30), "list-folders": perMinute(5)})
	for n := range 4 {
		at := s.send(burst(n), "a", "list-folders", 20+n)
		s.send(at, "a", "list-items", 12-n)
	}
	wantLimits(t, s.infer(), "list-folders 5/60s identity first-call", "platform 30/60s identity first-call")
}

func TestLimitThatIdentitiesShareBelongsToTheTenant(t *testing.T) {
	rule := perMinute(10)
	rule.Scope = fabric.PerTenant
	s := newService(map[string]quota.Rule{"list-folders": rule})
	for n := range 4 {
		at := s.send(burst(n), "a", "list-folders", 2+n)
		s.send(at, "b", "list-folders", 12)
	}
	wantLimits(t, s.infer(), "list-folders 10/60s tenant first-call")
}

func TestWindowThatIsRefusedEarlyCountsLittleAgainstALimit(t *testing.T) {
	s := newService(map[string]quota.Rule{"list-folders": perMinute(10)})
	for n, hidden := range []int{0, 1, 2, 0, 3, 4, 5} {
		at := s.send(burst(n), "a", "list-folders", 1)
		s.unlogged = true
		at = s.send(at, "a", "list-folders", hidden)
		s.unlogged = false
		s.send(at, "a", "list-folders", 12)
	}
	wantLimits(t, s.infer(), "list-folders 10/60s identity first-call")
}

func TestWindowThatPassesMoreCountsFullyAgainstALimit(t *testing.T) {
	s := newService(nil)
	for n, limit := range []int{10, 99, 99, 10, 99} {
		s.enforce(map[string]quota.Rule{"list-folders": perMinute(limit)})
		s.send(burst(n), "a", "list-folders", 14)
	}
	estimates := s.infer()
	wantLimits(t, estimates)
	if e := estimates[0]; e.AtLeast != 14 || e.Unsettled != 8 {
		t.Errorf("got %+v, want at least 14, and 8 refusals unexplained", e)
	}
}

func TestLimitThatChangesPartwayHasAnEstimateForEachEra(t *testing.T) {
	s := newService(nil)
	for n, limit := range []int{10, 10, 10, 10, 6, 6, 6, 6} {
		s.enforce(map[string]quota.Rule{"list-folders": perMinute(limit)})
		s.send(burst(n), "a", "list-folders", 14)
	}
	estimates := s.infer()
	wantLimits(t, estimates, "list-folders 10/60s identity first-call", "list-folders 6/60s identity first-call")
	if e := estimates[1]; !e.Changed || !e.From.Equal(start.Add(burst(4))) {
		t.Errorf("got %+v, want a change at the fifth burst", e)
	}
}

func TestCallThatNoIdentitySignedSpendsNothing(t *testing.T) {
	s := newService(map[string]quota.Rule{"list-folders": perMinute(10)})
	for n := range 3 {
		at := s.send(burst(n), "a", "list-folders", 4)
		unsigned := s.attempt(at, "a", fabric.Builtin().Named("list-folders"))
		unsigned.Status = http.StatusUnauthorized
		s.sink.Add(unsigned)
		s.send(at+time.Second, "a", "list-folders", 10)
	}
	wantLimits(t, s.infer(), "list-folders 10/60s identity first-call")
}

func TestEachRefusalIsBlamedOnTheLimitThatExplainsIt(t *testing.T) {
	s := newService(map[string]quota.Rule{"list-folders": perMinute(2)})
	s.send(burst(0), "a", "list-folders", 3)
	s.send(burst(1), "a", "list-folders", 3)
	limits := infer.From(s.reader.Close(), func(string) []fabric.Limit { return nil })
	for i, want := range []string{"", "", "list-folders", "", "", "list-folders"} {
		if got := limits.Blame(i); got != want {
			t.Errorf("call %d is blamed on %q, want %q", i, got, want)
		}
	}
}
