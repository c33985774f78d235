package advice

import (
	"cmp"
	"context"
	"slices"
	"time"

	"tensile/analysis"
	"tensile/attack/pacing"
	"tensile/fabric"
	"tensile/model"
	"tensile/plans"
	"tensile/plans/document"
	"tensile/study"
)

// forQuota returns the candidates for a plan that a quota refuses: the pace by quota, and fewer calls.
func forQuota(ctx context.Context, s *study.Scenario, predicted *analysis.Metrics) ([]Candidate, error) {
	savings, err := Savings(ctx, s, predicted)
	if err != nil {
		return nil, err
	}
	candidates := FewerCalls(s, savings)
	if paced := byQuota(s.Plan); paced != nil && CanPaceByQuota(s.Program) {
		candidates = append(candidates, Candidate{Change: "Set " + QuotaWords(paced), Plan: paced})
	}
	if c, ok := ownSleep(s, predicted); ok {
		candidates = append(candidates, c)
	}
	return candidates, nil
}

// withPatience returns the candidates for a plan whose calls run out of time under any pace: the pace by quota
// with a client that waits longer, the least patient first.
func withPatience(s *study.Scenario) (candidates []Candidate) {
	client := s.Processes[0].Client
	if len(s.Flows) > 1 || !CanPaceByQuota(s.Program) {
		return nil
	}
	for _, times := range []int{2, 10} {
		patient, setting := client.Patient(times)
		if patient == nil {
			return nil
		}
		plan := paced(s.Plan, QuotaPace(s.Plan))
		plan.Flows[0].Client = patient
		change := "Set " + QuotaWords(plan) + ", and give the client `" + setting + "`"
		if knob := client.Knobs().Patience; knob != "" {
			change += "; in " + client.Preset + ", " + knob
		}
		candidates = append(candidates, Candidate{Change: change, Plan: plan, MustSucceed: true})
	}
	return candidates
}

// ownSleep returns the plan with the sleep that its one client offers as a setting, long enough for the
// limit that refuses most whatever the latency.
func ownSleep(s *study.Scenario, predicted *analysis.Metrics) (Candidate, bool) {
	first, limit := s.Processes[0], predicted.Limits[0].Limit
	knob := first.Client.Knobs().Pace
	if len(s.Flows) > 1 || knob == "" || first.Arrivals != nil || limit == nil || limit.Kind != fabric.Windowed {
		return Candidate{}, false
	}
	const tenth = 100 * time.Millisecond
	senders := time.Duration(len(s.Processes) * first.Workers)
	sleep := senders * (limit.Per + pacing.Margin(limit.Per)) / time.Duration(limit.Calls)
	sleep = (sleep + tenth - 1).Truncate(tenth)
	change := "With the client's own settings alone, use " + plans.Spell(knob, 0, sleep)
	return Candidate{Change: change, Plan: paced(s.Plan, plans.Pace{Sleep: sleep})}, true
}

// IsRefusedByQuota reports whether a run has refusals that a pace can prevent.
func IsRefusedByQuota(m *analysis.Metrics) bool {
	return m.Calls.Refused > 0 && !m.Overloaded() && !m.OutOfCores()
}

// CanPaceByQuota reports whether the clients of a plan can be given that pace, by a proxy or by code.
func CanPaceByQuota(program *plans.Program) bool {
	isHosted := func(p *plans.Process) bool { return p.Copy == 1 && !p.Flow.Background && p.Client.Knobs().Hosted }
	return !slices.ContainsFunc(program.Processes, isHosted)
}

// QuotaPace returns the pace by quota that suits a plan: within the share that it expects, and shared
// if it has more processes than a limit has calls.
func QuotaPace(plan *plans.Plan) plans.Pace {
	pace := plans.Pace{Quota: cmp.Or(*cmp.Or(plan.Expect.QuotaAtMost, new(model.Share)), 1)}
	if program, err := paced(plan, pace).Compile(); err == nil {
		pace.Shared = program.Shares().Crowded() != nil
	}
	return pace
}

func paced(plan *plans.Plan, pace plans.Pace) *plans.Plan {
	plan = plan.Clone()
	for i := range plan.Flows {
		if flow := &plan.Flows[i]; !flow.Background {
			flow.Pace = &pace
		}
	}
	return plan
}

// byQuota returns a plan with all flows paced by quota, or nil if they are so already.
func byQuota(plan *plans.Plan) *plans.Plan {
	pace := QuotaPace(plan)
	differs := func(f plans.Flow) bool { return !f.Background && (f.Pace == nil || *f.Pace != pace) }
	if !slices.ContainsFunc(plan.Flows, differs) {
		return nil
	}
	return paced(plan, pace)
}

// QuotaWords names the pace by quota of a plan that has one.
func QuotaWords(plan *plans.Plan) string {
	return "`pace: " + document.Encode(quotaPaceOf(plan)).Inline() + "`"
}

// quotaPaceOf returns the first pace by quota that the user's own flows have, or nil.
func quotaPaceOf(plan *plans.Plan) *plans.Pace {
	i := slices.IndexFunc(plan.Flows, func(f plans.Flow) bool { return !f.Background && f.Pace.ByQuota() })
	if i < 0 {
		return nil
	}
	return plan.Flows[i].Pace
}
