package table

import (
	"maps"
	"slices"
	"time"

	"tensile/internal/input"
	"tensile/internal/words"
)

// A sequence follows the local times of one column in the order of their rows, to find where clocks
// went back.
type sequence struct {
	last time.Time
	// Each pair holds the steps forwards, and then those backwards.
	steps [2]int
	leaps [2]int // steps that are too long to be rows that were written a little late
	turns [2]int // the line after the first leap that the end of summer time would explain
	skip  int    // and after the first that its start would
}

func (t *Table) sequence(f Field) *sequence {
	if t.clocks[f] == nil {
		t.clocks[f] = new(sequence)
	}
	return t.clocks[f]
}

func (s *sequence) add(t time.Time, line int) {
	const leap = 5 * time.Minute
	last, step := s.last, t.Sub(s.last)
	s.last = t
	if last.IsZero() || step == 0 {
		return
	}
	way := 0
	if step < 0 {
		way = 1
	}
	s.steps[way]++
	if step.Abs() < leap {
		return
	}
	s.leaps[way]++
	isAnHour := step.Abs() >= time.Hour && step.Abs() < time.Hour+leap
	if s.skip == 0 && isAnHour && maySkip(t) && max(t.Hour(), last.Hour())-min(t.Hour(), last.Hour()) == 2 {
		s.skip = line
	}
	if s.turns[way] == 0 && step.Abs() <= time.Hour && mayRepeat(t) && mayRepeat(last) {
		s.turns[way] = line
	}
}

// mayRepeat reports whether a local time is one that Europe, North America, Australia or New Zealand
// has twice.
func mayRepeat(t time.Time) bool {
	_, month, day := t.Date()
	isLast := month == time.October && day >= 25
	isFirst := (month == time.November || month == time.April) && day <= 7
	return t.Weekday() == time.Sunday && (isLast || isFirst) && 1 <= t.Hour() && t.Hour() <= 3
}

// maySkip reports whether a local time lies next to an hour that one of those regions leaves out.
func maySkip(t time.Time) bool {
	_, month, day := t.Date()
	isInMarch := month == time.March && (day >= 25 || 8 <= day && day <= 14)
	isInTheSouth := month == time.September && day >= 24 || month == time.October && day <= 7
	return t.Weekday() == time.Sunday && (isInMarch || isInTheSouth) && t.Hour() <= 4
}

func (s *sequence) isNewestFirst() bool { return s.steps[1] > s.steps[0] }

// turn returns the line at which times that are otherwise in order run the other way, or 0, and how
// many such leaps there are.
func (s *sequence) turn() (line, leaps int) {
	against := 1
	if s.isNewestFirst() {
		against = 0
	}
	return s.turns[against], s.leaps[against]
}

// checkClockChanges fails if times of no known zone move as they do when summer time begins or ends.
func (f *file) checkClockChanges() error {
	const mostInOrder = 10 // leaps; a table with more has no order to run against
	for _, t := range f.tables {
		for _, field := range slices.Sorted(maps.Keys(t.clocks)) {
			s := t.clocks[field]
			line, leaps := s.turn()
			what := "runs backwards here, as it does when summer time ends"
			if line == 0 {
				line, leaps = s.skip, s.leaps[0]+s.leaps[1]
				what = "leaps by an hour here, as it does when summer time begins"
			}
			if line > 0 && leaps <= mostInOrder {
				return Ambiguous{input.Place{File: t.Place.File, Line: line}.Errorf("the time %s; "+
					"pass --zone with its zone, as in Europe/Berlin, or --zone UTC if its clock never changes", what)}
			}
		}
	}
	return nil
}

// inZone returns the instant at which the clocks of the conventions' zone showed a local time.
func (r *Row) inZone(f Field, local time.Time) (time.Time, error) {
	zone := r.file.Zone
	var instants []time.Time
	for _, near := range []time.Duration{-wholeDay, wholeDay} {
		_, east := local.Add(near).In(zone).Zone()
		t := local.Add(-time.Duration(east) * time.Second).UTC()
		if _, then := t.In(zone).Zone(); then == east && !slices.ContainsFunc(instants, t.Equal) {
			instants = append(instants, t)
		}
	}
	switch len(instants) {
	case 0:
		return time.Time{}, Ambiguous{r.Errorf(f, "%s was skipped in %s when summer time began; "+
			"pass the right --zone", words.Quote(r.Text(f)), zone)}
	case 1:
		return instants[0], nil
	}
	around := r.around(f, local)
	line, leaps := around.turn()
	switch {
	case line == 0 || leaps > 1:
		return time.Time{}, Ambiguous{r.Errorf(f,
			"%s came twice in %s, and the order of the rows does not tell which this is; "+
				"write its offset, as in +01:00", words.Quote(r.Text(f)), zone)}
	case (r.Place.Line >= line) != around.isNewestFirst():
		return instants[1], nil
	}
	return instants[0], nil
}

// A fold is one column of one table, on a night on which an hour came twice.
type fold struct {
	table int
	field Field
	day   int64
}

// around returns the sequence of a column's times within a day of one that came twice.
func (r *Row) around(f Field, local time.Time) *sequence {
	file := r.file
	key := fold{len(file.tables), f, local.Truncate(wholeDay).Unix()}
	if file.folds[key] != nil {
		return file.folds[key]
	}
	s := new(sequence)
	file.survey(file.again, func(other *Row) bool {
		other.file.orders = file.orders
		t, _, err := other.written(f)
		if err == nil && len(other.file.tables) == key.table && t.Sub(local).Abs() < wholeDay {
			s.add(t, other.Place.Line)
		}
		return len(other.file.tables) > key.table
	})
	if file.folds == nil {
		file.folds = map[fold]*sequence{}
	}
	file.folds[key] = s
	return s
}
