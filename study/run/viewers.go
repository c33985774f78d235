package run

import (
	"context"
	"math"
	"slices"
	"time"

	"tensile/analysis"
	"tensile/internal/words"
	"tensile/plans"
	"tensile/study"
	"tensile/study/advice"
	"tensile/study/finding"
	"tensile/trace"
)

// An oversize is a test of report viewers that asks more of one identity than the API allows. No pace mends
// that, since the users are the load.
type oversize struct {
	limit   analysis.LimitUse
	plan    *plans.Plan
	viewers plans.Viewers
	users   int  // of the plan
	carried int  // the most of them that the limit does not refuse
	isRate  bool // users are counted as arrivals in a minute
}

// oversizeOf returns nil unless the limit of the viewers' API refuses them.
func oversizeOf(s *study.Scenario, predicted *analysis.Metrics) *oversize {
	o := &oversize{plan: s.Plan, viewers: s.Viewers()}
	refuser := o.refuser(predicted)
	if refuser == nil {
		return nil
	}
	o.limit = *refuser
	o.isRate = s.Flows[o.viewers.Flows[0]].IsOpen()
	o.users = o.usersOf(s.Program)
	return o
}

func (o *oversize) refuser(f *analysis.Metrics) *analysis.LimitUse {
	for i, use := range f.Limits {
		if use.Refused > 0 && use.Limit != nil && slices.Contains(o.viewers.Limits, use.Name) {
			return &f.Limits[i]
		}
	}
	return nil
}

// usersOf counts the viewers' workers or, if isRate, their arrivals in a minute.
func (o *oversize) usersOf(program *plans.Program) int {
	users := 0.0
	for _, process := range program.Processes {
		switch {
		case !slices.Contains(o.viewers.Flows, process.Index) || o.isRate != (process.Arrivals != nil):
		case o.isRate:
			users += process.Turnover().Peak * time.Minute.Seconds()
		default:
			users += float64(process.Workers)
		}
	}
	return max(int(math.Round(users)), 1)
}

// with returns the plan with about so many users, and its other flows as they are.
func (o *oversize) with(users int) *plans.Plan {
	factor := float64(users) / float64(o.users)
	scaled, _ := o.plan.Scaled(factor)
	plan := o.plan.Clone()
	for _, i := range o.viewers.Flows {
		flow := &plan.Flows[i]
		if flow.For > 0 && flow.Loops() && flow.Workers <= 1 && flow.Copies > 1 { // each copy is a user
			flow.Copies = max(int(math.Round(factor*float64(flow.Copies))), 1)
		} else {
			*flow = scaled.Flows[i]
		}
	}
	return plan
}

// advise finds how many users the limit carries, and offers the plan with that many.
func (o *oversize) advise(
	ctx context.Context, folder *trace.Folder, predicted *analysis.Metrics,
) ([]advice.Piece, error) {
	start := bracket{high: o.users, guess: o.users * predicted.Calls.Accepted / predicted.Calls.Sent}
	b, err := start.narrow(ctx, func(ctx context.Context, users int) (verdict, error) {
		s, err := study.NewScenario(o.with(users), folder.Seed)
		if err != nil {
			return breaks, err
		}
		figures, err := s.Predict(ctx, nil)
		if o.refuser(figures) != nil {
			return breaks, err
		}
		return holds, err
	})
	if err != nil || b.low == 0 {
		return []advice.Piece{}, err
	}
	smaller := o.with(b.low)
	program, err := smaller.Compile()
	if err != nil {
		return nil, err
	}
	o.carried = o.usersOf(program)
	candidate := advice.Candidate{Change: "Test with " + o.count(o.carried), Plan: smaller, IsChosen: true}
	return advice.Give(ctx, folder, predicted, []advice.Candidate{candidate})
}

func (o *oversize) count(users int) string {
	if o.isRate {
		return words.Count(users, "user") + " a minute"
	}
	return words.Count(users, "user")
}

// sayOversize tells how many users a test can have, and how to answer for more.
func (p *teller) sayOversize() {
	o := p.oversize
	carries := "It carries " + o.count(o.carried) + " of this plan"
	if o.carried == 0 {
		carries = "Even the fewest users ask for more, so give them longer waits or fewer queries"
	}
	p.Say(finding.Answer, "viewers",
		"The query API's limit of %s for one identity cannot carry this test of %s. %s. People who view a report do not go through that API, "+
			"so these refusals say nothing of the report or of the capacity.",
		o.limit.Limit.Words(), o.count(o.users), carries)
	p.Add(advice.Findings(p.Advice)...)
	p.Say(finding.Advice, "viewers",
		"After a small test, `tensile import RUN EXPORT` gives its plan with the costs that the capacity recorded. "+
			"With that plan, `tensile predict --find users` gives the most users that a SKU carries, "+
			"and `tensile size` the SKU for a number of users. Neither holds viewers to this limit.")
	p.Say(finding.Note, "viewers",
		"If the plan is of an application that really calls that API, state its limit: `service: {limits: {%s: %s}}`.",
		o.limit.Name, o.limit.Limit)
}
