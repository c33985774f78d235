package advice

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"tensile/analysis"
	"tensile/fabric"
	"tensile/internal/words"
	"tensile/model"
	"tensile/model/capacity"
	"tensile/model/pricing"
	"tensile/plans"
	"tensile/study"
)

// forCapacity returns the candidates for a plan that a capacity throttles, which no pace prevents.
func forCapacity(ctx context.Context, s *study.Scenario, predicted *analysis.Metrics) ([]Candidate, error) {
	candidates := slices.Concat(fewerJobs(s, predicted), backingOff(s, predicted))
	larger, err := largerSKU(ctx, s, predicted)
	return append(candidates, larger...), err
}

// largerSKU moves the capacities that throttle to their next SKU, and replays, until none does.
func largerSKU(ctx context.Context, s *study.Scenario, metrics *analysis.Metrics) ([]Candidate, error) {
	plan := s.Plan
	for {
		tight := tooSmall(s, metrics)
		if len(tight) == 0 {
			break
		}
		if plan = onNextSKU(plan, tight); plan == nil {
			return nil, nil
		}
		r, err := play(ctx, Candidate{Plan: plan}, s.Seed)
		if r.metrics == nil || err != nil {
			return nil, err
		}
		metrics = r.metrics
	}
	if plan == s.Plan {
		return nil, nil
	}
	return []Candidate{{Change: resizeWords(&s.Service, &plan.Service), Plan: plan, HasPrice: true}}, nil
}

// tooSmall names the capacities that throttled a run, or would if its load went on. A 430 does not say whose
// it is, so it counts against all that run Spark.
func tooSmall(s *study.Scenario, m *analysis.Metrics) map[string]bool {
	names := map[string]bool{}
	demand := analysis.Demand(s.Program, s.Seed, m)
	for _, use := range m.Capacities {
		if use.Minutes() > 0 || use.MinutesInSurge > 0 || analysis.Round(demand[use.Name], 6) > float64(use.SKU.CU) {
			names[use.Name] = true
		}
	}
	for _, a := range s.Calls() {
		if a.Assumed.VCores > 0 && m.OutOfCores() {
			names[a.Assumed.Capacity] = true
		}
	}
	return names
}

// onNextSKU returns a plan with the named capacities on the next F SKU, or nil if one is on the largest. For a trial
// or a Power BI SKU that is the one of its own size, which has more for Spark. A resize that would undo the move
// is left out.
func onNextSKU(plan *plans.Plan, names map[string]bool) *plans.Plan {
	larger := plan.Clone()
	larger.Service.Capacities = maps.Clone(plan.Service.Capacities)
	for name, c := range plan.Service.AllCapacities() {
		if !names[name] {
			continue
		}
		next := slices.IndexFunc(fabric.SKUs(), func(sku fabric.SKU) bool { return sku.CU >= c.SKU.CU && sku != c.SKU })
		if next < 0 {
			return nil
		}
		c.SKU = fabric.SKUs()[next]
		c.Changes = slices.DeleteFunc(slices.Clone(c.Changes), func(change capacity.Change) bool {
			return change.Pause == 0 && change.SKU.CU <= c.SKU.CU
		})
		larger.Service.SetCapacity(name, c)
	}
	return larger
}

func resizeWords(before, after *model.Service) string {
	was := maps.Collect(before.AllCapacities())
	var moves []string
	for name, c := range after.AllCapacities() {
		if c.SKU == was[name].SKU {
			continue
		}
		subject := "the capacity"
		if name != model.DefaultCapacity {
			subject = name
		}
		moves = append(moves, fmt.Sprintf("%s from %s to %s (%s a month at list price)",
			subject, was[name].SKU, c.SKU, words.Dollars(pricing.MonthlyCost(c.SKU, pricing.ListPrice))))
	}
	return "Before the run, scale " + words.List(moves, "and")
}

// fewerJobs shares out a capacity's Spark cores over the processes that start jobs, as their workers.
func fewerJobs(s *study.Scenario, predicted *analysis.Metrics) []Candidate {
	if !predicted.OutOfCores() || len(predicted.Capacities) != 1 {
		return nil
	}
	jobCores := map[int]int{} // of the largest job, by flow
	for flow, a := range s.Calls() {
		if a.Assumed.VCores > 0 && !s.Flows[flow].Background && !s.Flows[flow].Loops() {
			jobCores[flow] = max(jobCores[flow], a.Assumed.VCores)
		}
	}
	oneEach := 0
	for flow, cores := range jobCores {
		oneEach += cores * max(s.Flows[flow].Copies, 1)
	}
	free := predicted.Capacities[0].SKU.SparkVCores
	if oneEach == 0 || oneEach > free {
		return nil
	}
	workers := free / oneEach
	plan := s.Clone()
	for flow := range jobCores {
		plan.Flows[flow].Workers = workers
	}
	change := fmt.Sprintf("Run %s at a time (`workers: %d`)", words.Count(workers, "Spark job"), workers)
	return []Candidate{{Change: change, Plan: plan}}
}

// backingOff gives Microsoft's retry policy to the clients that gave up on an overloaded capacity. It
// outlasts a short overload, and only puts off a long one. A loop that backs off just does less.
func backingOff(s *study.Scenario, predicted *analysis.Metrics) []Candidate {
	if !predicted.Overloaded() || predicted.Calls.Failed == 0 {
		return nil
	}
	plan := s.Clone()
	for i, flow := range predicted.Flows {
		if flow.Calls.Failed > 0 && !flow.Background && !s.Flows[i].Loops() {
			plan.Flows[i].Client = plans.NewClient(plans.DefaultPreset)
		}
	}
	change := "Retry a refused call, and back off exponentially (`client: " + plans.DefaultPreset + "`)"
	return []Candidate{{Change: change, Plan: plan, MustSucceed: true}}
}
