package study

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"tensile/analysis"
	"tensile/attack/engine"
	"tensile/internal/input"
	"tensile/internal/parallel"
	"tensile/internal/words"
	"tensile/model"
	"tensile/plans"
	"tensile/trace"
)

// A Scenario is a plan that is ready to play with one seed.
type Scenario struct {
	*plans.Program
	Seed       uint64
	LowerBound analysis.LowerBound

	isWhole bool // see Whole
}

// NewScenario compiles a plan, and works out its lower bound.
func NewScenario(plan *plans.Plan, seed uint64) (*Scenario, error) {
	program, err := plan.Compile()
	if err != nil {
		return nil, err
	}
	s := &Scenario{Program: program, Seed: seed, LowerBound: analysis.NewLowerBound(program, seed)}
	if s.LowerBound.Floor.Duration() > input.Longest {
		return nil, plan.Node.At("flows").Errorf("the work takes longer than the limit of 366 days under any " +
			"pacing; scale it down")
	}
	return s, nil
}

// A Driver gets an engine's calls answered.
type Driver interface {
	// Drive plays an engine to its end, and says why it stopped early, if it did.
	Drive(context.Context, *engine.Engine, engine.Tick) error
	// Capacities returns those of the model that answered, if one did.
	Capacities() []model.Running
	// Source says who answers.
	Source() trace.Source
}

// A Supervisor is a Sink that follows a run as it goes, and may halt it.
type Supervisor interface {
	trace.Sink
	// Supervise is called before the run begins. What it returns is called now and then.
	Supervise(*engine.Engine) engine.Tick
}

// Play gathers the figures of one run. They are valid even with an error, which says why the run
// stopped early. record and progress may be nil. Further sinks may be Supervisors.
func (s *Scenario) Play(
	ctx context.Context,
	driver Driver,
	record *trace.Writer,
	progress func(done, total int),
	further ...trace.Sink,
) (*analysis.Metrics, error) {
	collector := analysis.NewCollector(s.Service.Rules, engine.Senders(s.Program))
	collector.Follow(s.Program, s.Seed, driver.Source())
	sink, awaitCollector := beside(ctx, collector, driver.Source())
	flush := func() error { return nil }
	if record != nil {
		sink, flush = trace.Sinks{sink, record}, record.Flush
	}
	aborter := s.newAborter(driver.Source())
	if aborter != nil {
		further = append(slices.Clip(further), aborter)
	}
	if len(further) > 0 {
		sink = append(trace.Sinks{sink}, further...)
	}
	e := engine.New(s.Program, s.Seed, sink)
	supervise := supervision(e, further)
	total := s.LowerBound.Total()
	err := driver.Drive(ctx, e, func() error {
		if progress != nil {
			progress(e.Settled(), total)
		}
		return cmp.Or(flush(), supervise())
	})
	awaitCollector()
	if flushErr := flush(); flushErr != nil {
		err = flushErr
	}
	outcome := e.Outcome()
	if err != nil && ctx.Err() != nil {
		outcome.Stopped, err = trace.ErrInterrupted, nil
	} else if err != nil {
		outcome.Stopped = err
	}
	figures := collector.Close(outcome, s.LowerBound)
	figures.AddCapacities(driver.Capacities())
	return figures, aborter.conclude(figures, err)
}

// beside puts the collector of a prediction on another core, if there is one to spare. The collector has
// had all that the sink was given once await has returned.
func beside(ctx context.Context, collector *analysis.Collector, source trace.Source) (sink trace.Sink, await func()) {
	if source != trace.FromModel || !parallel.HasSpareCore(ctx) {
		return collector, func() {}
	}
	relay := trace.NewRelay(collector)
	return relay, relay.Close
}

// supervision sets the Supervisors among some sinks to work, and returns one tick for them all.
func supervision(e *engine.Engine, sinks []trace.Sink) engine.Tick {
	var ticks []engine.Tick
	for _, sink := range sinks {
		if supervisor, ok := sink.(Supervisor); ok {
			ticks = append(ticks, supervisor.Supervise(e))
		}
	}
	return func() (err error) {
		for _, tick := range ticks {
			err = cmp.Or(err, tick())
		}
		return err
	}
}

// Modelled returns the driver that asks a model. stop, if not nil, can end the run early.
func (s *Scenario) Modelled(m *model.Model, stop func(*engine.Engine) error) Driver {
	return modelled{s.Program, m, stop}
}

type modelled struct {
	program *plans.Program
	model   *model.Model
	stop    func(*engine.Engine) error
}

func (m modelled) Drive(ctx context.Context, e *engine.Engine, tick engine.Tick) error {
	if m.stop != nil {
		tick = func() error { return m.stop(e) }
	}
	return engine.Virtual(ctx, e, engine.NewPrediction(m.program, m.model), tick)
}

func (m modelled) Capacities() []model.Running { return m.model.Capacities }

func (modelled) Source() trace.Source { return trace.FromModel }

// NewModel returns a model of the scenario's service in which nothing has happened.
func (s *Scenario) NewModel() *model.Model { return model.New(&s.Service, s.Seed) }

// Predict plays the scenario against the model.
func (s *Scenario) Predict(
	ctx context.Context,
	progress func(done, total int),
	further ...trace.Sink,
) (*analysis.Metrics, error) {
	return s.PredictWith(ctx, s.NewModel(), progress, further...)
}

// PredictWith is Predict with a model of the caller's.
func (s *Scenario) PredictWith(
	ctx context.Context,
	m *model.Model,
	progress func(done, total int),
	further ...trace.Sink,
) (*analysis.Metrics, error) {
	figures, err := s.Play(ctx, s.Modelled(m, nil), nil, progress, further...)
	if errors.Is(err, engine.ErrTooLong) {
		err = s.Node.At("flows").Errorf("%v; scale the plan down, or bound its retries", err)
	}
	return figures, cmp.Or(err, s.checkBacklogs(figures))
}

// checkBacklogs reports a flow whose arrivals waited for a worker, though the plan puts no cap on them.
// Its figures would be those of tensile's own limit.
func (s *Scenario) checkBacklogs(figures *analysis.Metrics) error {
	for i, flow := range s.Flows {
		if flow.IsOpen() && flow.Workers == 0 && figures.Flows[i].Queued > 0 {
			return flow.Node.At("arrivals").Errorf(
				"the flow has more than the limit of %s calls and waits in hand at once; "+
					"lower the rate, or set workers to keep the rest in a backlog", words.Number(plans.MaxInHand))
		}
	}
	return nil
}
