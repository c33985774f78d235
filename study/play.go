package study

import (
	"context"
	"errors"
	"strings"

	"tensile/analysis"
	"tensile/attack/engine"
	"tensile/internal/input"
	"tensile/internal/words"
	"tensile/model"
	"tensile/plans"
	"tensile/trace"
	"tensile/trace/recording"
	"tensile/trace/usage"
)

// A subject is a plan that is ready to play with one seed.
type subject struct {
	*plans.Program
	seed    uint64
	survey  analysis.Survey
	source  plans.Source
	written *plans.Plan // as the source has it, before any scaling
	remarks []string    // on the recording that it was imported from, if it was
}

// head begins the summary of a study of the subject.
func (s *subject) head(ctx context.Context, folder *trace.Folder) analysis.Head {
	head := headOf(ctx, folder)
	if s.remarks != nil {
		head.Say(analysis.Note, "imported", "%s", strings.Join(s.remarks, " "))
	}
	return head
}

func newSubject(plan *plans.Plan, seed uint64) (*subject, error) {
	program, err := plan.Compile()
	if err != nil {
		return nil, err
	}
	s := &subject{Program: program, seed: seed, survey: analysis.NewSurvey(program, seed)}
	if s.survey.Floor.Duration() > input.Longest {
		return nil, plan.Node.At("flows").Errorf("the work takes longer than the limit of 366 days under any pacing; scale it down")
	}
	return s, nil
}

// load reads the plan that the user named, or imports the recording.
func (s *Setup) load(ctx context.Context, name string) (*subject, error) {
	isPlan := plans.Is(name)
	if !isPlan && usage.Is(name) {
		return nil, misplaced(name)
	}
	if isPlan || !recording.Is(name) {
		source, err := plans.Open(name)
		if err != nil {
			return nil, err
		}
		return s.parse(source)
	}
	imported, err := Import(ctx, []string{name}, *s)
	if err != nil {
		return nil, err
	}
	subject, err := s.parse(plans.Source{File: name, Text: imported.Text()})
	if err == nil {
		subject.remarks = imported.Remarks
	}
	return subject, err
}

// MaxScale bounds --scale.
const MaxScale = 1_000_000

func (s *Setup) parse(source plans.Source) (*subject, error) {
	written, err := source.Parse(s.Options)
	plan := written
	switch {
	case err != nil:
		return nil, err
	case s.Scale > MaxScale:
		return nil, input.Errorf("--scale is over the limit of %s; give a smaller one", words.Number(MaxScale))
	case s.Scale != 0 && s.Scale != 1:
		plan = plan.Scaled(s.Scale)
	}
	subject, err := newSubject(plan, s.Seed)
	if err == nil {
		subject.source, subject.written = source, written
	}
	return subject, err
}

// A driver plays an engine to its end, and says why it stopped early, if it did. It returns the
// capacities of the model that answered, if one did.
type driver func(*engine.Engine, engine.Tick) ([]model.Running, error)

// play gathers the figures of one play. They are valid even with an error, which says why the play
// stopped early. record and progress may be nil.
func (s *subject) play(ctx context.Context, drive driver, record *trace.Writer, progress func(done, total int)) (*analysis.Figures, error) {
	collector := analysis.NewCollector(s.Service.Rules, engine.Senders(s.Program))
	sink, flush := trace.Sink(collector), func() error { return nil }
	if record != nil {
		sink, flush = trace.Sinks{collector, record}, record.Flush
	}
	e, total := engine.New(s.Program, s.seed, sink), s.survey.Total()
	capacities, err := drive(e, func() error {
		if progress != nil {
			progress(e.Settled(), total)
		}
		return flush()
	})
	if flushErr := flush(); flushErr != nil {
		err = flushErr
	}
	outcome := e.Outcome()
	if err != nil && ctx.Err() != nil {
		outcome.Stopped, err = trace.ErrInterrupted, nil
	} else if err != nil {
		outcome.Stopped = err
	}
	figures := collector.Close(outcome, s.survey)
	figures.AddCapacities(capacities)
	return figures, err
}

// modelled is the driver that asks a model. stop, if not nil, can end the play early.
func (s *subject) modelled(ctx context.Context, m *model.Model, stop func(*engine.Engine) error) driver {
	return func(e *engine.Engine, tick engine.Tick) ([]model.Running, error) {
		if stop != nil {
			tick = func() error { return stop(e) }
		}
		return m.Capacities, engine.Virtual(ctx, e, engine.NewPrediction(s.Program, m), tick)
	}
}

func (s *subject) model() *model.Model { return model.New(&s.Service, s.seed) }

// predict plays the subject against the model.
func (s *subject) predict(ctx context.Context, progress func(done, total int)) (*analysis.Figures, error) {
	return s.predictWith(ctx, s.model(), progress)
}

func (s *subject) predictWith(ctx context.Context, m *model.Model, progress func(done, total int)) (*analysis.Figures, error) {
	figures, err := s.play(ctx, s.modelled(ctx, m, nil), nil, progress)
	if errors.Is(err, engine.ErrTooLong) {
		err = s.Node.At("flows").Errorf("%v; scale the plan down, or bound its retries", err)
	}
	return figures, err
}

// variant returns the plan with the n-th of a series of other seeds and window phases.
func variant(plan *plans.Plan, seed uint64, n int) (*subject, error) {
	key, other := model.RandKey(seed).Child(n), *plan
	other.Service.Phase = key.Child(0).Uniform()
	return newSubject(&other, uint64(key))
}
