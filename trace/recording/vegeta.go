package recording

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"time"

	"github.com/goccy/go-json" // with encoding/json, explaining these results takes 1.8 times as long
	vegeta "github.com/tsenart/vegeta/v12/lib"

	"tensile/internal/input"
	"tensile/trace"
)

// takeResult adds a result of vegeta's, which never retries or polls.
func (r *Reader) takeResult(n int, result *vegeta.Result) error {
	x := exchange{
		method: result.Method,
		url:    result.URL,
		at:     result.Timestamp,
		status: int(result.Code),
		header: canonical(result.Headers),
		body:   result.Body,
		sender: trace.Sender{Flow: result.Attack},
		try:    1,
		Flags:  Stated,
	}
	x.timed(result.Latency)
	return r.take(n, &x)
}

// readJSONLines gives take each line that is not empty, as JSON.
func (r *Reader) readJSONLines[T any](in *input.Stream, take func(n int, value *T) error) (err error) {
	for n, line := range in.Lines(&err) {
		var value T
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if json.Unmarshal(line, &value) != nil {
			r.brokenLine(r.notJSON(n), string(line))
		} else if err := take(n, &value); err != nil {
			return err
		}
	}
	return err
}

func (r *Reader) readVegetaJSON(in *input.Stream) error { return r.readJSONLines(in, r.takeResult) }

func (r *Reader) readVegetaCSV(in *input.Stream) (err error) {
	for n, line := range in.Lines(&err) {
		var result vegeta.Result
		if len(line) == 0 {
			continue
		}
		if vegeta.NewCSVDecoder(bytes.NewReader(line)).Decode(&result) != nil {
			r.brokenResult(n, string(line))
		} else if err := r.takeResult(n, &result); err != nil {
			return err
		}
	}
	return err
}

func (r *Reader) brokenResult(line int, text string) {
	fault := r.at(line).Errorf("the line is not a whole result")
	if line == 1 {
		r.behead(fault)
	} else {
		r.brokenLine(fault, text)
	}
}

func (r *Reader) readVegetaGob(in *input.Stream) error {
	for n, decode := 1, vegeta.NewDecoder(in); ; n++ {
		var result vegeta.Result
		if err := decode(&result); err == io.EOF { //nolint:errorlint // an unexpected one is a cut
			return nil
		} else if err != nil {
			r.breakOff(fmt.Sprint("result ", n), err)
			return nil
		}
		if err := r.takeResult(n, &result); err != nil {
			return err
		}
	}
}

var requestLine = regexp.MustCompile(`^([A-Z]+) (https?://\S+)`)

// readTargets reads requests that have not been sent, as if one went each second. vegeta's own reader
// would open the files that they name.
func (r *Reader) readTargets(in *input.Stream) (err error) {
	take := func(n int, t *vegeta.Target) error {
		return r.take(n, &exchange{
			method: t.Method,
			url:    t.URL,
			at:     time.Unix(int64(len(r.Calls)), 0),
			status: http.StatusOK,
			try:    1,
			Flags:  Stated | Coarse,
		})
	}
	if bytes.HasPrefix(in.Head(), []byte("{")) {
		return r.readJSONLines(in, take)
	}
	for n, line := range in.Lines(&err) {
		if request := requestLine.FindSubmatch(line); request != nil {
			if err := take(n, &vegeta.Target{Method: string(request[1]), URL: string(request[2])}); err != nil {
				return err
			}
		}
	}
	return err
}

// readResults reads a results.jsonl of our own.
func (r *Reader) readResults(in *input.Stream) error {
	sink := r.Sink(time.Unix(0, 0))
	results := trace.Reader{Catalog: r.Catalog, Began: time.Unix(0, 0), Skip: r.tear, MostSenders: MaxSenders}
	return cmp.Or(results.ReadAll(in, in.File, sink), sink.Err)
}

// A Sink adds the attempts of a run to a recording.
type Sink struct {
	Err    error // the first
	reader *Reader
	began  time.Time
}

// Sink returns the sink for a run that began at the given time.
func (r *Reader) Sink(began time.Time) *Sink { return &Sink{reader: r, began: began} }

// Add takes an attempt that went over HTTP.
func (s *Sink) Add(a *trace.Attempt) {
	x := exchange{
		op:      a.Op,
		method:  a.HTTP.Method,
		url:     a.HTTP.URL,
		at:      s.began.Add(a.Sent),
		sender:  *a.Sender,
		status:  a.Status,
		Verdict: a.Verdict,
		sent:    digest(a.HTTP.BodyDigest),
		task:    a.HTTP.Task,
		state:   a.State,
		rows:    a.Rows,
		role:    a.Role,
		try:     a.Try,
	}
	x.timed(a.Latency)
	if a.Try > 0 {
		x.Flags |= Stated
	} else { // a server recorded it, so the wait is no part of the client's own pace
		x.held = min(max(a.Held, 0), input.Longest)
	}
	before := len(s.reader.Calls)
	s.Err = cmp.Or(s.Err, s.reader.take(int(a.Seq)+1, &x))
	if len(s.reader.Calls) > before {
		s.reader.Calls[before].Seq = int32(a.Seq) // results come in the order in which they finish
	}
}
