package advice

import (
	"fmt"
	"time"

	"tensile/analysis"
	"tensile/attack/pacing"
	"tensile/internal/input"
	"tensile/internal/words"
	"tensile/plans"
)

// servicePlan tells the proxy the limits that a plan has of its own.
const servicePlan = "--service PLAN"

// Proxy returns the command that gives a pace by quota to the unchanged clients of a program, whose
// figures at that pace are m. It returns "" if they would not wait for as long as the pace holds a call.
func Proxy(program *plans.Program, pace *plans.Pace, m *analysis.Metrics) string {
	hold := longestHold(m)
	maxHold := (hold + hold/10).Round(time.Second) // quicker answers make for longer holds
	if maxHold >= patience(program) {
		return ""
	}
	command := "tensile proxy"
	if service := &program.Service; len(service.Limits)+len(service.Used) > 0 || service.AsOf != "" {
		command += " " + servicePlan
	}
	if pace.Quota < 1 {
		command += " --quota " + pace.Quota.String()
	}
	if maxHold > pacing.DefaultMaxHold {
		command += " --max-hold " + input.FormatDuration(maxHold)
	}
	if pace.Shared {
		return "one `" + command + "` in front of all processes"
	}
	if n := program.Shares().Most(); n > 1 {
		command += fmt.Sprint(" --share ", n)
	}
	return "`" + command + " -- COMMAND`"
}

// proxyNote says how to keep the pace by quota of a plan, if it has one, in sentences that follow another.
func proxyNote(plan *plans.Plan, m *analysis.Metrics) string {
	pace := quotaPaceOf(plan)
	program, err := plan.Compile()
	if pace == nil || err != nil || !CanPaceByQuota(program) {
		return ""
	}
	if command := Proxy(program, pace, m); command != "" {
		return " In a plan, that pace holds each request until its quotas have room. " +
			"A real client gets it, with no change of code, from " + command + "."
	}
	return fmt.Sprintf(" In a plan, that pace holds each request until its quotas have room. "+
		"A real client needs it in its code, since a request cannot stay open in a proxy for %s.",
		words.Duration(longestHold(m)))
}

// longestHold is the longest that a pace kept one attempt waiting.
func longestHold(m *analysis.Metrics) (longest time.Duration) {
	for _, bin := range m.Traffic.Total() {
		longest = max(longest, bin.MaxHeld.Duration())
	}
	return longest
}

// patience is how long every client lets a request stay open. One with no timeout has a bound too: a held
// request keeps its token, and libraries hand out tokens that have as little as five minutes left.
func patience(program *plans.Program) time.Duration {
	shortest := 5 * time.Minute
	for _, p := range program.Processes {
		if !p.Flow.Background {
			shortest = min(shortest, p.Client.Timeout.Duration(), p.Client.CutOffAfter.Duration())
		}
	}
	return shortest
}
