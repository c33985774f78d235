package report

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"html/template"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"tensile/internal/words"
	"tensile/trace"
)

//go:embed page.html
var pageHTML string

// A figure is a chart as the page holds it: an image, in which no label can act as markup.
type figure struct {
	Source template.URL
	Alt    string
}

// Save writes the page, its Markdown and its charts into a run folder.
func (p *Page) Save(folder *trace.Folder, withPNG bool) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	figures := make([]figure, len(p.Charts))
	for i, c := range p.Charts {
		stem := filepath.Join(trace.ChartsDir, c.Name)
		if withPNG {
			group.Go(func() error { return folder.Write(stem+".png", c.PNG()) })
		}
		group.Go(func() error {
			svg := c.SVG()
			figures[i] = figure{
				template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg)),
				c.Title + ". " + c.Alt,
			} //nolint:gosec // base64 holds no markup
			return folder.Write(stem+".svg", svg)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	var html bytes.Buffer
	layout := template.Must(template.New("page").Funcs(template.FuncMap{"plain": words.Plain}).Parse(pageHTML))
	if err := layout.Execute(&html, struct {
		*Page
		Figures []figure
	}{p, figures}); err != nil {
		return err
	}
	if err := folder.Write(trace.MarkdownFile, p.Markdown()); err != nil {
		return err
	}
	return folder.Write(trace.ReportFile, html.Bytes())
}
