package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/internal/words"
	"tensile/model"
	"tensile/model/capacity"
	"tensile/model/pricing"
	"tensile/trace/usage"
)

// totals are compute by item or by day. They do not say when it came, so they give only a lower bound:
// the SKU that bears them if they come at the kindest times.
type totals struct {
	exports *usage.Usage
	byDay   []capacity.CUSeconds // one entry if they have no dates
	period  time.Duration
	recurs  bool
}

func newTotals(exports *usage.Usage, r Recurrence) (*totals, error) {
	const day = 24 * time.Hour
	byDay := func(a, b usage.Total) int { return cmp.Compare(a.Day, b.Day) }
	first, last := slices.MinFunc(exports.Totals, byDay).Day, slices.MaxFunc(exports.Totals, byDay).Day
	days := last - first + 1
	switch {
	case first == 0 && last > 0:
		return nil, input.Errorf("the Metrics app's item table and FUAM's daily totals hold the same work; give one of them")
	case time.Duration(days)*day > input.Longest:
		return nil, input.Errorf("the totals cover %s, which is longer than the limit of 366 days; check their dates", words.Count(days, "day"))
	}
	t := &totals{exports: exports, byDay: make([]capacity.CUSeconds, days), recurs: !r.Once}
	for _, total := range exports.Totals {
		t.byDay[total.Day-first] += total.Amount
	}
	if first == 0 {
		days = usage.ItemDays
	}
	t.period = cmp.Or(r.Every, time.Duration(days)*day)
	return t, nil
}

func (t *totals) sum() (all capacity.CUSeconds) {
	for _, used := range t.byDay {
		all += used
	}
	return all
}

func (t *totals) meanCU() float64 { return float64(t.sum()) / t.period.Seconds() }

// leastCU is the least supply that could bear the totals. What is booked in some days must have been
// supplied a day after them, but for the ten minutes of debt that are not throttled.
func (t *totals) leastCU() float64 {
	const day, grace = 24 * time.Hour, 24*time.Hour + 10*time.Minute
	least := float64(t.sum()) / (t.period + grace).Seconds()
	if t.recurs {
		least = t.meanCU()
	}
	if t.exports.Totals[0].Day == 0 {
		return least
	}
	for from := range t.byDay {
		var booked capacity.CUSeconds
		for i, used := range t.byDay[from:] {
			booked += used
			least = max(least, float64(booked)/(time.Duration(i+1)*day+grace).Seconds())
		}
	}
	return least
}

// smallest returns the least SKU that could bear the totals, or nil.
func (t *totals) smallest(headroom model.Share) *fabric.SKU {
	needed := t.leastCU() * (1 + float64(headroom))
	return smallest(func(sku fabric.SKU) bool { return float64(sku.CU) >= round(needed, 6) })
}

func atLeast(sku *fabric.SKU) string {
	if sku == nil {
		return "more than the largest SKU"
	}
	return "at least " + sku.Name
}

func (t *totals) size(head Head, terms Terms) *Sizing {
	var bookings []capacity.Booking
	for _, total := range t.exports.Totals {
		bookings = append(bookings, capacity.Booking{Amount: total.Amount, Item: total.Item})
	}
	z := &Sizing{
		Head:         head,
		Recommended:  t.smallest(terms.Headroom),
		LowerBound:   true,
		SKUs:         []Fit{},
		Headroom:     round(100*float64(terms.Headroom), 6),
		Price:        terms.Price,
		CUSeconds:    round(float64(t.sum()), 3),
		Alternatives: []Alternative{},
		Consumers:    topConsumers(t.exports.Items, bookings, t.sum()),
		Files:        t.exports.Files,
	}
	if t.recurs {
		z.Every = new(Seconds(t.period))
	}
	t.describe(z)
	return z
}

func (t *totals) describe(z *Sizing) {
	load := "This load"
	if z.Headroom > 0 {
		load += " plus " + words.Percent(z.Headroom)
	}
	fits := Expectation{Name: "sku", Wanted: "one that could bear the totals", Got: "none"}
	cost := ""
	if sku := z.Recommended; sku != nil {
		fits.Got, fits.Met = sku.Name, true
		monthly := pricing.MonthlyCost(*sku, z.Price)
		cost = fmt.Sprintf(": %s a month on demand, or %s reserved", words.Dollars(monthly), words.Dollars(monthly*pricing.ReservedShare))
	}
	z.Expectations = []Expectation{fits}
	z.Say(Answer, "sku", "%s needs %s%s.", load, atLeast(z.Recommended), cost)
	z.Say(Answer, "recurrence", "It uses %s CU-hours over %s, which is %s CU on average. --every changes that time.",
		words.Decimal(z.CUSeconds/time.Hour.Seconds(), 2), words.Duration(t.period), words.Decimal(t.meanCU(), 2))
	z.Say(Warning, "bounds", "This is a lower bound. Totals do not say when the work came, and one busy hour can need a much larger SKU. "+
		"Operation events, or the Metrics app's timepoint detail, would settle it.")
	z.sayReading(t.exports)
}
