package fabric

import (
	"net/http"
	"slices"
	"time"

	"github.com/tidwall/gjson"
)

// TaskFacts say how one kind of task is started and followed. They are a row of tasks.tsv.
type TaskFacts struct {
	Accepted int // the status of a call that has started one
	Leaves   Leaves
	Pace     PollPace
	Hint     time.Duration // the Retry-After of a task that is still running

	// Median and P95 are how long one runs unless a plan says. Those of long-running operations are fitted
	// to 671 recorded ones. The others are guesses, and have no P95.
	Median, P95 time.Duration
	// Least is above zero if a success always starts a task, however short.
	Least time.Duration
	// SecondGets is the error code of the 400 that a second one on the same dataset gets, if it gets one.
	SecondGets string

	poll, history, result string // names of operations

	idIn    []string           // headers, of which the first that is there counts; or idInBody
	stateIn []string           // fields of a poll, of which the first that is there counts
	words   map[State][]string // the usual one first; one that is not listed means Running
	okIn    string             // a field that must say ok, if it is there, for a success to be one
}

// Leaves is what a task that has succeeded leaves to fetch.
type Leaves uint8

// What a task can leave.
const (
	Nothing  Leaves = iota
	Located         // JSON, if the last poll has a Location
	Document        // JSON
	File
)

// A PollPace is which of a client's schedules applies to the polls of a task.
type PollPace uint8

// The paces.
const (
	OperationPace PollPace = iota
	JobPace
	ScanPace
)

const idInBody = "body"

// Facts returns the facts of a kind of task. Those of NoTask are all zero.
func (k TaskKind) Facts() *TaskFacts { return &taskFacts[k] }

var taskFacts = readTaskFacts()

func readTaskFacts() (all [taskKindCount]TaskFacts) {
	leaves := map[string]Leaves{"": Nothing, "located": Located, "json": Document, "file": File}
	paces := map[string]PollPace{"poll": OperationPace, "job_poll": JobPace, "scan_poll": ScanPace}
	for r := range rows("tasks.tsv") {
		all[r.choose("kind", taskKinds)] = TaskFacts{
			Accepted:   r.number("accepted"),
			Leaves:     r.choose("result_is", leaves),
			Pace:       r.choose("pace", paces),
			Hint:       r.duration("hint"),
			Median:     r.duration("median"),
			P95:        r.duration("p95"),
			Least:      r.duration("least"),
			SecondGets: r.text("second_gets"),
			poll:       r.text("poll"),
			history:    r.text("history"),
			result:     r.text("result"),
			idIn:       r.list("id_in", ","),
			stateIn:    r.list("state_in", ","),
			okIn:       r.text("ok_in"),
			words: map[State][]string{
				Running:      r.list("running", ","),
				Succeeded:    r.list("succeeded", ","),
				Failed:       r.list("failed", ","),
				Deduplicated: r.list("skipped", ","),
			},
		}
	}
	return all
}

// IDInBody reports whether the response that starts a task has its id in the body.
func (f *TaskFacts) IDInBody() bool { return slices.Contains(f.idIn, idInBody) }

// idOf finds the id of a task in the response that started it, or else gives "". Only the id is taken
// from Location, whose host is often another.
func (f *TaskFacts) idOf(header http.Header, body []byte) string {
	if f.IDInBody() {
		id := gjson.GetBytes(body, "id")
		if id.Type == gjson.Number {
			return id.Raw
		}
		return id.Str
	}
	for _, name := range f.idIn {
		if _, id := cutLast(header.Get(name)); id != "" {
			return id
		}
	}
	return ""
}

// hasResult reports whether a task leaves a result, given the header of a poll.
func (f *TaskFacts) hasResult(header http.Header) bool {
	if f.Leaves == Located {
		return header.Get("Location") != ""
	}
	return f.Leaves != Nothing
}

// Word is what Fabric usually calls a state.
func (f *TaskFacts) Word(state State) string { return append(slices.Clip(f.words[state]), "")[0] }
