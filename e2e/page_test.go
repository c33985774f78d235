package e2e

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html"

	"tensile/internal/testkit"
	"tensile/report/chart"
)

// A page is a run folder as its reader finds it.
type page struct {
	summary, series gjson.Result

	sentences []string // one for each finding of the summary
	tiles     []tile
	tables    []*grid
	charts    []drawn
	text      string // all that a reader sees, the read-outs too
}

type tile struct{ label, text string }

type grid struct {
	title   string
	columns []string
	rows    [][]string
}

type drawn struct {
	name, caption string
	stops         []chart.Stop
}

// execute runs tensile in a folder. It may miss an expectation.
func execute(t *testing.T, dir string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "tensile", args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil && cmd.ProcessState.ExitCode() != 1 {
		t.Fatalf("tensile %q: %v\n%s", args, err, out)
	}
}

func readText(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	testkit.Check(t, err)
	return string(text)
}

func readPage(t *testing.T, dir string) *page {
	t.Helper()
	return parsePage(t, dir, readText(t, dir, "report.html"))
}

// parsePage reads markup in place of the folder's own report.html.
func parsePage(t *testing.T, dir, markup string) *page {
	t.Helper()
	root, err := html.Parse(strings.NewReader(markup))
	testkit.Check(t, err)
	body := elements(root, "body")[0]
	p := &page{
		summary: gjson.Parse(readText(t, dir, "summary.json")),
		series:  gjson.Parse(readText(t, dir, "series.json")),
		text:    textOf(body),
	}
	heading := ""
	byLevel := map[string][]string{}
	for n := range body.Descendants() {
		switch {
		case n.Type != html.ElementNode:
		case levelOf(n) != "":
			byLevel[levelOf(n)] = append(byLevel[levelOf(n)], textOf(n))
		case n.Data == "dt":
			p.tiles = append(p.tiles, tile{label: textOf(n), text: textOf(n.NextSibling)})
		case n.Data == "h2":
			heading = textOf(n)
		case n.Data == "table":
			p.addRows(heading, n)
		case n.Data == "figure":
			p.addChart(t, n)
		}
	}
	for _, finding := range p.summary.Get("findings").Array() {
		level := finding.Get("level").Str
		if len(byLevel[level]) == 0 {
			t.Fatalf("the page lacks %s", finding)
		}
		p.sentences = append(p.sentences, byLevel[level][0])
		byLevel[level] = byLevel[level][1:]
	}
	if more := slices.Concat(slices.Collect(maps.Values(byLevel))...); len(more) > 0 {
		t.Fatalf("the summary lacks %q", more)
	}
	return p
}

// jargon matches raw markup, and the words that only the manual or the code explains.
var jargon = regexp.MustCompile("(?i)`|" +
	`\b(lro|CU-s|timepoints?|floor|logical calls?|imagines|buckets?)\b|\bplatform\s+[^q\s]`)

// checkWords wants a page in plain words.
func (p *page) checkWords(t *testing.T) {
	t.Helper()
	if at := jargon.FindStringIndex(p.text); at != nil {
		t.Errorf("the %s page has jargon: %.80q", p.summary.Get("command"), p.text[at[0]:])
	}
}

// levelOf returns the level of the finding that an element holds, if it holds one.
func levelOf(n *html.Node) string {
	class := attribute(n, "class")
	switch {
	case n.Data == "li":
		return strings.TrimSuffix(attribute(n.Parent, "class"), "s")
	case class == "caveat note":
		return "note"
	case class == "answer", class == "warning", class == "advice":
		return class
	}
	return ""
}

// addRows adds a table, or the rows that were folded away from the last.
func (p *page) addRows(title string, n *html.Node) {
	if n.Parent.Data != "details" {
		p.tables = append(p.tables, &grid{title: title, columns: texts(elements(n, "th"))})
	}
	last := p.tables[len(p.tables)-1]
	for _, row := range elements(n, "tr")[1:] {
		last.rows = append(last.rows, texts(elements(row, "td")))
	}
}

func (p *page) addChart(t *testing.T, n *html.Node) {
	c := drawn{name: strings.TrimPrefix(attribute(n, "id"), "chart-"), caption: textOf(elements(n, "figcaption")[0])}
	testkit.Check(t, json.Unmarshal([]byte(cmp.Or(attribute(n, "data-stops"), "[]")), &c.stops))
	p.charts = append(p.charts, c)
	for _, stop := range c.stops {
		p.text += "\n" + strings.Join(stop.Lines, "\n")
	}
}

func elements(within *html.Node, name string) (found []*html.Node) {
	for n := range within.Descendants() {
		if n.Type == html.ElementNode && n.Data == name {
			found = append(found, n)
		}
	}
	return found
}

func attribute(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func textOf(within *html.Node) string {
	var parts []string
	for n := range within.Descendants() {
		if n.Type == html.TextNode && n.Parent.Data != "script" {
			parts = append(parts, n.Data)
		}
	}
	return strings.Join(parts, " ")
}

func texts(nodes []*html.Node) (all []string) {
	for _, n := range nodes {
		all = append(all, textOf(n))
	}
	return all
}
