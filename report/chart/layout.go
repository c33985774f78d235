package chart

import (
	"bytes"
	"image/color"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"tensile/internal/words"
)

// A Size is a width to draw at. Text is as large in each, so a chart is laid out anew and never shrunk.
type Size struct {
	width  vg.Length
	indent vg.Length // that the vertical axis is taken to need
	ticks  int       // the most on the horizontal axis

	nameLength int // the most characters of a category on the vertical axis
}

// The sizes.
var (
	Wide   = Size{width: 680, indent: 110, ticks: 10, nameLength: 32}
	Narrow = Size{width: 320, indent: 100, ticks: 5, nameLength: 16}
)

// The measures of a chart, in points.
const (
	margin     = 12
	lineHeight = 18
	swatch     = 18
	plotHeight = 125 // of each panel
)

// The most characters that are shown of a title, and of a mark's label.
const (
	titleLength = 100
	labelLength = 60
)

// A Drawing is a chart as an SVG document.
type Drawing struct {
	SVG         []byte
	Left, Right float64 // where the horizontal axis begins and ends, as shares of the width
}

// Draw draws the chart at a size.
func (c *Chart) Draw(size Size) Drawing {
	l := c.layOut(size)
	canvas := vgsvg.New(size.width, l.height)
	page := draw.New(canvas)
	page.SetColor(color.White)
	page.Fill(page.Path())
	left, right := l.draw(page)
	var out bytes.Buffer
	_, _ = canvas.WriteTo(&out) // a buffer takes every write
	// Arial and Helvetica have the same widths as the font by which the text was laid out.
	svg := bytes.ReplaceAll(out.Bytes(), []byte(`style="font-family:Liberation Sans`),
		[]byte(`style="font-family:Liberation Sans,Arial,Helvetica,sans-serif`))
	return Drawing{SVG: svg, Left: float64(left / size.width), Right: float64(right / size.width)}
}

// A layout is a chart with its text broken into lines for one size.
type layout struct {
	Size
	title  []string
	legend [][]entry
	plots  [][]*plot.Plot
	height vg.Length
}

func (c *Chart) layOut(size Size) *layout {
	const frame = 152
	l := &layout{Size: size, title: wrap(c.Title, 14, size.width-2*margin)}
	l.addLegend(c.Panels)
	extraLines := 0
	for i := range c.Panels {
		p := c.plot(i, size)
		l.plots = append(l.plots, []*plot.Plot{p})
		extraLines = max(extraLines, strings.Count(p.Title.Text+p.X.Label.Text, "\n"))
	}
	panel := plotHeight + vg.Length(extraLines)*lineHeight
	l.height = frame + vg.Length(len(l.title)+len(l.legend))*lineHeight + vg.Length(len(c.Panels))*panel
	return l
}

func (c *Chart) plot(i int, size Size) *plot.Plot {
	panel := &c.Panels[i]
	p := plot.New()
	p.Title.Text = strings.Join(wrap(panel.Title, 11, size.width-size.indent), "\n")
	p.Title.TextStyle.Font = style(11).Font
	p.Title.Padding = 4
	p.Add(&plotter.Grid{Horizontal: draw.LineStyle{Color: color.Gray{Y: 0xe6}, Width: 0.5}})
	for _, mark := range panel.Marks {
		p.Add(mark)
	}
	c.X.apply(&p.X, c.reach(), size.ticks)
	p.X.Label.Text = strings.Join(wrap(p.X.Label.Text, 10.5, size.width-size.indent), "\n")
	if i < len(c.Panels)-1 {
		p.X.Label.Text = ""
	}
	panel.Y.apply(&p.Y, c.rise(panel), 5)
	if panel.Y.Names != nil {
		const mostRows = 10
		p.Y.Tick.Marker = panel.Y.categories(mostRows, size.nameLength*min(len(panel.Y.Names), mostRows))
	}
	p.Y.Label.Text = strings.Join(wrap(p.Y.Label.Text, 10.5, plotHeight), "\n")
	return p
}

// draw returns where the horizontal axis begins and ends.
func (l *layout) draw(canvas draw.Canvas) (left, right vg.Length) {
	top := vg.Point{X: margin, Y: canvas.Max.Y - margin}
	for _, line := range l.title {
		canvas.FillText(style(14), top, line)
		top.Y -= lineHeight
	}
	top.Y -= 6
	for _, row := range l.legend {
		for _, e := range row {
			x := top.X + e.offset
			e.mark.thumbnail(canvas,
				vg.Rectangle{Min: vg.Point{X: x, Y: top.Y - 12}, Max: vg.Point{X: x + swatch, Y: top.Y - 2}})
			canvas.FillText(style(10.5), vg.Point{X: x + swatch + 5, Y: top.Y}, e.text)
		}
		top.Y -= lineHeight
	}
	tiles := draw.Tiles{
		Rows:      len(l.plots),
		Cols:      1,
		PadY:      10,
		PadTop:    canvas.Max.Y - top.Y + 4,
		PadBottom: margin,
		PadLeft:   margin,
		PadRight:  margin,
	}
	var area draw.Canvas // the same across in every panel
	for i, row := range plot.Align(l.plots, tiles, canvas) {
		l.plots[i][0].Draw(row[0])
		area = l.plots[i][0].DataCanvas(row[0])
	}
	return area.Min.X, area.Max.X
}

// An entry is one mark's place in a row of the legend.
type entry struct {
	mark   Mark
	text   string
	offset vg.Length
}

// addLegend lays out the labels of all panels in rows. plot.Legend stacks them over the data instead.
func (l *layout) addLegend(panels []Panel) {
	const gap = 16
	seen := map[string]bool{"": true}
	room := l.width - 2*margin
	offset := room
	for _, panel := range panels {
		for _, mark := range panel.Marks {
			if seen[mark.label] {
				continue
			}
			seen[mark.label] = true
			e := entry{mark: mark, text: fit(label(mark.label, labelLength), 10.5, room-swatch-5)}
			span := swatch + 5 + style(10.5).Width(e.text)
			if offset+span > room {
				l.legend = append(l.legend, nil)
				offset = 0
			}
			e.offset = offset
			offset += span + gap
			l.legend[len(l.legend)-1] = append(l.legend[len(l.legend)-1], e)
		}
	}
}

// wrap breaks text into lines of at most a width.
func wrap(text string, size, width vg.Length) (lines []string) {
	for word := range strings.FieldsSeq(label(text, titleLength)) {
		last := len(lines) - 1
		if last >= 0 && style(size).Width(lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, fit(word, size, width))
		}
	}
	return lines
}

// fit shortens text to a width.
func fit(text string, size, width vg.Length) string {
	fitted := text
	for most := len(text); most > 1 && style(size).Width(fitted) > width; most-- {
		fitted = words.Clip(text, most)
	}
	return fitted
}

func style(size vg.Length) text.Style {
	return text.Style{
		Color:   Ink,
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		YAlign:  text.YTop,
		Handler: plot.DefaultTextHandler,
	}
}

func label(text string, most int) string { return words.Plain(words.Clip(text, most)) }
