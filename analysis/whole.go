package analysis

import (
	"slices"

	"tensile/model/capacity"
)

// A summary that is read from a folder may have been damaged. One that passes both checks of this
// file has all that a report takes for granted.

// HasFigures reports whether a summary holds what its command always writes to summary.json.
func HasFigures(summary Summary) bool {
	head := summary.Heading()
	if len(head.Findings) == 0 {
		return false
	}
	switch s := summary.(type) {
	case *Play:
		return s.Figures != nil && (s.Sweep == nil || len(s.Sweep.Points) > 0)
	case *Tuning:
		return head.Interrupted || len(s.Best.Settings) > 0 && (s.Map == nil || s.Map.isWhole())
	case *Sizing:
		fits := slices.ContainsFunc(s.SKUs, func(f Fit) bool { return f.Fits })
		return (head.Interrupted || len(s.SKUs) > 0) && (!fits || s.Growth != nil)
	case *Explanation:
		return s.Figures != nil || s.Calls.Sent == 0
	case *Served:
		return s.Figures != nil
	case *Comparison:
		return len(s.Runs) > 0
	}
	return true
}

func (m *PaceMap) isWhole() bool { return len(m.Paces) > 0 && len(m.Even) > 0 }

// HasSeries reports whether a summary that has its figures also has the data of their charts.
func HasSeries(summary Summary) bool {
	head := summary.Heading()
	if !head.Series.isSound() {
		return false
	}
	switch s := summary.(type) {
	case *Play:
		return head.Series.Traffic != nil
	case *Tuning:
		return head.Interrupted || len(head.Series.Runs) >= 2
	case *Sizing:
		return head.Interrupted || len(head.Series.Capacities) > 0
	case *Explanation:
		return s.Figures == nil || head.Series.Traffic != nil
	case *Served:
		return s.Requests == 0 || head.Series.Traffic != nil
	case *Comparison:
		return len(head.Series.Runs) == len(s.Runs)
	}
	return true
}

// isSound reports whether all that s holds can be drawn.
func (s *Series) isSound() bool {
	const modelAndFabric = 2
	all := slices.Clone(s.Runs)
	for _, optional := range []*Traffic{s.Traffic, s.Predicted} {
		if optional != nil {
			all = append(all, optional)
		}
	}
	tracks := slices.Concat(s.Capacities, s.Compared)
	for _, traffic := range all {
		if traffic == nil || traffic.Width <= 0 {
			return false
		}
		tracks = append(tracks, traffic.Capacities...)
	}
	return len(s.Compared) <= modelAndFabric && !slices.ContainsFunc(tracks, CapacityTrack.isDamaged)
}

func (t CapacityTrack) isDamaged() bool {
	hasNoStage := func(r capacity.Reading) bool { return r.Stage > capacity.RejectingAll }
	return t.Track == nil || slices.ContainsFunc(t.Points, hasNoStage)
}
