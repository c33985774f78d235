package capacity

import (
	"cmp"
	"slices"
)

// A Demand is what smoothed work asks of a capacity in one timepoint, whatever its size.
type Demand struct {
	Used  CUSeconds
	Ahead [3]CUSeconds // booked within each horizon
}

// Booked is all that is still to be smoothed, which a pause would bill.
func (d *Demand) Booked() CUSeconds { return d.Ahead[len(Horizons)-1] }

// Room is the most that a capacity with this budget can carry into the timepoint and not be throttled.
// It is negative if the demand alone throttles it.
func (d *Demand) Room(budget CUSeconds) CUSeconds {
	room := CUSeconds(Horizons[0])*budget*full/100 - d.Ahead[0]
	for i := 1; i < len(Horizons); i++ {
		if r := CUSeconds(Horizons[i])*budget*full/100 - d.Ahead[i]; r < room {
			room = r
		}
	}
	return room
}

// Timepoints is the length of the load, or of its period.
func (l *Load) Timepoints() int { return len(l.slots) }

// Demands fills out with the demands of a recurring load from a timepoint on, on a capacity that is empty
// until then. Large interactive operations are smoothed over the shortest time, the one reading that does
// not depend on the SKU.
func (l *Load) Demands(scale float64, from int, out []Demand) {
	const boundless = 1 << 30 // CU, so that nothing is carried
	p := Replay{CU: boundless, Cautious: true, Standing: l.Standing * CUSeconds(scale), Scale: scale, Foresee: true}
	c := New(p.Rules)
	addForesight := p.foresight(l)
	at := Wrap(from, len(l.slots))
	next, _ := slices.BinarySearchFunc(l.others, at, func(b Booking, at int) int { return cmp.Compare(int(b.At), at) })

	var r Reading
	for i := range out {
		next = p.book(c, l, at, next)
		c.Step(&r)
		addForesight(at, &r)
		out[i].Used = r.Used
		for h, horizon := range Horizons {
			out[i].Ahead[h] = CUSeconds(r.Percent[h]/100*float64(horizon)) * r.Budget
		}
		if at++; at == len(l.slots) {
			at, next = 0, 0
		}
	}
}

// Wrap brings a timepoint or an hour, which may be negative, into a period.
func Wrap(at, period int) int { return (at%period + period) % period }
