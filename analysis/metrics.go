package analysis

import (
	"tensile/analysis/infer"
	"tensile/fabric"
	"tensile/trace"
)

// Metrics describe one run of a plan. Background flows show only in the limits and the breakdowns.
type Metrics struct {
	Finish           Seconds        `json:"finish_seconds"`
	Floor            Seconds        `json:"floor_seconds"`
	FloorLimit       string         `json:"floor_limit,omitempty"`
	CompletedPercent float64        `json:"completed_percent"`
	Planned          int            `json:"planned"`
	Stopped          string         `json:"stopped,omitempty"`
	Abort            *Abort         `json:"abort,omitempty"`
	BindingLimit     *string        `json:"binding_limit"`
	RefusedByCode    map[string]int `json:"refused_by_code"`
	FailedByCause    map[string]int `json:"failed_by_cause"`
	ErrorsByCause    map[string]int `json:"errors_by_cause"`
	Tally
	Lost         Seconds   `json:"lost_seconds"` // while any worker waited after a refusal
	LongestQueue Seconds   `json:"longest_queue_seconds"`
	Lag          Quantiles `json:"lag_seconds,omitzero"`
	ResponseTimes

	Steps         []StepTimes    `json:"steps"`
	DelayEvidence *DelayEvidence `json:"delay_evidence,omitempty"` // of a live run

	Capacities []CapacityUse `json:"capacities,omitempty"`
	Limits     []LimitUse    `json:"limits"`
	Flows      []Part        `json:"flows"`
	Identities []Part        `json:"identities"`
	Operations []Part        `json:"operations"`
	Copies     []Copy        `json:"copies"`
	Checks     []CheckedStep `json:"checks,omitempty"`

	Agreement infer.Backtest `json:"-"`
	Traffic   *Traffic       `json:"-"`
	Times     *Histogram     `json:"-"` // behind Latency

	groups      []*callGroup
	hasCapacity bool // by the plan
}

// Calls counts attempts, but for Failed, which counts the logical calls that were given up on.
type Calls struct {
	Sent     int `json:"sent"`
	Accepted int `json:"accepted"`
	Refused  int `json:"refused"`
	Failed   int `json:"failed"`
}

// A Tally sums attempts. Its times add up the waits of all workers.
type Tally struct {
	Calls        Calls   `json:"calls"`
	Succeeded    int     `json:"succeeded"`              // logical calls
	Deduplicated int     `json:"deduplicated,omitempty"` // logical calls whose job was skipped
	Polls        int     `json:"polls"`
	Retries      int     `json:"retries"`
	Delayed      int     `json:"delayed,omitempty"` // by a capacity
	Backoff      float64 `json:"backoff_seconds"`
	Held         float64 `json:"held_seconds"`
	Queued       float64 `json:"queued_seconds"`
	LongestWait  Seconds `json:"longest_wait_seconds"`
}

func (t *Tally) count(a *trace.Attempt) {
	t.Calls.Sent++
	switch {
	case a.Refused():
		t.Calls.Refused++
	case a.Accepted():
		t.Calls.Accepted++
	}
	switch {
	case a.End == trace.Succeeded:
		t.Succeeded++
	case a.End == trace.Deduplicated:
		t.Deduplicated++
	case a.End.Failed():
		t.Calls.Failed++
	}
	switch {
	case a.Try > 1:
		t.Retries++
	case a.Role == trace.Poll:
		t.Polls++
	}
	if a.Delayed {
		t.Delayed++
	}
	if a.Backoff|a.Held|a.Queued != 0 {
		t.Backoff += a.Backoff.Seconds()
		t.Held += a.Held.Seconds()
		t.Queued += a.Queued.Seconds()
		t.LongestWait = max(t.LongestWait, Seconds(a.Backoff))
	}
}

func (t *Tally) add(o *Tally) {
	*t = Tally{
		Calls: Calls{
			t.Calls.Sent + o.Calls.Sent,
			t.Calls.Accepted + o.Calls.Accepted,
			t.Calls.Refused + o.Calls.Refused,
			t.Calls.Failed + o.Calls.Failed,
		},
		Succeeded:    t.Succeeded + o.Succeeded,
		Polls:        t.Polls + o.Polls,
		Retries:      t.Retries + o.Retries,
		Delayed:      t.Delayed + o.Delayed,
		Backoff:      Round(t.Backoff+o.Backoff, 6),
		Held:         Round(t.Held+o.Held, 6),
		Queued:       Round(t.Queued+o.Queued, 6),
		LongestWait:  max(t.LongestWait, o.LongestWait),
		Deduplicated: t.Deduplicated + o.Deduplicated,
	}
}

// Ended is the number of logical calls that came to any end.
func (t *Tally) Ended() int { return t.Succeeded + t.Deduplicated + t.Calls.Failed }

// A Part is the share of one flow, identity or operation.
type Part struct {
	Name       string `json:"name"`
	Background bool   `json:"background,omitempty"`
	Tally
	Finish         Seconds `json:"finish_seconds"`
	*ResponseTimes         // of an operation, outside the background flows
}

// A Copy is how one copy of a flow fared.
type Copy struct {
	Flow             string     `json:"flow"`
	Copy             int        `json:"copy"`
	Identity         string     `json:"identity"`
	Finish           Seconds    `json:"finish_seconds"`
	CompletedPercent float64    `json:"completed_percent"`
	Stopped          trace.Halt `json:"stopped,omitempty"`
	Calls            Calls      `json:"calls"`
	Began            Seconds    `json:"began_seconds,omitempty"`
	LastRefused      Seconds    `json:"last_refused_seconds,omitempty"`
	LastPoll         Poll       `json:"last_poll,omitzero"`
	LongestWait      Wait       `json:"longest_wait,omitzero"`
	FirstFailure     *Failure   `json:"first_failure,omitempty"`
}

// Quantiles sum up a distribution of times.
type Quantiles struct {
	Median Seconds `json:"median"`
	P95    Seconds `json:"p95"`
	P99    Seconds `json:"p99"`
	Max    Seconds `json:"max"`
}

// The names of the limits that are not quotas.
const (
	CapacityLimit = "capacity"
	SparkLimit    = "spark"
)

// A LimitUse is how hard a run pressed on one limit, over all the identities that have it.
type LimitUse struct {
	Name  string        `json:"name"`
	Limit *fabric.Limit `json:"limit"` // nil if none is known
	fabric.Provenance
	Owners      int     `json:"identities"`
	Busiest     string  `json:"busiest"`
	Peak        int     `json:"peak"` // calls in the fullest window
	PeakPercent float64 `json:"peak_percent"`
	Refused     int     `json:"refused"`
	Full        Seconds `json:"full_seconds"` // for the identity that it shut out longest
	Lost        Seconds `json:"lost_seconds"`
	First       Seconds `json:"first_refused_seconds,omitempty"`
	Last        Seconds `json:"last_refused_seconds,omitempty"`
	Surprise    *Miss   `json:"first_missed,omitempty"`
}

// A Miss is a refusal that the model did not foresee.
type Miss struct {
	At   Seconds `json:"at_seconds"`
	Used int     `json:"used"` // of the window, by then
}

// LimitTitle names a quota, or another thing that refuses calls, for a sentence or a table.
func LimitTitle(name string) string {
	switch name {
	case CapacityLimit:
		return "the overloaded capacity"
	case SparkLimit:
		return "the capacity's limit on Spark cores"
	}
	return fabric.LimitTitle(name)
}

// Label names the limit with its figure: "the limit on list-folders (10 a minute)".
func (u *LimitUse) Label() string {
	switch {
	case u.Limit != nil:
		return LimitTitle(u.Name) + " (" + u.Limit.Words() + ")"
	case u.Name == CapacityLimit, u.Name == SparkLimit:
		return LimitTitle(u.Name)
	}
	return "an unknown limit on " + u.Name
}

// Busiest returns the quota that came nearest to its limit, or nil.
func (f *Metrics) Busiest() *LimitUse {
	var busiest *LimitUse
	for i := range f.Limits {
		if u := &f.Limits[i]; u.PeakPercent > 0 && (busiest == nil || u.PeakPercent > busiest.PeakPercent) {
			busiest = u
		}
	}
	return busiest
}

// Overloaded reports whether a capacity turned any call away.
func (f *Metrics) Overloaded() bool { return f.RefusedByCode[fabric.Capacity.Code()] > 0 }

// OutOfCores reports whether Spark turned any job away.
func (f *Metrics) OutOfCores() bool { return f.RefusedByCode[fabric.Spark.Code()] > 0 }

// CutShort reports whether the run, or any copy of a flow, stopped with work left.
func (f *Metrics) CutShort() bool { return f.Stopped != "" }

// Unfinished corrects the figures of a run that left no account of its end, if some of the logical
// calls that it had planned are missing.
func (f *Metrics) Unfinished(planned int) {
	if f.Planned < planned {
		f.Planned = planned
		f.Stopped = "its record ends there"
		f.CompletedPercent = completed(f.Succeeded, planned, true)
	}
}

// A Forecast is the gist of a run, to set beside another.
type Forecast struct {
	Finish           Seconds `json:"finish_seconds"`
	Floor            Seconds `json:"floor_seconds"`
	CompletedPercent float64 `json:"completed_percent"`
	Calls            Calls   `json:"calls"`
	Lost             Seconds `json:"lost_seconds"`
	PeakPercent      float64 `json:"peak_percent"` // of the busiest quota
	BindingLimit     *string `json:"binding_limit"`
	Abort            *Abort  `json:"abort,omitempty"`
}

// Forecast returns the gist of f.
func (f *Metrics) Forecast() Forecast {
	forecast := Forecast{
		Finish:           f.Finish,
		Floor:            f.Floor,
		CompletedPercent: f.CompletedPercent,
		Calls:            f.Calls,
		Lost:             f.Lost,
		BindingLimit:     f.BindingLimit,
		Abort:            f.Abort,
	}
	if busiest := f.Busiest(); busiest != nil {
		forecast.PeakPercent = busiest.PeakPercent
	}
	return forecast
}

// TimesOut reports whether any call was given up on for want of time.
func (f *Metrics) TimesOut() bool { return f.FailedByCause[trace.OutOfTime.String()] > 0 }

// Leeway is the share of a run's time that an end to refusals is worth, which is the margin that a pace needs.
const Leeway = 0.01

// IsNearlyAsSoon reports whether one finish is later than another by at most the Leeway.
func IsNearlyAsSoon(finish, other Seconds) bool { return float64(finish) <= (1+Leeway)*float64(other) }
