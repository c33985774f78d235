package infer

import (
	"math"
	"slices"
	"time"
)

// An era is a time in which one limit held.
type era struct {
	from, shown time.Duration // when it may have begun, and when it first shows
	limit       int           // unbounded where nothing was refused
	tally
}

// erasOf finds the figure that the windows agree on, and another if it changes partway.
func erasOf(windows []window) []era {
	const most = 5
	counts := map[int]int{}
	for i := range windows {
		if w := &windows[i]; w.isFull() && w.passed > 0 {
			counts[w.passed]++
		}
	}
	limits := commonest(counts, most)
	whole := era{limit: unbounded}
	for _, limit := range limits {
		if v := tallyOf(windows, limit); whole.limit == unbounded || v.precision() > whole.precision() {
			whole = era{limit: limit, tally: v}
		}
	}
	best, gain := []era{whole}, 0
	for _, before := range append(slices.Clip(limits), unbounded) {
		for _, after := range append(slices.Clip(limits), unbounded) {
			if eras, g := change(windows, before, after); g > gain {
				best, gain = eras, g
			}
		}
	}
	return best
}

// change returns the eras if the limit plainly went from one figure to another, and the number of
// windows that speak for that.
func change(windows []window, before, after int) ([]era, int) {
	const leastWindows = 2
	if before == after {
		return nil, 0
	}
	cut, shows := changePoint(windows, before, after)
	if cut == 0 || cut == len(windows) {
		return nil, 0
	}
	eras := []era{
		{limit: before, tally: tallyOf(windows[:cut], before)},
		{limit: after, tally: tallyOf(windows[cut:], after), from: windows[cut].start, shown: windows[shows].start},
	}
	gain := math.MaxInt
	for i, part := range [][]window{windows[:cut], windows[cut:]} {
		// In each era its own figure must do plainly better than the other era's.
		own := eras[i].tally
		other := tallyOf(part, eras[1-i].limit)
		isPlain := other.against() > leastWindows*(1+own.against()+other.agree)
		isSupported := own.agree >= leastWindows || eras[i].limit == unbounded
		if !isPlain || !isSupported {
			return nil, 0
		}
		gain = min(gain, other.against())
	}
	return eras, gain + eras[0].agree + eras[1].agree
}

// changePoint returns the earliest and the latest window from which the second figure may have held,
// such that the fewest windows speak against the two.
func changePoint(windows []window, before, after int) (earliest, latest int) {
	lead := 0 // of the first figure over the second, so far
	mostLead := 0
	for i := range windows {
		var first, second tally
		first.add(&windows[i], before)
		second.add(&windows[i], after)
		lead += second.against() - first.against()
		if lead > mostLead {
			earliest, mostLead = i+1, lead
		}
		if lead == mostLead {
			latest = min(i+1, len(windows)-1)
		}
	}
	return earliest, latest
}
