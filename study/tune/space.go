package tune

import (
	"slices"

	"tensile/plans"
	"tensile/study"
	"tensile/study/advice"
	"tensile/study/tune/search"
)

// A space is where a search may go.
type space struct {
	starts []search.Point // the likeliest first
	axes   []search.Axis
}

// space lays out the knobs that each flow allows.
func (t *tuner) space(mostWorkers int, allowed func(*flowSpace) []Knob) (space, error) {
	knobsOf := func(c *flowSpace) []Knob { return c.tunable(allowed(c)) }
	lean := search.Point(t.Settings())
	for _, c := range newFlowSpaces(t.Scenario, mostWorkers) {
		// A larger batch or page never costs the model anything, so they need no search.
		lean[c.Index].FullBatches = slices.Contains(knobsOf(c), Batch)
		lean[c.Index].FullPages = slices.Contains(knobsOf(c), PageSize)
		lean[c.Index].AsDone = slices.Contains(knobsOf(c), Results)
		if c.Flow.Workers > mostWorkers && slices.Contains(knobsOf(c), Workers) {
			lean[c.Index].Workers = mostWorkers
		}
	}
	s, err := study.NewScenario(t.With(lean), t.Seed)
	if err != nil {
		return space{}, err
	}
	flowSpaces := newFlowSpaces(s, mostWorkers)
	from := func(set func(c *flowSpace, p search.Point)) search.Point {
		p := slices.Clone(lean)
		for _, c := range flowSpaces {
			set(c, p)
		}
		return p
	}

	var sp space
	for _, pace := range quotaPaces(s, flowSpaces, knobsOf) {
		sp.starts = append(sp.starts,
			from(func(c *flowSpace, p search.Point) {
				c.open(p, knobsOf(c), Quota)
				p[c.Index].Pace = pace
			}),
			from(func(c *flowSpace, p search.Point) { p[c.Index].Pace = pace }))
	}
	sp.starts = append(sp.starts,
		lean,
		from(func(c *flowSpace, p search.Point) { c.open(p, knobsOf(c), Quota) }), // with workers, and no new pace
		from(func(c *flowSpace, p search.Point) { c.open(p, knobsOf(c), Burst) }),
		from(func(c *flowSpace, p search.Point) { c.open(p, knobsOf(c), Pace) }),
		from(func(c *flowSpace, p search.Point) { c.creep(p, knobsOf(c)) }))
	for _, c := range flowSpaces {
		for _, knob := range knobsOf(c) {
			sp.axes = append(sp.axes, c.axes(knob, t.baseline)...)
		}
	}
	sp.axes = append(sp.axes, sharing(flowSpaces)...)
	return sp, nil
}

// quotaPaces returns the paces by quota to start from. Flows of one copy each can stand behind one
// proxy, but copies mostly run on machines of their own.
func quotaPaces(s *study.Scenario, flowSpaces []*flowSpace, knobsOf func(*flowSpace) []Knob) []plans.Pace {
	if len(flowSpaces) == 0 || !slices.Contains(knobsOf(flowSpaces[0]), Quota) {
		return nil
	}
	pace := advice.QuotaPace(s.Plan)
	hasCopies := slices.ContainsFunc(flowSpaces, func(c *flowSpace) bool { return c.copies > 1 })
	if pace.Shared || hasCopies || len(flowSpaces) == 1 {
		return []plans.Pace{pace}
	}
	return []plans.Pace{pace, {Quota: pace.Quota, Shared: true}}
}
