package analysis

import "tensile/model/capacity"

// A Gap is a long time for which the exports have nothing. It counts from their start.
type Gap struct {
	From  Seconds `json:"from_seconds"`
	Until Seconds `json:"until_seconds"`
}

// Gaps returns those of at least a day, or a quarter of a shorter time, given which timepoints have rows.
func Gaps(hasRows []bool) (gaps []Gap) {
	shortest := max(min(capacity.Day, len(hasRows)/4), capacity.Shortest)
	from := 0
	for at := range len(hasRows) + 1 {
		if at < len(hasRows) && !hasRows[at] {
			continue
		}
		if at-from >= shortest {
			gaps = append(gaps, Gap{From: Seconds(capacity.Span(from)), Until: Seconds(capacity.Span(at))})
		}
		from = at + 1
	}
	return gaps
}
