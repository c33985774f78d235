package report

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"tensile/analysis"
	"tensile/internal/words"
	"tensile/study/listen"
	"tensile/study/serve"
)

// Invitation is the lines with which a client reaches a simulator, which stands in for host.
func Invitation(at listen.Address, host string) string {
	url := at.URL + "/v1/workspaces"
	curl := ""
	python := ""
	powershell := ""
	golang := ""
	if strings.HasPrefix(at.URL, "https") {
		curl = " --cacert " + shellQuote(at.CAFile)
		python = fmt.Sprintf(", verify=%q", at.CAFile)
		powershell = " -SkipCertificateCheck"
		golang = fmt.Sprintf(" // and trust %q", at.CAFile)
	}
	text := fmt.Sprintf(`Listening on %s
Any bearer token works, and each has quotas of its own. Ctrl-C ends the run and writes the report.

curl:        curl%[3]s -H 'Authorization: Bearer me' %[2]s
Python:      requests.get("%[2]s", headers={"Authorization": "Bearer me"}%[4]s)
PowerShell:  Invoke-RestMethod %[2]s -Headers @{Authorization = 'Bearer me'}%[5]s
Go:          fabric.NewClient(credential, to.Ptr("%[1]s"), nil)%[6]s
`, at.URL, url, curl, python, powershell, cmp.Or(golang, " // Azure's SDKs need --tls"))
	lines := []string{text}
	if at.Proxy != "" {
		lines = append(lines, "For a client that insists on https://"+host+":")
		lines = append(lines, exports(at)...)
	}
	return strings.Join(lines, "\n") + "\n"
}

// exports returns the lines that give a shell the environment of a client.
func exports(at listen.Address) (lines []string) {
	for _, variable := range at.Environment() {
		name, value, _ := strings.Cut(variable, "=")
		lines = append(lines, "export "+name+"="+shellQuote(value))
	}
	return lines
}

func shellQuote(text string) string {
	if regexp.MustCompile(`^[\w./:-]+$`).MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(words.Plain(text), "'", `'\''`) + "'"
}

func (p *Page) addServed(s *serve.Summary) {
	if s.Requests == 0 {
		return
	}
	p.tile("Requests", words.Number(s.Requests), "in "+s.Finish.String())
	p.tile("Refused", words.Number(s.Calls.Refused), "and "+words.Count(s.Dropped, "call")+" given up after a refusal")
	p.tile("Lost to waiting", s.Lost.String(), "between a refusal and its retry")
	p.tile("Retries", words.Number(s.Retries), "and "+words.Count(s.Polls, "poll")+" of long-running work")
	p.addVerdict(s.Verdict).shown(AboveCharts)
	p.addTraffic(s.Source, s.Charts, s.Metrics, 0)
	p.putOnWallClock(&s.Header, s.Charts)
	p.addWaste(s.Waste)
	p.addBreakdown(s.Metrics)
}

// addVerdict shows how a client kept each rule.
func (p *Page) addVerdict(rules analysis.Expectations) *Table {
	t := p.table("How the client coped with throttling", labels("A good client", "This client", "Result"))
	for _, e := range rules {
		if e.Unmeasured {
			t.Add(analysis.RuleTitle(e.Name), "had its waits shortened by --speed", "not judged")
		} else {
			t.Add(analysis.RuleTitle(e.Name), e.Got, outcome(e))
		}
	}
	return t
}
