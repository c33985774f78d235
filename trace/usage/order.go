package usage

import (
	"cmp"
	"slices"

	"tensile/model/capacity"
)

// sortByTime puts bookings in time order, and keeps the order of those in one timepoint. There can be tens of
// millions, so it is a radix sort: by the lower half of each timepoint's bits, and then by the upper.
func sortByTime(bookings []capacity.Booking) {
	if slices.IsSortedFunc(bookings, func(a, b capacity.Booking) int { return cmp.Compare(a.At, b.At) }) {
		return
	}
	const sign = 1 << 15
	scratch := make([]capacity.Booking, len(bookings))
	deal(bookings, scratch, func(at int32) uint16 { return uint16(at) })
	deal(scratch, bookings, func(at int32) uint16 { return uint16(at>>16) ^ sign })
}

// deal copies bookings in the order of a digit of their timepoints.
func deal(from, to []capacity.Booking, digit func(at int32) uint16) {
	next := make([]int32, 1<<16+1) // the place of the next booking with each digit
	for i := range from {
		next[int(digit(from[i].At))+1]++
	}
	for d := range 1 << 16 {
		next[d+1] += next[d]
	}
	for i := range from {
		place := &next[digit(from[i].At)]
		to[*place] = from[i]
		*place++
	}
}
