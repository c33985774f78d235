package fabric

import (
	"net/http"

	"github.com/tidwall/gjson"
)

// A Response is all that one response says, whether it has just come or is read from a log. Only a
// 2xx has more than a Verdict. If that has a Flaw, the rest is whatever could still be read.
type Response struct {
	Verdict

	TaskID string // of the operation, job or scan that a 202 has started; "" if it names none

	State     State // of the task that a poll asks about
	HasResult bool  // once that task has succeeded, it has a result to fetch

	Page Page // of a list
}

// ReadResponse reads a response to op. origin began the logical call: it differs from op on a poll and
// on the fetch of a result.
func ReadResponse(op, origin *Operation, status int, header http.Header, body []byte) Response {
	r := Response{Verdict: Judge(op, origin, status, header, body)}
	if !IsSuccess(status) {
		return r
	}
	if status == http.StatusAccepted {
		r.TaskID = op.Task.idIn(header, body)
	}
	if op.Polls != NoTask {
		r.State = ParseState(gjson.GetBytes(body, "status").Str)
		r.HasResult = op.Polls.hasResult(header)
	}
	if op.List {
		r.Page = op.ReadPage(string(body))
	}
	return r
}

// idIn finds the id of a task in the 202 that started it. Only a scan has it in the body.
func (k TaskKind) idIn(header http.Header, body []byte) string {
	if k == Scan {
		return gjson.GetBytes(body, "id").Str
	}
	return TaskID(header)
}

// hasResult reports whether a task leaves a result, given the header of a poll. A scan always does, a
// job never, and an operation if Location points on.
func (k TaskKind) hasResult(header http.Header) bool {
	return k == Scan || k == LongRunning && header.Get("Location") != ""
}
