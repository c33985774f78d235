package recording

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"tensile/internal/table"
)

func isJMeter(row *table.Row) bool {
	return row.Has(elapsed) && (row.Has(threadName) || row.Has(sampleLabel))
}

var methodInLabel = regexp.MustCompile(`(?:^|[^A-Za-z])(` + strings.Join(methods, "|") + `)(?:$|[^A-Za-z])`)

// readJMeter reads a sample, which is stamped with its start. It is held until the next of its thread,
// since one that has sub-samples only sums them up.
func (t *tableLog) readJMeter(row *table.Row) error {
	t.log.Format = JMeter
	if sendsNothing(row) {
		return nil
	}
	statusText := row.Text(status)
	if strings.HasPrefix(statusText, "Non HTTP response code") {
		statusText = "0"
	}
	e, err := t.entryOf(row, statusText)
	if err != nil {
		return t.reject(row, err)
	}
	e.label = row.Text(sampleLabel)
	e.try = 1 // JMeter retries nothing by itself
	if named := methodInLabel.FindStringSubmatch(e.label); named != nil {
		e.method = cmp.Or(e.method, named[1])
	}
	t.readDetail(row, &e, func(row *table.Row, x *exchange) error { return x.timedBy(row, elapsed, time.Millisecond) })
	t.readDetail(row, &e, readVerdict)

	thread := row.Text(threadName)
	held, isHeld := t.samples[thread]
	t.samples[thread] = e
	if !isHeld || held.isParentOf(&e) {
		return nil
	}
	return t.add(&held)
}

// sendsNothing reports whether a row is a transaction, or the sample of a script. An empty URL counts
// only where the Latency after it shows that the row is whole.
func sendsNothing(row *table.Row) bool {
	url := row.Text(address)
	isTransaction := strings.HasPrefix(row.Text(responseMessage), "Number of samples in transaction")
	return isTransaction || url == "null" || url == "" && row.Text(duration) != ""
}

// isParentOf reports whether next is the first sub-sample of e, as after a redirect.
func (e *entry) isParentOf(next *entry) bool {
	return next.label == e.label+"-0" && next.at.Before(e.at.Add(max(e.latency, time.Millisecond)))
}

func (t *tableLog) flushSamples() error {
	byLine := func(a, b entry) int { return cmp.Compare(a.line, b.line) }
	for _, e := range slices.SortedFunc(maps.Values(t.samples), byLine) {
		if err := t.add(&e); err != nil {
			return err
		}
	}
	return nil
}
