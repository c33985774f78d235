package size

import (
	"slices"
	"time"

	"tensile/analysis"
	"tensile/fabric"
	"tensile/study"
	"tensile/trace/usage"
)

// A Summary is the result of size.
type Summary struct {
	study.Header
	Recommended *fabric.SKU `json:"recommended"`          // nil if none fits
	Optimistic  *fabric.SKU `json:"optimistic,omitempty"` // the smallest under the kindest reading, if that is another
	SKUs        []Fit       `json:"skus"`

	Headroom  float64           `json:"headroom_percent"`
	Every     *analysis.Seconds `json:"every_seconds"` // nil if the load is played once
	Price     float64           `json:"price_per_cu_hour"`
	CUSeconds float64           `json:"cu_seconds"` // in one period, before headroom
	Began     string            `json:"load_begins,omitempty"`
	Midnight  time.Time         `json:"first_midnight,omitzero"` // from which schedules count; zero for plans alone
	Viewers   int               `json:"viewers,omitempty"`
	Margin    analysis.Seconds  `json:"margin_seconds"`
	Bounded   bool              `json:"upper_bounds,omitempty"` // the percentages and minutes of skus

	// LowerBound says that the exports hold only totals, so that Recommended is the least that can bear them.
	LowerBound bool `json:"lower_bound,omitempty"`

	Growth    *float64     `json:"growth_percent,omitempty"` // over the load without headroom
	Outgrown  *Outgrown    `json:"outgrown,omitempty"`       // the recommended SKU, under a monthly growth
	Options   []Option     `json:"options"`                  // the cheapest first
	Given     *Option      `json:"given,omitempty"`          // the service that the user gave
	Consumers []Consumer   `json:"top_consumers"`
	Error     *ModelError  `json:"model_error,omitempty"`
	Files     []usage.File `json:"files,omitempty"`
	Charts    Charts       `json:"-"`
}

// Charts is the data of a summary's charts.
type Charts struct {
	Capacities []analysis.CapacityTrack `json:"capacities,omitempty"` // of the SKUs that are shown
	Compared   []analysis.CapacityTrack `json:"compared,omitempty"`   // the model, then Fabric
	Cheapest   []Timeline               `json:"cheapest,omitempty"`   // one for each capacity
	Given      []Timeline               `json:"given,omitempty"`
	TooSmall   []Stretch                `json:"too_small,omitempty"` // the hardest day of the SKU below
	Gaps       []analysis.Gap           `json:"gaps,omitempty"`

	Origin  time.Time `json:"origin,omitzero"`       // at which they all begin; zero for plans alone
	IsLocal bool      `json:"local_clock,omitempty"` // the exports name no zone
}

// IsDamaged reports whether data that was read from a file cannot be drawn.
func (c *Charts) IsDamaged() bool {
	const modelAndFabric = 2
	return len(c.Compared) > modelAndFabric || slices.ContainsFunc(slices.Concat(c.Capacities, c.Compared),
		analysis.CapacityTrack.IsDamaged)
}

// ChartData returns what series.json holds.
func (s *Summary) ChartData() study.ChartData { return &s.Charts }

// HasMetrics reports whether a saved summary is whole.
func (s *Summary) HasMetrics() bool {
	fits := slices.ContainsFunc(s.SKUs, func(f Fit) bool { return f.Fits })
	return (s.Interrupted || s.LowerBound || len(s.SKUs) > 0) && (!fits || s.Growth != nil)
}

// HasCharts reports whether its chart data is too.
func (s *Summary) HasCharts() bool {
	return s.Interrupted || s.LowerBound || len(s.Charts.Capacities) > 0
}

// fixedOption returns the option that is the recommended SKU, or nil.
func (s *Summary) fixedOption() *Option {
	for i, o := range s.Options {
		if o.Kind == Fixed && o.Capacities[0].Schedule[0].CU == s.Recommended.CU {
			return &s.Options[i]
		}
	}
	return nil
}

// A Fit is how one SKU fares.
type Fit struct {
	SKU fabric.SKU `json:"sku"`
	analysis.Throttling
	SparkRefusals int              `json:"spark_refusals,omitempty"`
	LateRefreshes int              `json:"late_refreshes,omitempty"` // that wait for longer than is allowed
	RefreshWait   analysis.Seconds `json:"longest_refresh_wait_seconds,omitempty"`
	Fits          bool             `json:"fits"`                // under every reading
	Shortfall     Shortfall        `json:"shortfall,omitempty"` // why not; older folders lack it
	Cost          float64          `json:"monthly_cost"`
	Reserved      float64          `json:"monthly_cost_reserved"`
}

// A Shortfall is the first reason for which a SKU does not fit.
type Shortfall string

// The shortfalls.
const (
	NeverRecovers  Shortfall = "never-recovers"
	Throttled      Shortfall = "throttled"
	MayBeThrottled Shortfall = "may-be-throttled" // only if large interactive operations are smoothed briefly
	ShortTestOnly  Shortfall = "short-test-only"
	TooFewCores    Shortfall = "spark-cores"
	RefreshesLate  Shortfall = "late-refreshes"
)

// A Consumer is the compute of one item.
type Consumer struct {
	Name      string  `json:"name"`
	Workspace string  `json:"workspace,omitempty"`
	Kind      string  `json:"kind,omitempty"`
	CUSeconds float64 `json:"cu_seconds"`
	Percent   float64 `json:"percent"`

	item int32
}

// A ModelError is how far the model's three percentages lie from Fabric's own, in points.
type ModelError struct {
	Timepoints int        `json:"timepoints"`
	Mean       [3]float64 `json:"mean_absolute"`
	Most       [3]float64 `json:"most"`
	Resizes    int        `json:"resizes,omitempty"`
	// Earlier says that Fabric's figures were above the model's from the first timepoint.
	Earlier bool `json:"earlier_work,omitempty"`
}
