package size

import (
	"math"
	"testing"
	"time"

	"tensile/fabric"
	"tensile/model"
	"tensile/model/capacity"
	"tensile/trace/usage"
)

// fromMonday books an amount at each step of some days, from the Monday that follows midnight.
func fromMonday(days int, step time.Duration, amount capacity.CUSeconds) (u usage.Usage) {
	const day, monday = 24 * time.Hour, 3 * 24 * time.Hour
	for at := time.Duration(0); at < time.Duration(days)*day; at += step {
		u.Bookings = append(u.Bookings, background(monday+at, amount))
	}
	return u
}

func TestWeeksStayWeeks(t *testing.T) {
	const day = 24 * time.Hour
	for name, c := range map[string]struct {
		exports usage.Usage
		days    int
	}{
		"twelve days":             {fromMonday(12, day, 100), 14},
		"two weekly runs":         {fromMonday(8, 7*day, 100), 14},
		"a week":                  {fromMonday(7, day, 100), 7},
		"Monday to Friday":        {fromMonday(5, day, 100), 7},
		"Monday to Thursday":      {fromMonday(4, day, 100), 4},
		"five days without rests": {fromMonday(5, time.Hour, 100), 5},
	} {
		if got := workloadOf(t, c.exports, new(Planned), Recurrence{}).timepoints; got != c.days*capacity.Day {
			t.Errorf("%s: it recurs every %v, want %d days", name, capacity.Span(got), c.days)
		}
	}
}

// Nine days at 101% of an F2 would never pay off their debt.
func TestDaysThatAnExportLacksDoNotFlatterItsLoad(t *testing.T) {
	z := sized(t, fromMonday(9, time.Hour, 7272), Recurrence{}, Terms{AlwaysOn: true})
	expectSKU(t, z, "F4")
	if !z.SKUs[0].Endless || z.CUSeconds != 14*24*7272 {
		t.Errorf("got %v CU-seconds, and on F2 %+v", z.CUSeconds, z.SKUs[0])
	}
}

// A plan runs on every day, also on those that an export lacks.
func TestDaysThatAnExportLacksAddNothingToTheBillsOfAPlan(t *testing.T) {
	const day = 24 * time.Hour
	billOf := func(days int, c model.Capacity) Bill {
		var planned Planned
		item := usage.Item{Name: "new", Flow: "new"}
		planned.Add(0, item, capacity.Work{Kind: capacity.Background, Cost: 36_000})
		planned.Add(0, item, capacity.Work{Kind: capacity.Interactive, Cost: 20_000})
		// The export's second job is billed by the pause of the next day.
		exports := fromMonday(days, day, 18_000)
		for _, b := range exports.Bookings {
			b.At += int32(20 * time.Hour / capacity.Timepoint)
			exports.Bookings = append(exports.Bookings, b)
		}
		d := workloadOf(t, exports, &planned, Recurrence{At: new(time.Hour)})
		s := newSizer(d, Terms{Price: 1})
		s.needs = d.needsOf(nil, true, c.SKU.CU)
		return s.mustAppraise(model.Service{Capacity: c}).Bill
	}
	pause := capacity.Change{At: 6 * time.Hour, Pause: 12 * time.Hour}
	pausing := model.Capacity{SKU: fabric.SKUOf(8), Every: day, Changes: []capacity.Change{pause}}
	withOverage := model.Capacity{SKU: fabric.SKUOf(2)}
	withOverage.Overage.Share = model.DefaultOverage

	pauses, overage := billOf(14, pausing).Pauses, billOf(14, withOverage).Overage
	if pauses == 0 || overage == 0 {
		t.Fatalf("two whole weeks bill %v for pauses and %v as overage", pauses, overage)
	}
	for _, days := range []int{8, 9, 13, 17, 30} {
		if got := billOf(days, pausing).Pauses; math.Abs(got-pauses) > 0.01 {
			t.Errorf("%d days: pauses bill %v, want %v", days, got, pauses)
		}
		if got := billOf(days, withOverage).Overage; math.Abs(got-overage) > 0.01 {
			t.Errorf("%d days: overage bills %v, want %v", days, got, overage)
		}
	}
}
