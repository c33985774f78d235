package serve

import (
	"fmt"

	"tensile/analysis"
	"tensile/internal/words"
	"tensile/study/finding"
)

// A rule is one thing that a client should do when it is throttled.
type rule struct {
	analysis.Expectation
	isTested bool   // the run had a refusal that the rule applies to
	fault    string // what the client does if it breaks the rule
}

// mostTries is how often a client may send one request before it counts as having no bound.
const mostTries = 20

func (s *Summary) rules() []rule {
	early := s.Saves(analysis.EarlyRetries)
	restarted := s.Saves(analysis.RestartedList)
	wasRefused := s.Calls.Refused > 0
	return []rule{{
		Expectation: analysis.Expectation{
			Name:   "waits_for_retry_after",
			Wanted: "no call before Retry-After",
			Got:    finding.OrNone(early, "early call"),
			Met:    early == 0,
		},
		isTested: s.Calls.Refused > s.Overloads,
		fault:    "ignores Retry-After: it sent " + words.Count(early, "call") + " before the wait was over",
	}, {
		Expectation: analysis.Expectation{
			Name:   "backs_off_on_capacity",
			Wanted: "growing waits",
			Got:    finding.OrNone(s.WithoutPause, "hasty call"),
			Met:    s.WithoutPause == 0,
		},
		isTested: s.Overloads > 0,
		fault:    "does not back off when the capacity is overloaded",
	}, {
		Expectation: analysis.Expectation{
			Name:   "bounds_retries",
			Wanted: fmt.Sprint("at most ", mostTries, " tries"),
			Got:    "at most " + words.Count(s.MostTries, "try"),
			Met:    s.MostTries <= mostTries,
		},
		isTested: wasRefused,
		fault:    "retries without bound: it sent one request " + words.Count(s.MostTries, "time"),
	}, {
		Expectation: analysis.Expectation{
			Name:   "resumes_paging",
			Wanted: "no list begun again",
			Got:    finding.OrNone(restarted, "page") + " read again",
			Met:    restarted == 0,
		},
		isTested: wasRefused,
		fault:    "restarts its paging after a failed page",
	}, {
		Expectation: analysis.Expectation{
			Name:   "gets_through",
			Wanted: "no refused call dropped",
			Got:    finding.OrNone(s.Dropped, "call") + " dropped",
			Met:    s.Dropped == 0,
		},
		isTested: wasRefused,
		fault:    "gave up on " + words.Count(s.Dropped, "call") + " after a refusal",
	}}
}

// findings puts a summary into sentences. commandErr is that of the client, if serve ran one.
func findings(s *Summary, isCommand bool, commandErr error) finding.List {
	t := finding.Teller{Source: s.Source}
	if commandErr != nil {
		t.Say(finding.Warning, "command", "The command failed with %v.", commandErr)
	}
	switch {
	case s.Requests == 0 && isCommand:
		t.Say(finding.Answer, "nothing",
			"The command sent the simulator nothing. It may have ignored HTTPS_PROXY and reached real Fabric "+
				"instead; point it at $TENSILE_URL.")
		return t.List
	case s.Requests == 0:
		t.Say(finding.Answer, "nothing", "The simulator was sent nothing.")
		return t.List
	}
	t.Add(verdict(s)...)
	t.SayLimits(s.Metrics)
	t.SayCapacities(s.Metrics)
	t.SayTrouble(s.Metrics)
	t.SayWaste(&s.ClientBehaviour)
	if s.Requests > s.Calls.Sent {
		t.Say(finding.Warning, "unrecorded", "Of %s, only the first %s were recorded and judged.",
			words.Count(s.Requests, "request"), words.Number(s.Calls.Sent))
	}
	if s.Speed != 1 {
		t.Say(finding.Note, "speed", "Times are the simulator's, which ran %s times as fast as the clock.",
			words.Decimal(s.Speed, 2))
	}
	return t.List
}

func verdict(s *Summary) (all finding.List) {
	for _, r := range s.rules() {
		if !r.Met {
			all.Say(finding.Answer, r.Name, "The client %s.", r.fault)
		}
	}
	switch {
	case len(all) > 0:
	case s.Calls.Accepted == 0:
		all.Say(finding.Answer, "verdict", "None of the client's requests succeeded.")
	case s.Calls.Refused == 0:
		all.Say(finding.Answer, "verdict",
			"The client was never throttled, so this run does not show how it copes. Lower the limits with --service.")
	default:
		all.Say(finding.Answer, "verdict",
			"The client behaved well when it was throttled: it sent nothing before it was told to, "+
				"and its retries were bounded.")
	}
	return all
}
