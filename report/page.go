// Package report presents a summary: as terminal text, one HTML file with its charts, Markdown and
// JUnit. It computes nothing, so a saved summary always gives the same report.
package report

import (
	"fmt"
	"slices"
	"time"

	"tensile/analysis"
	"tensile/internal/words"
	"tensile/report/chart"
	"tensile/study"
	"tensile/study/explain"
	"tensile/study/finding"
	"tensile/study/incident"
	"tensile/study/proxy"
	"tensile/study/reopen"
	"tensile/study/run"
	"tensile/study/serve"
	"tensile/study/size"
	"tensile/study/tune"
)

// A Page is a report before it is given a format.
type Page struct {
	Title, Subtitle string
	Description     string
	Findings        finding.List
	Expectations    []analysis.Expectation
	Tiles           []Tile
	Charts          []chart.Chart
	Tables          []*Table
	Properties      []Property
}

// A Property is a figure for a pipeline to keep.
type Property struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

// A Tile is a headline figure.
type Tile struct {
	Label, Value, Note string
}

// New lays out the report of a summary.
func New(summary study.Summary) *Page {
	head := summary.Heading()
	p := &Page{
		Title:        head.Name,
		Description:  head.Description,
		Subtitle:     subtitle(summary),
		Findings:     head.Findings,
		Expectations: head.Expectations,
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
	case *incident.Summary:
		p.addIncidents(s)
	case *serve.Summary:
		p.addServed(s)
	case *proxy.Summary:
		p.addProxied(s)
	case *reopen.Comparison:
		p.addComparison(s)
	}
	if len(head.Expectations) > 0 {
		t := p.table("Expectations", labels("Expect", "Wanted", "Got", "Result"))
		t.Verdict = true
		for _, e := range head.Expectations {
			t.Add(e.Label(), e.Wanted, e.Outcome(), outcome(e))
		}
	}
	p.Tables = slices.DeleteFunc(p.Tables, func(t *Table) bool { return len(t.Rows) == 0 })
	return p
}

// subtitle says which command made a page, what its figures are, and when it was made.
func subtitle(summary study.Summary) string {
	head := summary.Heading()
	figures := head.Source.Label() + " figures"
	switch s := summary.(type) {
	case *run.Summary, *tune.Summary:
		figures += fmt.Sprint(" · random seed ", head.Seed)
	case *size.Summary:
		figures = "estimated figures"
	case *incident.Summary:
		figures = "from a capacity's exports" // each sentence says whether Fabric recorded it
	case *reopen.Comparison:
		figures = words.Count(len(s.Runs), "run") // each has its own seed and source
	}
	return fmt.Sprintf("tensile %s · %s · made %s UTC", head.Command, figures, head.Began.UTC().Format(time.DateTime))
}

// outcome is the word for how an expectation fared.
func outcome(e analysis.Expectation) string {
	if e.Untested {
		return "not tested"
	}
	return verdict(e.Met)
}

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

func (p *Page) table(title string, groups ...[]Column) *Table {
	p.Tables = append(p.Tables, &Table{Title: title, Columns: slices.Concat(groups...), Most: maxRows})
	return p.Tables[len(p.Tables)-1]
}

// maxRows is the most rows of a table on a page. summary.json has them all.
const maxRows = 200

// A Table is rows of text.
type Table struct {
	Title      string
	About      string // explains the terms in its columns
	Columns    []Column
	Rows       [][]string
	Most       int // rows that are kept; 0 keeps all
	Omitted    int
	Prominence Prominence
	Verdict    bool // it holds the expectations, which a pipeline's summary page shows too
}

// A Prominence says where a table is shown. Each takes in those before it.
type Prominence uint8

// The prominences.
const (
	BelowCharts Prominence = iota
	AboveCharts            // and on a pipeline's summary page, and with --verbose
	InTerminal             // the table is the answer
)

// Leads reports whether the table comes before the charts.
func (t *Table) Leads() bool { return t.Prominence >= AboveCharts }

// A Column says what the cells under it are.
type Column struct {
	Title    string
	IsFigure bool // its cells line up on the right
}

// labels returns columns of text.
func labels(titles ...string) []Column { return columns(titles, false) }

// figures returns columns of counts, shares, times or prices.
func figures(titles ...string) []Column { return columns(titles, true) }

func columns(titles []string, isFigure bool) (all []Column) {
	for _, title := range titles {
		all = append(all, Column{Title: title, IsFigure: isFigure})
	}
	return all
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

func (t *Table) shown(where Prominence) *Table {
	t.Prominence = where
	return t
}

func (t *Table) about(text string) *Table {
	t.About = text
	return t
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
