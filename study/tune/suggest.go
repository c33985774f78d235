package tune

import (
	"context"

	"tensile/analysis"
	"tensile/fabric"
	"tensile/plans"
	"tensile/study"
	"tensile/study/tune/search"
)

// A Suggestion is what a run can be told of pacing without a full search.
type Suggestion struct {
	IsNeeded bool   // the plan is refused by a quota, which a pace can help
	Paced    *Tuned // the first pace that gets it through; nil if a few tries found none
}

// Suggest tries a few paces on a small plan that is refused.
func Suggest(ctx context.Context, s *study.Scenario, predicted *analysis.Metrics) Suggestion {
	const small = 50_000
	if predicted.Calls.Refused == 0 || predicted.Overloaded() || predicted.RefusedByCode[fabric.Spark.Code()] > 0 {
		return Suggestion{}
	}
	suggestion := Suggestion{IsNeeded: true}
	if predicted.Calls.Sent > small {
		return suggestion
	}
	t := newTuner(s, &study.Setup{}, predicted)
	sp, err := t.space(plans.MaxWorkers, func(*flowSpace) []Knob { return []Knob{Pace, Burst} })
	if err != nil {
		return suggestion
	}
	for _, paced := range []search.Point{sp.burst, sp.even} {
		point := search.Point(t.Settings())
		for flow, part := range predicted.Flows {
			if part.Calls.Refused > 0 {
				point[flow] = paced[flow]
			}
		}
		f, _ := t.try(ctx, point, t.trials[0], nil)
		if t.excess(f) == 0 && f.Calls.Refused == 0 {
			suggestion.Paced = newTuned(s.Program, t.With(point), f)
			break
		}
	}
	return suggestion
}
