// Package overload finds the times at which a capacity throttled, what tipped it over, and the smallest
// changes that would have prevented that. It replays exported operations once, from empty, and sets the
// result beside Fabric's own record. Timepoints count from the first that the exports show.
package overload

import (
	"cmp"
	"math"
	"slices"
	"time"

	"tensile/analysis"
	"tensile/fabric"
	"tensile/internal/input"
	"tensile/model/capacity"
	"tensile/trace/usage"
)

const (
	hour = int(time.Hour / capacity.Timepoint)
	// longestLull is the most timepoints without throttling that one incident holds.
	longestLull = hour / 6
	// longestTail is how far past the exports a capacity is followed while it recovers.
	longestTail = 30 * capacity.Day
)

// A Timeline is a capacity in each timepoint, by the model and by Fabric's record.
type Timeline struct {
	First int            // the timepoint since the epoch at which it begins
	Span  int            // of the exports; the model goes on until the capacity has recovered
	Gaps  []analysis.Gap // the long times for which the exports have no rows

	exports  *usage.Usage
	bookings []capacity.Booking // in time order
	totals   []capacity.CUSeconds
	levels   capacity.Levels
	zone     *time.Location

	model    []capacity.Reading
	recorded []capacity.Stage
	rated    []usage.Point // those of the series with Fabric's percentages
	held     []usage.Held
}

// A Setup says on what the exports are replayed.
type Setup struct {
	Levels capacity.Levels // with timepoints since the epoch; the first also holds before its time
	Zone   *time.Location  // in which times are given, and hours begin
	// IsOwn says that the levels are those that the capacity had, so that Fabric's record applies.
	IsOwn bool
}

// Replay plays exports that have operations or a series. It takes over their bookings.
func Replay(exports *usage.Usage, setup Setup) (*Timeline, error) {
	t := &Timeline{exports: exports, bookings: exports.Bookings, zone: setup.Zone}
	slices.SortStableFunc(t.bookings, func(a, b capacity.Booking) int { return cmp.Compare(a.At, b.At) })
	t.First, t.Span = extent(exports)
	if capacity.Span(t.Span) > input.Longest {
		return nil, input.Errorf("the exports run from %s to %s, which is longer than the limit of 366 days; "+
			"check their dates", t.Time(0).Format(time.DateOnly), t.Time(t.Span).Format(time.DateOnly))
	}
	t.Gaps = t.gaps()
	t.totals = make([]capacity.CUSeconds, len(exports.Items))
	for i := range t.bookings {
		b := &t.bookings[i]
		b.At -= int32(t.First)
		t.totals[b.Item] += b.Amount
	}
	for _, level := range setup.Levels {
		t.levels = append(t.levels, capacity.Level{At: level.At - t.First, CU: level.CU})
	}
	t.playModel()
	t.recorded = make([]capacity.Stage, len(t.model))
	if setup.IsOwn {
		t.addHeld()
		t.addRated()
	}
	return t, nil
}

// eachRow shows the timepoint of every row of the exports.
func eachRow(exports *usage.Usage, show func(at int32)) {
	for _, b := range exports.Bookings {
		show(b.At)
	}
	for _, p := range exports.Series {
		show(p.At)
	}
	for _, h := range exports.History.Held {
		show(h.At)
	}
}

// extent returns the first timepoint that the exports show, and how many there are up to the last.
func extent(exports *usage.Usage) (first, span int) {
	from, to := int32(math.MaxInt32), int32(math.MinInt32)
	eachRow(exports, func(at int32) { from, to = min(from, at), max(to, at) })
	return int(from), int(to) - int(from) + 1
}

// gaps must be found while the rows still count from the epoch.
func (t *Timeline) gaps() []analysis.Gap {
	hasRows := make([]bool, t.Span)
	eachRow(t.exports, func(at int32) { hasRows[int(at)-t.First] = true })
	return analysis.Gaps(hasRows)
}

// Time returns when a timepoint begins.
func (t *Timeline) Time(at int) time.Time { return usage.TimeOf(t.First + at).In(t.zone) }

// HasOperations reports whether the exports list operations, and not only use that is smoothed already.
func (t *Timeline) HasOperations() bool { return len(t.bookings) > 0 }

// HasPercentages reports whether Fabric's own percentages apply.
func (t *Timeline) HasPercentages() bool { return len(t.rated) > 0 }

// hasModel reports whether the model adds anything: of a smoothed series it knows less than Fabric did.
func (t *Timeline) hasModel() bool { return t.HasOperations() || !t.HasPercentages() }

func (t *Timeline) playModel() {
	recovered := replayOn(t.levels, 0).Play(t.whole(t.Span)).Recovered
	length := min(max(recovered+1, t.Span), t.Span+longestTail)
	t.model = make([]capacity.Reading, length)
	replay := replayOn(t.levels, 0)
	replay.Watch = func(at int, r *capacity.Reading) { t.model[at] = *r }
	replay.Play(t.whole(length))
}

// whole is all that the exports show, as a load of so many timepoints.
func (t *Timeline) whole(timepoints int) *capacity.Load {
	load := capacity.NewLoad(timepoints, slices.Values(t.bookings))
	if !t.HasOperations() {
		load.Smoothed = make([]capacity.CUSeconds, timepoints)
		for _, p := range t.exports.Series {
			load.Smoothed[int(p.At)-t.First] = p.Used
		}
	}
	return load
}

// replayOn returns a replay on some levels, of a load that begins at the origin.
func replayOn(levels capacity.Levels, origin int) capacity.Replay {
	replay := capacity.Replay{CU: cuAt(levels, origin), Scale: 1}
	for _, level := range levels {
		if level.At > origin {
			change := capacity.Change{At: capacity.Span(level.At - origin), SKU: fabric.SKU{CU: level.CU}}
			replay.Changes = append(replay.Changes, change)
		}
	}
	return replay
}

func cuAt(levels capacity.Levels, at int) int {
	byTime := func(l capacity.Level, at int) int { return cmp.Compare(l.At, at) }
	after, _ := slices.BinarySearchFunc(levels, at+1, byTime)
	return levels[max(after-1, 0)].CU
}

// addHeld records the operations that Fabric held. Between two that are close, the lesser stage goes on.
func (t *Timeline) addHeld() {
	t.held = t.exports.History.Held
	for i := range t.held {
		h := &t.held[i]
		h.At -= int32(t.First)
		t.recorded[h.At] = max(t.recorded[h.At], h.Stage)
	}
	for i := 1; i < len(t.held); i++ {
		before, after := int(t.held[i-1].At), int(t.held[i].At)
		for at := before + 1; at < after && after-before <= longestLull; at++ {
			t.recorded[at] = min(t.recorded[before], t.recorded[after])
		}
	}
}

// addRated records Fabric's percentages, which settle the stage of their timepoints. One that was lost
// from the series keeps the stage of the one before.
func (t *Timeline) addRated() {
	for _, p := range t.exports.Series {
		p.At -= int32(t.First)
		switch {
		case p.IsRated:
			t.rated = append(t.rated, p)
			t.recorded[p.At] = capacity.StageOf(&p.Percent)
		case p.Budget == 0 && p.At > 0:
			t.recorded[p.At] = max(t.recorded[p.At], t.recorded[p.At-1])
		}
	}
}

// A window is the timepoints from one up to, but not including, another.
type window struct{ from, until int }

func (w window) has(at int) bool { return w.from <= at && at < w.until }

// within returns those of some things in time order that lie in a window.
func within[T any](things []T, w window, timepoint func(T) int32) []T {
	index := func(at int) int {
		i, _ := slices.BinarySearchFunc(things, at, func(x T, at int) int { return cmp.Compare(int(timepoint(x)), at) })
		return i
	}
	return things[index(w.from):index(max(w.from, w.until))]
}

func (t *Timeline) bookedIn(w window) []capacity.Booking {
	return within(t.bookings, w, func(b capacity.Booking) int32 { return b.At })
}

func (t *Timeline) ratedIn(w window) []usage.Point {
	return within(t.rated, w, func(p usage.Point) int32 { return p.At })
}

// smoothing returns the timepoints over which the model spread a booking.
func (t *Timeline) smoothing(b *capacity.Booking) window {
	length := int(b.Length)
	if length == 0 {
		length = capacity.LengthOn(t.model[b.At].Budget, b.Kind(), b.Amount)
	}
	return window{int(b.At), int(b.At) + length}
}

// part is how much of a booking the model spread over a window.
func (t *Timeline) part(b *capacity.Booking, w window) float64 {
	spread := t.smoothing(b)
	shared := min(spread.until, w.until) - max(spread.from, w.from)
	return float64(b.Amount) * float64(max(shared, 0)) / float64(spread.until-spread.from)
}
