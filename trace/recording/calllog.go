package recording

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/internal/table"
	"tensile/internal/words"
)

// The columns of a call log.
const (
	when table.Field = iota
	method
	address
	operationName
	status
	retryAfter
	errorCode
	blockedUntil
	identity
	requestID
	millis
	seconds
	duration
	elapsed

	// k6's
	metricName
	metricValue

	// JMeter's
	sampleLabel
	threadName
	responseMessage
)

var callLog = &table.Layout{
	Names: [][]string{
		when: {
			"time", "timestamp", "datetime", "requesttime", "starttime", "start",
			"startedat", "timegenerated", "ts", "date",
		},
		method:        {"method", "httpmethod", "requestmethod", "verb"},
		address:       {"url", "uri", "requesturl", "requesturi", "path", "endpoint"},
		operationName: {"operation"},
		status: {
			"statuscode", "httpstatus", "httpstatuscode", "responsecode", "status", "responsestatus", "resultcode",
			"code",
		},
		retryAfter:   {"retryafter", "retryafterseconds", "retryafters"},
		errorCode:    {"errorcode", "xmspublicapierrorcode"},
		blockedUntil: {"blockeduntil"},
		identity:     {"identity", "principal", "principalid", "caller", "clientid", "oid", "user", "userid"},
		requestID:    {"requestid", "xmsrequestid"},
		millis:       {"latencyms", "durationms", "elapsedms", "responsetimems"},
		seconds:      {"latencyseconds", "durationseconds", "elapsedseconds", "latencys", "durations", "elapseds"},
		duration:     {"latency", "duration"},
		elapsed:      {"elapsed"},

		metricName:  {"metricname"},
		metricValue: {"metricvalue"},

		sampleLabel:     {"label"},
		threadName:      {"threadname"},
		responseMessage: {"responsemessage"},
	},
	Times:   []table.Field{when},
	Figures: []table.Field{retryAfter, millis, seconds, elapsed, metricValue},
	Recognises: func(has func(table.Field) bool) bool {
		return has(when) && has(status) && (has(address) || has(operationName))
	},
}

// An entry is a call as a row of a table has it.
type entry struct {
	exchange
	line  int
	label string // that a load test gave the request
}

// A tableLog reads one table of calls: a call log, or the results of k6 or JMeter.
type tableLog struct {
	*Reader
	isPrecise bool  // some time has a fraction of a second
	short     error // of the latest row, if its cells stop early

	requests, durations int              // k6's rows of each of these metrics
	endsInRequest       bool             // the latest of those rows still awaits its duration
	samples             map[string]entry // JMeter's latest of each thread, which may yet have sub-samples
}

func (r *Reader) readCallLog(in *input.Stream) error {
	t := tableLog{Reader: r, samples: map[string]entry{}}
	first, firstPart := len(r.Calls), len(r.parts)
	err := callLog.Read(in, &r.Conventions, t.read)
	if errors.Is(err, input.ErrCut) && t.log.end.isAbrupt() {
		t.short = nil // the error is about that row
	}
	if err == nil || errors.Is(err, input.ErrCut) {
		err = cmp.Or(t.close(), err)
	}
	for _, p := range r.parts[firstPart:] {
		if p.From < p.To && r.Calls[p.From].Sent > r.Calls[p.To-1].Sent { // the newest came first
			slices.Reverse(r.Calls[p.From:p.To])
			slices.Reverse(r.rests[p.From:p.To])
		}
	}
	own := r.Calls[first:]
	if err == nil && lacksSeconds(own) {
		return r.at(0).Errorf("its times have been rounded, to whole minutes or to five decimals of a day, " +
			"so no window can be found; save them in full")
	}
	for i := range own {
		own[i].Seq = int32(first + i)
		if !t.isPrecise {
			own[i].Flags |= Coarse
		}
	}
	return err
}

func (t *tableLog) close() error {
	if t.short != nil && t.log.end.isAbrupt() {
		t.skip(t.short)
	} else if t.short != nil {
		t.lose(t.short)
	}
	t.checkK6()
	return cmp.Or(t.flushSamples(), t.methods.contradiction())
}

func (t *tableLog) read(row *table.Row) error {
	if t.short != nil {
		t.lose(t.short)
		t.short = nil
	}
	switch {
	case row.Raw != "":
		t.brokenLine(row.Err, row.Raw)
		return t.log.stopped
	case row.Err != nil:
		return t.reject(row, row.Err)
	case row.Has(metricValue):
		return t.readK6(row)
	case isJMeter(row):
		return t.readJMeter(row)
	}
	t.beginRecord()
	e, err := t.entryOf(row, row.Text(status))
	if err != nil {
		return t.reject(row, err)
	}
	t.readDetail(row, &e, readLatency)
	t.readDetail(row, &e, readVerdict)
	return t.add(&e)
}

var minutesOnly = regexp.MustCompile(`(^|[ T])\d\d?:\d\d($|[^:\d])`)

// entryOf reads the cells without which a row is no call.
func (t *tableLog) entryOf(row *table.Row, statusText string) (e entry, err error) {
	e.line = row.Place.Line
	e.origin = originOf(row)
	e.at, err = row.Time(when)
	if err != nil {
		return e, err
	}
	if text := row.Text(when); e.at.Second() == 0 && strings.Count(text, ":") < 2 && minutesOnly.MatchString(text) {
		return e, row.Errorf(when,
			"%s has no seconds, without which no window can be found; save the times in full", words.Quote(text))
	}
	code, isStatus := parseStatus(statusText)
	if !isStatus {
		return e, row.Errorf(status, "%s is no HTTP status", words.Quote(statusText))
	}
	e.status = code
	e.sender.Who.Name = row.Text(identity)
	if token, isToken := tokenIn(e.sender.Who.Name); isToken {
		e.sender.Who = fabric.ReadToken(token).Identity
	}
	e.method = strings.ToUpper(row.Text(method))
	e.url = row.Text(address)
	if verb, rest, ok := strings.Cut(e.url, " "); ok && slices.Contains(methods, verb) {
		e.method, e.url = verb, rest
	}
	if !strings.Contains(e.url, "/") {
		e.op = cmp.Or(t.Catalog.Named(e.url), t.Catalog.Named(row.Text(operationName)))
		if e.op == nil {
			return e, row.Errorf(address, "the cell holds no URL")
		}
	}
	t.isPrecise = t.isPrecise || e.at.Nanosecond() != 0
	return e, nil
}

// tokenIn reports whether a log names an identity by its token, which must not be shown.
func tokenIn(name string) (string, bool) {
	const longestName = 100
	if scheme, token, ok := strings.Cut(name, " "); ok && strings.EqualFold(scheme, "Bearer") {
		return token, true
	}
	return name, strings.HasPrefix(name, "eyJ") || len(name) > longestName
}

// readDetail reads cells that a call can do without.
func (t *tableLog) readDetail(row *table.Row, e *entry, read func(*table.Row, *exchange) error) {
	if err := read(row, &e.exchange); err != nil && !t.isElsewhere(e.url) {
		t.loseCell(err)
	}
}

func (t *tableLog) add(e *entry) error {
	if err := t.findOperation(e); err != nil {
		t.lose(err)
		return t.log.stopped
	}
	return t.take(e.line, &e.exchange)
}

// reject reports a row that could not be read.
func (t *tableLog) reject(row *table.Row, fault error) error {
	const statusDigits = 3
	_, isAmbiguous := errors.AsType[table.Ambiguous](fault)
	lacksCells := len(row.Text(status)) < statusDigits || row.Text(when) == "" || row.Text(address) == ""
	switch {
	case !t.mayBeCall(row):
		t.skip(fault)
	case isAmbiguous:
		return fault // a flag settles it, and every other row is likely to need that too
	case lacksCells:
		t.short = fault
	default:
		t.lose(fault)
	}
	return t.log.stopped
}

var timeLike = regexp.MustCompile(`^\d[\d\WTZ]*$`)

// mayBeCall tells a damaged call to Fabric from one to another service, and from other output.
func (t *tableLog) mayBeCall(row *table.Row) bool {
	for f := range callLog.Names {
		if text := row.Text(table.Field(f)); apiPath.MatchString(text) && !t.isElsewhere(text) {
			return true
		}
	}
	if row.Err == nil && t.isElsewhere(row.Text(address)) {
		return false
	}
	// Other output may have a time or a status too, but seldom two of the marks of a call.
	_, timeErr := row.Time(when)
	_, hasStatus := parseStatus(row.Text(status))
	hasTime := timeErr == nil || timeLike.MatchString(row.Text(when))
	hasTarget := row.Has(address) || t.Catalog.Named(row.Text(operationName)) != nil
	return hasTime && hasStatus || hasTarget && (hasTime || hasStatus)
}

// lacksSeconds reports whether calls that were refused have times too coarse to show their windows.
func lacksSeconds(calls []Call) bool {
	const enough = 20
	isRefused := func(c Call) bool { return c.Refused() }
	if len(calls) < enough || calls[0].Sent == calls[len(calls)-1].Sent || !slices.ContainsFunc(calls, isRefused) {
		return false
	}
	isAllIn := func(unit time.Duration) bool {
		return !slices.ContainsFunc(calls, func(c Call) bool { return c.Sent%unit != 0 })
	}
	return isAllIn(time.Minute) || isAllIn(24*time.Hour/100_000) && !isAllIn(time.Second)
}
