package tune

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"tensile/analysis"
	"tensile/attack/engine"
	"tensile/internal/parallel"
	"tensile/plans"
	"tensile/study/tune/search"
)

// addMaps plays the flow that presses hardest on a limit at other paces and burst sizes. All other
// settings are the tuned ones.
func (t *tuner) addMaps(ctx context.Context, summary *Summary, best search.Point, mostWorkers int) error {
	flowSpaces := slices.DeleteFunc(newFlowSpaces(t.Scenario, mostWorkers),
		func(c *flowSpace) bool { return c.room.Calls == 0 })
	if len(flowSpaces) == 0 || t.isLarge() {
		return nil
	}
	c := slices.MaxFunc(flowSpaces, func(a, b *flowSpace) int {
		pa := t.baseline.Flows[a.Index].Calls
		pb := t.baseline.Flows[b.Index].Calls
		return cmp.Or(cmp.Compare(pa.Refused, pb.Refused), cmp.Compare(pa.Sent, pb.Sent))
	})
	with := func(pace plans.Pace) search.Point {
		p := slices.Clone(best)
		p[c.Index].Pace = pace
		return p
	}
	room := c.room.Calls
	if tuned := best[c.Index].Pace; tuned.HasRate() {
		room = max(room, int(tuned.Rate().PerSecond()*c.room.Per.Seconds()))
	}
	m := &PaceMap{
		Flow:   c.Flow.Name,
		Window: analysis.Seconds(c.room.Per),
		Paces:  eighths(room, 14),
		Bursts: slices.Compact(append([]int{1}, eighths(room, 10)...)),
	}
	even, err := t.tryAll(ctx, len(m.Paces),
		func(i int) (search.Point, trial) { return with(even(m.Paces[i], c.room.Per)), t.trials[0] })
	if err != nil || slices.Contains(even, nil) {
		return err
	}
	for _, f := range even {
		f.Floor = summary.Floor
		m.Even = append(m.Even, f.Forecast())
	}
	m.Throttled, err = parallel.Map(ctx, len(m.Paces)*len(m.Bursts), func(ctx context.Context, i int) (bool, error) {
		const enough = 20_000 // attempts; a pace that overflows a window has done so by then
		burst, pace := m.Bursts[i/len(m.Paces)], m.Paces[i%len(m.Paces)]
		every := time.Duration(float64(c.burst(1).Every) * float64(burst) / float64(pace))
		f, err := t.try(ctx, with(plans.Pace{Burst: burst, Every: every}), t.trials[0],
			func(e *engine.Engine) bool { return e.Sent() > max(enough, 10*room) })
		return f == nil || f.Flows[c.Index].Calls.Refused > 0, err
	})
	summary.Map = m
	return err
}

// eighths returns 1/8, 2/8 and so on of a count, without repeats.
func eighths(count, n int) (parts []int) {
	for i := 1; i <= n; i++ {
		parts = append(parts, int(math.Ceil(float64(count*i)/8)))
	}
	return slices.Compact(parts)
}
