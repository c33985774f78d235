package run

import (
	"cmp"
	"slices"

	"tensile/analysis"
	"tensile/study/finding"
)

// saySweep says where the job falls off a cliff, and which value the findings that follow are of.
func (p *teller) saySweep() {
	sweep := p.Sweep
	if sweep == nil {
		return
	}
	points, name := sweep.Points, sweep.Variable
	said := len(p.List)
	switch cliff := sweep.Cliff; {
	case cliff == nil:
	case cliff.IsStep || !sweep.IsScaled():
		p.Say(finding.Answer, "sweep", "The cliff is between %s=%s and %s, where the finish time jumps from %s to %s%s.",
			name, cliff.Below.Value, cliff.Above.Value, cliff.Below.Finish, cliff.Above.Finish, cause(&cliff.Above))
	default:
		p.Say(finding.Answer, "sweep",
			"The finish time rises steeply between %s=%s and %s, from %s to %s, but no single step was found.",
			name, cliff.Below.Value, cliff.Above.Value, cliff.Below.Finish, cliff.Above.Finish)
	}
	for _, edge := range []struct {
		what string
		past func(Point) bool
	}{
		{"Refusals begin", func(pt Point) bool { return pt.Calls.Refused > 0 }},
		{"Calls begin to fail", func(pt Point) bool { return pt.Calls.Failed > 0 }},
		{"The plan first misses what it expects", func(pt Point) bool { return !pt.Met }},
	} {
		if i := slices.IndexFunc(points, edge.past); i > 0 {
			p.Say(finding.Answer, "sweep", "%s between %s=%s and %s.",
				edge.what, name, points[i-1].Value, points[i].Value)
		}
	}
	if len(p.List) == said {
		fastest := slices.MinFunc(points, func(a, b Point) int { return cmp.Compare(a.Finish, b.Finish) })
		p.Say(finding.Answer, "sweep", "The sweep of %s shows no cliff; it is quickest at %s, in %s.",
			name, fastest.Value, fastest.Finish)
	}
	p.Say(finding.Answer, "sweep-shown", "The rest of this report is for %s=%s.", name, sweep.Shown)
	if sweep.isPrivate {
		p.Say(finding.Note, "withheld",
			"The variable %s feeds a body or a query, so its values are shown by their place in --sweep.", name)
	}
}

// cause names the limit that holds a value back, as the end of a sentence.
func cause(point *Point) string {
	if point.BindingLimit == nil {
		return ""
	}
	return " because of " + analysis.LimitTitle(*point.BindingLimit)
}
