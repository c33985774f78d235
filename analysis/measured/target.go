package measured

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat"

	"tensile/fabric"
	"tensile/internal/guid"
)

// A target is an item that the run called.
type target struct {
	timeline
	records []*record // that may be of that item
	taken   map[*call]bool
}

// A group is the records of one item and one user during the calls of a target.
type group struct {
	records []*record
	// mayHoldOthers says that it is those of several users, none of whom is known to be the run's.
	mayHoldOthers bool
}

// targets sorts the calls by item. A record with no item id may be of any.
func (r *Run) targets(records []*record) []*target {
	byID := map[fabric.ResourceID][]*record{}
	for _, found := range records {
		byID[found.ItemID] = append(byID[found.ItemID], found)
	}
	calls := map[fabric.ResourceID][]*call{}
	for _, c := range r.calls {
		id := itemOf(c.path, func(id fabric.ResourceID) bool { return byID[id] != nil })
		calls[id] = append(calls[id], c)
	}
	var targets []*target
	for _, id := range slices.Sorted(maps.Keys(calls)) {
		t := &target{timeline: newTimeline(calls[id]), records: byID[0], taken: map[*call]bool{}}
		if id != 0 {
			t.records = slices.Concat(byID[id], byID[0])
		}
		targets = append(targets, t)
	}
	slices.SortStableFunc(targets, func(a, b *target) int { return cmp.Compare(len(b.calls), len(a.calls)) })
	return targets
}

// itemOf returns the segment of a path that is a known item, or else the id that follows its workspace's.
func itemOf(path string, isKnown func(fabric.ResourceID) bool) (item fabric.ResourceID) {
	const deepest = 2
	ids := 0
	for segment := range strings.SplitSeq(path, "/") {
		id := fabric.ResourceNamed(segment)
		if id != 0 && isKnown(id) {
			return id
		}
		if ids < deepest && guid.Valid(segment) {
			item = id
			ids++
		}
	}
	return item
}

// isTooDense reports whether a record of each call would leave more choices than a pairing may have.
func (t *target) isTooDense() bool {
	var blur time.Duration
	for _, r := range t.records {
		blur = max(blur, r.Blur)
	}
	calls := float64(len(t.calls))
	span := t.calls[len(t.calls)-1].sent - t.calls[0].sent + 1
	return calls*calls*min(float64(2*(slack+blur))/float64(span), 1) > mostChoices
}

// match takes the groups that are the run's. Under impersonation they are many. Those of one item are
// paired with the calls together, so that none takes a call that only another's record fits.
func (t *target) match() {
	var timely, rest []*group
	for _, g := range t.groups() {
		if t.beatsChance(g, t.pair(g)) {
			timely = append(timely, g)
		} else {
			rest = append(rest, g)
		}
	}
	for _, g := range pooled(timely) {
		if p := t.pair(g); t.hasFewBesides(g, p) {
			t.take(g, p)
		}
	}

	var fitting []*group // each of whose records could have a call of its own
	for _, g := range rest {
		p := t.pair(g)
		switch {
		case t.talliesAlone(g, p, rest):
			t.take(g, p)
		case p != nil && len(p.owners) == len(g.records) && g.records[0].User != 0:
			fitting = append(fitting, g)
		}
	}
	for _, g := range pooled(fitting) {
		g.mayHoldOthers = true
		if p := t.pair(g); t.talliesAlone(g, p, rest) {
			t.take(g, p)
		}
	}
}

// pooled joins the groups of each item.
func pooled(groups []*group) (pools []*group) {
	byItem := map[int32]*group{}
	for _, g := range groups {
		item := g.records[0].Item
		if byItem[item] == nil {
			byItem[item] = new(group)
			pools = append(pools, byItem[item])
		}
		byItem[item].records = append(byItem[item].records, g.records...)
	}
	return pools
}

func (t *target) groups() []*group {
	type key struct {
		item int32
		id   fabric.ResourceID
		user uint64
	}
	var groups []*group
	byKey := map[key]*group{}
	for _, r := range t.records {
		if r.taken != nil || !t.spans(r) {
			continue
		}
		k := key{r.Item, r.ItemID, r.User}
		if byKey[k] == nil {
			byKey[k] = new(group)
			groups = append(groups, byKey[k])
		}
		byKey[k].records = append(byKey[k].records, r)
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(len(b.records), len(a.records)) })
	return groups
}

// spans reports whether a record lies between the first call and the end of the last.
func (t *target) spans(r *record) bool {
	room := slack + r.Blur
	return r.at >= t.calls[0].sent-room && r.at <= t.calls[len(t.calls)-1].sent+t.longest+room
}

// pair pairs a group with the calls that have no record yet.
func (t *target) pair(g *group) *pairing {
	return pair(g.records, t.timeline, func(c *call) bool { return !t.taken[c] })
}

// take gives a group's records to their calls.
func (t *target) take(g *group, p *pairing) {
	for c, r := range p.owners {
		r.taken = c
		t.taken[c] = true
	}
	// One call may leave several records. Only a user who did nothing else can be given them all.
	if g.mayHoldOthers || float64(len(p.order)) < all*float64(len(g.records)) {
		return
	}
	for _, r := range p.order {
		if r.taken == nil && r.User != 0 {
			r.taken = p.choices[r][0].call
		}
	}
}

// talliesAlone reports whether a group tallies, and no rival does as well.
func (t *target) talliesAlone(g *group, p *pairing, rivals []*group) bool {
	return t.tallies(g, p) && !slices.ContainsFunc(rivals, func(rival *group) bool {
		isAsLarge := len(rival.records) >= int(nearlyAll*float64(len(p.owners)))
		return rival != g && isAsLarge && t.tallies(rival, t.pair(rival))
	})
}

// isCovered reports whether nearly all the successes that are free have a record, as far as the export goes.
func (t *target) isCovered(p *pairing) bool {
	const leastShare = 0.3 // of the run that the export must reach
	byTime := func(a, b *record) int { return cmp.Compare(a.at, b.at) }
	first := slices.MinFunc(t.records, byTime)
	last := slices.MaxFunc(t.records, byTime)
	free, reached := 0, 0
	for _, c := range t.calls {
		if t.taken[c] || !c.succeeded {
			continue
		}
		free++
		if c.ended >= first.at && c.sent <= last.at {
			reached++
		}
	}
	return float64(len(p.owners)) >= max(nearlyAll*float64(reached), leastShare*float64(free))
}

// tallies reports whether a group has a record for each call, and few besides.
func (t *target) tallies(g *group, p *pairing) bool {
	const fewest = 20 // calls whose number alone can point to an item
	return t.hasFewBesides(g, p) && t.isCovered(p) && (g.records[0].ItemID != 0 || len(p.owners) >= fewest)
}

// hasFewBesides reports whether nearly all of a group is paired with calls. One that is not holds other
// work too, as when an export hides its users, and its pairs would take some of that for the run's.
func (t *target) hasFewBesides(g *group, p *pairing) bool {
	if p == nil || len(p.owners) == 0 {
		return false
	}
	if len(p.order) == len(g.records) && t.calls[0].isTask && g.records[0].User != 0 {
		return true // a job has a record for each of its activities
	}
	counts := map[uint64]int{}
	for _, r := range g.records {
		counts[r.Operation]++
	}
	return float64(len(p.owners)) >= nearlyAll*float64(slices.Max(slices.Collect(maps.Values(counts))))
}

// beatsChance reports whether more of a group fits the calls than would if it had nothing to do with them.
// Chance is measured, by moving the records to other times of the run.
func (t *target) beatsChance(g *group, p *pairing) bool {
	const (
		decoys   = 12
		evidence = 14 // the log of the odds against chance, which must outweigh the choice of a skew
	)
	if !t.hasFewBesides(g, p) {
		return false
	}
	fitting := float64(len(p.order)) / float64(len(g.records))
	from := t.calls[0].sent
	span := t.calls[len(t.calls)-1].sent - from + 1
	fits := 1 // so that chance is never nil
	moments := map[time.Duration]bool{}
	for _, r := range g.records {
		moments[r.at.Truncate(slack*2)] = true // the queries of one click are one trial
		for n := 1; n <= decoys; n++ {
			_, part := math.Modf(float64(n) * math.Phi)
			decoy := from + ((r.at-from+time.Duration(part*float64(span)))%span+span)%span
			if t.fits(r, decoy-r.at) {
				fits++
			}
		}
	}
	chance := min(float64(fits)/float64(decoys*len(g.records)), 1)
	divergence := stat.KullbackLeibler([]float64{fitting, 1 - fitting}, []float64{chance, 1 - chance})
	return fitting > chance && float64(len(moments))*divergence >= evidence
}
