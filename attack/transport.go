package attack

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	vegeta "github.com/tsenart/vegeta/v12/lib"

	"tensile/attack/engine"
	"tensile/fabric"
	"tensile/internal/outline"
)

// The limits of a response.
const (
	MaxKeptBody = 64 << 20 // of a list, a creation, a bulk call, Arrow, GraphQL, or what a step names or checks
	MaxBody     = 1 << 30  // of any other, of which at most an outline is kept
)

// Grace is how long a stopped run waits for the response to a request that is Awaited.
const Grace = 30 * time.Second

// A transport gives vegeta what it lacks: a time and size limit for each request, a way to cancel,
// and no request that is sent twice unrecorded.
type transport struct {
	*http.Transport
	lockstep  lockstep
	running   context.Context // ends when the run is stopped
	lingering context.Context // ends a grace period later; it is for requests that are Awaited

	// vegeta passes on nothing of a request but its URL, so the fragment names the exchange by its slot.
	mu    sync.RWMutex // guards slots, which vegeta's goroutines read
	slots []*exchange
	free  []int // slots to reuse; only the driver touches it
}

// An exchange is one request in flight. It is also the request's context.
type exchange struct {
	context.Context

	slot    int
	call    *engine.Call
	request Request
	target  vegeta.Target
	url     string // without the fragment

	timeout      time.Duration
	isVirtual    bool // it is sent in virtual time
	isKept       bool // the whole body is needed
	dialled      bool // net/http has tried a connection
	neverSent    bool // no server can have had the request
	body         []byte
	bodyReceived int64 // bytes, which may be more than are kept
}

// newTransport returns a transport whose requests end with running. Those that are awaited go on
// for the grace period, unless patience ends sooner.
func newTransport(running, patience context.Context, config *tls.Config) *transport {
	lingering, cancel := context.WithCancel(patience)
	context.AfterFunc(running, func() { time.AfterFunc(Grace, cancel) })
	return &transport{running: running, lingering: lingering, Transport: NewHTTPTransport(config)}
}

// Value does for the exchange what SendOnce does for a context.
func (x *exchange) Value(key any) any {
	if key == (dialledKey{}) {
		return &x.dialled
	}
	return x.Context.Value(key)
}

// open gives x a free slot.
func (t *transport) open(x *exchange) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n := len(t.free); n > 0 {
		x.slot = t.free[n-1]
		t.free = t.free[:n-1]
		t.slots[x.slot] = x
	} else {
		x.slot = len(t.slots)
		t.slots = append(t.slots, x)
	}
}

// find returns the exchange that a URL's fragment names.
func (t *transport) find(fragment string) *exchange {
	slot, _ := strconv.Atoi(fragment) // Wire.send wrote it
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.slots[slot]
}

// close frees the exchange that a URL's fragment names, and returns it.
func (t *transport) close(fragment string) *exchange {
	x := t.find(fragment)
	t.free = append(t.free, x.slot)
	return x
}

// RoundTrip keeps the body in the exchange, and gives vegeta none.
func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	x := t.find(r.URL.Fragment)
	carry := t.carry
	if x.isVirtual {
		carry = t.lockstep.carry
	}
	response, err := carry(r, x)
	if err != nil {
		return nil, err
	}
	response.Body = http.NoBody
	return response, nil
}

// carry sends a request in real time, and reads the body of its response into the exchange.
func (t *transport) carry(r *http.Request, x *exchange) (*http.Response, error) {
	parent := t.running
	if x.request.Awaited {
		parent = t.lingering
	}
	var cancel context.CancelFunc
	x.Context, cancel = context.WithTimeout(parent, x.timeout)
	defer cancel()
	response, err := t.Transport.RoundTrip(r.WithContext(x))
	if err != nil {
		x.neverSent = IsBeforeSending(err)
		return nil, err
	}
	defer response.Body.Close()
	return response, x.readBody(response)
}

// readBody keeps a body whole if that is needed or it is small, and otherwise keeps an outline.
func (x *exchange) readBody(response *http.Response) (err error) {
	keep := int64(outline.MaxBytes)
	limit := int64(MaxBody)
	if x.isKept {
		keep = MaxKeptBody
		limit = MaxKeptBody
	}
	x.body, err = io.ReadAll(io.LimitReader(response.Body, keep+1))
	x.bodyReceived = int64(len(x.body))
	if err == nil && x.bodyReceived > keep && !x.isKept {
		err = x.readOutline(response)
	}
	if x.bodyReceived > limit {
		return fmt.Errorf("the response is larger than the limit of %s", humanize.IBytes(uint64(limit)))
	}
	return err
}

// readOutline reads the rest of a large body, whose start is in x.body. It keeps only enough to tell
// whether the JSON is cut off, and whether it holds an error beside its rows.
func (x *exchange) readOutline(response *http.Response) (err error) {
	const errorDepth = 5 // of results[].tables[].error
	shallow := &outline.Outline{Depth: errorDepth}
	sink := io.Discard
	if fabric.IsJSON(response.Header, x.body) {
		sink = shallow
	}
	whole := io.MultiReader(bytes.NewReader(x.body), response.Body)
	x.bodyReceived, err = io.Copy(sink, io.LimitReader(whole, MaxBody+1))
	x.body = shallow.Text
	if shallow.IsFull() && shallow.IsClosed() {
		x.body = nil // the body was whole, but its outline ran out of room and would look cut off
	}
	return err
}
