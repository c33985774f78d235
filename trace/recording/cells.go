package recording

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/internal/table"
	"tensile/internal/words"
)

// noValue is what databases, data frames and web servers write in a cell that has none.
var noValue = []string{"-", "null", "none", "nan", "nat", "na", "n/a", "<na>", "#n/a", "nil", "undefined"}

func isFilled(row *table.Row, f table.Field) bool {
	text := row.Text(f)
	return text != "" && !slices.Contains(noValue, strings.ToLower(text))
}

// timeSpan is a duration as .NET and Python write it.
var timeSpan = regexp.MustCompile(`^(?:0 days )?(\d\d?):(\d\d):(\d\d(?:\.\d+)?)$`)

// durationIn reads a cell that states its unit, or else has that of its column, which is 0 for none.
func durationIn(row *table.Row, f table.Field, unit time.Duration) (time.Duration, error) {
	text := row.Text(f)
	n, err := row.Number(f)
	switch {
	case err == nil && (n < 0 || strings.HasSuffix(text, "%")):
		return 0, row.Errorf(f, "%s is no length of time", words.Quote(text))
	case err == nil && n > 0 && unit == 0:
		return 0, row.Errorf(f, "%s has no unit; name the column latency_ms or latency_seconds", words.Quote(text))
	case err == nil:
		return time.Duration(min(n*float64(unit), float64(input.Longest))), nil
	case timeSpan.MatchString(text):
		return time.ParseDuration(timeSpan.ReplaceAllString(text, "${1}h${2}m${3}s"))
	}
	if d, unitErr := input.Duration(text); unitErr == nil && strings.ContainsAny(text, "smh") {
		return d, nil
	}
	return 0, err
}

// latencyColumns are in the order of preference.
var latencyColumns = []struct {
	field table.Field
	unit  time.Duration
}{{millis, time.Millisecond}, {seconds, time.Second}, {duration, 0}, {elapsed, 0}}

func readLatency(row *table.Row, x *exchange) error {
	for _, column := range latencyColumns {
		if isFilled(row, column.field) {
			return x.timedBy(row, column.field, column.unit)
		}
	}
	return nil
}

func (x *exchange) timedBy(row *table.Row, f table.Field, unit time.Duration) error {
	if !isFilled(row, f) {
		return nil
	}
	latency, err := durationIn(row, f, unit)
	if err == nil {
		x.timed(latency)
	}
	return err
}

// readVerdict reads why a call failed, and how long it was told to wait.
func readVerdict(row *table.Row, x *exchange) (err error) {
	if x.status >= http.StatusBadRequest {
		x.Verdict = fabric.Classify(x.status, http.Header{fabric.HeaderErrorCode: {row.Text(errorCode)}}, nil)
	}
	if isFilled(row, retryAfter) {
		x.RetryAfter, err = retryAfterIn(row, x.at)
	}
	if x.Throttle == fabric.NotThrottled {
		return err
	}
	x.Wait = x.RetryAfter
	if x.Wait > 0 || !isFilled(row, blockedUntil) {
		return err
	}
	until, untilErr := row.Time(blockedUntil)
	if untilErr == nil {
		x.Wait = waitUntil(until, x.at)
	}
	return cmp.Or(err, untilErr)
}

// retryAfterIn reads either form of the header: seconds, or a date.
func retryAfterIn(row *table.Row, now time.Time) (time.Duration, error) {
	wait, err := durationIn(row, retryAfter, time.Second)
	if err == nil {
		return wait, nil
	}
	if until, dateErr := http.ParseTime(row.Text(retryAfter)); dateErr == nil {
		return waitUntil(until, now), nil
	}
	return 0, err
}

func waitUntil(until, now time.Time) time.Duration { return min(max(until.Sub(now), 0), input.Longest) }
