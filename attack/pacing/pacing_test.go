package pacing_test

import (
	"slices"
	"testing"
	"time"

	"tensile/attack/pacing"
)

// wantSlots takes a slot at each of the times asked, in seconds, and compares the slots given.
func wantSlots(t *testing.T, p pacing.Pacer, asked, want []int) {
	t.Helper()
	var got []int
	for _, second := range asked {
		slot := p.Peek(time.Duration(second) * time.Second)
		p.Take(slot)
		got = append(got, int(slot/time.Second))
	}
	if !slices.Equal(got, want) {
		t.Errorf("asked at %v: got slots at %v, want %v", asked, got, want)
	}
}

func TestZeroPacerHoldsNothingBack(t *testing.T) {
	wantSlots(t, pacing.Pacer{}, []int{0, 0, 0, 7}, []int{0, 0, 0, 7})
}

func TestEvenPaceKeepsRequestsAnIntervalApart(t *testing.T) {
	wantSlots(t, pacing.Even(10*time.Second), []int{0, 0, 0, 25}, []int{0, 10, 20, 30})
}

func TestIdleTimeIsNotSavedUp(t *testing.T) {
	wantSlots(t, pacing.Even(10*time.Second), []int{0, 95, 95}, []int{0, 95, 105})
	wantSlots(t, pacing.Burst(2, time.Minute), []int{0, 100, 100, 100}, []int{0, 100, 100, 160})
}

func TestBurstGoesAtOnceInEachPeriod(t *testing.T) {
	wantSlots(t, pacing.Burst(2, time.Minute), []int{0, 0, 0, 0, 0}, []int{0, 0, 60, 60, 120})
}

func TestPeriodBeginsWithItsFirstRequest(t *testing.T) {
	wantSlots(t, pacing.Burst(2, time.Minute), []int{15, 40, 40}, []int{15, 40, 75})
}

func TestPeekTakesNoSlot(t *testing.T) {
	p := pacing.Even(10 * time.Second)
	p.Peek(0)
	wantSlots(t, p, []int{0, 0}, []int{0, 10})
}
