package chart

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"tensile/internal/words"
)

// A Stop is a place on the horizontal axis, with what the chart shows there.
type Stop struct {
	At    float64  `json:"at"`    // as a share of the axis
	Lines []string `json:"lines"` // the place, and then each panel that has values there
}

// resolution is the most stops of a chart, which is about one for each two pixels.
const resolution = 400

// Stops reads a chart out from left to right. One whose bars lie on their sides has none.
func (c *Chart) Stops() (stops []Stop) {
	if c.X.Names == nil && slices.ContainsFunc(c.Panels, func(p Panel) bool { return p.Y.Names != nil }) {
		return nil
	}
	end := c.X.end(c.reach())
	for _, at := range c.places(end) {
		stop := Stop{At: at.x / end, Lines: []string{c.X.spanWords(at.span)}}
		for _, panel := range c.Panels {
			if line := panel.wordsAt(at); line != "" {
				stop.Lines = append(stop.Lines, line)
			}
		}
		stops = append(stops, stop)
	}
	return stops
}

// A span is the stretch of the axis that one figure is about. That of a point has no length.
type span struct{ from, to float64 }

func (s span) middle() float64 { return (s.from + s.to) / 2 }

func (s span) holds(x float64) bool { return s.from <= x && x < s.to }

// A place is what one stop reads.
type place struct {
	span
	x          float64 // the middle of as much of the span as is drawn
	points     span    // each point of a chart is read at exactly one place
	isCategory bool
}

// crosses reports whether a box is read at the place. A category takes in the bars that stand side by side.
func (p place) crosses(b Box) bool {
	if p.isCategory {
		return p.holds(span{b.Left, b.Right}.middle())
	}
	return span{b.Left, b.Right}.holds(p.x) || b.Left == p.x
}

// places lists the categories, or else where the marks have figures. Only too many of those are thinned out.
func (c *Chart) places(end float64) (places []place) {
	for i := range c.X.Names {
		category := span{float64(i), float64(i + 1)}
		places = append(places, place{span: category, x: category.middle(), points: category, isCategory: true})
	}
	if places != nil {
		return places
	}
	rounding := end / 1e9
	places = c.figured(end, rounding)
	if len(places) > resolution {
		places = c.figured(end, end/resolution)
	}
	until := end + rounding
	for i := range slices.Backward(places) {
		places[i].points = span{places[i].x - rounding, until}
		until = places[i].points.from
	}
	return places
}

// figured lists where the marks have figures, no two nearer than near.
func (c *Chart) figured(end, near float64) (apart []place) {
	var all []place
	for _, panel := range c.Panels {
		for _, m := range panel.Marks {
			for _, s := range m.spans() {
				all = append(all, place{span: s, x: span{s.from, min(s.to, end)}.middle()})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b place) int { return cmp.Compare(a.x, b.x) })
	for _, p := range all {
		if p.from <= end && (len(apart) == 0 || p.x-apart[len(apart)-1].x >= near) {
			apart = append(apart, p)
		}
	}
	return apart
}

func (m Mark) spans() (spans []span) {
	switch m.shape {
	case bars:
		for _, b := range m.boxes {
			spans = append(spans, span{b.Left, b.Right})
		}
	case shade, level:
	default:
		isSteps := m.isSteps()
		for i, pt := range m.points {
			if !isSteps {
				spans = append(spans, span{pt.X, pt.X})
			} else if i > 0 && m.points[i-1].X < pt.X {
				spans = append(spans, span{m.points[i-1].X, pt.X})
			}
		}
	}
	return spans
}

// isSteps reports whether a line only runs level or upright, so that its figures belong to its treads.
func (m Mark) isSteps() bool {
	for i := 1; i < len(m.points); i++ {
		if m.points[i].X != m.points[i-1].X && m.points[i].Y != m.points[i-1].Y {
			return false
		}
	}
	return m.shape == line && m.points[0].X < m.points[len(m.points)-1].X
}

// wordsAt gives the values of a panel's marks, as in "viewers (calls a second): accepted 5; refused 2".
// A mark without a label only sets off the others, so it is read where they give no figure.
func (p *Panel) wordsAt(at place) string {
	var labelled, bare []string
	hasFigure := false
	for _, m := range p.Marks {
		switch text := m.wordsAt(at, p.Y); {
		case text == "":
		case m.label != "":
			labelled = append(labelled, text)
			hasFigure = hasFigure || !m.isEvent()
		case m.shape != level:
			bare = append(bare, text)
		}
	}
	if hasFigure {
		bare = nil
	}
	values := strings.Join(append(bare, labelled...), "; ")
	if values == "" {
		return ""
	}
	name := p.Y.Label
	if p.Title != "" {
		name = label(p.Title, titleLength) + " (" + name + ")"
	}
	return words.Plain(name + ": " + values)
}

// isEvent reports whether a mark only tells when something holds, and has no figure.
func (m Mark) isEvent() bool { return m.shape == shade || m.shape == upright }

// wordsAt gives a mark's label and its value at a place, or nothing if it is not there.
func (m Mark) wordsAt(at place, axis Axis) string {
	values := m.valuesAt(at)
	name := label(m.label, titleLength)
	switch {
	case len(values) == 0:
		return ""
	case m.isEvent() || m.shape == level && strings.ContainsAny(m.label, "0123456789"):
		return name
	case axis.Names != nil:
		return name + " for " + words.List(m.rowsAt(at, axis.Names), "and")
	}
	least := m.prefix + axis.valueWords(slices.Min(values))
	most := m.prefix + axis.valueWords(slices.Max(values))
	if least != most {
		most = least + " to " + most
	}
	return strings.TrimSpace(name + " " + most)
}

// valuesAt returns what a mark shows at a place.
func (m Mark) valuesAt(at place) (values []float64) {
	switch m.shape {
	case level:
		return []float64{m.points[0].Y}
	case line:
		return m.heightAt(at)
	default:
	}
	for _, b := range m.boxes {
		if at.crosses(b) {
			values = append(values, b.Top-b.Bottom)
		}
	}
	for _, pt := range m.points {
		if at.points.holds(pt.X) {
			values = append(values, pt.Y)
		}
	}
	return values
}

// heightAt reads a line where it runs level or has a point. A slope only joins figures, and is none itself.
// Where the line rises straight up, the height is that from which it goes on.
func (m Mark) heightAt(at place) (height []float64) {
	points := m.points
	if m.uncut != nil {
		points = m.uncut
	}
	first := math.Inf(1)
	for i, pt := range points {
		from := points[max(i-1, 0)]
		if from.Y == pt.Y && (span{from.X, pt.X}).holds(at.x) {
			return []float64{pt.Y}
		}
		if at.points.holds(pt.X) && pt.X <= first {
			first = pt.X
			height = []float64{pt.Y}
		}
	}
	return height
}

// rowsAt names the rows that a mark's boxes fill at a place.
func (m Mark) rowsAt(at place, names []string) (filled []string) {
	for i, name := range names {
		fills := func(b Box) bool { return at.crosses(b) && span{b.Bottom, b.Top}.holds(float64(i)+0.5) }
		if slices.ContainsFunc(m.boxes, fills) {
			filled = append(filled, name)
		}
	}
	return filled
}

func (a Axis) spanWords(s span) string {
	switch {
	case a.Names != nil:
		return label(a.Label+" "+a.Names[min(max(int(s.middle()), 0), len(a.Names)-1)], titleLength)
	case s.from == s.to:
		return a.placeWords(s.from)
	}
	return a.placeWords(s.from) + " to " + a.valueWords(s.to)
}

func (a Axis) placeWords(x float64) string {
	if a.Scale == Figure || a.Scale == Count {
		return words.Plain(a.Label) + ": " + a.valueWords(x)
	}
	return a.valueWords(x)
}

func (a Axis) valueWords(value float64) string {
	const longest = 100 * 365 * day // which a Duration holds
	since := time.Duration(min(value, longest.Seconds()) * float64(time.Second))
	switch a.Scale {
	case Time:
		return words.Duration(since)
	case Clock:
		return a.timeAt(value).Format("Mon 2 Jan 15:04:05")
	case Count:
		return words.Decimal(value, 0)
	default:
		return words.Decimal(value, 2)
	}
}
