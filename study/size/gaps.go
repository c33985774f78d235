package size

import "tensile/analysis"

// gaps returns the long times without rows, up to the end of the period.
func (d *Workload) gaps() []analysis.Gap {
	hasRows := make([]bool, d.timepoints)
	for _, b := range d.bookings[:len(d.exports.Bookings)] {
		hasRows[int(b.At)%d.timepoints] = true
	}
	if d.isSmoothed() {
		for _, p := range d.exports.Series {
			hasRows[(int(p.At)-d.first)%d.timepoints] = true
		}
	}
	return analysis.Gaps(hasRows)
}
