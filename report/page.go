// Package report presents a summary: as terminal text, one HTML file with its charts, Markdown and
// JUnit. It computes nothing, so a saved summary always gives the same report.
package report

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"tensile/analysis"
	"tensile/internal/words"
	"tensile/report/chart"
	"tensile/study"
	"tensile/study/explain"
	"tensile/study/finding"
	"tensile/study/reopen"
	"tensile/study/run"
	"tensile/study/serve"
	"tensile/study/size"
	"tensile/study/tune"
)

// A Page is a report before it is given a format.
type Page struct {
	Title, Subtitle string
	Findings        []finding.Finding
	Expectations    []analysis.Expectation
	Tiles           []Tile
	Charts          []chart.Chart
	Tables          []*Table
}

// A Tile is a headline figure.
type Tile struct {
	Label, Value, Note string
}

// New lays out the report of a summary.
func New(summary study.Summary) *Page {
	head := summary.Heading()
	p := &Page{
		Title:    head.Name,
		Subtitle: fmt.Sprintf("tensile %s · %s figures · seed %d · %s UTC", head.Command, head.Source.Label(), head.Seed, head.Began.UTC().Format(time.DateTime)),
		Findings: head.Findings, Expectations: head.Expectations,
	}
	switch s := summary.(type) {
	case *run.Summary:
		p.addPlay(s)
	case *tune.Summary:
		p.addTuning(s)
	case *size.Summary:
		p.addSizing(s)
	case *explain.Summary:
		p.addExplanation(s)
	case *serve.Summary:
		p.addServed(s)
	case *reopen.Comparison:
		p.addComparison(s)
	}
	if len(head.Expectations) > 0 {
		t := p.table(expectationsTitle, "Expect", "Wanted", "Got", "Result")
		for _, e := range head.Expectations {
			t.Add(e.Name, e.Wanted, e.Got, verdict(e.Met))
		}
	}
	p.Tables = slices.DeleteFunc(p.Tables, func(t *Table) bool { return len(t.Rows) == 0 })
	return p
}

const expectationsTitle = "Expectations"

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "missed"
}

func (p *Page) tile(label, value, note string) { p.Tiles = append(p.Tiles, Tile{label, value, note}) }

// chart adds a chart, unless it has no panel.
func (p *Page) chart(c chart.Chart) {
	if len(c.Panels) > 0 {
		p.Charts = append(p.Charts, c)
	}
}

func (p *Page) table(title string, header ...string) *Table {
	p.Tables = append(p.Tables, &Table{Title: title, Header: header, Most: maxRows})
	return p.Tables[len(p.Tables)-1]
}

// maxRows is the most rows of a table on a page. summary.json has them all.
const maxRows = 200

// A Table is rows of text.
type Table struct {
	Title   string
	Header  []string
	Rows    [][]string
	Most    int // rows that are kept; 0 keeps all
	Omitted int
	Brief   bool // it is part of the answer, and shows in the terminal too
}

// Add adds a row.
func (t *Table) Add(cells ...string) {
	if t.Most > 0 && len(t.Rows) == t.Most {
		t.Omitted++
		return
	}
	for i, cell := range cells {
		cells[i] = words.Plain(cell)
	}
	t.Rows = append(t.Rows, cells)
}

func (t *Table) brief() *Table {
	t.Brief = true
	return t
}

var figurePattern = regexp.MustCompile(`^(under )?\$?\d[\d,.]*(%|[a-z]{1,2}( \d+[a-z])?)?$|^$|^never$`)

// NumericColumns says which columns hold only figures, and so line up on the right.
func (t *Table) NumericColumns() []bool {
	numeric := make([]bool, len(t.Header))
	for i := 1; i < len(numeric); i++ {
		numeric[i] = !slices.ContainsFunc(t.Rows, func(row []string) bool { return !figurePattern.MatchString(row[i]) })
	}
	return numeric
}

// Caption says how many rows were left out, if any were.
func (t *Table) Caption() string {
	if t.Omitted == 0 {
		return ""
	}
	return "summary.json has " + words.Count(t.Omitted, "more row") + "."
}

func seconds(s analysis.Seconds) float64 { return s.Duration().Seconds() }

func spell(seconds float64) string { return words.Minutes(seconds / time.Minute.Seconds()) }
