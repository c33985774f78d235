package chart

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestReadOut(t *testing.T) {
	figures := Axis{Label: "x"}
	categories := Axis{Label: "SKU", Names: []string{"F2", "F4"}}
	for _, c := range []struct {
		name  string
		x, y  Axis
		marks []Mark
		want  []string
	}{{
		name:  "the two sides of a cliff are told apart",
		x:     figures,
		marks: []Mark{Dots("a", Blue, []Point{{5000, 3}, {5001, 60}})},
		want:  []string{"x: 5,000 | y: a 3", "x: 5,001 | y: a 60"},
	}, {
		name:  "a line that is cut off is read in full",
		x:     figures,
		marks: []Mark{Line("a", Blue, []Point{{0, 900}, {2, 900}}).CutOff(300), Level("", Ink, 100)},
		want:  []string{"x: 0 to 2 | y: a 900"},
	}, {
		name:  "a bar that runs off the axis is read",
		x:     Axis{Label: "x", Max: 70},
		marks: []Mark{Bars("a", Blue, []Box{{0, 60, 0, 5}, {60, 120, 0, 2}})},
		want:  []string{"x: 0 to 60 | y: a 5", "x: 60 to 120 | y: a 2"},
	}, {
		name:  "a shade does not hide a line that has no label",
		x:     figures,
		marks: []Mark{Shade("gap", Grey, []Box{{Left: 0, Right: 2}}), Line("", Blue, []Point{{0, 7}, {2, 7}})},
		want:  []string{"x: 0 to 2 | y: 7; gap"},
	}, {
		name:  "a slope is no figure",
		x:     figures,
		marks: []Mark{Line("a", Blue, []Point{{1, 1}, {3, 3}, {3, 4}}), Dots("b", Blue, []Point{{2, 7}})},
		want:  []string{"x: 1 | y: a 1", "x: 2 | y: b 7", "x: 3 | y: a 4"},
	}, {
		name:  "dots in one place give their range",
		x:     figures,
		marks: []Mark{Dots("refused", Blue, []Point{{1, 301}, {1, 400}}).Numbered()},
		want:  []string{"x: 1 | y: refused #301 to #400"},
	}, {
		name: "a category has all of its bars",
		x:    categories,
		marks: []Mark{
			Bars("a", Blue, []Box{{0.2, 0.5, 0, 1}}),
			Bars("b", Sky, []Box{{0.5, 0.8, 0, 2}}),
			Dots("", Sky, []Point{{0.5, 2}, {1.5, 3}}),
		},
		want: []string{"SKU F2 | y: a 1; b 2", "SKU F4 | y: 3"},
	}, {
		name:  "a grid names its rows",
		x:     categories,
		y:     Axis{Names: []string{"1", "10"}},
		marks: []Mark{Bars("fits", Sky, []Box{{0, 1, 0, 1}, {1, 2, 0, 2}})},
		want:  []string{"SKU F2 | y: fits for 1", "SKU F4 | y: fits for 1 and 10"},
	}} {
		c.y.Label = "y"
		chart := Chart{X: c.x, Panels: []Panel{{Y: c.y, Marks: c.marks}}}
		var got []string
		for _, stop := range chart.Stops() {
			got = append(got, strings.Join(stop.Lines, " | "))
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s:\n%s", c.name, diff)
		}
	}
}

func TestThinnedStopsKeepThePeak(t *testing.T) {
	points := make([]Point, 10*resolution)
	for i := range points {
		points[i].X = float64(i)
	}
	points[1234].Y = 9
	chart := Chart{Panels: []Panel{{Marks: []Mark{Dots("a", Blue, points)}}}}
	stops := chart.Stops()
	peaks := 0
	for _, stop := range stops {
		peaks += strings.Count(stop.Lines[1], "a 0 to 9")
	}
	if len(stops) > resolution || peaks != 1 {
		t.Errorf("%d stops, of which %d have the peak", len(stops), peaks)
	}
}
