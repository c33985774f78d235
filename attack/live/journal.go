package live

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/trace"
)

// JournalFile is the journal in a run folder.
const JournalFile = "created.jsonl"

// An Entry is one line of a journal: the latest state of one thing that a run may have created.
type Entry struct {
	Number    int       `json:"n"`
	State     State     `json:"state"`
	Identity  string    `json:"identity"`           // as the plan names it
	Principal Principal `json:"principal,omitzero"` // that made it
	Operation string    `json:"operation"`

	// Path is that of the request. From Created on, it is where the thing is deleted.
	Path   string `json:"path"`
	Method string `json:"method,omitempty"` // that deletes it, if not DELETE
	Task   string `json:"task,omitempty"`   // the long-running operation that creates it
	Lasts  bool   `json:"lasts,omitempty"`  // it was known before the request that it cannot be deleted
	Owed   bool   `json:"owed,omitempty"`   // the user has not agreed that it may be Kept

	// These find a thing whose response was lost.
	Name     string    `json:"name_digest,omitempty"`
	NamesRun bool      `json:"names_run,omitempty"` // the name holds $run, so nothing older has it
	ShowsBy  time.Time `json:"shows_by,omitzero"`   // after this, what no list shows was never made
	Exists   bool      `json:"exists,omitempty"`    // Fabric has said that it was made, but not which it is

	Trouble string `json:"trouble,omitempty"` // why cleanup has left it

	canonical string // Path
}

// A Principal is a user or a service principal, as its token names it.
type Principal struct {
	Tenant string `json:"tenant"`
	Name   string `json:"id"`
}

// A State is how far a creation has come.
type State string

// The states.
const (
	Sent     State = "sent"     // with no clear answer, so it may exist
	Pending  State = "pending"  // its operation is running
	Finished State = "finished" // its operation has succeeded, and the result has not been read
	Created  State = "created"
	Recycled State = "recycled" // it is in the recycle bin
	Kept     State = "kept"     // it exists, and tensile cannot delete it
	Gone     State = "gone"     // it was never made, or has been deleted
)

// method is the one that deletes a thing that is Created.
func (e *Entry) method() string { return cmp.Or(e.Method, http.MethodDelete) }

// A Journal records what a run creates, before and after each request, so that it survives a crash.
// Its file has a header, and then a line for each change of an entry. The entries in memory stay
// right even when the file cannot be written.
type Journal struct {
	header
	// Unwritten is the first error in writing the file, which then lacks some changes.
	Unwritten error
	// Damaged is the first line of the file that is no entry, nor one that a crash cut short; 0 if none is.
	Damaged int
	// Deleted counts the things that have been deleted for good since the journal was opened.
	Deleted int

	open     func() (io.WriteCloser, error)
	file     io.WriteCloser // nil until there is something to write
	inLine   bool           // the file is known to end in a whole line
	entries  []*Entry       // by number; nil where a line was lost
	byTask   map[string]*Entry
	byPath   map[string]*Entry // of things that have been Created, by their canonical path
	left     int
	patience time.Duration // with which Clean waits for something to change
}

type header struct {
	Destination
	Run string `json:"run,omitempty"` // the value of $run
}

// NewJournal returns the journal of a run folder, which has no file until something is created.
func NewJournal(folder *trace.Folder, to Destination, run string) *Journal {
	return &Journal{
		header: header{to, run},
		open: func() (io.WriteCloser, error) {
			return os.OpenFile(folder.Path(JournalFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
		},
		byTask:   map[string]*Entry{},
		byPath:   map[string]*Entry{},
		patience: 7 * time.Minute, // the longest operation that has been recorded took 394 s
	}
}

// OpenJournal reads the journal of a run folder. A line that a crash cut short is passed over.
func OpenJournal(folder *trace.Folder) (*Journal, error) {
	j := NewJournal(folder, Destination{}, "")
	if !folder.Has(JournalFile) {
		return j, nil
	}
	in, err := input.Open(folder.Path(JournalFile))
	if err != nil {
		return nil, err
	}
	defer in.Close()
	for n, line := range in.Lines(&err) {
		var e Entry
		at := input.Place{File: in.File, Line: n}
		switch {
		case json.Unmarshal(line, &e) != nil:
			if !isCutShort(string(line)) {
				j.Damaged = cmp.Or(j.Damaged, n)
			}
		case e.State == "" && j.Name == "":
			_ = json.Unmarshal(line, &j.header) // it is whole, so at worst it names no target
		case e.State == "": // the header again, which is written each time the file is opened
		case j.Name == "":
			return nil, at.Errorf("the journal does not begin with its target, so nothing in it can be deleted")
		case e.Number < 0 || e.Number > maxEntries:
			return nil, at.Errorf("this is not an entry that tensile wrote; remove the line")
		default:
			j.index(&e)
		}
	}
	j.left = len(j.Left())
	return j, err
}

// isCutShort reports whether a line is the start of one that the journal writes.
func isCutShort(line string) bool {
	return slices.ContainsFunc([]string{`{"n":`, `{"target":`}, func(start string) bool {
		return strings.HasPrefix(line, start) || strings.HasPrefix(start, line)
	})
}

// maxEntries is far more than any quota lets a run create.
const maxEntries = 50_000_000

func (j *Journal) index(e *Entry) {
	if missing := e.Number + 1 - len(j.entries); missing > 0 {
		j.entries = append(j.entries, make([]*Entry, missing)...)
	}
	j.entries[e.Number] = e
	e.canonical = fabric.Canonical(e.Path)
	if e.Task != "" && e.State != Created {
		j.byTask[e.Task] = e
	}
	if e.State == Created || e.State == Recycled {
		j.byPath[e.canonical] = e
	}
}

// add numbers a new entry and records it.
func (j *Journal) add(e Entry, state State) *Entry {
	e.Number = len(j.entries)
	e.State = Gone // so that record counts it as one more that is left
	j.record(&e, state)
	return &e
}

// record gives an entry its next state, and writes it at once, in one piece.
func (j *Journal) record(e *Entry, state State) {
	if e.State == Gone {
		j.left++
	}
	if state == Gone {
		j.left--
	}
	e.State = state
	j.index(e)
	j.Unwritten = cmp.Or(j.Unwritten, j.write(e))
}

func (j *Journal) write(e *Entry) (err error) {
	if j.file == nil {
		file, err := j.open()
		if err != nil {
			return err
		}
		j.file = file
	}
	var text []byte
	if !j.inLine {
		// What came before may have been cut short, the header too.
		head, _ := json.Marshal(j.header) // strings always encode
		text = slices.Concat([]byte("\n"), head, []byte("\n"))
	}
	line, _ := json.Marshal(e)
	_, err = j.file.Write(slices.Concat(text, line, []byte("\n")))
	j.inLine = err == nil
	return err
}

// Close closes the file.
func (j *Journal) Close() error {
	if j.file == nil {
		return nil
	}
	return j.file.Close()
}

// Left lists what exists or may exist, the latest first.
func (j *Journal) Left() []*Entry {
	left := []*Entry{}
	for _, e := range slices.Backward(j.entries) {
		if e != nil && e.State != Gone {
			left = append(left, e)
		}
	}
	return left
}

// Forget gives up what is left, once the user has seen to it.
func (j *Journal) Forget() {
	for _, e := range j.Left() {
		j.record(e, Gone)
	}
}

// deleted records that a thing is Gone or Recycled, and that all that was in it is Gone.
func (j *Journal) deleted(e *Entry, state State) {
	end := func(e *Entry, state State) {
		if state == Gone && e.State != Sent {
			j.Deleted++
		}
		e.Trouble = ""
		j.record(e, state)
	}
	end(e, state)
	for _, inner := range j.entries[e.Number+1:] {
		if inner != nil && inner.State != Gone && strings.HasPrefix(inner.canonical, e.canonical+"/") {
			end(inner, Gone)
		}
	}
}

// digest stands for a name, which is part of a body and so is not kept.
func (j *Journal) digest(name, itemType string) string {
	sum := sha256.Sum256([]byte(strings.ToLower(j.Run + "\n" + itemType + "\n" + strings.TrimSpace(name))))
	return hex.EncodeToString(sum[:12])
}
