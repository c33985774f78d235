package analysis

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"tensile/fabric"
	"tensile/internal/agenda"
	"tensile/trace"
	"tensile/trace/recording"
)

// Waste is calls of one operation that a client need not have made.
type Waste struct {
	Kind      WasteKind `json:"kind"`
	Operation string    `json:"operation"`
	Instead   string    `json:"instead,omitempty"`
	Calls     int       `json:"calls_saved"`
}

// A WasteKind is a way to spend quota for nothing.
type WasteKind string

// The kinds of waste.
const (
	EarlyRetries  WasteKind = "early-retry"
	RestartedList WasteKind = "restarted-paging"
	EagerPolls    WasteKind = "fast-polls"
	RepeatedReads WasteKind = "repeated-reads"
	SingleReads   WasteKind = "single-reads"
)

// ClientBehaviour is how a client behaved.
type ClientBehaviour struct {
	Waste        []Waste `json:"waste"`
	Overloads    int     `json:"capacity_refusals"`
	WithoutPause int     `json:"capacity_retries_without_backoff"` // logical calls
	Dropped      int     `json:"dropped_after_refusal"`            // logical calls
	MostTries    int     `json:"most_tries"`                       // of one request

	Verdict Expectations `json:"verdict,omitempty"`
}

// Saves is the calls that one kind of waste comes to.
func (c *ClientBehaviour) Saves(kind WasteKind) (calls int) {
	for _, w := range c.Waste {
		if w.Kind == kind {
			calls += w.Calls
		}
	}
	return calls
}

type watcher struct {
	*recording.Recording
	waste map[Waste]int
	trials
}

// inRecording converts a time on the client's clock to one on the recording's.
func (w *watcher) inRecording(d time.Duration) time.Duration {
	return time.Duration(max(w.Speed, 1) * float64(d))
}

func (w *watcher) note(kind WasteKind, op *fabric.Operation, calls int) {
	if key := (Waste{Kind: kind, Operation: op.Name}); calls > 0 {
		if kind == SingleReads {
			key.Instead = op.Instead
		}
		w.waste[key] += calls
	}
}

// BehaviourOf judges the client of a recording.
func BehaviourOf(r *recording.Recording) ClientBehaviour {
	w := watcher{Recording: r, waste: map[Waste]int{}, isShortened: r.Speed > 1}
	w.earlyRetries()
	w.lists()
	w.polls()
	w.reads()
	c := ClientBehaviour{Waste: []Waste{}}
	for waste, calls := range w.waste {
		waste.Calls = calls
		c.Waste = append(c.Waste, waste)
	}
	slices.SortFunc(c.Waste, func(a, b Waste) int {
		return cmp.Or(cmp.Compare(b.Calls, a.Calls), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Operation, b.Operation))
	})
	w.retries(&c)
	c.Verdict = c.judge(w.trials)
	return c
}

// timerSlack is how much too soon a client's timer may seem to fire.
const timerSlack = 20 * time.Millisecond

// hasRetryAfter reports whether a call was refused for its quota, with a header that says for how long.
func hasRetryAfter(c *recording.Call) bool { return c.OverQuota() && c.RetryAfter() > 0 }

// earlyRetries counts the retries that were sent before the Retry-After of their own refusal had passed.
func (w *watcher) earlyRetries() {
	firstTries := w.firstTries()
	for i := range w.Calls {
		c := &w.Calls[i]
		if !hasRetryAfter(c) || !c.Is(recording.Continued) || w.Who(c).Name == recording.Crowd {
			continue
		}
		w.toldToWait = true
		isEarly := c.Backoff()+c.Slack()+w.inRecording(timerSlack) < c.RetryAfter()
		if isEarly && firstTries[c.Request()] <= 1 {
			w.note(EarlyRetries, w.Op(c), 1)
		}
	}
	w.earlyTwins(firstTries)
}

// firstTries counts how often each request that was told to wait was made anew. If that is more than
// once, what looks like its retry may be its twin from another worker.
func (w *watcher) firstTries() map[recording.Request]int {
	counts := map[recording.Request]int{}
	for i := range w.Calls {
		if c := &w.Calls[i]; hasRetryAfter(c) {
			counts[c.Request()] = 0
		}
	}
	for i := range w.Calls {
		c := &w.Calls[i]
		if n, ok := counts[c.Request()]; ok && c.Try == 1 {
			counts[c.Request()] = n + 1
		}
	}
	return counts
}

// earlyTwins counts the early retries among requests that have twins. Each worker finds a block by being
// refused once, so only refusals past the number of workers count.
func (w *watcher) earlyTwins(firstTries map[recording.Request]int) {
	type key struct{ sender, op uint16 }
	type block struct {
		first, last *recording.Call
		told        agenda.Queue[time.Duration] // when each refusal came back
		early       int
	}
	blocks, workers := map[key]*block{}, w.workers()
	// Workers that answer quickly are seldom seen in flight together. A flurry at the start of a
	// block, and then silence until it is over, is such workers and not one that will not wait.
	settle := func(b *block, resumed bool) {
		flurry := max(w.inRecording(time.Second/2), 2*b.first.Latency()) + b.first.Slack()
		if !resumed || b.last.Sent-b.first.Sent > flurry {
			w.note(EarlyRetries, w.Op(b.first), b.early)
		}
	}
	for i := range w.Calls {
		c := &w.Calls[i]
		k := key{c.Sender, c.Op}
		b := blocks[k]
		latest := c.Sent + c.Slack() + w.inRecording(timerSlack)
		if b != nil && latest >= b.first.Sent+min(b.first.Wait(), b.first.RetryAfter()) {
			settle(b, true)
			delete(blocks, k)
			b = nil
		}
		if !hasRetryAfter(c) || w.Who(c).Name == recording.Crowd {
			continue
		}
		if b == nil {
			b = &block{first: c}
			blocks[k] = b
		}
		n := workers[c.Sender]
		isEarly := b.told.Len() >= n && *b.told.At(n - 1) <= c.Sent
		if c.Is(recording.Stated) {
			isEarly = b.last != nil && c.Sent > b.first.Finished()
		}
		if isEarly && c.Try > 1 && firstTries[c.Request()] > 1 {
			b.early++
		}
		b.last = c
		if b.told.Len() < workers[c.Sender] {
			b.told.Push(c.Finished())
		}
	}
	for _, b := range blocks {
		settle(b, false)
	}
}

// workers returns the most calls that each sender had in flight. Where latencies are not known, calls
// of one second count as in flight together.
func (w *watcher) workers() []int {
	most := make([]int, len(w.Senders))
	inFlight := make([]agenda.TimerQueue[struct{}], len(w.Senders))
	for i := range w.Calls {
		c := &w.Calls[i]
		ends := &inFlight[c.Sender]
		ends.DropUntil(c.Sent)
		ends.Add(c.Finished(), struct{}{})
		if c.Is(recording.Timed) || !c.Refused() {
			most[c.Sender] = max(most[c.Sender], ends.Len())
		}
		most[c.Sender] = max(most[c.Sender], 1)
	}
	return most
}

// lists counts the pages that were read again because a list was begun anew.
func (w *watcher) lists() {
	pages := map[uint64]int{}
	for i := range w.Calls {
		c := &w.Calls[i]
		if c.Role == trace.Page && !c.Accepted() {
			w.pageFailed = true
		}
		if c.Is(recording.Restart) {
			w.note(RestartedList, w.Op(c), pages[c.URL]+1)
		}
		switch {
		case c.Role == trace.Page && c.Accepted():
			pages[c.URL]++
		case c.Begins() && len(pages) > 0:
			delete(pages, c.URL)
		}
	}
}

// polls counts those that a client which waited as asked would not have sent.
func (w *watcher) polls() {
	due := map[int32]time.Duration{}
	for i := range w.Calls {
		c := &w.Calls[i]
		at, isAsked := due[c.Of]
		switch {
		case !c.Accepted():
		case !c.Is(recording.Continued) || c.Role == trace.Poll && c.RetryAfter() == 0 && c.State != fabric.Running:
			delete(due, c.Of) // the poll that finds the task over is needed whenever it comes
		case isAsked && c.Role == trace.Poll && c.Sent+c.Slack() < at:
			w.note(EagerPolls, w.Op(&w.Calls[c.Of]), 1)
		case c.RetryAfter() > 0:
			due[c.Of] = c.Sent + c.RetryAfter()
		}
	}
}

// reads counts those whose answer the client had, or could have had from one list. A write to a
// workspace makes what was read of it stale, and so does time.
func (w *watcher) reads() {
	const fresh = 5 * time.Minute
	type scope struct {
		op        uint16
		workspace fabric.ResourceID
	}
	type group struct {
		began time.Duration
		n     int
	}
	read := map[uint64]time.Duration{}
	written := map[fabric.ResourceID]time.Duration{}
	singles := map[scope]group{}
	flush := func(s scope, g group) {
		const worthAList = 3
		if op := w.Operations[s.op]; g.n >= worthAList {
			size := fabric.Builtin().Named(op.Instead).PageSize
			w.note(SingleReads, op, g.n-(g.n+size-1)/size)
		}
	}
	for i := range w.Calls {
		c := &w.Calls[i]
		op := w.Op(c)
		if i%(1<<16) == 0 {
			maps.DeleteFunc(read, func(_ uint64, at time.Duration) bool { return c.Sent-at > fresh })
		}
		if w.Op(&w.Calls[c.Of]).Effect != fabric.Read && !c.Refused() {
			written[c.Workspace] = c.Finished() + c.Slack()
			written[0] = c.Finished() + c.Slack()
		}
		if op.Method != http.MethodGet || !c.Accepted() || c.Role > trace.Page {
			continue
		}
		key := c.URL + uint64(c.Page)<<16 + uint64(c.Sender)
		if at, ok := read[key]; ok && c.Sent-at <= fresh && at > written[c.Workspace] {
			w.note(RepeatedReads, op, 1)
			continue
		}
		read[key] = c.Sent
		if op.List || op.Instead == "" {
			continue
		}
		s := scope{c.Op, c.Workspace}
		if strings.Count(op.Path, "{") == 1 {
			s.workspace = 0
		}
		g := singles[s]
		if c.Sent-g.began > fresh {
			flush(s, g)
			g = group{began: c.Sent}
		}
		singles[s] = group{g.began, g.n + 1}
	}
	for s, g := range singles {
		flush(s, g)
	}
}

// retries finds how far retries go, and whether those after an overload slow down.
func (w *watcher) retries(conduct *ClientBehaviour) {
	const enough, growth = 3, 1.5 // waits, and what the last must be of the first
	type chain struct {
		back, first, last time.Duration
		waits             int
	}
	chains := map[int32]chain{}
	for i := range w.Calls {
		c := &w.Calls[i]
		conduct.MostTries = max(conduct.MostTries, int(c.Try))
		ch, isOpen := chains[c.Of]
		if isOpen {
			ch.last, ch.waits = c.Sent-ch.back, ch.waits+1
			ch.first = cmp.Or(ch.first, ch.last)
		}
		if c.Throttle == fabric.Capacity {
			conduct.Overloads++
		}
		w.refused = w.refused || c.Refused()
		if c.Refused() && !c.Is(recording.Continued) {
			conduct.Dropped++
		}
		ch.back = c.Finished()
		if c.Throttle == fabric.Capacity && c.Is(recording.Continued) {
			chains[c.Of] = ch
		} else if isOpen {
			isPatient := ch.last >= w.inRecording(30*time.Second)
			isAtOnce := ch.last < w.inRecording(50*time.Millisecond)
			delete(chains, c.Of)
			w.overloaded = w.overloaded || ch.waits >= enough
			if ch.waits >= enough && !isPatient && (isAtOnce || float64(ch.last) < growth*float64(ch.first)) {
				conduct.WithoutPause++
			}
		}
	}
}
