package capacity

import (
	"math"
	"slices"
	"testing"
	"time"

	"tensile/fabric"
	"tensile/model/pricing"
)

func near[T ~float64](t *testing.T, what string, got T, want float64) {
	t.Helper()
	if math.Abs(float64(got)-want) > 0.00051 {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func interactive(n int, amount CUSeconds) []Booking {
	return slices.Repeat([]Booking{{Amount: amount}}, n)
}

func background(at int32, amount CUSeconds) Booking {
	return Booking{Amount: amount, At: at, Background: true}
}

// play returns the history of bookings from empty, and the readings of the first days.
func play(rules Rules, bookings ...Booking) (*History, []Reading) {
	var readings []Reading
	watch := func(_ int, r *Reading) { readings = append(readings, *r) }
	return Replay{Rules: rules, Scale: 1, Watch: watch}.Play(NewLoad(3*Day, slices.Values(bookings))), readings
}

func first(readings []Reading, is func(Reading) bool) int { return slices.IndexFunc(readings, is) }

var f2 = Rules{CU: 2}

func TestPeaksStagesAndSmallestSKU(t *testing.T) {
	for name, c := range map[string]struct {
		bookings      []Booking
		peaks, stages [3]float64
		carried       float64
		smallest      int
	}{
		"1 background is smoothed over a day": {
			bookings: []Booking{background(0, 3600)},
			peaks:    [3]float64{2.083, 2.083, 2.083},
			stages:   [3]float64{},
			carried:  0,
			smallest: 2,
		},
		"5 debt delays interactive work": {
			bookings: interactive(5, 600),
			peaks:    [3]float64{250, 41.667, 1.736},
			stages:   [3]float64{15, 0, 0},
			carried:  2400,
			smallest: 8,
		},
		"6 a recorded window is kept": {
			bookings: []Booking{{Amount: 3000, Length: 10}},
			peaks:    [3]float64{250, 41.667, 1.736},
			stages:   [3]float64{15, 0, 0},
			carried:  2400,
			smallest: 8,
		},
		"7 a large operation is spread longer": {
			bookings: interactive(1, 3000),
			peaks:    [3]float64{100, 41.667, 1.736},
			stages:   [3]float64{},
			carried:  0,
			smallest: 2,
		},
		"8 but over at most 64 minutes": {
			bookings: interactive(1, 15360),
			peaks:    [3]float64{740, 206.667, 8.889},
			stages:   [3]float64{50, 68, 0},
			carried:  7680,
			smallest: 4,
		},
		"9 exactly 100 is not throttled": {
			bookings: interactive(2, 600),
			peaks:    [3]float64{100, 16.667, 0.694},
			stages:   [3]float64{},
			carried:  600,
			smallest: 2,
		},
		"10 just over 100 is": {
			bookings: append(interactive(2, 600), Booking{Amount: 1}),
			peaks:    [3]float64{100.083, 16.681, 0.695},
			stages:   [3]float64{0.5, 0, 0},
			carried:  601,
			smallest: 4,
		},
		"11 an hour of debt rejects": {
			bookings: interactive(30, 600),
			peaks:    [3]float64{1500, 250, 10.417},
			stages:   [3]float64{50, 90, 0},
			carried:  17400,
			smallest: 32,
		},
		"12 a day of debt rejects everything": {
			bookings: []Booking{background(0, 432000)},
			peaks:    [3]float64{21700, 3700, 250},
			stages:   [3]float64{50, 1380, 2160},
			carried:  259200,
			smallest: 8,
		},
		"13 background slows recovery": {
			bookings: []Booking{background(0, 138240), {At: 120, Amount: 600}},
			peaks:    [3]float64{130, 88.333, 80},
			stages:   [3]float64{15, 0, 0},
			carried:  480,
			smallest: 4,
		},
		"14 days of background overlap": {
			bookings: []Booking{background(0, 1e5), background(1440, 1e5)},
			peaks:    [3]float64{1233.333, 288.889, 86.806},
			stages:   [3]float64{50, 929.5, 0},
			carried:  13600,
			smallest: 4,
		},
	} {
		t.Run(name, func(t *testing.T) {
			h, _ := play(f2, c.bookings...)
			for i := range 3 {
				near(t, "a peak", h.Peak.Percent[i], c.peaks[i])
				near(t, "a stage's minutes", float64(h.In[i+1])/2, c.stages[i])
			}
			near(t, "the peak carryforward", h.Peak.Carried, c.carried)
			i := slices.IndexFunc(fabric.SKUs(), func(sku fabric.SKU) bool {
				h, _ := play(Rules{CU: sku.CU}, c.bookings...)
				return h.Throttled() == 0
			})
			near(t, "the smallest SKU", float64(fabric.SKUs()[i].CU), float64(c.smallest))
		})
	}
}

func TestExample2OneQuery(t *testing.T) {
	h, r := play(Rules{CU: 16}, Booking{Amount: 414.256})
	near(t, "the share", r[9].Used, 41.4256)
	near(t, "utilisation", h.PeakUtilisation, 8.63)
	for i, want := range []float64{4.315, 0.719, 0.030} {
		near(t, "a percentage", r[0].Percent[i], want)
	}
	h, _ = play(Rules{CU: 64}, Booking{Amount: 414.256})
	near(t, "utilisation on F64", h.PeakUtilisation, 2.158)
}

func TestExample3Recovery(t *testing.T) {
	// Debt alone puts the 10-minute percentage at 250.
	h, r := play(Rules{CU: 2, Debt: 50 * Budget(2)})
	near(t, "the 10-minute percentage", r[0].Percent[0], 250)
	near(t, "minutes to recover", Span(h.Recovered).Minutes(), 15)
}

func TestExamples4And17Burndown(t *testing.T) {
	_, r := play(Rules{CU: 64, Debt: 22.28 * Budget(64)})
	near(t, "the carryforward", r[0].Carried, 42777.6)
	near(t, "minutes to burndown", r[0].Burndown().Minutes(), 11.14)
	h, r := play(Rules{CU: 100, Debt: 12000})
	near(t, "the 10-minute percentage", r[0].Percent[0], 20)
	near(t, "timepoints of debt", float64(first(r, func(r Reading) bool { return r.Carried == 0 })+h.Throttled()), 4)
}

func TestExamples5To14OverTime(t *testing.T) {
	_, r := play(f2, interactive(5, 600)...)
	for at, want := range map[int]float64{0: 250, 10: 200, 29: 105, 30: 100} {
		near(t, "the 10-minute percentage", r[at].Percent[0], want)
	}
	near(t, "the last debt", r[49].Carried+r[50].Carried, 60)
	_, r = play(f2, interactive(30, 600)...)
	near(t, "the 60-minute percentage", r[180].Percent[1], 100)
	_, r = play(f2, background(0, 432000))
	near(t, "the 24-hour percentage", r[4320].Percent[2], 100)
	_, r = play(f2, background(0, 138240), Booking{At: 120, Amount: 600})
	near(t, "the 24-hour percentage", r[120].Percent[2], 77.014)
	near(t, "the last debt", r[169].Carried+r[170].Carried, 12)
	h, _ := play(f2, background(0, 1e5), background(1440, 1e5))
	near(t, "the first throttled timepoint", float64(h.First), 1440)
	near(t, "utilisation", h.PeakUtilisation, 115.741)
}

func TestExamples15And16SteadyLoads(t *testing.T) {
	for _, c := range []struct {
		each   Booking
		passes [3]int
	}{
		{background(0, 72), [3]int{2400, 2400, 8397}},
		{Booking{Amount: 90}, [3]int{32, 232, 5752}},
		{Booking{Amount: 60}, [3]int{-1, -1, -1}},
	} {
		bookings := slices.Repeat([]Booking{c.each}, 3*Day)
		for i := range bookings {
			bookings[i].At = int32(i)
		}
		_, r := play(f2, bookings...)
		for i, want := range c.passes {
			got := first(r, func(r Reading) bool { return r.Percent[i] > 100+1e-6 })
			near(t, "the first timepoint over 100", float64(got), float64(want))
		}
		if c.passes[0] < 0 {
			near(t, "the level", r[Day].Percent[0], 27.5)
		}
	}
}

func sku(cu int) fabric.SKU {
	return fabric.SKUs()[slices.IndexFunc(fabric.SKUs(), func(s fabric.SKU) bool { return s.CU == cu })]
}

func TestExample18ResizeLeavesTheDebt(t *testing.T) {
	l := NewLive(sku(2), Rules{}, []Change{{At: Span(10), SKU: sku(8)}})
	for range 5 {
		l.Admit(0, Work{Kind: Interactive, Cost: 600})
	}
	r := l.Settle(Span(10))
	near(t, "the 10-minute percentage", r.Percent[0], 50)
	near(t, "minutes to burndown", r.Burndown().Minutes(), 5)
}

func TestExample19PauseBillsAllAtOnce(t *testing.T) {
	l := NewLive(sku(2), Rules{}, []Change{{At: 6 * time.Hour, Pause: time.Minute}})
	l.Admit(0, Work{Kind: Background, Cost: 3600})
	during := l.Admit(6*time.Hour, Work{})
	after := l.Admit(6*time.Hour+time.Minute, Work{})
	if during.Throttle != fabric.Capacity || after.Throttle != fabric.NotThrottled {
		t.Error("work is not refused for just the length of the pause")
	}
	r := l.Settle(6*time.Hour + time.Minute)
	near(t, "the bill", l.Paused, 2700)
	near(t, "the percentages", slices.Max(r.Percent[:]), 0)
}

func TestExample20OverageIsBilledInsteadOfThrottling(t *testing.T) {
	h, r := play(Rules{CU: 2, Overage: 0.25}, interactive(5, 600)...)
	near(t, "the payment in the sixth timepoint", r[6].Overage, 240)
	near(t, "dollars", pricing.OverageCost(float64(h.Overage)/3600, pricing.ListPrice), 0.216)
	near(t, "throttled timepoints", float64(h.Throttled()), 0)
	h, _ = play(Rules{CU: 2, Overage: 0.25}, background(0, 432000))
	if h.In[RejectingAll] == 0 {
		t.Error("throttling does not return at the threshold")
	}
}

func TestExample21SurgeProtectionRejectsOnlyBackgroundWork(t *testing.T) {
	rules := Rules{CU: 2, SurgeFrom: 70, SurgeUntil: 40}
	h, r := play(rules, background(0, 138240))
	near(t, "the first timepoint without it", float64(first(r, func(r Reading) bool { return !r.Surge })), 1441)
	near(t, "timepoints with it", float64(h.InSurge), 1441)
	l := NewLive(sku(2), rules, nil)
	l.Admit(0, Work{Kind: Background, Cost: 138240})
	job := l.Admit(time.Minute, Work{Kind: Background})
	query := l.Admit(time.Minute, Work{Kind: Interactive})
	if job.Throttle != fabric.Capacity || query != (Admission{}) {
		t.Error("it does not tell the kinds apart")
	}
}

func TestExamples23To25PublishedRates(t *testing.T) {
	near(t, "Spark", SparkCost(8, 30*time.Minute), 7200)
	near(t, "a dataflow", (&Usage{Dataflow: 900 * time.Second}).Cost(0), 7650)
	near(t, "a pipeline", (&Usage{CopyUnits: 4, Activities: 3}).Cost(600*time.Second), 3660.48)
	near(t, "OneLake reads", (&Usage{Reads: 10_000, Megabytes: 16}).Cost(0), 416)
}

func TestEachStageHitsItsKindOfWorkOneTimepointLater(t *testing.T) {
	delayed, refused := Admission{Delayed: true}, Admission{Throttle: fabric.Capacity}
	for cost, want := range map[CUSeconds][2]Admission{
		1200:   {},
		1201:   {delayed, {}},
		7201:   {refused, {}},
		172801: {refused, refused},
	} {
		l := NewLive(sku(2), Rules{Cautious: true}, nil)
		l.Admit(0, Work{Kind: Interactive, Cost: cost})
		early := l.Admit(Timepoint-1, Work{Kind: Interactive})
		got := [2]Admission{l.Admit(Timepoint, Work{Kind: Interactive}), l.Admit(Timepoint, Work{Kind: Background})}
		if got != want || early != (Admission{}) {
			t.Errorf("after %v CU-seconds: got %+v, and %+v before that; want %+v", cost, got, early, want)
		}
	}
}
