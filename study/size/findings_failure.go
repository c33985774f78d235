package size

import (
	"fmt"
	"time"

	"tensile/analysis"
	"tensile/fabric"
	"tensile/internal/words"
	"tensile/model/capacity"
	"tensile/study/finding"
)

// sayFailure tells why a SKU is too small. That gives way to the other answers that were asked for.
func (s *teller) sayFailure(z *Summary, f Fit, h *capacity.History) {
	const mostAnswers = 4
	level := finding.Answer
	if len(s.At(finding.Answer)) >= mostAnswers {
		level = finding.Detail
	}
	switch f.Shortfall {
	case NeverRecovers, Throttled, MayBeThrottled:
		s.sayThrottled(level, f, h, z.Optimistic == nil)
	case ShortTestOnly:
		s.Say(level, "below", "%s", s.borrowingWords(f.SKU))
		s.Say(finding.Note, "short-test",
			"A short test is sized as if its busiest load went on; if the work really ends so soon, pass --every 1d.")
	case TooFewCores:
		fate := "be refused with a 430"
		if len(s.exports.Jobs) > 0 {
			fate = "have to wait, or " + fate
		}
		s.Say(level, "below", "%s has the compute, but not the Spark cores: with its %d, %s would %s.",
			f.SKU, f.SKU.SparkVCores, words.Count(f.SparkRefusals, "job"), fate)
	case RefreshesLate:
		s.Say(level, "below", "%s has the compute, but refreshes %s at a time, so %s would start late, by up to %s.",
			f.SKU, words.Count(f.SKU.Refreshes, "model"), words.Number(f.LateRefreshes), f.RefreshWait)
		s.Say(finding.Detail, "late",
			"A refresh counts as late if it waits for longer than both its own run and %s. "+
				"Starting them at different times would help.", words.Duration(shortWait))
	}
}

// sayThrottled tells what the load does to a SKU that lacks the compute, with the headroom and without.
// isCertain says that no other reading of the load lets the SKU fit.
func (s *teller) sayThrottled(level finding.Level, f Fit, h *capacity.History, isCertain bool) {
	today := h
	if s.Headroom > 0 {
		today = s.times(1).failure(f.SKU)
	}
	lead := fmt.Sprintf("%s is too small: ", f.SKU)
	switch {
	case today == nil:
		lead = fmt.Sprintf("%s bears today's load, but with %s more ", f.SKU, s.headroomWords())
	case !isCertain:
		lead = fmt.Sprintf("%s may be too small: at worst ", f.SKU)
	}
	switch {
	case h.Endless && s.recurs:
		share := (1 + float64(s.Headroom)) * float64(s.whole.Mean()/capacity.Budget(f.SKU.CU))
		s.Say(level, "below", "%sthe load needs %s of the compute that it supplies, so throttling would never end.",
			lead, words.Percent(100*share))
	case h.Endless:
		s.Say(level, "below", "%sthe standing load alone is more than it supplies.", lead)
	default:
		t := analysis.NewThrottling(h)
		s.Say(level, "below", "%sit would be throttled %s.", lead, s.throttledWords(h))
		s.Say(finding.Detail, "stages",
			"On %s, %s. At the peak, %s of the next 10 minutes' compute is already spoken for; "+
				"throttling begins at 100%%.",
			f.SKU, finding.Stages(&t), words.Percent(t.Peak10m))
		s.sayTrigger(f.SKU, h.First)
	}
	switch {
	case today == nil || s.Headroom == 0:
	case today.Endless:
		s.Say(finding.Detail, "today", "Even without the extra %s, %s never recovers.", s.headroomWords(), f.SKU)
	default:
		s.Say(finding.Detail, "today", "Even without the extra %s, %s is throttled %s.",
			s.headroomWords(), f.SKU, s.throttledWords(today))
	}
}

// sayTrigger names the item with most of the interactive work just before a SKU is first throttled.
func (s *teller) sayTrigger(sku fabric.SKU, first int) {
	const before = int(10 * time.Minute / capacity.Timepoint)
	var recent []capacity.Booking
	var total capacity.CUSeconds
	for _, b := range s.bookings {
		if !b.Background && capacity.Wrap(first-int(b.At), s.timepoints) <= before {
			recent = append(recent, b)
			total += b.Amount
		}
	}
	if top := topConsumers(s.items, recent, total); len(top) > 0 {
		s.Say(finding.Detail, "trigger",
			"In the 10 minutes before %s is first throttled, %s is %s of the interactive work.",
			sku, words.Quote(top[0].Name), words.Percent(top[0].Percent))
	}
}

func (s *sizer) throttledWords(h *capacity.History) string {
	return fmt.Sprintf("for %s in all, starting %s", words.Duration(capacity.Span(h.Throttled())), s.when(h.First))
}

// failure returns the first history in which a SKU does not bear the load, or nil if it bears it.
func (s *sizer) failure(sku fabric.SKU) *capacity.History {
	for _, r := range readings(s.whole) {
		if h := s.replay(sku, r).Play(s.whole); !s.bears(h, s.whole) {
			return h
		}
	}
	return nil
}
