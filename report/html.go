package report

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"html/template"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"

	"tensile/internal/words"
	"tensile/report/chart"
	"tensile/trace"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed readout.js
	readoutJS string
)

// A figure is a chart as the page holds it.
type figure struct {
	*chart.Chart
	Drawings []drawing // the style shows one of them; none if the page has no room
	Stops    string    // as JSON
}

// File is where the chart is saved, from the page's folder.
func (f figure) File() string { return path.Join(trace.ChartsDir, f.Name+".svg") }

type drawing struct {
	chart.Drawing
	Class string
}

// Markup is the drawing's svg element. gonum/plot has escaped each label in it.
func (d drawing) Markup() template.HTML {
	const start = "<svg"
	_, rest, _ := strings.Cut(string(d.SVG), start)
	return template.HTML(start + rest) //nolint:gosec // see above
}

func newFigure(c *chart.Chart, wide chart.Drawing) (figure, error) {
	f := figure{Chart: c, Drawings: []drawing{{wide, "wide"}, {c.Draw(chart.Narrow), "narrow"}}}
	stops := c.Stops()
	if len(stops) == 0 {
		return f, nil
	}
	text, err := json.Marshal(stops)
	f.Stops = string(text)
	return f, err
}

// html writes the page, with so many characters of each text. It loads nothing, and its policy lets no script
// run but the read-out.
func (p *Page) html(figures []figure, characters int) ([]byte, error) {
	functions := template.FuncMap{
		"plain":     func(text string) string { return words.Plain(words.Clip(text, characters)) },
		"prose":     func(text string) []phrase { return prose(words.Clip(text, characters)) },
		"fold":      fold,
		"cellClass": cellClass,
	}
	layout := template.Must(template.New("page").Funcs(functions).Parse(pageHTML))
	hash := sha256.Sum256([]byte(readoutJS))
	var out bytes.Buffer
	err := layout.Execute(&out, struct {
		*Page
		Figures    []figure
		Style      template.CSS
		Script     template.JS
		ScriptHash string
	}{
		Page:       p,
		Figures:    figures,
		Style:      template.CSS(pageCSS),  //nolint:gosec // it is our own file
		Script:     template.JS(readoutJS), //nolint:gosec // likewise
		ScriptHash: base64.StdEncoding.EncodeToString(hash[:]),
	})
	return out.Bytes(), err
}

// A phrase is a part of a sentence.
type phrase struct {
	Text   string
	IsCode bool
}

// prose parts a sentence at its backticks. One that has no partner is a name's own, and so all of them stay.
func prose(text string) (phrases []phrase) {
	text = words.Plain(text)
	if strings.Count(text, "`")%2 == 1 {
		return []phrase{{Text: text}}
	}
	for i, part := range strings.Split(text, "`") {
		if i%2 == 1 {
			phrases = append(phrases, phrase{Text: part, IsCode: true})
		} else {
			phrases = append(phrases, withFlags(part)...)
		}
	}
	return phrases
}

var flagPattern = regexp.MustCompile(`\B--[a-z]+(-[a-z]+)*`)

// withFlags sets each flag of a text as code, which is not broken across lines.
func withFlags(text string) (phrases []phrase) {
	done := 0
	for _, at := range flagPattern.FindAllStringIndex(text, -1) {
		phrases = append(phrases, phrase{Text: text[done:at[0]]}, phrase{Text: text[at[0]:at[1]], IsCode: true})
		done = at[1]
	}
	return append(phrases, phrase{Text: text[done:]})
}

// A foldedTable is the first rows of a table, which are its worst, and the rest behind a click.
type foldedTable struct {
	Shown, Folded *Table
	Summary       string
}

func fold(t *Table) foldedTable {
	const shown, leastFolded = 10, 5
	if len(t.Rows) < shown+leastFolded {
		return foldedTable{Shown: t}
	}
	return foldedTable{
		Shown:   &Table{Columns: t.Columns, Rows: t.Rows[:shown]},
		Folded:  &Table{Columns: t.Columns, Rows: t.Rows[shown:]},
		Summary: words.Count(len(t.Rows)-shown, "more row"),
	}
}

// cellClass keeps figures and short names, such as those of SKUs, on one line.
func cellClass(column Column, cell string) string {
	const short = 12
	switch {
	case column.IsFigure:
		return "n"
	case utf8.RuneCountInString(cell) <= short:
		return "short"
	}
	return "long"
}
