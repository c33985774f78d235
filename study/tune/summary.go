package tune

import (
	"slices"

	"tensile/analysis"
	"tensile/internal/words"
	"tensile/plans"
	"tensile/study"
)

// A Summary is the result of tune.
type Summary struct {
	study.Header
	Floor    analysis.Seconds `json:"floor_seconds"`
	Deadline analysis.Seconds `json:"deadline_seconds,omitempty"`
	Baseline Tuned            `json:"baseline"`
	Best     Tuned            `json:"best"`
	Check    Check            `json:"check"`

	Even        *Tuned             `json:"even,omitempty"`          // with only an even pace added
	KnobsOnly   *Tuned             `json:"knobs_only,omitempty"`    // with no change to any client's code
	KnobsAtEdge *Tuned             `json:"knobs_at_edge,omitempty"` // their workers alone, with no margin
	Verified    *analysis.Forecast `json:"verified,omitempty"`
	Savings     []Saving           `json:"savings"`
	Map         *PaceMap           `json:"map,omitempty"`
	Charts      study.SideBySide   `json:"-"` // as written, and tuned

	// The findings alone keep these.
	aims     analysis.Expectations // what the search had to meet
	file     string                // that the tuned plan is written to
	withheld []string              // the variables that are left out of it
}

// ChartData returns what series.json holds.
func (s *Summary) ChartData() study.ChartData { return &s.Charts }

// HasMetrics reports whether a saved summary is whole.
func (s *Summary) HasMetrics() bool {
	hasMap := s.Map == nil || len(s.Map.Paces) > 0 && len(s.Map.Even) > 0
	return s.Interrupted || len(s.Best.Settings) > 0 && hasMap
}

// HasCharts reports whether its chart data is too.
func (s *Summary) HasCharts() bool { return s.Interrupted || len(s.Charts.Runs) >= 2 }

// judge holds the winner of a search, and the plan as written, to the aim.
func (s *Summary) judge(aim plans.Expect, baseline, best *analysis.Metrics) {
	s.Charts.Runs = []*analysis.Traffic{baseline.Traffic, best.Traffic}
	analysis.Align(s.Charts.Runs...)
	s.aims = analysis.Judge(aim, best)
	if best.CutShort() && aim.FinishWithin == 0 {
		s.aims = append(s.aims, analysis.Expectation{
			Name:   "completed",
			Wanted: "100%",
			Got:    words.Percent(best.CompletedPercent),
		})
	}
	s.Baseline.Holds = analysis.Judge(aim, baseline).Met() && !baseline.CutShort()
	s.Best.Holds = s.aims.Met() && s.Check.Held == s.Check.Runs
	s.Expectations = slices.Clone(s.aims)
	if v := s.Verified; v != nil {
		agrees := v.Finish == s.Best.Finish && v.Calls == s.Best.Calls
		s.Expectations = append(s.Expectations, analysis.Expectation{
			Name:   "verify",
			Wanted: outcome(s.Best.Forecast),
			Got:    outcome(*v),
			Met:    agrees,
		})
	}
}

// Tuned is settings and how they do.
type Tuned struct {
	analysis.Forecast
	Holds    bool           `json:"holds"` // meets the aim in every trial
	Settings []FlowSettings `json:"settings"`
}

// FlowSettings are the settings of one flow, as a plan writes them.
type FlowSettings struct {
	Flow     string         `json:"flow"`
	Workers  int            `json:"workers,omitempty"`
	Pace     string         `json:"pace,omitempty"`
	Poll     string         `json:"poll,omitempty"`
	Attempts int            `json:"attempts,omitempty"`
	Stagger  string         `json:"stagger,omitempty"`
	Start    string         `json:"start,omitempty"`
	Steps    []StepSettings `json:"steps,omitempty"`
	Changes  []Change       `json:"changes,omitempty"`
	Sleep    string         `json:"sleep,omitempty"` // the pace, as what each worker does
}

// StepSettings are those of one call.
type StepSettings struct {
	Call     string        `json:"call"`
	Batch    int           `json:"batch,omitempty"`
	PageSize int           `json:"page_size,omitempty"`
	Results  plans.Results `json:"results,omitempty"`
}

// A Change is one setting that differs from the plan's.
type Change struct {
	Key  string `json:"key"`
	From string `json:"from,omitempty"`
	To   string `json:"to"`
	Knob string `json:"knob,omitempty"` // the same in the client's own terms, if it has any
}

// A Check is how the winner did on seeds that the search did not use.
type Check struct {
	Tried       int              `json:"settings_tried"`
	Runs        int              `json:"runs"`
	Held        int              `json:"held"`
	Doomed      int              `json:"doomed"` // further runs, left out since calls fail in them with no limit at all
	Latest      analysis.Seconds `json:"latest_finish_seconds"`
	PeakPercent float64          `json:"peak_percent"`
	Fastest     float64          `json:"least_latency_factor"`
	Slowest     float64          `json:"most_latency_factor"`
}

// A Saving is calls that could go, and what that alone would gain.
type Saving struct {
	Kind      SavingKind       `json:"kind"`
	Operation string           `json:"operation"`
	Instead   string           `json:"instead,omitempty"`
	Size      int              `json:"size,omitempty"` // of a page or a batch; seconds between polls
	Calls     int              `json:"calls_saved"`
	Time      analysis.Seconds `json:"seconds_saved"`
	Finish    analysis.Seconds `json:"finish_seconds"`
}

// A SavingKind is a way to make fewer calls.
type SavingKind string

// The ways to make fewer calls.
const (
	InBulk        SavingKind = "bulk"
	LargerPages   SavingKind = "pages"
	LargerBatches SavingKind = "batches"
	SlowerPolls   SavingKind = "polls"
	Cached        SavingKind = "cache"
	Dropped       SavingKind = "drop"
)

// A PaceMap is how one flow fares at other paces, in attempts to a window.
type PaceMap struct {
	Flow      string              `json:"flow"`
	Window    analysis.Seconds    `json:"window_seconds"`
	Paces     []int               `json:"paces"`
	Even      []analysis.Forecast `json:"even"` // for each pace
	Bursts    []int               `json:"bursts"`
	Throttled []bool              `json:"throttled"` // for each burst, for each pace
}
