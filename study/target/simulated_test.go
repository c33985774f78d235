package target_test

import (
	"testing"
	"time"

	"tensile/internal/testkit"
	"tensile/study/studytest"
	"tensile/study/target"
)

func TestTheClockOfARealTimeRunStartsWithItsTraffic(t *testing.T) {
	const preparing = time.Second
	s := studytest.ScenarioOf(t, `
service: {latency: 1ms, faults: {overload: {start: 0s, for: 900ms}}}
flows: [{client: no-retry, steps: [{call: list-workspaces}]}]`, 1)
	to, err := target.Simulate(s, s.Service, true)
	testkit.Check(t, err)
	defer to.Close()
	time.Sleep(preparing)

	to.Start(nil)
	figures, err := s.Play(t.Context(), to, nil, nil)
	testkit.Check(t, err)
	if figures.Lag.Max.Duration() >= preparing {
		t.Errorf("the first call is %s late", figures.Lag.Max)
	}
	if !figures.Overloaded() {
		t.Error("the simulator's clock has run past the overload at its start")
	}
}
