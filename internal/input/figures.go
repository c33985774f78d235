package input

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Forever is later than any time in a run, and can be added to one without overflow.
const Forever = time.Duration(math.MaxInt64 / 4)

// Longest is the longest duration that anyone may type.
const Longest = 366 * 24 * time.Hour

var (
	grouped      = regexp.MustCompile(`^[1-9]\d{0,2}([, _'\x{a0}\x{202f}]\d{3})+(\.\d+)?$`)
	plainNumber  = regexp.MustCompile(`^\+?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?$`)
	dotThousands = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)
	groupMarks   = strings.NewReplacer(",", "", " ", "", "_", "", "'", "", "\u00a0", "", "\u202f", "")
	durationPart = regexp.MustCompile(`^([\d.,]+)\s*([a-zµ]+)\s*`)
)

// Number reads a figure that is not negative: 2.5, 1200 or 1,200.
func Number(text string) (float64, error) {
	text = strings.TrimSpace(text)
	switch {
	case grouped.MatchString(text):
		return strconv.ParseFloat(groupMarks.Replace(text), 64)
	case plainNumber.MatchString(text):
		return strconv.ParseFloat(text, 64)
	case strings.HasPrefix(text, "-"):
		return 0, fmt.Errorf("%q is negative; write a figure of 0 or more", text)
	default:
		return 0, fmt.Errorf("%q is not a number; write one such as 1200 or 2.5", text)
	}
}

// Quantity reads a Number of things, where 1.200 is as likely to mean 1200 as 1.2.
func Quantity(text string) (float64, error) {
	text = strings.TrimSpace(text)
	if dotThousands.MatchString(text) {
		return 0, fmt.Errorf("%q could have a decimal point or a thousands mark; for thousands write %s",
			text, strings.ReplaceAll(text, ".", ""))
	}
	return Number(text)
}

// Whole reads a Quantity that has no fraction.
func Whole(text string) (int, error) {
	const most = 1e15
	x, err := Quantity(text)
	switch {
	case err != nil:
		return 0, err
	case x != math.Trunc(x):
		return 0, fmt.Errorf("%q is not a whole number; write %.0f or %.0f", text, math.Floor(x), math.Ceil(x))
	case x > most:
		return 0, fmt.Errorf("%q is too large; write a smaller number", text)
	}
	return int(x), nil
}

// Unit returns the length of a unit of time, under any of its usual names.
func Unit(name string) (time.Duration, bool) {
	switch strings.ToLower(name) {
	case "ns":
		return time.Nanosecond, true
	case "us", "µs":
		return time.Microsecond, true
	case "ms", "msec", "millisecond", "milliseconds":
		return time.Millisecond, true
	case "s", "sec", "secs", "second", "seconds":
		return time.Second, true
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute, true
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour, true
	case "d", "day", "days":
		return 24 * time.Hour, true
	case "w", "week", "weeks":
		return 7 * 24 * time.Hour, true
	}
	return 0, false
}

// Duration reads 200ms, 1h30m, "7m 32s", "5 min" or 2d.
func Duration(text string) (time.Duration, error) {
	rest := strings.ToLower(strings.TrimSpace(text))
	if rest == "0" {
		return 0, nil
	}
	if strings.HasPrefix(rest, "-") {
		return 0, fmt.Errorf("%q is negative; write a duration such as 90s", text)
	}
	malformed := fmt.Errorf("%q is not a duration; write a number with its unit, such as 200ms, 90s, 5m or 2h", text)
	total := 0.0
	for done := false; !done; done = rest == "" {
		part := durationPart.FindStringSubmatch(rest)
		if part == nil {
			return 0, malformed
		}
		n, err := Number(part[1])
		unit, ok := Unit(part[2])
		if err != nil || !ok {
			return 0, malformed
		}
		total += n * float64(unit)
		rest = rest[len(part[0]):]
	}
	if total > float64(Longest) {
		return 0, fmt.Errorf("%q is longer than the limit of 366 days; write a shorter time", text)
	}
	return time.Duration(math.Round(total)), nil
}

// FormatDuration writes d exactly, in the shortest form that Duration reads back.
func FormatDuration(d time.Duration) string {
	if d > time.Minute && d < 2*time.Minute {
		return strconv.FormatFloat(d.Seconds(), 'f', -1, 64) + "s"
	}
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return strings.Replace(text, "h0m", "h", 1)
}
