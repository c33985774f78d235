package target

import (
	"context"
	"time"

	"tensile/attack"
	"tensile/attack/engine"
	"tensile/model"
	"tensile/simulator"
	"tensile/simulator/server"
	"tensile/study"
	"tensile/trace"
)

// Simulated is the embedded simulator, on loopback. It needs no consent, and leaves nothing behind.
type Simulated struct {
	Began time.Time

	simulator *simulator.Simulator
	server    *server.Server
	wire      *attack.Wire
	realTime  bool
}

// Simulate starts a simulator of the service.
func Simulate(s *study.Scenario, service model.Service, realTime bool) (*Simulated, error) {
	t := &Simulated{Began: time.Now(), realTime: realTime}
	if !realTime {
		t.Began = t.Began.Truncate(time.Second) // since Date has no fractions
	}
	t.simulator = simulator.New(simulator.Options{
		Service:   service,
		Seed:      s.Seed,
		Began:     t.Began,
		Stateless: true,
		Virtual:   !realTime,
	})
	var err error
	if t.server, err = server.Listen("127.0.0.1:0", t.simulator, nil); err != nil {
		return nil, err
	}
	to := attack.Target{URL: t.server.URL, PowerBIURL: t.server.URL, Run: runID(t.Began)}
	if t.wire, err = attack.NewWire(s.Program, to); err != nil {
		t.server.Close()
		return nil, err
	}
	return t, nil
}

// Source implements Target.
func (*Simulated) Source() trace.Source { return trace.FromSimulator }

// Confirm implements Target.
func (*Simulated) Confirm(Intent) error { return nil }

// Start implements Target.
func (*Simulated) Start(*trace.Folder) {}

// Drive implements Target.
func (t *Simulated) Drive(ctx context.Context, e *engine.Engine, tick engine.Tick) error {
	if t.realTime {
		return attack.RealTime(ctx, e, t.wire, t.Began, tick)
	}
	return engine.Virtual(ctx, e, t.wire, tick)
}

// Capacities implements Target.
func (t *Simulated) Capacities() []model.Running { return t.simulator.Capacities() }

// Judge implements Target.
func (*Simulated) Judge(_ context.Context, stopped error) (Ending, error) { return Ending{}, stopped }

// CleanUp implements Target.
func (*Simulated) CleanUp(context.Context, *trace.Folder, study.Result) error { return nil }

// Close implements Target.
func (t *Simulated) Close() {
	t.wire.Close()
	t.server.Close()
}
