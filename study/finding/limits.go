package finding

import (
	"cmp"
	"fmt"
	"time"

	"tensile/analysis"
	"tensile/analysis/infer"
	"tensile/fabric"
	"tensile/internal/words"
	"tensile/trace/recording"
)

// Allowed gives the figure of an estimate.
func Allowed(e *analysis.Inferred) string {
	if e.Limit == 0 {
		return "at least " + e.Rate().Words()
	}
	return e.Rate().Words() + " for each " + string(e.Scope)
}

// Assumed gives what was assumed.
func Assumed(e *analysis.Inferred) string {
	var all []string
	for _, l := range e.Assumed {
		all = append(all, l.Words())
	}
	return cmp.Or(words.List(all, "and"), "no known limit")
}

// Found says what a limit is, with no full stop. The estimate must have a figure.
func Found(e *analysis.Inferred) string {
	return words.Capital(fabric.LimitTitle(e.Name)) + " is " + Allowed(e) + span(e)
}

// span is the time for which an estimate holds, if that is not the whole recording.
func span(e *analysis.Inferred) string {
	if !e.Changed {
		return ""
	}
	return fmt.Sprintf(" from %s to %s UTC", e.From.Format(time.DateTime), e.Until.Format(time.DateTime))
}

// SayInferred tells each limit that was found, or that is not what was assumed.
func (h *Teller) SayInferred(limits []analysis.Inferred, level Level) {
	for _, e := range limits {
		h.SayLimit(&e, level)
	}
}

// SayLimit tells what the traffic shows of one limit. It says nothing of a lower bound that is no surprise.
func (h *Teller) SayLimit(e *analysis.Inferred, level Level) {
	title := words.Capital(fabric.LimitTitle(e.Name))
	switch {
	case e.Doubted:
		h.Say(level, "doubted", "%s may be %s, but the recording cannot tell: it has responses on the wrong requests.",
			title, Allowed(e))
	case e.Limit > 0:
		h.Say(level, "inferred", "%s, %s.", Found(e), Comparison(e))
		h.SayDoubts(e, level)
	case e.Unsettled > 0:
		h.Say(level, "unsettled",
			"The traffic cannot tell which limit caused %s of %s, which got through %s. "+
				"Other traffic may have used up the quota.", words.Count(e.Unsettled, "refusal"), e.Name, Allowed(e))
	case e.Changed:
		h.Say(level, "changed", "%s changed partway: it allows %s%s.", title, Allowed(e), span(e))
	case e.Differs:
		h.Say(level, "differs", "%s allows %s, which is more than the %s that tensile assumed.",
			title, Allowed(e), Assumed(e))
	}
}

// Comparison sets a limit that was found beside what was assumed.
func Comparison(e *analysis.Inferred) string {
	switch {
	case !e.Differs:
		return "as tensile assumed"
	case len(e.Assumed) == 0:
		return "where tensile knew of no limit"
	}
	return "where tensile assumed " + Assumed(e)
}

// SayDoubts tells how a limit that was found may be wrong. level is that at which the limit was told.
func (h *Teller) SayDoubts(e *analysis.Inferred, level Level) {
	title := fabric.LimitTitle(e.Name)
	caveat := Warning
	if level == Detail {
		caveat = Note
	}
	if e.Windows == 1 && !h.IsProbe {
		h.Say(caveat, "inferred", "%s was reached only once, so its figure is less sure.", words.Capital(title))
	}
	if e.Shape != infer.FirstCall {
		h.Say(caveat, "shape", "%s seems to count requests in %s. tensile's usual assumption, %s, gets %s wrong.",
			words.Capital(title), ShapeWords(e.Shape), ShapeWords(infer.FirstCall),
			words.Count(e.Shapes[infer.FirstCall].Errors(), "request"))
	}
	switch {
	case e.Or == nil:
	case e.Or.DiffersInScope():
		h.Say(Note, "inferred", "%s could also be %s: the traffic fits both.", words.Capital(title), e.Or)
	default:
		h.Say(Note, "inferred", "What looks like %s could also be %s: the traffic fits both.",
			title, fabric.LimitTitle(e.Or.Name))
	}
}

// ShapeWords names a way in which a limit may count requests.
func ShapeWords(shape infer.Shape) string {
	return map[infer.Shape]string{
		infer.FirstCall:   "a window that opens with its first request",
		infer.Clock:       "windows that run back to back",
		infer.Sliding:     "a sliding window",
		infer.TokenBucket: "an allowance that refills steadily",
	}[shape]
}

// AssumedMethods says which calls of a recording had their method assumed. It must have some.
func AssumedMethods(r *recording.Recording) string {
	const mostNamed = 5
	var parts []string
	for _, a := range r.Assumed[:min(len(r.Assumed), mostNamed)] {
		parts = append(parts, fmt.Sprintf("%s for %s (%s)", a.Method, words.Count(a.Calls, "request"), a.Operation))
	}
	if rest := len(r.Assumed) - mostNamed; rest > 0 {
		parts = append(parts, "that of "+words.Count(rest, "more route"))
	}
	return fmt.Sprintf("The log lacks some HTTP methods, so this assumes %s. A column named method settles that.",
		words.List(parts, "and"))
}
