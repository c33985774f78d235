package chart

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// The palette is Okabe and Ito's, which readers with any colour blindness can tell apart.
var (
	Blue       = color.NRGBA{0x00, 0x72, 0xb2, 0xff}
	Sky        = color.NRGBA{0x56, 0xb4, 0xe9, 0xff}
	Green      = color.NRGBA{0x00, 0x9e, 0x73, 0xff}
	Yellow     = color.NRGBA{0xf0, 0xe4, 0x42, 0xff}
	Orange     = color.NRGBA{0xe6, 0x9f, 0x00, 0xff}
	Vermillion = color.NRGBA{0xd5, 0x5e, 0x00, 0xff}
	Purple     = color.NRGBA{0xcc, 0x79, 0xa7, 0xff}
	Grey       = color.NRGBA{0x88, 0x88, 0x88, 0xff}
	Ink        = color.NRGBA{0x1c, 0x1e, 0x21, 0xff}
)

// Nth is the colour of the n-th of several like things.
func Nth(n int) color.NRGBA {
	colours := []color.NRGBA{Blue, Orange, Green, Purple, Sky, Grey}
	return colours[n%len(colours)]
}

// A Point is a place in a panel, in the units of its axes.
type Point struct{ X, Y float64 }

// A Box is a rectangle in a panel, in the units of its axes.
type Box struct{ Left, Right, Bottom, Top float64 }

// A Mark is data drawn in one style. Marks of one label share an entry in the legend.
type Mark struct {
	label  string
	shape  shape
	stroke draw.LineStyle
	boxes  []Box
	points []Point

	uncut   []Point // the points as they were before CutOff
	prefix  string  // of each value that is read out
	isApart bool
}

type shape uint8

const (
	bars shape = iota
	shade
	line
	dots
	rings
	upright
	level
)

func newMark(label string, shape shape, colour color.Color, boxes []Box, points []Point) Mark {
	stroke := draw.LineStyle{Color: colour, Width: 1.8}
	return Mark{label: label, shape: shape, stroke: stroke, boxes: boxes, points: points}
}

// Bars fills boxes.
func Bars(label string, colour color.NRGBA, boxes []Box) Mark {
	return newMark(label, bars, colour, boxes, nil)
}

// Shade tints the panel's whole height between the sides of each box.
func Shade(label string, colour color.NRGBA, boxes []Box) Mark {
	colour.A = 0x38
	return newMark(label, shade, colour, boxes, nil)
}

// Line joins points.
func Line(label string, colour color.NRGBA, points []Point) Mark {
	return newMark(label, line, colour, nil, points)
}

// Dots marks points.
func Dots(label string, colour color.NRGBA, points []Point) Mark {
	return newMark(label, dots, colour, nil, points)
}

// Rings marks points so that a dot in the same place still shows.
func Rings(label string, colour color.NRGBA, points []Point) Mark {
	return newMark(label, rings, colour, nil, points)
}

// Upright is a vertical line at x, or nothing if x is 0.
func Upright(label string, colour color.NRGBA, x float64) Mark {
	return rule(label, upright, colour, Point{X: x})
}

// Level is a horizontal line at y, or nothing if y is 0.
func Level(label string, colour color.NRGBA, y float64) Mark {
	return rule(label, level, colour, Point{Y: y})
}

func rule(label string, shape shape, colour color.NRGBA, at Point) Mark {
	if at == (Point{}) {
		return Mark{}
	}
	return newMark(label, shape, colour, nil, []Point{at})
}

// Dashed returns m with a thin, broken line.
func (m Mark) Dashed() Mark {
	m.stroke.Width, m.stroke.Dashes = 1, []vg.Length{4, 3}
	return m
}

// CutOff returns a line that is drawn no higher than highest. It is still read out in full.
func (m Mark) CutOff(highest float64) Mark {
	m.uncut = m.points
	m.points = nil
	for _, pt := range m.uncut {
		m.points = append(m.points, Point{X: pt.X, Y: min(pt.Y, highest)})
	}
	return m
}

// Numbered returns dots whose heights are places in an order, so that they are not read out as amounts.
func (m Mark) Numbered() Mark {
	m.prefix = "#"
	return m
}

// Apart returns m with a hairline after each box, so that boxes that touch can be counted.
func (m Mark) Apart() Mark {
	m.isApart = true
	return m
}

// Plot draws m, as a plot.Plotter.
func (m Mark) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	var points []vg.Point
	for _, pt := range m.points {
		points = append(points, vg.Point{X: x(pt.X), Y: y(pt.Y)})
	}
	var path vg.Path
	for _, b := range m.boxes {
		const thinnest = 2.5 // so that one burst in a long run still shows
		r := vg.Rectangle{
			Min: vg.Point{X: x(b.Left), Y: y(b.Bottom)},
			Max: vg.Point{X: min(x(b.Right), c.Max.X), Y: min(y(b.Top),
				c.Max.Y)},
		}
		if m.isApart {
			r.Max.X -= min(1.5, r.Size().X/8)
		}
		r.Max.X = max(r.Max.X, r.Min.X+thinnest)
		if m.shape == shade {
			r.Max.Y = c.Max.Y
		}
		if r.Min.X < c.Max.X {
			path = append(path, r.Path()...)
		}
	}
	switch m.shape {
	case upright:
		points = []vg.Point{{X: points[0].X, Y: c.Min.Y}, {X: points[0].X, Y: c.Max.Y}}
	case level:
		points = []vg.Point{{X: c.Min.X, Y: points[0].Y}, {X: c.Max.X, Y: points[0].Y}}
	default:
	}
	m.paint(c, path, points)
}

func (m Mark) thumbnail(c draw.Canvas, r vg.Rectangle) {
	middle := r.Min.Add(r.Max).Scale(0.5)
	points := []vg.Point{{X: r.Min.X, Y: middle.Y}, {X: r.Max.X, Y: middle.Y}}
	if m.shape == dots || m.shape == rings {
		points = []vg.Point{middle}
	}
	m.paint(c, r.Path(), points)
}

func (m Mark) paint(c draw.Canvas, area vg.Path, points []vg.Point) {
	const fewDots = 30
	switch m.shape {
	case bars, shade:
		c.SetColor(m.stroke.Color)
		c.Fill(area)
	case dots:
		glyph := draw.GlyphStyle{Color: m.stroke.Color, Radius: 1.6, Shape: draw.CircleGlyph{}}
		if len(points) <= fewDots {
			glyph.Radius = 3.2
		}
		for _, pt := range points {
			c.DrawGlyph(glyph, pt)
		}
	case rings:
		for _, pt := range points {
			c.DrawGlyph(draw.GlyphStyle{Color: m.stroke.Color, Radius: 5, Shape: draw.RingGlyph{}}, pt)
		}
	default:
		c.StrokeLines(m.stroke, c.ClipLinesXY(points)...)
	}
}
