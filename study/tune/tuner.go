package tune

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"tensile/analysis"
	"tensile/attack/engine"
	"tensile/fabric"
	"tensile/model"
	"tensile/plans"
	"tensile/study"
	"tensile/study/tune/search"
)

// A tuner searches the settings of one plan.
type tuner struct {
	*study.Scenario
	setup    *study.Setup
	baseline *analysis.Metrics
	aim      plans.Expect
	trials   []trial
	found    []search.Point // by narrower searches
	named    []*Tuned       // what is reported of each of those
	reserve  float64        // percent of the quota that the search leaves unused
	plays    atomic.Int64
	budget   int // the plays that it can afford
}

// A trial is a seed and the conditions under which settings must hold.
type trial struct {
	seed uint64
	model.Conditions
	// timed says that the finish time counts too, less what the conditions must add to it.
	timed bool
	added analysis.Seconds
	// isFar says that the conditions are far from the plan's. Only refusals count then, since a client
	// may give up on a slow task whatever its pace.
	isFar bool
}

// The range of latency over which settings must hold, as factors of what the plan assumes.
const fastestLatency, slowestLatency = 0.9, 1.25

// nthTrial returns one of an endless series of trials. Its windows run a little long, as they seem
// to when the call that opened one was slow to arrive.
func nthTrial(seed uint64, n int) trial {
	const late = 1.0 / 1000
	key := model.RandKey(seed).Stream(model.TrialStream).Child(n)
	t := trial{
		seed:    uint64(key),
		Stretch: late,
		Latency: [...]float64{fastestLatency, slowestLatency, fastestLatency, 1}[n%4],
	}
	if n%5 != 0 {
		t.Phase = key.Child(0).Uniform()
	}
	return t
}

func newTuner(s *study.Scenario, setup *study.Setup, baseline *analysis.Metrics) *tuner {
	const trials = 4
	t := &tuner{
		Scenario: s,
		setup:    setup,
		baseline: baseline,
		aim:      s.Expect,
		trials:   []trial{{seed: s.Seed, timed: true}},
	}
	// A process costs about as much to set up as some attempts cost to play.
	const attemptsInAll, perProcess = 12_000_000, 100
	t.budget = attemptsInAll / (baseline.Calls.Sent + perProcess*len(s.Processes))
	t.aim.FinishWithin = 0 // the search is for the earliest finish anyway
	t.aim.RefusedAtMost = cmp.Or(t.aim.RefusedAtMost, &plans.Allowance{})
	t.aim.FailedAtMost = cmp.Or(t.aim.FailedAtMost, &plans.Allowance{})
	for n := range trials {
		t.trials = append(t.trials, nthTrial(s.Seed, n))
	}
	// Tasks that run shorter and longer keep the search from timing its polls to one guessed duration.
	for _, factor := range []float64{0.87, 1.18} {
		other := *s.Plan
		other.Service.Runs = factor
		if slices.ContainsFunc(newFlowSpaces(s, 1), func(c *flowSpace) bool { return c.polls != fabric.NoTask }) {
			if varied, err := study.NewScenario(&other, s.Seed); err == nil {
				t.trials = append(t.trials, trial{
					seed:       s.Seed,
					Conditions: other.Service.Conditions,
					timed:      true,
					added:      varied.LowerBound.Floor - s.LowerBound.Floor,
				})
			}
		}
	}
	return t
}

// farTrials are conditions under which only a pace that follows the limits is sure to hold. Any other
// settings must hold there too, if they are to win against it.
func farTrials(seed uint64) []trial {
	return []trial{
		{seed: seed, isFar: true, Latency: 0.25, Runs: 0.1, Rows: 1.5},
		{seed: seed, isFar: true, Latency: 2, Runs: 2, Rows: 0.5, Phase: 0.5},
	}
}

var errHopeless = errors.New("the settings are too far off to play out")

// try plays a point in a trial, until stop says so if it is not nil. It returns no figures for
// settings that break the limits of a plan, or that send far more than the plan did.
func (t *tuner) try(
	ctx context.Context,
	p search.Point,
	in trial,
	stop func(*engine.Engine) bool,
) (*analysis.Metrics, error) {
	plan := t.With(p)
	plan.Service.Conditions = in.Conditions
	program, err := plan.Compile()
	if err != nil {
		return nil, nil //nolint:nilerr // these settings are no candidate
	}
	most := 100_000
	for _, flow := range t.baseline.Flows {
		most += 20 * max(flow.Calls.Sent, t.LowerBound.Total())
	}
	s := &study.Scenario{Program: program, Seed: in.seed}
	figures, err := s.Whole().Play(ctx, s.Modelled(s.NewModel(), func(e *engine.Engine) error {
		if e.Sent() > most || stop != nil && stop(e) {
			return errHopeless
		}
		return nil
	}), nil, nil)
	t.setup.Report(int(t.plays.Add(1)), 0)
	if err != nil && stop == nil {
		figures = nil
	}
	return figures, ctx.Err()
}

// excess is how far figures are from the aim, in calls. A failure weighs more than any refusals.
func (t *tuner) excess(f *analysis.Metrics) float64 {
	const perFailure = 1000
	if f == nil {
		return math.Inf(1)
	}
	var excess float64
	for _, e := range analysis.Judge(t.aim, f) {
		excess += e.Excess
		if e.IsOfFailures {
			excess += perFailure * e.Excess
		}
	}
	if f.CutShort() {
		excess += perFailure * float64(max(t.LowerBound.Total()-f.Succeeded, 1))
	}
	return excess
}

func (t *tuner) score(ctx context.Context, p search.Point, trial int) (search.Score, error) {
	f, err := t.try(ctx, p, t.trials[trial], nil)
	score := search.Score{Excess: t.excess(f)}
	if f != nil && t.trials[trial].isFar {
		// It counts for less than one refusal under the plan's own conditions.
		allowed := cmp.Or(t.aim.RefusedAtMost, &plans.Allowance{Share: 1}).Of(f.Calls.Sent)
		refused := float64(max(f.Calls.Refused-allowed, 0))
		return search.Score{Excess: refused / (refused + 1)}, err
	}
	if f != nil && t.reserve > 0 {
		allowed := float64(*cmp.Or(t.aim.QuotaAtMost, new(model.Share(1))))
		score.Excess += max(f.Forecast().PeakPercent-(100-t.reserve)*allowed, 0)
	}
	if f == nil || !t.trials[trial].timed {
		return score, err
	}
	looped := 1
	workers := 0
	changes := 0
	for i, written := range t.Settings() {
		if t.Flows[i].Loops() && !t.Flows[i].Background {
			looped += f.Flows[i].Succeeded // a loop ends when it ends, so its aim is to get the most done
		}
		workers += cmp.Or(p[i].Workers, 1)
		changes += differences(p[i], written)
	}
	score.Cost = (f.Finish - t.trials[trial].added).Duration().Seconds() / float64(looped)
	score.Harshness = [...]float64{
		float64(f.Calls.Refused),
		f.Forecast().PeakPercent,
		float64(f.Calls.Sent),
		float64(changes),
		float64(workers),
	}
	return score, err
}

func differences(a, b plans.Settings) (n int) {
	for _, differs := range []bool{
		a.Pace != b.Pace,
		a.Stagger != b.Stagger,
		a.Start != b.Start,
		a.Poll != b.Poll,
		a.Attempts != b.Attempts,
	} {
		if differs {
			n++
		}
	}
	return n
}

// check plays a point in each trial, and returns those in which it misses the aim.
func (t *tuner) check(ctx context.Context, p search.Point, trials []trial) (check Check, failed []trial, err error) {
	all, err := t.tryAll(ctx, len(trials), func(i int) (search.Point, trial) { return p, trials[i] })
	check = Check{Runs: len(trials), Fastest: fastestLatency, Slowest: slowestLatency}
	for i, f := range all {
		if t.excess(f) > 0 {
			failed = append(failed, trials[i])
		}
		if f != nil {
			check.wasRefused = check.wasRefused || f.Calls.Refused > 0
			check.Latest = max(check.Latest, f.Finish)
			check.PeakPercent = max(check.PeakPercent, f.Forecast().PeakPercent)
		}
	}
	check.Held = len(trials) - len(failed)
	return check, failed, err
}

// recheck holds what narrower searches found to the trials that have been added since.
func (t *tuner) recheck(ctx context.Context) error {
	near := slices.DeleteFunc(slices.Clone(t.trials), func(in trial) bool { return in.isFar })
	for i, point := range t.found {
		_, failed, err := t.check(ctx, point, near)
		t.named[i].Holds = len(failed) == 0
		if err != nil {
			return err
		}
	}
	return nil
}

// fair leaves out the trials in which calls fail even with no limit, unless they do so in the plan as
// it stands: a task may draw a longer time than its client waits for, and no pacing prevents that.
func (t *tuner) fair(ctx context.Context, trials []trial) ([]trial, error) {
	if t.baseline.Polls == 0 || len(trials) == 0 {
		return trials, nil
	}
	tried := append([]trial{t.trials[0]}, trials...)
	free, err := t.tryAll(ctx, len(tried), func(i int) (search.Point, trial) {
		tried[i].Free = true
		return t.Settings(), tried[i]
	})
	if err != nil || slices.Contains(free, nil) || free[0].Calls.Failed > 0 {
		return trials, err
	}
	var fair []trial
	for i, f := range free[1:] {
		if f.Calls.Failed == 0 {
			fair = append(fair, trials[i])
		}
	}
	return fair, nil
}

// widen finds how much further latency can move, either way, before a point misses the aim.
func (t *tuner) widen(ctx context.Context, p search.Point, check *Check) error {
	factors := []float64{0.75, 0.5, 0.25, 1.5, 2, 4}
	all, err := t.tryAll(ctx, len(factors), func(i int) (search.Point, trial) {
		return p, trial{seed: t.Seed, Latency: factors[i]}
	})
	for i := 0; i < 3 && t.excess(all[i]) == 0; i++ {
		check.Fastest = factors[i]
	}
	for i := 3; i < len(factors) && t.excess(all[i]) == 0; i++ {
		check.Slowest = factors[i]
	}
	return err
}

// best searches a space, and checks the winner in trials that the search has not seen. If it fails any
// that other settings might pass, the search goes on from there with more trials and with more of the
// quota kept in reserve.
func (t *tuner) best(ctx context.Context, sp space) (best search.Point, bestCheck Check, err error) {
	const mostAdded = 2
	starts := slices.Concat(sp.starts, t.found)
	tried, leastFailed := 0, 0
	defer func() { t.reserve, bestCheck.Tried = 0, tried }()
	for round, reserve := range []float64{0, 0, 3, 10, 20, 35} {
		t.reserve = reserve
		s := search.Search{Play: t.score, Trials: len(t.trials), Budget: t.budget / 2}
		point, score, err := s.Best(ctx, starts, sp.axes)
		tried += s.Tried()
		if err != nil {
			return nil, bestCheck, err
		}
		if best != nil && !bestCheck.wasRefused && t.isSlowerThanWritten(ctx, point) {
			break // the last winner is never refused, and more safety would be worse than doing nothing
		}
		check, failed, err := t.checkAfresh(ctx, point, round)
		if best == nil || len(failed) < leastFailed {
			best, bestCheck = point, check
			leastFailed = len(failed)
		}
		if err != nil || len(failed) == 0 || score.Excess >= 1 {
			return best, bestCheck, err
		}
		t.trials = append(t.trials, failed[:min(len(failed), mostAdded)]...)
		starts = append([]search.Point{point}, t.found...)
	}
	return best, bestCheck, nil
}

// checkAfresh checks a point in the new trials of a round, and returns the failed ones that other
// settings might pass.
func (t *tuner) checkAfresh(ctx context.Context, p search.Point, round int) (Check, []trial, error) {
	const leastChecks, mostChecks = 5, 20
	var fresh []trial
	for i := range min(max(t.budget/4, leastChecks), mostChecks) {
		fresh = append(fresh, nthTrial(t.Seed, (round+1)*mostChecks+i))
	}
	check, missed, err := t.check(ctx, p, fresh)
	if err != nil {
		return check, nil, err
	}
	failed, err := t.fair(ctx, missed)
	check.Doomed = len(missed) - len(failed)
	return check, failed, err
}

// orAsWritten returns the plan's own settings in place of a winner that is further from the aim under the
// plan's own conditions. A search goes by the worst trial, so it can end there if nothing holds in all.
func (t *tuner) orAsWritten(ctx context.Context, p search.Point, check Check) (search.Point, Check, error) {
	f, err := t.try(ctx, p, trial{seed: t.Seed, Conditions: t.Service.Conditions}, nil)
	if err != nil || t.excess(f) <= t.excess(t.baseline) {
		return p, check, err
	}
	written, _, err := t.checkAfresh(ctx, t.Settings(), 0)
	written.Tried = check.Tried
	return t.Settings(), written, err
}

func (t *tuner) isSlowerThanWritten(ctx context.Context, p search.Point) bool {
	f, _ := t.try(ctx, p, t.trials[0], nil) // an interrupt ends the search in any case
	return t.baseline.CompletedPercent == 100 && (f == nil || f.Finish > t.baseline.Finish)
}
