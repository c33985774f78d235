package table

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"tensile/internal/input"
	"tensile/internal/words"
)

// A Row is one record. It is valid until the next.
type Row struct {
	Place input.Place
	Table *Table
	Err   error  // why the record could not be read, if it could not
	Raw   string // the line of JSON that Err is about
	// Rest digests the cells of the columns that the layout does not know. It is 0 if all are empty.
	Rest uint64

	cells []cell // by field
	file  *file
	// isNumeric asks a workbook whether a cell holds a number. It is nil for other files.
	isNumeric func(index int) bool
}

// A cell is the value of one field.
type cell struct {
	text    string
	column  *column // nil if the row lacks the field
	index   int     // in its record
	isTyped bool    // it is a number of JSON's, not text
}

// Has reports whether the row has a column for the field, even an empty one.
func (r *Row) Has(f Field) bool { return r.cells[f].column != nil }

// Text returns a cell.
func (r *Row) Text(f Field) string { return r.cells[f].text }

// Errorf reports a fault in a cell.
func (r *Row) Errorf(f Field, format string, args ...any) error {
	header := r.file.Names[f][0]
	if c := r.cells[f].column; c != nil {
		header = words.Clip(c.header, 60)
	}
	message := fmt.Sprintf(format, args...)
	if !utf8.ValidString(r.Text(f)) {
		message += ". The file is not in UTF-8 but in another encoding, such as Windows-1252; save it as CSV UTF-8"
	}
	return r.Place.Errorf("%s: %s", header, message)
}

// set fills a field, unless the row has it under a likelier header.
func (r *Row) set(c cell) {
	if held := r.cells[c.column.field].column; held == nil || c.column.rank <= held.rank {
		c.text = strings.TrimSpace(c.text)
		r.cells[c.column.field] = c
	}
}

func (r *Row) reset(line int) {
	clear(r.cells)
	r.Place.Line = line
	r.Err, r.Raw = nil, ""
	r.Rest = 0
}

// A column is what a header stands for.
type column struct {
	header string // as the file spells it
	field  Field
	rank   int // of the header among those of its field, from 1; 0 if the layout does not know it
	zone   headerZone
	salt   uint64 // odd, and the same for every spelling of the header
}

// rest returns what a cell of an unknown column adds to Row.Rest.
func (c *column) rest(digest uint64) uint64 { return c.salt * (digest - emptyDigest) }

var emptyDigest = xxhash.Sum64(nil)

// Key reduces a header to what identifies it.
func Key(header string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '%' {
			return unicode.ToLower(r)
		}
		return -1
	}, header)
}

// qualifier is what Power BI and Eventhouse put around a column's name: Table[Name], data.name, Sum of Name.
var qualifier = regexp.MustCompile(`(?i)^(?:[^\[\]]+\[|data[._]|(?:sum of|summe von|somme de|suma de) )`)

// headers finds the column of a header, and remembers it.
type headers struct {
	names [][]string
	known map[string]*column
}

func newHeaders(l *Layout) headers { return headers{l.Names, map[string]*column{}} }

func (h *headers) column(header string) *column {
	const mostKnown = 10_000
	if c := h.known[header]; c != nil {
		return c
	}
	header = strings.Clone(header)
	key := Key(header)
	c := &column{header: strings.TrimSpace(header), salt: xxhash.Sum64String(key) | 1}
	if len(h.known) < mostKnown {
		h.known[header] = c
	}
	name, zone := cutZone(c.header)
	c.zone = zone
	c.zone.isZoned = zone.isZoned || strings.HasSuffix(key, "utc")
	// Log Analytics writes TimeGenerated [UTC], or TimeGenerated [Local Time].
	zoneless := strings.TrimSuffix(strings.TrimSuffix(key, "utc"), "localtime")
	c.field, c.rank = h.find(key, Key(qualifier.ReplaceAllString(header, "")), zoneless)
	if c.rank == 0 && name != c.header {
		c.field, c.rank = h.find(Key(name), Key(qualifier.ReplaceAllString(name, "")))
		if c.rank > 0 {
			c.rank += len(h.names[c.field]) // it may stand beside the same times in UTC
		}
	}
	return c
}

// find returns the field of the first key that has one, and the key's rank. That is 0 if none has.
func (h *headers) find(keys ...string) (Field, int) {
	for _, key := range keys {
		for field, names := range h.names {
			if i := slices.Index(names, key); i >= 0 {
				return Field(field), i + 1
			}
		}
	}
	return 0, 0
}
