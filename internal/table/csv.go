package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"strings"

	"tensile/internal/input"
)

func newCSV(in io.Reader, separator rune) *csv.Reader {
	r := csv.NewReader(in)
	r.Comma = separator
	r.FieldsPerRecord = -1
	r.LazyQuotes = true
	r.ReuseRecord = true
	r.TrimLeadingSpace = separator != '\t'
	return r
}

// separator returns the one under which a header appears among the first rows, or 0.
func (f *file) separator(head []byte) rune {
	const titleRows = 100
	for _, separator := range ",;\t|" {
		r := newCSV(bytes.NewReader(head), separator)
		for range titleRows {
			record, err := r.Read()
			if err != nil {
				break
			}
			if f.headerIn(record) != nil {
				return separator
			}
		}
	}
	return 0
}

// A budget bounds one record, so that an open quote cannot take all of the memory.
type budget struct {
	io.LimitedReader
	last byte // that has been read
}

func (b *budget) Read(p []byte) (int, error) {
	n, err := b.LimitedReader.Read(p)
	if n > 0 {
		b.last = p[n-1]
	}
	return n, err
}

func (f *file) readCSV(in *input.Stream) error {
	head, text := in.Head(), &budget{R: in}
	separator := f.separator(head)
	if separator == 0 {
		return ErrUnrecognised
	}
	g := grid{file: f, place: input.Place{File: f.name}}
	r := newCSV(text, separator)
	// In a plain table, no time tells that an open quote has swallowed rows.
	r.LazyQuotes = !f.isPlain
	for {
		text.N = input.MaxLine
		record, err := r.Read()
		misquoted, isMisquoted := errors.AsType[*csv.ParseError](err)
		next := input.Place{File: f.name, Line: g.place.Line + 1}
		switch {
		case text.N == 0:
			return next.Errorf("the row is longer than the limit of 64 MiB; check its quotes")
		case errors.Is(err, io.EOF) && separator == ',' && g.short > 0 && g.split.Line > 0:
			return g.split.Errorf("the last cell looks like the thousands of the figure before it, since other rows lack it; " +
				"quote that figure, or give every row all of its cells")
		case errors.Is(err, io.EOF) && text.last != '\n' && g.isCutShort():
			return input.Cut(g.place, errors.New("its last row lacks cells"))
		case errors.Is(err, io.EOF):
			return nil
		case isMisquoted:
			return input.Place{File: f.name, Line: misquoted.StartLine}.Errorf(
				`a quote opens here and does not wrap a whole cell; quote all of the cell, and write "" for " in it`)
		case err != nil:
			return input.Cut(next, err)
		}
		g.place.Line, _ = r.FieldPos(0)
		if g.swallowsRows(record, string(separator)) {
			return g.place.Errorf("a quote opens here and swallows the rows after it; close it")
		}
		if err := g.take(record); err != nil {
			return err
		}
	}
}

// swallowsRows reports whether a cell has a line that reads as a row of data.
func (g *grid) swallowsRows(record []string, separator string) bool {
	for _, text := range record {
		_, below, hasLines := strings.Cut(text, "\n")
		if !hasLines || g.header == nil {
			continue
		}
		for line := range strings.Lines(below) {
			if g.isData(strings.Split(line, separator)) {
				return true
			}
		}
	}
	return false
}
