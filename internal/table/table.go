// Package table reads rows as people and their tools save them: CSV with any usual separator, JSON
// lines, a JSON array or a workbook, with titles, totals and empty rows around the data. Columns are
// found by name. A figure or date that could be read two ways is settled by the rest of the file, or
// else refused.
package table

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"tensile/internal/input"
	"tensile/internal/words"
)

// A Field is one column that a reader knows, by its index in the Layout.
type Field int

// A Layout is what a reader looks for.
type Layout struct {
	// Names holds the headers of each field, the likeliest first, in lower-case letters, digits and %.
	Names [][]string
	// Times are the fields of which every row of data has one.
	Times []Field
	// Recognises reports whether a header has the fields that make it one.
	Recognises func(has func(Field) bool) bool
}

// ErrUnrecognised means that a file has no table of the layout.
var ErrUnrecognised = errors.New("no table of a known layout")

// Ambiguous is the error of a value that could be read two ways.
type Ambiguous struct{ error }

func (a Ambiguous) Unwrap() error { return a.error }

// A Row is one record. It is valid until the next.
type Row struct {
	Place input.Place
	Err   error  // why the record could not be read, if it could not
	Raw   string // the line of JSON that Err is about

	cells []string
	rank  []int // of the header that each field was found under, from 1; 0 if it is absent
	file  *file
}

// Has reports whether the row has a column for the field, even an empty one.
func (r *Row) Has(f Field) bool { return r.rank[f] > 0 }

// Text returns a cell.
func (r *Row) Text(f Field) string { return r.cells[f] }

// Errorf reports a fault in a cell.
func (r *Row) Errorf(f Field, format string, args ...any) error {
	return r.Place.Errorf("%s: %s", r.file.header(f, r.rank[f]), fmt.Sprintf(format, args...))
}

// A file is one table that is being read.
type file struct {
	*Layout
	*Conventions
	name    string
	known   map[string]match // by header, as the file spells it
	spelt   map[match]string
	isTyped bool // its figures have a decimal point whatever the locale
	comma   bool // commas part its cells
	decimal byte
	order   DateOrder
	row     Row
	visit   func(*Row) error
}

// A match is the field that a header stands for. Its rank is 0 if there is none.
type match struct {
	field Field
	rank  int
}

// Read shows visit each row of a stream, and stops at its first error.
func (l *Layout) Read(in *input.Stream, conventions *Conventions, visit func(*Row) error) error {
	f := &file{Layout: l, Conventions: conventions, name: in.File, known: map[string]match{}, spelt: map[match]string{}, visit: visit}
	f.row = Row{Place: input.Place{File: in.File}, cells: make([]string, len(l.Names)), rank: make([]int, len(l.Names)), file: f}
	switch head := in.Head(); {
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return f.readWorkbook(in)
	case bytes.HasPrefix(head, []byte("{")):
		return f.readJSONLines(in)
	case jsonArray.Match(head[:min(len(head), 100)]):
		return f.readJSONArray(in)
	default:
		return f.readCSV(in)
	}
}

var jsonArray = regexp.MustCompile(`^\[\s*\{`)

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
var qualifier = regexp.MustCompile(`(?i)^(?:[^\[\]]+\[|data[._]|sum of )`)

func (f *file) match(header string) match {
	const mostKnown = 10_000
	m, known := f.known[header]
	if known {
		return m
	}
	for _, key := range []string{Key(qualifier.ReplaceAllString(header, "")), Key(header)} {
		for field, names := range f.Names {
			if i := slices.Index(names, key); i >= 0 {
				m = match{Field(field), i + 1}
			}
		}
	}
	if header = strings.Clone(header); len(f.known) < mostKnown {
		f.known[header], f.spelt[m] = m, header
	}
	return m
}

func (f *file) header(field Field, rank int) string {
	if rank == 0 {
		return f.Names[field][0]
	}
	return words.Clip(strings.TrimSpace(f.spelt[match{field, rank}]), 60)
}

// set fills a field, unless the row has it under a likelier header.
func (r *Row) set(m match, text string) {
	if m.rank > 0 && (r.rank[m.field] == 0 || m.rank <= r.rank[m.field]) {
		r.cells[m.field], r.rank[m.field] = strings.TrimSpace(text), m.rank
	}
}

func (r *Row) reset(line int) {
	clear(r.cells)
	clear(r.rank)
	r.Place.Line, r.Err = line, nil
	r.Raw = ""
}
