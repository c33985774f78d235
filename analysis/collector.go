package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"tensile/fabric"
	"tensile/internal/agenda"
	"tensile/model/quota"
	"tensile/trace"
)

// A Collector is the Sink that makes the Metrics of a run.
type Collector struct {
	replay  *quotaReplay
	traffic Traffic
	senders []*senderCells // by index
	oneLane bool

	nextSeq uint64
	early   agenda.Queue[*trace.Attempt] // by Seq from nextSeq; a gap is nil
	spare   agenda.Queue[*trace.Attempt] // that early has held

	refusedByCode, errorsByCause map[string]int
	failedByCause                map[string]int
	lag                          Histogram
	checks                       checkTally
	longestQueue                 time.Duration

	responses   responses
	delays      *delayWatch // nil unless delays must be told from response times
	hasCapacity bool        // by the plan
}

type senderCells struct {
	*trace.Sender
	lane  int
	cells []*cell

	began       time.Duration // when its first request was ready to go
	failure     *Failure      // the earliest
	lastRefused time.Duration
	lastPoll    Poll
}

// A cell is one sender's traffic on one operation.
type cell struct {
	sender  *senderCells
	op      *fabric.Operation
	passage passage
	tally   Tally
	finish  time.Duration
	times   *operationTimes
}

// NewCollector returns a collector that judges by the given rules. Senders that are not listed may
// still appear.
func NewCollector(rules quota.Rules, senders []*trace.Sender) *Collector {
	c := &Collector{
		replay:        newQuotaReplay(rules),
		traffic:       Traffic{Width: Seconds(widths[0])},
		refusedByCode: map[string]int{},
		errorsByCause: map[string]int{},
		failedByCause: map[string]int{},
		responses:     newResponses(),
	}
	flows := map[string]bool{}
	for _, sender := range senders {
		flows[sender.Flow] = true
	}
	c.oneLane = len(flows) > MaxLanes
	for _, sender := range senders {
		c.enrol(sender)
	}
	return c
}

func (c *Collector) enrol(sender *trace.Sender) {
	lane := Lane{Name: sender.Flow, Background: sender.Background}
	if c.oneLane {
		lane.Name = map[bool]string{false: "all flows", true: "background"}[sender.Background]
	}
	i := slices.IndexFunc(c.traffic.Lanes, func(l Lane) bool { return l.Name == lane.Name })
	if i < 0 {
		i = len(c.traffic.Lanes)
		c.traffic.Lanes = append(c.traffic.Lanes, lane)
	}
	c.senders = append(c.senders, make([]*senderCells, max(sender.Index+1-len(c.senders), 0))...)
	c.senders[sender.Index] = &senderCells{Sender: sender, lane: i}
}

// cell returns that of a's sender and of op, with the passage that a goes through.
func (c *Collector) cell(a *trace.Attempt, op *fabric.Operation) *cell {
	sender := a.Sender
	if sender.Index >= len(c.senders) || c.senders[sender.Index] == nil {
		c.enrol(sender)
	}
	s := c.senders[sender.Index]
	for _, known := range s.cells {
		if known.op != op {
			continue
		}
		if known.passage.byResource {
			known.passage = c.replay.passage(sender.Who, op, a.Resources)
		}
		return known
	}
	if len(s.cells) == 0 {
		s.began = max(a.Due-a.Held, 0)
	}
	s.cells = append(s.cells, &cell{
		sender:  s,
		op:      op,
		passage: c.replay.passage(sender.Who, op, a.Resources),
		times:   c.responses.operation(op.Name),
	})
	return s.cells[len(s.cells)-1]
}

// Add takes an attempt. Attempts finish in another order than they were sent, and quotas are spent
// in the order of sending, so one that comes early waits for those before it.
func (c *Collector) Add(a *trace.Attempt) {
	const mostEarly = 1 << 20 // past this, the attempt that is waited for is taken as lost
	if a.Seq == c.nextSeq && c.early.Len() == 0 {
		c.nextSeq++
		c.count(a)
		return
	}
	if a.Seq >= c.nextSeq+mostEarly {
		c.drain()
		c.nextSeq = a.Seq
	}
	if a.Seq < c.nextSeq {
		c.count(a)
		return
	}
	if a.Seq == c.nextSeq && c.early.Len() > 0 {
		c.count(a)
		c.takeFirst() // its own gap
	} else {
		c.keep(a)
	}
	for c.early.Len() > 0 && *c.early.At(0) != nil {
		c.takeFirst()
	}
}

// keep puts a copy of an attempt in its place among the early ones.
func (c *Collector) keep(a *trace.Attempt) {
	if c.spare.Len() == 0 {
		c.spare.Push(new(trace.Attempt))
	}
	kept := c.spare.Pop()
	*kept = *a
	kept.HTTP = nil
	if a.Status == 0 && a.HTTP != nil {
		kept.HTTP = new(*a.HTTP)
	}
	place := int(a.Seq - c.nextSeq)
	for c.early.Len() <= place {
		c.early.Push(nil)
	}
	*c.early.At(place) = kept
}

// takeFirst counts the attempt at nextSeq, unless it is missing, and goes on to the next.
func (c *Collector) takeFirst() {
	if a := *c.early.At(0); a != nil {
		c.count(a)
		c.spare.Push(a)
	}
	c.early.Drop()
	c.nextSeq++
}

func (c *Collector) drain() {
	for c.early.Len() > 0 {
		c.takeFirst()
	}
}

func (c *Collector) count(a *trace.Attempt) {
	if c.delays != nil && !a.Sender.Background && c.delays.isDelayed(a) {
		a = new(*a) // other sinks get the attempt as it came
		a.Delayed = true
	}
	cell := c.cell(a, a.Op)
	cell.tally.count(a)
	cell.finish = max(cell.finish, a.Finished())
	sender := cell.sender
	if until := c.replay.observe(a, &cell.passage); until > 0 {
		c.traffic.Lanes[sender.lane].Blocked.block(a.Sent, until)
	}
	if a.Role == trace.Poll && a.State > fabric.Running {
		c.cell(a, a.Origin).passage.release()
	}
	c.plot(a, sender.lane)
	if a.Sender.Background {
		return
	}
	c.responses.add(a, cell.times)
	if a.Sent != a.Due {
		c.lag.Add(a.Sent - a.Due)
	}
	switch {
	case a.Refused():
		c.refusedByCode[a.Code]++
		sender.lastRefused = a.Sent
	case !a.Accepted():
		c.errorsByCause[errorCause(a)]++
	}
	if a.Role == trace.Poll && a.Origin != nil {
		sender.lastPoll = Poll{At: Seconds(a.Sent), Operation: a.Origin.Name}
	}
	c.checks.count(a)
	if a.End.Failed() {
		c.failedByCause[a.End.String()]++
		sender.fail(a)
	}
}

func errorCause(a *trace.Attempt) string {
	switch {
	case a.Status == 0 && a.HTTP != nil && a.HTTP.Error != "":
		return a.HTTP.Error
	case a.Status == 0:
		return "no response"
	case a.Flaw != fabric.Flawless:
		return strings.TrimSpace(fmt.Sprint(a.Status, " ", a.Flaw, " ", a.Code))
	case a.Code != "":
		return strconv.Itoa(a.Status) + " " + a.Code
	}
	return strconv.Itoa(a.Status)
}

func (c *Collector) plot(a *trace.Attempt, lane int) {
	bin := c.traffic.bin(lane, a.Sent)
	switch {
	case a.Accepted():
		bin.Accepted++
	case a.Throttle == fabric.Capacity || a.Throttle == fabric.Spark:
		bin.Overloaded++
	case a.Refused():
		bin.Refused++
	default:
		bin.Errors++
	}
	if !a.Refused() {
		bin.Latency += float64(a.Latency) * 1e-9
		bin.MaxLatency = max(bin.MaxLatency, Seconds(a.Latency))
	}
	bin.MaxBackoff = max(bin.MaxBackoff, Seconds(a.Backoff))
	bin.MaxHeld = max(bin.MaxHeld, Seconds(a.Held))
	if a.End == trace.Succeeded {
		c.traffic.bin(lane, a.Finished()).Done++
	}
	if a.Queued > 0 {
		taken := a.Due - a.Held
		c.traffic.bin(lane, max(taken-a.Queued, 0)).Backlog++
		c.traffic.bin(lane, max(taken, 0)).Backlog--
		c.longestQueue = max(c.longestQueue, a.Queued)
	}
}

// Close returns the figures. The outcome may lack copies, and survey may be zero, where the run did
// not come from a plan or did not live to see its end.
func (c *Collector) Close(outcome trace.Outcome, survey LowerBound) *Metrics {
	c.drain()
	f := &Metrics{
		Floor:         survey.Floor,
		FloorLimit:    survey.FloorLimit,
		RefusedByCode: c.refusedByCode,
		ErrorsByCause: c.errorsByCause,
		FailedByCause: c.failedByCause,
		Lost:          Seconds(c.replay.lost.total),
		LongestQueue:  Seconds(c.longestQueue),
		Lag:           c.lag.Quantiles(),
		Checks:        c.checks.close(),
		Agreement:     c.replay.agreement,
		Traffic:       &c.traffic,
		Copies:        []Copy{},
		hasCapacity:   c.hasCapacity,
	}
	if c.delays != nil {
		f.DelayEvidence = new(c.delays.DelayEvidence)
	}
	if outcome.Stopped != nil {
		f.Stopped = outcome.Stopped.Error()
	}
	var flows, identities, operations parts
	allWork := 0
	for _, s := range c.senders {
		if s == nil {
			continue
		}
		own := s.total(&operations)
		var end trace.Copy
		if s.Index < len(outcome.Copies) {
			end = outcome.Copies[s.Index]
		}
		own.Finish = max(own.Finish, Seconds(end.Finished))
		own.Calls.Failed += end.Abandoned
		flows.add(s.Flow, &own).Background = s.Background
		identities.add(s.Who.Name, &own)
		if !s.Background {
			planned := survey.planned(s.Index, &own, end)
			work := survey.work(s.Index, planned, end)
			f.Planned += planned
			allWork += work
			f.addCopy(s, &own, end, work)
		}
	}
	f.Flows = flows.list
	f.Identities = identities.list
	f.Operations = operations.list
	slices.SortStableFunc(f.Operations, func(a, b Part) int { return cmp.Compare(b.Calls.Sent, a.Calls.Sent) })
	c.responses.close(f)
	f.CompletedPercent = completed(f.Succeeded, allWork, f.CutShort())
	f.Limits, c.traffic.Quotas = c.replay.close()
	if len(f.Limits) > 0 && f.Limits[0].Refused > 0 {
		f.BindingLimit = &f.Limits[0].Name
	}
	Align(f.Traffic)
	return f
}

// total adds up a sender's cells, and adds each to its operation.
func (s *senderCells) total(operations *parts) Part {
	var own Part
	for _, cell := range s.cells {
		operations.add(cell.op.Name, &Part{Tally: cell.tally, Finish: Seconds(cell.finish)})
		own.add(&cell.tally)
		own.Finish = max(own.Finish, Seconds(cell.finish))
	}
	return own
}

func (f *Metrics) addCopy(sender *senderCells, own *Part, end trace.Copy, work int) {
	f.add(&own.Tally)
	f.Finish = max(f.Finish, own.Finish)
	f.Stopped = cmp.Or(f.Stopped, end.CutShort.String())
	if end.Abandoned > 0 {
		f.FailedByCause[trace.OutOfTime.String()] += end.Abandoned
	}
	f.Copies = append(f.Copies, Copy{
		Flow:             sender.Flow,
		Copy:             sender.Copy,
		Identity:         sender.Who.Name,
		Finish:           own.Finish,
		CompletedPercent: completed(own.Succeeded, work, end.CutShort != trace.NotHalted),
		Stopped:          end.CutShort,
		Calls:            own.Calls,
		Began:            Seconds(sender.began),
		LastRefused:      Seconds(sender.lastRefused),
		LastPoll:         sender.lastPoll,
		LongestWait:      sender.longestWait(),
		FirstFailure:     sender.failure,
	})
}

func completed(succeeded, planned int, cutShort bool) float64 {
	const nearlyAll = 99.999
	switch {
	case planned == 0 && !cutShort:
		return 100
	case succeeded < planned:
		return min(Percent(succeeded, planned), nearlyAll)
	}
	return Percent(succeeded, planned)
}

// parts adds up parts by name, in the order in which the names first come.
type parts struct {
	list  []Part
	index map[string]int
}

func (p *parts) add(name string, part *Part) *Part {
	i, known := p.index[name]
	if !known {
		if p.index == nil {
			p.index = map[string]int{}
		}
		i = len(p.list)
		p.index[name] = len(p.list)
		p.list = append(p.list, Part{Name: name})
	}
	p.list[i].add(&part.Tally)
	p.list[i].Finish = max(p.list[i].Finish, part.Finish)
	return &p.list[i]
}

// Commonest lists the keys of counts, the largest count first.
func Commonest(counts map[string]int) []string {
	return slices.SortedFunc(maps.Keys(counts),
		func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
}
