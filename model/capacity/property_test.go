package capacity

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tensile/internal/testkit"
)

const spanOfLoads = 200

func anyBookings(t *rapid.T) []Booking {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Booking {
		b := Booking{
			At:         rapid.Int32Range(0, spanOfLoads-1).Draw(t, "at"),
			Background: rapid.Bool().Draw(t, "background"),
			Amount:     CUSeconds(rapid.IntRange(1, 5000).Draw(t, "amount")),
		}
		if b.Background {
			b.Amount *= 20
		}
		b.Length = rapid.SampledFrom([]int16{0, 0, 1, 10, 20, 121, Day}).Draw(t, "length")
		return b
	}), 1, 12).Draw(t, "bookings")
}

// plainly plays bookings by the letter of the rules, for so many timepoints.
func plainly(cu, timepoints int, bookings []Booking) (readings []Reading) {
	budget, smoothed := Budget(cu), make([]CUSeconds, timepoints+2*Day)
	var carried CUSeconds
	for now := range timepoints {
		for _, b := range bookings {
			n := int(b.Length)
			if n == 0 && b.Background {
				n = Day
			} else if n == 0 {
				n = min(max(int(math.Ceil(float64(b.Amount/budget))), 10), 128)
			}
			for i := 0; int(b.At) == now && i < n; i++ {
				smoothed[now+i] += b.Amount / CUSeconds(n)
			}
		}
		r, sum := Reading{Used: smoothed[now], Carried: carried}, carried
		for i, share := range smoothed[now : now+Day] {
			sum += share
			if i == 19 || i == 119 || i == Day-1 {
				h := slices.Index(Horizons[:], i+1)
				r.Percent[h] = float64(100 * sum / budget / CUSeconds(i+1))
				if r.Percent[h] > 100+1e-6 {
					r.Stage = Stage(h + 1)
				}
			}
		}
		readings, carried = append(readings, r), max(carried+smoothed[now]-budget, 0)
	}
	return readings
}

func alike(a, b Reading) bool {
	gap := math.Abs(float64(a.Used-b.Used)) + math.Abs(float64(a.Carried-b.Carried))
	for i := range a.Percent {
		gap += math.Abs(a.Percent[i] - b.Percent[i])
	}
	return gap < 1e-5 && a.Stage == b.Stage
}

func TestFastModelEqualsThePlainOneAndLosesNothing(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		const timepoints = spanOfLoads + Day + 1
		bookings, cu := anyBookings(t), rapid.SampledFrom([]int{2, 4, 16}).Draw(t, "cu")
		want, load := plainly(cu, timepoints, bookings), NewLoad(timepoints, slices.Values(bookings))
		var used CUSeconds
		Replay{CU: cu, Scale: 1, Watch: func(at int, got *Reading) {
			used += got.Used
			if !alike(*got, want[at]) {
				t.Fatalf("timepoint %d: got %+v, want %+v", at, *got, want[at])
			}
		}}.Play(load)
		if math.Abs(float64(used-load.Total)) > 1e-5 {
			t.Fatalf("%v CU-seconds were booked and %v used", load.Total, used)
		}
	})
}

func TestCoastingThroughBurndownChangesNoFigure(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		bookings := anyBookings(t)
		play := func(timepoints int) *History {
			return Replay{Rules: f2, Scale: 1}.Play(NewLoad(timepoints, slices.Values(bookings)))
		}
		got, want := play(spanOfLoads), play(10*Day)
		hasSamePeak := got.Throttled() == 0 || alike(got.Peak, want.Peak)
		if !slices.Equal(got.In[1:], want.In[1:]) || got.Longest != want.Longest || !hasSamePeak {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

func TestSteadyStateIsWhatManyRepeatsComeTo(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		const repeats = 8
		bookings, period := anyBookings(t), rapid.SampledFrom([]int{Day / 3, Day, 2 * Day}).Draw(t, "period")
		var all []Booking
		for n := range repeats {
			for _, b := range bookings {
				b.At += int32(n * period)
				all = append(all, b)
			}
		}
		var want []Reading
		keep := func(_ int, r *Reading) { want = append(want, *r) }
		Replay{CU: 8, Scale: 1, Watch: keep}.Play(NewLoad(repeats*period, slices.Values(all)))
		load := NewLoad(period, slices.Values(bookings))
		load.Recurs = true
		Replay{CU: 8, Scale: 1, Watch: func(at int, got *Reading) {
			if last := want[(repeats-1)*period+at]; load.Mean() <= got.Budget && !alike(*got, last) {
				t.Fatalf("timepoint %d: got %+v, want %+v", at, *got, last)
			}
		}}.Play(load)
	})
}
