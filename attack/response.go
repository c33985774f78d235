package attack

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"
	vegeta "github.com/tsenart/vegeta/v12/lib"

	"tensile/attack/engine"
	"tensile/fabric"
	"tensile/internal/words"
	"tensile/model"
	"tensile/trace"
)

// record keeps what the results may have of an exchange.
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
		Error:     x.explain(result),
		RequestID: guid(result.Headers.Get(fabric.HeaderRequestID)),
	}
}

// explain words a failure without quoting the server, which may echo anything, a token included.
func (x *exchange) explain(result *vegeta.Result) string {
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

// guid returns text that a server sent only if it is a GUID, and so no echo of a secret.
func guid(text string) string {
	if text == "" || uuid.Validate(text) != nil {
		return ""
	}
	return text
}

// needsBody reports whether all of the next response must be read.
func needsBody(c *engine.Call) bool {
	origin := c.Attempt.Origin
	isWanted := c.Action.Step.As != "" || origin.Bulk.Rows != "" || origin.Creates != nil
	return c.Op.List || isWanted && c.Attempt.Role != trace.Poll
}

// read fills in the call's answer from a response.
func read(c *engine.Call, r *Response) {
	c.Answer = model.Answer{
		Status:  r.Status,
		Verdict: fabric.Judge(c.Op, c.Attempt.Origin, r.Status, r.Header, r.Body),
		Delayed: r.Header[model.HeaderDelayed] != nil,
	}
	switch role := c.Attempt.Role; {
	case c.Answer.Flaw != fabric.Flawless:
		c.Attempt.HTTP.Error = fmt.Sprint(r.Status, " ", c.Answer.Flaw)
	case !c.Answer.OK():
	case role == trace.Poll:
		readPoll(c, r)
	case role == trace.First && r.Status == http.StatusAccepted && c.Op.Task != fabric.NoTask:
		readTask(c, r)
	case c.Op.List:
		readPage(c, string(r.Body))
	default:
		keep(c, r.Body)
	}
}

// readTask finds the id of a task. A 202 that names none has nothing to poll.
func readTask(c *engine.Call, r *Response) {
	c.Cursor.TaskID = fabric.TaskID(r.Header)
	if c.Op.Task == fabric.Scan {
		c.Cursor.TaskID = gjson.GetBytes(r.Body, "id").Str
	}
	if c.Cursor.TaskID != "" {
		c.Answer.State = fabric.Running
		c.Attempt.HTTP.Task = guid(c.Cursor.TaskID)
	}
}

func readPoll(c *engine.Call, r *Response) {
	c.Answer.State = fabric.ParseState(gjson.GetBytes(r.Body, "status").Str)
	c.Answer.HasResult = c.Op.Polls == fabric.Scan || c.Op.Polls == fabric.LongRunning && r.Header.Get("Location") != ""
	keep(c, r.Body)
}

func keep(c *engine.Call, body []byte) {
	if c.Action.Step.As != "" {
		c.Values = []string{string(body)}
	}
}

func readPage(c *engine.Call, body string) {
	page := c.Op.ReadPage(body)
	if page.Rows.IsArray() {
		for _, row := range page.Rows.ForEach {
			c.Answer.Rows++
			if c.Action.Step.As != "" {
				c.Values = append(c.Values, row.Raw)
			}
		}
	}
	switch c.Op.Paging {
	case fabric.ByToken:
		c.Answer.More = page.Token != ""
		c.Cursor.TurnPage(page.Token)
	case fabric.BySkip:
		isLast := page.Total.Exists() && page.Total.Int() == int64(c.Cursor.Skip+c.Answer.Rows)
		c.Answer.More = c.Answer.Rows == c.Action.Assumed.PageSize && !isLast
	case fabric.Unpaged:
	}
}
