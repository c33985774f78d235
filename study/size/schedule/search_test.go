package schedule_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tensile/internal/testkit"
	"tensile/model/capacity"
	"tensile/model/pricing"
	"tensile/study/size/schedule"
)

var levels = []int{2, 4, 8}

func problemOf(hours int, bookings []capacity.Booking) schedule.Problem {
	p := schedule.Problem{Scale: 1, Hours: hours, Levels: levels, Runs: make([]bool, hours*schedule.Hour)}
	p.Load = capacity.NewLoad(len(p.Runs), slices.Values(bookings))
	p.Load.Recurs = true
	for _, b := range bookings {
		p.Runs[b.At] = true
	}
	return p
}

// steadily books so many CU of work in each timepoint of some hours.
func steadily(from, until int, cu float64, isBackground bool) (bookings []capacity.Booking) {
	for at := from * schedule.Hour; at < until*schedule.Hour; at++ {
		amount := capacity.CUSeconds(cu) * capacity.Budget(1)
		bookings = append(bookings, capacity.Booking{At: int32(at), Amount: amount, Background: isBackground})
	}
	return bookings
}

func cheapest(p schedule.Problem) schedule.Schedule {
	return schedule.NewTable(p).Cheapest(make([]int, p.Hours))
}

// supplyCost is in CU-hours, with the best reservation.
func supplyCost(s schedule.Schedule) (cost float64) {
	reserved := pricing.BestReservation(s)
	for _, cu := range s {
		cost += pricing.HourlyCUs(cu, reserved)
	}
	return cost
}

// replayedCost is infinite for a schedule that breaks a rule.
func replayedCost(p schedule.Problem, s schedule.Schedule) float64 {
	changes := 0
	for h, cu := range s {
		if cu != s[capacity.Wrap(h-1, len(s))] {
			changes++
		}
		if changes > schedule.MaxChanges || cu == 0 && slices.Contains(p.Runs[h*schedule.Hour:][:schedule.Hour], true) {
			return math.Inf(1)
		}
	}
	replay := capacity.Replay{CU: s.Levels().First(), Scale: 1}
	replay.Changes = s.Levels().Changes(len(p.Runs))
	h := replay.Play(p.Load)
	if h.Throttled() > 0 || h.Endless {
		return math.Inf(1)
	}
	return supplyCost(s) + float64(h.Paused)/3600
}

func bruteForce(p schedule.Problem) float64 {
	best := math.Inf(1)
	s := make(schedule.Schedule, p.Hours)
	var try func(h int)
	try = func(h int) {
		if h == p.Hours {
			if supplyCost(s) < best {
				best = min(best, replayedCost(p, s))
			}
			return
		}
		for _, s[h] = range append(slices.Clone(levels), 0) {
			try(h + 1)
		}
	}
	try(0)
	return best
}

// A cycle of five hours has few enough schedules to replay them all.
func TestTheSearchEqualsBruteForce(t *testing.T) {
	const hours = 5
	testkit.Property(t, func(t *rapid.T) {
		var bookings []capacity.Booking
		for range rapid.IntRange(1, 3).Draw(t, "spells") {
			from := rapid.IntRange(0, hours-1).Draw(t, "from")
			until := rapid.IntRange(from+1, min(from+2, hours)).Draw(t, "until")
			cu := float64(rapid.IntRange(1, 70).Draw(t, "tenths of a CU")) / 10.01
			spell := steadily(from, until, cu, rapid.Bool().Draw(t, "background"))
			bookings = append(bookings, spell[:len(spell)-rapid.IntRange(0, 100).Draw(t, "ends early")]...)
		}
		p := problemOf(hours, bookings)
		want, got := bruteForce(p), math.Inf(1)
		found := cheapest(p)
		if found != nil {
			got = replayedCost(p, found)
		}
		if got != want && math.Abs(got-want) > 1e-3 {
			t.Fatalf("%v costs %v CU-hours, and the best %v", found, got, want)
		}
	})
}

func expect(t *testing.T, got schedule.Schedule, want capacity.Levels) {
	t.Helper()
	for i := range want {
		want[i].At *= schedule.Hour
	}
	if !slices.Equal(got.Levels(), want) {
		t.Errorf("got %v", got)
	}
}

func TestAMarginWidensAPeakOnBothSides(t *testing.T) {
	p := problemOf(schedule.Daily, append(steadily(0, 24, 1, false), steadily(9, 11, 6, false)[:200]...))
	expect(t, cheapest(p), capacity.Levels{{At: 0, CU: 2}, {At: 9, CU: 8}, {At: 11, CU: 2}})
	p.Margin = schedule.Hour / 2
	expect(t, cheapest(p), capacity.Levels{{At: 0, CU: 2}, {At: 8, CU: 8}, {At: 12, CU: 2}})
}

func TestADayHasAtMostFourChanges(t *testing.T) {
	bookings := steadily(0, 24, 1, false)
	for _, h := range []int{3, 5, 15} {
		bookings = append(bookings, steadily(h, h+1, 6, false)[:100]...)
	}
	expect(t, cheapest(problemOf(schedule.Daily, bookings)),
		capacity.Levels{{At: 0, CU: 2}, {At: 3, CU: 8}, {At: 6, CU: 2}, {At: 15, CU: 8}, {At: 16, CU: 2}})
}

func TestAScheduleHoldsInEveryCycle(t *testing.T) {
	p := problemOf(2*schedule.Daily, append(steadily(0, 48, 1, false), steadily(33, 34, 6, false)[:100]...))
	p.Hours = schedule.Daily
	expect(t, cheapest(p), capacity.Levels{{At: 0, CU: 2}, {At: 9, CU: 8}, {At: 10, CU: 2}})
}

func TestNoPauseFallsOnWorkThatRuns(t *testing.T) {
	p := problemOf(schedule.Daily, steadily(9, 10, 1, false))
	p.Runs[7*schedule.Hour] = true
	p.Runs[8*schedule.Hour] = true
	expect(t, cheapest(p), capacity.Levels{{At: 0, CU: 0}, {At: 7, CU: 2}, {At: 10, CU: 0}})
	p.Runs = nil
	expect(t, cheapest(p), capacity.Levels{{At: 0, CU: 2}})
}

func TestAPeakIsOneOffOnlyIfAnotherCycleShowsItsHoursCalm(t *testing.T) {
	strained := make([]bool, 2*schedule.Weekly)
	for _, h := range []int{9, 33, schedule.Weekly + 10} {
		strained[h] = true
	}
	got := schedule.OneOffs(strained, strained, schedule.Weekly, func(int) bool { return true })
	if slices.Index(got, true) != 32 || slices.Contains(got[35:], true) {
		t.Errorf("got the hours from %d", slices.Index(got, true))
	}
	if schedule.OneOffs(strained, strained, schedule.Weekly, func(h int) bool { return h < schedule.Weekly+24 }) != nil {
		t.Error("a peak on a weekday that was seen once passed for a one-off")
	}
}
