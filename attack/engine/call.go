package engine

import (
	"time"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/model"
	"tensile/plans"
	"tensile/trace"
)

// A Call is a request that is due. A driver fills in its Answer, and over HTTP its Cursor, Values and Check.
type Call struct {
	model.Call
	Answer  model.Answer
	Attempt trace.Attempt

	Action *plans.Action // the step that the call belongs to
	Scope  *Scope        // the values that the request may refer to
	N      int           // which repeat or row this is, from 1
	Cursor Cursor
	Values []string     // the rows or the response, as JSON, if the step names them
	Check  *trace.Check // how the response fared in the step's checks, if it was put to them

	worker *worker
}

// Timeout is how long the client waits for a response. A work step has no client, and so no timeout.
func (c *Call) Timeout() time.Duration {
	if c.Action.Step.Work != nil {
		return input.Forever
	}
	return c.worker.process.timeout
}

// SetResources says which workspace, dataset and capacity the call is about.
func (c *Call) SetResources(resources fabric.Resources) {
	c.Resources = resources
	c.Attempt.Resources = resources
}

// recordAnswer copies to the attempt what a trace keeps of the answer.
func (c *Call) recordAnswer() {
	c.Attempt.Latency = c.Answer.Latency
	c.Attempt.Status = c.Answer.Status
	c.Attempt.Verdict = c.Answer.Verdict
	c.Attempt.State = c.Answer.State
	c.Attempt.Rows = c.Answer.Rows
	c.Attempt.Delayed = c.Answer.Delayed
	c.Attempt.Check = nil // only the response that ends the logical call counts
}

// clearWaits makes sure that each wait is reported with one attempt only.
func (c *Call) clearWaits() {
	c.Attempt.Queued = 0
	c.Attempt.Held = 0
	c.Attempt.Backoff = 0
}

// A Cursor is what one request of a logical call passes to the next over HTTP. The model needs none.
type Cursor struct {
	Path     string // of the first request, with its query
	Token    string // that continues a list, as the service gave it
	Skip     int    // the $skip of the latest request
	TaskID   string
	Circling bool // the list has come back to a token that it gave before

	pages      int
	checkpoint string // the token of the latest page whose number is a power of two
}

// TurnPage takes a continuation token. It finds a cycle of tokens by Brent's method, which needs
// constant memory however long the list is.
func (c *Cursor) TurnPage(token string) {
	c.Circling = token == c.Token || token == c.checkpoint
	c.Token = token
	c.pages++
	if c.pages&(c.pages-1) == 0 {
		c.checkpoint = token
	}
}

// A Scope holds the values that steps have named with as or data, the latest first. A Scope is never changed
// once made, so the iterations of a fan-out can share their parent's.
type Scope struct {
	Name    string
	Values  []string // JSON
	IsBatch bool     // the name stands for all of Values as a list, even if there is one
	Outer   *Scope

	IsData bool // Values is a row of a data file
}

// Find returns the innermost scope of a name, or nil.
func (s *Scope) Find(name string) *Scope {
	for s != nil && s.Name != name {
		s = s.Outer
	}
	return s
}
