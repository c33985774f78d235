package incident

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tensile/analysis"
	"tensile/analysis/overload"
	"tensile/study"
	"tensile/trace/usage"
)

// A Summary is the result of explain for exports.
type Summary struct {
	study.Header
	Incidents []overload.Incident `json:"incidents"` // the worst first, and at most MaxIncidents
	Count     int                 `json:"incident_count"`
	Minutes   float64             `json:"incident_minutes"`
	Asked     *Asked              `json:"at,omitempty"`

	From       time.Time      `json:"from,omitzero"`
	Until      time.Time      `json:"until,omitzero"`
	Zone       string         `json:"zone"` // empty if the exports state none; their times are then written as UTC
	SKUs       []string       `json:"skus"` // in the order in which the capacity first had them
	Peak       *overload.Peak `json:"peak,omitempty"`
	FabricPeak *overload.Peak `json:"fabric_peak,omitempty"`
	Files      []usage.File   `json:"files"`
	Charts     Charts         `json:"-"`

	exports       *usage.Usage
	isOwn         bool // the SKUs are those that the capacity had
	hasOperations bool
}

// Charts is what series.json holds.
type Charts struct {
	Overview *overload.View `json:"overview,omitempty"`
	CloseUp  *overload.View `json:"close_up,omitempty"` // of the first incident
	Gaps     []analysis.Gap `json:"gaps,omitempty"`     // in the overview
}

// IsDamaged implements study.ChartData.
func (c *Charts) IsDamaged() bool {
	return slices.ContainsFunc([]*overload.View{c.Overview, c.CloseUp}, func(v *overload.View) bool {
		isUneven := func(l overload.Layer) bool { return v.Model == nil || len(l.Used) != len(v.Model.Points) }
		return v != nil && slices.ContainsFunc(v.Layers, isUneven)
	})
}

// ChartData returns what series.json holds.
func (s *Summary) ChartData() study.ChartData { return &s.Charts }

// HasMetrics reports whether a saved summary is whole.
func (s *Summary) HasMetrics() bool { return s.Incidents != nil }

// HasCharts reports whether its chart data is too.
func (s *Summary) HasCharts() bool {
	return s.Interrupted || s.Charts.Overview != nil && (len(s.Incidents) == 0 || s.Charts.CloseUp != nil)
}

func newSummary(exports *usage.Usage, on overload.Setup, timeline *overload.Timeline) *Summary {
	s := &Summary{
		From:          timeline.Time(0),
		Until:         timeline.Time(timeline.Span),
		Files:         exports.Files,
		Charts:        Charts{Overview: timeline.Overview(), Gaps: timeline.Gaps},
		exports:       exports,
		isOwn:         on.IsOwn,
		hasOperations: timeline.HasOperations(),
	}
	s.Peak, s.FabricPeak = timeline.Peaks()
	if !exports.IsLocal {
		s.Zone = zoneName(s.From)
	}
	for _, level := range on.Levels {
		if name := SKUName(level.CU); !slices.Contains(s.SKUs, name) {
			s.SKUs = append(s.SKUs, name)
		}
	}
	return s
}

// SKUName is the name of the F SKU of a size.
func SKUName(cu int) string { return fmt.Sprint("F", cu) }

// zoneName is UTC, a name such as Europe/Berlin, or an offset such as UTC+05:30.
func zoneName(t time.Time) string {
	if name := t.Location().String(); name == "UTC" || strings.Contains(name, "/") {
		return name
	}
	return t.Format("UTC-07:00")
}
