package size

import (
	"fmt"
	"math"
	"sort"

	"tensile/analysis"
	"tensile/fabric"
	"tensile/internal/words"
	"tensile/model"
	"tensile/study/finding"
	"tensile/trace/usage"
)

const (
	monthsInYear = 12
	horizon      = 5 * monthsInYear // for which growth is followed
)

// Outgrown says when a load that grows each month becomes too much. A month past the horizon is nil.
type Outgrown struct {
	Rate       float64 `json:"percent_a_month"`
	Headroom   *Month  `json:"with_headroom"`    // the first in which the load plus the headroom does not fit
	NoHeadroom *Month  `json:"without_headroom"` // the first in which the load itself does not
}

// A Month counts from the one in which the load ends.
type Month struct {
	After int    `json:"months"`
	Date  string `json:"month,omitempty"` // as 2026-09; plans alone have none

	words string
}

// growth is the percentage by which the load can grow on a SKU, to within half a percent of the whole.
func (s *sizer) growth(sku fabric.SKU) *float64 {
	const step, steps = 1.005, 1 << 11 // up to some thousand times
	base := 1 + float64(s.Headroom)
	n := sort.Search(steps, func(i int) bool { return !s.times(base*math.Pow(step, float64(i+1))).holds(sku, s.whole) })
	room := max(min(base*math.Pow(step, float64(n)), s.sustainable(sku)), 1)
	return new(math.Floor(100*(room-1) + 1e-6))
}

// times returns a sizer for a multiple of the load, in place of the headroom.
func (s *sizer) times(scale float64) *sizer {
	trial := *s
	trial.Headroom = model.Share(scale - 1)
	return &trial
}

// addOutgrown follows the growth of the load on the recommended SKU, and on the cheapest option.
func (s *sizer) addOutgrown(z *Summary) {
	if s.Growth == 0 || z.Recommended == nil || !s.sustains(*z.Recommended) {
		return
	}
	sku := *z.Recommended
	z.Outgrown = s.outgrown(func(scale float64) bool {
		return scale <= s.sustainable(sku) && s.times(scale).holds(sku, s.whole)
	})
	if cheapest := &z.Options[0]; cheapest != z.fixedOption() {
		cheapest.Outgrown = s.outgrown(func(scale float64) bool {
			return s.times(scale).mustAppraise(cheapest.service).Holds
		})
	}
}

// outgrown finds when a multiple of the load first fails to hold.
func (s *sizer) outgrown(holds func(scale float64) bool) *Outgrown {
	first := func(scale float64) *Month {
		fails := func(n int) bool { return !holds(scale * math.Pow(1+float64(s.Growth), float64(n))) }
		// Going by years first keeps a fast growth from being replayed at an absurd size.
		for year := 0; year < horizon; year += monthsInYear {
			if fails(year + monthsInYear) {
				return s.monthAfter(year + sort.Search(monthsInYear, func(n int) bool { return fails(year + n) }))
			}
		}
		return nil
	}
	return &Outgrown{
		Rate:       analysis.Round(100*float64(s.Growth), 6),
		Headroom:   first(1 + float64(s.Headroom)),
		NoHeadroom: first(1),
	}
}

func (d *Workload) monthAfter(months int) *Month {
	m := &Month{After: months, words: "after " + words.Count(months, "month")}
	if d.first > 0 {
		end := usage.TimeOf(d.first + d.span - 1)
		date := end.AddDate(0, months, 1-end.Day())
		m.Date = date.Format("2006-01")
		m.words = "in " + date.Format("January 2006")
	}
	return m
}

func (s *teller) sayGrowth(z *Summary) {
	sku := *z.Recommended
	if !s.sustains(sku) {
		return
	}
	growth := fmt.Sprintf("%s has room for the compute to grow by %s from today's", sku, words.Percent(*z.Growth))
	if len(s.jobs.where(isSpark)) > 0 {
		growth += fmt.Sprintf(", as long as no more than %s Spark cores are needed at once",
			words.Number(sku.SparkVCores))
	}
	s.Say(finding.Detail, "growth", "%s.", growth)
	if z.Outgrown == nil {
		return
	}
	text := fmt.Sprintf("If the compute grows by %s a month, %s %s.",
		words.Percent(z.Outgrown.Rate), sku, s.outgrownWords(z.Outgrown))
	if o := z.Options[0].Outgrown; o != nil {
		text += " The cheapest way " + s.outgrownWords(o) + "."
	}
	s.Say(finding.Answer, "outgrown", "%s", text)
}

func (t Terms) outgrownWords(o *Outgrown) string {
	lasts := "lasts for over " + words.Count(horizon/monthsInYear, "year")
	switch {
	case o.Headroom == nil:
		return lasts
	case t.Headroom == 0:
		return "is outgrown " + o.Headroom.words
	case o.NoHeadroom != nil:
		lasts = "is outgrown " + o.NoHeadroom.words
	}
	return fmt.Sprintf("has less than %s to spare %s and %s", t.headroomWords(), o.Headroom.words, lasts)
}
