package once_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"tensile/internal/input"
	"tensile/internal/once"
	"tensile/internal/table"
)

// count returns how many events some tables show, or "ask". A row is a second, a letter for its figures,
// and perhaps a ' for something else in a column that nobody reads. A table that begins with _ is hidden.
func count(overlap table.Overlap, tables ...string) string {
	var parts []once.Part
	var marks []once.Mark
	for i, text := range tables {
		text, hidden := strings.CutPrefix(text, "_")
		part := once.Part{
			Table: &table.Table{Place: input.Place{File: fmt.Sprint(i)}, Hidden: hidden, Resolution: time.Second},
			From:  len(marks),
		}
		for row := range strings.FieldsSeq(text) {
			marks = append(marks,
				once.Mark{At: int64(row[0]-'0') * int64(time.Second), Figures: uint64(row[1]), Rest: uint32(len(row))})
		}
		part.To = len(marks)
		parts = append(parts, part)
	}
	repeats, err := once.Repeats(parts, func(i int) once.Mark { return marks[i] }, overlap)
	if err != nil {
		return "ask"
	}
	n := len(marks)
	for _, isRepeat := range repeats {
		if isRepeat {
			n--
		}
	}
	return fmt.Sprint(n)
}

func TestWhatCountsOnce(t *testing.T) {
	for rule, c := range map[string]struct {
		tables []string
		want   string
	}{
		"equal rows of one table are different events": {[]string{"1a 1a 2a"}, "3"},
		"a copy adds nothing":                          {[]string{"1a 1a 2b", "2b 1a 1a"}, "3"},
		"an earlier state of a log adds nothing":       {[]string{"1a 2a 3a 4a", "1a 2a"}, "4"},
		"nor does it if it comes first":                {[]string{"1a 3a", "1a 2a 3a 4a"}, "4"},
		"overlapping exports are joined":               {[]string{"1a 2b 3c", "3c 4d 5e", "2b 3c 4d"}, "5"},
		"an export may cut an instant in two":          {[]string{"1a 1b 2c 3d", "1b 2c 3d 3e"}, "5"},
		"rows that differ are different events":        {[]string{"1a 2a", "1b 2b"}, "4"},
		"tables that agree only in part are asked":     {[]string{"1a 2b 3c 5x", "1a 2b 4d 5x"}, "ask"},
		"so are rows that differ where nobody reads":   {[]string{"1a 2b", "1a' 2b'"}, "ask"},
		"so is a cut between equal events":             {[]string{"1a 1a 2a", "2a 3a 3a"}, "ask"},
		"a hidden copy adds nothing":                   {[]string{"_1a 2b", "1a 2b 3c"}, "3"},
		"a hidden sheet with rows of its own is asked": {[]string{"1a 2b", "_1a 2b 3c"}, "ask"},
	} {
		if got := count("", c.tables...); got != c.want {
			t.Errorf("%s: got %s, want %s", rule, got, c.want)
		}
	}
}

func TestTheUserSettlesAnOverlap(t *testing.T) {
	tables := []string{"1a 2b 3c 5x", "1a 2b 4d 5x"}
	if got := count(table.Once, tables...) + " " + count(table.Add, tables...); got != "5 8" {
		t.Errorf("got %s", got)
	}
}

func TestTimesAreComparedInTheCoarsestUnitOfAnyTable(t *testing.T) {
	// A spreadsheet has saved a copy of the row without its seconds.
	marks := []once.Mark{{At: int64(75 * time.Second)}, {At: int64(time.Minute)}}
	parts := []once.Part{
		{Table: &table.Table{Resolution: time.Second}, From: 0, To: 1},
		{Table: &table.Table{Resolution: time.Minute}, From: 1, To: 2},
	}
	repeats, err := once.Repeats(parts, func(i int) once.Mark { return marks[i] }, table.Once)
	if err != nil || !slices.Equal(repeats, []bool{false, true}) {
		t.Errorf("got %v, %v", repeats, err)
	}
}
