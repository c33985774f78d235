package size

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"tensile/fabric"
	"tensile/internal/testkit"
	"tensile/model/capacity"
	"tensile/trace/usage"
)

// randomSizer has a day in which each workspace has a batch and a rush, and perhaps a Spark job.
func randomSizer(t *testing.T, r *rand.Rand, workspaces int) (*sizer, fabric.SKU) {
	t.Helper()
	var exports usage.Usage
	for w := range int32(workspaces) {
		exports.Items = append(exports.Items, usage.Item{Workspace: fmt.Sprint("Team ", w)})
		at := midnight + r.Int32N(capacity.Day)
		exports.Bookings = append(exports.Bookings,
			capacity.Booking{At: at, Item: w, Amount: capacity.CUSeconds(r.IntN(600_000)), Background: true})
		from, amount := midnight+1000+r.Int32N(300), capacity.CUSeconds(r.IntN(900))
		for i := range r.Int32N(120) {
			exports.Bookings = append(exports.Bookings, capacity.Booking{At: from + i, Item: w, Amount: amount})
		}
		if workspaces < 10 && r.IntN(2) == 0 {
			work := capacity.Work{VCores: 8 + r.IntN(120), Runs: capacity.Span(40)}
			exports.Jobs = append(exports.Jobs, usage.Job{Start: capacity.Span(midnight + 1300 + int(w)), Item: w, Work: work})
		}
	}
	d, err := NewWorkload(&exports, new(Planned), daily)
	testkit.Check(t, err)
	s := &sizer{Workload: d, Price: 1, Headroom: 0.2, whole: d.load(nil, true), mostCU: math.MaxInt}
	s.needs = d.needsOf(nil, true, s.mostCU)
	return s, *s.smallestFor(part{load: s.whole, needs: s.needs})
}

// splitCU is the size of the split over fixed SKUs, or else of the fixed SKU.
func splitCU(t *testing.T, s *sizer, fixed fabric.SKU) int {
	t.Helper()
	o, _ := s.newSplitter(fixed).alwaysOn()
	if o == nil {
		return fixed.CU
	}
	return o.Reserved
}

func TestASplitEqualsABruteForceSearch(t *testing.T) {
	splits := 0
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		n := 2 + r.IntN(4)
		s, fixed := randomSizer(t, r, n)
		least := make([]int, 1<<n) // for each set of workspaces, over any number of capacities
		for set := 1; set < len(least); set++ {
			var p part
			s.fill(&p, func(b *capacity.Booking) bool { return set>>b.Item&1 == 1 }, false)
			least[set] = s.smallestFor(p).CU
			for some := (set - 1) & set; some > 0; some = (some - 1) & set {
				least[set] = min(least[set], least[some]+least[set^some])
			}
		}
		want := least[len(least)-1]
		if got := splitCU(t, s, fixed); got != want {
			t.Errorf("seed %d: got %d CU, want %d", seed, got, want)
		}
		if want < fixed.CU {
			splits++
		}
	}
	if splits < 8 {
		t.Errorf("only %d loads gain by a split", splits)
	}
}

func TestManyWorkspacesSplitWithLittleToSpare(t *testing.T) {
	s, fixed := randomSizer(t, rand.New(rand.NewPCG(1, 0)), 600)
	got := splitCU(t, s, fixed)
	smaller := fabric.SKU{CU: got * 95 / 100}
	if got == fixed.CU || s.holds(smaller, s.whole) {
		t.Errorf("got %d CU beside %s, and one capacity of %d would hold", got, fixed, smaller.CU)
	}
}
