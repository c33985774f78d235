package analysis

import (
	"fmt"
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
