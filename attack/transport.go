package attack

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	vegeta "github.com/tsenart/vegeta/v12/lib"

	"tensile/attack/engine"
	"tensile/fabric"
	"tensile/internal/outline"
	"tensile/plans"
)

// The limits of a response.
const (
	MaxKeptBody = 64 << 20 // of a list, a creation, a bulk call, or a response that a step names
	MaxBody     = 1 << 30  // of any other, of which at most an outline is kept
)

// Grace is how long a stopped run waits for the response to a request that is Awaited.
const Grace = 30 * time.Second

// A transport gives vegeta what it lacks: a time and size limit for each request, a way to cancel,
// and no request that is sent twice unrecorded.
type transport struct {
	*http.Transport
	running, lingering context.Context

	mu    sync.RWMutex
	slots []*exchange
	free  []*exchange
}

// An exchange is one request in flight. It is also the request's context.
type exchange struct {
	context.Context

	slot    int
	call    *engine.Call
	request Request
	target  vegeta.Target
	url     string

	timeout      time.Duration
	isKept       bool // the whole body is needed
	dialled      bool
	neverSent    bool
	body         []byte
	bodyReceived int64
}

// newTransport returns a transport whose requests end with running. Those that are awaited go on
// for the grace period, unless patience ends sooner.
func newTransport(running, patience context.Context, config *tls.Config) *transport {
	lingering, cancel := context.WithCancel(patience)
	context.AfterFunc(running, func() { time.AfterFunc(Grace, cancel) })
	return &transport{running: running, lingering: lingering, Transport: &http.Transport{
		Proxy:               proxyOnce,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSClientConfig:     config,
		TLSHandshakeTimeout: 30 * time.Second,
		MaxIdleConnsPerHost: plans.MaxWorkers,
		IdleConnTimeout:     50 * time.Second, // before a server's usual minute, so that it does not hang up first
		DisableCompression:  true,
	}}
}

type exchangeKey struct{}

func (x *exchange) Value(key any) any {
	if key == (exchangeKey{}) {
		return x
	}
	return x.Context.Value(key)
}

var errDropped = errors.New("the connection was dropped")

// proxyOnce is asked for each connection that net/http tries. When a reused one drops, net/http
// would send a GET again, which spends quota where no result shows it.
func proxyOnce(r *http.Request) (*url.URL, error) {
	x, _ := r.Context().Value(exchangeKey{}).(*exchange)
	if x.dialled {
		return nil, errDropped
	}
	x.dialled = true
	return http.ProxyFromEnvironment(r)
}

// open gives x a free slot.
func (t *transport) open(x *exchange) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n := len(t.free); n > 0 {
		x.slot, t.free = t.free[n-1].slot, t.free[:n-1]
		t.slots[x.slot] = x
	} else {
		x.slot, t.slots = len(t.slots), append(t.slots, x)
	}
}

func (t *transport) find(fragment string) *exchange {
	slot, _ := strconv.Atoi(fragment) // Wire.send wrote it
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.slots[slot]
}

// close frees the exchange that a URL's fragment names, and returns it.
func (t *transport) close(fragment string) *exchange {
	x := t.find(fragment)
	t.free = append(t.free, x)
	return x
}

// RoundTrip keeps the body in the exchange, and gives vegeta none.
func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	x, parent := t.find(r.URL.Fragment), t.running
	if x.request.Awaited {
		parent = t.lingering
	}
	var cancel context.CancelFunc
	x.Context, cancel = context.WithTimeout(parent, x.timeout)
	defer cancel()
	response, err := t.Transport.RoundTrip(r.WithContext(x))
	if err != nil {
		x.neverSent = isBeforeSending(err)
		return nil, err
	}
	defer response.Body.Close()
	if err := x.readBody(response); err != nil {
		return nil, err
	}
	response.Body = http.NoBody
	return response, nil
}

// isBeforeSending reports whether an error came from connecting, so that no server has had the request.
func isBeforeSending(err error) bool {
	network, isNetwork := errors.AsType[*net.OpError](err)
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return isUntrusted || isNetwork && (network.Op == "dial" || network.Op == "proxyconnect")
}

// readBody keeps a body whole if that is needed or it is small. Of a large one it keeps enough to tell
// whether it is cut off, and whether it holds an error beside its rows.
func (x *exchange) readBody(response *http.Response) (err error) {
	const errorDepth = 5 // of results[].tables[].error
	keep, limit := int64(outline.MaxBytes), int64(MaxBody)
	if x.isKept {
		keep, limit = MaxKeptBody, MaxKeptBody
	}
	x.body, err = io.ReadAll(io.LimitReader(response.Body, keep+1))
	x.bodyReceived = int64(len(x.body))
	if err == nil && x.bodyReceived > keep && keep < limit {
		shallow, rest := &outline.Outline{Depth: errorDepth}, io.Discard
		if fabric.IsJSON(response.Header, x.body) {
			rest = shallow
		}
		x.bodyReceived, err = io.Copy(rest, io.LimitReader(io.MultiReader(bytes.NewReader(x.body), response.Body), limit+1))
		x.body = shallow.Text
		if shallow.IsFull() && shallow.IsClosed() {
			x.body = nil
		}
	}
	if x.bodyReceived > limit {
		return fmt.Errorf("the response is larger than the limit of %s", humanize.IBytes(uint64(limit)))
	}
	return err
}
