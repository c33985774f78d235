package size

import (
	"cmp"
	"slices"
	"time"

	"tensile/analysis"
	"tensile/fabric"
	"tensile/internal/input"
	"tensile/internal/words"
	"tensile/model"
	"tensile/model/capacity"
	"tensile/model/pricing"
	"tensile/study/size/schedule"
)

// A trouble is the first reason why a capacity does not hold.
type trouble struct {
	kind  troubleKind
	at    int // a timepoint of the load
	shift int // by which the load came early
}

type troubleKind int

const (
	throttled troubleKind = iota
	pausedOnWork
	tooSmallForJobs
)

// appraise replays a service to its steady state, and prices it in full. It must hold with the headroom, and
// with the load early or late by the margin. Its bill is for the load as it is.
func (s *sizer) appraise(service model.Service) (*Option, error) {
	parts, err := s.partsOf(&service)
	if err != nil {
		return nil, err
	}
	return s.appraiseParts(service, parts)
}

func (s *sizer) appraiseParts(service model.Service, parts []part) (*Option, error) {
	o := &Option{Kind: Fixed, Holds: true, Viewing: true, service: service}
	for _, p := range parts {
		placed, err := s.place(p)
		if err != nil {
			return nil, err
		}
		o.Capacities = append(o.Capacities, placed)
		o.Holds = o.Holds && placed.trouble == nil
		o.Viewing = o.Viewing && (!s.isViewed(p) || smallestLevel(placed.levels) >= fabric.FreeViewersCU)
		o.Kind = cmp.Or(p.kind(placed.levels), o.Kind)
		s.billUse(p, placed.levels, &o.Bill)
		o.Bill.OnDemand += p.onDemand * s.periodsInMonth() * s.Price
	}
	switch {
	case len(parts) > 1:
		o.Kind = Split
	case len(service.Moves) > 0:
		o.Kind = Move
	}
	for _, m := range service.Moves {
		o.Moves = append(o.Moves, Moved{Item: m.Item, Workspace: m.Workspace, Later: analysis.Seconds(m.Later)})
	}
	s.billSupply(o)
	if !o.Viewing {
		o.Bill.Licences = float64(s.Viewers) * pricing.ProLicence
	}
	o.Cost = o.Bill.settle()
	return o, nil
}

// kind is that of an option which has this part, or "" if the part is a plain one.
func (p *part) kind(levels capacity.Levels) OptionKind {
	switch {
	case p.SparkOnDemand:
		return OnDemand
	case len(levels) > 1:
		return Scheduled
	case p.Overage.Share > 0:
		return Overage
	}
	return ""
}

// place replays one capacity under every reading and shift.
func (s *sizer) place(p part) (Placement, error) {
	levels, err := s.levelsOf(&p.Capacity)
	if err != nil {
		return Placement{}, err
	}
	placed := Placement{
		Name:       p.name,
		Workspaces: p.workspaces,
		OnDemand:   p.SparkOnDemand,
		Repeats:    analysis.Seconds(p.Every),
		levels:     levels,
	}
	for _, level := range levels {
		placed.Schedule = append(placed.Schedule, Setting{At: analysis.Seconds(capacity.Span(level.At)), CU: level.CU})
	}
	shifts := []int{0}
	if len(levels) > 1 && s.recurs {
		shifts = schedule.Shifts(s.margin())
	}
	for _, shift := range shifts {
		onAxis := s.onAxis(levels, shift)
		for i, r := range readings(p.load) {
			h := s.replayOf(p, onAxis, r).Play(p.load)
			if shift == 0 && i == 0 {
				placed.Throttling = analysis.NewThrottling(h)
			}
			if !s.bears(h, p.load) && placed.trouble == nil {
				placed.trouble = &trouble{kind: throttled, at: h.First, shift: shift}
			}
		}
		placed.trouble = cmp.Or(placed.trouble, p.check(onAxis, shift))
	}
	return placed, nil
}

// levelsOf returns the sizes of a capacity over the load's period, from the midnight that begins it.
func (s *sizer) levelsOf(c *model.Capacity) (capacity.Levels, error) {
	period := capacity.Span(s.timepoints)
	isLate := func(change capacity.Change) bool { return change.At >= period }
	switch {
	case !s.recurs:
		period += capacity.Span(-s.midnight())
	case c.Every > 0 && period%c.Every != 0:
		return nil, input.Errorf("the capacity's changes repeat every %s, and the load every %s; "+
			"pass --every with a multiple of the first", words.Duration(c.Every), words.Duration(period))
	case slices.ContainsFunc(c.Changes, isLate):
		return nil, input.Errorf("a change of the capacity lies past the %s after which the load recurs; "+
			"remove it, or pass a longer --every", words.Duration(period))
	}
	timepoints := int(period / capacity.Timepoint)
	var skipped int // timepoints of the schedule before the load's first day
	if c.Begins != "" && s.first > 0 {
		skipped = c.Begins.DaysUntil(s.clockAt(0)) * capacity.Day
	}
	whole := skipped + timepoints
	levels := capacity.NewLevels(c.SKU.CU, c.ChangesUntil(capacity.Span(whole)), whole).From(skipped, whole)
	return slices.DeleteFunc(levels, func(level capacity.Level) bool { return level.At >= timepoints }), nil
}

// onAxis returns levels as the load meets them, if it comes early by a shift.
func (s *sizer) onAxis(levels capacity.Levels, shift int) capacity.Levels {
	period := s.timepoints
	if !s.recurs {
		period -= s.midnight()
	}
	return levels.From(-s.midnight()-shift, period)
}

func (s *sizer) replayOf(p part, onAxis capacity.Levels, r reading) capacity.Replay {
	replay := s.replay(p.SKU, r)
	replay.CU = cmp.Or(onAxis.First(), p.SKU.CU)
	replay.Overage = float64(p.Overage.Share)
	if len(onAxis) > 1 || onAxis.First() == 0 {
		replay.Changes = onAxis.Changes(s.timepoints)
	}
	return replay
}

// billUse adds what pauses and overage bill in a month, under the reading that bills most.
func (s *sizer) billUse(p part, levels capacity.Levels, bill *Bill) {
	if len(levels) == 1 && p.Overage.Share == 0 {
		return
	}
	var pauses, overage float64 // CU-hours
	for _, r := range readings(p.load) {
		replay := s.replayOf(p, s.onAxis(levels, 0), r)
		replay.Scale = 1
		billed, lacking := s.playForBill(replay, p.load)
		if p.planned != nil {
			_, ofPlans := s.playForBill(replay, p.planned)
			lacking.pauses -= ofPlans.pauses
			lacking.overage -= ofPlans.overage
		}
		pauses = max(pauses, analysis.CUHours(billed.pauses+lacking.pauses))
		overage = max(overage, analysis.CUHours(billed.overage+lacking.overage))
	}
	bill.Pauses += pauses * s.periodsInMonth() * s.Price
	bill.Overage += pricing.OverageCost(overage*s.periodsInMonth(), s.Price)
}

// A use is the compute that is billed besides the SKU.
type use struct{ pauses, overage capacity.CUSeconds }

// playForBill returns what a load bills in one period, and what the weights add for days that the exports lack.
func (s *sizer) playForBill(replay capacity.Replay, l *capacity.Load) (billed, lacking use) {
	replay.Billed = func(at int, byPause, asOverage capacity.CUSeconds) {
		extra := capacity.CUSeconds(s.weight(at) - 1)
		lacking.pauses += extra * byPause
		lacking.overage += extra * asOverage
	}
	h := replay.Play(l)
	return use{pauses: h.Paused, overage: h.Overage}, lacking
}

// periodsInMonth is how often the load comes in a month.
func (s *sizer) periodsInMonth() float64 {
	if !s.recurs {
		return 1
	}
	return pricing.HoursInMonth / capacity.Span(s.timepoints).Hours()
}

// billSupply prices an option's SKUs with the best reservation, which its capacities share.
func (s *sizer) billSupply(o *Option) {
	inUse := make([]int, s.timepoints)
	for _, placed := range o.Capacities {
		for i, level := range placed.levels {
			for at := level.At; at < min(placed.levels.Until(i, s.timepoints), s.timepoints); at++ {
				inUse[at] += level.CU
			}
		}
	}
	o.Reserved = pricing.BestReservation(inUse)
	above := 0
	for _, cu := range inUse {
		above += max(cu-o.Reserved, 0)
	}
	monthOfOneCU := pricing.HoursInMonth * s.Price
	o.Bill.Reservation = float64(o.Reserved) * pricing.ReservedShare * monthOfOneCU
	o.Bill.PayAsYouGo = float64(above) / float64(len(inUse)) * monthOfOneCU
}

// smallestLevel is the least CU at which a capacity runs.
func smallestLevel(levels capacity.Levels) int {
	least := levels.First()
	for _, level := range levels {
		if level.CU > 0 {
			least = min(least, level.CU)
		}
	}
	return least
}

// margin is in whole timepoints.
func (t Terms) margin() int {
	return int((t.Margin + capacity.Timepoint - time.Nanosecond) / capacity.Timepoint)
}
