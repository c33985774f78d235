package size

import (
	"fmt"
	"math"
	"slices"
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
	load := s.loadWords()
	if z.Given != nil {
		s.sayGiven(z.Given)
	}
	if z.Recommended != nil {
		chosen := z.SKUs[below+1]
		s.Say(finding.Answer, "sku",
			"%s is the smallest SKU that %s under %s (estimated): %s a month pay-as-you-go, or %s reserved.",
			chosen.SKU, s.allowed(), load, words.Dollars(chosen.Cost), words.Dollars(chosen.Reserved))
		s.sayOptions(z)
		s.sayOneOff(z)
		s.sayClock(z)
		s.sayFreeViewing(chosen.SKU)
	} else {
		s.Say(finding.Answer, "sku",
			"No SKU fits %s (estimated). Spread it over several capacities, or cut its heaviest items.", load)
	}
	if below >= 0 {
		s.sayFailure(z.SKUs[below], failure)
	}
	s.sayRecurrence(z)
	s.sayReadings(z)
	s.sayExports()
	if z.Recommended != nil {
		s.saySustained(*z.Recommended)
		s.sayGrowth(z)
		s.sayRefreshes(z.SKUs[below+1])
		s.sayOtherLimits(z)
	}
	s.SayEstimate()
	return s.List
}

type teller struct {
	*sizer
	finding.Teller
}

func (t Terms) loadWords() string {
	if t.Headroom == 0 {
		return "this load"
	}
	return "this load plus " + words.Percent(100*float64(t.Headroom))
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

func (s *teller) sayFailure(f Fit, h *capacity.History) {
	switch t := analysis.NewThrottling(h); {
	case h.Endless && s.recurs:
		s.Say(finding.Answer, "below",
			"%s fails: the load uses %s of what it supplies in each period, so its debt grows without end.%s",
			f.SKU, words.Percent(100*(1+float64(s.Headroom))*float64(s.whole.Mean()/capacity.Budget(f.SKU.CU))),
			s.todayWords(f.SKU))
	case h.Endless:
		s.Say(finding.Answer, "below", "%s fails: the standing load alone is more than it supplies.%s",
			f.SKU, s.todayWords(f.SKU))
	case !s.bears(h, s.whole):
		s.Say(finding.Answer, "below",
			"%s fails: it is throttled from %s, and %s. Its 10-minute percentage peaks at %s.%s",
			f.SKU, s.when(h.First), finding.Stages(&t), words.Percent(t.Peak10m), s.todayWords(f.SKU))
	case !s.keepsUp(f.SKU):
		s.Say(finding.Answer, "below",
			"%s A short test does not show a day; if the work really ends so soon, pass --every 1d.",
			s.borrowingWords(f.SKU))
	case f.SparkRefusals > 0:
		fate := "get a 430"
		if len(s.exports.Jobs) > 0 {
			fate = "have to wait, or " + fate
		}
		s.Say(finding.Answer, "below", "%s has the compute, but not the Spark cores: with its %d, %s would %s.",
			f.SKU, f.SKU.SparkVCores, words.Count(f.SparkRefusals, "job"), fate)
	default:
		s.Say(finding.Answer, "below",
			"%s has the compute, but refreshes %s at a time, so %s would start late, by up to %s. "+
				"A refresh may wait for as long as it runs, or for %s if that is longer. "+
				"Starting them at different times would help.",
			f.SKU, words.Count(f.SKU.Refreshes, "model"), words.Number(f.LateRefreshes),
			words.Duration(f.RefreshWait.Duration()), words.Duration(shortWait))
	}
}

// todayWords tells a failure with the headroom from what the load alone does to a SKU.
func (s *sizer) todayWords(sku fabric.SKU) string {
	if s.Headroom == 0 {
		return ""
	}
	text := " That is with " + words.Percent(100*float64(s.Headroom)) + " more; under today's load it "
	today := s.times(1)
	for _, r := range readings(s.whole) {
		switch h := today.replay(sku, r).Play(s.whole); {
		case h.Endless:
			return text + "never recovers either."
		case !s.bears(h, s.whole):
			return text + fmt.Sprintf("is throttled too, from %s, for %s in all.",
				s.when(h.First), words.Duration(capacity.Span(h.Throttled())))
		}
	}
	return text + s.allowed() + "."
}

// sayFreeViewing gives the licences that a SKU saves.
func (s *teller) sayFreeViewing(sku fabric.SKU) {
	if s.Viewers > 0 && sku.CU >= fabric.FreeViewersCU {
		s.Say(finding.Answer, "licences", "Viewing is free on %s. Below F64, %s would add %s a month.",
			sku, words.Count(s.Viewers, "viewer licence"), words.Dollars(float64(s.Viewers)*pricing.ProLicence))
	}
}

func (s *teller) sayRefreshes(chosen Fit) {
	if chosen.RefreshWait > 0 {
		s.Say(finding.Note, "refreshes",
			"%s refreshes %s at a time, so some wait for up to %s. None waits for longer than both its own run and %s.",
			chosen.SKU, words.Count(chosen.SKU.Refreshes, "model"), chosen.RefreshWait, words.Duration(shortWait))
	}
}

// sayWeeks tells what is assumed of the days that fill up a week.
func (s *teller) sayWeeks() {
	switch lacking := s.lackingDays(); {
	case lacking > 0:
		s.Say(finding.Note, "weeks",
			"The exports lack %s of their last week. The average load and the bills take those to be like "+
				"the same days of the other weeks.", words.Count(lacking, "day"))
	case s.first > 0 && s.timepoints == week && s.coveredDays() < week/capacity.Day:
		s.Say(finding.Note, "weeks",
			"The exports cover %s, and the rest of the week is taken to be idle. If it is not, export a whole week.",
			words.Count(s.coveredDays(), "day"))
	}
}

func (s *teller) sayRecurrence(z *Summary) {
	if s.recurs {
		shown := z.CUSeconds - float64(s.whole.Lacking)
		s.Say(finding.Answer, "recurrence",
			"This assumes that the load, %s CU-hours over %s, recurs every %s, and judges the steady state. "+
				"--every and --once change that.",
			words.Decimal(shown/time.Hour.Seconds(), 2), words.Duration(capacity.Span(s.span)), z.Every)
		s.sayWeeks()
	} else {
		s.Say(finding.Note, "recurrence",
			"The load is played once, from empty. That flatters a SKU if background work recurs, "+
				"since it is smoothed over 24 hours.")
	}
	if s.planAt != nil {
		s.Say(finding.Note, "plan",
			"The planned work starts at %s and comes on top of the exports, "+
				"which stand in for any standing load of the plan. "+
				"Unless --at says otherwise, its busiest moment is put on theirs.", s.when(*s.planAt))
	}
	if s.standing > 0 {
		s.Say(finding.Note, "standing", "The load includes the plan's standing background work of %s CU.",
			words.Decimal(float64(s.standing/capacity.Budget(1)), 2))
	}
}

func (s *teller) sayReadings(z *Summary) {
	switch {
	case s.isSmoothed():
		text := "The export has been smoothed already and does not say when work was booked, " +
			"so it gives bounds only: the percentages and minutes are upper bounds."
		if z.Optimistic != nil {
			text += fmt.Sprintf(" The right SKU lies between %s and %s.", z.Optimistic, z.Recommended)
		}
		s.Say(finding.Warning, "bounds", "%s Operation events, or the Metrics app's timepoint detail, "+
			"would settle it.",
			text)
	case z.Optimistic != nil:
		s.Say(finding.Warning, "smoothing",
			"A rule that Microsoft does not publish decides the SKU. "+
				"%s fits if large interactive operations are smoothed over a longer time, "+
				"as the table assumes; %s holds even if they all get five minutes.", z.Optimistic, z.Recommended)
	}
	if e := z.Error; e != nil {
		s.Say(finding.Answer, "error", "%s", e.words())
	}
	if s.totals != nil {
		s.Say(finding.Note, "totals",
			"The totals are not added, since they hold the same work as the other exports. On their own they need %s.",
			atLeast(s.totals.smallest(s.Headroom)))
	}
}

// readingOf says what reading the exports has shown.
func readingOf(u *usage.Usage) (all finding.List) {
	if u.Throttled {
		all.Say(finding.Warning, "understated",
			"The capacity was throttled while it was exported. Work that was rejected or never tried is missing, "+
				"so the export understates demand.")
	}
	var mended []string
	for _, m := range []struct {
		n    int
		text string
	}{
		{u.Repeats, words.Count(u.Repeats, "repeated row") + " counted once"},
		{int(math.Ceil(float64(u.Unbilled))), words.Decimal(float64(u.Unbilled), 1) + " CU-seconds that are not " +
			"billed left out"},
		{u.Filled, words.Count(u.Filled, "missing timepoint") + " filled from its neighbours"},
		{u.Pauses, words.Count(u.Pauses, "timepoint") + " that bills a pause left out"},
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
	s.Add(readingOf(u)...)
	// The Metrics app lists an operation only while it is smoothed: background work for a day, and
	// interactive work for minutes.
	first, last := int32(math.MaxInt32), int32(0)
	for _, b := range s.bookings[:len(u.Bookings)] {
		if !b.Background {
			first, last = min(first, b.At), max(last, b.At)
		}
	}
	if covered := max(int(last)-int(first)+1, 0); s.recurs && covered < s.span/10 && slices.ContainsFunc(u.Files,
		usage.File.IsSnapshot) {
		s.Say(finding.Warning, "snapshot",
			"The exports show interactive work for only %s of %s. Export the interactive table at each busy "+
				"timepoint, or use operation events.",
			words.Duration(capacity.Span(covered)), words.Duration(capacity.Span(s.span)))
	}
	if idle := s.idleDays(); len(u.Bookings) > 0 && idle > week/capacity.Day && 2*idle > s.span/capacity.Day {
		s.Say(finding.Warning, "gaps",
			"The exports run from %s to %s, and have nothing on %d of those days. If a date is wrong, "+
				"so is the period.", s.when(0), s.when(s.span-1), idle)
	}
}

// sayOtherLimits names what the choice gives up other than compute.
func (s *teller) sayOtherLimits(z *Summary) {
	var today fabric.SKU
	_ = today.UnmarshalText([]byte(s.exports.SKU)) // one that is not known is the zero SKU
	sku, level := *z.Recommended, finding.Note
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

func (e *ModelError) words() string {
	text := "Over " + words.Count(e.Timepoints, "timepoint")
	if e.Resizes > 0 {
		text += " and " + words.Count(e.Resizes, "resize")
	}
	text += ", the model's 10-minute, 60-minute and 24-hour percentages "
	most := slices.Max(e.Most[:])
	if most <= closeEnough {
		return text + fmt.Sprintf("are all within %v points of Fabric's own.", closeEnough)
	}
	text += fmt.Sprintf("differ from Fabric's own by %s, %s and %s points on average, and by at most %s.",
		words.Decimal(e.Mean[0], 3), words.Decimal(e.Mean[1], 3), words.Decimal(e.Mean[2], 3), words.Decimal(most, 3))
	if e.Earlier {
		text += " Fabric's are higher from the start, so work from before the export is missing from the model."
	}
	return text
}

func (t *totals) findings(z *Summary) finding.List {
	var all finding.List
	load := "This load"
	if z.Headroom > 0 {
		load += " plus " + words.Percent(z.Headroom)
	}
	cost := ""
	if sku := z.Recommended; sku != nil {
		monthly := pricing.MonthlyCost(*sku, z.Price)
		cost = fmt.Sprintf(": %s a month pay-as-you-go, or %s reserved",
			words.Dollars(monthly), words.Dollars(monthly*pricing.ReservedShare))
	}
	all.Say(finding.Answer, "sku", "%s needs %s%s.", load, atLeast(z.Recommended), cost)
	all.Say(finding.Answer, "recurrence",
		"It uses %s CU-hours over %s, which is %s CU on average. --every changes that time.",
		words.Decimal(z.CUSeconds/time.Hour.Seconds(), 2), words.Duration(t.period), words.Decimal(t.meanCU(), 2))
	all.Say(finding.Warning, "bounds",
		"This is a lower bound. Totals do not say when the work came, and one busy hour can need a much larger SKU. "+
			"Operation events, or the Metrics app's timepoint detail, would settle it.")
	all.Add(readingOf(t.exports)...)
	return all
}

func atLeast(sku *fabric.SKU) string {
	if sku == nil {
		return "more than the largest SKU"
	}
	return "at least " + sku.Name
}
