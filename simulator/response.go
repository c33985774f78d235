package simulator

import (
	"encoding/binary"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
	"uuid"

	"github.com/tidwall/gjson"

	"tensile/fabric"
	"tensile/model"
)

var (
	jsonType  = []string{fabric.ContentType}
	emptyType = []string{"application/octet-stream"} // Fabric gives an empty body a type too
)

// respond writes the model's answer as Fabric would.
func (x *exchange) respond() {
	a, op := &x.answer, x.call.Op
	if a.RetryAfter > 0 {
		x.w.Header()[fabric.HeaderRetryAfter] = []string{strconv.Itoa(int(a.RetryAfter / time.Second))}
	}
	if a.Delayed && x.isPlanned() {
		x.w.Header().Set(HeaderDelayed, "true")
	}
	switch {
	case a.Status == 0:
		panic(http.ErrAbortHandler)
	case a.Throttle != fabric.NotThrottled:
		a.Problem(op, x.date()).Write(x.w, op, a.Status)
	case a.Code == fabric.CodeTokenExpired:
		x.fail(a.Status, a.Code, "Access token has expired, resubmit with a new access token")
	case x.body != nil && (a.State != fabric.Running || op.Polls != fabric.NoTask):
		x.write(x.body)
	case op.Protocol != fabric.NoQuery && fabric.IsSuccess(a.Status):
		x.answerQuery()
	case !a.OK():
		x.fail(a.Status, "", "")
	case op.Polls != fabric.NoTask:
		x.write(x.progress())
	case op.Lists != fabric.NoTask && a.State != fabric.Stateless:
		x.write(x.history([]model.Task{a.Task}))
	case a.State == fabric.Running:
		x.write(x.accepted())
	case op.List:
		appendRow := func(out []byte, i int) []byte { return x.appendAssumedRow(out, x.call.Offset+i) }
		x.write(x.page(x.call.Offset+a.Rows, appendRow))
	case op.Creates != nil && len(op.Creates.ID) > 0:
		x.write(x.assumedCreation())
	case op.Fetches.Facts().Leaves == fabric.File:
		x.w.Header().Set("Content-Type", "application/octet-stream")
		x.write([]byte("A simulated export.\n"))
	case op.Fetches == fabric.Scan:
		x.write([]byte(`{"workspaces":[]}`))
	case a.Status == http.StatusAccepted || a.Status == http.StatusNoContent || op.Method == http.MethodDelete,
		x.binding.takesDefinition && x.binding.isWithin:
		x.write(nil)
	default:
		x.write(x.appendAssumedRow(nil, 0))
	}
}

func (x *exchange) write(body []byte) {
	if body != nil && x.w.Header()["Content-Type"] == nil {
		x.w.Header()["Content-Type"] = jsonType
	}
	if body == nil && x.answer.Status != http.StatusNoContent {
		x.w.Header()["Content-Type"] = emptyType
	}
	x.written = int64(len(body))
	// A large body stays in memory until the client has read it, so the client gets a deadline.
	const large = 64 << 10
	const patience = time.Minute
	if len(body) > large {
		control := http.NewResponseController(x.w)
		_ = control.SetWriteDeadline(time.Now().Add(patience)) // a recorder in a test has no deadlines
		defer control.SetWriteDeadline(time.Time{})            //nolint:errcheck // nor has a closed connection
	}
	x.w.WriteHeader(x.answer.Status)
	_, _ = x.w.Write(body) // the client has gone if this fails
}

// origin is the scheme and host by which the client reached us.
func (x *exchange) origin() string {
	if x.r.TLS != nil {
		return "https://" + x.r.Host
	}
	return "http://" + x.r.Host
}

// assumedID makes up the id of the call's n-th resource.
func (x *exchange) assumedID(n int) string {
	var id uuid.UUID
	key := x.call.Key.Child(n)
	binary.BigEndian.PutUint64(id[:], uint64(key))
	binary.BigEndian.PutUint64(id[8:], uint64(key.Child(0)))
	return id.String()
}

// assumedCreation makes up what the call has created, with the fields by which it is deleted.
func (x *exchange) assumedCreation() []byte {
	op := x.call.Op
	var outer string
	fields := []string{`"displayName":"Simulated 1"`}
	for i, field := range op.Creates.ID {
		if parent, inner, isNested := strings.Cut(field, "."); isNested {
			outer, field = parent, inner
		}
		fields = append(fields, fmt.Sprintf("%q:%q", field, x.assumedID(i)))
	}
	row := strings.Join(fields, ",")
	if outer != "" {
		row = fmt.Sprintf("%q:{%s}", outer, row)
	}
	if op.Bulk.Status != "" {
		row += fmt.Sprintf(`,%q:"Succeeded"`, op.Bulk.Status)
	}
	if op.Creates.Novelty == fabric.NewByRow {
		row += `,"operationType":"Create"`
	}
	if op.Bulk.Rows != "" {
		return fmt.Appendf(nil, "{%q:[{%s}]}", op.Bulk.Rows, row)
	}
	return []byte("{" + row + "}")
}

// appendAssumedRow makes up a resource that no tenant holds.
func (x *exchange) appendAssumedRow(out []byte, n int) []byte {
	out = append(append(out, `{"id":"`...), x.assumedID(n)...)
	if x.call.Op.Rows != "" || !x.call.Op.List {
		out = strconv.AppendInt(append(out, `","displayName":"Simulated `...), int64(n+1), 10)
	}
	return append(out, `"}`...)
}

// page writes the answer's rows and, if more follow, a continuation token for the position next.
func (x *exchange) page(next int, appendRow func(out []byte, i int) []byte) []byte {
	a, op := &x.answer, x.call.Op
	out := make([]byte, 0, 128+96*a.Rows)
	if op.Rows != "" {
		out = append(out, '{')
		if op.Paging == fabric.BySkip && a.Total >= 0 {
			out = fmt.Appendf(out, `"@odata.count":%d,`, a.Total+x.position-x.call.Offset)
		}
		out = append(gjson.AppendJSONString(out, op.Rows), ':')
	}
	out = append(out, '[')
	for i := range a.Rows {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendRow(out, i)
	}
	out = append(out, ']')
	if a.More && op.Paging == fabric.ByToken {
		token := continuationToken(next, a.HoursLeft)
		out = append(out, `,"continuationToken":"`+token+`"`...)
		if op.TokenIn != fabric.InBody {
			target, _ := op.NextPage(x.r.URL.RequestURI(), nil, token)
			out = gjson.AppendJSONString(append(out, `,"continuationUri":`...), x.origin()+target)
		}
	}
	if op.Rows != "" {
		out = append(out, '}')
	}
	return out
}

// timestamp writes a time of the model as a JSON string: UTC, with seven decimals and no zone.
func (x *exchange) timestamp(at time.Duration) string {
	return x.clock(at).UTC().Format(`"2006-01-02T15:04:05.0000000"`)
}
