package run

import (
	"fmt"
	"slices"
	"strings"

	"tensile/analysis"
	"tensile/internal/words"
	"tensile/plans"
	"tensile/study/finding"
	"tensile/trace"
)

// A checkedCall is a call of a plan that has checks, with how its responses fared.
type checkedCall struct {
	analysis.CheckedStep
	action *plans.Action
}

// String names the step, and the call under it.
func (c checkedCall) String() string {
	if name := c.action.Label.Name; name != "" {
		return fmt.Sprintf("%s (%s)", words.Quote(name), c.where())
	}
	return c.where()
}

func (c checkedCall) where() string {
	return fmt.Sprintf("%s on line %d", c.action.Op.Name, c.action.Step.Node.At().Line)
}

// checkedCalls lists the calls that have checks, but for those of background flows.
func (s *Summary) checkedCalls(program *plans.Program) []checkedCall {
	var calls []checkedCall
	for flow, action := range program.Calls() {
		if action.Checks == nil || program.Flows[flow].Background {
			continue
		}
		call := checkedCall{action: action}
		i := slices.IndexFunc(s.Checks, func(c analysis.CheckedStep) bool { return c.Place == action.Label.Place })
		if i >= 0 {
			call.CheckedStep = s.Checks[i]
		}
		calls = append(calls, call)
	}
	return calls
}

// hasRealValues reports whether the responses came from something other than the model or the embedded simulator.
func (s *Summary) hasRealValues() bool {
	return s.Source != trace.FromModel && s.Source != trace.FromSimulator
}

// judgeChecks expects each step with checks to pass them, unless failed_at_most says how many calls may fail.
func (s *Summary) judgeChecks(program *plans.Program) {
	if !s.hasRealValues() || program.Expect.FailedAtMost != nil {
		return
	}
	for _, call := range s.checkedCalls(program) {
		e := analysis.Expectation{
			Name:   "check",
			Step:   call.action.Label.Name,
			Wanted: "no miss by " + call.where(),
			Got:    words.Number(call.Missed) + " of " + words.Number(call.Checked),
			Met:    call.Missed == 0,
		}
		if call.Checked == 0 {
			e = e.Unless("no response came that could be checked")
		}
		s.Expectations = append(s.Expectations, e)
	}
}

var missWords = map[string]string{
	trace.WrongValue.String():      "a wrong value at %s",
	trace.WrongType.String():       "a value of the wrong type at %s",
	trace.NoValue.String():         "nothing at %s",
	trace.AmbiguousColumn.String(): "several columns that %s could mean (write one as Table[column])",
	trace.NotJSON.String():         "no JSON in which to find %s",
}

// sayChecks names each step and path that missed, and says which checks were not put to the test.
func (p *teller) sayChecks(program *plans.Program) {
	calls := p.checkedCalls(program)
	if calls == nil {
		return
	}
	if !p.hasRealValues() {
		p.Say(finding.Note, "check", "The plan's checks were not put to the test, since a prediction and "+
			"the simulator have no real values. A run against Fabric, or any URL, tests them.")
		return
	}
	checked := 0
	missed := 0
	var untested []string
	for _, call := range calls {
		checked += call.Checked
		missed += call.Missed
		switch {
		case call.Checked == 0:
			untested = append(untested, call.String())
		case call.Missed > 0:
			p.sayMissedCheck(call)
		}
	}
	if checked > 0 && missed == 0 {
		p.Say(finding.Answer, "check", "No check was missed in %s.", words.Count(checked, "response"))
	}
	if untested != nil {
		p.Say(finding.Warning, "check", "No call came to a response that could be checked for %s.",
			words.List(untested, "or"))
	}
}

func (p *teller) sayMissedCheck(call checkedCall) {
	var clauses []string
	for _, miss := range call.Misses {
		clauses = append(clauses, words.Number(miss.Count)+" had "+fmt.Sprintf(missWords[miss.Cause], miss.Path))
	}
	p.Say(finding.Answer, "check", "The step %s missed its check in %s of %s: %s.",
		call, words.Number(call.Missed), words.Count(call.Checked, "response"), strings.Join(clauses, "; "))
}
