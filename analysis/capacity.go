package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"time"

	"tensile/fabric"
	"tensile/internal/words"
	"tensile/model"
	"tensile/model/capacity"
	"tensile/model/pricing"
	"tensile/plans"
)

// Throttling is how a capacity fares under a load.
type Throttling struct {
	Peak10m                    float64  `json:"peak_10m_percent"`
	Peak60m                    float64  `json:"peak_60m_percent"`
	Peak24h                    float64  `json:"peak_24h_percent"`
	PeakUtilisation            float64  `json:"peak_utilisation_percent"`
	PeakCarried                float64  `json:"peak_carryforward_cu_seconds"`
	MinutesDelayed             float64  `json:"minutes_delayed"`
	MinutesInteractiveRejected float64  `json:"minutes_interactive_rejected"`
	MinutesAllRejected         float64  `json:"minutes_all_rejected"`
	MinutesInSurge             float64  `json:"minutes_in_surge_protection,omitempty"`
	MinutesToRecover           float64  `json:"minutes_to_recover"` // the longest spell of throttling
	First                      *Seconds `json:"first_throttled_seconds"`
	OverageCUHours             float64  `json:"overage_cu_hours,omitempty"`
	Endless                    bool     `json:"never_recovers,omitempty"`
}

func newThrottling(h *capacity.History) Throttling {
	minutes := func(timepoints int) float64 { return float64(timepoints) * capacity.Timepoint.Minutes() }
	t := Throttling{
		Peak10m: round(h.Peak.Percent[0], 3), Peak60m: round(h.Peak.Percent[1], 3), Peak24h: round(h.Peak.Percent[2], 3),
		PeakUtilisation: round(h.PeakUtilisation, 3), PeakCarried: round(float64(h.Peak.Carried), 3),
		MinutesDelayed: minutes(h.In[capacity.Delaying]), MinutesInteractiveRejected: minutes(h.In[capacity.RejectingInteractive]),
		MinutesAllRejected: minutes(h.In[capacity.RejectingAll]), MinutesInSurge: minutes(h.InSurge), MinutesToRecover: minutes(h.Longest),
		OverageCUHours: cuHours(h.Overage), Endless: h.Endless,
	}
	if h.Throttled() > 0 {
		t.First = new(Seconds(capacity.Span(h.First)))
	}
	return t
}

func cuHours(amount capacity.CUSeconds) float64 { return round(float64(amount)/time.Hour.Seconds(), 6) }

// Minutes is the time in any stage of throttling.
func (t *Throttling) Minutes() float64 {
	return t.MinutesDelayed + t.MinutesInteractiveRejected + t.MinutesAllRejected
}

// stages tells how long each stage lasts.
func (t *Throttling) stages() string {
	var clauses []string
	for i, minutes := range []float64{t.MinutesDelayed, t.MinutesInteractiveRejected, t.MinutesAllRejected, t.MinutesInSurge} {
		if what := [...]string{"interactive work is delayed", "interactive work is rejected", "all work is rejected", "surge protection rejects background work"}[i]; minutes > 0 {
			clauses = append(clauses, what+" for "+words.Minutes(minutes))
		}
	}
	return words.List(clauses, "and")
}

// A CapacityUse is how one capacity fared in a play, up to its recovery. Its figures come from the
// model, since no response of Fabric tells them.
type CapacityUse struct {
	Name string     `json:"name"`
	SKU  fabric.SKU `json:"sku"`
	Throttling
	Carried       float64 `json:"carryforward_at_end_cu_seconds"`
	Burndown      Seconds `json:"burndown_at_end_seconds"`
	LeastRecovery Seconds `json:"least_recovery_at_end_seconds"`
	PausedCUHours float64 `json:"billed_by_pauses_cu_hours,omitempty"`
}

// A CapacityTrack is a capacity over time.
type CapacityTrack struct {
	Title string `json:"title"`
	*capacity.Track
}

// AddCapacities plays out the capacities of the model that answered a run.
func (f *Figures) AddCapacities(all []model.Running) {
	for _, c := range all {
		end := c.Settle(f.Finish.Duration())
		use := CapacityUse{
			Name: c.Name, SKU: c.SKU, Throttling: newThrottling(&c.History), PausedCUHours: cuHours(c.Paused),
			Carried: round(float64(end.Carried), 3), Burndown: Seconds(end.Burndown()),
		}
		for i, horizon := range capacity.Horizons {
			use.LeastRecovery = max(use.LeastRecovery, Seconds(capacity.LeastRecovery(end.Percent[i], horizon)))
		}
		f.Capacities = append(f.Capacities, use)
		f.Traffic.Capacities = append(f.Traffic.Capacities, CapacityTrack{use.Label(), c.Track})
	}
}

// Label names the capacity: "F8", or "sales (F8)".
func (u *CapacityUse) Label() string {
	if u.Name == model.DefaultCapacity {
		return u.SKU.Name
	}
	return u.Name + " (" + u.SKU.Name + ")"
}

// judgeDelays holds the time that is spent throttled, or the calls that are hit, to what is allowed.
func judgeDelays(most plans.Delays, minutes float64, hit, total int) Expectation {
	e := Expectation{Name: "delayed_at_most", Wanted: most.String(), Got: words.Number(hit) + " of " + words.Number(total)}
	if e.Excess = float64(max(hit-most.Of(total), 0)); most.For > 0 {
		e.Got, e.Excess = words.Minutes(minutes), max(minutes-most.For.Minutes(), 0)
	}
	e.Met = e.Excess == 0
	return e
}

// SayCapacities tells how each capacity fared, and the remedy for each refusal that is not for a quota.
func (h *Head) SayCapacities(f *Figures) {
	for _, use := range f.Capacities[:min(len(f.Capacities), maxLanes)] {
		if use.First == nil && use.MinutesInSurge == 0 {
			h.Say(Answer, "capacity", "The capacity %s is not throttled: its 10-minute, 60-minute and 24-hour percentages peak at %s, %s and %s (modelled).",
				use.Label(), words.Percent(use.Peak10m), words.Percent(use.Peak60m), words.Percent(use.Peak24h))
		} else {
			h.Say(Answer, "capacity", "The capacity %s is overloaded%s: %s (modelled).%s", use.Label(), use.from(), use.stages(), use.recovery())
		}
		if use.OverageCUHours > 0 {
			h.Say(Warning, "overage", "Instead of throttling, %s bills %s CU-hours of overage, which is %s at three times the list price.",
				use.Label(), words.Decimal(use.OverageCUHours, 2), words.Dollars(pricing.OverageCost(use.OverageCUHours, pricing.ListPrice)))
		}
		if use.PausedCUHours > 0 {
			h.Say(Note, "paused", "Pausing %s bills %s CU-hours at once.", use.Label(), words.Decimal(use.PausedCUHours, 2))
		}
	}
	if f.Delayed > 0 {
		h.Say(Answer, "delayed", "%s %s %s for the capacity.", words.Count(f.Delayed, "call"), h.tense("wait", "waited"), words.Duration(capacity.Delay))
	}
	if f.Overloaded() {
		h.Say(Advice, "capacity", "CapacityLimitExceeded comes from compute, not from the rate of calls, so waiting for a window does not help: back off exponentially. "+
			"If it lasts, find the heavy items in the Capacity Metrics app, then scale up or spread them over capacities. `tensile size` finds the SKU.")
	}
	if f.RefusedByCode[fabric.Spark.Code()] > 0 {
		h.Say(Advice, "spark", "A 430 means that the capacity's Spark cores are all in use, and slower API calls change nothing. "+
			"Run fewer jobs at once, use smaller nodes, or move to a larger SKU.")
	}
	if len(f.Capacities) > 0 {
		h.sayEstimate()
	}
}

func (h *Head) sayEstimate() {
	h.Say(Note, "estimate", "Capacity figures are estimates, by rules that match a real capacity under light load; how debt builds up and when throttling starts follow Microsoft's documentation only. "+
		"The time until overload scales inversely with the cost that is assumed for the work.")
}

func (t *Throttling) from() string {
	if t.First == nil {
		return ""
	}
	return " from " + t.First.String()
}

func (u *CapacityUse) recovery() string {
	switch {
	case u.Endless:
		return " It never recovers, since its standing load alone is more than it supplies."
	case u.LeastRecovery > 0:
		return fmt.Sprintf(" At the end it still needs at least %s to recover, and %s to burn down its debt.", u.LeastRecovery, u.Burndown)
	}
	return ""
}

// sayCosts tells of work that no capacity bears, and how much of one kind of work a capacity sustains.
func (p *Play) sayCosts(program *plans.Program) {
	var costly []*plans.Action
	capacities := maps.Collect(program.Service.AllCapacities())
	for _, a := range program.Calls() {
		if a.Assumed.Loads() {
			costly = append(costly, a)
		}
		if c, ok := capacities[a.Assumed.Capacity]; ok && a.Assumed.VCores > c.SKU.SparkVCores {
			p.Say(Warning, "spark", "%s needs %d Spark cores and %s has %d, so it cannot start even alone.", a.Op.Name, a.Assumed.VCores, c.SKU, c.SKU.SparkVCores)
		}
	}
	switch {
	case len(costly) > 0 && len(p.Capacities) == 0:
		p.Say(Note, "capacity", "The plan names no capacity, so its compute is never throttled. Set service.capacity, or run `tensile size`.")
	case len(costly) == 1 && len(p.Capacities) == 1 && p.Overloaded():
		a, c := costly[0].Assumed, capacities[p.Capacities[0].Name]
		cost := cmp.Or(a.CUSeconds.Mean(), float64(a.Work(0, time.Duration(cmp.Or(a.Takes.Mean(), a.Latency.Mean()))).Cost))
		if spare := float64(c.SKU.CU) * (1 - float64(c.Background)); spare > 0 && cost > 0 {
			const day = 24 * time.Hour
			p.Say(Advice, "sustains", "At %s CU-seconds each, %s sustains %s a day, or one every %s. Retries and short pauses only put off the overload.",
				words.Decimal(cost, 1), c.SKU, words.Number(int(spare*day.Seconds()/cost)), words.Minutes(cost/spare/time.Minute.Seconds()))
		}
	}
}
