package plans

import (
	"math"
	"time"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/model"
)

// Scaled returns the plan with so many times the work. That is more rows where a step goes through
// a list, more arrivals in an open loop, more workers in a closed one, and else more repeats.
func (p *Plan) Scaled(factor float64) *Plan {
	scale := func(n int) int { return int(min(max(math.Round(float64(n)*factor), 1), MaxSteps+1)) }
	faster := func(r fabric.Rate) fabric.Rate {
		if r.Calls > 0 {
			r.Per = time.Duration(min(max(float64(r.Per)/factor, float64(time.Millisecond)), float64(input.Longest)))
		}
		return r
	}
	plan := p.Clone()
	for i := range plan.Flows {
		switch flow := &plan.Flows[i]; {
		case flow.Background:
		case flow.Arrivals != nil:
			flow.Arrivals = new(*flow.Arrivals)
			flow.Arrivals.Rate = faster(flow.Arrivals.Rate)
			if flow.Arrivals.To != nil {
				flow.Arrivals.To = new(faster(*flow.Arrivals.To))
			}
		case flow.Every > 0:
			flow.Every = faster(fabric.Rate{Calls: 1, Per: flow.Every}).Per
		case flow.For > 0:
			flow.Workers = scale(max(flow.Workers, 1))
		default:
			for i := range flow.Steps {
				flow.Steps[i].scale(factor, scale)
			}
		}
	}
	return plan
}

func (s *Step) scale(factor float64, whole func(int) int) {
	grow := func(figure *model.Distribution[int]) *model.Distribution[int] {
		if figure == nil || !figure.Varies() && figure.Least() > 0 {
			return model.Fixed(whole(max(figure.Least(), 1)))
		}
		return figure.Scaled(factor)
	}
	switch {
	case s.Wait != nil || s.As != "" && s.Each == nil && s.Times == nil: // later steps need just one of it
	case s.Times == nil && (s.Each != nil || s.Returns != nil):
		s.Returns = grow(s.Returns)
	default:
		s.Times = grow(s.Times)
	}
}
