package table

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"tensile/internal/input"
)

// A header is the columns of a table.
type header struct {
	columns []*column
	payload int      // the column that holds an event's data as JSON, or -1
	twins   [][2]int // columns of one name
}

// headerIn returns the header that a record is, or nil.
func (f *file) headerIn(record []string) *header {
	h := new(header)
	for _, text := range record {
		h.columns = append(h.columns, f.column(text))
	}
	named := func(name string) int {
		return slices.IndexFunc(record, func(text string) bool { return strings.EqualFold(text, name) })
	}
	has := func(field Field) bool {
		return slices.ContainsFunc(h.columns, func(c *column) bool { return c.rank > 0 && c.field == field })
	}
	h.payload = named(payloadKey)
	if isEnvelope := h.payload >= 0 && named("type") >= 0; !isEnvelope && !f.Recognises(has) {
		return nil
	}
	first := map[[2]int]int{}
	for i, c := range h.columns {
		name := [2]int{int(c.field), c.rank}
		if twin, seen := first[name]; seen && c.rank > 0 {
			h.twins = append(h.twins, [2]int{twin, i})
		}
		first[name] = i
	}
	return h
}

// A grid reads records that are rows of cells under a header.
type grid struct {
	*file
	*header             // nil until one has been found
	place   input.Place // of the current record
	hidden  bool
	objects *objects // for the payload

	above      []string // the widest record before the header
	abovePlace input.Place
	rows       int // of data
	short      int // rows of data with fewer cells than the header
	endsShort  bool
	split      input.Place // the first row in which a figure may have been cut at its thousands mark
}

func (g *grid) take(record []string) error {
	if g.header == nil {
		return g.seekHeader(record)
	}
	g.fill(record)
	if !g.isPlainlyData(record) {
		switch kind := g.kindOf(record); kind {
		case note:
			return nil
		case notice:
			return g.place.Errorf("Power BI left rows out of this export; filter the table, and export it in parts")
		case data:
			if h := g.headerIn(record); h != nil && len(g.Names) > 0 {
				g.adopt(h) // files have been joined
				return nil
			}
			if g.mayBeTotal(record) {
				g.row.Err = g.place.Errorf("the row has figures but no time or name, as a total has; " +
					"if it is one, remove it or write Total in its first cell, and if not, fill it in")
			}
		}
	}
	g.rows++
	g.endsShort = len(record) < len(g.columns)
	if g.endsShort {
		g.short++
	} else if g.split.Line == 0 && g.maySplitFigure(record) {
		g.split = g.place
	}
	if err := g.checkCells(record); err != nil {
		g.row.Err = err
	}
	return g.visit(&g.row)
}

func (g *grid) seekHeader(record []string) error {
	h := g.headerIn(record)
	if h == nil {
		if len(filled(record)) >= len(filled(g.above)) {
			g.above, g.abovePlace = slices.Clone(record), g.place
		}
		return nil
	}
	g.adopt(h)
	if g.isData(g.above) {
		return g.abovePlace.Errorf("this row of data lies above the header; move the header to the top")
	}
	return nil
}

func (g *grid) adopt(h *header) {
	g.header = h
	g.begin(g.place, g.hidden)
}

// fill makes a record the current row.
func (g *grid) fill(record []string) {
	r := &g.row
	r.reset(g.place.Line)
	for i, c := range g.columns {
		text := cellAt(record, i)
		if c.rank > 0 {
			r.set(cell{text: text, column: c, index: i})
		} else {
			r.Rest += c.rest(xxhash.Sum64String(text))
		}
	}
	if payload := cellAt(record, g.payload); strings.HasPrefix(payload, "{") {
		if g.objects == nil {
			g.objects = newObjects(g.Layout)
		}
		g.objects.reset()
		g.objects.add(g.place.Line, []byte(payload))
		g.objects.parse()
		g.objects.fill(r, 0)
	}
}

func cellAt(record []string, i int) string {
	if i < 0 || i >= len(record) {
		return ""
	}
	return strings.TrimSpace(record[i])
}

func filled(record []string) []string {
	return slices.DeleteFunc(slices.Clone(record), func(text string) bool { return strings.TrimSpace(text) == "" })
}

func (g *grid) checkCells(record []string) error {
	if len(g.Names) > 0 && len(record) > len(g.columns) && len(filled(record[len(g.columns):])) > 0 {
		return g.place.Errorf("the row has %d cells and the header %d; quote any value that holds the separator",
			len(record), len(g.columns))
	}
	for _, twins := range g.twins {
		if cellAt(record, twins[0]) != cellAt(record, twins[1]) {
			header := g.columns[twins[0]].header
			return Ambiguous{g.place.Errorf("two columns are named %s, and they differ; rename one", header)}
		}
	}
	return nil
}

var threeDigits = regexp.MustCompile(`^\d{3}(\.\d+)?$`)

// maySplitFigure reports whether a figure and the cell after it, which is not for a figure, read as 250,000.
func (g *grid) maySplitFigure(record []string) bool {
	last := len(g.columns) - 1
	isFigure := func(c *column) bool { return c.rank > 0 && slices.Contains(g.Figures, c.field) }
	return last > 0 && len(record[last-1]) <= 3 && isFigure(g.columns[last-1]) && !isFigure(g.columns[last]) &&
		threeDigits.MatchString(record[last])
}

// isCutShort reports whether the last row alone lacks cells.
func (g *grid) isCutShort() bool { return g.endsShort && g.short == 1 && g.rows > 1 }

// isPlainlyData is the quick test of the current row: one of its times begins as a figure does.
func (g *grid) isPlainlyData(record []string) bool {
	return len(record) > 1 && slices.ContainsFunc(g.Times, func(f Field) bool {
		text := g.row.Text(f)
		return text != "" && isDigit(rune(text[0]))
	})
}

// isData reports whether a record has a time where the header has one, and is as wide as a row.
func (g *grid) isData(record []string) bool {
	const narrowest = 3
	if len(filled(record)) < min(len(g.columns), narrowest) || strings.HasPrefix(record[0], "#") {
		return false
	}
	for i, c := range g.columns {
		text := cellAt(record, i)
		isTimeColumn := c.rank > 0 && slices.Contains(g.Times, c.field)
		if isTimeColumn && (g.spellingOf(text) != nil || isFigure(text) || dotNetTime.MatchString(text)) {
			return true
		}
	}
	return false
}

// A recordKind is what a record under a header is.
type recordKind int

const (
	data   recordKind = iota // or what must be refused as that
	note                     // an empty row, a remark, a comment or a total
	notice                   // that the export is not whole
)

var (
	totalLabel = regexp.MustCompile(
		`(?i)^\W*((grand |sub)?(totals?|sum)|summe|gesamt(summe|ergebnis)?|totaal|totale|totalt|summa|somme|ergebnis|all)\b`)
	cutNotice  = regexp.MustCompile(`(?i)^exported data (exceeded|limited)|some data may have been omitted`)
	filterNote = regexp.MustCompile(`(?i)^\W*(applied filters|angewendete filter|filtres appliqués|filtros aplicados)`)
	// strayRow is a row with another separator than the file's.
	strayRow = regexp.MustCompile(`[,;\t|][^,;\t|]*\d:\d\d[^,;\t|]*([,;\t|]|$)|^\d.*\d:\d\d`)
)

// kindOf tells a note from data. Whatever has a figure or a time in its place is data, unless it is
// nothing but a total.
func (g *grid) kindOf(record []string) recordKind {
	cells := filled(record)
	isValue := func(c cell) bool { return isFigure(c.text) || g.spellingOf(c.text) != nil }
	switch {
	case g.isPlain && len(cells) > 0:
		return data
	case len(cells) == 0, strings.Trim(strings.Join(cells, ""), "- ") == "", slices.ContainsFunc(cells, g.labelsTotal):
		return note
	case slices.ContainsFunc(g.row.cells, isValue):
		return data
	case cutNotice.MatchString(cells[0]):
		return notice
	case strings.HasPrefix(cells[0], "#"), filterNote.MatchString(cells[0]):
		return note
	case len(cells) == 1 && !strayRow.MatchString(cells[0]):
		return note
	}
	return data
}

// mayBeTotal reports whether the current row has nothing but figures, and none of them for its time. It may as well
// be a row that has lost its other cells.
func (g *grid) mayBeTotal(record []string) bool {
	hasTime := func(f Field) bool { return g.row.Text(f) != "" }
	hasFigure := func(f Field) bool { return isFigure(g.row.Text(f)) }
	isText := func(text string) bool { return !isFigure(strings.TrimSpace(text)) }
	return slices.ContainsFunc(g.Figures, hasFigure) && !slices.ContainsFunc(g.Times, hasTime) &&
		!slices.ContainsFunc(filled(record), isText)
}

// labelsTotal reports whether a cell makes the current row a total: it is a word for one, and all
// other known cells are figures. An item may be called "Total sales", so a longer label counts only
// in the place of a time.
func (g *grid) labelsTotal(label string) bool {
	label = strings.TrimSpace(label)
	word := totalLabel.FindString(label)
	isLabel := func(f Field) bool { return g.row.Text(f) == label }
	hasTime := func(f Field) bool { return g.row.Text(f) != "" && !isLabel(f) }
	isOtherText := func(c cell) bool { return c.text != "" && c.text != label && !isFigure(c.text) }
	return word != "" && (word == strings.TrimRight(label, ": ") || slices.ContainsFunc(g.Times, isLabel)) &&
		!slices.ContainsFunc(g.Times, hasTime) && !slices.ContainsFunc(g.row.cells, isOtherText)
}
