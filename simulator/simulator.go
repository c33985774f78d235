// Package simulator puts the model behind HTTP, with Fabric's own headers and bodies. It decides
// nothing about throttling itself.
package simulator

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/vektah/gqlparser/v2/ast"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/internal/memo"
	"tensile/model"
	"tensile/model/quota"
	"tensile/simulator/tenant"
	"tensile/trace"
)

// The limits of a simulator's memory. Past them the longest idle is forgotten.
const (
	MaxIdentities = 20_000 // that keep their quota
	MaxResults    = 10_000 // of operations and scans
)

// Options say how a simulator behaves. The zero value is Fabric as last documented, with an empty tenant.
type Options struct {
	Service model.Service
	Seed    uint64
	Tenant  tenant.Seed
	// Speed divides every window and duration. Retry-After is stated in real seconds. The default is 1.
	Speed float64
	// Sink, if not nil, is given each request once it is answered, one at a time.
	Sink trace.Sink
	// Began is when the run began. The default is now.
	Began time.Time
	// Stateless answers from assumptions alone, with no tenant.
	Stateless bool
	// Virtual takes the time of each request from HeaderTime and answers at once, with the latency
	// in HeaderLatency.
	Virtual bool
}

// A Simulator is an http.Handler that answers as Fabric would.
type Simulator struct {
	options Options
	catalog *fabric.Catalog
	tenant  *tenant.Tenant
	results *lru.Cache[model.Task, []byte]
	claims  *memo.Latest[string, fabric.Claims] // of a token
	log     *trace.Log                          // nil without a sink

	definitions *lru.Cache[model.Task, itemRef] // that are being fetched

	mu       sync.Mutex
	model    *model.Model
	accounts *simplelru.LRU[fabric.Identity, *quota.Account]
	requests uint64
	started  started
}

// New returns a simulator in which no quota has been spent.
func New(options Options) *Simulator {
	options.Speed = cmp.Or(options.Speed, 1)
	if options.Began.IsZero() {
		options.Began = time.Now()
	}
	s := &Simulator{options: options, catalog: options.Service.Catalog(), tenant: tenant.New(options.Tenant)}
	s.model = model.New(&s.options.Service, options.Seed)
	if options.Sink != nil {
		s.log = trace.NewLog(options.Sink)
	}
	// The sizes are positive, so no call fails.
	s.accounts, _ = simplelru.NewLRU[fabric.Identity, *quota.Account](MaxIdentities, nil)
	s.started = newStarted()
	s.claims = memo.New(fabric.ReadToken)
	s.results, _ = lru.New[model.Task, []byte](MaxResults)
	s.definitions, _ = lru.New[model.Task, itemRef](MaxResults)
	return s
}

// Capacities takes the capacities out of the model, once its run is over.
func (s *Simulator) Capacities() []model.Running {
	s.mu.Lock()
	defer s.mu.Unlock()
	capacities := s.model.Capacities
	s.model.Capacities = nil
	return capacities
}

// An exchange is one request on its way to a response.
type exchange struct {
	w        http.ResponseWriter
	r        *http.Request
	options  *Options
	who      fabric.Identity
	call     model.Call
	answer   model.Answer
	now      time.Duration // in the model
	wait     time.Duration // of a refusal, in the model; the answer has it in real seconds
	seq      uint64
	query    fabric.Query
	position int // in a list, from which the request reads

	binding binding
	place   tenant.Place     // that the path names
	id      string           // in that place
	owner   *tenant.Resource // that has that id, if the path goes on past it

	number    int          // of a Livy statement, from 1; 0 if the task goes by its GUID
	refreshes []model.Task // of the dataset whose history is asked for, the latest first

	selected  *ast.OperationDefinition // of a GraphQL query; nil if a plan gave none
	fragments ast.FragmentDefinitionList

	whole    []byte           // the request's body, if it has a query or a definition to store
	request  []byte           // the outline of the request's body, or all of a query
	body     []byte           // of the response, if the tenant gave one
	digest   trace.BodyDigest // of the request's body
	received int64            // bytes
	written  int64
}

// exchanges holds those that are not in use, all zero. Nothing may keep one past its request.
var exchanges = sync.Pool{New: func() any { return new(exchange) }}

func (x *exchange) release() {
	*x = exchange{}
	exchanges.Put(x)
}

func (s *Simulator) inModel(d time.Duration) time.Duration {
	return time.Duration(float64(d) * s.options.Speed)
}

// real converts a time of the model.
func (x *exchange) real(d time.Duration) time.Duration {
	return time.Duration(float64(d) / x.options.Speed)
}

// isPlanned reports whether the request comes from a plan, which may name things that no tenant holds.
func (x *exchange) isPlanned() bool { return x.r.Header[HeaderAssume] != nil }

// ServeHTTP answers one request.
func (s *Simulator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header()[fabric.HeaderRequestID] = []string{tenant.NewID()}
	x := exchanges.Get().(*exchange)
	defer x.release()
	x.w, x.r = w, r
	x.options = &s.options
	if s.log != nil {
		defer s.record(x)
	}
	fault := s.admit(x)
	s.decide(x, fault == nil)
	if fault == nil && x.answer.OK() && !s.options.Stateless {
		fault = s.consult(x)
		// A plan may name things that the tenant lacks, so only a conflict counts against it.
		if fault != nil && x.isPlanned() && fault.Status != http.StatusConflict {
			fault = nil
		}
		if fault == nil {
			s.giveBody(x)
		}
	}
	if s.options.Virtual {
		w.Header()[HeaderLatency] = []string{strconv.FormatInt(int64(x.answer.Latency), 10)}
		w.Header()["Date"] = []string{x.date().UTC().Format(http.TimeFormat)}
	} else if !pause(r, x.real(x.answer.Latency)) {
		x.answer.Status = 0
		return
	}
	if fault != nil {
		x.fail(fault.Status, fault.Code, fault.Message)
		return
	}
	x.respond()
}

// admit reads the request. A fault means that it is turned away before it spends any quota.
func (s *Simulator) admit(x *exchange) *tenant.Fault {
	x.call.Op = s.catalog.Route(x.r.Method, x.r.URL.RequestURI())
	scheme, token, _ := strings.Cut(x.r.Header.Get("Authorization"), " ")
	token = strings.TrimSpace(token)
	if token == "" || !strings.EqualFold(scheme, "Bearer") {
		return &tenant.Fault{
			Status:  http.StatusUnauthorized,
			Code:    "Unauthorized",
			Message: "The request has no bearer token.",
		}
	}
	claims := s.claims.Of(token)
	x.who = claims.Identity
	if x.call.Op == nil {
		return notFound("The requested resource could not be found.")
	}
	if !s.options.Stateless {
		x.binding = bindings()[x.call.Op]
	}
	if fault := x.readBody(); fault != nil {
		return fault
	}
	if err := x.readCall(); err != nil {
		return tenant.Invalid(err.Error())
	}
	if !claims.Expires.IsZero() && claims.Expires.Before(time.Now()) {
		x.call.TokenAge = input.Forever
	}
	return x.readQuery()
}

func notFound(message string) *tenant.Fault {
	return &tenant.Fault{Status: http.StatusNotFound, Code: "EntityNotFound", Message: message}
}

func badRequest(code, message string) *tenant.Fault {
	return &tenant.Fault{Status: http.StatusBadRequest, Code: code, Message: message}
}

// decide gives the request its time and, if it is metered, the model's answer. The clock is read
// under the lock, so that the model's time never goes back.
func (s *Simulator) decide(x *exchange, isMetered bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	x.now = s.inModel(time.Since(s.options.Began))
	x.seq = s.requests
	s.requests++
	if s.options.Virtual {
		nanoseconds, _ := strconv.ParseInt(x.r.Header.Get(HeaderTime), 10, 64) // 0 without the header
		x.now = time.Duration(nanoseconds)
	}
	if !isMetered {
		return
	}
	if !x.isPlanned() {
		x.call.Key = model.RandKey(s.options.Seed).Child(int(x.seq))
		if x.call.Op.List { // so that all pages of a list agree on its length
			x.call.Key = model.RandKey(s.options.Seed ^ xxhash.Sum64String(x.r.URL.Path))
		}
	}
	account, known := s.accounts.Get(x.who)
	if !known {
		account = s.model.Open(x.who)
		s.accounts.Add(x.who, account)
	}
	if account.CountsByResource(x.call.Op) {
		x.call.Resources.Capacity = s.options.Service.CapacityOf(x.call.Op, x.call.Profile)
	}
	s.started.recall(x)
	s.model.Answer(x.now, account, &x.call, &x.answer)
	s.started.remember(x)
	x.wait = x.answer.Wait
	for _, wait := range []*time.Duration{&x.answer.RetryAfter, &x.answer.Wait} {
		if *wait > 0 {
			*wait = model.WholeSeconds(x.real(*wait))
		}
	}
}

// clock converts a time of the model to one on the wall, or in the plan.
func (x *exchange) clock(at time.Duration) time.Time { return x.options.Began.Add(x.real(at)) }

// date is the time in the response's Date header. On the wall clock that is after the latency, and the
// deadline in a refusal's message has to count from the same time.
func (x *exchange) date() time.Time {
	if x.options.Virtual {
		return x.clock(x.now)
	}
	return x.clock(x.now + x.answer.Latency)
}

// pause waits out a latency, and reports whether the client is still there.
func pause(r *http.Request, latency time.Duration) bool {
	if latency <= 0 {
		return true
	}
	timer := time.NewTimer(latency)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-r.Context().Done():
		return false
	}
}

func (x *exchange) fail(status int, code, message string) {
	code = cmp.Or(code, fabric.CodeOf(status))
	x.answer = model.Answer{Status: status, Code: code}
	fabric.Problem{Code: code, Message: cmp.Or(message, http.StatusText(status))}.Write(x.w, x.call.Op, status)
}
