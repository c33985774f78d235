package analysis

import (
	"tensile/fabric"
	"tensile/internal/words"
	"tensile/plans"
	"tensile/trace"
)

// An Abort is the clear miss that stopped a run.
type Abort struct {
	Expectation string  `json:"expectation"`    // its name
	Step        string  `json:"step,omitempty"` // whose own it is
	Wanted      string  `json:"wanted"`
	Got         string  `json:"got"`
	At          Seconds `json:"at_seconds"`       // when the miss was clear
	Broke       Seconds `json:"broke_at_seconds"` // when it began
	// The load of the plan, when the miss began.
	Users     int     `json:"users"`
	PerSecond float64 `json:"arrivals_per_second"`
}

// Label names the expectation, with its step if it has one.
func (a *Abort) Label() string { return Expectation{Name: a.Expectation, Step: a.Step}.Label() }

// Load is that of the plan when the miss began.
func (a *Abort) Load() plans.Load { return plans.Load{Users: a.Users, PerSecond: a.PerSecond} }

// overrule counts the expectation behind an abort as missed. The run as a whole may meet it, if only the
// top of a ramp did not. a may be nil.
func (a *Abort) overrule(all Expectations) {
	for i, e := range all {
		if a != nil && e.Met && e.Name == a.Expectation && e.Step == a.Step {
			all[i].Met = false
			all[i].Got = a.Got
		}
	}
}

// A Monitor is the Sink that finds the first expectation to be clearly missed. It goes by the times of
// the attempts alone, so a prediction and a simulated run stop at the same one.
//
// A count is clearly missed once it passes its allowance. A share may yet recover, from a cold start for
// example, so its miss must both last and be beyond chance; see allowanceWatch.
type Monitor struct {
	program    *plans.Program
	miss       *Abort // nil until there is a clear one; it does not change after that
	onAbort    func()
	course     course
	watches    map[string][]*allowanceWatch // by step
	quotas     *Collector                   // nil unless quota_at_most is expected
	delays     *delayWatch
	isMeasured bool // so that delays must be told from response times
}

// NewMonitor watches a run of a program. It calls onAbort at most once.
func NewMonitor(program *plans.Program, size LowerBound, source trace.Source, onAbort func()) *Monitor {
	m := &Monitor{
		program:    program,
		onAbort:    onAbort,
		course:     courseOf(program, size),
		watches:    watchesOf(program.Expect),
		delays:     newDelayWatch(program),
		isMeasured: source.IsMeasured(),
	}
	if m.program.Expect.QuotaAtMost != nil {
		m.quotas = NewCollector(program.Service.Rules, nil)
	}
	return m
}

// Add takes an attempt.
func (m *Monitor) Add(a *trace.Attempt) {
	if m.quotas != nil {
		m.watchQuotas(a)
	}
	if a.Sender.Background {
		return
	}
	if a.End != trace.GoesOn {
		m.course.ended++
	}
	m.watch("", attemptEvent(a, m.watchDelays(a)))

	// With failed_at_most, a missed check is only a failed call.
	if m.program.Expect.FailedAtMost == nil && a.Check != nil && a.Check.Missed() && a.Step != nil {
		miss := missAt(a, "check", "no miss", "one at "+words.Quote(a.Check.Path))
		miss.Step = a.Step.Name
		m.abort(miss)
	}
}

// AddLap takes one play of a named step.
func (m *Monitor) AddLap(lap *trace.Lap) {
	if !lap.Sender.Background {
		m.watch(lap.Name, lapEvent(lap))
	}
}

func (m *Monitor) watch(step string, e event) {
	for _, w := range m.watches[step] {
		m.abort(w.add(&m.course, e))
	}
}

// PassDeadline tells the monitor that finish_within has passed with work left.
func (m *Monitor) PassDeadline() {
	deadline := Seconds(m.program.Expect.FinishWithin)
	m.abort(&Abort{
		Expectation: "finish_within",
		Wanted:      deadline.String(),
		Got:         "work left at the deadline",
		At:          deadline,
		Broke:       deadline,
	})
}

// Conclude adds the clear miss, if there was one, to the figures of the run.
func (m *Monitor) Conclude(f *Metrics, seed uint64) {
	if m.miss == nil {
		return
	}
	load := m.program.LoadAt(seed, m.miss.Broke.Duration())
	f.Abort = m.miss
	f.Abort.Users = load.Users
	f.Abort.PerSecond = Round(load.PerSecond, 6)
	f.Stopped = "the plan says to abort at a clear miss"
}

func (m *Monitor) abort(miss *Abort) {
	if miss != nil && m.miss == nil {
		m.miss = miss
		m.onAbort()
	}
}

// watchQuotas looks at the windows that an attempt spends.
func (m *Monitor) watchQuotas(a *trace.Attempt) {
	m.quotas.Add(a)
	most := plans.Allowance{Share: *m.program.Expect.QuotaAtMost}
	for _, g := range m.quotas.cell(a, a.Op).passage.gauges {
		if used := max(g.peak, g.window.Used); used > most.Of(g.Calls) {
			got := words.Percent(Percent(used, g.Calls)) + " of " + g.limit.name
			m.abort(missAt(a, "quota_at_most", m.program.Expect.QuotaAtMost.String(), got))
		}
	}
}

// watchDelays holds the time spent throttled to what is expected, and reports whether a call was delayed.
func (m *Monitor) watchDelays(a *trace.Attempt) (isDelayed bool) {
	isDelayed = a.Delayed
	if m.isMeasured {
		isDelayed = m.delays.isDelayed(a) || isDelayed
	} else if isDelayed || a.Throttle == fabric.Capacity {
		m.delays.throttled(a)
	}
	if most := m.program.Expect.DelayedAtMost; most != nil && most.For > 0 && m.delays.Throttled.Duration() > most.For {
		m.abort(missAt(a, "delayed_at_most", most.String(), "at least "+m.delays.Throttled.String()))
	}
	return isDelayed
}

func missAt(a *trace.Attempt, name, wanted, got string) *Abort {
	return &Abort{Expectation: name, Wanted: wanted, Got: got, At: Seconds(a.Finished()), Broke: Seconds(a.Sent)}
}
