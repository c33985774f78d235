package report

import (
	"strings"

	"tensile/internal/words"
	"tensile/study/listen"
	"tensile/study/proxy"
)

// ProxyInvitation is the lines with which a client reaches a proxy.
func ProxyInvitation(at listen.Address) string {
	return "Listening on " + at.URL + "\nCtrl-C ends the run and writes the report. In each client's shell:\n\n" +
		strings.Join(exports(at), "\n") + "\n"
}

func (p *Page) addProxied(s *proxy.Summary) {
	if s.Attempts == 0 {
		return
	}
	p.tile("Requests sent on", words.Number(s.Calls.Sent), "by the proxy, in "+s.Finish.String())
	p.tile("Refused", words.Number(s.Calls.Refused), "of those that were sent on")
	p.tile("429s that the client saw", words.Number(s.PassedOn), "in its "+words.Count(s.Requests, "request"))
	p.tile("Held by the proxy", s.HeldFor().String(), "added up over all requests")
	p.addTraffic(s.Source, s.Charts, s.Metrics, 0)
	for i := range p.Charts {
		switch c := &p.Charts[i]; {
		case c.Name == "calls":
			c.Title = "Requests that the proxy sent on (" + s.Source.Label() + ")"
		case c.Name == "quota" && s.Calls.Refused > 0:
			c.Alt += " Only the limits that the proxy knew at the start are drawn, " +
				"and another may have caused the refusals."
		}
	}
	p.putOnWallClock(&s.Header, s.Charts)
	p.addBreakdown(s.Metrics)
}
