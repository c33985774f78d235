package capacity

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tensile/internal/testkit"
)

// replay plays a load on an F2, and returns its history and the readings of its timepoints.
func replay(load *Load, changes ...Change) (*History, []Reading) {
	var readings []Reading
	watch := func(_ int, r *Reading) { readings = append(readings, *r) }
	history := Replay{Rules: f2, Scale: 1, Changes: changes, Watch: watch}.Play(load)
	return history, readings
}

func TestReplayResizeLeavesTheDebt(t *testing.T) {
	_, r := replay(NewLoad(20, slices.Values(interactive(5, 600))), Change{At: Span(10), SKU: sku(8)})
	near(t, "the budget before", r[9].Budget, 60)
	near(t, "the budget after", r[10].Budget, 240)
	near(t, "the carryforward", r[10].Carried, 2400)
	near(t, "the 10-minute percentage", r[10].Percent[0], 50)
}

func TestReplayPauseBillsWhatIsBookedAndDropsWhatComesInIt(t *testing.T) {
	bookings := []Booking{background(0, 3600), {At: 721, Amount: 600}, {At: 722, Amount: 300}}
	h, r := replay(NewLoad(Day, slices.Values(bookings)), Change{At: 6 * time.Hour, Pause: time.Minute})
	near(t, "the bill", h.Paused, 2700)
	near(t, "the use in the pause", r[721].Used, 0)
	near(t, "the use after it", r[722].Used, 30)
}

func TestChangeAfterTheLoadCutsRecoveryShort(t *testing.T) {
	h, _ := replay(NewLoad(1, slices.Values(interactive(5, 600))), Change{At: Span(10), Pause: time.Minute})
	near(t, "the bill", h.Paused, 2400)
	near(t, "throttled timepoints", float64(h.Throttled()), 10)
}

func TestChangesRecurWithTheLoad(t *testing.T) {
	const period = 700 // which does not divide a day
	load := NewLoad(period, slices.Values([]Booking{background(0, 1.5*period*Budget(2))}))
	load.Recurs = true

	h, _ := replay(load)
	if !h.Endless {
		t.Error("an F2 keeps up with half as much again as it supplies")
	}
	h, r := replay(load, Change{At: Span(100), SKU: sku(8)}, Change{At: Span(400), SKU: sku(2)})
	for at, want := range map[int]float64{0: 60, 99: 60, 100: 240, 399: 240, 400: 60} {
		near(t, "the budget", r[at].Budget, want)
	}
	if h.Endless {
		t.Error("the time as an F8 does not count as supply")
	}
	h, _ = replay(load, Change{At: Span(period - 1), Pause: Timepoint})
	if h.Endless {
		t.Error("the debt grows though each period's pause clears it")
	}
	near(t, "the bill of one period", h.Paused, 1.5*period*60*(Day-period+1)/Day)
}

func TestLiveAndReplayFollowAScheduleAlike(t *testing.T) {
	anyChange := rapid.Custom(func(t *rapid.T) Change {
		change := Change{At: time.Duration(rapid.IntRange(1, 3000).Draw(t, "second")) * time.Second}
		if rapid.Bool().Draw(t, "resizes") {
			change.SKU = sku(rapid.SampledFrom([]int{2, 4, 16}).Draw(t, "cu"))
		} else {
			change.Pause = time.Duration(rapid.IntRange(1, 600).Draw(t, "pause")) * time.Second
		}
		return change
	})
	testkit.Property(t, func(t *rapid.T) {
		const timepoints = 150
		changes := rapid.SliceOfN(anyChange, 1, 4).Draw(t, "changes")
		cost := CUSeconds(rapid.IntRange(1, 30_000).Draw(t, "cost"))

		live := NewLive(sku(2), Rules{}, changes)
		var bookings []Booking
		if live.Admit(0, Work{Kind: Interactive, Cost: cost}) == (Admission{}) {
			bookings = interactive(1, cost)
		}
		want := live.Settle(Span(timepoints - 1))

		h, r := replay(NewLoad(timepoints, slices.Values(bookings)), changes...)
		if !alike(r[timepoints-1], want) || h.Paused != live.Paused || h.In != live.In {
			t.Fatalf("the replay gives %+v, and the live capacity %+v", h, live.History)
		}
	})
}
