package report

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"tensile/fabric"
	"tensile/internal/testkit"
	"tensile/report/chart"
	"tensile/study"
	"tensile/study/finding"
	"tensile/study/incident"
	"tensile/trace"
)

// saved saves a page, and returns its HTML, which must be under 2 MB.
func saved(t *testing.T, p *Page, folder *trace.Folder) string {
	t.Helper()
	testkit.Check(t, p.Save(folder, false))
	html, err := os.ReadFile(folder.Path(trace.ReportFile))
	testkit.Check(t, err)
	if len(html) >= 2_000_000 {
		t.Errorf("the page has %d bytes", len(html))
	}
	return string(html)
}

func TestLongNamesLeaveAPageWhole(t *testing.T) {
	long := strings.Repeat("<é&'", 500)
	var export strings.Builder
	export.WriteString("end,kind,cu_seconds,workspace,item\n")
	for i := range 600 {
		fmt.Fprintf(&export, "2026-03-02T%02d:%02d:00Z,interactive,200,%d%s,%[3]d%[4]s\n", i/60, i%60, i%7, long)
	}
	file := testkit.File(t, "long.csv", export.String())
	options := incident.Options{SKU: fabric.SKU{Name: "F2", CU: 2}}
	result, err := incident.Explain(t.Context(), []string{file}, study.Setup{Out: t.TempDir()}, options)
	testkit.Check(t, err)
	if html := saved(t, New(result.Summary), result.Folder); strings.Contains(html, shortened.Text) {
		t.Error("the page was shortened")
	}
}

// crowded returns a page with so many charts that are as full as charts get, and so many findings and rows of a text.
func crowded(charts, rows int, text string) *Page {
	p := &Page{Title: text, Description: text}
	p.Findings.Say(finding.Answer, "answer", "The answer.")
	table := p.table(text, labels(slices.Repeat([]string{text}, 13)...))
	for range rows {
		p.Findings.Say(finding.Detail, "detail", "%s", text)
		table.Add(slices.Repeat([]string{text}, 13)...)
	}
	var boxes []chart.Box
	for x := range 360 {
		boxes = append(boxes, chart.Box{Left: float64(x), Right: float64(x + 1), Top: float64(x%17 + 1)})
	}
	panel := chart.Panel{Title: text, Marks: slices.Repeat([]chart.Mark{chart.Bars(text, chart.Blue, boxes)}, 8)}
	for i := range charts {
		p.chart(chart.Chart{Name: fmt.Sprint("c", i), Title: text, Alt: text, Panels: []chart.Panel{panel}})
	}
	return p
}

func TestAPageStaysUnderTwoMegabytes(t *testing.T) {
	for name, c := range map[string]struct {
		page       *Page
		has, lacks []string
	}{
		"the last read-outs go first": {
			page:  crowded(4, 1, strings.Repeat("name ", 12)),
			has:   []string{`id="chart-c0" data-stops`, `id="chart-c3">`},
			lacks: []string{`href="charts/`},
		},
		"then the last charts": {
			page:  crowded(6, 1, "name"),
			has:   []string{`id="chart-c0">`, `href="charts/c5.svg"`},
			lacks: []string{`data-stops="`},
		},
		"text leaves room for charts": {
			page: crowded(2, 300, strings.Repeat(`"`, 300)),
			has:  []string{`id="chart-c0"`, `id="chart-c1"`, "more rows."},
		},
	} {
		t.Run(name, func(t *testing.T) {
			html := saved(t, c.page, &trace.Folder{Dir: t.TempDir()})
			for _, want := range append(c.has, "The answer.", shortened.Text) {
				if !strings.Contains(html, want) {
					t.Errorf("the page lacks %s", want)
				}
			}
			for _, unwanted := range c.lacks {
				if strings.Contains(html, unwanted) {
					t.Errorf("the page has %s", unwanted)
				}
			}
		})
	}
}
