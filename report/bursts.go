package report

import (
	"fmt"
	"time"

	"tensile/internal/words"
	"tensile/report/chart"
	"tensile/study"
	"tensile/study/explain"
)

func (p *Page) addBursts(bursts []explain.Burst) {
	t := p.table("The worst bursts", labels("Began (UTC)", "Limit on", "Identity"),
		figures("Lasted", "Calls", "Refused"))
	for _, b := range bursts {
		t.Add(b.From.UTC().Format(time.DateTime), b.Limit, b.Identity,
			words.Duration(b.Until.Sub(b.From)), words.Number(b.Calls), words.Number(b.Refused))
	}
}

// addBurstCloseUp draws each call of a burst at the height of its place in its window.
func (p *Page) addBurstCloseUp(b *explain.Burst, view *study.CloseUp, hasRealTimes bool) {
	var windows []chart.Box
	end := 0.0
	for _, w := range view.Windows {
		gap := seconds(w.End-w.Start) / 100 // so that windows can be counted
		windows = append(windows, chart.Box{Left: seconds(w.Start), Right: seconds(w.End) - gap})
		end = seconds(w.End)
	}
	var passed, refused []chart.Point
	highest := view.Allows.Calls
	for _, c := range view.Calls {
		point := chart.Point{X: seconds(c.At), Y: float64(c.Nth)}
		highest = max(highest, c.Nth)
		if c.Refused {
			refused = append(refused, point)
		} else {
			passed = append(passed, point)
		}
	}
	panel := chart.Panel{Y: chart.Axis{Label: "calls in the window", Scale: chart.Count, Max: 1.1 * float64(highest)}}
	panel.Add(chart.Shade("window in which calls are counted", chart.Sky, windows))
	if view.Allows.Calls > 0 {
		panel.Add(chart.Level("limit, "+view.Allows.Words(), chart.Ink, float64(view.Allows.Calls)).Dashed())
	}
	panel.Add(chart.Dots("let through", chart.Blue, passed).Numbered(),
		chart.Dots("refused", chart.Vermillion, refused).Numbered())
	c := chart.Chart{
		Name:   "close-up",
		Title:  "The worst burst on " + b.Limit + ", call by call",
		Alt:    fmt.Sprintf("Of its %s, %s met a refusal.", words.Count(b.Calls, "call"), words.Number(b.Refused)),
		X:      chart.Axis{Label: "time since its first call", Scale: chart.Time},
		Panels: []chart.Panel{panel},
	}
	if hasRealTimes {
		c.X = clockAxis(b.From, end)
	}
	if view.IsPart {
		c.Title += fmt.Sprintf(" (%s of its %s)", words.Number(len(view.Calls)), words.Count(b.Calls, "call"))
	}
	p.chart(c)
}
