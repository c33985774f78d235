package study

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"tensile/analysis"
	"tensile/analysis/draft"
	"tensile/internal/parallel"
	"tensile/plans"
	"tensile/trace"
)

// An importer fits a draft to its recording.
type importer struct {
	plan  plans.Plan
	flows []draft.Flow
	fits  []draft.Fit // of each flow
	seed  uint64
	pace  *plans.Pace // that a proxy gave the recorded client, or nil

	// Of the best fit so far.
	figures *analysis.Metrics
	misses  []float64 // the logarithm of each flow's recorded time over its predicted time
}

// near is the miss at which a flow fits.
const near = 0.02

// fit gives each flow the client that makes the most like calls, and then settles what the recording
// leaves open: which polled tasks ran long, and the waits that stand for the client's own time.
//
// A long recording is fitted in miniature first. The whole is always predicted, and is fitted further
// wherever it misses by more than the miniature did.
func (i *importer) fit(ctx context.Context, clients []string, window time.Duration) error {
	i.fits = slices.Repeat([]draft.Fit{draft.AsRecorded}, len(i.flows))
	allowed := slices.Repeat([]float64{near}, len(i.flows))
	small := i.miniature(window)
	if small == nil {
		if err := i.chooseClients(ctx, clients); err != nil {
			return err
		}
		if err := i.chooseDraws(ctx); err != nil {
			return err
		}
		return i.fitWaits(ctx, slices.Repeat([]float64{near / 2}, len(i.flows)))
	}
	if err := small.fit(ctx, clients, window); err != nil {
		return err
	}
	i.fits = small.fits
	for n, miss := range small.misses {
		i.flows[n].Client = small.flows[n].Client
		if math.Abs(miss) > near {
			allowed[n] += math.Abs(miss)
		}
	}
	return i.fitWaits(ctx, allowed)
}

// miniature returns an importer for a share of the work, or nil if that would save little. The share
// still has many calls, and lasts several of the longest window in each flow that was refused.
func (i *importer) miniature(window time.Duration) *importer {
	const enoughCalls, enoughWindows = 25_000, 10
	calls := 0
	share := 0.0
	for _, flow := range i.flows {
		calls += flow.Calls
		if flow.Refused > 0 {
			share = max(share, enoughWindows*float64(window)/busyTime(flow.Finish, &flow))
		}
	}
	share = max(share, enoughCalls/float64(calls))
	if share > 0.5 {
		return nil
	}
	small := &importer{plan: i.plan, seed: i.seed, pace: i.pace}
	for _, flow := range i.flows {
		small.flows = append(small.flows, flow.Miniature(share))
	}
	return small
}

// busyTime is the nanoseconds from the start of a flow until it finishes, and at least one.
func busyTime(finish time.Duration, flow *draft.Flow) float64 {
	return float64(max(finish-flow.Start.Least(), 1))
}

// try predicts the plan with the given client for every flow, or with those that they have.
func (i *importer) try(ctx context.Context, client string) (*plans.Plan, *analysis.Metrics, error) {
	plan := i.plan
	plan.Flows = nil
	for n := range i.flows {
		flow := i.flows[n].Fitted(i.fits[n])
		flow.Pace = i.pace
		if client != "" {
			flow.Client = plans.NewClient(client)
		}
		plan.Flows = append(plan.Flows, flow)
	}
	// Reading it back gives it its names and routes, as whoever runs it will.
	s, err := (&Setup{Seed: i.seed}).Parse(plans.Source{File: "the imported plan", Text: plan.YAML()})
	if err != nil {
		return nil, nil, err
	}
	ends := lastResponses{}
	figures, err := s.Predict(ctx, nil, ends.sinkFor(i.flows)...)
	if err == nil {
		ends.cut(figures)
	}
	return &plan, figures, err
}

// lastResponses are by flow. A client may sleep on after its last refusal, which its log does not show.
type lastResponses map[string]time.Duration

func (l lastResponses) Add(a *trace.Attempt) {
	l[a.Sender.Flow] = max(l[a.Sender.Flow], a.Sent+a.Latency)
}

// sinkFor returns l if any of the flows can end in a refusal.
func (l lastResponses) sinkFor(flows []draft.Flow) []trace.Sink {
	if slices.ContainsFunc(flows, func(f draft.Flow) bool { return f.Failed > 0 && f.IsTimed }) {
		return []trace.Sink{l}
	}
	return nil
}

// cut ends each flow at its last response.
func (l lastResponses) cut(figures *analysis.Metrics) {
	for n := range figures.Flows {
		if end, ok := l[figures.Flows[n].Name]; ok {
			figures.Flows[n].Finish = analysis.Seconds(end)
		}
	}
}

// missOf is how far the prediction of the n-th flow lies from its recording. Past 1 it fails the check.
func (i *importer) missOf(n int, figures *analysis.Metrics) float64 {
	flow, predicted := &i.flows[n], &figures.Flows[n]
	r := Replay{
		Recorded:  Outcome{flow.Refused, flow.Finish},
		Predicted: Outcome{predicted.Calls.Refused, predicted.Finish.Duration()},
	}
	refusals, finish := r.refusalMiss(), r.finishMiss()
	if refusals > 1 {
		return 1 + finish // it fails in any case, and should at least last as long as it did
	}
	return max(refusals, finish)
}

// chooseDraws gives each flow with polled work the random draws under which it is most like its recording.
// A few long tasks decide a finish, and their spread does not say where they fell.
func (i *importer) chooseDraws(ctx context.Context) error {
	const mostDraws, mostCalls = 64, 100_000 // in all of the predictions
	calls := 0
	for _, flow := range i.flows {
		calls += flow.Calls
	}
	draws := min(mostDraws, mostCalls/calls)
	if draws < 2 || !slices.ContainsFunc(i.flows, func(f draft.Flow) bool { return f.HasSpread() }) {
		return nil
	}
	all, err := parallel.Map(ctx, draws, func(ctx context.Context, d int) (*analysis.Metrics, error) {
		trial := *i
		trial.fits = slices.Repeat([]draft.Fit{{Time: 1, Draw: d + 1}}, len(i.flows))
		_, figures, err := trial.try(ctx, "")
		return figures, err
	})
	if err != nil {
		return err
	}
	for n, flow := range i.flows {
		if flow.HasSpread() {
			i.fits[n].Draw = slices.Index(all, i.bestDraw(n, all)) + 1
		}
	}
	return nil
}

// bestDraw returns the prediction that is closest for the n-th flow. Of those that are all close it takes
// the one that polls least: its workers are free soonest, so advice on it errs towards more refusals.
func (i *importer) bestDraw(n int, all []*analysis.Metrics) *analysis.Metrics {
	const asGood = 0.5
	polls := func(figures *analysis.Metrics) int {
		return figures.Flows[n].Calls.Sent - figures.Flows[n].Calls.Refused
	}
	return slices.MinFunc(all, func(a, b *analysis.Metrics) int {
		return cmp.Or(
			cmp.Compare(max(i.missOf(n, a), asGood), max(i.missOf(n, b), asGood)),
			cmp.Compare(polls(a), polls(b)),
		)
	})
}

// fitWaits searches for the waits at which no flow misses its finish by more than it is allowed, among
// those that the recording has room for. It leaves the importer with the best that it found.
func (i *importer) fitWaits(ctx context.Context, allowed []float64) error {
	const rounds, clearly = 12, 0.05
	brackets := make([]bracket, len(i.flows))
	for n, flow := range i.flows {
		brackets[n] = bracket{low: 0.05, high: min(flow.Room, 1000)}
	}
	best, least := i.fits, math.Inf(1)
	for range rounds {
		plan, figures, err := i.try(ctx, "")
		if err != nil {
			return err
		}
		next := slices.Clone(i.fits)
		misses := make([]float64, len(i.flows))
		total := 0.0
		for n, flow := range i.flows {
			ratio := busyTime(flow.Finish, &flow) / busyTime(time.Duration(figures.Flows[n].Finish), &flow)
			misses[n] = math.Log(ratio)
			total += i.missOf(n, figures)
			// What a lucky draw leaves over is not the client's time.
			isChance := flow.IsTimed && flow.HasSpread() && i.missOf(n, figures) < 1
			if math.Abs(misses[n]) >= allowed[n] && !isChance {
				next[n].Time = brackets[n].narrow(i.fits[n].Time, ratio)
			}
		}
		if total < least-clearly {
			best, least = i.fits, total
			i.plan.Flows = plan.Flows
			i.figures = figures
			i.misses = misses
		}
		if slices.Equal(next, i.fits) {
			break
		}
		i.fits = next
	}
	i.fits = best
	return nil
}

// A bracket holds the factor that is sought.
type bracket struct{ low, high float64 }

// narrow takes a factor at which the flow should take ratio times as long, and returns the next to try.
func (b *bracket) narrow(factor, ratio float64) float64 {
	if ratio > 1 {
		b.low = factor
	} else {
		b.high = factor
	}
	next := factor * ratio * math.Sqrt(ratio)
	if next <= b.low || next >= b.high {
		return math.Sqrt(b.low * b.high)
	}
	return next
}

// chooseClients gives each flow the first client that no later one clearly beats.
func (i *importer) chooseClients(ctx context.Context, clients []string) error {
	const clearly = 0.8
	all, err := parallel.Map(ctx, len(clients), func(ctx context.Context, c int) (*analysis.Metrics, error) {
		_, figures, err := i.try(ctx, clients[c])
		return figures, err
	})
	if err != nil {
		return err
	}
	for n := range i.flows {
		flow := &i.flows[n]
		recorded := i.asTheClientSaw(*flow)
		best, least := plans.DefaultPreset, math.Inf(1)
		for c, figures := range all {
			predicted := figures.Flows[n]
			if gap := distance(&recorded, predicted.Calls, time.Duration(predicted.Finish)); gap < clearly*least {
				best, least = clients[c], gap
			}
		}
		if best != plans.DefaultPreset {
			flow.Client = plans.NewClient(best)
		}
	}
	return nil
}

// asTheClientSaw leaves out the refusals that a proxy has waited out, which say nothing of the client.
func (i *importer) asTheClientSaw(flow draft.Flow) draft.Flow {
	if i.pace != nil {
		flow.Calls -= flow.Refused - flow.Failed
		flow.Refused = flow.Failed
	}
	return flow
}

// dropPace takes the proxy's pace out of a fitted plan, which is then that of the client alone.
func (i *importer) dropPace(ctx context.Context) error {
	if i.pace == nil {
		return nil
	}
	i.pace = nil
	plan, figures, err := i.try(ctx, "")
	if err != nil {
		return err
	}
	i.plan.Flows = plan.Flows
	i.figures = figures
	return nil
}

// distance is how far a prediction lies from what was recorded of a flow, in calls.
func distance(flow *draft.Flow, calls analysis.Calls, finish time.Duration) float64 {
	const perFailure, perPercentLate = 10, 0.002
	gap := math.Abs(float64(calls.Sent - flow.Calls))
	gap += math.Abs(float64(calls.Refused - flow.Refused))
	gap += perFailure * math.Abs(float64(calls.Failed-flow.Failed))
	// A flow that is too quick can be slowed afterwards, but not one whose client waits too long.
	percentLate := max(100*(float64(finish)/float64(flow.Finish)-1), 0)
	return gap + percentLate*max(perPercentLate*float64(flow.Calls), 1)
}
