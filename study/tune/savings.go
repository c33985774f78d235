package tune

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"tensile/analysis"
	"tensile/internal/parallel"
	"tensile/model"
	"tensile/plans"
	"tensile/plans/document"
	"tensile/study"
)

// An economy is a way to make fewer calls, with the plan changed to show it.
type economy struct {
	Saving
	plan *plans.Plan
	drop func(*plans.Action) bool // calls that it leaves out; may be nil
}

// addSavings predicts each economy by itself: on the plan as written or, if that does not get its
// work done, on the tuned one.
func (t *tuner) addSavings(
	ctx context.Context,
	summary *Summary,
	tuned *study.Scenario,
	tunedFigures *analysis.Metrics,
) error {
	const most = 24
	s, before := t.Scenario, t.baseline
	if before.CompletedPercent < 100 {
		s, before = tuned, tunedFigures
	}
	economies := economist{s}.economies(before)
	savings, err := parallel.Map(ctx, min(len(economies), most), func(ctx context.Context, i int) (Saving, error) {
		e := economies[i]
		program, err := e.plan.Compile()
		if err != nil {
			return Saving{}, nil //nolint:nilerr // it saves nothing that can be shown
		}
		for _, a := range program.Calls() {
			if e.drop != nil && e.drop(a) {
				*a = plans.Action{Step: a.Step, Times: a.Assumed.Returns, Body: a.Body, Batch: a.Batch, Width: a.Width}
			}
		}
		after, err := (&study.Scenario{Program: program, Seed: s.Seed}).Predict(ctx, nil)
		if after.Calls.Failed <= before.Calls.Failed {
			e.Calls = before.Calls.Accepted - after.Calls.Accepted
			e.Time = before.Finish - after.Finish
			e.Finish = after.Finish
		}
		return e.Saving, err
	})
	summary.Savings = slices.DeleteFunc(savings, func(s Saving) bool { return s.Calls <= 0 })
	slices.SortStableFunc(summary.Savings, func(a, b Saving) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(b.Calls, a.Calls))
	})
	return err
}

// An economist finds the economies of a scenario.
type economist struct{ *study.Scenario }

// economies lists what is worth trying for each operation, the busiest first.
func (s economist) economies(f *analysis.Metrics) (all []economy) {
	for _, part := range f.Operations {
		var flows []int
		var first *plans.Action
		for flow, a := range s.Calls() {
			if a.Op.Name == part.Name && !s.Flows[flow].Background {
				flows, first = append(flows, flow), cmp.Or(first, a)
			}
		}
		if first != nil {
			all = append(all, s.economiesOf(first, slices.Compact(flows), part.Calls.Accepted, f)...)
		}
	}
	return all
}

func (s economist) economiesOf(a *plans.Action, flows []int, calls int, f *analysis.Metrics) (all []economy) {
	op := a.Op
	add := func(kind SavingKind, instead string, size int, plan *plans.Plan, drop func(*plans.Action) bool) {
		all = append(all, economy{Saving{Kind: kind, Operation: op.Name, Instead: instead, Size: size}, plan, drop})
	}
	set := func(change func(*plans.Settings)) *plans.Plan {
		settings := s.Settings()
		for _, flow := range flows {
			change(&settings[flow])
		}
		return s.With(settings)
	}
	if size := s.FullPage(a); size > 0 {
		add(LargerPages, "", size, set(func(s *plans.Settings) { s.FullPages = true }), nil)
	}
	if size := s.FullBatch(a); size > 0 {
		add(LargerBatches, "", size, set(func(s *plans.Settings) { s.FullBatches = true }), nil)
	}
	if a.Follows && f.Polls > calls {
		// A quarter of the task's time costs an eighth of it, on average, in noticing late.
		wait := max(time.Duration(a.Assumed.Takes.Mean()/4).Round(time.Second), op.Task.PollHint(), time.Second)
		add(SlowerPolls, "", int(wait/time.Second), set(func(s *plans.Settings) { s.Poll = wait }), nil)
	}
	isIt := func(other *plans.Action) bool { return other.Op == op && other.Step.Node != nil }
	if instead := s.Catalog.Named(op.Instead); instead != nil && !slices.ContainsFunc(flows, s.repeats) {
		size := cmp.Or(s.Service.BatchLimit(instead), instead.PageSize)
		add(InBulk, instead.Name, size,
			s.prefixed(flows, plans.Step{Call: document.String(instead.Name)}, (calls+size-1)/size), isIt)
	}
	if op.Method == http.MethodGet && a.IsConstant() && !slices.ContainsFunc(flows, s.repeats) && len(flows) == 1 {
		add(Cached, "", 0, s.prefixed(flows, plans.Step{
			Call:    a.Step.Call,
			With:    a.Step.With,
			Profile: a.Step.Profile,
		}, 1), func(other *plans.Action) bool { return isIt(other) && other.IsConstant() })
	}
	if f.FloorLimit == op.LimitName() && a.Body == nil && !a.Follows && len(f.Operations) > 1 {
		add(Dropped, "", 0, s.Clone(), isIt)
	}
	return all
}

// repeats reports whether a flow plays its steps more than once.
func (s economist) repeats(flow int) bool {
	return s.Flows[flow].For > 0 || s.Flows[flow].Arrivals != nil
}

// prefixed returns the plan with calls of a step shared out over the start of the flows.
func (s economist) prefixed(flows []int, step plans.Step, calls int) *plans.Plan {
	plan := s.Clone()
	for _, i := range flows {
		flow := &plan.Flows[i]
		processes := len(flows) * max(flow.Copies, 1)
		step.Times = model.Fixed((calls + processes - 1) / processes)
		flow.Steps = append([]plans.Step{step}, flow.Steps...)
	}
	return plan
}
