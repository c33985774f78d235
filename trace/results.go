package trace

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-json" // encoding/json/v2 takes 2.3 times the CPU to read a line, and 3.5 to write one

	"tensile/fabric"
	"tensile/internal/input"
)

// A line of results.jsonl is a vegeta.Result, less its body and headers, and then our own fields.
type line struct {
	Attack    string        `json:"attack"`
	Seq       uint64        `json:"seq"`
	Code      int           `json:"code"`
	Timestamp time.Time     `json:"timestamp"`
	Latency   time.Duration `json:"latency"`
	BytesOut  uint64        `json:"bytes_out"`
	BytesIn   uint64        `json:"bytes_in"`
	Error     string        `json:"error"`
	Method    string        `json:"method"`
	URL       string        `json:"url"`

	Copy       int           `json:"copy"`
	Identity   string        `json:"identity"`
	Tenant     string        `json:"tenant"`
	Background bool          `json:"background,omitempty"`
	Place      int           `json:"place,omitempty"`
	Step       string        `json:"step,omitempty"`
	Operation  string        `json:"operation"`
	Origin     string        `json:"origin,omitempty"`
	Role       string        `json:"role"`
	Try        int           `json:"try"`
	Lag        time.Duration `json:"lag,omitempty"`
	Queued     time.Duration `json:"queued,omitempty"`
	Held       time.Duration `json:"held,omitempty"`
	Backoff    time.Duration `json:"backoff,omitempty"`
	Throttle   string        `json:"throttle,omitempty"`
	Flaw       string        `json:"flaw,omitempty"`
	ErrorCode  string        `json:"error_code,omitempty"`
	RetryAfter time.Duration `json:"retry_after,omitempty"`
	Wait       time.Duration `json:"wait,omitempty"`
	Delayed    bool          `json:"delayed,omitempty"`
	State      string        `json:"state,omitempty"`
	Rows       int           `json:"rows,omitempty"`
	End        string        `json:"end,omitempty"`
	Check      string        `json:"check,omitempty"`
	CheckPath  string        `json:"check_path,omitempty"`
	RequestID  string        `json:"request_id,omitempty"`
	Task       string        `json:"task,omitempty"`
	BodyDigest string        `json:"body_digest,omitempty"`
}

var (
	stateNames    = []string{"", "running", "succeeded", "failed", "deduplicated"}
	flawNames     = []string{"", "cut-off", "error-inside", "row-failed", "broken-arrow"}
	throttleNames = []string{
		"", fabric.Quota.String(), fabric.Capacity.String(), fabric.Spark.String(), fabric.Unexplained.String(),
	}
)

// A Writer is the Sink that writes results.jsonl. It writes whole lines only, so that a run that
// is killed leaves a file that vegeta can read.
type Writer struct {
	results *lineWriter
	laps    *lineWriter // nil unless they are kept
	began   time.Time
	line    line
}

// NewWriter returns a writer for a run that began at the given time.
func NewWriter(out io.Writer, began time.Time) *Writer {
	return &Writer{results: newLineWriter(out), began: began.UTC()}
}

// Add writes an attempt that went over HTTP.
func (w *Writer) Add(a *Attempt) {
	w.line = line{
		Attack:    a.Sender.Flow,
		Seq:       a.Seq,
		Code:      a.Status,
		Timestamp: w.began.Add(a.Sent),
		Latency:   a.Latency,
		BytesOut:  a.HTTP.BytesOut,
		BytesIn:   a.HTTP.BytesIn,
		Error:     a.HTTP.Error,
		Method:    a.HTTP.Method,
		URL:       a.HTTP.URL,

		Copy:       a.Sender.Copy,
		Identity:   a.Sender.Who.Name,
		Tenant:     a.Sender.Who.Tenant,
		Background: a.Sender.Background,
		Operation:  a.Op.Name,
		Role:       a.Role.String(),
		Try:        a.Try,
		Lag:        a.Sent - a.Due,
		Queued:     a.Queued,
		Held:       a.Held,
		Backoff:    a.Backoff,
		Throttle:   throttleNames[a.Throttle],
		Flaw:       flawNames[a.Flaw],
		ErrorCode:  a.Code,
		RetryAfter: a.RetryAfter,
		Wait:       a.Wait,
		Delayed:    a.Delayed,
		State:      stateNames[a.State],
		Rows:       a.Rows,
		End:        a.End.String(),
		RequestID:  a.HTTP.RequestID,
		Task:       a.HTTP.Task,
		BodyDigest: a.HTTP.BodyDigest,
	}
	if a.Step != nil {
		w.line.Place = a.Step.Place
		w.line.Step = a.Step.Name
	}
	if a.Origin != a.Op {
		w.line.Origin = a.Origin.Name
	}
	if a.Check != nil {
		w.line.Check = a.Check.Result.String()
		w.line.CheckPath = a.Check.Path
	}
	w.results.took(w.results.encoder.Encode(&w.line))
}

// Flush writes what is pending, and returns the first error that the writer has met.
func (w *Writer) Flush() error {
	if w.laps == nil {
		return w.results.flush()
	}
	return cmp.Or(w.results.flush(), w.laps.flush())
}

// A Reader turns the lines of results.jsonl back into attempts.
type Reader struct {
	Catalog *fabric.Catalog
	Began   time.Time
	Senders []*Sender // those that are known; others are added as they appear

	// Skip, if not nil, is told of each line that is no result, which is otherwise an error.
	Skip func(error)
	// MostSenders, if not 0, is how many are kept. Any further one lasts only for its own attempt.
	MostSenders int

	index   map[Sender]*Sender
	unknown map[string]*fabric.Operation
	steps   map[Step]*Step
}

// ReadFolder gives each attempt of a saved run to the sink.
func (r *Reader) ReadFolder(folder *Folder, sink Sink) error {
	path := folder.Path(ResultsFile)
	file, err := os.Open(path)
	if err != nil {
		return input.Unreadable(path, err)
	}
	defer file.Close()
	return r.ReadAll(file, path, sink)
}

// ReadAll gives each attempt in a file to the sink. A last line that was cut off is left out.
func (r *Reader) ReadAll(in io.Reader, file string, sink Sink) error {
	var l line
	var a Attempt
	var exchange Exchange
	return readLines(in, file, r.Skip, func(text []byte) bool {
		l = line{}
		if json.Unmarshal(text, &l) != nil || l.Operation == "" {
			return false
		}
		r.fill(&a, &l, &exchange)
		sink.Add(&a)
		return true
	})
}

func (r *Reader) fill(a *Attempt, l *line, exchange *Exchange) {
	*exchange = Exchange{
		Method:     l.Method,
		URL:        l.URL,
		BytesOut:   l.BytesOut,
		BytesIn:    l.BytesIn,
		Error:      l.Error,
		RequestID:  l.RequestID,
		Task:       l.Task,
		BodyDigest: l.BodyDigest,
	}
	sent := max(l.Timestamp.Sub(r.Began), 0)
	*a = Attempt{
		Seq:        l.Seq,
		Sender:     r.sender(l),
		Op:         r.operation(l.Operation, l),
		Step:       r.step(l),
		Role:       named[Role](roleNames, l.Role),
		Try:        l.Try,
		Due:        sent - l.Lag,
		Sent:       sent,
		Latency:    max(l.Latency, 0),
		Queued:     l.Queued,
		Held:       l.Held,
		Backoff:    l.Backoff,
		Status:     l.Code,
		State:      named[fabric.State](stateNames, l.State),
		Rows:       l.Rows,
		End:        named[Ending](endingNames, l.End),
		Delayed:    l.Delayed,
		HTTP:       exchange,
		Throttle:   named[fabric.Throttle](throttleNames, l.Throttle),
		Flaw:       named[fabric.Flaw](flawNames, l.Flaw),
		Code:       l.ErrorCode,
		RetryAfter: l.RetryAfter,
		Wait:       l.Wait,
	}
	a.Origin = a.Op
	if l.Origin != "" {
		a.Origin = r.operation(l.Origin, l)
	}
	if l.Check != "" {
		a.Check = &Check{Result: named[CheckResult](checkResultNames, l.Check), Path: strings.Clone(l.CheckPath)}
	}
	if i := strings.Index(l.URL, "/v1"); i >= 0 {
		a.Resources = a.Op.ResourcesAt(l.URL[i:])
	}
}

func named[T ~uint8](names []string, name string) T { return T(max(slices.Index(names, name), 0)) }

// operation stands in for one that the catalog no longer has, so that an old run still opens.
func (r *Reader) operation(name string, l *line) *fabric.Operation {
	op := cmp.Or(r.Catalog.Named(name), r.unknown[name])
	if op != nil {
		return op
	}
	const most = 2000
	if r.unknown == nil {
		r.unknown = map[string]*fabric.Operation{}
	}
	if len(r.unknown) >= most {
		name = "other"
	}
	if r.unknown[name] == nil {
		op = fabric.NewOperation(strings.Clone(name), strings.Clone(l.Method), "/")
		r.unknown[op.Name] = op
	}
	return r.unknown[name]
}

// step returns the same pointer for every attempt of a step, as a run does.
func (r *Reader) step(l *line) *Step {
	const most = 100_000
	key := Step{Place: l.Place, Name: l.Step}
	if key.Place <= 0 {
		return nil
	}
	if r.steps == nil {
		r.steps = map[Step]*Step{}
	}
	if r.steps[key] == nil && len(r.steps) < most {
		r.steps[key] = new(key)
	}
	return r.steps[key]
}

func (r *Reader) sender(l *line) *Sender {
	if r.index == nil {
		r.index = map[Sender]*Sender{}
		for _, known := range r.Senders {
			r.index[Sender{Flow: known.Flow, Copy: known.Copy, Who: known.Who}] = known
		}
	}
	key := Sender{Flow: l.Attack, Copy: l.Copy, Who: fabric.Identity{Tenant: l.Tenant, Name: l.Identity}}
	sender := r.index[key]
	if sender == nil {
		sender = new(key)
		sender.Index = len(r.Senders)
		sender.Background = l.Background
		if r.MostSenders == 0 || len(r.Senders) < r.MostSenders {
			r.index[key] = sender
			r.Senders = append(r.Senders, sender)
		}
	}
	return sender
}
