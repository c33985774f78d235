package simulator

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"tensile/fabric"
	"tensile/internal/words"
	"tensile/trace"
)

// unrouted stands for every request that is for no operation.
var unrouted = fabric.NewOperation("unknown route", http.MethodGet, "/")

// record gives the sink an exchange that is over. Its times are the model's, so at a speed of 10 a
// real second counts as ten. Whether it is a retry is for a reader to work out.
func (s *Simulator) record(x *exchange) {
	op, answer := cmp.Or(x.call.Op, unrouted), &x.answer
	verdict := answer.Verdict
	verdict.RetryAfter, verdict.Wait = s.inModel(verdict.RetryAfter), x.wait
	var record struct {
		trace.Attempt
		sender   trace.Sender
		exchange trace.Exchange
	}
	record.sender = trace.Sender{Flow: "client", Copy: 1, Who: cmp.Or(x.who, fabric.Identity{Name: "anonymous"})}
	record.exchange = trace.Exchange{
		Method: words.Clip(x.r.Method, 16), URL: x.recordedURL(), BytesOut: uint64(x.received), BytesIn: uint64(x.written), RequestID: x.w.Header()[fabric.HeaderRequestID][0],
	}
	if answer.State == fabric.Running && op.Polls == fabric.NoTask {
		record.exchange.Task = answer.Task.ID()
	}
	record.Attempt = trace.Attempt{
		Seq: x.seq, Sender: &record.sender, Op: op, Origin: op, Due: x.now, Sent: x.now, Latency: s.inModel(time.Since(s.options.Began)) - x.now,
		Status: answer.Status, Verdict: verdict, State: answer.State, Rows: answer.Rows, HTTP: &record.exchange,
	}
	s.recording.Lock()
	defer s.recording.Unlock()
	s.options.Sink.Add(&record.Attempt)
}

// recordedURL shows a continuation token in the query wherever it came, so that pages can be told apart.
func (x *exchange) recordedURL() string {
	const longest = 1000
	path, query := fabric.SplitTarget(x.r.URL.RequestURI())
	if x.call.Offset > 0 && x.call.Op.TokenIn == fabric.InBody {
		query = append(query, fabric.TokenParameter+"="+strconv.Itoa(x.call.Offset))
	}
	url := trace.Redact(query.On(path))
	return url[:min(len(url), longest)]
}
