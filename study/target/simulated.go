package target

import (
	"context"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"tensile/attack"
	"tensile/attack/engine"
	"tensile/model"
	"tensile/simulator"
	"tensile/simulator/server"
	"tensile/study"
	"tensile/trace"
)

// Simulated is the embedded simulator. It needs no consent, and leaves nothing behind.
type Simulated struct {
	Began    time.Time
	Serially func(work func()) // as in Options

	options     simulator.Options
	simulator   atomic.Pointer[simulator.Simulator] // the server's goroutines read it
	closeServer func()
	wire        *attack.Wire
}

// Simulate starts a simulator of the service.
func Simulate(s *study.Scenario, service model.Service, realTime bool) (*Simulated, error) {
	t := &Simulated{options: simulator.Options{Service: service, Seed: s.Seed, Stateless: true, Virtual: !realTime}}
	t.startClock()
	to, err := t.serve()
	if err != nil {
		return nil, err
	}
	to.PowerBIURL = to.URL
	to.Run = runID(t.Began)
	to.SkipChecks = true
	if t.wire, err = attack.NewWire(s.Program, to); err != nil {
		t.closeServer()
		return nil, err
	}
	return t, nil
}

// serve makes the simulator reachable: in memory in virtual time, and otherwise on loopback.
func (t *Simulated) serve() (attack.Target, error) {
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { t.simulator.Load().ServeHTTP(w, r) })
	if t.options.Virtual {
		t.closeServer = func() {} // it ends with its connection
		dial := func() net.Conn { return server.Lockstep(handler) }
		return attack.Target{URL: "http://simulator.invalid", Dial: dial}, nil
	}
	s, err := server.Listen("127.0.0.1:0", handler, nil)
	if err != nil {
		return attack.Target{}, err
	}
	t.closeServer = s.Close
	return attack.Target{URL: s.URL}, nil
}

// startClock makes the simulator, with now as the start of the run.
func (t *Simulated) startClock() {
	t.Began = time.Now()
	if t.options.Virtual {
		t.Began = t.Began.Truncate(time.Second) // since Date has no fractions
	}
	t.options.Began = t.Began
	t.simulator.Store(simulator.New(t.options))
}

// Source implements Target.
func (*Simulated) Source() trace.Source { return trace.FromSimulator }

// Confirm implements Target.
func (*Simulated) Confirm(Intent) error { return nil }

// Start implements Target. The time since Simulate, such as that of a prediction, is no part of the run.
func (t *Simulated) Start(*trace.Folder) { t.startClock() }

// Drive implements Target.
func (t *Simulated) Drive(ctx context.Context, e *engine.Engine, tick engine.Tick) (err error) {
	if !t.options.Virtual {
		return attack.RealTime(ctx, e, t.wire, t.Began, tick)
	}
	if t.Serially == nil {
		return engine.Virtual(ctx, e, t.wire, tick)
	}
	t.Serially(func() { err = engine.Virtual(ctx, e, t.wire, tick) })
	return err
}

// Capacities implements Target.
func (t *Simulated) Capacities() []model.Running { return t.simulator.Load().Capacities() }

// Judge implements Target.
func (*Simulated) Judge(_ context.Context, stopped error) (Ending, error) { return Ending{}, stopped }

// CleanUp implements Target.
func (*Simulated) CleanUp(context.Context, *trace.Folder, study.Result) error { return nil }

// Close implements Target.
func (t *Simulated) Close() {
	t.wire.Close()
	t.closeServer()
}
