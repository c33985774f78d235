package serve

import (
	"fmt"
	"time"

	"tensile/analysis"
	"tensile/fabric"
	"tensile/internal/words"
	"tensile/study/finding"
)

// fault says what the client did to break a rule.
func (s *Summary) fault(rule string) string {
	switch rule {
	case analysis.WaitsForRetryAfter:
		early := words.Count(s.Saves(analysis.EarlyRetries), "request")
		return "ignores Retry-After: it sent " + early + " before the wait was over"
	case analysis.BacksOffOnCapacity:
		return "does not back off when the capacity is overloaded"
	case analysis.BoundsRetries:
		return "retries without bound: it sent one request " + words.Count(s.MostTries, "time")
	case analysis.ResumesPaging:
		return "restarts its paging after a failed page"
	default:
		return "gave up on " + words.Count(s.Dropped, "call") + " after a refusal"
	}
}

// remedies says how to keep the broken rules that no wasted request stands for.
func remedies(s *Summary) (all finding.List) {
	remedy := map[string]string{
		analysis.BacksOffOnCapacity: "After a CapacityLimitExceeded, double the wait before each further retry.",
		analysis.BoundsRetries:      "Stop retrying a request after a few tries, and report the failure.",
		analysis.GetsThrough:        "Send a refused request again once its Retry-After has passed.",
	}
	if s.Saves(analysis.EarlyRetries) > 0 { // whose remedy is the same
		delete(remedy, analysis.GetsThrough)
	}
	for _, rule := range s.Verdict {
		if !rule.Met && !rule.Unmeasured && remedy[rule.Name] != "" {
			all.Say(finding.Advice, "remedy", "%s", remedy[rule.Name])
		}
	}
	return all
}

// findings puts a summary into sentences. commandErr is that of the client, if serve ran one.
func findings(s *Summary, isCommand bool, commandErr error) finding.List {
	t := finding.Teller{Source: s.Source}
	switch {
	case s.Requests == 0 && isCommand:
		t.Say(finding.Answer, "nothing",
			"The command sent the simulator nothing. "+
				"It may have ignored `HTTPS_PROXY` and reached real Fabric instead.")
		t.SayCommand(commandErr)
		t.Say(finding.Advice, "address", "Have the client take its base URL from `$TENSILE_URL`.")
		return t.List
	case s.Requests == 0:
		t.Say(finding.Answer, "nothing", "The simulator was sent nothing.")
		return t.List
	}
	t.Add(verdict(s)...)
	t.SayCommand(commandErr)
	t.SayLimits(s.Metrics)
	t.SayCapacities(s.Metrics)
	t.SayTrouble(s.Metrics)
	t.SayWaste(s.Waste)
	t.Add(remedies(s)...)
	if s.Requests > s.Calls.Sent {
		t.Say(finding.Warning, "unrecorded", "Of %s, only the first %s were recorded and judged.",
			words.Count(s.Requests, "request"), words.Number(s.Calls.Sent))
	}
	if s.Speed > 1 {
		t.Say(finding.Note, "speed", "Times are the simulator's, which ran %s times as fast as the clock.",
			words.Decimal(s.Speed, 2))
	}
	return t.List
}

func verdict(s *Summary) (all finding.List) {
	var unjudged, untested []string
	for _, rule := range s.Verdict {
		switch {
		case rule.Unmeasured:
			unjudged = append(unjudged, analysis.RuleTitle(rule.Name))
		case rule.Untested:
			untested = append(untested, analysis.RuleTitle(rule.Name))
		case !rule.Met:
			all.Say(finding.Answer, rule.Name, "The client %s.", s.fault(rule.Name))
		}
	}
	if len(unjudged) > 0 {
		all.Say(finding.Answer, "unjudged",
			"At `--speed %s` the waits were too short to judge whether the client %s.",
			words.Decimal(s.Speed, 2), words.List(unjudged, "or"))
		all.Say(finding.Advice, "speed",
			"Run it at `--speed 1`. A client that sits out a short wait may cut a real one short, or give up.")
	}
	switch {
	case len(all) > 0:
	case s.Calls.Accepted == 0:
		all.Say(finding.Answer, "verdict", "None of the client's requests succeeded.")
	case s.Calls.Refused == 0:
		all.Say(finding.Answer, "verdict",
			"The client was never throttled, so this run does not show how it copes.")
		all.Say(finding.Advice, "lower", "To throttle it, put `service: {limits: {%s}}` in a file, "+
			"and name that with `--service`.", lowLimit(s))
	default:
		all.Say(finding.Answer, "verdict", "The client behaved well when it was throttled.")
	}
	if len(untested) > 0 && s.Calls.Refused > 0 {
		all.Say(finding.Note, "untested", "This run did not test whether the client %s.", words.List(untested, "or"))
	}
	return all
}

// lowLimit writes a limit that the client would reach: half of the mean rate of its busiest operation.
func lowLimit(s *Summary) string {
	name, sent := string(fabric.Platform), 0
	for _, part := range s.Operations {
		if op := fabric.Builtin().Named(part.Name); op != nil && part.Calls.Sent > sent {
			name = op.LimitName()
			sent = part.Calls.Sent
		}
	}
	minutes := int(s.Finish.Duration()/time.Minute) + 1
	return fmt.Sprintf("%s: %d/min", name, max(sent/(2*minutes*max(len(s.Identities), 1)), 1))
}
