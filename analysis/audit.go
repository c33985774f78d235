package analysis

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"time"

	"tensile/analysis/infer"
	"tensile/fabric"
	"tensile/model/quota"
	"tensile/trace"
)

// A quotaReplay feeds calls through the quota rules in the order and at the times they were sent. A
// limit is spent by the calls that really passed it, not by the model's own verdicts, so one wrong
// guess does not spoil the next. It also names the limit behind each refusal, which Fabric does not.
type quotaReplay struct {
	accounts  quota.Accounts
	gauges    map[*quota.Meter]*gauge
	limits    []*limitGauges
	agreement infer.Backtest
	lost      union
}

// A gauge records the windows and the refusals of one meter.
type gauge struct {
	*quota.Meter // nil where no limit is known
	level        quota.Level
	limit        *limitGauges
	window       Span  // the latest
	windows      Spans // those before it
	peak         int   // calls in the fullest window
	refused      int
	full         time.Duration   // for how long its windows were used up
	missedAt     []time.Duration // when each unforeseen refusal of the latest window came back
}

// limitGauges are the gauges of all the identities that have one limit.
type limitGauges struct {
	name     string
	limit    *fabric.Limit
	gauges   []*gauge
	lost     union
	refusals period // from the first that was sent to the last
	missed   int    // refusals that the model did not foresee
	surprise *Miss  // the first of them
}

// A period is the least span of time that holds some moments.
type period struct {
	first, last time.Duration
	isSet       bool
}

func (p *period) add(at time.Duration) {
	if !p.isSet {
		*p = period{first: at, isSet: true}
	}
	p.first = min(p.first, at)
	p.last = max(p.last, at)
}

// A union measures the time that overlapping stretches cover, given roughly in order.
type union struct {
	total, until time.Duration
}

func (u *union) add(start, end time.Duration) {
	if end > u.until {
		u.total += end - max(start, u.until)
		u.until = end
	}
}

// A passage is the gate between one identity and one operation, with a gauge on each of its meters.
type passage struct {
	*quota.Gate
	gauges     []*gauge
	byResource bool // it holds only for the calls that are about the same resources
}

func newQuotaReplay(rules quota.Rules) *quotaReplay {
	return &quotaReplay{accounts: quota.NewLedger(rules).Accounts(), gauges: map[*quota.Meter]*gauge{}}
}

func (r *quotaReplay) passage(who fabric.Identity, op *fabric.Operation, resources fabric.Resources) passage {
	account := r.accounts.Of(who)
	p := passage{Gate: account.GateAt(op, resources), byResource: account.CountsByResource(op)}
	for level := range quota.Passed {
		for _, meter := range p.At(level) {
			p.gauges = append(p.gauges, r.gauge(meter, level))
		}
	}
	return p
}

// gauge returns the gauge of a meter, and makes it on first use.
func (r *quotaReplay) gauge(meter *quota.Meter, level quota.Level) *gauge {
	g := r.gauges[meter]
	if g == nil {
		g = &gauge{Meter: meter, level: level, limit: r.limit(meter.Name, &meter.Limit)}
		g.limit.gauges = append(g.limit.gauges, g)
		r.gauges[meter] = g
	}
	return g
}

// limit returns the gauges of a limit, which is nil if its figure is not known.
func (r *quotaReplay) limit(name string, limit *fabric.Limit) *limitGauges {
	for _, known := range r.limits {
		if known.name == name && isSameLimit(known.limit, limit) {
			return known
		}
	}
	added := &limitGauges{name: name, limit: limit}
	r.limits = append(r.limits, added)
	return added
}

func isSameLimit(a, b *fabric.Limit) bool {
	if a == nil || b == nil {
		return a == b
	}
	return *a == *b
}

// unmetered returns the gauge of a limit that has no figure. Such a limit is taken to be an endpoint's.
func (r *quotaReplay) unmetered(name string) *gauge {
	limit := r.limit(name, nil)
	if limit.gauges == nil {
		limit.gauges = []*gauge{{level: quota.AtEndpoint, limit: limit}}
	}
	return limit.gauges[0]
}

// observe takes the next attempt. If it was refused, it returns until when its sender is shut out.
func (r *quotaReplay) observe(a *trace.Attempt, p *passage) (blockedUntil time.Duration) {
	if a.Status == http.StatusUnauthorized || a.Code == fabric.CodeTokenExpired {
		return 0 // it belongs to no identity, so it spends nobody's quota
	}
	foreseen, _ := p.Refuser(a.Sent)
	if isRefusedForQuota(a) {
		var blamed *gauge
		if foreseen != nil {
			r.agreement.Caught++
			blamed = r.gauges[foreseen]
		} else {
			blamed = r.miss(a, p)
		}
		r.charge(a, p, blamed.level)
		return r.blame(a, blamed)
	}

	// A task may end long before a poll shows it, so the replay holds its place in a concurrency limit
	// for too long. That is no fault of the model's.
	if foreseen != nil && (foreseen.Kind == fabric.Windowed || a.Op.Task == fabric.NoTask) {
		r.agreement.FalseAlarms++
	}
	r.charge(a, p, quota.Passed)
	if !a.Refused() {
		return 0
	}
	return r.blame(a, r.unmetered(otherRefuser(a)))
}

func isRefusedForQuota(a *trace.Attempt) bool {
	return a.Status >= http.StatusBadRequest && (a.Throttle == fabric.Quota || a.Throttle == fabric.Unexplained)
}

// otherRefuser names what refused an attempt that passed its own quotas.
func otherRefuser(a *trace.Attempt) string {
	switch a.Throttle {
	case fabric.Capacity:
		return CapacityLimit
	case fabric.Spark:
		return SparkLimit
	default:
		return a.Origin.Name // a poll showed that the task itself was throttled
	}
}

// charge spends the limits that count an attempt which stopped at the given level.
func (r *quotaReplay) charge(a *trace.Attempt, p *passage, stopped quota.Level) {
	for _, g := range p.gauges {
		if g.level.Counts(stopped) {
			r.spend(a, g)
		}
	}
}

func (r *quotaReplay) spend(a *trace.Attempt, g *gauge) {
	startsTask := a.State == fabric.Running && a.Role == trace.First
	if g.Kind == fabric.Concurrent && startsTask {
		g.Hold(1) // until release
		return
	}
	g.Spend(a.Sent, a.Finished())
	g.sync()
	if g.Kind == fabric.Windowed && g.window.Used == g.Calls {
		g.full += g.window.End.Duration() - a.Sent
		r.reclassifyReordered(g, a.Sent)
	}
}

// reclassifyReordered counts as caught the missed refusals that were still in flight when their window
// filled. Calls that leave together can reach the service in another order. The model was then right
// about how many would pass, and wrong only about which.
func (r *quotaReplay) reclassifyReordered(g *gauge, filled time.Duration) {
	for _, cameBack := range g.missedAt {
		if cameBack <= filled {
			continue
		}
		r.agreement.Missed--
		r.agreement.Caught++
		g.limit.missed--
		if g.limit.missed == 0 {
			g.limit.surprise = nil
		}
	}
	g.missedAt = g.missedAt[:0]
}

// release frees the places that a task held, once a poll has shown that it is over.
func (p *passage) release() {
	for _, g := range p.gauges {
		if g.Kind == fabric.Concurrent {
			g.Hold(-1)
		}
	}
}

// miss counts a refusal that the model did not foresee, and returns the gauge to blame for it.
func (r *quotaReplay) miss(a *trace.Attempt, p *passage) *gauge {
	r.agreement.Missed++
	g := p.likeliestRefuser(a)
	if g == nil {
		g = r.unmetered(a.Op.LimitName())
	} else if g.Kind == fabric.Windowed {
		g.missedAt = append(g.missedAt, a.Finished())
	}
	g.limit.missed++
	if g.limit.surprise == nil {
		g.limit.surprise = &Miss{At: Seconds(a.Sent), Used: g.window.Used}
	}
	return g
}

// likeliestRefuser returns the fullest of the gauges that could have given a refusal, or nil. It opens
// their windows, as the refused call would have.
func (p *passage) likeliestRefuser(a *trace.Attempt) *gauge {
	var likeliest *gauge
	fullest := -1.0
	for _, g := range p.gauges {
		g.Open(a.Sent)
		g.sync()
		share := float64(g.window.Used) / float64(g.Calls)
		if g.couldGive(a) && share >= fullest {
			likeliest, fullest = g, share
		}
	}
	return likeliest
}

// couldGive reports whether the gauge's window ends when a refusal says. Of one that names no wait, it
// reports whether it is of the kind that the gauge's limit gives.
func (g *gauge) couldGive(refusal *trace.Attempt) bool {
	const slack = 2 * time.Second
	if refusal.Wait == 0 {
		return (g.Kind == fabric.Concurrent) == (refusal.Throttle == fabric.Unexplained)
	}
	deadline := refusal.Sent + refusal.Wait
	return (g.window.End.Duration() - deadline).Abs() <= slack+refusal.Latency
}

// blame counts a refusal against a gauge, and returns until when its sender is shut out.
func (r *quotaReplay) blame(a *trace.Attempt, g *gauge) (blockedUntil time.Duration) {
	blockedUntil = a.Finished() + cmp.Or(a.Wait, a.Backoff)
	if g.Meter != nil && g.Kind == fabric.Windowed {
		g.sync()
		g.window.Refused++
		blockedUntil = g.window.End.Duration()
	}
	if !a.Sender.Background {
		g.refused++
		g.limit.refusals.add(a.Sent)
		if a.Backoff > 0 {
			g.limit.lost.add(a.Sent, a.Finished()+a.Backoff)
			r.lost.add(a.Sent, a.Finished()+a.Backoff)
		}
	}
	return blockedUntil
}

// sync brings the gauge up to date with its meter. If that has opened a new window, it files the old one.
func (g *gauge) sync() {
	if g.Kind != fabric.Windowed {
		return
	}
	used, ends := g.Window()
	if Seconds(ends) != g.window.End {
		g.file()
		g.window = Span{Start: Seconds(max(ends-g.Per, 0)), End: Seconds(ends)}
		g.missedAt = g.missedAt[:0]
	}
	g.window.Used = used
}

// file adds the latest window, if there is one, to those that are over.
func (g *gauge) file() {
	if g.window.End > 0 {
		g.windows.add(g.window)
		g.peak = max(g.peak, g.window.Used)
	}
}

// close returns the use of every limit that was touched, the most costly first, and the windows of
// those that came near.
func (r *quotaReplay) close() ([]LimitUse, []Window) {
	uses := []LimitUse{}
	for _, limit := range r.limits {
		if use := limit.close(); use.Peak > 0 || use.Refused > 0 {
			uses = append(uses, use)
		}
	}
	slices.SortStableFunc(uses, func(a, b LimitUse) int {
		return cmp.Or(
			cmp.Compare(b.Lost, a.Lost),
			cmp.Compare(b.Refused, a.Refused),
			cmp.Compare(b.PeakPercent, a.PeakPercent),
		)
	})
	return uses, r.nearWindows(uses)
}

// close sums up the use of the limit, and leaves its gauges with the busiest first.
func (l *limitGauges) close() LimitUse {
	use := LimitUse{
		Name:     l.name,
		Limit:    l.limit,
		Owners:   len(l.gauges),
		Lost:     Seconds(l.lost.total),
		First:    Seconds(l.refusals.first),
		Last:     Seconds(l.refusals.last),
		Surprise: l.surprise,
	}
	for _, g := range l.gauges {
		g.file()
		use.Refused += g.refused
		use.Full = max(use.Full, Seconds(g.full))
	}
	slices.SortStableFunc(l.gauges, func(a, b *gauge) int {
		return cmp.Or(cmp.Compare(b.peak, a.peak), cmp.Compare(b.refused, a.refused))
	})
	if l.limit != nil {
		busiest := l.gauges[0]
		use.Provenance = l.limit.Provenance
		use.Busiest = busiest.Owner
		use.Peak = busiest.peak
		use.PeakPercent = Percent(busiest.peak, l.limit.Calls)
	}
	return use
}

// nearPercent is the use from which a limit counts as having come near.
const nearPercent = 50

// nearWindows takes the two busiest identities of each limit that came near, or else of the nearest.
func (r *quotaReplay) nearWindows(uses []LimitUse) []Window {
	const mostIdentities, mostPanels = 2, 24
	threshold := 0.0
	for _, use := range uses {
		threshold = math.Min(max(threshold, use.PeakPercent), nearPercent)
	}
	var windows []Window
	for _, use := range uses {
		gauges := r.limit(use.Name, use.Limit).gauges
		for _, g := range gauges[:min(len(gauges), mostIdentities)] {
			if len(g.windows) == 0 || len(windows) == mostPanels {
				continue
			}
			if g.refused > 0 || Percent(g.peak, g.Calls) >= threshold {
				windows = append(windows, Window{
					Name:   use.Name,
					Limit:  g.Limit,
					Owner:  g.Owner,
					Owners: len(gauges),
					Spans:  g.windows,
				})
			}
		}
	}
	return windows
}
