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
	"tensile/study/size/schedule"
	"tensile/trace/usage"
)

// describe puts an option into words, beside the smallest fixed SKU.
func (s *sizer) describe(o *Option, fixed fabric.SKU) {
	var parts []string
	for _, placed := range o.Capacities {
		if o.OneOff != nil {
			placed = o.OneOff.usual
		}
		text := s.partWords(&placed)
		if len(o.Capacities) > 1 {
			text = "for " + s.workspaceWords(placed.Workspaces) + ", " + text
		}
		parts = append(parts, text)
	}
	o.Text = strings.Join(parts, "; ")
	switch {
	case o.OneOff != nil:
		o.Text += ", scaled up by hand for " + s.peakWords(o.OneOff.Peaks)
	case o.Kind == Overage:
		o.Text += " with overage billing"
	}
	if moves := o.service.Moves; len(moves) > 0 {
		o.Text += ", starting " + moveWords(moves)
	}
	o.Drawbacks = s.drawbacks(o, fixed)
}

// placementWords gives one cycle of a schedule, as in "F32 on Mondays 09:00–11:00, and otherwise F8".
func (s *sizer) placementWords(p *Placement) string {
	const mostListed = 6
	if len(p.levels) == 1 {
		return sizeWords(p.levels[0].CU)
	}
	cycle := s.timepoints
	if p.Repeats > 0 {
		cycle = int(p.Repeats.Duration() / capacity.Timepoint)
	}
	base, spells := spellsOf(p.levels, cycle)
	var texts []string
	for _, alike := range s.byWeekday(spells, cycle) {
		texts = append(texts, sizeWords(alike[0].cu)+" "+s.alikeWords(alike, cycle))
	}
	if len(texts) > mostListed {
		return rangeWords(p.levels, cycle)
	}
	text := words.List(texts, "and")
	if cycle > capacity.Day && s.first == 0 {
		text += ", every " + cycleWords(cycle)
	}
	return text + s.clockWords() + ", and otherwise " + sizeWords(base)
}

// byWeekday groups the spells of a week that differ only in their day. Any other spell stands alone.
func (s *sizer) byWeekday(spells []spell, cycle int) (groups [][]spell) {
	for _, sp := range spells {
		isAlike := func(group []spell) bool {
			days := sp.from - group[0].from
			return sp.cu == group[0].cu && days%capacity.Day == 0 && sp.until-group[0].until == days
		}
		i := slices.IndexFunc(groups, isAlike)
		if i >= 0 && s.first > 0 && cycle == week && sp.until-sp.from < capacity.Day {
			groups[i] = append(groups[i], sp)
		} else {
			groups = append(groups, []spell{sp})
		}
	}
	return groups
}

// alikeWords says when the spells of a group are, as in "on Mondays and Fridays 08:00–12:00".
func (s *sizer) alikeWords(alike []spell, cycle int) string {
	if len(alike) == 1 {
		return s.spellWords(alike[0], cycle)
	}
	var days []string
	for _, sp := range alike {
		days = append(days, s.dateAt(sp.from).Weekday().String()+"s")
	}
	return "on " + words.List(days, "and") + " " + s.hoursWords(alike[0])
}

func (s *sizer) hoursWords(sp spell) string {
	return words.Clock(s.clockAt(sp.from)) + "–" + words.Clock(s.clockAt(sp.until))
}

// rangeWords sums up a schedule that has too many changes to list.
func rangeWords(levels capacity.Levels, cycle int) string {
	levels = slices.DeleteFunc(slices.Clone(levels), func(l capacity.Level) bool { return l.At >= cycle })
	changes := len(levels)
	if levels[0].CU == levels[len(levels)-1].CU {
		changes--
	}
	most := slices.MaxFunc(levels, func(a, b capacity.Level) int { return a.CU - b.CU })
	text := sizeWords(smallestLevel(levels))
	if most.CU > smallestLevel(levels) {
		text += " to " + sizeWords(most.CU)
	}
	if slices.ContainsFunc(levels, func(l capacity.Level) bool { return l.CU == 0 }) {
		text += " with pauses"
	}
	return fmt.Sprintf("%s, in %s every %s", text, words.Count(changes, "change"), cycleWords(cycle))
}

// A spell is a stretch of a cycle at one size. It may run past the end of the cycle, into the next.
type spell struct {
	from, until, cu int
}

// spellsOf returns the size that a capacity has for most of a cycle, and the spells at any other.
func spellsOf(levels capacity.Levels, cycle int) (base int, spells []spell) {
	lasts := map[int]int{}
	for i, level := range levels {
		if level.At < cycle {
			sp := spell{from: level.At, until: min(levels.Until(i, cycle), cycle), cu: level.CU}
			spells = append(spells, sp)
			if lasts[sp.cu] += sp.until - sp.from; lasts[sp.cu] > lasts[base] {
				base = sp.cu
			}
		}
	}
	if last := &spells[len(spells)-1]; len(spells) > 1 && last.cu == spells[0].cu {
		last.until += spells[0].until
		spells = spells[1:]
	}
	return base, slices.DeleteFunc(spells, func(sp spell) bool { return sp.cu == base })
}

func sizeWords(cu int) string {
	if cu == 0 {
		return "paused"
	}
	return fabric.SKUOf(cu).Name
}

// spellWords says when a spell is: each day, on a weekday, or on a date.
func (s *sizer) spellWords(sp spell, cycle int) string {
	const clock = "15:04"
	from := s.dateAt(sp.from)
	until := from.Add(capacity.Span(sp.until - sp.from))
	day := func(t time.Time) string { return s.dayWords(t, cycle) }
	if sp.until-sp.from < capacity.Day {
		return day(from) + " " + s.hoursWords(sp)
	}
	return fmt.Sprintf("from %s %s until %s %s", from.Format(clock), day(from), until.Format(clock), day(until))
}

// dayWords says on which days of a cycle a time comes.
func (d *Workload) dayWords(t time.Time, cycle int) string {
	switch {
	case cycle == capacity.Day:
		return "daily"
	case d.first == 0:
		return fmt.Sprint("on day ", t.YearDay())
	case cycle == schedule.Weekly*schedule.Hour:
		return "on " + t.Weekday().String() + "s"
	}
	return t.Format("on Mon 2 Jan")
}

// dateAt is clockAt, with the date that the load has. The hours of its first day before it begins are those
// with which its period ends.
func (d *Workload) dateAt(at int) time.Time {
	if d.recurs && at+schedule.Hour <= -d.midnight() {
		at += d.timepoints
	}
	return d.clockAt(at)
}

// clockAt returns the time of a timepoint that counts from the load's first midnight.
func (d *Workload) clockAt(at int) time.Time { return usage.TimeOf(d.first + d.midnight() + at) }

func (d *Workload) clockWords() string {
	switch {
	case d.first == 0:
		return " (if the plan starts at 00:00)"
	case d.exports.IsLocal:
		return " (on the export's clock)"
	}
	return " (UTC)"
}

func (s *sizer) peakWords(peaks []Peak) string {
	var texts []string
	for _, p := range peaks {
		sp := spell{from: timepointOf(p.From), until: timepointOf(p.Until), cu: p.CU}
		texts = append(texts, "up to "+sizeWords(p.CU)+" "+s.spellWords(sp, 0))
	}
	return words.Count(len(peaks), "one-off peak") + ": " + words.List(texts, "and") + s.clockWords()
}

// drawbacks lists what an option costs besides money, the weightiest first.
func (s *sizer) drawbacks(o *Option, fixed fabric.SKU) (all []string) {
	if !o.Viewing && fixed.CU >= fabric.FreeViewersCU && s.Viewers == 0 {
		saving := pricing.ReservedMonthlyCost(fixed, s.Price) - o.Cost
		all = append(all, fmt.Sprintf("below F64 each report viewer needs a licence, and %s would use up the saving "+
			"(--viewers prices them)", words.Count(int(math.Ceil(max(saving, 1)/pricing.ProLicence)), "viewer")))
	}
	least := fixed.CU
	for _, placed := range o.Capacities {
		least = min(least, smallestLevel(placed.levels))
		paused := 0
		for i, level := range placed.levels {
			if level.CU == 0 {
				paused += placed.levels.Until(i, s.timepoints) - level.At
			}
		}
		if paused > 0 {
			all = append(all, fmt.Sprintf("%s is offline %s of the time", s.contentWords(&placed),
				words.Percent(analysis.Percent(paused, s.timepoints))))
		}
	}
	all = append(all, s.partDrawbacks(o)...)
	if o.Bill.Overage > 0 {
		all = append(all, "overage, which Fabric bills instead of throttling, costs three times the price, "+
			"so the bill grows faster than the load")
	}
	if sku := fabric.SKUOf(least); least > 0 && least < fixed.CU {
		var limits []string
		if o.Kind != OnDemand {
			limits = append(limits, words.Number(sku.SparkVCores)+" Spark cores")
		}
		if sku.ModelGB > 0 && sku.ModelGB < fixed.ModelGB {
			limits = append(limits,
				fmt.Sprintf("%d GB for a semantic model, where %s has %d GB", sku.ModelGB, fixed, fixed.ModelGB))
		}
		if limits != nil {
			all = append(all, sku.Name+" has only "+words.List(limits, "and"))
		}
	}
	return all
}
