package proxy

import (
	"time"

	"tensile/analysis"
	"tensile/attack/proxy"
	"tensile/model"
	"tensile/study"
	"tensile/study/listen"
	"tensile/trace"
	"tensile/trace/recording"
)

// A Summary is the result of proxy. Its metrics are those of the attempts that were sent to Fabric.
type Summary struct {
	study.Header
	*analysis.Metrics
	Paced      bool             `json:"paced"`
	MaxHold    analysis.Seconds `json:"max_hold_seconds"`
	Requests   int              `json:"requests"`    // of the client
	Attempts   int              `json:"attempts"`    // those past the limit of the record included
	PassedOn   int              `json:"passed_on"`   // the 429s that the client saw
	TurnedAway int              `json:"turned_away"` // of those, the proxy's own
	Abandoned  int              `json:"abandoned"`   // by the client, while they were held
	Learned    []proxy.Learned  `json:"learned,omitempty"`
	Charts     study.Timeline   `json:"-"`
}

// ChartData returns what series.json holds.
func (s *Summary) ChartData() study.ChartData { return &s.Charts }

// HasMetrics reports whether a saved summary is whole.
func (s *Summary) HasMetrics() bool { return s.Metrics != nil }

// HasCharts reports whether its chart data is too.
func (s *Summary) HasCharts() bool { return s.Attempts == 0 || s.Charts.Traffic != nil }

// HeldFor is the time for which requests were held, summed over all of them.
func (s *Summary) HeldFor() analysis.Seconds { return analysis.Seconds(s.Held * float64(time.Second)) }

func newSummary(manifest trace.Manifest, r *recording.Recording, service *model.Service, totals proxy.Totals) *Summary {
	s := &Summary{
		Manifest:   manifest,
		Metrics:    listen.Measure(r, service, manifest.Began),
		Requests:   totals.Requests,
		PassedOn:   totals.PassedOn,
		TurnedAway: totals.TurnedAway,
		Abandoned:  totals.Abandoned,
		Learned:    totals.Learned,
	}
	s.Held = totals.Held.Seconds() // the record lacks the requests that were never sent
	s.Charts.Traffic = s.Traffic
	return s
}
