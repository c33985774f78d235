package analysis

import (
	"fmt"
	"slices"

	"tensile/analysis/infer"
	"tensile/internal/words"
	"tensile/model"
	"tensile/plans"
	"tensile/trace/recording"
)

// A Play is the summary of run and of predict.
type Play struct {
	Head
	*Figures
	Deadline  Seconds         `json:"deadline_seconds,omitempty"`
	Predicted *Forecast       `json:"predicted,omitempty"`
	Agreement *infer.Backtest `json:"agreement,omitempty"`
	Inferred  []Inferred      `json:"inferred_limits,omitempty"` // where the run parts from the model
	Range     *Range          `json:"range,omitempty"`
	Sweep     *Sweep          `json:"sweep,omitempty"`
}

// A Forecast is the gist of a play, to set beside another.
type Forecast struct {
	Finish           Seconds `json:"finish_seconds"`
	Floor            Seconds `json:"floor_seconds"`
	CompletedPercent float64 `json:"completed_percent"`
	Calls            Calls   `json:"calls"`
	Lost             Seconds `json:"lost_seconds"`
	PeakPercent      float64 `json:"peak_percent"` // of the busiest quota
	BindingLimit     *string `json:"binding_limit"`
}

// Forecast returns the gist of f.
func (f *Figures) Forecast() Forecast {
	forecast := Forecast{Finish: f.Finish, Floor: f.Floor, CompletedPercent: f.CompletedPercent, Calls: f.Calls, Lost: f.Lost, BindingLimit: f.BindingLimit}
	if busiest := f.Busiest(); busiest != nil {
		forecast.PeakPercent = busiest.PeakPercent
	}
	return forecast
}

// NewPlay judges the figures of a program and puts them into words. predicted is nil unless traffic
// was really sent.
func NewPlay(head Head, program *plans.Program, figures, predicted *Figures) *Play {
	p := &Play{Head: head, Figures: figures, Deadline: Seconds(program.Expect.FinishWithin)}
	p.Series.Traffic = figures.Traffic
	if predicted != nil {
		p.Predicted, p.Agreement, p.Series.Predicted = new(predicted.Forecast()), &figures.Agreement, predicted.Traffic
		Align(figures.Traffic, predicted.Traffic)
	}
	p.Expectations = append(p.Expectations, Judge(program.Expect, figures)...)
	p.describe(program)
	return p
}

// AddInferred says which limits fit the recording of a run that the model did not foresee.
func (p *Play) AddInferred(r *recording.Recording, service model.Service) {
	_, all := Infer(r, service)
	p.Inferred = slices.DeleteFunc(all, func(e Inferred) bool { return !e.Differs && e.Unsettled == 0 })
	p.SayInferred(p.Inferred, Warning)
}

// Judge holds figures to a plan's expect block.
func Judge(expect plans.Expect, f *Figures) []Expectation {
	var all []Expectation
	if deadline := Seconds(expect.FinishWithin); deadline > 0 {
		got := f.Finish.String()
		if f.CutShort() {
			got = fmt.Sprintf("stopped at %s with %s done", f.Finish, words.Percent(f.CompletedPercent))
		}
		all = append(all, Expectation{Name: "finish_within", Wanted: deadline.String(), Got: got, Met: f.Finish <= deadline && !f.CutShort()})
	}
	atMost := func(name string, allowance *plans.Allowance, count, total int) {
		if allowance != nil {
			excess := max(count-allowance.Of(total), 0)
			all = append(all, Expectation{name, allowance.String(), words.Number(count) + " of " + words.Number(total), excess == 0, float64(excess)})
		}
	}
	atMost("refused_at_most", expect.RefusedAtMost, f.Calls.Refused, f.Calls.Sent)
	atMost("failed_at_most", expect.FailedAtMost, f.Calls.Failed, f.Ended())
	if most := expect.DelayedAtMost; most != nil {
		var minutes float64
		for _, use := range f.Capacities {
			minutes = max(minutes, use.Minutes())
		}
		all = append(all, judgeDelays(*most, minutes, f.Delayed, f.Ended()))
	}
	if most := expect.QuotaAtMost; most != nil {
		e := Expectation{"quota_at_most", most.String(), "0%", true, 0}
		if busiest := f.Busiest(); busiest != nil {
			e.Got = words.Percent(busiest.PeakPercent) + " of " + busiest.Label()
			e.Excess = float64(max(busiest.Peak-plans.Allowance{Share: *most}.Of(busiest.Limit.Calls), 0))
			e.Met = e.Excess == 0
		}
		all = append(all, e)
	}
	return all
}
