package analysis

import (
	"fmt"
	"math"
	"slices"
	"time"

	"tensile/fabric"
	"tensile/internal/words"
	"tensile/model/capacity"
	"tensile/plans"
	"tensile/trace/usage"
)

// describe puts a sizing into words. failure is the history of the SKU at the index below.
func (s *sizer) describe(z *Sizing, below int, failure *capacity.History) {
	load, allowed := "this load", "is never throttled"
	if s.Headroom > 0 {
		load += " plus " + words.Percent(z.Headroom)
	}
	if s.Delays != nil && *s.Delays != (plans.Delays{}) {
		allowed = "rejects nothing and delays at most " + s.Delays.String()
	}
	fits := Expectation{Name: "sku", Wanted: "one that " + allowed, Got: "none", Met: z.Recommended != nil}
	if fits.Met {
		chosen := z.SKUs[below+1]
		fits.Got = chosen.SKU.Name
		z.Say(Answer, "sku", "%s is the smallest SKU that %s under %s (estimated): %s a month on demand, or %s reserved.",
			chosen.SKU, allowed, load, words.Dollars(chosen.Cost), words.Dollars(chosen.Reserved))
	} else {
		z.Say(Answer, "sku", "No SKU fits %s (estimated). Spread it over several capacities, or cut its heaviest items.", load)
	}
	z.Expectations = []Expectation{fits}
	if below >= 0 {
		s.sayFailure(z, z.SKUs[below], failure)
	}
	s.sayRecurrence(z)
	s.sayReadings(z)
	s.sayExports(z)
	if fits.Met {
		s.sayAlternatives(z, z.SKUs[below+1])
		s.sayOtherLimits(z)
	}
	z.sayEstimate()
}

func (s *sizer) sayFailure(z *Sizing, f Fit, h *capacity.History) {
	switch t := newThrottling(h); {
	case h.Endless && s.recurs:
		z.Say(Answer, "below", "%s fails: the load uses %s of what it supplies in each period, so its debt grows without end.",
			f.SKU, words.Percent(100*(1+float64(s.Headroom))*float64(s.whole.Mean()/capacity.Budget(f.SKU.CU))))
	case h.Endless:
		z.Say(Answer, "below", "%s fails: the standing load alone is more than it supplies.", f.SKU)
	case !s.bears(h, s.whole):
		z.Say(Answer, "below", "%s fails: it is throttled from %s, and %s. Its 10-minute percentage peaks at %s.", f.SKU, s.when(h.First), t.stages(), words.Percent(t.Peak10m))
	default:
		z.Say(Answer, "below", "%s has the compute, but not the Spark cores: with its %d, %s a 430.", f.SKU, f.SKU.SparkVCores, words.Count(f.SparkRefusals, "job")+" would get")
	}
}

func (s *sizer) sayRecurrence(z *Sizing) {
	if s.recurs {
		z.Say(Answer, "recurrence", "This assumes that the load, %s CU-hours over %s, recurs every %s, and judges the steady state. --every and --once change that.",
			words.Decimal(z.CUSeconds/time.Hour.Seconds(), 2), words.Duration(capacity.Span(s.span)), z.Every)
	} else {
		z.Say(Note, "recurrence", "The load is played once, from empty. That flatters a SKU if background work recurs, since it is smoothed over 24 hours.")
	}
	if s.planAt != nil {
		z.Say(Note, "plan", "The planned work starts at %s and comes on top of the exports, which stand in for any standing load of the plan. "+
			"Unless --at says otherwise, its busiest moment is put on theirs.", s.when(*s.planAt))
	}
	if s.standing > 0 {
		z.Say(Note, "standing", "The load includes the plan's standing background work of %s CU.", words.Decimal(float64(s.standing/capacity.Budget(1)), 2))
	}
}

func (s *sizer) sayReadings(z *Sizing) {
	switch {
	case s.isSmoothed():
		text := "The export has been smoothed already and does not say when work was booked, so it gives bounds only: the percentages and minutes are upper bounds."
		if z.Optimistic != nil {
			text += fmt.Sprintf(" The right SKU lies between %s and %s.", z.Optimistic, z.Recommended)
		}
		z.Say(Warning, "bounds", "%s Operation events, or the Metrics app's timepoint detail, would settle it.", text)
	case z.Optimistic != nil:
		z.Say(Warning, "smoothing", "A rule that Microsoft does not publish decides the SKU. %s fits if large interactive operations are smoothed over a longer time, "+
			"as the table assumes; %s holds even if they all get five minutes.", z.Optimistic, z.Recommended)
	}
	if e := z.Error; e != nil {
		z.Say(Answer, "error", "%s", e.words())
	}
	if s.totals != nil {
		z.Say(Note, "totals", "The totals are not added, since they hold the same work as the other exports. On their own they need %s.",
			atLeast(s.totals.smallest(s.Headroom)))
	}
}

// sayReading says what reading the exports has shown.
func (z *Sizing) sayReading(u *usage.Usage) {
	if u.Throttled {
		z.Say(Warning, "understated", "The capacity was throttled while it was exported. Work that was rejected or never tried is missing, so the export understates demand.")
	}
	var mended []string
	for _, m := range []struct {
		n    int
		text string
	}{
		{u.Repeats, words.Count(u.Repeats, "repeated row") + " counted once"},
		{int(math.Ceil(float64(u.Unbilled))), words.Decimal(float64(u.Unbilled), 1) + " CU-seconds that are not billed left out"},
		{u.Filled, words.Count(u.Filled, "missing timepoint") + " filled from its neighbours"},
		{u.Pauses, words.Count(u.Pauses, "timepoint") + " that bills a pause left out"},
	} {
		if m.n > 0 {
			mended = append(mended, m.text)
		}
	}
	if len(mended) > 0 {
		z.Say(Note, "exports", "The exports were read with %s.", words.List(mended, "and"))
	}
}

func (s *sizer) sayExports(z *Sizing) {
	u := s.exports
	z.sayReading(u)
	// The Metrics app lists an operation only while it is smoothed: background work for a day, interactive work for minutes.
	first, last := int32(math.MaxInt32), int32(0)
	for _, b := range s.bookings[:len(u.Bookings)] {
		if !b.Background {
			first, last = min(first, b.At), max(last, b.At)
		}
	}
	if covered := max(int(last)-int(first)+1, 0); s.recurs && covered < s.span/10 && slices.ContainsFunc(u.Files, usage.File.IsSnapshot) {
		z.Say(Warning, "snapshot", "The exports show interactive work for only %s of %s. Export the interactive table at each busy timepoint, or use operation events.",
			words.Duration(capacity.Span(covered)), words.Duration(capacity.Span(s.span)))
	}
	const week = 7
	if idle := s.idleDays(); len(u.Bookings) > 0 && idle > week && 2*idle > s.span/capacity.Day {
		z.Say(Warning, "gaps", "The exports run from %s to %s, and have nothing on %d of those days. If a date is wrong, so is the period.", s.when(0), s.when(s.span-1), idle)
	}
}

func (s *sizer) sayAlternatives(z *Sizing, chosen Fit) {
	growth := fmt.Sprintf("%s has room for the compute to grow by %s from today's", chosen.SKU, words.Percent(*z.Growth))
	if len(s.jobs) > 0 {
		growth += fmt.Sprintf(", as long as no more than %s Spark cores are needed at once", words.Number(chosen.SKU.SparkVCores))
	}
	z.Say(Advice, "growth", "%s.", growth)
	for _, a := range z.Alternatives {
		switch saving := chosen.Cost - a.Cost; {
		case !a.Fits:
			z.Say(Note, a.Kind, "%s, is still throttled once it reaches the default threshold of a quarter of a day's supply.", a.What)
		case saving > 0:
			z.Say(Advice, a.Kind, "%s: %s a month, which is %s less.", a.What, words.Dollars(a.Cost), words.Dollars(saving))
		default:
			z.Say(Note, a.Kind, "%s: %s a month, which saves nothing.", a.What, words.Dollars(a.Cost))
		}
	}
}

// sayOtherLimits names what the choice gives up other than compute.
func (s *sizer) sayOtherLimits(z *Sizing) {
	var today fabric.SKU
	_ = today.UnmarshalText([]byte(s.exports.SKU)) // a trial, or no word of one, is the zero SKU
	sku, level := *z.Recommended, Note
	if today.CU > sku.CU {
		level = Warning
	}
	text := fmt.Sprintf("%s has at most %s Spark cores", sku, words.Number(sku.SparkVCores))
	if sku.ModelGB > 0 {
		text += fmt.Sprintf(" and %d GB for one semantic model", sku.ModelGB)
	}
	if today.CU > sku.CU && today.ModelGB > 0 {
		text += fmt.Sprintf(", where today's %s has %s and %d GB", today, words.Number(today.SparkVCores), today.ModelGB)
	}
	if sku.CU < fabric.FreeViewersCU {
		text += ". Below F64 every report viewer needs a Pro or Premium Per User licence"
	}
	z.Say(level, "other-limits", "%s.", text)
}
