package usage

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"tensile/internal/once"
	"tensile/internal/table"
	"tensile/internal/words"
	"tensile/model/capacity"
)

// addPoint reads one timepoint. Summary events count in CU-milliseconds and percent; FUAM counts
// in fractions of the budget.
func (r *Reader) addPoint(row *table.Row, of format) error {
	var errs []error
	read := func(f table.Field, unit float64) capacity.CUSeconds {
		x, err := amount(row, f, unit)
		errs = append(errs, err)
		return x
	}
	var p Point
	when := windowStart
	percent := 1.0
	if of == summary {
		p.Budget = read(baseCU, capacity.Timepoint.Seconds())
		p.Used = read(cuMillis, 1e-3)
		p.Background = read(backgroundMillis, 1e-3)
	} else {
		when = timepoint
		percent = 100
		p.Budget = read(budget, 1)
		p.Background = read(backgroundShare, float64(p.Budget))
		p.Used = p.Background + read(interactiveShare, float64(p.Budget))
	}
	for i, f := range []table.Field{percent10m, percent60m, percent24h} {
		p.Percent[i] = float64(read(f, percent))
		r.Throttled = r.Throttled || p.Percent[i] > 100
	}
	t, err := timeIn(row, when, of)
	err = cmp.Or(err, cmp.Or(errs...))
	if err != nil {
		return err
	}
	if len(r.points) == MaxOperations/10 {
		return row.Place.Errorf("the exports hold more than the limit of %s timepoints; size a shorter time",
			words.Number(len(r.points)))
	}
	p.At = timepointOf(t)
	p.IsRated = row.Has(percent10m) && row.Has(percent60m) && row.Has(percent24h)
	key := pointKey{at: p.At}
	if r.Capacity == All {
		key.capacity = strings.Clone(strings.ToLower(row.Text(capacityID)))
	}
	switch earlier, seen := r.points[key]; {
	case seen && !p.agrees(earlier):
		return row.Errorf(when, "%s has come before with other figures. "+
			"If summer time ended then, pass --zone, as in Europe/Berlin; "+
			"if the times have lost their seconds, save them in full; "+
			"otherwise keep the later export only", words.Quote(row.Text(when)))
	case seen:
		r.Repeats++
	case row.Table.Hidden:
		return once.HiddenRows(row.Table.Place)
	default:
		r.points[key] = p
	}
	return nil
}

type pointKey struct {
	capacity string
	at       int32
}

// agrees reports whether two rows show the same use, to the hundredth of a percent that Power BI shows.
func (p Point) agrees(q Point) bool {
	const shown = 2e-4
	return math.Abs(float64(p.Used-q.Used)) <= shown*float64(p.Budget) && p.Budget == q.Budget
}

// CU is the size of the capacity at the time, or 0 if that is not known.
func (p Point) CU() int { return int(math.Round(float64(p.Budget / capacity.Budget(1)))) }

// closeSeries puts the timepoints in order, adds up those of several capacities, and mends the series.
func (r *Reader) closeSeries() {
	var series []Point
	byTime := func(a, b pointKey) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.capacity, b.capacity)) }
	for _, key := range slices.SortedFunc(maps.Keys(r.points), byTime) {
		p := r.points[key]
		if n := len(series); n > 0 && series[n-1].At == p.At {
			series[n-1] = Point{
				At:         p.At,
				Used:       series[n-1].Used + p.Used,
				Background: series[n-1].Background + p.Background,
			}
		} else {
			series = append(series, p)
		}
	}
	for i, p := range series {
		if billsPause(series, i) {
			r.Pauses++
			continue
		}
		r.fillUpTo(p)
		r.Series = append(r.Series, p)
		if p.CU() > 0 {
			r.SKU = fmt.Sprint("F", p.CU())
		}
	}
}

// billsPause reports whether a timepoint holds all future use at once. Background use is smoothed
// over a day, so nothing else makes it tower over both neighbours.
func billsPause(series []Point, i int) bool {
	const towers = 10
	p := series[i]
	return i > 0 && p.Background > p.Budget && p.Background > towers*series[i-1].Background &&
		(i+1 == len(series) || p.Background > towers*series[i+1].Background)
}

// fillUpTo fills a short gap in the series, where events were lost, with the lower of its two sides.
// A longer gap is a capacity that was idle or paused.
func (r *Reader) fillUpTo(next Point) {
	const mostLost = 4
	if len(r.Series) == 0 {
		return
	}
	last := r.Series[len(r.Series)-1]
	for at := last.At + 1; at < next.At && next.At-last.At <= mostLost+1; at++ {
		r.Series = append(r.Series, Point{
			At:         at,
			Used:       min(last.Used, next.Used),
			Background: min(last.Background, next.Background),
		})
		r.Filled++
	}
}
