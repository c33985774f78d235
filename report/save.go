package report

import (
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"tensile/report/chart"
	"tensile/trace"
)

// Save writes the page, its Markdown and its charts into a run folder.
func (p *Page) Save(folder *trace.Folder, withPNG bool) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	figures := make([]figure, len(p.Charts))
	for i := range p.Charts {
		c := &p.Charts[i]
		stem := filepath.Join(trace.ChartsDir, c.Name)
		if withPNG {
			group.Go(func() error { return folder.Write(stem+".png", c.PNG()) })
		}
		group.Go(func() (err error) {
			wide := c.Draw(chart.Wide)
			figures[i], err = newFigure(c, wide)
			if err != nil {
				return err
			}
			return folder.Write(stem+".svg", wide.SVG)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	html, err := p.fitted(figures)
	if err != nil {
		return err
	}
	if err := folder.Write(trace.MarkdownFile, p.Markdown()); err != nil {
		return err
	}
	return folder.Write(trace.ReportFile, html)
}
