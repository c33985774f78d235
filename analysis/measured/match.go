package measured

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"tensile/model/capacity"
	"tensile/trace/usage"
)

// No id is known to lead from a request to its record, and a run does not know the name under which the
// capacity files it. So the records of one item and one user are judged together. They are the run's if
// they are as many as its calls, or if they coincide with its calls far more often than chance allows.

// A Tally is a number of records and their cost.
type Tally struct {
	Records int
	Cost    capacity.CUSeconds
}

func (t *Tally) add(r *usage.Record) {
	t.Records++
	t.Cost += r.Cost
}

// An Other is the work of one item that was not the run's.
type Other struct {
	Item int32
	Tally
}

// A Match is how a capacity's records divide. Each is in one of Matched, Unclear, Other and Outside.
type Match struct {
	Matched Tally // the run's own
	Unclear Tally // that may be the run's, but could not be tied to its calls
	Other   Tally // of other work during the run
	Outside Tally // before or after it

	Others   []Other // Other by item, the greatest first
	SameItem Tally   // the part of Other that is on items that the run called
	Calls    int     // successes that may have used compute
	Recorded int     // those of them that have a record
	// Error is the standard error of the mean cost of those, as a share of it.
	Error float64

	Skew        time.Duration // by which the records' clock is ahead
	Blur        time.Duration // of the coarsest record that was matched
	IsAnonymous bool          // some of those name no user
	IsByTime    bool          // some of those have no item id
	IsTooDense  bool          // some item's calls were not matched, since each record could be of too many
}

// The shares by which records are judged.
const (
	nearlyAll = 0.9
	all       = 0.98
)

// Match finds the records of the run's calls, and gives the steps their costs. It may be called once.
func (r *Run) Match(began time.Time, records []usage.Record) *Match {
	m := new(Match)
	var near []*record
	for i := range records {
		found := &record{Record: &records[i], at: records[i].At().Sub(began)}
		if found.hasStart() && found.End.After(found.Start) {
			found.took = found.End.Sub(found.Start)
		}
		if reach := MaxSkew + queueing + found.Blur; found.at > r.Span+reach || found.at+found.took < -reach {
			m.Outside.add(found.Record)
		} else {
			near = append(near, found)
		}
	}
	targets := r.targets(near)
	skew := skewOf(targets)
	for _, found := range near {
		found.at -= skew
	}
	for _, t := range targets {
		if t.isTooDense() {
			m.IsTooDense = true
		} else {
			t.match()
		}
	}
	if !slices.ContainsFunc(near, func(found *record) bool { return found.taken != nil }) {
		for _, found := range near {
			found.at += skew // nothing bears it out
		}
		skew = 0
	}
	m.Skew = skew
	m.divide(near, targets, r.Span)
	m.price(near, r)
	return m
}

// divide puts each record that is near the run in its tally.
func (m *Match) divide(records []*record, targets []*target, span time.Duration) {
	type user struct {
		item int32
		name uint64
	}
	isOwn := map[user]bool{}
	isCalled := map[int32]bool{}
	for _, r := range records {
		if r.taken != nil {
			isOwn[user{r.Item, r.User}] = r.User != 0
			isCalled[r.Item] = r.Item != 0
		}
	}
	isUnclear := map[*record]bool{}
	for _, t := range targets {
		for _, r := range t.records {
			// Of an item that has no match at all, nothing says whose the records are.
			isUnclear[r] = isUnclear[r] || len(t.taken) == 0 && r.ItemID != 0 && t.spans(r)
		}
	}

	others := map[int32]*Other{}
	for _, r := range records {
		switch {
		case r.taken != nil:
			m.Matched.add(r.Record)
			m.Blur = max(m.Blur, r.Blur)
			m.IsAnonymous = m.IsAnonymous || r.User == 0
			m.IsByTime = m.IsByTime || r.ItemID == 0
		case r.at > span+r.Blur || r.at+r.took < -r.Blur:
			m.Outside.add(r.Record)
		case isOwn[user{r.Item, r.User}] || isUnclear[r]:
			m.Unclear.add(r.Record)
		default:
			m.Other.add(r.Record)
			if isCalled[r.Item] {
				m.SameItem.add(r.Record)
			}
			others[r.Item] = cmp.Or(others[r.Item], &Other{Item: r.Item})
			others[r.Item].add(r.Record)
		}
	}
	for _, item := range slices.Sorted(maps.Keys(others)) {
		m.Others = append(m.Others, *others[item])
	}
	slices.SortStableFunc(m.Others, func(a, b Other) int { return cmp.Compare(b.Cost, a.Cost) })
}

// price gives each step the costs of its successes.
func (m *Match) price(records []*record, run *Run) {
	costs := map[*call]capacity.CUSeconds{}
	for _, r := range records {
		if r.taken == nil || !r.taken.succeeded {
			continue
		}
		costs[r.taken] += r.Cost
		if r.Background {
			r.taken.step.background += r.Cost
		}
	}
	for _, c := range run.calls {
		if cost, isRecorded := costs[c]; isRecorded {
			c.step.Costs = append(c.step.Costs, float64(cost))
		}
	}
	var total, variance float64
	for _, step := range run.Steps {
		m.Calls += step.Calls
		m.Recorded += len(step.Costs)
		total += sum(step.Costs)
		if len(step.Costs) > 1 {
			variance += float64(len(step.Costs)) * stat.Variance(step.Costs, nil)
		}
	}
	if total > 0 {
		m.Error = math.Sqrt(variance) / total
	}
}
