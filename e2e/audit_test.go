package e2e

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"tensile/internal/words"
)

// A place is a part of a page that states figures.
type place string

const (
	inSentences place = "sentences" // with the captions of charts
	inTiles     place = "tiles"
	inTables    place = "tables"
	inCharts    place = "charts"
)

// A fact is a figure of summary.json, which each place must state alike.
type fact struct {
	figure
	topic string
}

// An audit holds a page to its summary. Whatever it looks for and does not find is a fault too.
type audit struct {
	*page
	faults   []string
	compared map[string][]place // by topic
}

func (a *audit) fault(format string, args ...any) {
	a.faults = append(a.faults, fmt.Sprintf(format, args...))
}

// field returns a field that must be there.
func (a *audit) field(of gjson.Result, path string) gjson.Result {
	value := of.Get(path)
	if !value.Exists() {
		a.fault("the summary has no %s", path)
	}
	return value
}

// fact reads a figure. Its topic is the name of its field, which tells its unit too.
func (a *audit) fact(of gjson.Result, path string) fact {
	f := fact{value: a.field(of, path).Float(), topic: path}
	switch {
	case strings.Contains(path, "cu_seconds"):
	case strings.Contains(path, "seconds"):
		f.unit = seconds
	case strings.Contains(path, "minutes"):
		f.unit = seconds
		f.value *= 60
	case strings.Contains(path, "percent"):
		f.unit = percent
	case strings.Contains(path, "cost"):
		f.unit = dollars
	}
	return f
}

func (a *audit) facts(of gjson.Result, paths ...string) (all []fact) {
	for _, path := range paths {
		all = append(all, a.fact(of, path))
	}
	return all
}

// lacking returns the facts that have no figure of their own among those given.
func lacking(figures []figure, facts []fact) (lacked []fact) {
	figures = slices.Clone(figures)
	for _, f := range facts {
		if i := slices.IndexFunc(figures, f.matches); i >= 0 {
			figures = slices.Delete(figures, i, i+1)
		} else {
			lacked = append(lacked, f)
		}
	}
	return lacked
}

// compare checks that the figures from one spot of a place state the facts.
func (a *audit) compare(in place, spot string, figures []figure, facts ...fact) {
	for _, f := range facts {
		a.compared[f.topic] = append(a.compared[f.topic], in)
	}
	for _, f := range lacking(figures, facts) {
		a.fault("%s: %s has %v, and the summary's %s is %v", in, spot, figures, f.topic, f.figure)
	}
}

// said returns the sentences of a kind.
func (a *audit) said(kind string) (sentences []string) {
	for i, finding := range a.summary.Get("findings").Array() {
		if finding.Get("kind").Str == kind {
			sentences = append(sentences, a.sentences[i])
		}
	}
	return sentences
}

// sentence checks that one sentence of a kind states all of the facts.
func (a *audit) sentence(kind string, facts ...fact) {
	sentences := a.said(kind)
	if len(sentences) == 0 {
		a.fault("%s: none is of the kind %s", inSentences, kind)
		return
	}
	nearest := slices.MinFunc(sentences, func(x, y string) int {
		return len(lacking(figuresIn(x), facts)) - len(lacking(figuresIn(y), facts))
	})
	a.compare(inSentences, fmt.Sprintf("%q", nearest), figuresIn(nearest), facts...)
}

func named(pattern, name string) bool {
	return regexp.MustCompile("^(?:" + pattern + ")").MatchString(name)
}

// tile checks a tile's value against the first fact, and its note against the others.
func (a *audit) tile(label string, value fact, note ...fact) {
	i := slices.IndexFunc(a.tiles, func(t tile) bool { return named(label, t.label) })
	if i < 0 {
		a.fault("%s: none is labelled %s", inTiles, label)
		return
	}
	figures := figuresIn(a.tiles[i].text)
	first := min(len(figures), 1)
	a.compare(inTiles, label, figures[:first], value)
	a.compare(inTiles, label, figures[first:], note...)
}

// table returns the table of a title. It has no rows if it is not there.
func (a *audit) table(title string) *grid {
	i := slices.IndexFunc(a.tables, func(t *grid) bool { return named(title, t.title) })
	if i < 0 {
		a.fault("%s: none has the title %s", inTables, title)
		return &grid{}
	}
	return a.tables[i]
}

// column returns the figures under a title, in the rows given.
func (a *audit) column(t *grid, title string, rows ...[]string) (figures []figure) {
	i := slices.IndexFunc(t.columns, func(column string) bool { return named("(?:"+title+")$", column) })
	if i < 0 {
		a.fault("%s: %q has no column %s", inTables, t.title, title)
		return nil
	}
	for _, row := range rows {
		figures = append(figures, figuresIn(row[i])...)
	}
	return figures
}

// sum checks what a column adds up to.
func (a *audit) sum(t *grid, title string, want fact) {
	a.compare(inTables, "the sum of "+t.title+", "+title, []figure{total(a.column(t, title, t.rows...))}, want)
}

// A cell is a column's title, and the field of the summary that it shows.
type cell struct{ column, path string }

// row checks the n-th row of a table against a part of the summary.
func (a *audit) row(t *grid, n int, of gjson.Result, cells []cell) {
	if n < 0 || n >= len(t.rows) {
		a.fault("%s: %q lacks a row for %.80s", inTables, t.title, of.Get("@ugly"))
		return
	}
	for _, c := range cells {
		spot := fmt.Sprintf("%s, %s of %s", t.title, c.column, t.rows[n][0])
		a.compare(inTables, spot, a.column(t, c.column, t.rows[n]), a.fact(of, c.path))
	}
}

// rowOf finds the row whose first cell is a name, with any remark in parentheses.
func (t *grid) rowOf(name string) int {
	name = words.Plain(name)
	return slices.IndexFunc(t.rows, func(row []string) bool {
		return row[0] == name || strings.HasPrefix(row[0], name+" (")
	})
}

// chart returns the chart of a name. It has no stops if it is not there.
func (a *audit) chart(name string) drawn {
	i := slices.IndexFunc(a.charts, func(c drawn) bool { return c.name == name })
	if i < 0 {
		a.fault("%s: none is named %s", inCharts, name)
		return drawn{name: name}
	}
	return a.charts[i]
}

func (a *audit) caption(c drawn, facts ...fact) {
	a.compare(inSentences, fmt.Sprintf("%q", c.caption), figuresIn(c.caption), facts...)
}

// plotted checks one figure that was taken from a chart's read-out.
func (a *audit) plotted(c drawn, got figure, want fact) {
	a.compare(inCharts, c.name, []figure{got}, want)
}

// where keeps the stops at a place, and there the lines of a panel. Both are patterns.
func (c drawn) where(at, panel string) drawn {
	isAt := regexp.MustCompile(at)
	isPanel := regexp.MustCompile(panel)
	kept := drawn{name: c.name + " " + at + " " + panel}
	for _, stop := range c.stops {
		if isAt.MatchString(stop.Lines[0]) {
			lines := slices.DeleteFunc(slices.Clone(stop.Lines[1:]), func(s string) bool { return !isPanel.MatchString(s) })
			stop.Lines = append([]string{stop.Lines[0]}, lines...)
			kept.stops = append(kept.stops, stop)
		}
	}
	return kept
}

// panel keeps the lines of the panel whose title begins with a name.
func (c drawn) panel(name string) drawn {
	return c.where("", "^"+regexp.QuoteMeta(words.Plain(name))+`(:| \()`)
}

// values returns what is read out for the marks of a label, from left to right. Of a range, it takes the top.
func (c drawn) values(label string) (figures []figure) {
	mark := regexp.MustCompile(`[:;] (?:` + label + `) ?(?:[^;:]* to )?#?(\d[^;:]*)`)
	for _, stop := range c.stops {
		for _, m := range mark.FindAllStringSubmatch(strings.Join(stop.Lines[1:], ";"), -1) {
			figures = append(figures, figuresIn(m[1])[0])
		}
	}
	return figures
}

// reaches returns the first place at which a mark is as high as given, or else a figure that matches nothing.
func (c drawn) reaches(label string, height float64) figure {
	for i, stop := range c.stops {
		if highest(drawn{stops: c.stops[i : i+1]}.values(label), plain).value >= height {
			return figuresIn(stop.Lines[0])[0]
		}
	}
	return figure{value: math.Inf(1)}
}
