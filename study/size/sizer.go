package size

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"time"

	"tensile/analysis"
	"tensile/fabric"
	"tensile/internal/parallel"
	"tensile/model"
	"tensile/model/capacity"
	"tensile/model/pricing"
	"tensile/plans"
	"tensile/study"
	"tensile/trace"
	"tensile/trace/usage"
)

// Terms are what a SKU must bear, and what it costs.
type Terms struct {
	Headroom model.Share
	Growth   model.Share // of the load in a month
	Price    float64
	Delays   *plans.Delays // nil allows none
	Viewers  int           // of reports, who need a licence below F64
	AlwaysOn bool          // no option may pause
	Margin   time.Duration // by which the load may come early or late
}

// A sizer replays one workload.
type sizer struct {
	*Workload
	Terms
	whole   *capacity.Load
	planned *capacity.Load // the plannedLoad of whole
	needs   *needs
	mostCU  int // that jobs may ask for
}

func newSizer(d *Workload, terms Terms) *sizer {
	return &sizer{Workload: d, Terms: terms, whole: d.load(nil, true), planned: d.plannedLoad(nil)}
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
	return capacity.Replay{
		CU:       sku.CU,
		Cautious: r.cautious,
		Scale:    1 + float64(s.Headroom),
		Foresee:  r.foresee,
	}
}

// bears reports whether a history has no more throttling than is allowed.
func (s *sizer) bears(h *capacity.History, l *capacity.Load) bool {
	switch {
	case h.Endless || h.Throttled() > h.In[capacity.Delaying]:
		return false
	case s.Delays == nil || *s.Delays == plans.Delays{}:
		return h.Throttled() == 0
	}
	return analysis.JudgeDelays(*s.Delays, capacity.Span(h.Throttled()).Minutes(), h.Hit, l.Count).Met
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

// choose replays a workload on every SKU, and says which to buy. given is the user's own service, or nil.
func choose(
	ctx context.Context, folder *trace.Folder, d *Workload, terms Terms, given *model.Service,
) (*Summary, error) {
	header := study.HeaderOf(ctx, folder)
	if d.totals != nil && d.timepoints == 0 {
		return d.totals.size(header, terms), nil
	}
	s := newSizer(d, terms)
	z := &Summary{
		Header:    header,
		Headroom:  analysis.Round(100*float64(terms.Headroom), 6),
		Price:     terms.Price,
		Files:     d.exports.Files,
		Bounded:   d.isSmoothed(),
		CUSeconds: analysis.Round(float64(s.whole.Mean())*float64(d.timepoints), 3),
		Options:   []Option{},
		Viewers:   terms.Viewers,
		Margin:    analysis.Seconds(terms.Margin),
	}
	z.Consumers = topConsumers(d.items, d.bookings, s.whole.Mean()*capacity.CUSeconds(d.timepoints)-s.whole.Lacking)
	if d.recurs {
		z.Every = new(analysis.Seconds(capacity.Span(d.timepoints)))
	}
	if d.first > 0 {
		z.Began = usage.TimeOf(d.first).Format(time.DateTime) + d.zone()
		z.Midnight = d.clockAt(0)
	}
	var err error
	if z.SKUs, err = parallel.Map(ctx, len(fabric.SKUs()),
		func(_ context.Context, i int) (Fit, error) { return s.fit(fabric.SKUs()[i]), nil }); err != nil {
		return z, err
	}
	chosen := slices.IndexFunc(z.SKUs, func(f Fit) bool { return f.Fits })
	below := len(z.SKUs) - 1 // the largest, if none fits
	tasks := []func(){func() { z.Error, z.Charts.Compared = s.compare() }}
	if chosen >= 0 {
		z.Recommended, below = &z.SKUs[chosen].SKU, chosen-1
		tasks = append(tasks, func() { z.Growth = s.growth(*z.Recommended) },
			func() { z.Optimistic = s.optimistic(*z.Recommended) })
	}
	var failure *capacity.History
	tasks = append(tasks, func() { z.Charts.Capacities, failure = s.tracks(chosen, below) })
	if _, err := parallel.Map(ctx, len(tasks),
		func(_ context.Context, i int) (struct{}, error) { tasks[i](); return struct{}{}, nil }); err != nil {
		return z, err
	}
	if err := s.addOptions(ctx, z, given); err != nil {
		return z, err
	}
	if err := s.saveOptions(folder, z.Options); err != nil {
		return z, err
	}
	if err := s.addTimelines(z); err != nil {
		return z, err
	}
	if below >= 0 && failure.Throttled() > 0 && !failure.Endless {
		z.Charts.TooSmall = s.hardestDay(z.SKUs[below].SKU)
	}
	s.addOutgrown(z)
	z.Expectations = analysis.Expectations{s.expectation(z)}
	if z.Given != nil {
		z.Expectations = append(z.Expectations, s.givenExpectation(z.Given))
	}
	z.Findings = findings(z, s, below, failure)
	return z, nil
}

func (s *sizer) fit(sku fabric.SKU) Fit {
	f := Fit{
		SKU:           sku,
		SparkRefusals: s.jobs.sparkRefusals(sku),
		Cost:          analysis.Round(pricing.MonthlyCost(sku, s.Price), 2),
		Reserved:      analysis.Round(pricing.ReservedMonthlyCost(sku, s.Price), 2),
	}
	refreshes := s.jobs.refreshesOn(sku)
	f.LateRefreshes = refreshes.late
	f.RefreshWait = analysis.Seconds(refreshes.LongestWait)
	all := readings(s.whole)
	reported := s.replay(sku, all[0]).Play(s.whole)
	f.Throttling = analysis.NewThrottling(reported)
	fails := func(r reading) bool { return !s.bears(s.replay(sku, r).Play(s.whole), s.whole) }
	switch {
	case reported.Endless:
		f.Shortfall = NeverRecovers
	case !s.bears(reported, s.whole):
		f.Shortfall = Throttled
	case slices.ContainsFunc(all[1:], fails):
		f.Shortfall = MayBeThrottled
	case !s.keepsUp(sku):
		f.Shortfall = ShortTestOnly
	case f.SparkRefusals > 0:
		f.Shortfall = TooFewCores
	case f.LateRefreshes > 0:
		f.Shortfall = RefreshesLate
	}
	f.Fits = f.Shortfall == ""
	return f
}

// tracks follows the chosen SKU and the one below it, and returns how that one fails. Either may be -1.
func (s *sizer) tracks(chosen, below int) (tracks []analysis.CapacityTrack, failure *capacity.History) {
	for _, i := range []int{chosen, below} {
		if i < 0 {
			continue
		}
		sku := fabric.SKUs()[i]
		for _, r := range readings(s.whole) {
			replay := s.replay(sku, r)
			replay.Track = new(capacity.Track)
			failure = replay.Play(s.whole)
			if i == chosen || !s.bears(failure, s.whole) {
				tracks = append(tracks, analysis.CapacityTrack{Title: sku.Name, Track: replay.Track})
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
		return s.jobs.fit(sku) && s.keepsUp(sku) && s.bears(s.replay(sku, reading{}).Play(s.whole), s.whole)
	})
	if sku == nil || sku.CU >= chosen.CU {
		return nil
	}
	return sku
}

func topConsumers(items []usage.Item, bookings []capacity.Booking, total capacity.CUSeconds) []Consumer {
	const most = 15
	all := make([]Consumer, len(items))
	for _, b := range bookings {
		all[b.Item].CUSeconds += float64(b.Amount)
	}
	for i, item := range items {
		used := all[i].CUSeconds
		all[i] = Consumer{item.Name, item.Workspace, item.Kind, analysis.Round(used, 3), analysis.Percent(used,
			float64(total)), int32(i)}
	}
	all = slices.DeleteFunc(all, func(c Consumer) bool { return c.Name == "" || c.CUSeconds == 0 })
	slices.SortStableFunc(all, func(a, b Consumer) int {
		return cmp.Or(cmp.Compare(b.CUSeconds, a.CUSeconds), cmp.Compare(a.Name, b.Name))
	})
	return all[:min(len(all), most)]
}
