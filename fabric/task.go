package fabric

import (
	"net/http"
	"strings"
	"time"
)

// A TaskKind is the protocol by which a client follows work that goes on after a 202.
type TaskKind uint8

// The kinds of task.
const (
	NoTask TaskKind = iota
	LongRunning
	Job
	Scan
)

// Poll is the operation that asks how a task is doing.
func (k TaskKind) Poll() *Operation { return Builtin().polls[k] }

// Result is the operation that fetches what a task made. Jobs have none.
func (k TaskKind) Result() *Operation { return Builtin().results[k] }

// PollHint is the Retry-After with which Fabric answers a task that is still running.
func (k TaskKind) PollHint() time.Duration {
	return [...]time.Duration{LongRunning: 20 * time.Second, Job: time.Minute, Scan: 0}[k]
}

// A State is how far a task has come.
type State uint8

// The states. Stateless is that of a response that speaks of no task.
const (
	Stateless State = iota
	Running
	Succeeded
	Failed
	Deduplicated // a job that was skipped, since one of its type was running already
)

// ParseState reads the status field of a poll's response.
func ParseState(status string) State {
	switch strings.ToLower(status) {
	case "succeeded", "completed":
		return Succeeded
	case "deduped":
		return Deduplicated
	case "failed", "cancelled":
		return Failed
	default:
		return Running
	}
}

// TaskID returns the id of the operation or job that a 202 has started, or "". Only the id is taken
// from Location, whose host is often another.
func TaskID(header http.Header) string {
	if id := header.Get(HeaderOperationID); id != "" {
		return id
	}
	_, id := cutLast(header.Get("Location"))
	return id
}
