package attack

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"tensile/attack/engine"
	"tensile/fabric"
	"tensile/internal/guid"
	"tensile/internal/words"
	"tensile/model"
	"tensile/trace"
)

// record copies to the attempt what is safe to save of an exchange: never a token or a body.
func (x *exchange) record(result *vegeta.Result) {
	attempt := &x.call.Attempt
	if attempt.HTTP == nil {
		attempt.HTTP = new(trace.Exchange)
	}
	*attempt.HTTP = trace.Exchange{
		Method:    result.Method,
		URL:       trace.Redact(x.url),
		BytesOut:  result.BytesOut,
		BytesIn:   uint64(x.bodyReceived),
		Error:     x.describeFailure(result),
		RequestID: OnlyGUID(result.Headers.Get(fabric.HeaderRequestID)),
	}
}

// describeFailure words a failure without quoting the server, which may echo anything, a token included.
func (x *exchange) describeFailure(result *vegeta.Result) string {
	switch {
	case fabric.IsSuccess(int(result.Code)):
		return ""
	case result.Code != 0:
		return strings.TrimSpace(words.Number(int(result.Code)) + " " + http.StatusText(int(result.Code)))
	case x.Context != nil && errors.Is(x.Err(), context.DeadlineExceeded):
		return "no response within " + words.Duration(x.timeout)
	case strings.Contains(result.Error, context.Canceled.Error()):
		return "the run stopped before the response came"
	}
	// net/http puts the method and the quoted URL first, and quotes what it could not parse.
	cause := result.Error
	if _, rest, ok := strings.Cut(cause, `": `); ok {
		cause = rest
	}
	cause, _, _ = strings.Cut(cause, ` "`)
	return cause
}

// OnlyGUID returns text from a server if it is a GUID, and otherwise "". Other text could echo a secret.
func OnlyGUID(text string) string {
	if !guid.Valid(text) {
		return ""
	}
	return text
}

// needsBody reports whether all of the response to the call's next request must be read.
func needsBody(c *engine.Call) bool {
	origin := c.Attempt.Origin
	isWanted := isNamed(c) || origin.Bulk.Rows != "" || origin.Creates != nil
	return c.Op.List || hidesErrors(c.Op) || isWanted && c.Attempt.Role != trace.Poll && !isFile(c)
}

// isFile reports whether the request fetches the file that a task has made. The step's name stays with
// the task's status, which has its id.
func isFile(c *engine.Call) bool {
	return c.Attempt.Role == trace.Result && c.Op.Fetches.Facts().Leaves == fabric.File
}

// isNamed reports whether the call's step keeps its rows or its response under a name.
func isNamed(c *engine.Call) bool { return c.Action.Step.As != "" }

// fillAnswer fills in a call's Answer, Cursor and Values from a response.
func fillAnswer(c *engine.Call, r *Response) {
	said := fabric.ReadResponse(c.Op, c.Attempt.Origin, r.Status, r.Header, r.Body)
	c.Answer = model.Answer{
		Status:  r.Status,
		Verdict: said.Verdict,
		Delayed: r.Header[model.HeaderDelayed] != nil,
	}
	presentArrow(c, r)
	if c.Answer.Flaw != fabric.Flawless {
		c.Attempt.HTTP.Error = fmt.Sprint(r.Status, " ", c.Answer.Flaw)
	}
	if !c.Answer.OK() {
		return
	}
	role := c.Attempt.Role
	switch {
	case role == trace.Poll && c.Op.Lists != fabric.NoTask:
		row := said.Page.TaskRow(c.Cursor.TaskID)
		c.Answer.State = c.Op.Lists.StateOf(row)
		keepBody(c, []byte(row.Raw))
	case role == trace.Poll:
		c.Answer.State = said.State
		c.Answer.HasResult = said.HasResult
		keepBody(c, r.Body)
	case role == trace.First && c.Op.Starts(r.Status):
		keepTask(c, said.TaskID)
		if c.Op.Task.Facts().IDInBody() {
			keepBody(c, r.Body)
		}
	case isFile(c):
	case c.Op.List:
		keepPage(c, &said.Page)
	default:
		keepBody(c, r.Body)
	}
}

// keepTask notes the task that a call has started. A response that names none has nothing to poll.
func keepTask(c *engine.Call, id string) {
	c.Cursor.TaskID = id
	if id != "" {
		c.Answer.State = fabric.Running
		c.Attempt.HTTP.Task = OnlyGUID(id)
	}
}

func keepBody(c *engine.Call, body []byte) {
	if isNamed(c) {
		c.Values = []string{string(body)}
	}
}

// keepPage counts the rows of a page, and finds whether another follows.
func keepPage(c *engine.Call, page *fabric.Page) {
	if page.Rows.IsArray() {
		for _, row := range page.Rows.ForEach {
			c.Answer.Rows++
			if isNamed(c) {
				c.Values = append(c.Values, row.Raw)
			}
		}
	}
	switch c.Op.Paging {
	case fabric.ByToken:
		c.Answer.More = page.Token != ""
		c.Cursor.TurnPage(page.Token)
	case fabric.BySkip:
		isFull := c.Answer.Rows == c.Action.Assumed.PageSize
		reachesTotal := page.Total.Exists() && page.Total.Int() == int64(c.Cursor.Skip+c.Answer.Rows)
		c.Answer.More = isFull && !reachesTotal
	case fabric.Unpaged:
	}
}
