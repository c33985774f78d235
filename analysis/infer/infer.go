// Package infer works out limits from traffic alone. A refusal's Retry-After says when its window
// ends, so for the right window every refusal falls at the end of one, and the same number of calls
// have passed in each. It tries each endpoint and bucket in that way, takes the limit that explains
// the most refusals, and goes on with those that are left.
//
// Calls that the recording lacks can only make a window look emptier than it was. So a window that
// is refused early counts little against a limit, and one that passes more counts fully.
package infer

import (
	"cmp"
	"context"
	"maps"
	"math"
	"net/http"
	"slices"
	"time"

	"tensile/fabric"
	"tensile/internal/parallel"
	"tensile/model/quota"
	"tensile/trace"
	"tensile/trace/recording"
)

// An Estimate is what traffic shows of one limit.
type Estimate struct {
	Name    string  `json:"name"`
	Limit   int     `json:"limit,omitempty"`
	AtLeast int     `json:"at_least,omitempty"` // in place of Limit, where no refusal settles it
	Seconds float64 `json:"window_seconds"`
	Scope   Scope   `json:"scope"`
	Shape   Shape   `json:"shape"`
	Backtest

	Windows   int       `json:"windows,omitempty"`     // that were refused after exactly Limit calls
	Unsettled int       `json:"unexplained,omitempty"` // refusals that no limit fits
	Or        *Rival    `json:"or,omitempty"`          // what fits just as well
	Changed   bool      `json:"changed,omitempty"`     // the limit is another in the rest of the recording
	From      time.Time `json:"from"`
	Until     time.Time `json:"until"`

	Shapes map[Shape]Backtest `json:"shapes,omitempty"` // how the same figures do in each shape
}

// Rate is the limit, or its lower bound.
func (e *Estimate) Rate() fabric.Rate {
	return fabric.Rate{Calls: max(e.Limit, e.AtLeast), Per: time.Duration(e.Seconds * float64(time.Second))}
}

// A Scope is what has a counter of its own.
type Scope string

// The scopes, the likeliest first.
const (
	Identity  Scope = "identity"
	Tenant    Scope = "tenant"
	Workspace Scope = "workspace"
)

// Limits are estimates, and which of them refused each call.
type Limits struct {
	Estimates []Estimate // limits first, then lower bounds
	by        []*fit     // by call
}

// Blame names the limit that refused the i-th call, or none.
func (l *Limits) Blame(i int) string { return cmp.Or(l.by[i], &fit{}).name }

// An inference is the search over one recording.
type inference struct {
	*recording.Recording
	assumed func(name string) []fabric.Limit
	calls   map[string][]int32 // by the name of an endpoint's limit or a bucket
	by      []*fit             // by call: what explains its refusal
	fits    []*fit
}

// From infers the limits that a recording ran into, and lower bounds on the others. The assumed
// limits only break ties, and say over which window to give a bound.
func From(r *recording.Recording, assumed func(name string) []fabric.Limit) *Limits {
	const mostLimits = 40
	in := &inference{Recording: r, assumed: assumed, calls: map[string][]int32{}, by: make([]*fit, len(r.Calls))}
	for i := range r.Calls {
		// A call that no identity signed, or that got no answer, spent nothing that is known.
		if c := &r.Calls[i]; c.Status != http.StatusUnauthorized && c.Status != 0 && r.Codes[c.Code] != fabric.CodeTokenExpired && r.Who(c).Name != recording.Crowd {
			for _, name := range []string{r.Op(c).LimitName(), string(r.Op(c).Bucket)} {
				in.calls[name] = append(in.calls[name], int32(i))
			}
		}
	}
	delete(in.calls, string(fabric.NoBucket))
	best := map[string]*fit{}
	for stale := slices.Sorted(maps.Keys(in.calls)); len(in.fits) < mostLimits; {
		found, _ := parallel.Map(context.Background(), len(stale), func(_ context.Context, i int) (*fit, error) { return in.bestFor(stale[i]), nil })
		for i, name := range stale {
			best[name] = found[i]
		}
		winner := in.choose(best)
		if winner == nil {
			break
		}
		stale = in.adopt(winner)
	}
	return in.close()
}

// choose returns the fit that explains the most. Of an endpoint and its bucket that tie, it takes the
// bucket only if that has the limit that was assumed of it.
func (in *inference) choose(fits map[string]*fit) (winner *fit) {
	rank := func(f *fit) int {
		switch {
		case !fabric.IsBucket(f.name):
			return 1
		case slices.ContainsFunc(in.assumed(f.name), func(l fabric.Limit) bool { return l.Rate == fabric.Rate{Calls: f.limit(), Per: f.per} }):
			return 2
		}
		return 0
	}
	for _, name := range slices.Sorted(maps.Keys(fits)) {
		if f := fits[name]; f != nil && (winner == nil || cmp.Or(cmp.Compare(f.score, winner.score), cmp.Compare(rank(f), rank(winner))) > 0) {
			winner = f
		}
	}
	for _, name := range slices.Sorted(maps.Keys(fits)) {
		if f := fits[name]; f != nil && f != winner && f.score == winner.score && f.refusals[0] == winner.refusals[0] {
			winner.rival = &Rival{Name: f.name}
		}
	}
	return winner
}

// adopt takes a fit for a limit, and returns the names whose calls that sheds light on.
func (in *inference) adopt(f *fit) (stale []string) {
	in.fits = append(in.fits, f)
	touched := map[*fabric.Operation]bool{}
	for _, i := range f.refusals {
		in.by[i], touched[in.Op(&in.Calls[i])] = f, true
	}
	for op := range touched {
		stale = append(stale, op.LimitName(), string(op.Bucket))
	}
	slices.Sort(stale)
	return slices.Compact(stale)
}

// bestFor returns the likeliest limit of an endpoint or a bucket among the refusals that are left, or nil.
func (in *inference) bestFor(name string) (best *fit) {
	if !slices.ContainsFunc(in.calls[name], func(i int32) bool { return in.by[i] == nil && in.Calls[i].OverQuota() }) {
		return nil
	}
	var counted int
	for _, scope := range []Scope{Identity, Tenant, Workspace} {
		if scope == Tenant && counted == 1 || scope == Workspace && fabric.IsBucket(name) {
			continue
		}
		t := in.traffic(name, scope, nil)
		if len(t.counters) == counted || scope == Workspace && t.isScattered() {
			continue
		}
		counted = cmp.Or(counted, len(t.counters))
		for _, per := range t.likelyWindows() {
			// A second limit on the same thing has a window of another order.
			if slices.ContainsFunc(in.fits, func(f *fit) bool { return f.name == name && max(f.per, per) < 2*min(f.per, per) }) {
				continue
			}
			switch f := t.fit(per); {
			case f == nil || t.isCoarse && f.isDoubtful(in.assumed(name)):
			case best == nil || f.score > best.score:
				best = f
			case f.score == best.score && scope != best.scope && best.scope == Identity:
				best.rival = &Rival{Rate: fabric.Rate{Calls: f.limit(), Per: per}, Scope: scope}
			}
		}
	}
	return best
}

// traffic gathers the calls that a limit would count. Refusals that own explains stay refusals. Those
// of other limits never reached it, unless it is the bucket, which a call passes first.
func (in *inference) traffic(name string, scope Scope, own *fit) *traffic {
	type counter struct {
		owner     uint32
		workspace fabric.ResourceID
	}
	owners := make([]uint32, len(in.Senders))
	for i, s := range in.Senders {
		owners[i] = uint32(slices.IndexFunc(in.Senders, func(o *trace.Sender) bool { return o.Who == s.Who || scope == Tenant && o.Who.Tenant == s.Who.Tenant }))
	}
	t, index := &traffic{name: name, scope: scope, level: quota.LevelOf(name)}, map[counter]int{}
	for _, i := range in.calls[name] {
		c := &in.Calls[i]
		e := event{at: c.Sent, call: i, refused: c.OverQuota(), wait: c.Wait(), back: c.Finished() + c.Slack()}
		if by := in.by[i]; by != nil && by != own {
			if by.name == name || !t.level.Counts(quota.AtEndpoint) {
				continue
			}
			e.refused = false
			e.presumed = true
		}
		key := counter{owner: owners[c.Sender]}
		if t.isCoarse = t.isCoarse || c.Is(recording.Coarse); scope == Workspace {
			key.workspace = c.Workspace
		}
		n, known := index[key]
		if !known {
			n, index[key], t.counters = len(t.counters), len(t.counters), append(t.counters, nil)
			if len(owners) == 1 && scope != Workspace {
				t.counters[n] = make([]event, 0, len(in.calls[name]))
			}
		}
		t.counters[n] = append(t.counters[n], e)
	}
	return t
}

func (in *inference) close() *Limits {
	l := &Limits{Estimates: []Estimate{}, by: in.by}
	for _, f := range in.fits {
		l.Estimates = append(l.Estimates, in.traffic(f.name, f.scope, f).estimates(f)...)
	}
	var bounds []Estimate
	for _, name := range slices.Sorted(maps.Keys(in.calls)) {
		if !slices.ContainsFunc(in.fits, func(f *fit) bool { return f.name == name || f.rival != nil && f.rival.Name == name }) {
			bounds = append(bounds, in.bound(name))
		}
	}
	slices.SortStableFunc(bounds, func(a, b Estimate) int {
		return cmp.Or(cmp.Compare(b.Limit, a.Limit), cmp.Compare(b.Unsettled, a.Unsettled), cmp.Compare(b.AtLeast, a.AtLeast))
	})
	l.Estimates = append(l.Estimates, slices.DeleteFunc(bounds, func(e Estimate) bool { return e.Limit+e.AtLeast+e.Unsettled == 0 })...)
	return l
}

// bound returns what can be said of a limit that no fixed window explains.
func (in *inference) bound(name string) Estimate {
	per := time.Minute
	for _, l := range in.assumed(name) {
		per = cmp.Or(l.Per, per)
	}
	t := in.traffic(name, Identity, nil)
	e := t.estimate(per, 0, math.MaxInt64)
	for _, events := range t.counters {
		for _, event := range events {
			if event.refused && t.level == quota.AtEndpoint {
				e.Unsettled++
			}
		}
	}
	if other, ok := t.otherShape(e.Unsettled); ok {
		return other
	}
	return e
}
