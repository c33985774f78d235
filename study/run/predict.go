package run

import (
	"context"
	"sync/atomic"

	"tensile/analysis"
	"tensile/internal/input"
	"tensile/internal/parallel"
	"tensile/internal/words"
	"tensile/model"
	"tensile/plans"
	"tensile/study"
	"tensile/trace"
)

// The limits of a prediction.
const (
	MaxRuns        = 100_000
	MaxSweepValues = 200
)

// PredictOptions ask for more than one prediction.
type PredictOptions struct {
	Runs  int    // with other seeds and window phases
	Sweep string // name=a,b,c
	Find  string // the variable whose largest value is wanted
}

// Predict plays a plan against the model, in virtual time.
func Predict(ctx context.Context, name string, setup study.Setup, options PredictOptions) (study.Result, error) {
	if options.Runs < 1 || options.Runs > MaxRuns {
		return study.Result{}, input.Errorf("--runs %d is out of range; give 1 to %s",
			options.Runs, words.Number(MaxRuns))
	}
	if options.Find != "" && options.Sweep != "" {
		return study.Result{}, input.Errorf("--find and --sweep both choose values; keep one")
	}
	sweep, err := newSweep(ctx, name, setup, options.Sweep)
	if err != nil {
		return study.Result{}, err
	}
	s, err := setup.Load(ctx, name)
	if sweep != nil {
		s = sweep.show(s)
		err = nil // the plan may leave the variable to be set
	}
	if err != nil {
		return study.Result{}, err
	}
	var search *search
	if options.Find != "" {
		search, err = find(ctx, s, setup, options.Find)
		if err != nil {
			return study.Result{}, err
		}
		s = search.answer().plan
	}
	folder, err := setup.Begin("predict", s.Name, trace.FromModel, s.Plan)
	if err != nil {
		return study.Result{}, err
	}
	figures, err := s.Predict(ctx, setup.Progress)
	if err != nil {
		return study.Result{}, err
	}
	summary := newSummary(study.HeaderOf(ctx, folder), s.Expect, figures, nil)
	if options.Runs > 1 {
		err = summary.addRange(ctx, &setup, s.Scenario, options.Runs)
	}
	summary.advise(ctx, folder, s.Scenario, figures)
	if summary.Range != nil {
		err = summary.addAdvisedRange(ctx, &setup, folder)
	}
	if sweep != nil && err == nil {
		summary.Sweep, err = sweep.predict(ctx, &setup)
	}
	summary.Interrupted = ctx.Err() != nil
	if err != nil && !summary.Interrupted {
		return study.Result{}, err
	}
	if search != nil {
		summary.addFound(search)
	}
	summary.Findings.Add(findings(summary, s)...)
	return study.Conclude(folder, summary)
}

// predictEach predicts n scenarios on all cores, and keeps what it is asked to of each.
func predictEach[T any](
	ctx context.Context,
	setup *study.Setup,
	n int,
	nth func(int) (*study.Scenario, error),
	keep func(*study.Scenario, *analysis.Metrics) T,
) ([]T, error) {
	var done atomic.Int64
	return parallel.Map(ctx, n, func(ctx context.Context, i int) (kept T, err error) {
		s, err := nth(i)
		if err != nil {
			return kept, err
		}
		figures, err := s.Predict(ctx, nil)
		setup.Report(int(done.Add(1)), n)
		return keep(s, figures), err
	})
}

// sample predicts a plan with other seeds and window phases, and holds each run to its expectations.
func sample(ctx context.Context, setup *study.Setup, scenario *study.Scenario, runs int) ([]Sample, error) {
	nth := func(i int) (*study.Scenario, error) { return variant(scenario.Plan, scenario.Seed, i) }
	return predictEach(ctx, setup, runs, nth, func(one *study.Scenario, f *analysis.Metrics) Sample {
		return Sample{
			Forecast:     f.Forecast(),
			CutShort:     f.CutShort(),
			TimesOut:     f.TimesOut(),
			Expectations: analysis.Judge(one.Expect, f),
		}
	})
}

func (s *Summary) addRange(ctx context.Context, setup *study.Setup, scenario *study.Scenario, runs int) error {
	samples, err := sample(ctx, setup, scenario, runs)
	if err != nil {
		return err
	}
	var others []analysis.Expectations
	for _, sample := range samples {
		others = append(others, sample.Expectations)
	}
	s.Range = newRange(samples, s.Deadline)
	s.Expectations = s.Expectations.Across(others)
	return nil
}

// addAdvisedRange puts the first advice to the same runs if some of them fail, since it was chosen on only one.
func (s *Summary) addAdvisedRange(ctx context.Context, setup *study.Setup, folder *trace.Folder) error {
	if len(s.Advice) == 0 || s.Range.FailedPercent+s.Range.StoppedPercent == 0 {
		return nil
	}
	advised, err := (&study.Setup{Seed: folder.Seed}).Load(ctx, folder.Path(s.Advice[0].Plan))
	if err != nil {
		return err
	}
	samples, err := sample(ctx, setup, advised.Scenario, s.Range.Runs)
	if err == nil {
		s.Range.Advised = newRange(samples, s.Deadline)
	}
	return err
}

// variant returns the plan with the n-th of a series of other seeds and window phases.
func variant(plan *plans.Plan, seed uint64, n int) (*study.Scenario, error) {
	key, other := model.RandKey(seed).Child(n), *plan
	other.Service.Phase = key.Child(0).Uniform()
	return study.NewScenario(&other, uint64(key))
}
