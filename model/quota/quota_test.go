package quota_test

import (
	"testing"
	"time"

	"tensile/fabric"
	"tensile/model/quota"
)

const second = time.Second

func windowed(calls int, per time.Duration) quota.Rule {
	return quota.Rule{Calls: calls, Per: per}
}

func stack(rules ...quota.Rule) (s quota.Stack) {
	for _, rule := range rules {
		s = append(s, quota.NewMeter(rule, ""))
	}
	return s
}

// wantPass sends n calls at one time, each under way for ten seconds, of which want must be admitted.
func wantPass(t *testing.T, gate *quota.Gate, at time.Duration, n, want int) {
	t.Helper()
	got := 0
	for range n {
		if admit(gate, at, at+10*second) == nil {
			got++
		}
	}
	if got != want {
		t.Errorf("at %v, %d of %d calls pass, want %d", at, got, n, want)
	}
}

func wantWindow(t *testing.T, meter *quota.Meter, used int, ends time.Duration) {
	t.Helper()
	if gotUsed, gotEnds := meter.Window(); gotUsed != used || gotEnds != ends {
		t.Errorf("the window has %d calls and ends at %v, want %d and %v", gotUsed, gotEnds, used, ends)
	}
}

func TestWindowOpensAtItsFirstCallAndRefillsAtOnce(t *testing.T) {
	gate := &quota.Gate{Bucket: stack(windowed(3, time.Minute))}
	wantPass(t, gate, 45*second, 4, 3)
	wantPass(t, gate, 105*second-1, 1, 0)
	wantPass(t, gate, 105*second, 4, 3)
}

func TestClockWindowsRunBackToBackThroughIdleTime(t *testing.T) {
	rule := windowed(3, time.Minute)
	rule.Clock = true
	gate := &quota.Gate{Bucket: stack(rule)}
	wantPass(t, gate, 170*second, 4, 3)
	wantWindow(t, gate.Bucket[0], 3, 180*second)
}

func TestRefusalNeitherSpendsNorLengthensTheWindow(t *testing.T) {
	gate := &quota.Gate{Bucket: stack(windowed(1, time.Minute))}
	wantPass(t, gate, 0, 1, 1)
	wantPass(t, gate, 59*second, 5, 0)
	wantWindow(t, gate.Bucket[0], 1, time.Minute)
}

func TestWindowMayBePartSpentWhenTheRunBegins(t *testing.T) {
	rule := windowed(10, time.Minute)
	rule.Spent = 8
	rule.Ago = 40 * second
	gate := &quota.Gate{Bucket: stack(rule)}
	wantPass(t, gate, 0, 5, 2)
	wantPass(t, gate, 20*second, 11, 10)
}

func TestEndpointRefusalStillSpendsTheBucket(t *testing.T) {
	gate := &quota.Gate{Bucket: stack(windowed(10, time.Minute)), Endpoint: stack(windowed(2, time.Minute))}
	wantPass(t, gate, 0, 5, 2)
	wantWindow(t, gate.Bucket[0], 5, time.Minute)
}

func TestBucketRefusalNeverReachesTheEndpoint(t *testing.T) {
	gate := &quota.Gate{Bucket: stack(windowed(2, time.Minute)), Endpoint: stack(windowed(10, time.Minute))}
	wantPass(t, gate, 0, 5, 2)
	wantWindow(t, gate.Endpoint[0], 2, time.Minute)
}

func TestAdmitSpendsJustTheLevelsThatCountTheCall(t *testing.T) {
	for stopped, room := range map[quota.Level][2]int{
		quota.AtBucket:   {0, 0},
		quota.AtEndpoint: {1, 0},
		quota.Passed:     {1, 1},
	} {
		gate := &quota.Gate{}
		for level, meters := range []*quota.Stack{&gate.Bucket, &gate.Endpoint} {
			rule := windowed(5, time.Minute)
			rule.Spent = 5 - room[level]
			*meters = stack(rule)
		}
		if _, level := gate.Refuser(0); level != stopped {
			t.Errorf("with room for %v, a call would stop at level %d, want %d", room, level, stopped)
		}
		admit(gate, 0, 0)
		for level := range quota.Passed {
			meter := gate.At(level)[0]
			used, _ := meter.Window()
			if isSpent := used > meter.Spent; isSpent != level.Counts(stopped) {
				t.Errorf("a call that stopped at level %d spent level %d: %v", stopped, level, isSpent)
			}
		}
	}
}

func TestStackedLimitsAreSpentOnlyWhenAllAllow(t *testing.T) {
	gate := &quota.Gate{Endpoint: stack(windowed(2, time.Minute), windowed(5, time.Hour))}
	wantPass(t, gate, 0, 10, 2)
	wantPass(t, gate, time.Minute, 10, 2)
	wantPass(t, gate, 2*time.Minute, 10, 1)
}

func TestRefuserIsTheFullLimitThatReopensLast(t *testing.T) {
	gate := &quota.Gate{Endpoint: stack(windowed(1, time.Minute), windowed(1, time.Hour), windowed(1, second))}
	wantPass(t, gate, 0, 1, 1)
	if refuser := admit(gate, 0, 0); refuser != gate.Endpoint[1] {
		t.Errorf("got %+v, want the limit of an hour", refuser)
	}
}

func TestConcurrencyLimitFreesAPlaceWhenItsCallEnds(t *testing.T) {
	rule := windowed(2, 0)
	rule.Kind = fabric.Concurrent
	gate := &quota.Gate{Endpoint: stack(rule)}
	wantPass(t, gate, 0, 1, 1)
	wantPass(t, gate, 5*second, 2, 1)
	wantPass(t, gate, 10*second, 2, 1)

	gate.Endpoint[0].Hold(2)
	wantPass(t, gate, time.Hour, 1, 0)
	gate.Endpoint[0].Hold(-1)
	wantPass(t, gate, time.Hour, 2, 1)
}

// accounts returns a ledger's accounts, in which list-folders allows one call a minute in a scope.
func accounts(scope fabric.Scope) quota.Accounts {
	return quota.NewLedger(func(name string, _ fabric.Identity) []quota.Rule {
		if name != "list-folders" {
			return nil
		}
		rule := windowed(1, time.Minute)
		rule.Name = name
		rule.Scope = scope
		return []quota.Rule{rule}
	}).Accounts()
}

var (
	listFolders = fabric.Builtin().Named("list-folders")

	alice    = fabric.Identity{Tenant: "t", Name: "alice"}
	bob      = fabric.Identity{Tenant: "t", Name: "bob"}
	stranger = fabric.Identity{Tenant: "other", Name: "alice"}
)

func TestEachIdentityHasItsOwnQuota(t *testing.T) {
	all := accounts(fabric.PerIdentity)
	wantPass(t, all.Of(alice).Gate(listFolders), 0, 2, 1)
	wantPass(t, all.Of(bob).Gate(listFolders), 0, 2, 1)
	wantPass(t, all.Of(alice).Gate(listFolders), 0, 1, 0)
}

func TestTenantLimitIsSharedWithinTheTenantOnly(t *testing.T) {
	all := accounts(fabric.PerTenant)
	wantPass(t, all.Of(alice).Gate(listFolders), 0, 1, 1)
	wantPass(t, all.Of(bob).Gate(listFolders), 0, 1, 0)
	wantPass(t, all.Of(stranger).Gate(listFolders), 0, 1, 1)
}

func TestResourceLimitFollowsTheResourceWhoeverCalls(t *testing.T) {
	all := accounts(fabric.PerWorkspace)
	sales := fabric.Resources{Workspace: fabric.ResourceNamed("sales")}
	stock := fabric.Resources{Workspace: fabric.ResourceNamed("stock")}
	wantPass(t, all.Of(alice).GateAt(listFolders, sales), 0, 1, 1)
	wantPass(t, all.Of(bob).GateAt(listFolders, sales), 0, 1, 0)
	wantPass(t, all.Of(alice).GateAt(listFolders, stock), 0, 1, 1)
}

// admit spends a call that is under way until the given time, and returns the meter that refuses it.
func admit(gate *quota.Gate, now, until time.Duration) *quota.Meter {
	refuser, stopped := gate.Refuser(now)
	gate.Spend(stopped, now, until)
	return refuser
}
