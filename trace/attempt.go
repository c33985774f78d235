// Package trace is the record of what happened: attempts, and the run folders that keep them.
package trace

import (
	"time"

	"tensile/fabric"
)

// A Sink takes each finished attempt, in the order in which they finish. It must not keep the pointer.
type Sink interface {
	Add(*Attempt)
}

// Sinks gives each attempt to several sinks.
type Sinks []Sink

// Add passes a on.
func (sinks Sinks) Add(a *Attempt) {
	for _, sink := range sinks {
		sink.Add(a)
	}
}

// A Sender is one copy of one flow.
type Sender struct {
	Index      int // among the senders of its run, from 0
	Flow       string
	Copy       int
	Who        fabric.Identity
	Background bool
}

// An Attempt is one request and its response. Times count from the start of the run.
type Attempt struct {
	Seq    uint64 // its place in the order of sending, from 0
	Sender *Sender
	Op     *fabric.Operation // that was sent
	Origin *fabric.Operation // of the logical call; it differs from Op on a poll or a result
	Step   *Step             // nil unless the attempt comes from a plan
	Role   Role
	// Resources are those of the logical call. They may be left out where no limit counts by them.
	Resources fabric.Resources
	Try       int // 1, unless this is a retry; 0 if that is not known

	Due, Sent, Latency time.Duration

	Queued  time.Duration // in the backlog of arrivals, before the steps began
	Held    time.Duration // by the flow's pace, or by another worker's refusal
	Backoff time.Duration // after this attempt, before the next try

	Status int // 0 if there was no response
	fabric.Verdict
	Delayed bool // by an overloaded capacity
	State   fabric.State
	End     Ending
	Rows    int
	Check   *Check // nil unless the response was put to the checks of its step

	HTTP *Exchange // nil if the model answered
}

// An Exchange is what is kept of the HTTP of an attempt: never a token or a body.
type Exchange struct {
	Method            string
	URL               string // as Redact leaves it
	BytesOut, BytesIn uint64
	BodyDigest        string // of the request, if a server recorded it and it had a body
	Error             string
	RequestID         string
	Task              string // the id of the operation, job or scan that it started
}

// Refused reports whether the attempt was throttled.
func (a *Attempt) Refused() bool { return a.Throttle != fabric.NotThrottled }

// Accepted reports whether the attempt succeeded.
func (a *Attempt) Accepted() bool {
	return fabric.IsSuccess(a.Status) && a.Flaw == fabric.Flawless && !a.Refused()
}

// Finished is when the response came.
func (a *Attempt) Finished() time.Duration { return a.Sent + a.Latency }

// A Role is the part that a request plays in its logical call.
type Role uint8

// The roles.
const (
	First Role = iota
	Page
	Poll
	Result
)

var roleNames = []string{"first", "page", "poll", "result"}

func (r Role) String() string { return roleNames[r] }

// An Ending says how a logical call ended with an attempt, if it did.
type Ending uint8

// The endings. All that follow Succeeded are failures.
const (
	GoesOn       Ending = iota
	Deduplicated        // its job was skipped, so it neither did its work nor failed
	Succeeded
	NotRetried
	OutOfAttempts
	WaitTooLong
	OutOfTime
	TokenExpired
	TaskFailed
	TooManyPolls
	EndlessPages
	CheckMissed
)

var endingNames = []string{
	"", "deduplicated", "succeeded", "not-retried", "out-of-attempts", "wait-too-long", "out-of-time",
	"token-expired", "task-failed", "too-many-polls", "endless-pages", "check-missed",
}

func (e Ending) String() string { return endingNames[e] }

// Failed reports whether the logical call was given up on.
func (e Ending) Failed() bool { return e > Succeeded }

// An Outcome is what a run knows at its end that its attempts do not show.
type Outcome struct {
	Copies  []Copy // by the index of their senders
	Stopped error  // why the whole run was cut short, if it was
}

// A Copy is how one copy of a flow ended.
type Copy struct {
	Finished  time.Duration
	Abandoned int  // logical calls that ran out of time while they waited to be sent
	CutShort  Halt // why it left work undone, if it did
}
