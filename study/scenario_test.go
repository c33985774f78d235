package study_test

import (
	"encoding/json"
	"runtime"
	"strings"
	"testing"

	"tensile/analysis"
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

func TestFiguresAreTheSameOnOneCoreAndOnTwo(t *testing.T) {
	s := studytest.ScenarioOf(t, `
service: {latency: {median: 200ms, p95: 1s}, faults: {errors: 2%}}
flows:
  - workers: 8
    for: 3h
    steps:
      - {name: browse, steps: [{call: list-items}, {wait: 1s}]}
      - {name: create, call: create-item, takes: {min: 0s, max: 5s}}
`, 1)
	var figures []*analysis.Metrics
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{1, 2} {
		runtime.GOMAXPROCS(cores)
		f, err := s.Predict(t.Context(), nil)
		testkit.Check(t, err)
		figures = append(figures, f)
	}
	if sent := figures[0].Calls.Sent; sent < 10_000 {
		t.Fatalf("%d attempts are too few to pass between the cores more than once", sent)
	}
	one, two := encode(t, figures[0], figures[0].Traffic), encode(t, figures[1], figures[1].Traffic)
	if one != two {
		t.Errorf("on one core:\n%s\non two:\n%s", one, two)
	}
}

func encode(t *testing.T, values ...any) string {
	text, err := json.Marshal(values)
	testkit.Check(t, err)
	return string(text)
}
