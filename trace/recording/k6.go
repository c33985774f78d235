package recording

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/internal/table"
	"tensile/internal/words"
)

// k6 writes a sample of each of several metrics for one request, these two among them.
const (
	k6Requests = "http_reqs"
	k6Duration = "http_req_duration" // in milliseconds
)

// fromK6 completes an exchange that has its latency. k6 stamps a sample when its request ends, retries
// nothing by itself, and has error codes of its own in place of Fabric's.
func (x *exchange) fromK6() {
	x.at = x.at.Add(-x.latency)
	x.try = 1
	x.Verdict = fabric.Classify(x.status, nil, nil)
}

func (t *tableLog) readK6(row *table.Row) error {
	t.log.Format = K6
	if !row.Has(metricName) {
		return row.Place.Errorf("k6 writes several rows for one call; keep the column metric_name")
	}
	if row.Text(metricName) == k6Requests {
		t.requests++
		t.endsInRequest = true
	}
	if row.Text(metricName) != k6Duration {
		return nil
	}
	t.durations++
	t.endsInRequest = false
	e, err := t.entryOf(row, row.Text(status))
	if err != nil {
		return t.reject(row, err)
	}
	t.readDetail(row, &e, func(row *table.Row, x *exchange) error {
		return x.timedBy(row, metricValue, time.Millisecond)
	})
	e.fromK6()
	return t.add(&e)
}

// checkK6 finds requests that have lost their duration. The end of the file may have cut off the last.
func (t *tableLog) checkK6() {
	fault := t.at(0).Errorf("it has %s of %s and only %s of %s",
		words.Count(t.requests, "row"), k6Requests, words.Number(t.durations), k6Duration)
	switch missing := t.requests - t.durations; {
	case missing == 1 && t.endsInRequest:
		t.skip(fault)
	case missing > 0:
		t.lose(fault)
	}
}

func (r *Reader) readK6JSON(in *input.Stream) (err error) {
	for n, line := range in.Lines(&err) {
		switch {
		case len(bytes.TrimSpace(line)) == 0:
		case !gjson.ValidBytes(line):
			r.brokenLine(r.notJSON(n), string(line))
		case gjson.GetBytes(line, "metric").Str != k6Duration || gjson.GetBytes(line, "type").Str != "Point":
			r.beginRecord()
		default:
			if err := r.takeK6Point(n, gjson.GetBytes(line, "data")); err != nil {
				return err
			}
		}
	}
	return err
}

func (r *Reader) takeK6Point(line int, point gjson.Result) error {
	tags := point.Get("tags")
	x := exchange{method: tags.Get("method").Str, url: tags.Get("url").Str}
	x.status = statusOf(tags.Get("status").String())
	if !strings.Contains(x.url, "/") {
		// A name that the script gave the request has taken the place of its URL.
		x.op, x.url = r.Catalog.Named(cmp.Or(x.url, tags.Get("name").Str)), ""
	}
	x.at, _ = time.Parse(time.RFC3339, point.Get("time").Str) // take reports a call with no time
	x.timed(time.Duration(min(point.Get("value").Float(), 1e9) * float64(time.Millisecond)))
	x.fromK6()
	return r.take(line, &x)
}
