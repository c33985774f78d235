package study

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"tensile/analysis"
	"tensile/internal/input"
	"tensile/internal/parallel"
	"tensile/internal/words"
	"tensile/plans"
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
}

// Predict plays a plan against the model, in virtual time.
func Predict(ctx context.Context, name string, setup Setup, options PredictOptions) (Result, error) {
	if options.Runs < 1 || options.Runs > MaxRuns {
		return Result{}, input.Errorf("--runs %d is out of range; give 1 to %s", options.Runs, words.Number(MaxRuns))
	}
	sweep, err := newSweep(ctx, name, setup, options.Sweep)
	if err != nil {
		return Result{}, err
	}
	s, err := setup.load(ctx, name)
	if err != nil && sweep != nil {
		s, err = sweep.subjects[0], nil // the plan leaves the variable to be set
	}
	if err != nil {
		return Result{}, err
	}
	folder, err := setup.begin("predict", s.Name, trace.FromModel, s.Plan)
	if err != nil {
		return Result{}, err
	}
	figures, err := s.predict(ctx, setup.Progress)
	if err != nil {
		return Result{}, err
	}
	play := analysis.NewPlay(s.head(ctx, folder), s.Program, figures, nil)
	suggestPace(ctx, s, play, figures)
	if options.Runs > 1 {
		err = addRange(ctx, &setup, play, s, options.Runs)
	}
	if sweep != nil && err == nil {
		err = sweep.addTo(ctx, &setup, play)
	}
	if play.Interrupted = ctx.Err() != nil; err != nil && !play.Interrupted {
		return Result{}, err
	}
	return conclude(folder, play)
}

// predictEach predicts n subjects on all cores, and keeps what it is asked to of each.
func predictEach[T any](ctx context.Context, setup *Setup, n int, nth func(int) (*subject, error), keep func(*subject, *analysis.Figures) T) ([]T, error) {
	var done atomic.Int64
	return parallel.Map(ctx, n, func(ctx context.Context, i int) (kept T, err error) {
		s, err := nth(i)
		if err != nil {
			return kept, err
		}
		figures, err := s.predict(ctx, nil)
		setup.progress(int(done.Add(1)), n)
		return keep(s, figures), err
	})
}

func addRange(ctx context.Context, setup *Setup, play *analysis.Play, s *subject, runs int) error {
	samples, err := predictEach(ctx, setup, runs,
		func(i int) (*subject, error) { return variant(s.Plan, s.seed, i) },
		func(_ *subject, f *analysis.Figures) analysis.Sample {
			return analysis.Sample{Forecast: f.Forecast(), CutShort: f.CutShort()}
		})
	if err == nil {
		play.AddRange(samples)
	}
	return err
}

// A sweep is a plan read once for each value of a variable.
type sweep struct {
	variable string
	values   []string
	subjects []*subject
	private  bool // the variable feeds a body or a query, so its values are not shown
}

func newSweep(ctx context.Context, name string, setup Setup, text string) (*sweep, error) {
	if text == "" {
		return nil, nil
	}
	variable, list, _ := strings.Cut(text, "=")
	s := &sweep{variable: variable, values: strings.Split(list, ",")}
	if variable == "" || len(s.values) < 2 || len(s.values) > MaxSweepValues {
		return nil, input.Errorf("--sweep: write a variable and 2 to %d values, such as workers=1,4,16", MaxSweepValues)
	}
	given := slices.Clip(setup.Set)
	for i, value := range s.values {
		s.values[i] = strings.TrimSpace(value)
		if len(value) == 3 && strings.Trim(value, "0123456789") == "" && value[0] == '0' {
			return nil, input.Errorf("--sweep: commas part the values, so write figures with no thousands mark")
		}
		setup.Options = plans.Options{Set: append(given, variable+"="+s.values[i]), Service: setup.Service}
		subject, err := setup.load(ctx, name)
		if err != nil {
			return nil, err
		}
		s.subjects = append(s.subjects, subject)
		s.private = s.private || slices.Contains(subject.PrivateSettings(setup.Set), variable)
	}
	return s, nil
}

func (s *sweep) addTo(ctx context.Context, setup *Setup, play *analysis.Play) error {
	points, err := predictEach(ctx, setup, len(s.values),
		func(i int) (*subject, error) { return s.subjects[i], nil },
		func(one *subject, f *analysis.Figures) analysis.Point {
			judged := analysis.Head{Expectations: analysis.Judge(one.Expect, f)}
			i := slices.Index(s.subjects, one)
			point := analysis.Point{Value: s.values[i], Forecast: f.Forecast(), Met: judged.Met()}
			point.Figure, _ = strconv.ParseFloat(point.Value, 64) // 0 if it is not a number
			if s.private {
				point.Value = "#" + strconv.Itoa(i+1)
			}
			return point
		})
	if err == nil {
		play.AddSweep(&analysis.Sweep{Variable: s.variable, Points: points})
	}
	if err == nil && s.private {
		play.Say(analysis.Note, "withheld",
			"The variable %s feeds a body or a query, so its values are shown by their place in --sweep.", s.variable)
	}
	return err
}
