package study

import (
	"fmt"
	"math"
	"time"

	"tensile/analysis"
	"tensile/analysis/draft"
	"tensile/internal/input"
	"tensile/internal/words"
)

// An Outcome is what an imported plan and its recording are compared by.
type Outcome struct {
	Refused int
	Finish  time.Duration
}

// A Replay sets the prediction of an imported plan beside its recording.
type Replay struct {
	Recorded, Predicted Outcome
	IsPaced             bool // the prediction is under the pace of the proxy that made the recording
}

func replayOf(flows []draft.Flow, figures *analysis.Metrics) Replay {
	r := Replay{Predicted: Outcome{Refused: figures.Calls.Refused}}
	for n, flow := range flows {
		r.Predicted.Finish = max(r.Predicted.Finish, figures.Flows[n].Finish.Duration())
		r.Recorded.Refused += flow.Refused
		r.Recorded.Finish = max(r.Recorded.Finish, flow.Finish)
	}
	return r
}

// refusalMiss is the error in refusals, as a share of what is allowed: a quarter, or one.
func (r Replay) refusalMiss() float64 {
	return math.Abs(float64(r.Predicted.Refused-r.Recorded.Refused)) / max(float64(r.Recorded.Refused)/4, 1)
}

// finishMiss is the error in the finish, as a share of what is allowed: a tenth, or the second to which
// many logs round.
func (r Replay) finishMiss() float64 {
	return float64((r.Predicted.Finish - r.Recorded.Finish).Abs()) / float64(max(r.Recorded.Finish/10, time.Second))
}

// IsClose reports whether the plan can stand for the recording.
func (r Replay) IsClose() bool { return r.refusalMiss() <= 1 && r.finishMiss() <= 1 }

// remark says how close the plan comes.
func (r Replay) remark() string {
	subject := "It"
	if r.IsPaced {
		subject = "Paced as the proxy paced it, it"
	}
	apart := fmt.Sprintf("%s differs from the recording by %s and, at the last response, by %s", subject,
		words.Count(max(r.Predicted.Refused-r.Recorded.Refused, r.Recorded.Refused-r.Predicted.Refused), "refusal"),
		words.Duration((r.Predicted.Finish - r.Recorded.Finish).Abs()))
	if r.IsClose() {
		return apart + ", which is close enough to tune."
	}
	return apart + ", which is too far to tune: check its limits, workers and client."
}

// CheckImport refuses a plan that was imported, is unlike its recording, and has not been edited since.
func (s *Loaded) CheckImport() error {
	if !roughImport.wrote(s.source.Text) {
		return nil
	}
	return input.Place{File: s.source.File}.Errorf("the imported plan does not replay its recording closely, so " +
		"advice on it would mislead: its refusals are off by over a quarter, or its finish by over 10%%; " +
		"save the plan with `tensile import`, correct its limits, workers or client, and tune that")
}
