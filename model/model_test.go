package model_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"tensile/fabric"
	"tensile/internal/testkit"
	"tensile/model"
	"tensile/model/quota"
	"tensile/plans"
)

const second = time.Second

// A bench sends calls to a model.
type bench struct {
	*testing.T
	model    *model.Model
	accounts quota.Accounts
	who      fabric.Identity
	last     model.Answer
}

func newBench(t *testing.T, block string) *bench {
	service, err := plans.Overlay(model.Service{}, testkit.File(t, "service.yaml", "service: "+block))
	testkit.Check(t, err)
	m := model.New(&service, 1)
	return &bench{T: t, model: m, accounts: m.Accounts(), who: fabric.Identity{Tenant: "t", Name: "a"}}
}

// passes sends n calls at one time, of which want must be accepted.
func (b *bench) passes(at time.Duration, op string, n, want int) {
	b.Helper()
	got := 0
	for range n {
		b.model.Answer(at, b.accounts.Of(b.who), &model.Call{Op: fabric.Builtin().Named(op)}, &b.last)
		if b.last.OK() {
			got++
		}
	}
	if got != want {
		b.Fatalf("at %v, %d of %d calls of %s pass, want %d", at, got, n, op, want)
	}
}

func (b *bench) refuses(at time.Duration, op string, retryAfter time.Duration) {
	b.Helper()
	b.passes(at, op, 1, 0)
	isBlocked := b.last.Status == http.StatusTooManyRequests && b.last.Code == "RequestBlocked"
	if !isBlocked || b.last.RetryAfter != retryAfter {
		b.Fatalf("at %v: got %+v, want RequestBlocked for %v", at, b.last, retryAfter)
	}
}

func TestMicrosoftsTimeline(t *testing.T) {
	b := newBench(t, "{limits: {platform: 300/min}, window: clock}")
	b.passes(second, "list-items", 300, 300)
	for at := 2 * second; at < time.Minute; at += second {
		b.refuses(at, "list-items", time.Minute-at)
		b.passes(at, "get-operation-state", 1, 1)
		b.passes(at, "get-item-job-instance", 1, 1)
		other := *b
		other.who.Name = "b"
		other.passes(at, "list-items", 5, 5)
	}
	b.passes(time.Minute, "list-items", 301, 300)
}

func TestIdentitiesNeverShareAQuota(t *testing.T) {
	b := newBench(t, "{}")
	b.passes(0, "list-items", 501, 500)
	b.who.Name = "b"
	b.passes(0, "list-items", 501, 500)
}

func TestBucketsAreIndependent(t *testing.T) {
	b := newBench(t, "{}")
	b.passes(0, "list-items", 600, 500)
	b.passes(0, "get-item-job-instance", 600, 200)
	b.passes(0, "get-operation-state", 600, 500)
}

func TestEndpointRefusalStillSpendsSharedQuota(t *testing.T) {
	b := newBench(t, "{limits: {platform: 20/min, list-folders: 5/min}}")
	b.passes(0, "list-folders", 15, 5)
	b.passes(0, "list-items", 15, 5)
}

func TestStackedLimitsAreChargedOnlyWhenAllPass(t *testing.T) {
	b := newBench(t, "{limits: {list-folders: [2/min, 5/h]}}")
	b.passes(0, "list-folders", 10, 2)
	b.passes(time.Minute, "list-folders", 10, 2)
	b.passes(2*time.Minute, "list-folders", 10, 1)
	b.refuses(10*time.Minute, "list-folders", 50*time.Minute)
}

func TestWindowOpensAtFirstCallAndRefillsAtOnce(t *testing.T) {
	b := newBench(t, "{limits: {platform: 10/min}}")
	b.passes(45*second, "list-items", 11, 10)
	b.passes(104*second, "list-items", 1, 0)
	b.passes(130*second, "list-items", 11, 10)
	b.refuses(131*second, "list-items", 59*second)
}

func TestRefusalDoesNotLengthenWindowAndRetryAfterRoundsDown(t *testing.T) {
	b := newBench(t, "{limits: {platform: 1/min}}")
	b.passes(0, "list-items", 1, 1)
	b.refuses(2500*time.Millisecond, "list-items", 57*second)
	b.refuses(59900*time.Millisecond, "list-items", second)
	b.passes(time.Minute, "list-items", 1, 1)
}

func TestOverloadRefusesWhateverTheRate(t *testing.T) {
	b := newBench(t, "{faults: {overload: {start: 10s, for: 5s}}}")
	b.passes(10*second, "list-items", 1, 0)
	if b.last.Code != "CapacityLimitExceeded" || b.last.RetryAfter != 0 {
		t.Errorf("got %+v", b.last)
	}
	b.passes(15*second, "list-items", 1, 1)
}

func TestTenantWideLimitIsSharedWithinTheTenantOnly(t *testing.T) {
	b := newBench(t, "{}")
	b.passes(0, "pbi-admin-list-groups", 10, 10)
	b.who.Name = "b"
	b.passes(0, "pbi-admin-list-groups", 10, 5)
	b.who.Tenant = "other"
	b.passes(0, "pbi-admin-list-groups", 20, 15)
}

func TestConcurrencyLimitFreesPlacesAsTasksEnd(t *testing.T) {
	b := newBench(t, "{operations: {pbi-admin-get-info: {takes: 30s}}}")
	b.passes(0, "pbi-admin-get-info", 17, 16)
	if b.last.RetryAfter != 0 {
		t.Errorf("a refusal for concurrency has Retry-After %v", b.last.RetryAfter)
	}
	b.passes(29*second, "pbi-admin-get-info", 1, 0)
	b.passes(30*second, "pbi-admin-get-info", 17, 16)
}

func TestWindowMayBePartSpent(t *testing.T) {
	b := newBench(t, "{used: {platform: {calls: 480, ago: 40s}}}")
	b.passes(0, "list-items", 30, 20)
	b.refuses(0, "list-items", 20*second)
}

func TestAsOfPicksTheLimitsOfADate(t *testing.T) {
	newBench(t, "{as_of: 2026-09-01}").passes(0, "list-items", 600, 200)
	newBench(t, "{as_of: 2026-01-01}").passes(0, "list-folders", 20, 10)
	newBench(t, "{}").passes(0, "list-folders", 20, 20)
}

func TestDistributionHasItsMedianAndP95(t *testing.T) {
	distribution := model.Distribution[float64]{Median: 1, P95: 3}
	draws := make([]float64, 20_000)
	for i := range draws {
		draws[i] = distribution.Draw(model.RandKey(1).Child(i))
	}
	slices.Sort(draws)
	if median, p95 := draws[10_000], draws[19_000]; median < 0.97 || median > 1.03 || p95 < 2.9 || p95 > 3.1 {
		t.Errorf("the median is %v and the 95th percentile %v", median, p95)
	}
}

func TestAJobThatTheCapacityRefusesHoldsNoPlace(t *testing.T) {
	const job = "run-on-demand-item-job"
	b := newBench(t, `{
		limits: {run-on-demand-item-job: 2 at once},
		operations: {run-on-demand-item-job: {takes: 1h}},
		faults: {overload: {start: 0s, for: 10s}}}`)
	b.passes(0, job, 2, 0)
	b.passes(10*second, job, 3, 2)
}

func TestAJobThatWaitsForSparkCoresHoldsItsPlaceUntilItEnds(t *testing.T) {
	const job = "run-on-demand-item-job"
	b := newBench(t, `{
		capacity: F2,
		limits: {run-on-demand-item-job: 2 at once},
		operations: {run-on-demand-item-job: {takes: 10m, vcores: 16, cu_seconds: 1, queue: true}}}`)
	b.passes(0, job, 2, 2)
	b.passes(15*time.Minute, job, 2, 1)
}
