package proxy

import (
	"fmt"

	"tensile/internal/words"
	"tensile/study/finding"
	"tensile/study/listen"
	"tensile/trace"
)

// findings puts the summary in a folder into sentences. commandErr is that of the client, if the proxy ran one.
func findings(s *Summary, folder string, commandErr error) finding.List {
	t := finding.Teller{Source: s.Source}
	if s.Requests == 0 {
		t.Say(finding.Answer, "nothing", "No call to Fabric came through the proxy, so nothing was paced.")
		t.SayCommand(commandErr)
		t.Say(finding.Advice, "address", "If the client ignores `HTTPS_PROXY`, or does not trust the proxy's "+
			"certificate, have it take its base URL from `$TENSILE_URL`.")
		return t.List
	}
	pace := "The proxy only recorded, and held none."
	switch {
	case s.Held > 0:
		pace = "To keep within the limits, the proxy held some back; their waits add up to " +
			s.HeldFor().String() + "."
	case s.Paced:
		pace = "The proxy held none."
	}
	seen := "saw no 429s"
	if s.PassedOn > 0 {
		seen = "got a 429 for " + words.Number(s.PassedOn) + " of them"
	}
	t.Say(finding.Answer, "proxied", "The client made %s and %s. %s", words.Count(s.Requests, "request"), seen, pace)
	t.SayCommand(commandErr)
	if s.TurnedAway > 0 {
		t.Say(finding.Answer, "max-hold",
			"The proxy itself answered %s with a 429, since the wait for room was longer than `--max-hold`, %s.",
			words.Count(s.TurnedAway, "request"), s.MaxHold)
		t.Say(finding.Advice, "max-hold", "Raise `--max-hold` as far as the client's timeout allows. "+
			"For a longer wait, have the client retry once Retry-After has passed.")
	}
	if s.Abandoned > 0 {
		t.Say(finding.Warning, "abandoned", "The client gave up on %s that the proxy was holding.",
			words.Count(s.Abandoned, "request"))
		t.Say(finding.Advice, "abandoned", "Set `--max-hold` below the client's timeout, or raise that timeout.")
	}
	switch {
	case s.Calls.Refused > 0:
		// A refusal of paced traffic means that the assumed limits are not the real ones, so none is named.
		t.Say(finding.Answer, "limit", "%s", s.refusalWords())
		t.Say(finding.Advice, "explain", "Run `tensile explain %s` to find what refused them, and how to avoid that.",
			words.Shell(folder))
	case s.TurnedAway > 0:
		if busiest := s.Busiest(); busiest != nil {
			t.Say(finding.Answer, "limit", "%s was the fullest.", words.Capital(busiest.Label()))
		}
	case s.Attempts > 0:
		t.SayLimits(s.Metrics)
	}
	t.SayTrouble(s.Metrics)
	for _, limit := range s.Learned {
		t.Say(finding.Answer, "learned", "From the refusals, the proxy learned to pace %s at %s.",
			limit.Name, limit.Rate.Words())
	}
	if s.Attempts > listen.MaxRecorded {
		t.Say(finding.Warning, "unrecorded", "Of %s, only the first %s were recorded.",
			words.Count(s.Attempts, "request"), words.Number(listen.MaxRecorded))
	}
	return t.List
}

// refusalWords tells of the refusals that the proxy met, and how many of them it kept from the client.
func (s *Summary) refusalWords() string {
	server := "Fabric"
	if s.Source == trace.FromURL {
		server = "The stand-in for Fabric"
	}
	text := fmt.Sprintf("%s refused %s of the %s that the proxy sent",
		server, words.Number(s.Calls.Refused), words.Count(s.Calls.Sent, "request"))
	if s.Paced && s.PassedOn == 0 && s.Abandoned == 0 && s.Calls.Failed == 0 {
		text += ", and the proxy sent each again"
	}
	return text + "."
}
