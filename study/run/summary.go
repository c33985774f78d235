// Package run answers what happens when a plan's traffic is sent: to a target, or to the model alone.
package run

import (
	"context"
	"slices"

	"tensile/analysis"
	"tensile/analysis/infer"
	"tensile/model"
	"tensile/plans"
	"tensile/study"
	"tensile/study/advice"
	"tensile/study/target"
	"tensile/trace"
	"tensile/trace/recording"
)

// A Summary is the result of run and of predict.
type Summary struct {
	study.Header
	*analysis.Metrics
	Deadline  analysis.Seconds    `json:"deadline_seconds,omitempty"`
	Predicted *analysis.Forecast  `json:"predicted,omitempty"`
	Agreement *infer.Backtest     `json:"agreement,omitempty"`
	Inferred  []analysis.Inferred `json:"inferred_limits,omitempty"` // where the run parts from the model
	Baseline  *Baseline           `json:"baseline,omitempty"`
	Range     *Range              `json:"range,omitempty"`
	Sweep     *Sweep              `json:"sweep,omitempty"`
	Found     *Found              `json:"found,omitempty"`
	Advice    []advice.Piece      `json:"advice"`
	Charts    study.Timeline      `json:"-"`

	// The findings alone keep these.
	ending   target.Ending
	oversize *oversize
}

// newSummary judges the figures of a plan. predicted is nil unless traffic was really sent.
func newSummary(header study.Header, expect plans.Expect, figures, predicted *analysis.Metrics) *Summary {
	s := &Summary{Header: header, Metrics: figures, Deadline: analysis.Seconds(expect.FinishWithin)}
	s.Expectations = analysis.Judge(expect, figures)
	s.Advice = []advice.Piece{}
	s.Charts.Traffic = figures.Traffic
	if predicted != nil {
		s.Predicted = new(predicted.Forecast())
		s.Agreement = &figures.Agreement
		s.Charts.Predicted = predicted.Traffic
		analysis.Align(figures.Traffic, predicted.Traffic)
	}
	return s
}

// ChartData returns what series.json holds.
func (s *Summary) ChartData() study.ChartData { return &s.Charts }

// HasMetrics reports whether a saved summary is whole.
func (s *Summary) HasMetrics() bool {
	return s.Metrics != nil && (s.Sweep == nil || len(s.Sweep.Points) > 0)
}

// HasCharts reports whether its chart data is too.
func (s *Summary) HasCharts() bool { return s.Charts.Traffic != nil }

// inferredFrom returns the limits of a run's recording that part from the model's.
func inferredFrom(r *recording.Recording, service model.Service) []analysis.Inferred {
	_, all := analysis.Infer(r, service)
	return slices.DeleteFunc(all, func(e analysis.Inferred) bool { return !e.Differs && e.Unsettled == 0 })
}

// advise replays what might help. Advice that an interrupt or a full disk cuts short is left out, since
// the answer stands without it.
func (s *Summary) advise(ctx context.Context, folder *trace.Folder, plan *study.Scenario, predicted *analysis.Metrics) {
	var pieces []advice.Piece
	var err error
	if oversize := oversizeOf(plan, predicted); oversize != nil {
		pieces, err = oversize.advise(ctx, folder, predicted)
		if err == nil {
			s.oversize = oversize
		}
	} else {
		pieces, err = advice.ForRun(ctx, folder, plan, predicted, s.Range != nil && s.Range.timesOut)
	}
	if err == nil {
		s.Advice = pieces
	}
}
