package fabric

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"tensile/internal/input"
	"tensile/internal/words"
)

// A Rate is a number of calls in a span of time. 60/min and 1/s are different rates, since
// the span is the window of a limit.
type Rate struct {
	Calls int
	Per   time.Duration
}

// MaxCalls bounds the calls of a Rate.
const MaxCalls = 1_000_000_000

const day = 24 * time.Hour

var ratePattern = regexp.MustCompile(`(?i)^(.+?)\s*(?:calls?|requests?|req)?\s*(?:/|\b(?:per|an?|every)\s)\s*(.+)$`)

// UnmarshalText reads 500/min, 500/m, 500/60s, 10,000/h or "10 a minute". A fraction of a call
// becomes one call in a longer span.
func (r *Rate) UnmarshalText(text []byte) error {
	calls, per, err := parseRate(string(text))
	if err != nil {
		return err
	}
	if calls != math.Trunc(calls) {
		calls, per = 1, time.Duration(min(math.Ceil(float64(per)/calls), float64(input.Longest)))
	}
	*r = Rate{int(calls), per}
	return nil
}

func parseRate(text string) (calls float64, per time.Duration, err error) {
	parts := ratePattern.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return 0, 0, fmt.Errorf("%q is not a rate; write calls and a time, such as 500/min", text)
	}
	if strings.HasPrefix(parts[1], "-") {
		return 0, 0, fmt.Errorf("the rate %q is negative; write a positive one, such as 500/min", text)
	}
	calls, err = input.Quantity(parts[1])
	if err != nil {
		return 0, 0, err
	}
	per, isUnit := input.Unit(parts[2])
	if !isUnit {
		per, err = input.Duration(parts[2])
		if err != nil {
			return 0, 0, err
		}
	}
	if per < time.Millisecond || calls > MaxCalls {
		return 0, 0, fmt.Errorf("the rate %q is out of range; write at most %s calls, in 1ms or more",
			text, words.Number(MaxCalls))
	}
	return calls, per, nil
}

// MarshalText writes r as a plan would.
func (r Rate) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

func (r Rate) String() string {
	unit, ok := map[time.Duration]string{time.Second: "s", time.Minute: "min", time.Hour: "h", day: "d"}[r.Per]
	if !ok {
		unit = input.FormatDuration(r.Per)
	}
	return strconv.Itoa(r.Calls) + "/" + unit
}

// Words writes r for a sentence: "10 a minute".
func (r Rate) Words() string { return words.Number(r.Calls) + " " + r.span() }

// span writes the window of r: "a minute", or "in 10s".
func (r Rate) span() string {
	span, ok := map[time.Duration]string{
		time.Second: "a second",
		time.Minute: "a minute",
		time.Hour:   "an hour",
		day:         "a day",
	}[r.Per]
	if !ok {
		return "in " + words.Duration(r.Per)
	}
	return span
}

// Interval is the gap between evenly spread calls, rounded up so that they never exceed r.
func (r Rate) Interval() time.Duration {
	calls := time.Duration(r.Calls)
	return (r.Per + calls - 1) / calls
}

// PerSecond is r as a plain frequency.
func (r Rate) PerSecond() float64 {
	if r.Calls == 0 {
		return 0
	}
	return float64(r.Calls) / r.Per.Seconds()
}
