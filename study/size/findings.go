package size

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"tensile/analysis"
	"tensile/fabric"
	"tensile/internal/words"
	"tensile/model/capacity"
	"tensile/model/pricing"
	"tensile/plans"
	"tensile/study/finding"
	"tensile/trace/usage"
)

// findings puts a summary into sentences. failure is the history of the SKU at the index below.
func findings(z *Summary, of *sizer, below int, failure *capacity.History) finding.List {
	s := &teller{sizer: of}
	if z.Given != nil {
		s.sayGiven(z.Given)
	}
	s.sayReadings(z)
	s.sayExports()
	if z.Recommended == nil {
		s.Say(finding.Answer, "sku", "No SKU fits %s (estimated).", s.conditionWords())
		s.Say(finding.Advice, "spread", "Spread the work over several capacities, or cut its heaviest items.")
	} else {
		chosen := z.SKUs[below+1]
		s.Say(finding.Answer, "sku", "%s is the smallest SKU that %s %s (estimated).",
			chosen.SKU, s.allowed(), s.conditionWords())
		s.Say(finding.Answer, "price", "It costs %s.", priceWords(chosen.Reserved, chosen.Cost))
		s.sayLicences(z)
		s.sayOptions(z)
		s.saySustained(chosen.SKU)
		s.sayGrowth(z)
	}
	if below >= 0 {
		s.sayFailure(z, z.SKUs[below], failure)
	}
	s.sayLoad(z)
	if z.Recommended != nil {
		s.sayRefreshes(z.SKUs[below+1])
		s.sayOtherLimits(z)
		s.sayOffline(z)
		s.sayClock(z)
	}
	s.sayModelError(z.Error)
	s.SayEstimate()
	s.Add(mendsOf(s.exports)...)
	return s.List
}

type teller struct {
	*sizer
	finding.Teller
}

// settles is the advice for an export that does not say when its work ran.
const settles = "Before you buy, run `tensile size` on an export of single operations: " +
	"operation events, or the Capacity Metrics app's timepoint detail."

func priceWords(reserved, payAsYouGo float64) string {
	return fmt.Sprintf("%s a month reserved, or %s pay-as-you-go", words.Dollars(reserved), words.Dollars(payAsYouGo))
}

func (t Terms) headroomWords() string { return words.Percent(100 * float64(t.Headroom)) }

// conditionWords says what load a SKU is held to, as in "if this load, plus 20%, recurs every day".
func (s *sizer) conditionWords() string {
	load := "this load"
	if s.Headroom > 0 {
		load += ", plus " + s.headroomWords() + ","
	}
	switch {
	case !s.recurs:
		return "if " + load + " comes only once"
	case s.isSample:
		return "if " + load + " goes on"
	}
	return "if " + load + " recurs every " + cycleWords(s.timepoints)
}

// allowed says what a SKU must do.
func (t Terms) allowed() string {
	if t.Delays != nil && *t.Delays != (plans.Delays{}) {
		return "rejects nothing and delays at most " + t.Delays.String()
	}
	return "is never throttled"
}

func (t Terms) expectation(z *Summary) analysis.Expectation {
	e := analysis.Expectation{Name: "sku", Wanted: "one that " + t.allowed(), Got: "none"}
	if z.Recommended != nil {
		e.Got, e.Met = z.Recommended.Name, true
	}
	return e
}

// givenExpectation is that the user's own service holds.
func (t Terms) givenExpectation(given *Option) analysis.Expectation {
	e := analysis.Expectation{Name: "service", Wanted: "a setup that " + t.allowed(), Got: "one that does not hold"}
	if given.Holds {
		e.Got, e.Met = "one that holds", true
	}
	return e
}

// sayLicences gives what report viewers add to the bill, or would on a smaller SKU.
func (s *teller) sayLicences(z *Summary) {
	sku, licences := *z.Recommended, words.Count(s.Viewers, "viewer licence")
	switch {
	case s.Viewers == 0:
	case sku.CU >= fabric.FreeViewersCU:
		s.Say(finding.Answer, "licences", "Viewing reports is free on %s. Below F64, %s would add %s a month.",
			sku, licences, words.Dollars(float64(s.Viewers)*pricing.ProLicence))
	default:
		s.Say(finding.Answer, "licences", "With the %s that it needs, %s reserved costs %s a month.",
			licences, sku, words.Dollars(z.fixedOption().Cost))
	}
}

func (s *teller) sayRefreshes(chosen Fit) {
	if chosen.RefreshWait > 0 {
		s.Say(finding.Detail, "refreshes",
			"%s refreshes %s at a time, so some wait for up to %s. None waits for longer than both its own run and %s.",
			chosen.SKU, words.Count(chosen.SKU.Refreshes, "model"), chosen.RefreshWait, words.Duration(shortWait))
	}
}

// sayWeeks tells what is assumed of the days that fill up a week.
func (s *teller) sayWeeks() {
	switch lacking := s.lackingDays(); {
	case lacking > 0:
		s.Say(finding.Note, "weeks",
			"The exports lack %s of their last week, so the average load and the bills take those to be like "+
				"the same days of the other weeks.", words.Count(lacking, "day"))
	case s.first > 0 && s.timepoints == week && s.coveredDays() < week/capacity.Day:
		s.Say(finding.Note, "weeks",
			"The exports cover %s, and the rest of the week is taken to be idle; if it is not, export a whole week.",
			words.Count(s.coveredDays(), "day"))
	}
}

// sayLoad tells what the load is made of, and how it recurs.
func (s *teller) sayLoad(z *Summary) {
	if s.recurs {
		s.Say(finding.Detail, "recurrence",
			"The load uses %s capacity units (CU) on average, or %s CU-hours every %s. An F8 supplies 8 CU. "+
				"If the load recurs at another interval, pass --every; if never, --once.",
			words.Decimal(z.CUSeconds/z.Every.Duration().Seconds(), 2),
			words.Decimal(z.CUSeconds/time.Hour.Seconds(), 2), cycleWords(s.timepoints))
		s.sayWeeks()
	} else {
		s.Say(finding.Note, "recurrence",
			"If background work recurs, the SKU may be too small, since Fabric spreads its cost over the next day "+
				"and --once starts from an idle capacity.")
	}
	if s.planAt != nil {
		s.Say(finding.Note, "plan",
			"The planned work starts on %s, on top of the exports, which replace any standing load of the plan. "+
				"Unless --at says otherwise, its busiest moment is put on theirs.", s.when(*s.planAt))
	}
	if s.standing > 0 {
		s.Say(finding.Detail, "standing", "The load includes the plan's standing background work of %s CU.",
			words.Decimal(float64(s.standing/capacity.Budget(1)), 2))
	}
	if s.totals != nil {
		s.Say(finding.Detail, "totals",
			"The totals are not added, since they hold the same work as the other exports. On their own they need %s.",
			atLeast(s.totals.smallest(s.Headroom)))
	}
}

// sayReadings warns where the load can be taken in ways that differ.
func (s *teller) sayReadings(z *Summary) {
	switch {
	case s.isSmoothed():
		text := "This export does not say when each operation ran, so the throttling that is shown is an upper bound"
		if z.Optimistic != nil {
			text += fmt.Sprintf(", and the right SKU lies between %s and %s", z.Optimistic, z.Recommended)
			s.Say(finding.Advice, "export", settles)
		}
		s.Say(finding.Warning, "bounds", "%s.", text)
	case z.Optimistic != nil:
		s.Say(finding.Warning, "smoothing",
			"%s may be enough: it depends on how long Fabric spreads the cost of large interactive operations, "+
				"which Microsoft does not publish. %s holds even at the shortest, five minutes.",
			z.Optimistic, z.Recommended)
	}
}

// understated warns of exports from which throttling has kept some work.
func understated(u *usage.Usage) (all finding.List) {
	if u.Throttled {
		all.Say(finding.Warning, "understated",
			"The export understates demand: the capacity was throttled at the time, "+
				"so work that was rejected or never tried is missing.")
	}
	return all
}

// mendsOf says what was put right as the exports were read.
func mendsOf(u *usage.Usage) (all finding.List) {
	var mended []string
	for _, m := range []struct {
		n    int
		text string
	}{
		{u.Repeats, words.Count(u.Repeats, "repeated row") + " counted once"},
		{int(math.Ceil(float64(u.Unbilled))), words.Decimal(float64(u.Unbilled), 1) + " unbilled CU-seconds left out"},
		{u.Filled, words.Count(u.Filled, "missing period") + " of 30 seconds filled in from those around"},
		{u.Pauses, "the bill of a pause left out of " + words.Count(u.Pauses, "row")},
	} {
		if m.n > 0 {
			mended = append(mended, m.text)
		}
	}
	if len(mended) > 0 {
		all.Say(finding.Note, "exports", "The exports were read with %s.", words.List(mended, "and"))
	}
	return all
}

func (s *teller) sayExports() {
	u := s.exports
	s.Add(understated(u)...)
	// The Metrics app lists an operation only while it is smoothed: background work for a day, and
	// interactive work for minutes.
	first, last := int32(math.MaxInt32), int32(0)
	for _, b := range s.bookings[:len(u.Bookings)] {
		if !b.Background {
			first, last = min(first, b.At), max(last, b.At)
		}
	}
	covered := max(int(last)-int(first)+1, 0)
	if s.recurs && covered < s.span/10 && slices.ContainsFunc(u.Files, usage.File.IsSnapshot) {
		s.Say(finding.Warning, "snapshot",
			"The exports show interactive work for only %s of %s; export the Metrics app's interactive table at each "+
				"busy time, or use operation events.",
			words.Duration(capacity.Span(covered)), words.Duration(capacity.Span(s.span)))
	}
	if len(u.Bookings) > 0 && s.recurs && s.timepoints == capacity.Day && s.span < capacity.Day*3/4 {
		s.Say(finding.Warning, "part-of-day",
			"The exports cover only %s, and the rest of each day is taken to be idle; "+
				"if it is not, export a whole day.",
			words.Duration(capacity.Span(s.span)))
	}
	if idle := s.idleDays(); len(u.Bookings) > 0 && idle > week/capacity.Day && 2*idle > s.span/capacity.Day {
		s.Say(finding.Warning, "gaps",
			"The exports run from %s to %s, and have nothing on %d of those days; check that no date is wrong.",
			s.when(0), s.when(s.span-1), idle)
	}
}

// sayOtherLimits names what the choice gives up other than compute.
func (s *teller) sayOtherLimits(z *Summary) {
	var today fabric.SKU
	_ = today.UnmarshalText([]byte(s.exports.SKU)) // one that is not known is the zero SKU
	sku, level := *z.Recommended, finding.Detail
	if today.CU > sku.CU {
		level = finding.Warning
	}
	text := fmt.Sprintf("%s has at most %s Spark cores", sku, words.Number(sku.SparkVCores))
	if sku.ModelGB > 0 {
		text += fmt.Sprintf(" and %d GB for one semantic model", sku.ModelGB)
	}
	if today.CU > sku.CU && today.ModelGB > 0 {
		text += fmt.Sprintf(", where today's %s has %s and %d GB",
			today, words.Number(today.SparkVCores), today.ModelGB)
	}
	if sku.CU < fabric.FreeViewersCU {
		text += ". Below F64 every report viewer needs a Pro or Premium Per User licence"
	}
	s.Say(level, "other-limits", "%s.", text)
}

// sayModelError tells how near the estimate comes to the percentages that Fabric put in the exports.
func (s *teller) sayModelError(e *ModelError) {
	if e == nil {
		return
	}
	text := "As a check, this estimate was set beside Fabric's own throttling percentages for " +
		words.Count(e.Timepoints, "period") + " of 30 seconds"
	if e.Resizes > 0 {
		text += " and " + words.Count(e.Resizes, "resize")
	}
	most := slices.Max(e.Most[:])
	if most <= closeEnough {
		s.Say(finding.Detail, "error", "%s. They are all within %v points of Fabric's own.", text, closeEnough)
		return
	}
	s.Say(finding.Detail, "error",
		"%s. Those for 10 minutes, 60 minutes and 24 hours differ by %s, %s and %s points on average, "+
			"and by at most %s.",
		text, words.Decimal(e.Mean[0], 3), words.Decimal(e.Mean[1], 3), words.Decimal(e.Mean[2], 3),
		words.Decimal(most, 3))
	if e.Earlier {
		s.Say(finding.Note, "earlier",
			"Fabric's own percentages are higher from the start, so work from before the export is missing here.")
	}
}

func (t *totals) findings(z *Summary) finding.List {
	var all finding.List
	load := "This load"
	if z.Headroom > 0 {
		load += " plus " + words.Percent(z.Headroom)
	}
	cost := ""
	if sku := z.Recommended; sku != nil {
		reserved := pricing.ReservedMonthlyCost(*sku, z.Price)
		cost = ", which costs " + priceWords(reserved, pricing.MonthlyCost(*sku, z.Price))
	}
	all.Say(finding.Answer, "sku", "%s needs %s%s.", load, atLeast(z.Recommended), cost)
	all.Say(finding.Answer, "recurrence",
		"It uses %s capacity units (CU) on average: %s CU-hours over %s. "+
			"If the totals cover another time, pass --every.",
		words.Decimal(t.meanCU(), 2), words.Decimal(z.CUSeconds/time.Hour.Seconds(), 2), lengthWords(t.period))
	all.Say(finding.Warning, "bounds",
		"This is a lower bound: totals do not say when the work came, and one busy hour can need a much larger SKU.")
	all.Say(finding.Advice, "export", settles)
	all.Add(understated(t.exports)...)
	all.Add(mendsOf(t.exports)...)
	return all
}

func atLeast(sku *fabric.SKU) string {
	if sku == nil {
		return "more than the largest SKU"
	}
	return "at least " + sku.Name
}

// lengthWords writes a time in whole weeks, days or hours where it is so many: "2 weeks", "1 day".
func lengthWords(length time.Duration) string {
	for _, unit := range []struct {
		length time.Duration
		name   string
	}{
		{capacity.Span(week), "week"},
		{capacity.Span(capacity.Day), "day"},
		{time.Hour, "hour"},
	} {
		if length%unit.length == 0 {
			return words.Count(int(length/unit.length), unit.name)
		}
	}
	return words.Duration(length)
}

// cycleWords is what follows "every": "day", "2 weeks".
func cycleWords(timepoints int) string {
	return strings.TrimPrefix(lengthWords(capacity.Span(timepoints)), "1 ")
}
