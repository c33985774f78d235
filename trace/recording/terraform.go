package recording

import (
	"bytes"
	"cmp"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"tensile/internal/input"
)

// redacted is what Azure's SDK logs in place of most values.
const redacted = "REDACTED"

const statusLabel = "RESPONSE Status: "

// responseMark is in every record of a response, and in no other.
const responseMark = "REQUEST/RESPONSE ("

var responseRecord = regexp.MustCompile(`^==> REQUEST/RESPONSE \(Try=(\d+)/([^,]+),.*\n\s*([A-Z]+) (\S+)`)

// readTerraform reads the records of the provider's SDK, as text or as JSON. A response's record
// repeats its request, and is stamped when the response came.
func (r *Reader) readTerraform(in *input.Stream) (err error) {
	var stamp string
	var message []byte
	var began int
	for n, line := range in.Lines(&err) {
		if rest, ok := bytes.CutPrefix(line, []byte("  | ")); ok && len(message) < input.MaxLine {
			message = append(append(message, rest...), '\n')
			continue
		}
		if err := r.takeRecord(began, stamp, string(message)); err != nil {
			return err
		}
		message = message[:0]
		isResponse := bytes.Contains(line, []byte(responseMark))
		switch {
		case len(line) == 0:
		case line[0] != '{' && isResponse:
			r.behead(r.at(n).Errorf("the record lacks its start"))
		case line[0] == ' ':
		case line[0] != '{':
			first, _, _ := bytes.Cut(line, []byte(" "))
			stamp, began = string(first), n
		case !gjson.ValidBytes(line):
			r.brokenLine(r.notJSON(n), string(line))
		case isResponse:
			stamp, began = gjson.GetBytes(line, `\@timestamp`).Str, n
			message = append(message, gjson.GetBytes(line, "message").Str...)
		}
	}
	return cmp.Or(r.takeRecord(began, stamp, string(message)), err)
}

func (r *Reader) takeRecord(line int, stamp, message string) error {
	record := responseRecord.FindStringSubmatch(message)
	switch {
	case !strings.Contains(message, responseMark) && !strings.Contains(message, statusLabel):
		return nil
	case line == 0 || !strings.Contains(message, responseMark):
		r.behead(r.at(max(line, 1)).Errorf("the record lacks its start"))
		return nil
	case record == nil:
		r.tear(r.at(line).Errorf("the record has no request"))
		return nil
	}
	x := exchange{method: record[3], url: record[4], header: http.Header{}}
	x.try, _ = strconv.Atoi(record[1])
	latency, _ := time.ParseDuration(record[2])
	x.timed(latency)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		if back, err := time.Parse(layout, stamp); err == nil {
			x.at = back.Add(-x.latency)
		}
	}
	_, response, isAnswered := strings.Cut(message, statusLabel)
	if !isAnswered && !strings.Contains(record[0], "REQUEST ERROR") {
		r.unanswered(line, x.url)
		return nil
	}
	headers, body, _ := strings.Cut(response, "----\n")
	if isAnswered {
		text, _, _ := strings.Cut(headers, "\n")
		x.status = statusOf(strings.TrimSpace(text))
	}
	x.body = []byte(strings.Trim(body, "- \n"))
	for text := range strings.Lines(headers) {
		if name, value, ok := strings.Cut(strings.TrimSpace(text), ": "); ok && value != redacted {
			x.header.Add(name, value)
		}
	}
	return r.take(line, &x)
}
