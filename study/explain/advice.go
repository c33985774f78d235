package explain

import (
	"slices"

	"tensile/analysis"
	"tensile/attack/pacing"
	"tensile/fabric"
	"tensile/internal/words"
	"tensile/model"
	"tensile/study/finding"
)

// builtIn returns the built-in limit of a date that an estimate agrees with. The zero date is today.
func builtIn(e *analysis.Inferred, on fabric.Date) (fabric.Limit, bool) {
	for _, l := range fabric.Limits(e.Name) {
		if e.Limit > 0 && l.Kind == fabric.Windowed && l.Rate == e.Rate() && l.InForce(on) {
			return l, true
		}
	}
	return fabric.Limit{}, false
}

// hasLapsed reports whether an estimate is of a limit that Fabric had at the time, and has no more.
func hasLapsed(e *analysis.Inferred) bool {
	_, wasInForce := builtIn(e, fabric.DateOf(e.Until))
	_, isInForce := builtIn(e, "")
	return wasInForce && !isInForce
}

// news returns the limits behind the refusals that other commands must be told of. A pace by one that
// has lapsed would slow a client for nothing.
func (s *Summary) news() model.Service {
	var news []analysis.Inferred
	for _, e := range s.Limits {
		_, isInForce := builtIn(&e, "")
		if e.Limit > 0 && s.isMajor(&e) && !isInForce && !hasLapsed(&e) {
			news = append(news, e)
		}
	}
	return analysis.Fitted(news)
}

// advise says what to do about the refusals. Only if no limit refused anything does it turn to other waste.
func (x *teller) advise() {
	if x.Metrics.Overloaded() || x.Metrics.OutOfCores() {
		x.Say(finding.Advice, "capacity",
			"To see what used up the capacity, export its use from the Capacity Metrics app, "+
				"and run `tensile explain EXPORT`.")
	}
	if len(x.Bursts) == 0 && x.Suspected == 0 {
		x.SayWaste(x.Waste)
		return
	}
	x.advisePace()
	if i := slices.IndexFunc(x.Waste, x.wasRefused); i >= 0 {
		x.SayWaste(x.Waste[i : i+1])
	}
	tune := "`tensile tune` on this recording"
	if len(x.Files) > 1 {
		tune = "`tensile import` on these recordings, and `tensile tune` on the plan that it writes"
	}
	x.Say(finding.Advice, "tune",
		"To pace the client in its own code, try %s. If tensile can replay the recording closely, "+
			"it finds the fastest settings with no refusals.", tune)
}

// advisePace sends the client through the proxy, unless a window is longer than that holds a request.
func (x *teller) advisePace() {
	for _, e := range x.Limits {
		if e.Limit > 0 && !e.Doubted && x.isMajor(&e) && e.Rate().Per > pacing.DefaultMaxHold {
			x.Say(finding.Advice, "pace", "Spread the work out, so that the requests under %s come to no more than %s.",
				fabric.LimitTitle(e.Name), e.Rate().Words())
			return
		}
	}
	command := "tensile proxy -- COMMAND"
	if x.limitsFile != "" {
		command = "tensile proxy --service " + words.Shell(x.limitsFile) + " -- COMMAND"
	}
	x.Say(finding.Advice, "proxy", "Run the client's command as `%s`. With no change of code, "+
		"the proxy holds each request until its limit has room, and sends a refused one again.", command)
}

// wasRefused reports whether wasted requests drew on a limit that is behind many of the refusals.
func (x *teller) wasRefused(w analysis.Waste) bool {
	drawsOn := []string{w.Operation}
	if op := fabric.Builtin().Named(w.Operation); op != nil {
		drawsOn = []string{op.LimitName(), string(op.Bucket)}
		if w.Kind == analysis.EagerPolls { // which are requests of another operation
			drawsOn = []string{string(fabric.LRO), string(fabric.Jobs)}
		}
	}
	return slices.ContainsFunc(x.Limits, func(e analysis.Inferred) bool {
		return x.isMajor(&e) && slices.Contains(drawsOn, e.Name)
	})
}

// adviseProbed says how to use what a probe found, or how to find more.
func (x *teller) adviseProbed() {
	switch {
	case x.limitsFile != "":
		x.Say(finding.Advice, "service", "To plan with this limit, add `--service %s` to predict, tune or proxy.",
			words.Shell(x.limitsFile))
	case x.Calls.Refused == 0:
		x.Say(finding.Advice, "more", "To find the limit, let the probe send more, with a higher `--max-calls`.")
	}
}
