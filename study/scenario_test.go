package study_test

import (
	"strings"
	"testing"

	"tensile/internal/testkit"
	"tensile/study/studytest"
)

func TestArrivalsWithNoCapAreRefusedRatherThanQueued(t *testing.T) {
	const flow = "arrivals: {rate: 1/s, for: 10s}, steps: [{call: list-items, latency: 5s}]"
	s := studytest.ScenarioOf(t, "flows: [{"+flow+"}]", 1)
	s.Processes[0].Workers = 2 // in place of the limit, which takes long to reach
	if _, err := s.Predict(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "in hand at once") {
		t.Errorf("got %v", err)
	}

	figures, err := studytest.ScenarioOf(t, "flows: [{workers: 2, "+flow+"}]", 1).Predict(t.Context(), nil)
	testkit.Check(t, err)
	if figures.LongestQueue == 0 {
		t.Error("a flow that sets workers has no backlog")
	}
}
