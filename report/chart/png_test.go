package chart

import (
	"bytes"
	"image/color"
	"image/png"
	"testing"

	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"tensile/internal/testkit"
)

func TestPNGIsWhatGonumDraws(t *testing.T) {
	c := Chart{Title: "Calls", X: Axis{Label: "time", Scale: Time}, Panels: []Panel{{Y: Axis{Label: "calls"}}}}
	c.Panels[0].Add(
		Shade("overloaded", Orange, []Box{{Left: 1, Right: 4}}),
		Bars("accepted", Blue, []Box{{Left: 0, Right: 2, Top: 3}}),
		Line("limit", Ink, []Point{{0, 1}, {5, 4}}).Dashed(),
	)
	l := c.layOut(Wide)
	canvas := vgimg.NewWith(vgimg.UseWH(l.width, l.height), vgimg.UseDPI(144))
	l.draw(draw.New(canvas))
	want := canvas.Image()

	got, err := png.Decode(bytes.NewReader(c.PNG()))
	testkit.Check(t, err)
	if got.Bounds() != want.Bounds() {
		t.Fatalf("the bounds are %v, want %v", got.Bounds(), want.Bounds())
	}
	for y := range got.Bounds().Dy() {
		for x := range got.Bounds().Dx() {
			if color.RGBAModel.Convert(got.At(x, y)) != want.At(x, y) {
				t.Fatalf("the pixel at %d, %d is %v, want %v", x, y, got.At(x, y), want.At(x, y))
			}
		}
	}
}
