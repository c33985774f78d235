package study

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"slices"

	"tensile/analysis"
	"tensile/fabric"
	"tensile/internal/input"
	"tensile/internal/parallel"
	"tensile/internal/words"
	"tensile/plans"
	"tensile/study/search"
	"tensile/trace"
)

// TuneOptions narrow a search, and say what to do with its winner.
type TuneOptions struct {
	Vary       []string // knobs; none means all
	MaxWorkers int      // of one copy of a flow; 0 is no cap
	Write      string   // a file for the tuned plan
	Verify     bool
}

func (o TuneOptions) knobs() ([]Knob, error) {
	var names []string
	for _, knob := range Knobs() {
		names = append(names, string(knob))
	}
	for _, name := range o.Vary {
		if !slices.Contains(names, name) {
			return nil, input.Errorf("--vary: unknown setting %s; %s", words.Quote(name), words.Suggest(name, names))
		}
	}
	if o.MaxWorkers < 0 {
		return nil, input.Errorf("--max-workers %d is negative; give 1 or more", o.MaxWorkers)
	}
	return slices.DeleteFunc(Knobs(), func(k Knob) bool { return len(o.Vary) > 0 && !slices.Contains(o.Vary, string(k)) }), nil
}

// Tune finds the settings under which a plan finishes soonest and still meets its aim.
func Tune(ctx context.Context, name string, setup Setup, options TuneOptions) (Result, error) {
	knobs, err := options.knobs()
	if err != nil {
		return Result{}, err
	}
	s, err := setup.load(ctx, name)
	if err != nil {
		return Result{}, err
	}
	baseline, err := s.predict(ctx, setup.Progress)
	if err != nil {
		return Result{}, err
	}
	folder, err := setup.begin("tune", s.Name, trace.FromModel, s.Plan)
	if err != nil {
		return Result{}, err
	}
	t := newTuner(s, &setup, baseline)
	tuning := &analysis.Tuning{Baseline: *analysis.NewTuned(s.Program, s.Plan, baseline), Deadline: analysis.Seconds(s.Expect.FinishWithin)}
	tuned, figures, err := t.fill(ctx, tuning, knobs, cmp.Or(options.MaxWorkers, plans.MaxWorkers))
	if err == nil && options.Verify {
		tuning.Verified, err = tuned.verify(ctx, setup.Progress)
	}
	if ctx.Err() != nil {
		return conclude(folder, analysis.Unfinished(headOf(ctx, folder), tuning))
	} else if err != nil {
		return Result{}, err
	}
	t.aim.FinishWithin = s.Expect.FinishWithin
	tuning.Conclude(s.head(ctx, folder), s.Program, t.aim, baseline, figures)
	if private := s.PrivateSettings(setup.Set); options.Write != "" && private != nil {
		tuning.Say(analysis.Note, "withheld",
			"What feeds a body or a query is not written to %s: pass --set again for %s.",
			options.Write, words.List(private, "and"))
	}
	result, err := conclude(folder, tuning)
	if err == nil && options.Write != "" {
		err = s.write(setup.Options, tuned.Plan, options.Write)
	}
	return result, err
}

// fill runs every search that a tuning reports, and returns the winner.
func (t *tuner) fill(ctx context.Context, tuning *analysis.Tuning, knobs []Knob, mostWorkers int) (*subject, *analysis.Figures, error) {
	sp, err := t.space(mostWorkers, func(*console) []Knob { return knobs })
	if err == nil {
		t.trials, err = t.fair(ctx, t.trials)
	}
	if err == nil {
		err = t.addAlternatives(ctx, tuning, knobs, mostWorkers)
	}
	if err != nil {
		return nil, nil, err
	}
	point, check, err := t.best(ctx, sp)
	if err != nil {
		return nil, nil, err
	}
	tuned, figures, err := t.settle(ctx, point)
	if err != nil {
		return nil, nil, err
	}
	if deadline := tuning.Deadline; deadline > 0 && figures.Finish > deadline && figures.Floor <= deadline && t.Expect.RefusedAtMost == nil && t.aim.RefusedAtMost != nil {
		// The plan asks for a deadline and says nothing against refusals, which may be the way to meet it.
		strict := t.aim
		t.aim.RefusedAtMost = nil
		if relaxed, figures, err := t.fill(ctx, tuning, knobs, mostWorkers); err != nil || figures.Finish <= deadline {
			return relaxed, figures, err
		}
		t.aim = strict
	}
	tuning.Best, tuning.Check = *analysis.NewTuned(t.Program, tuned.Plan, figures), check
	tuning.Floor = min(t.survey.Floor, figures.Floor)
	if check.Held == check.Runs {
		err = t.widen(ctx, point, &tuning.Check)
	}
	return tuned, figures, cmp.Or(err, t.recheck(ctx), t.addSavings(ctx, tuning, tuned, figures), t.addMaps(ctx, tuning, point, mostWorkers))
}

// settle predicts a point in full.
func (t *tuner) settle(ctx context.Context, p search.Point) (*subject, *analysis.Figures, error) {
	s, err := newSubject(t.With(p), t.seed)
	if err != nil {
		return nil, nil, err
	}
	figures, err := s.predict(ctx, nil)
	return s, figures, err
}

// addAlternatives finds how well an even pace alone does, and the clients' own knobs alone.
func (t *tuner) addAlternatives(ctx context.Context, tuning *analysis.Tuning, knobs []Knob, mostWorkers int) (err error) {
	own := func(c *console) []Knob {
		return slices.DeleteFunc(slices.Clone(knobs), func(k Knob) bool { return !c.offers(k) })
	}
	if slices.Contains(knobs, Pace) {
		if tuning.Even, err = t.within(ctx, t.trials, mostWorkers, func(*console) []Knob { return []Knob{Pace} }); err != nil {
			return err
		}
	}
	if tuning.KnobsOnly, err = t.within(ctx, t.trials, mostWorkers, own); err != nil || tuning.KnobsOnly == nil {
		return err
	}
	tuning.KnobsAtEdge, err = t.within(ctx, t.trials[:1], mostWorkers, func(c *console) []Knob {
		return slices.DeleteFunc(own(c), func(k Knob) bool { return k != Workers })
	})
	return err
}

// within returns the best that some knobs can do in the given trials, or nil if none of them turns.
func (t *tuner) within(ctx context.Context, trials []trial, mostWorkers int, knobsOf func(*console) []Knob) (*analysis.Tuned, error) {
	sp, err := t.space(mostWorkers, knobsOf)
	if err != nil || len(sp.dials) == 0 {
		return nil, err
	}
	point, score, err := (&search.Search{Play: t.score, Trials: len(trials)}).Best(ctx, sp.starts(), sp.dials)
	if err != nil {
		return nil, err
	}

	s, figures, err := t.settle(ctx, point)
	if err != nil {
		return nil, err
	}
	tuned := analysis.NewTuned(t.Program, s.Plan, figures)
	if tuned.Holds = score.Excess == 0; mostWorkers == plans.MaxWorkers && len(trials) > 1 {
		t.found, t.named = append(t.found, point), append(t.named, tuned)
	}
	return tuned, nil
}

func (t *tuner) tryAll(ctx context.Context, n int, nth func(int) (search.Point, trial)) ([]*analysis.Figures, error) {
	return parallel.Map(ctx, n, func(ctx context.Context, i int) (*analysis.Figures, error) {
		p, in := nth(i)
		return t.try(ctx, p, in, nil)
	})
}

// verify runs the subject against the simulator.
func (s *subject) verify(ctx context.Context, progress func(done, total int)) (*analysis.Forecast, error) {
	link, err := s.simulated(s.Service, false)
	if err != nil {
		return nil, err
	}
	defer link.close()
	figures, err := s.play(ctx, link.driver(ctx), nil, progress)
	return new(figures.Forecast()), err
}

// write saves the subject's source with the settings of another plan.
func (s *subject) write(options plans.Options, tuned *plans.Plan, file string) error {
	text, err := s.source.Rewrite(options, s.written, tuned, file)
	if err != nil {
		return err
	}
	if sameFile(file, s.source.File) && !TunedPlan.wrote(s.source.Text) {
		return trace.WriteFile(file, unstamped(text)) // the user's own plan stays the user's
	}
	// The copy holds whatever the plan holds, so it is no more open to others.
	mode := fs.FileMode(0o666)
	if info, err := os.Stat(s.source.File); err == nil {
		mode &= info.Mode().Perm() | 0o600
	}
	return trace.WriteFileMode(file, TunedPlan.Stamp(text), mode)
}

// suggestPace gives a small plan that was refused the first pace that gets it through, if a few tries find one.
func suggestPace(ctx context.Context, s *subject, play *analysis.Play, predicted *analysis.Figures) {
	const small = 50_000
	if predicted.Calls.Refused == 0 || predicted.Overloaded() || predicted.RefusedByCode[fabric.Spark.Code()] > 0 {
		return
	}
	if predicted.Calls.Sent > small {
		play.SuggestPace(nil)
		return
	}
	t := newTuner(s, &Setup{}, predicted)
	sp, err := t.space(plans.MaxWorkers, func(*console) []Knob { return []Knob{Pace, Burst} })
	for _, paced := range []search.Point{sp.burst, sp.even} {
		if err != nil {
			break
		}
		point := search.Point(t.Settings())
		for flow, part := range predicted.Flows {
			if part.Calls.Refused > 0 {
				point[flow] = paced[flow]
			}
		}
		if f, _ := t.try(ctx, point, t.trials[0], nil); t.excess(f) == 0 && f.Calls.Refused == 0 {
			play.SuggestPace(analysis.NewTuned(s.Program, t.With(point), f))
			return
		}
	}
	play.SuggestPace(nil)
}
