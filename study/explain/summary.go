package explain

import (
	"maps"
	"slices"
	"sync"
	"time"

	"tensile/analysis"
	"tensile/analysis/infer"
	"tensile/fabric"
	"tensile/model"
	"tensile/study"
	"tensile/trace"
	"tensile/trace/recording"
)

// A Summary is the result of explain and of probe.
type Summary struct {
	study.Header
	Calls    analysis.Calls      `json:"calls"`
	Logical  int                 `json:"logical_calls"`
	Lost     analysis.Seconds    `json:"lost_seconds"`
	Limits   []analysis.Inferred `json:"limits"`
	Backtest infer.Backtest      `json:"backtest"`
	Refusals []Refusal           `json:"refusals"` // the first few hundred
	Bursts   []Burst             `json:"bursts"`   // the worst few dozen, the worst first
	analysis.ClientBehaviour

	Metrics     *analysis.Metrics      `json:"traffic"`
	Suspected   int                    `json:"suspected_refusals,omitempty"`
	Other       int                    `json:"other_calls,omitempty"`
	Unread      int                    `json:"unread_lines,omitempty"`
	UnreadCells int                    `json:"unread_cells,omitempty"`
	Assumed     []recording.Assumption `json:"assumed_methods,omitempty"`
	Files       []recording.File       `json:"files,omitempty"`
	Charts      study.Timeline         `json:"-"`

	gaps   int // idle times that the figures leave out
	bursts int // in all
}

// ChartData returns what series.json holds.
func (s *Summary) ChartData() study.ChartData { return &s.Charts }

// HasMetrics reports whether a saved summary is whole.
func (s *Summary) HasMetrics() bool { return s.Metrics != nil || s.Calls.Sent == 0 }

// HasCharts reports whether its chart data is too.
func (s *Summary) HasCharts() bool { return s.Metrics == nil || s.Charts.Traffic != nil }

// Of says why the calls of a recording were refused. It must have some.
func Of(header study.Header, r *recording.Recording, service model.Service) *Summary {
	s := newSummary(header, r, service)
	s.Findings = findings(s, r, "")
	return s
}

// narrowTo keeps only what a probe of one operation can show.
func (s *Summary) narrowTo(op *fabric.Operation) {
	isFound := slices.ContainsFunc(s.Limits, func(e analysis.Inferred) bool { return e.Limit > 0 })
	s.Limits = slices.DeleteFunc(s.Limits,
		func(e analysis.Inferred) bool { return e.Limit == 0 && (isFound || e.Name != op.LimitName()) })
	s.Waste = []analysis.Waste{}
	s.Verdict = nil
}

// A Refusal is one throttled call.
type Refusal struct {
	At        time.Time        `json:"time"`
	Operation string           `json:"operation"`
	Identity  string           `json:"identity"`
	Code      string           `json:"code"`
	Limit     string           `json:"limit,omitempty"`
	Wait      analysis.Seconds `json:"retry_after_seconds"`
}

func newSummary(header study.Header, r *recording.Recording, service model.Service) *Summary {
	const mostRefusals = 200
	x := &Summary{
		Header:      header,
		Other:       r.Other,
		Unread:      r.Unread.Count,
		UnreadCells: r.UnreadCells.Count,
		Assumed:     r.Assumed,
		Files:       r.Files,
		Refusals:    []Refusal{},
	}
	var judging sync.WaitGroup
	judging.Go(func() { x.ClientBehaviour = analysis.BehaviourOf(r) })
	limits, inferred := analysis.Infer(r, service)
	x.Limits = inferred
	x.Bursts, x.bursts = worstBursts(r, limits, inferred)
	if len(x.Bursts) > 0 {
		x.Charts.CloseUp = closeUp(&x.Bursts[0])
	}
	for _, e := range x.Limits {
		x.Backtest = infer.Backtest{
			Caught:      x.Backtest.Caught + e.Caught,
			Missed:      x.Backtest.Missed + e.Missed + e.Unsettled,
			FalseAlarms: x.Backtest.FalseAlarms + e.FalseAlarms,
		}
	}
	for i := range r.Calls {
		c := &r.Calls[i]
		if c.Begins() {
			x.Logical++
		}
		if c.Is(recording.Suspect) {
			x.Suspected++
		}
		if c.Refused() && len(x.Refusals) < mostRefusals {
			x.Refusals = append(x.Refusals, Refusal{
				At:        recording.TimeOf(c.Sent),
				Operation: r.Op(c).Name,
				Identity:  r.Who(c).Name,
				Code:      r.Codes[c.Code],
				Limit:     limits.Blame(i),
				Wait:      analysis.Seconds(c.Wait()),
			})
		}
	}
	// The charts show the limit that was found first, and for the rest those in force at the end.
	charted := analysis.AsOf(service, recording.TimeOf(r.Calls[len(r.Calls)-1].Sent))
	found := slices.DeleteFunc(slices.Clone(x.Limits),
		func(e analysis.Inferred) bool { return e.Limit == 0 && e.Changed })
	charted.Limits = maps.Clone(service.Limits)
	if fitted := analysis.Fitted(found); charted.Limits == nil {
		charted.Limits, charted.Window = fitted.Limits, fitted.Window
	} else {
		maps.Copy(charted.Limits, fitted.Limits)
	}
	collector := analysis.NewCollector(charted.Rules, r.Senders)
	sink := &stretchSink{Sink: collector, calls: r.Calls, idle: analysis.LongestWindow(x.Limits) + time.Minute}
	x.gaps = r.Replay(sink, r.Calls[0].Sent, sink.idle)
	x.Charts.Stretches = sink.stretches
	x.Metrics = collector.Close(trace.Outcome{}, analysis.LowerBound{})
	x.Calls = x.Metrics.Calls
	x.Lost = x.Metrics.Lost
	x.Charts.Traffic = x.Metrics.Traffic
	judging.Wait()
	return x
}
