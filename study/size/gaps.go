package size

import (
	"tensile/analysis"
	"tensile/model/capacity"
)

// A Gap is a long time for which the exports have nothing. It counts from the start of the load.
type Gap struct {
	From  analysis.Seconds `json:"from_seconds"`
	Until analysis.Seconds `json:"until_seconds"`
}

// gaps returns those of at least a day, or a quarter of a shorter period, up to the end of the period.
func (d *Workload) gaps() (gaps []Gap) {
	hasRows := make([]bool, d.timepoints)
	for _, b := range d.bookings[:len(d.exports.Bookings)] {
		hasRows[int(b.At)%d.timepoints] = true
	}
	if d.isSmoothed() {
		for _, p := range d.exports.Series {
			hasRows[(int(p.At)-d.first)%d.timepoints] = true
		}
	}
	shortest := max(min(capacity.Day, d.timepoints/4), capacity.Shortest)
	from := 0
	for at, has := range append(hasRows, true) {
		if !has {
			continue
		}
		if at-from >= shortest {
			gaps = append(gaps, Gap{
				From:  analysis.Seconds(capacity.Span(from)),
				Until: analysis.Seconds(capacity.Span(at)),
			})
		}
		from = at + 1
	}
	return gaps
}
