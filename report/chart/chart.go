// Package chart draws stacked panels over one horizontal axis, with gonum/plot. It takes time and
// bytes for each point, so callers bin their data first.
package chart

import (
	"slices"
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
	// Peers parts panels that measure alike but are not to be compared, such as those of different limits.
	Peers string
}

// Add adds the marks that have something to show.
func (p *Panel) Add(marks ...Mark) {
	p.Marks = append(p.Marks, slices.DeleteFunc(marks, func(m Mark) bool { return len(m.boxes)+len(m.points) == 0 })...)
}

// reach is where the horizontal axis ends, unless it says otherwise.
func (c *Chart) reach() (right float64) {
	for _, panel := range c.Panels {
		right = max(right, panel.extent().X)
	}
	return right * 1.01
}

// rise is where a panel's vertical axis ends, unless it says otherwise. Panels whose axes have one label invite
// comparison, so they share a scale.
func (c *Chart) rise(panel *Panel) (top float64) {
	for i := range c.Panels {
		if other := &c.Panels[i]; other.Y.Label == panel.Y.Label && other.Peers == panel.Peers {
			top = max(top, other.extent().Y)
		}
	}
	return top * 1.08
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
