// Package recording reads the logs that Fabric's clients and proxies write, and works out which of
// their calls are retries, polls and pages. It keeps no header, body or host: a call is a few
// numbers, so that millions fit in memory and can be put in time order.
package recording

import (
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"tensile/fabric"
	"tensile/trace"
)

// The limits of the recordings of one command.
const (
	MaxCalls   = 20_000_000
	MaxSenders = 1000 // that are told apart
	maxNames   = 2000 // of operations that the catalog lacks, and of error codes
)

// A Recording is calls in time order.
type Recording struct {
	Calls      []Call
	Operations []*fabric.Operation
	Senders    []*trace.Sender
	Codes      []string
	Files      []File
	Clicks     []Click // of a Performance Analyzer export, which has no calls

	Speed float64 // how many times faster than its client's the clock of the calls ran; 0 means 1

	Other  int           // calls to something else than Fabric's API
	Hidden time.Duration // spent in calls that are Suspect

	Repeats     int       // calls that were shown again, and count once
	Unread      Omissions // lines and records
	UnreadCells Omissions // of calls that count without them
	Assumed     []Assumption

	backoff Backoff // of its client, if that is known
}

// A File is one log.
type File struct {
	Name   string `json:"file"`
	Format Format `json:"format"`
	Calls  int    `json:"calls"`
}

// A Call is one request and its response. Its Op, Sender and Code are indexes into its Recording.
type Call struct {
	Sent time.Duration // since the Unix epoch
	URL  uint64        // a digest of the method, path and query, less any paging

	latency, retryAfter, wait, backoff span
	held                               span
	elapsed                            span   // of the logical call that it ends, if the log times that
	Page, Task                         uint32 // digests; 0 if it has none
	Body                               uint32 // a digest of the request's; 0 if it has none, or the log lacks it
	Workspace, Dataset                 fabric.ResourceID
	Rows                               int32 // 0 if that is not known
	Seq                                int32 // its place in the files
	Of                                 int32 // the first call of its logical call

	Op, Sender, Code, Status, Try uint16

	Throttle fabric.Throttle
	State    fabric.State
	Role     trace.Role
	Flags
}

// Flags are what else is known of a call.
type Flags uint8

// The flags.
const (
	Coarse    Flags = 1 << iota // its time is in whole seconds
	Timed                       // its latency is known
	Continued                   // a later call belongs to the same logical call
	Suspect                     // it took so long that its client has probably hidden a refusal
	Restart                     // it begins a list again, after a later page failed
	Stated                      // the recording gives its role and try
	Flawed                      // it is a failure though its status says success
)

// Is reports whether a flag is set.
func (f Flags) Is(flag Flags) bool { return f&flag != 0 }

// A span is a duration in half the space, to seven digits.
type span float32

func spanOf(d time.Duration) span { return span(d.Seconds()) }

func (s span) duration() time.Duration {
	return time.Duration(math.Round(float64(s)*1e6)) * time.Microsecond
}

// Arrived is when the client made the call. That is before it was sent if a proxy held it, or it is Suspect.
func (c *Call) Arrived() time.Duration { return c.Sent - c.held.duration() }

// Latency is 0 if it is not known.
func (c *Call) Latency() time.Duration { return c.latency.duration() }

// RetryAfter is the header, which on a success is a hint for polling.
func (c *Call) RetryAfter() time.Duration { return c.retryAfter.duration() }

// Wait is what a refusal asked for.
func (c *Call) Wait() time.Duration { return c.wait.duration() }

// Backoff is how long after its response the request was sent again, if it failed and is Continued.
func (c *Call) Backoff() time.Duration { return c.backoff.duration() }

// Finished is when the response came.
func (c *Call) Finished() time.Duration { return c.Sent + c.Latency() }

// Refused reports whether the call was throttled.
func (c *Call) Refused() bool { return c.Throttle != fabric.NotThrottled }

// OverQuota reports whether the call was refused for something other than compute.
func (c *Call) OverQuota() bool {
	return (c.Throttle == fabric.Quota || c.Throttle == fabric.Unexplained) && c.Status >= http.StatusBadRequest
}

// Accepted reports whether the call succeeded.
func (c *Call) Accepted() bool {
	return fabric.IsSuccess(int(c.Status)) && !c.Is(Flawed) && !c.Refused()
}

// Begins reports whether the call is the first of a logical call.
func (c *Call) Begins() bool { return c.Role == trace.First && c.Try == 1 }

// Slack is by how much the call's time may be off.
func (c *Call) Slack() time.Duration {
	if c.Is(Coarse) {
		return time.Second
	}
	return 0
}

// TimeOf converts the time of a call.
func TimeOf(at time.Duration) time.Time { return time.Unix(0, int64(at)).UTC() }

// Op returns the operation of a call.
func (r *Recording) Op(c *Call) *fabric.Operation { return r.Operations[c.Op] }

// Who returns the identity of a call.
func (r *Recording) Who(c *Call) fabric.Identity { return r.Senders[c.Sender].Who }

// Has reports whether any file has the format.
func (r *Recording) Has(format Format) bool {
	return slices.ContainsFunc(r.Files, func(f File) bool { return f.Format == format })
}

// IsGarbled reports whether responses may be pinned on the wrong requests. fabric-cicd's trace does that to
// calls that overlap, and leaves some of them with none.
func (r *Recording) IsGarbled() bool {
	isUnanswered := func(c Call) bool { return c.Status == 0 }
	return r.Has(CICDTrace) && slices.ContainsFunc(r.Calls[:len(r.Calls)-1], isUnanswered)
}

// Replay gives the calls to a sink, with times that count from began. An idle gap that is longer than
// longestGap is cut to that; it returns how many were.
func (r *Recording) Replay(sink trace.Sink, began, longestGap time.Duration) (cut int) {
	busyUntil := began
	var a trace.Attempt
	for i := range r.Calls {
		c := &r.Calls[i]
		if idle := c.Sent - busyUntil; idle > longestGap {
			began += idle - longestGap
			cut++
		}
		busyUntil = max(busyUntil, c.Finished()+c.backoff.duration())
		a = trace.Attempt{
			Seq:        uint64(i),
			Sender:     r.Senders[c.Sender],
			Op:         r.Op(c),
			Origin:     r.Op(&r.Calls[c.Of]),
			Role:       c.Role,
			Try:        int(c.Try),
			Due:        c.Sent - began,
			Sent:       c.Sent - began,
			Latency:    c.Latency(),
			Backoff:    c.backoff.duration(),
			Status:     int(c.Status),
			State:      c.State,
			Throttle:   c.Throttle,
			Code:       r.Codes[c.Code],
			RetryAfter: c.RetryAfter(),
			Wait:       c.Wait(),
		}
		a.Resources = fabric.Resources{Dataset: r.Calls[c.Of].Dataset, Workspace: r.Calls[c.Of].Workspace}
		if !c.Is(Suspect) {
			a.Held = min(c.held.duration(), max(a.Sent, 0))
		}
		if c.Is(Flawed) {
			a.Flaw = fabric.ErrorInside
		}
		switch {
		case c.Is(Continued):
		case c.State == fabric.Failed:
			a.End = trace.TaskFailed
		case c.State == fabric.Deduplicated:
			a.End = trace.Deduplicated
		case c.Accepted() || c.Status == 0 && !c.Is(Timed): // the log lacks its response
			a.End = trace.Succeeded
		case c.Try > 1:
			a.End = trace.OutOfAttempts
		default:
			a.End = trace.NotRetried
		}
		sink.Add(&a)
	}
	return cut
}

// digest hashes a text, whatever its letter case. Only the empty text gives 0.
func digest(text string) uint32 {
	if text == "" {
		return 0
	}
	return uint32(xxhash.Sum64String(strings.ToLower(text))) | 1
}
