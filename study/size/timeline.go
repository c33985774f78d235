package size

import (
	"cmp"
	"slices"
	"time"

	"tensile/analysis"
	"tensile/fabric"
	"tensile/model/capacity"
	"tensile/study/size/schedule"
	"tensile/trace/usage"
)

// A Timeline is one capacity of an option over the load, with the headroom.
type Timeline struct {
	Name      string    `json:"name"`
	Stretches []Stretch `json:"stretches"`
	// Day is the busiest day in more detail, or the first that is throttled. Only an export of days has one.
	Day []Stretch `json:"day,omitempty"`
}

// A Stretch is a time at one size, with the most of each figure in it. It counts from the start of the load.
type Stretch struct {
	From       analysis.Seconds `json:"from_seconds"`
	Until      analysis.Seconds `json:"until_seconds"`
	CU         int              `json:"cu"` // 0 is paused
	Used       float64          `json:"used_cu"`
	Background float64          `json:"background_cu"` // the part of Used
	Percent    float64          `json:"percent"`       // of the fullest horizon
	Throttled  bool             `json:"throttled,omitempty"`
	Overage    bool             `json:"overage,omitempty"` // some is billed
}

// addTimelines follows the given service, and the cheapest option unless that is a fixed SKU, which has a
// chart of its own.
func (s *sizer) addTimelines(z *Summary) (err error) {
	if s.first > 0 {
		z.Charts.Origin = usage.TimeOf(s.first)
		z.Charts.IsLocal = s.exports.IsLocal
		z.Charts.Gaps = s.gaps()
	}
	if z.Given != nil {
		z.Charts.Given, err = s.timelines(z.Given)
	}
	if err == nil && len(z.Options) > 0 && z.Options[0].Kind != Fixed {
		z.Charts.Cheapest, err = s.timelines(&z.Options[0])
	}
	return err
}

// timelines follows each capacity of an option.
func (s *sizer) timelines(o *Option) (all []Timeline, err error) {
	parts, err := s.partsOf(&o.service)
	for i, p := range parts {
		all = append(all, s.timeline(p, s.onAxis(o.Capacities[i].levels, 0)))
	}
	return all, err
}

// hardestDay follows the whole load on one SKU through its hardest day, if the exports have several.
func (s *sizer) hardestDay(sku fabric.SKU) []Stretch {
	if !s.hasDays() {
		return nil
	}
	return s.timeline(part{SKU: sku, load: s.whole}, capacity.Levels{{CU: sku.CU}}).Day
}

func (d *Workload) hasDays() bool { return d.first > 0 && d.timepoints > 2*capacity.Day }

// timeline follows one capacity, under the reading that throttles it or bills overage, if one does.
func (s *sizer) timeline(p part, onAxis capacity.Levels) Timeline {
	var shown reading
	t := Timeline{Name: p.name}
	for _, r := range readings(p.load) {
		stretches := s.follow(p, onAxis, r, 0, s.timepoints)
		if t.Stretches == nil || harm(stretches) > harm(t.Stretches) {
			t.Stretches, shown = stretches, r
		}
	}
	if s.hasDays() {
		// A stretch of a long load may span a midnight, so the worst one is first followed more closely.
		wide := worst(t.Stretches)
		at := timepointOf(worst(s.follow(p, onAxis, shown, timepointOf(wide.From), timepointOf(wide.Until))).From)
		midnight := at - (s.first+at)%capacity.Day
		t.Day = s.follow(p, onAxis, shown, max(midnight, 0), midnight+capacity.Day)
	}
	return t
}

// harm ranks how a capacity fares: throttling is worse than overage, and that is worse than neither.
func harm(stretches []Stretch) (rank int) {
	for _, st := range stretches {
		if st.Throttled {
			return 2
		}
		if st.Overage {
			rank = 1
		}
	}
	return rank
}

func timepointOf(at analysis.Seconds) int { return int(at.Duration() / capacity.Timepoint) }

// worst returns the first stretch that is throttled, or else the one with the most use.
func worst(stretches []Stretch) Stretch {
	if i := slices.IndexFunc(stretches, func(st Stretch) bool { return st.Throttled }); i >= 0 {
		return stretches[i]
	}
	return slices.MaxFunc(stretches, func(a, b Stretch) int { return cmp.Compare(a.Used, b.Used) })
}

// follow replays one capacity, and returns the stretches between two timepoints. None spans a change, so load is
// never shown beside a size that it did not meet.
func (s *sizer) follow(p part, onAxis capacity.Levels, r reading, from, until int) (stretches []Stretch) {
	width, next := stretchWidth(until-from), 0
	inCU := func(used capacity.CUSeconds) float64 { return analysis.Round(float64(used/capacity.Budget(1)), 3) }
	replay := s.replayOf(p, onAxis, r)
	replay.Watch = func(at int, r *capacity.Reading) {
		isChange := next < len(onAxis) && onAxis[next].At == at
		if isChange {
			next++
		}
		if at < from || at >= until {
			return
		}
		if isChange || at == from || (s.first+at)%width == 0 {
			stretches = append(stretches, Stretch{From: analysis.Seconds(capacity.Span(at)), CU: onAxis[next-1].CU})
		}
		st := &stretches[len(stretches)-1]
		st.Until = analysis.Seconds(capacity.Span(at + 1))
		st.Used = max(st.Used, inCU(r.Used))
		st.Background = max(st.Background, inCU(r.Background))
		st.Percent = max(st.Percent, analysis.Round(slices.Max(r.Percent[:]), 3))
		st.Throttled = st.Throttled || r.Stage != capacity.Open
		st.Overage = st.Overage || r.Overage > 0
	}
	replay.Play(p.load)
	return stretches
}

// stretchWidth is the round number of timepoints that cuts a period into a few hundred stretches.
func stretchWidth(period int) int {
	const most = 400
	for _, width := range []time.Duration{capacity.Timepoint, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute} {
		if capacity.Span(period) <= most*width {
			return int(width / capacity.Timepoint)
		}
	}
	return (period/(most*schedule.Hour) + 1) * schedule.Hour
}
