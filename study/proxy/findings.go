package proxy

import (
	"tensile/internal/words"
	"tensile/study/finding"
	"tensile/study/listen"
)

// findings puts a summary into sentences. commandErr is that of the client, if the proxy ran one.
func findings(s *Summary, commandErr error) finding.List {
	t := finding.Teller{Source: s.Source}
	if commandErr != nil {
		t.Say(finding.Warning, "command", "The command failed with %v.", commandErr)
	}
	if s.Requests == 0 {
		t.Say(finding.Answer, "nothing",
			"No call to Fabric came through the proxy. A client that ignores HTTPS_PROXY is not paced, and one "+
				"that does not trust the proxy cannot connect; point such a client at $TENSILE_URL.")
		return t.List
	}
	pace := "The proxy only recorded."
	switch {
	case s.Held > 0:
		pace = "The proxy held them for " + s.HeldFor().String() + " in all."
	case s.Paced:
		pace = "The proxy held none."
	}
	t.Say(finding.Answer, "proxied", "The client made %s and saw %s. %s",
		words.Count(s.Requests, "request"), finding.OrNone(s.PassedOn, "429"), pace)
	switch {
	case s.Calls.Refused > 0:
		// A refusal of paced traffic means that the assumed limits are not the real ones, so none is named.
		t.Say(finding.Answer, "limit", "%s of %s met a refusal. `tensile explain` on this folder finds the cause.",
			words.Number(s.Calls.Refused), words.Count(s.Calls.Sent, "attempt"))
	case s.Attempts > 0:
		t.SayLimits(s.Metrics)
	}
	t.SayTrouble(s.Metrics)
	for _, limit := range s.Learned {
		t.Say(finding.Note, "learned", "From its refusals, the proxy learned to pace %s at %s.",
			limit.Name, limit.Rate.Words())
	}
	if s.TurnedAway > 0 {
		t.Say(finding.Warning, "max-hold",
			"The proxy itself answered %s with a 429, since there was no room within --max-hold, which is %s. "+
				"Raise that as far as the client's timeout allows.", words.Count(s.TurnedAway, "request"), s.MaxHold)
	}
	if s.Abandoned > 0 {
		t.Say(finding.Warning, "abandoned",
			"The client gave up on %s that the proxy was holding. Set --max-hold below the client's timeout.",
			words.Count(s.Abandoned, "request"))
	}
	if s.Attempts > listen.MaxRecorded {
		t.Say(finding.Warning, "unrecorded", "Of %s, only the first %s were recorded.",
			words.Count(s.Attempts, "attempt"), words.Number(listen.MaxRecorded))
	}
	return t.List
}
