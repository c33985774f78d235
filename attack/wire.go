package attack

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"tensile/attack/engine"
	"tensile/fabric"
	"tensile/model"
	"tensile/plans"
)

// A Target is where calls go, and as whom.
type Target struct {
	// URL is the scheme and host of Fabric's API, and PowerBIURL that of Power BI's own.
	URL, PowerBIURL string
	// OwnURL gives the same for a workspace's own host for GraphQL. If it is nil, URL stands in for those hosts.
	OwnURL func(host string) string
	// Token returns a valid token at once. If it is nil, the target is taken for a simulator: it gets
	// placeholders for tokens and open path parameters, and is told what each step assumes.
	Token func(fabric.Identity, *fabric.Operation) (string, error)
	// Dial connects to a simulator that runs in virtual time. Wire.Answer needs it, and sends to nothing else.
	Dial  func() net.Conn
	Guard Guard       // may be nil
	TLS   *tls.Config // nil trusts what the system does
	Run   string      // the value of $run
	// SkipChecks is for a target that makes up the values in its responses.
	SkipChecks bool
	// Patience, if not nil, cuts short the Grace that a stopped run gives to Awaited requests.
	Patience context.Context
	// Stopping, if not nil, is called when a run in real time stops early, before it waits for those.
	Stopping func()
}

// A Guard watches over real traffic. An error from it stops the run.
type Guard interface {
	// Permit is asked before a request is sent.
	Permit(*engine.Call, *Request) error
	// Observe is shown each response, once the call's Answer has been read from it.
	Observe(*engine.Call, *Request, *Response) error
}

// A Response is what came back. Its Status is 0 if nothing did.
type Response struct {
	Status    int
	Header    http.Header
	Body      []byte
	NeverSent bool // there was no connection to send the request on
}

// A Wire carries calls over HTTP through a vegeta.Attacker. It serves one driver.
type Wire struct {
	requests
	transport *transport
	due       chan *exchange
	results   <-chan *vegeta.Result
	inFlight  int
	abort     context.CancelFunc
}

// wallClock stands in for the virtual time on a request that is sent in real time.
const wallClock = -1

// NewWire readies the requests of a program, and sends nothing yet.
func NewWire(program *plans.Program, target Target) (*Wire, error) {
	const backlog = 1024
	requests, err := newRequests(program, target)
	if err != nil {
		return nil, err
	}
	ctx, abort := context.WithCancel(context.Background())
	w := &Wire{
		requests:  requests,
		transport: newTransport(ctx, cmp.Or(target.Patience, context.Background()), target.TLS),
		due:       make(chan *exchange, backlog),
		abort:     abort,
	}
	w.transport.lockstep.dial = target.Dial
	feed := &feed{due: w.due, paced: make(chan *exchange, backlog)}
	attacker := vegeta.NewAttacker(vegeta.Workers(1), vegeta.Client(&http.Client{
		Transport: w.transport,
		// A redirect would carry the token to wherever it points.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}))
	w.results = attacker.Attack(feed.target, feed, 0, "")
	return w, nil
}

// Close ends the attack and its connections.
func (w *Wire) Close() {
	w.abort()
	close(w.due)
	for range w.results { // the attacker's workers end once their results are taken
	}
	w.transport.CloseIdleConnections()
	w.transport.lockstep.hangUp()
}

// A feed makes vegeta send just what the engine says is due. As its Pacer it blocks until a request is
// due, and as its Targeter it hands that request over.
type feed struct {
	due   <-chan *exchange
	paced chan *exchange // those that Pace has let through, and no worker has taken yet
}

func (f *feed) Pace(time.Duration, uint64) (wait time.Duration, stop bool) {
	x, ok := <-f.due
	if ok {
		f.paced <- x
	}
	return 0, !ok
}

func (*feed) Rate(time.Duration) float64 { return 0 }

func (f *feed) target(t *vegeta.Target) error {
	*t = (<-f.paced).target
	return nil
}

// send starts a request. at is the virtual time, or wallClock.
func (w *Wire) send(c *engine.Call, at time.Duration) (err error) {
	x := &exchange{call: c, timeout: c.Timeout()}
	x.request, err = w.build(c)
	if err == nil && w.Guard != nil {
		err = w.Guard.Permit(c, &x.request)
	}
	if err != nil {
		return err
	}
	x.isKept = needsBody(c) || w.checks(c) || x.request.Awaited
	x.isVirtual = at != wallClock
	x.target = w.vegetaTarget(c, &x.request, at)
	x.url = x.target.URL
	w.transport.open(x)
	// The fragment is never sent, and comes back in the result to say whose it is.
	x.target.URL += "#" + strconv.Itoa(x.slot)
	w.inFlight++
	w.due <- x
	return nil
}

// receive reads a result into the call that it answers. The call is valid even with an error, which is
// the guard's or a check's.
func (w *Wire) receive(result *vegeta.Result) (*engine.Call, error) {
	w.inFlight--
	fragment := result.URL[strings.LastIndexByte(result.URL, '#')+1:]
	x := w.transport.close(fragment)
	if fabric.IsSuccess(int(result.Code)) && isWebPage(result.Headers) {
		result.Code = 0
		result.Error = "a web page came in place of the API's answer, as from a proxy's sign-in"
	}
	response := Response{NeverSent: x.neverSent}
	if result.Code != 0 {
		response = Response{Status: int(result.Code), Header: result.Headers, Body: x.body}
	}
	x.record(result)
	fillAnswer(x.call, &response)
	err := w.check(x.call, response.Body)
	if w.Guard != nil {
		err = cmp.Or(w.Guard.Observe(x.call, &x.request, &response), err)
	}
	return x.call, err
}

func isWebPage(header http.Header) bool {
	return strings.HasPrefix(strings.ToLower(header.Get("Content-Type")), "text/html")
}

// Answer makes a Wire an engine.Answerer. It asks a simulator, which takes the virtual time from a
// header and gives the latency in one.
func (w *Wire) Answer(now time.Duration, c *engine.Call) error {
	err := w.send(c, now)
	if err != nil {
		return err
	}
	result := <-w.results
	_, err = w.receive(result)
	if err != nil || result.Code == 0 {
		return err
	}
	nanoseconds, err := strconv.ParseInt(result.Headers.Get(model.HeaderLatency), 10, 64)
	if err != nil {
		return fmt.Errorf("the simulator gave no latency for %s (status %d)", c.Op.Name, result.Code)
	}
	c.Answer.Latency = time.Duration(nanoseconds)
	return nil
}
