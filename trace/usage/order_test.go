package usage

import (
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tensile/internal/testkit"
	"tensile/model/capacity"
)

func TestBookingsOfOneTimepointKeepTheirOrder(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		var got []capacity.Booking
		for i, at := range rapid.SliceOf(rapid.Int32()).Draw(t, "timepoints") {
			got = append(got, capacity.Booking{At: at, Item: int32(i)})
		}
		want := slices.SortedStableFunc(slices.Values(got), func(a, b capacity.Booking) int { return cmp.Compare(a.At, b.At) })
		sortByTime(got)
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
