package fabric

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"tensile/internal/input"
	"tensile/internal/words"
)

// A LimitKind is what a limit counts.
type LimitKind uint8

// The kinds of limit.
const (
	Windowed   LimitKind = iota // calls in a fixed window
	Concurrent                  // calls or tasks under way at once
	Batch                       // items in one call
	Lifted                      // nothing: a plan's "none"
)

// A Limit is one bound on a bucket or an operation.
type Limit struct {
	Kind       LimitKind
	Rate       // Per is zero unless the limit is Windowed
	Scope      Scope
	Provenance Provenance
}

// Provenance says where a figure comes from. It is zero for a limit that a plan sets.
type Provenance struct {
	Confidence string `json:"confidence"`
	Source     string `json:"source"`
	From       Date   `json:"valid_from,omitempty"`
	Until      Date   `json:"valid_until,omitempty"`
}

var (
	scopePattern = regexp.MustCompile(`(?i)\s+(?:per|an?)\s+(identity|tenant|dataset|workspace|capacity)$`)
	countPattern = regexp.MustCompile(`(?i)^(.+?)\s+(at once|concurrent|in a call)$`)
)

// UnmarshalText reads "500/h", "50/h per tenant", "8/d per dataset", "16 at once", "100 in a call" or "none".
func (l *Limit) UnmarshalText(raw []byte) (err error) {
	*l = Limit{}
	text := strings.TrimSpace(string(raw))
	if strings.EqualFold(text, "none") {
		l.Kind = Lifted
		return nil
	}
	if scope := scopePattern.FindStringSubmatch(text); scope != nil {
		text = strings.TrimSuffix(text, scope[0])
		l.Scope = scopeNamed(scope[1])
	}
	if count := countPattern.FindStringSubmatch(text); count != nil {
		l.Kind = Concurrent
		if strings.EqualFold(count[2], "in a call") {
			l.Kind = Batch
		}
		l.Calls, err = input.Whole(count[1])
	} else {
		var calls float64
		calls, l.Per, err = parseRate(text)
		if calls == math.Trunc(calls) {
			l.Calls = int(calls)
		}
	}
	if err == nil && l.Calls < 1 {
		return fmt.Errorf("the limit %q must allow a whole number of calls, at least 1; write none to lift it", raw)
	}
	return err
}

// MarshalText writes l as a plan would.
func (l Limit) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

func (l Limit) String() string { return l.format(l.Rate.String(), strconv.Itoa(l.Calls)) }

// Words writes l for a sentence: "50 an hour per tenant".
func (l Limit) Words() string { return l.format(l.Rate.Words(), words.Number(l.Calls)) }

// Terms writes l in full: "50 calls an hour for each tenant".
func (l Limit) Terms() string {
	calls := words.Count(l.Calls, "call")
	switch l.Kind {
	case Windowed:
		return calls + " " + l.span() + " for each " + l.Scope.String()
	case Concurrent:
		return words.Number(l.Calls) + " at once for each " + l.Scope.String()
	default:
		return l.Words()
	}
}

func (l Limit) format(rate, count string) string {
	text := [...]string{
		Windowed:   rate,
		Concurrent: count + " at once",
		Batch:      count + " in a call",
		Lifted:     "none",
	}[l.Kind]
	if l.Scope != PerIdentity {
		text += " per " + l.Scope.String()
	}
	return text
}

// InForce reports whether l applies on a date. The zero Date asks for the newest limits.
func (l Limit) InForce(on Date) bool {
	p := l.Provenance
	if on == "" {
		return p.Until == ""
	}
	return p.From <= on && on <= cmp.Or(p.Until, on)
}

// A Date is a day in UTC, as 2026-09-29, so that dates compare as text.
type Date string

// DateOf returns the day on which t falls.
func DateOf(t time.Time) Date { return Date(t.UTC().Format(time.DateOnly)) }

// UnmarshalText reads a date that has the year first.
func (d *Date) UnmarshalText(text []byte) error {
	t, err := time.Parse("2006-1-2", strings.NewReplacer("/", "-", ".", "-").Replace(string(text)))
	if err != nil {
		return fmt.Errorf("%q is not a date with the year first; write one such as 2026-09-29", text)
	}
	*d = DateOf(t)
	return nil
}

// Limits returns every known limit of a bucket or an operation, past ones too.
func Limits(name string) []Limit { return limits()[name] }

// LatestChange is the first day on which all of the newest limits were in force.
func LatestChange() Date {
	var latest Date
	for _, all := range limits() {
		for _, l := range all {
			latest = max(latest, l.Provenance.From)
		}
	}
	return latest
}

var limits = sync.OnceValue(func() map[string][]Limit {
	kinds := map[string]LimitKind{"rate": Windowed, "concurrent": Concurrent, "batch": Batch}
	byName := map[string][]Limit{}
	for r := range rows("limits.tsv") {
		name := strings.TrimPrefix(r.text("operation"), "bucket:")
		byName[name] = append(byName[name], Limit{
			Kind:  kinds[r.text("kind")],
			Rate:  Rate{r.number("limit"), time.Duration(r.number("window_seconds")) * time.Second},
			Scope: scopeNamed(r.text("scope")),
			Provenance: Provenance{
				Confidence: r.text("confidence"),
				Source:     r.text("source"),
				From:       Date(r.text("valid_from")),
				Until:      Date(r.text("valid_until")),
			},
		})
	}
	return byName
})
