// Package chart draws stacked panels over one horizontal axis, with gonum/plot. It takes time and
// bytes for each point, so callers bin their data first.
package chart

import (
	"bytes"
	"image/color"
	"image/png"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"tensile/internal/words"
)

// A Chart is one picture.
type Chart struct {
	Name   string // of its files
	Title  string
	Alt    string // what it shows, for a reader who cannot see it
	X      Axis
	Panels []Panel
}

// A Panel is one plot of a chart. Later marks lie over earlier ones.
type Panel struct {
	Title string
	Y     Axis
	Marks []Mark
}

// Add adds the marks that have something to show.
func (p *Panel) Add(marks ...Mark) {
	p.Marks = append(p.Marks, slices.DeleteFunc(marks, func(m Mark) bool { return len(m.boxes)+len(m.points) == 0 })...)
}

// The measures of a chart, in points.
const (
	width      = 680
	margin     = 12
	lineHeight = 18
	swatch     = 18
)

// SVG draws the chart as an SVG document.
func (c *Chart) SVG() []byte {
	canvas := vgsvg.New(width, c.height())
	c.draw(draw.New(canvas))
	var out bytes.Buffer
	_, _ = canvas.WriteTo(&out) // a buffer takes every write
	// Arial and Helvetica have the same widths as the font by which the text was laid out.
	return bytes.ReplaceAll(out.Bytes(), []byte(`style="font-family:Liberation Sans`),
		[]byte(`style="font-family:Liberation Sans,Arial,Helvetica,sans-serif`))
}

// PNG draws the chart as a PNG image.
func (c *Chart) PNG() []byte {
	const dpi = 144
	canvas := vgimg.NewWith(vgimg.UseWH(width, c.height()), vgimg.UseDPI(dpi))
	c.draw(draw.New(canvas))
	var out bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, canvas.Image()) // a buffer takes every write
	return out.Bytes()
}

func (c *Chart) height() vg.Length {
	const frame, panel = 170, 125
	return frame + vg.Length(len(c.legend()))*lineHeight + vg.Length(len(c.Panels))*panel
}

func (c *Chart) draw(canvas draw.Canvas) {
	canvas.SetColor(color.White)
	canvas.Fill(canvas.Path())
	top := vg.Point{X: margin, Y: canvas.Max.Y - margin}
	canvas.FillText(style(14), top, label(c.Title, 90))
	top.Y -= lineHeight + 6
	for _, row := range c.legend() {
		for _, e := range row {
			left := top.X + e.offset
			e.mark.thumbnail(canvas,
				vg.Rectangle{Min: vg.Point{X: left, Y: top.Y - 12}, Max: vg.Point{X: left + swatch, Y: top.Y - 2}})
			canvas.FillText(style(10.5), vg.Point{X: left + swatch + 5, Y: top.Y}, e.text)
		}
		top.Y -= lineHeight
	}
	plots := c.plots()
	tiles := draw.Tiles{
		Rows:      len(plots),
		Cols:      1,
		PadY:      10,
		PadTop:    canvas.Max.Y - top.Y + 4,
		PadBottom: margin,
		PadLeft:   margin,
		PadRight:  2 * margin,
	}
	for i, row := range plot.Align(plots, tiles, canvas) {
		plots[i][0].Draw(row[0])
	}
}

func (c *Chart) plots() [][]*plot.Plot {
	var right float64
	for _, panel := range c.Panels {
		right = max(right, panel.extent().X)
	}
	var plots [][]*plot.Plot
	for i, panel := range c.Panels {
		p := plot.New()
		p.Title.Text = label(panel.Title, 100)
		p.Title.TextStyle.Font = style(11).Font
		p.Title.Padding = 4
		p.Add(&plotter.Grid{Horizontal: draw.LineStyle{Color: color.Gray{Y: 0xe6}, Width: 0.5}})
		for _, mark := range panel.Marks {
			p.Add(mark)
		}
		c.X.apply(&p.X, right*1.01, 10)
		panel.Y.apply(&p.Y, panel.extent().Y*1.08, 5)
		if i < len(c.Panels)-1 {
			p.X.Label.Text = ""
		}
		plots = append(plots, []*plot.Plot{p})
	}
	return plots
}

// extent is the furthest that the panel's marks reach.
func (p *Panel) extent() (far Point) {
	for _, m := range p.Marks {
		for _, b := range m.boxes {
			far = Point{max(far.X, b.Right), max(far.Y, b.Top)}
		}
		for _, pt := range m.points {
			far = Point{max(far.X, pt.X), max(far.Y, pt.Y)}
		}
	}
	return far
}

// An entry is one mark's place in a row of the legend.
type entry struct {
	mark   Mark
	text   string
	offset vg.Length
}

// legend lays out the labels of all panels in rows. plot.Legend stacks them over the data instead.
func (c *Chart) legend() (rows [][]entry) {
	const gap = 16
	seen, offset := map[string]bool{"": true}, vg.Length(width)
	for _, panel := range c.Panels {
		for _, mark := range panel.Marks {
			if seen[mark.label] {
				continue
			}
			seen[mark.label] = true
			e := entry{mark: mark, text: label(mark.label, 48)}
			span := swatch + 5 + style(10.5).Width(e.text)
			if offset+span > width-2*margin {
				rows, offset = append(rows, nil), 0
			}
			e.offset, offset = offset, offset+span+gap
			rows[len(rows)-1] = append(rows[len(rows)-1], e)
		}
	}
	return rows
}

func style(size vg.Length) text.Style {
	return text.Style{
		Color: Ink,
		Font: font.Font{
			Typeface: "Liberation",
			Variant:  "Sans",
			Size:     size,
		},
		YAlign:  text.YTop,
		Handler: plot.DefaultTextHandler,
	}
}

func label(text string, most int) string { return words.Clip(words.Plain(text), most) }
