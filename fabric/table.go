package fabric

import (
	"cmp"
	"embed"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"
)

//go:embed *.tsv
var tables embed.FS

// A row is one line of an embedded table.
type row struct {
	columns, cells []string
}

// rows reads an embedded table. The tables are part of the program, so a fault in one panics.
func rows(file string) iter.Seq[row] {
	return func(yield func(row) bool) {
		var columns []string
		for line := range strings.Lines(string(must(tables.ReadFile(file)))) {
			cells := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
			if columns == nil {
				columns = cells
			} else if !yield(row{columns, cells}) {
				return
			}
		}
	}
}

func (r row) text(column string) string { return r.cells[slices.Index(r.columns, column)] }

// number reads an empty cell as 0.
func (r row) number(column string) int {
	if r.text(column) == "" {
		return 0
	}
	return must(strconv.Atoi(r.text(column)))
}

// duration reads an empty cell as 0.
func (r row) duration(column string) time.Duration {
	return must(time.ParseDuration(cmp.Or(r.text(column), "0")))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic("fabric: embedded table: " + err.Error())
	}
	return value
}

// list reads an empty cell as nil.
func (r row) list(column, separator string) []string {
	if r.text(column) == "" {
		return nil
	}
	return strings.Split(r.text(column), separator)
}

// choose returns what a cell stands for.
func (r row) choose[T any](column string, meanings map[string]T) T {
	meaning, ok := meanings[r.text(column)]
	if !ok {
		panic("fabric: embedded table: " + column + " cannot be " + strconv.Quote(r.text(column)))
	}
	return meaning
}
