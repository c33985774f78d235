package agenda_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"tensile/internal/agenda"
)

func TestQueueIsFirstInFirstOutAsItGrowsAndShrinks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var queue agenda.Queue[int]
	pushed, popped := 0, 0
	for range 200 {
		for range random.IntN(300) {
			queue.Push(pushed)
			pushed++
		}
		for range random.IntN(queue.Len() + 1) {
			if last := *queue.At(queue.Len() - 1); last != pushed-1 {
				t.Fatalf("the last value is %d, want %d", last, pushed-1)
			}
			if got := queue.Pop(); got != popped {
				t.Fatalf("popped %d, want %d", got, popped)
			}
			popped++
		}
	}
}

func TestTimersLeaveByTimeAndThenInTheOrderInWhichTheyCame(t *testing.T) {
	type timer struct {
		at time.Duration
		n  int
	}
	random := rand.New(rand.NewPCG(1, 1))
	var queue agenda.TimerQueue[int]
	var want []timer
	for n := range 20_000 {
		isFilling := n/500%2 == 0
		if len(want) == 0 || isFilling == (random.IntN(4) > 0) {
			// Few distinct times make many ties.
			at := time.Duration(n/100 + random.IntN(8) - 10)
			queue.Add(at, n)
			place := len(want)
			for place > 0 && want[place-1].at > at {
				place--
			}
			want = slices.Insert(want, place, timer{at, n})
			continue
		}
		first := want[0]
		want = want[1:]
		if at, ok := queue.First(); !ok || at != first.at || !queue.HasDue(at) || queue.HasDue(at-1) {
			t.Fatalf("the first is due at %d, want %d", at, first.at)
		}
		if at, value := queue.Take(); (timer{at, value}) != first {
			t.Fatalf("took %d at %d, want %+v", value, at, first)
		}
		if _, ok := queue.First(); ok != (len(want) > 0) || queue.Len() != len(want) {
			t.Fatalf("%d are left, want %d", queue.Len(), len(want))
		}
	}
}
