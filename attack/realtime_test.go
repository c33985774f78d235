package attack_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"tensile/analysis"
	"tensile/attack"
	"tensile/attack/engine"
	"tensile/internal/testkit"
	"tensile/plans"
	"tensile/simulator"
)

func compile(t *testing.T, text string) *plans.Program {
	t.Helper()
	plan, err := plans.Source{File: "plan.yaml", Text: []byte(text)}.Parse(plans.Options{})
	testkit.Check(t, err)
	program, err := plan.Compile()
	testkit.Check(t, err)
	return program
}

func playAgainst(t *testing.T, program *plans.Program, handler http.HandlerFunc) *analysis.Metrics {
	t.Helper()
	server := httptest.NewServer(handler)
	defer server.Close()
	wire, err := attack.NewWire(program, attack.Target{URL: server.URL, PowerBIURL: server.URL})
	testkit.Check(t, err)
	defer wire.Close()
	collector := analysis.NewCollector(program.Service.Rules, engine.Senders(program))
	e := engine.New(program, 1, collector)
	testkit.Check(t, attack.RealTime(t.Context(), e, wire, time.Now(), nil))
	return collector.Close(e.Outcome(), analysis.LowerBound{})
}

func TestAllWorkersAreInFlightTogether(t *testing.T) {
	program := compile(t, `
service: {limits: {platform: 300/h}, latency: 1ms}
flows: [{workers: 400, client: no-retry, steps: [{call: list-items, times: 400}]}]`)
	sim := simulator.New(simulator.Options{Service: program.Service})
	var arrived atomic.Int32
	together := make(chan struct{})
	f := playAgainst(t, program, func(w http.ResponseWriter, r *http.Request) {
		if arrived.Add(1) == 400 {
			close(together)
		}
		select {
		case <-together:
			sim.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	})
	if want := (analysis.Calls{Sent: 400, Accepted: 300, Refused: 100, Failed: 100}); f.Calls != want {
		t.Errorf("got %+v, want %+v", f.Calls, want)
	}
}

func TestDroppedRequestIsNeverResentUnrecorded(t *testing.T) {
	var seen atomic.Int32
	program := compile(t, "flows: [{client: no-retry, steps: [{call: get-workspace, times: 20}]}]")
	f := playAgainst(t, program, func(http.ResponseWriter, *http.Request) {
		if seen.Add(1)%2 == 0 {
			panic(http.ErrAbortHandler)
		}
	})
	if f.Calls.Sent != 20 || f.Calls.Failed != 10 || seen.Load() != 20 {
		t.Errorf("the server saw %d requests, and the run has %+v", seen.Load(), f.Calls)
	}
}
