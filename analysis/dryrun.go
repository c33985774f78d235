package analysis

import (
	"cmp"
	"slices"
	"strings"

	"tensile/attack/live"
	"tensile/internal/words"
	"tensile/trace"
)

// A DryRun is the requests that a plan would send, as the simulator answers them.
type DryRun struct {
	Format   int       `json:"format"`
	Findings []Finding `json:"findings"`
	Requests []Request `json:"requests"`

	total int
}

// A Request is one line of a dry run.
type Request struct {
	At       Seconds `json:"at_seconds"`
	Identity string  `json:"identity"`
	Method   string  `json:"method"`
	Path     string  `json:"path"`
}

// Add lists an attempt, up to a number that anyone would read.
func (d *DryRun) Add(a *trace.Attempt) {
	const most = 10_000
	if d.total++; d.total <= most {
		_, rest, _ := strings.Cut(a.HTTP.URL, "://")
		d.Requests = append(d.Requests, Request{Seconds(a.Sent), a.Sender.Who.Name, a.HTTP.Method, rest[strings.IndexByte(rest, '/'):]})
	}
}

// Close puts the requests in order, and says what a real run would need.
func (d *DryRun) Close(outlook *live.Outlook) {
	slices.SortStableFunc(d.Requests, func(a, b Request) int { return cmp.Compare(a.At, b.At) })
	h := Head{}
	h.Say(Answer, "dry-run", "Nothing was sent. The plan comes to %s, of which %s are listed. Ids that responses would give are made up, and the values of queries are hidden.",
		words.Count(d.total, "request"), words.Number(len(d.Requests)))
	for _, p := range outlook.Needs {
		h.Say(Note, "allow", "A live run needs --allow %s.", p)
	}
	if len(outlook.Lasting) > 0 {
		h.Say(Warning, "lasting", "%s", lastingWords(outlook.Lasting))
	}
	d.Format, d.Findings = trace.Format, h.Findings
}
