package run

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"tensile/analysis"
	"tensile/attack/engine"
	"tensile/attack/live"
	"tensile/internal/words"
	"tensile/study"
	"tensile/study/finding"
	"tensile/study/target"
	"tensile/trace"
)

// Requests are the requests that a plan would send, as the simulator answers them.
type Requests struct {
	Format   int          `json:"format"`
	Findings finding.List `json:"findings"`
	Requests []Request    `json:"requests"`

	total int
}

// A Request is one line of a dry run.
type Request struct {
	At       analysis.Seconds `json:"at_seconds"`
	Identity string           `json:"identity"`
	Method   string           `json:"method"`
	Path     string           `json:"path"`
}

// Add lists an attempt, up to a number that anyone would read.
func (d *Requests) Add(a *trace.Attempt) {
	const most = 10_000
	d.total++
	if d.total <= most {
		_, rest, _ := strings.Cut(a.HTTP.URL, "://")
		d.Requests = append(d.Requests,
			Request{analysis.Seconds(a.Sent), a.Sender.Who.Name, a.HTTP.Method, rest[strings.IndexByte(rest, '/'):]})
	}
}

// Close puts the requests in order, and says what a real run would need.
func (d *Requests) Close(outlook *live.Outlook) {
	slices.SortStableFunc(d.Requests, func(a, b Request) int { return cmp.Compare(a.At, b.At) })
	var h finding.List
	h.Say(finding.Answer, "dry-run",
		"Nothing was sent. The plan comes to %s, of which %s are listed. Ids that responses would give are made up, "+
			"and the values of queries are hidden.",
		words.Count(d.total, "request"), words.Number(len(d.Requests)))
	for _, p := range outlook.Needs {
		h.Say(finding.Note, "allow", "A live run needs --allow %s.", p)
	}
	if len(outlook.Lasting) > 0 {
		h.Say(finding.Warning, "lasting", "%s", target.LastingWords(outlook.Lasting))
	}
	d.Format, d.Findings = trace.Format, h
}

// DryRun lists the requests of a plan, and sends none to any target but the embedded simulator.
func DryRun(ctx context.Context, name string, setup study.Setup) (*Requests, error) {
	s, err := setup.Load(ctx, name)
	if err != nil {
		return nil, err
	}
	to, err := target.Simulate(s.Scenario, s.Service, false)
	if err != nil {
		return nil, err
	}
	defer to.Close()
	outlook, err := target.Foresee(s.Program)
	if err != nil {
		return nil, err
	}
	list := new(Requests)
	err = to.Drive(ctx, engine.New(s.Program, s.Seed, list), nil)
	list.Close(outlook)
	return list, err
}
