package recording

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/internal/once"
	"tensile/internal/table"
	"tensile/trace"
)

// A Reader gathers logs into one recording.
type Reader struct {
	Recording
	Catalog     *fabric.Catalog
	Conventions table.Conventions
	// KeepOrder leaves calls of one second in the order of their log. Otherwise those of a table get an
	// order of their own, so that the order of its rows changes no figure.
	KeepOrder bool
	Most      int // calls; the default is MaxCalls

	operations map[*fabric.Operation]uint16
	unknown    map[string]*fabric.Operation
	senders    map[trace.Sender]uint16
	seen       once.Set // calls with a request id
	parts      []once.Part
	rests      []uint32 // by call, digests of what its row has beside it
	methods    evidence
	log        openLog
}

// An openLog is the file that is being read.
type openLog struct {
	File
	whole      *table.Table // that a log which is no table counts as
	end        *ending
	hasRecords bool
	torn       error // of the latest record, if that lacks its end
	stopped    error // why there is no answer
}

// ErrFull means that a recording has more calls than its reader takes. Those up to there have been read.
var ErrFull = errors.New("too many calls")

// NewReader returns a reader that has read nothing. Its conventions suit tensile's own results, which
// are read as far as they can be; those of a user replace them.
func NewReader(catalog *fabric.Catalog) *Reader {
	return &Reader{
		Codes:       []string{""},
		Catalog:     catalog,
		Conventions: table.Conventions{SkipUnread: true},
		Most:        MaxCalls,
		operations:  map[*fabric.Operation]uint16{},
		unknown:     map[string]*fabric.Operation{},
		senders:     map[trace.Sender]uint16{},
		seen:        once.Set{},
		methods:     evidence{seen: map[labelled]bool{}, doubted: map[doubt]bool{}},
	}
}

// An exchange is a call as a log has it.
type exchange struct {
	op          *fabric.Operation // if the log names it
	method, url string
	at          time.Time
	held        time.Duration // by a proxy, before at
	latency     time.Duration
	sender      trace.Sender
	status      int
	fabric.Verdict
	header http.Header // of the response; it and the body may be nil
	body   []byte
	sent   uint32 // a digest of the request's body
	task   string
	state  fabric.State
	rows   int // 0 if that is not known
	role   trace.Role
	try    int
	origin
	Flags
}

// dated takes the time of an exchange from its Date header, or else keeps the one that it has.
func (x *exchange) dated() {
	if at, err := http.ParseTime(x.header.Get("Date")); err == nil {
		x.at = at
	}
	x.Flags |= Coarse
}

// timed gives an exchange its latency.
func (x *exchange) timed(latency time.Duration) {
	x.latency = min(max(latency, 0), input.Longest)
	x.Flags |= Timed
}

func (r *Reader) at(line int) input.Place { return input.Place{File: r.log.Name, Line: line} }

// fabricHost matches the hosts whose calls count: Fabric's own, a simulator on loopback, or none in the log.
var fabricHost = func() *regexp.Regexp {
	hosts := append(fabric.Domains(), "localhost", "127.0.0.1")
	for i, host := range hosts {
		hosts[i] = regexp.QuoteMeta(host)
	}
	return regexp.MustCompile(`(?i)^$|(^|[.@])(` + strings.Join(hosts, "|") + `)(:\d+)?$`)
}()

// isElsewhere reports whether enough of a URL is there to show that it is not one of Fabric's API.
func (r *Reader) isElsewhere(url string) bool {
	host, target := splitURL(url)
	if host == "" && !strings.HasPrefix(url, "/") {
		return false
	}
	const longestRoot = "/v1.0/myorg/"
	isCutInRoot := target == longestRoot[:min(len(target), len(longestRoot))]
	mayBeAPI := fabric.IsAPI(target) || isCutInRoot
	if mayBeAPI && fabricHost.MatchString(host) {
		return false
	}
	return len(r.operationsAt(target)) == 0
}

// take adds an exchange that a log has at the given line. Its error ends the reading.
func (r *Reader) take(line int, x *exchange) error {
	r.beginRecord()
	host, target := splitURL(x.url)
	x.method = strings.ToUpper(x.method)
	if x.op == nil {
		x.op = r.Catalog.Route(x.method, target)
	}
	isOther := x.op == nil && x.url != "" && (!fabric.IsAPI(target) || !fabricHost.MatchString(host))
	switch lack := x.lack(); {
	case r.log.stopped != nil:
		return r.log.stopped
	case x.method == http.MethodOptions || isOther && (x.method != "" || len(r.operationsAt(target)) == 0):
		r.Other++
		return nil
	case lack != "":
		r.lose(r.at(line).Errorf("the call has no %s", lack))
		return r.log.stopped
	case len(r.Calls) >= r.Most:
		return ErrFull
	case x.op == nil:
		x.op = r.adopt(x.method, target)
	}
	c := Call{
		Sent:   time.Duration(x.at.UnixNano()),
		Seq:    int32(len(r.Calls)),
		Op:     r.operation(x.op),
		Sender: r.sender(x.sender),
		Status: uint16(x.status),
		Body:   x.sent,
	}
	c.address(x, target)
	if !r.admit(&c, x) {
		return nil
	}
	if x.header != nil {
		x.readResponse()
	}
	c.held = spanOf(x.held)
	c.latency = spanOf(x.latency)
	c.retryAfter = spanOf(x.RetryAfter)
	c.wait = spanOf(x.Wait)
	c.Rows = int32(min(x.rows, math.MaxInt32))
	c.Throttle = x.Throttle
	c.Code = r.code(x.Code)
	c.State = x.state
	c.Role = x.role
	c.Try = uint16(min(x.try, math.MaxUint16))
	c.Flags = x.Flags
	c.Task = cmp.Or(c.Task, taskDigest(x.op.Task, target, x.task))
	if x.Flaw != fabric.Flawless {
		c.Flags |= Flawed
	}
	if n := len(r.Calls); n == cap(r.Calls) {
		// Doubling copies each call once or twice. append's smaller steps would copy it five times.
		r.Calls = append(make([]Call, 0, 2*n+1), r.Calls...)
	}
	r.Calls = append(r.Calls, c)
	return nil
}

// unreadStatus is the status of an exchange whose log has something else in its place.
const unreadStatus = -1

// lack names what an exchange needs to be a call, or nothing.
func (x *exchange) lack() string {
	switch year := x.at.Year(); {
	case x.op == nil && x.url == "":
		return "URL"
	case x.op == nil && !slices.Contains(methods, x.method):
		return "HTTP method"
	case year < 1970 || year > 2200:
		return "time"
	case x.status < 0 || x.status > 999:
		return "HTTP status"
	}
	return ""
}

// statusOf reads a status that a log has as text.
func statusOf(text string) int {
	if code, ok := parseStatus(text); ok {
		return code
	}
	return unreadStatus
}

func splitURL(text string) (host, target string) {
	text, _, _ = strings.Cut(text, "#")
	if _, rest, ok := strings.Cut(text, "://"); ok && !strings.HasPrefix(text, "/") {
		text = rest
	}
	if i := strings.IndexByte(text, '/'); i >= 0 && !strings.HasPrefix(text, "v1") {
		return text[:i], text[i:]
	}
	return "", "/" + text
}

// address digests what the call's URL says.
func (c *Call) address(x *exchange, target string) {
	path, query, _ := strings.Cut(target, "?")
	path = strings.ToLower(strings.TrimRight(path, "/"))
	c.URL = xxhash.Sum64String(path) + xxhash.Sum64String(x.op.Name)
	for pair := range strings.SplitSeq(query, "&") {
		switch name, value, _ := strings.Cut(pair, "="); {
		case strings.EqualFold(name, "continuationToken"), (name == "$skip" || name == "%24skip") && value != "0":
			c.Page = digest(value)
		case pair != "" && !strings.HasSuffix(name, "skip"):
			c.URL += xxhash.Sum64String(pair)
		}
	}
	resources := x.op.ResourcesAt(path)
	c.Workspace, c.Dataset = resources.Workspace, resources.Dataset
	if x.op.Polls != fabric.NoTask || x.op.Fetches != fabric.NoTask {
		c.Task = taskDigest(x.op.Polls, path, x.op.TaskAt(path))
	}
}

// taskDigest digests the id of a task that a request for the target is about. A Livy statement's is only
// a number within its session.
func taskDigest(kind fabric.TaskKind, target, id string) uint32 {
	if kind == fabric.LivyStatement && id != "" {
		id = strings.ToLower(fabric.SessionAt(target)) + "/" + id
	}
	return digest(id)
}

func (x *exchange) readResponse() {
	response := fabric.ReadResponse(x.op, x.op, x.status, x.header, x.body)
	x.Verdict = response.Verdict
	if x.Flaw == fabric.CutOff || x.Flaw == fabric.BrokenArrow {
		x.Flaw = fabric.Flawless // it is the log that cuts a long body short
	}
	switch {
	case x.op.Starts(x.status):
		x.task = response.TaskID
	case x.status == http.StatusAccepted && x.op.Polls != fabric.NoTask:
		x.state = fabric.Running
	case x.status != http.StatusOK || len(x.body) == 0:
		// The log has no body to tell a state or rows from.
	case x.op.Polls != fabric.NoTask:
		x.state = response.State
	case x.op.List:
		x.rows = int(response.Page.Rows.Get("#").Int())
		x.state = response.State
	}
}

var idPattern = regexp.MustCompile(`^[A-Za-z]{1,40}$|^v1(\.0)?$`)

// adopt describes a route that the catalog lacks. Whatever is not a plain word counts as an id.
func (r *Reader) adopt(method, target string) *fabric.Operation {
	const deepest = 12
	path, _, _ := strings.Cut(target, "?")
	segments := strings.Split(strings.Trim(path, "/"), "/")
	segments = segments[:min(len(segments), deepest)]
	for i, segment := range segments {
		if !idPattern.MatchString(segment) {
			segments[i] = fmt.Sprintf("{id%d}", i)
		}
	}
	path = "/" + strings.Join(segments, "/")
	if len(r.unknown) >= maxNames {
		method = http.MethodGet
		path = "/v1/other"
	}
	name := method + " " + path
	if r.unknown[strings.ToLower(name)] == nil {
		r.unknown[strings.ToLower(name)] = fabric.NewOperation(name, strings.Clone(method), path)
	}
	return r.unknown[strings.ToLower(name)]
}

func (r *Reader) operation(op *fabric.Operation) uint16 {
	i, known := r.operations[op]
	if !known {
		i = uint16(len(r.Operations))
		r.Operations = append(r.Operations, op)
		r.operations[op] = i
	}
	return i
}

// Crowd is the identity of all senders past the limit.
const Crowd = "all others"

func (r *Reader) sender(s trace.Sender) uint16 {
	s = trace.Sender{
		Flow: cmp.Or(s.Flow, "calls"),
		Copy: max(s.Copy, 1),
		Who:  fabric.Identity{Name: cmp.Or(s.Who.Name, "default"), Tenant: s.Who.Tenant},
	}
	i, known := r.senders[s]
	if known {
		return i
	}
	if len(r.Senders) >= MaxSenders && s.Who.Name != Crowd {
		return r.sender(trace.Sender{Flow: r.Senders[0].Flow, Who: fabric.Identity{Name: Crowd}})
	}
	// The key has the names as the log spells them, copied out of its buffer.
	s.Flow = strings.Clone(s.Flow)
	s.Who.Name = strings.Clone(s.Who.Name)
	s.Who.Tenant = strings.Clone(s.Who.Tenant)
	r.senders[s] = uint16(len(r.Senders))

	// The sender has them as valid UTF-8, to be shown.
	s.Flow = input.Valid(s.Flow)
	s.Who.Name = input.Valid(s.Who.Name)
	s.Who.Tenant = input.Valid(s.Who.Tenant)
	s.Index = len(r.Senders)
	r.Senders = append(r.Senders, &s)
	return uint16(s.Index)
}

func (r *Reader) code(code string) uint16 {
	code = strings.ToValidUTF8(code, "?")
	i := slices.Index(r.Codes, code)
	if i < 0 && len(r.Codes) < maxNames {
		i = len(r.Codes)
		r.Codes = append(r.Codes, strings.Clone(code))
	}
	return uint16(max(i, 0))
}

// Close puts the calls in order, and folds them into logical calls.
func (r *Reader) Close() *Recording {
	ownOrder := !r.KeepOrder && !slices.ContainsFunc(r.Files, func(f File) bool { return !f.Format.isTable() })
	slices.SortFunc(r.Calls, func(a, b Call) int {
		switch {
		case a.Sent != b.Sent:
			return cmp.Compare(a.Sent, b.Sent)
		case ownOrder && len(r.Files) > 0:
			// Within one instant, a window's last accepted call comes before its refusals.
			order := cmp.Or(
				cmp.Compare(a.Throttle, b.Throttle),
				cmp.Compare(a.Status, b.Status),
				cmp.Compare(a.URL, b.URL),
			)
			if order != 0 {
				return order
			}
			return cmp.Or(cmp.Compare(a.Page, b.Page), cmp.Compare(a.retryAfter, b.retryAfter),
				strings.Compare(r.Who(&a).Name, r.Who(&b).Name), cmp.Compare(a.Seq, b.Seq))
		}
		return cmp.Compare(a.Seq, b.Seq)
	})
	r.fold()
	return &r.Recording
}
