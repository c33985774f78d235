// Package once decides which rows show the same event, for exports and recordings alike.
//
//   - Rows that differ are different events.
//   - Equal rows with an id are one event, wherever they stand. A Set finds those.
//   - Equal rows with no id are different events within one table.
//   - Across tables they are one event if the tables agree for as long as they overlap: a copy, an
//     earlier state of a growing log, or exports of overlapping times. Repeats finds those.
//   - Otherwise nothing tells, and the user is asked.
package once

import (
	"cmp"
	"slices"

	"tensile/internal/input"
	"tensile/internal/table"
)

// A Set holds digests of rows that have an id.
type Set map[uint64]struct{}

// Add reports whether a digest is new.
func (s Set) Add(digest uint64) bool {
	before := len(s)
	s[digest] = struct{}{}
	return len(s) > before
}

// A Mark is what a row with no id is known by.
type Mark struct {
	At      int64  // in Unix nanoseconds
	Figures uint64 // a digest of what every table of the kind has, as coarsely as a copy may round it
	Digits  uint64 // and of the same in full, if that is finer
	Names   uint32 // and of the known columns that a table may lack, such as who or what it was
	Rest    uint32 // and of the columns that nobody reads; 0 if there are none
}

// A Part is the rows of one table, which have the indexes from From up to To.
type Part struct {
	*table.Table
	From, To int
	Columns  uint64 // the set of those behind Names
	// IsSettled says that the reader has merged this table with all others that are settled, by their ids.
	IsSettled bool
}

// Repeats returns, by index, which rows show an event that an earlier table has shown. It returns
// nil if there is only one table.
func Repeats(parts []Part, mark func(i int) Mark, overlap table.Overlap) ([]bool, error) {
	parts = slices.DeleteFunc(slices.Clone(parts), func(p Part) bool { return p.From == p.To })
	// Hidden tables go last, so that any row of theirs that is no repeat is one that no other table has.
	slices.SortStableFunc(parts, func(a, b Part) int { return cmp.Compare(rank(a), rank(b)) })
	var repeats []bool
	hasUnsettled := slices.ContainsFunc(parts, func(p Part) bool { return !p.IsSettled })
	if len(parts) > 1 && overlap != table.Add && hasUnsettled {
		m := newMerge(parts, mark)
		for _, group := range m.groups() {
			if err := m.compare(group, overlap); err != nil {
				return nil, err
			}
		}
		repeats = m.repeats
	}
	for _, p := range parts {
		if p.Hidden && (repeats == nil || slices.Contains(repeats[p.From:p.To], false)) {
			return nil, HiddenRows(p.Place)
		}
	}
	return repeats, nil
}

func rank(p Part) int {
	switch {
	case p.Hidden:
		return 2
	case p.IsSettled:
		return 0
	}
	return 1
}

// HiddenRows is the error of a hidden sheet that is no copy.
func HiddenRows(sheet input.Place) error {
	return sheet.Errorf("this hidden sheet has rows that no other has; unhide it to count them, or delete it")
}
