package report

import (
	"math"
	"slices"

	"tensile/study/finding"
)

// maxPageBytes is what a page stays under, so that it can be mailed and opens at once.
const maxPageBytes = 2_000_000

// fitted writes the page within maxPageBytes. Its text may take half of that. The figures have the rest, and give
// up first their read-outs and then their drawings, from the last to the first.
func (p *Page) fitted(figures []figure) ([]byte, error) {
	html, err := p.html(figures, math.MaxInt)
	if err != nil || len(html) < maxPageBytes {
		return html, err
	}
	short, characters, err := p.withShortText(figures)
	if err != nil {
		return nil, err
	}
	figures = slices.Clone(figures)
	for {
		html, err = short.html(figures, characters)
		if err != nil || len(html) < maxPageBytes || !lighten(figures) {
			return html, err
		}
	}
}

// withShortText returns a page whose text takes at most half of maxPageBytes, with so many characters of each text.
func (p *Page) withShortText(figures []figure) (short *Page, characters int, err error) {
	const charactersPerRow = 10
	var links []figure
	for _, f := range figures {
		links = append(links, figure{Chart: f.Chart})
	}
	for rows := maxRows; ; rows /= 2 {
		short = p.abridged(rows)
		characters = max(rows*charactersPerRow, len(shortened.Text))
		html, err := short.html(links, characters)
		if err != nil || len(html) <= maxPageBytes/2 || rows == 1 {
			return short, characters, err
		}
	}
}

var shortened = finding.Finding{
	Level: finding.Note,
	Kind:  "shortened",
	Text:  "This page is shortened to stay under 2 MB. summary.json and the charts folder beside it have everything.",
}

// abridged returns the page with at most so many findings, and so many rows of each table.
func (p *Page) abridged(rows int) *Page {
	short := *p
	short.Findings = append(slices.Clone(p.Findings[:min(len(p.Findings), rows)]), shortened)
	short.Tables = nil
	for _, whole := range p.Tables {
		t := *whole
		t.Rows = t.Rows[:min(len(t.Rows), rows)]
		t.Omitted += len(whole.Rows) - len(t.Rows)
		short.Tables = append(short.Tables, &t)
	}
	return &short
}

// lighten takes the last read-out from the figures, or else the last drawing, and reports whether there was one.
func lighten(figures []figure) bool {
	for i, f := range slices.Backward(figures) {
		if f.Stops != "" {
			figures[i].Stops = ""
			return true
		}
	}
	for i, f := range slices.Backward(figures) {
		if f.Drawings != nil {
			figures[i].Drawings = nil
			return true
		}
	}
	return false
}
