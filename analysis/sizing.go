package analysis

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"

	"tensile/fabric"
	"tensile/internal/parallel"
	"tensile/model"
	"tensile/model/capacity"
	"tensile/model/pricing"
	"tensile/plans"
	"tensile/trace/usage"
)

// A Sizing is the summary of size.
type Sizing struct {
	Head
	Recommended *fabric.SKU `json:"recommended"`          // nil if none fits
	Optimistic  *fabric.SKU `json:"optimistic,omitempty"` // the smallest under the kindest reading, if that is another
	SKUs        []Fit       `json:"skus"`

	Headroom  float64  `json:"headroom_percent"`
	Every     *Seconds `json:"every_seconds"` // nil if the load is played once
	Price     float64  `json:"price_per_cu_hour"`
	CUSeconds float64  `json:"cu_seconds"` // in one period, before headroom
	Began     string   `json:"load_begins,omitempty"`
	Bounded   bool     `json:"upper_bounds,omitempty"` // the percentages and minutes of skus

	// LowerBound says that the exports hold only totals, so that Recommended is the least that can bear them.
	LowerBound bool `json:"lower_bound,omitempty"`

	Growth       *float64      `json:"growth_percent,omitempty"` // over the load without headroom
	Alternatives []Alternative `json:"alternatives"`
	Consumers    []Consumer    `json:"top_consumers"`
	Error        *ModelError   `json:"model_error,omitempty"`
	Files        []usage.File  `json:"files,omitempty"`
}

// A Fit is how one SKU fares.
type Fit struct {
	SKU fabric.SKU `json:"sku"`
	Throttling
	SparkRefusals int     `json:"spark_refusals,omitempty"`
	Fits          bool    `json:"fits"` // under every reading
	Cost          float64 `json:"monthly_cost"`
	Reserved      float64 `json:"monthly_cost_reserved"`
}

// An Alternative is another way to bear the load.
type Alternative struct {
	Kind string  `json:"kind"` // overage, split or move
	What string  `json:"what"`
	Fits bool    `json:"fits"`
	Cost float64 `json:"monthly_cost"`
}

// A Consumer is the compute of one item.
type Consumer struct {
	Name      string  `json:"name"`
	Workspace string  `json:"workspace,omitempty"`
	Kind      string  `json:"kind,omitempty"`
	CUSeconds float64 `json:"cu_seconds"`
	Percent   float64 `json:"percent"`

	item int32
}

// A ModelError is how far the model's three percentages lie from Fabric's own, in points.
type ModelError struct {
	Timepoints int        `json:"timepoints"`
	Mean       [3]float64 `json:"mean_absolute"`
	Most       [3]float64 `json:"most"`
	Resizes    int        `json:"resizes,omitempty"`
	// Earlier says that Fabric's figures were above the model's from the first timepoint.
	Earlier bool `json:"earlier_work,omitempty"`
}

// Terms are what a SKU must bear, and what it costs.
type Terms struct {
	Headroom model.Share
	Price    float64
	Delays   *plans.Delays // nil allows none
}

// A sizer replays one demand.
type sizer struct {
	*Demand
	Terms
	whole *capacity.Load
}

// A reading is one way to take what is not known of a load.
type reading struct{ cautious, foresee bool }

// readings lists those that can differ on a load, the one that is reported first.
func readings(l *capacity.Load) []reading {
	all := []reading{{foresee: true}}
	if l.Guesses() {
		all = append(all, reading{cautious: true, foresee: true})
	}
	return all
}

func (s *sizer) replay(sku fabric.SKU, r reading) capacity.Replay {
	return capacity.Replay{Rules: capacity.Rules{CU: sku.CU, Cautious: r.cautious}, Scale: 1 + float64(s.Headroom), Foresee: r.foresee}
}

// bears reports whether a history has no more throttling than is allowed.
func (s *sizer) bears(h *capacity.History, l *capacity.Load) bool {
	switch {
	case h.Endless || h.Throttled() > h.In[capacity.Delaying]:
		return false
	case s.Delays == nil || *s.Delays == plans.Delays{}:
		return h.Throttled() == 0
	}
	return judgeDelays(*s.Delays, capacity.Span(h.Throttled()).Minutes(), h.Hit, l.Count).Met
}

// holds reports whether a SKU bears a load under every reading.
func (s *sizer) holds(sku fabric.SKU, l *capacity.Load) bool {
	return !slices.ContainsFunc(readings(l), func(r reading) bool { return !s.bears(s.replay(sku, r).Play(l), l) })
}

// smallest returns the first SKU that passes, given that every larger one does too, or nil.
func smallest(passes func(fabric.SKU) bool) *fabric.SKU {
	all := fabric.SKUs()
	if i := sort.Search(len(all), func(i int) bool { return passes(all[i]) }); i < len(all) {
		return &all[i]
	}
	return nil
}

// Size replays a demand on every SKU, and says which to buy.
func Size(ctx context.Context, head Head, d *Demand, terms Terms) (*Sizing, error) {
	if d.totals != nil && d.timepoints == 0 {
		return d.totals.size(head, terms), nil
	}
	s := &sizer{d, terms, d.load(nil, true)}
	z := &Sizing{
		Head: head, Headroom: round(100*float64(terms.Headroom), 6), Price: terms.Price, Files: d.exports.Files, Bounded: d.isSmoothed(),
		CUSeconds: round(float64(s.whole.Mean())*float64(d.timepoints), 3), Alternatives: []Alternative{},
	}
	z.Consumers = topConsumers(d.items, d.bookings, s.whole.Mean()*capacity.CUSeconds(d.timepoints))
	if d.recurs {
		z.Every = new(Seconds(capacity.Span(d.timepoints)))
	}
	if d.first > 0 {
		z.Began = d.when(0)
	}
	var err error
	if z.SKUs, err = parallel.Map(ctx, len(fabric.SKUs()), func(_ context.Context, i int) (Fit, error) { return s.fit(fabric.SKUs()[i]), nil }); err != nil {
		return z, err
	}
	chosen := slices.IndexFunc(z.SKUs, func(f Fit) bool { return f.Fits })
	below := len(z.SKUs) - 1 // the largest, if none fits
	tasks := []func(){func() { z.Error, z.Series.Compared = s.compare() }}
	if chosen >= 0 {
		z.Recommended, below = &z.SKUs[chosen].SKU, chosen-1
		tasks = append(tasks, func() { z.Growth = s.growth(*z.Recommended) }, func() { z.Optimistic = s.optimistic(*z.Recommended) })
	}
	if chosen > 0 {
		tasks = append(tasks, func() { z.Alternatives = s.alternatives(z.SKUs[below].SKU, z.Consumers) })
	}
	var failure *capacity.History
	tasks = append(tasks, func() { z.Series.Capacities, failure = s.tracks(chosen, below) })
	if _, err := parallel.Map(ctx, len(tasks), func(_ context.Context, i int) (struct{}, error) { tasks[i](); return struct{}{}, nil }); err != nil {
		return z, err
	}
	s.describe(z, below, failure)
	return z, nil
}

func (s *sizer) fit(sku fabric.SKU) Fit {
	f := Fit{SKU: sku, SparkRefusals: s.sparkRefusals(sku), Cost: round(pricing.MonthlyCost(sku, s.Price), 2), Reserved: round(pricing.ReservedMonthlyCost(sku, s.Price), 2)}
	f.Fits = f.SparkRefusals == 0
	for i, r := range readings(s.whole) {
		h := s.replay(sku, r).Play(s.whole)
		if f.Fits = f.Fits && s.bears(h, s.whole); i == 0 {
			f.Throttling = newThrottling(h)
		}
	}
	return f
}

// tracks follows the chosen SKU and the one below it, and returns how that one fails. Either may be -1.
func (s *sizer) tracks(chosen, below int) (tracks []CapacityTrack, failure *capacity.History) {
	for _, i := range []int{chosen, below} {
		if i < 0 {
			continue
		}
		sku := fabric.SKUs()[i]
		for _, r := range readings(s.whole) {
			replay := s.replay(sku, r)
			replay.Track = new(capacity.Track)
			if failure = replay.Play(s.whole); i == chosen || !s.bears(failure, s.whole) {
				tracks = append(tracks, CapacityTrack{sku.Name, replay.Track})
				break
			}
		}
	}
	return tracks, failure
}

// optimistic returns the smallest SKU under the kindest reading, if that is not the chosen one.
func (s *sizer) optimistic(chosen fabric.SKU) *fabric.SKU {
	if !s.isSmoothed() && !s.whole.Guesses() {
		return nil
	}
	sku := smallest(func(sku fabric.SKU) bool {
		return s.sparkRefusals(sku) == 0 && s.bears(s.replay(sku, reading{}).Play(s.whole), s.whole)
	})
	if sku == nil || sku.CU >= chosen.CU {
		return nil
	}
	return sku
}

// growth is the percentage by which the load can grow on a SKU, to within half a percent of the whole.
func (s *sizer) growth(sku fabric.SKU) *float64 {
	const step, steps = 1.005, 1 << 11 // up to some thousand times
	trial, base := *s, 1+float64(s.Headroom)
	n := sort.Search(steps, func(i int) bool {
		trial.Headroom = model.Share(base*math.Pow(step, float64(i+1)) - 1)
		return !trial.holds(sku, s.whole)
	})
	return new(math.Floor(100*(base*math.Pow(step, float64(n))-1) + 1e-6))
}

func topConsumers(items []usage.Item, bookings []capacity.Booking, total capacity.CUSeconds) []Consumer {
	const most = 15
	all := make([]Consumer, len(items))
	for _, b := range bookings {
		all[b.Item].CUSeconds += float64(b.Amount)
	}
	for i, item := range items {
		used := all[i].CUSeconds
		all[i] = Consumer{item.Name, item.Workspace, item.Kind, round(used, 3), percent(used, float64(total)), int32(i)}
	}
	all = slices.DeleteFunc(all, func(c Consumer) bool { return c.Name == "" || c.CUSeconds == 0 })
	slices.SortStableFunc(all, func(a, b Consumer) int {
		return cmp.Or(cmp.Compare(b.CUSeconds, a.CUSeconds), cmp.Compare(a.Name, b.Name))
	})
	return all[:min(len(all), most)]
}
