package size

import (
	"fmt"
	"sync"

	"tensile/analysis"
	"tensile/fabric"
	"tensile/internal/words"
	"tensile/model"
	"tensile/model/capacity"
	"tensile/model/pricing"
)

// alternatives tries other ways to bear the load than the SKU above smaller.
func (s *sizer) alternatives(smaller fabric.SKU, heaviest []Consumer) []Alternative {
	all := []Alternative{}
	if s.sparkRefusals(smaller) > 0 {
		return all
	}
	var overage, split, moved *Alternative
	var trials sync.WaitGroup
	trials.Go(func() { overage = s.withOverage(smaller) })
	trials.Go(func() { split = s.split(heaviest) })
	trials.Go(func() { moved = s.moved(smaller, heaviest) })
	trials.Wait()
	for _, a := range []*Alternative{overage, split, moved} {
		if a != nil {
			a.Cost = analysis.Round(a.Cost, 2)
			all = append(all, *a)
		}
	}
	return all
}

// withOverage takes the worst reading of a smaller SKU that bills its debt.
func (s *sizer) withOverage(sku fabric.SKU) *Alternative {
	var hours float64
	fits := true
	for _, r := range readings(s.whole) {
		replay := s.replay(sku, r)
		replay.Overage = model.DefaultOverage
		h := replay.Play(s.whole)
		hours = max(hours, analysis.CUHours(h.Overage))
		fits = fits && h.Throttled() == 0
	}
	what := fmt.Sprintf("%s with overage billing, which pays for %s CU-hours", sku, words.Decimal(hours, 2))
	if s.recurs {
		what += " every " + words.Duration(capacity.Span(s.timepoints))
		hours *= pricing.HoursInMonth / capacity.Span(s.timepoints).Hours()
	}
	return &Alternative{"overage", what, fits, pricing.MonthlyCost(sku, s.Price) + pricing.OverageCost(hours, s.Price)}
}

// split returns the cheapest of a few ways to part the load over two capacities.
func (s *sizer) split(heaviest []Consumer) (best *Alternative) {
	try := func(part string, isApart func(*capacity.Booking) bool) {
		apart := s.load(isApart, false)
		rest := s.load(func(b *capacity.Booking) bool { return !isApart(b) }, true)
		if apart.Mean() == 0 || rest.Mean() == 0 {
			return
		}
		one := smallest(func(sku fabric.SKU) bool { return s.holds(sku, apart) })
		other := smallest(func(sku fabric.SKU) bool { return s.holds(sku, rest) })
		if one == nil || other == nil {
			return
		}
		cost := pricing.MonthlyCost(*one, s.Price) + pricing.MonthlyCost(*other, s.Price)
		if best == nil || cost < best.Cost {
			what := fmt.Sprintf("Two capacities, %s for %s and %s for the rest", one, part, other)
			best = &Alternative{Kind: "split", What: what, Fits: true, Cost: cost}
		}
	}
	try("the interactive work", func(b *capacity.Booking) bool { return !b.Background })
	if len(heaviest) > 0 {
		top := heaviest[0]
		try(top.Name, func(b *capacity.Booking) bool { return b.Item == top.item })
		if top.Workspace != "" {
			try("the workspace "+top.Workspace,
				func(b *capacity.Booking) bool { return s.items[b.Item].Workspace == top.Workspace })
		}
	}
	return best
}

// moved finds the fewest of the heaviest items without which the load fits a smaller SKU.
func (s *sizer) moved(sku fabric.SKU, heaviest []Consumer) *Alternative {
	const most, nearlyAll = 5, 95 // items, and percent
	gone := make([]bool, len(s.items))
	var names []string
	var share float64
	for _, c := range heaviest[:min(len(heaviest), most)] {
		gone[c.item] = true
		names = append(names, c.Name)
		share += c.Percent
		rest := s.load(func(b *capacity.Booking) bool { return !gone[b.Item] }, true)
		if share < nearlyAll && s.holds(sku, rest) {
			return &Alternative{"move", fmt.Sprintf("%s with %s (%s of the compute) moved elsewhere",
				sku, words.List(names, "and"), words.Percent(share)), true, pricing.MonthlyCost(sku,
				s.Price)}
		}
	}
	return nil
}
