package report

import (
	"fmt"
	"slices"
	"time"

	"tensile/fabric"
	"tensile/internal/words"
	"tensile/report/chart"
	"tensile/study"
	"tensile/study/explain"
)

func (p *Page) addBursts(bursts []explain.Burst) {
	t := p.table("The worst bursts", labels("Began (UTC)", "Limit", "Identity"),
		figures("Lasted", "Requests", "Refused")).
		about("A burst lasts for as long as one limit is reached again each time that it renews. " +
			"Its requests are those that count against that limit.")
	for _, b := range bursts {
		t.Add(b.From.UTC().Format(time.DateTime), limitName(b.Limit), b.Identity,
			words.Duration(b.Until.Sub(b.From)), words.Number(b.Calls), words.Number(b.Refused))
	}
}

// addBurstCloseUp draws each call of a burst at the height of its place in its window.
func (p *Page) addBurstCloseUp(title string, b *explain.Burst, view *study.CloseUp, hasRealTimes bool) {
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
	panel := chart.Panel{Y: chart.Axis{Label: "count in the window", Scale: chart.Count, Max: 1.1 * float64(highest)}}
	panel.Add(chart.Shade("window in which requests are counted", chart.Sky, windows))
	if view.Allows.Calls > 0 {
		panel.Add(chart.Level("limit, "+view.Allows.Words(), chart.Ink, float64(view.Allows.Calls)).Dashed())
	}
	panel.Add(chart.Dots("let through", chart.Blue, passed).Numbered(),
		chart.Dots("refused", chart.Vermillion, refused).Numbered())
	c := chart.Chart{
		Name:   "close-up",
		Title:  title + " against " + fabric.LimitTitle(b.Limit),
		Alt:    closeUpWords(b, view),
		X:      chart.Axis{Label: "time since its first request", Scale: chart.Time},
		Panels: []chart.Panel{panel},
	}
	if hasRealTimes {
		c.X = clockAxis(b.From, end)
	}
	p.chart(c)
}

// closeUpWords says how to read a close-up, and accounts for any dot on the wrong side of the limit.
func closeUpWords(b *explain.Burst, view *study.CloseUp) string {
	text := fmt.Sprintf("Each dot is a request, and the count starts again with each window. The burst had %s, %s of "+
		"them refused", words.Count(b.Calls, "request"), words.Number(b.Refused))
	if view.IsPart {
		text += fmt.Sprintf("; the chart shows %s, from its start", words.Number(len(view.Calls)))
	}
	text += "."
	limit := view.Allows.Calls
	if limit == 0 {
		return text
	}
	if slices.ContainsFunc(view.Calls, func(c study.CountedCall) bool { return !c.Refused && c.Nth > limit }) {
		text += " Some got through above the limit: near a window's edge, Fabric may count a request in the next one."
	}
	if slices.ContainsFunc(view.Calls, func(c study.CountedCall) bool { return c.Refused && c.Nth <= limit }) {
		text += " Some were refused below the limit: other traffic may have used it, " +
			"or requests that were sent together arrived in another order."
	}
	return text
}
