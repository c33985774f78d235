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

// A gauge follows one meter.
type gauge struct {
	*quota.Meter // nil where no limit is known
	limit        *limitGauges
	window       Span
	windows      Spans
	peak         int
	refused      int
	full         time.Duration
	overtaken    []time.Duration // when each refusal that the open window has not explained came back
}

// limitGauges are the gauges of all the identities that have one limit.
type limitGauges struct {
	name     string
	limit    *fabric.Limit
	gauges   []*gauge
	lost     union
	missed   int
	surprise *Miss
}

// A union measures the time that overlapping stretches cover, given roughly in order.
type union struct {
	total, until time.Duration
}

func (u *union) add(start, end time.Duration) {
	if end > u.until {
		u.total, u.until = u.total+end-max(start, u.until), end
	}
}

// A passage is what stands between one identity and one operation.
type passage struct {
	*quota.Gate
	gauges     []*gauge // the bucket's, then the endpoint's
	byResource bool     // it holds only for the calls that are about the same resources
}

func newQuotaReplay(rules quota.Rules) *quotaReplay {
	return &quotaReplay{accounts: quota.NewLedger(rules).Accounts(), gauges: map[*quota.Meter]*gauge{}}
}

func (r *quotaReplay) passage(who fabric.Identity, op *fabric.Operation, resources fabric.Resources) passage {
	account := r.accounts.Of(who)
	p := passage{Gate: account.GateAt(op, resources), byResource: account.CountsByResource(op)}
	for _, meter := range slices.Concat(p.Bucket, p.Endpoint) {
		if r.gauges[meter] == nil {
			limit := r.limit(meter.Name, &meter.Limit)
			r.gauges[meter] = &gauge{Meter: meter, limit: limit}
			limit.gauges = append(limit.gauges, r.gauges[meter])
		}
		p.gauges = append(p.gauges, r.gauges[meter])
	}
	return p
}

func (r *quotaReplay) limit(name string, limit *fabric.Limit) *limitGauges {
	for _, known := range r.limits {
		if known.name == name && (known.limit == limit || known.limit != nil && limit != nil && *known.limit == *limit) {
			return known
		}
	}
	r.limits = append(r.limits, &limitGauges{name: name, limit: limit})
	return r.limits[len(r.limits)-1]
}

// unmetered returns the gauge of a limit that has no figure.
func (r *quotaReplay) unmetered(name string) *gauge {
	limit := r.limit(name, nil)
	if limit.gauges == nil {
		limit.gauges = []*gauge{{limit: limit}}
	}
	return limit.gauges[0]
}

// observe takes the next attempt. If it was refused, it returns until when its sender is shut out.
func (r *quotaReplay) observe(a *trace.Attempt, p *passage) (blockedUntil time.Duration) {
	if a.Status == http.StatusUnauthorized || a.Code == fabric.CodeTokenExpired {
		return 0 // it belongs to no identity, so it spends nobody's quota
	}
	foreseen := p.Bucket.Refuser(a.Sent)
	if foreseen == nil {
		foreseen = p.Endpoint.Refuser(a.Sent)
	}
	var blamed *gauge
	switch isForQuota := a.Status >= http.StatusBadRequest && (a.Throttle == fabric.Quota || a.Throttle == fabric.Unexplained); {
	case !isForQuota:
		// A task may end long before a poll shows it, so its place counts as taken for too long.
		if foreseen != nil && (foreseen.Kind == fabric.Windowed || a.Op.Task == fabric.NoTask) {
			r.agreement.FalseAlarms++
		}
		r.spend(a, p.gauges)
		if !a.Refused() {
			return 0
		}
		blamed = r.unmetered(cmp.Or(map[fabric.Throttle]string{fabric.Capacity: CapacityLimit, fabric.Spark: SparkLimit}[a.Throttle], a.Origin.Name))
	case foreseen != nil:
		r.agreement.Caught++
		blamed = p.gauges[slices.IndexFunc(p.gauges, func(g *gauge) bool { return g.Meter == foreseen })]
		r.passBucket(a, p, blamed)
	default:
		blamed = r.miss(a, p)
		r.passBucket(a, p, blamed)
	}
	return r.blame(a, blamed)
}

// passBucket charges the bucket for a call that its endpoint refused.
func (r *quotaReplay) passBucket(a *trace.Attempt, p *passage, blamed *gauge) {
	if bucket := p.gauges[:len(p.Bucket)]; !slices.Contains(bucket, blamed) {
		r.spend(a, bucket)
	}
}

func (r *quotaReplay) spend(a *trace.Attempt, gauges []*gauge) {
	for _, g := range gauges {
		if g.Kind == fabric.Concurrent && a.State == fabric.Running && a.Role == trace.First {
			g.Hold(1)
			continue
		}
		g.Spend(a.Sent, a.Finished())
		if g.sync(); g.Kind == fabric.Windowed && g.window.Used == g.Calls {
			g.full += g.window.End.Duration() - a.Sent
			r.reclassifyReordered(g, a.Sent)
		}
	}
}

// reclassifyReordered takes back the misses that were still in flight when their window filled. Calls that leave
// together reach the service in another order, and the model was right about how many would pass.
func (r *quotaReplay) reclassifyReordered(g *gauge, filled time.Duration) {
	for _, cameBack := range g.overtaken {
		if cameBack > filled {
			r.agreement.Missed--
			r.agreement.Caught++
			if g.limit.missed--; g.limit.missed == 0 {
				g.limit.surprise = nil
			}
		}
	}
	g.overtaken = g.overtaken[:0]
}

// release frees the places that a task held, once a poll has shown that it is over.
func (p *passage) release() {
	for _, g := range p.gauges {
		if g.Kind == fabric.Concurrent {
			g.Hold(-1)
		}
	}
}

// miss counts a refusal that no limit explains, and returns the likeliest: the fullest of those whose
// window ends when the refusal says.
func (r *quotaReplay) miss(a *trace.Attempt, p *passage) *gauge {
	const slack = 2 * time.Second
	r.agreement.Missed++
	var likeliest *gauge
	fullest := -1.0
	for _, g := range p.gauges {
		g.Open(a.Sent)
		g.sync()
		fits := (g.window.End.Duration() - a.Sent - a.Wait).Abs() <= slack+a.Latency
		if a.Wait == 0 {
			fits = (g.Kind == fabric.Concurrent) == (a.Throttle == fabric.Unexplained)
		}
		if share := float64(g.window.Used) / float64(g.Calls); fits && share >= fullest {
			likeliest, fullest = g, share
		}
	}
	if likeliest == nil {
		likeliest = r.unmetered(a.Op.LimitName())
	} else if likeliest.Kind == fabric.Windowed {
		likeliest.overtaken = append(likeliest.overtaken, a.Finished())
	}
	if likeliest.limit.missed++; likeliest.limit.surprise == nil {
		likeliest.limit.surprise = &Miss{Seconds(a.Sent), likeliest.window.Used}
	}
	return likeliest
}

func (r *quotaReplay) blame(a *trace.Attempt, g *gauge) (blockedUntil time.Duration) {
	blockedUntil = a.Finished() + cmp.Or(a.Wait, a.Backoff)
	if g.Meter != nil && g.Kind == fabric.Windowed {
		g.sync()
		g.window.Refused++
		blockedUntil = g.window.End.Duration()
	}
	if !a.Sender.Background {
		g.refused++
		if a.Backoff > 0 {
			g.limit.lost.add(a.Sent, a.Finished()+a.Backoff)
			r.lost.add(a.Sent, a.Finished()+a.Backoff)
		}
	}
	return blockedUntil
}

// sync copies the meter's window, and files the one before it.
func (g *gauge) sync() {
	if g.Kind != fabric.Windowed {
		return
	}
	used, ends := g.Window()
	if Seconds(ends) != g.window.End {
		g.file()
		g.window, g.overtaken = Span{Start: Seconds(max(ends-g.Per, 0)), End: Seconds(ends)}, g.overtaken[:0]
	}
	g.window.Used = used
}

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
		return cmp.Or(cmp.Compare(b.Lost, a.Lost), cmp.Compare(b.Refused, a.Refused), cmp.Compare(b.PeakPercent, a.PeakPercent))
	})
	return uses, r.nearWindows(uses)
}

func (l *limitGauges) close() LimitUse {
	use := LimitUse{Name: l.name, Limit: l.limit, Owners: len(l.gauges), Lost: Seconds(l.lost.total), Surprise: l.surprise}
	for _, g := range l.gauges {
		g.file()
		use.Refused, use.Full = use.Refused+g.refused, max(use.Full, Seconds(g.full))
	}
	slices.SortStableFunc(l.gauges, func(a, b *gauge) int { return cmp.Or(cmp.Compare(b.peak, a.peak), cmp.Compare(b.refused, a.refused)) })
	if busiest := l.gauges[0]; l.limit != nil {
		use.Provenance, use.Busiest, use.Peak, use.PeakPercent = l.limit.Provenance, busiest.Owner, busiest.peak, Percent(busiest.peak, l.limit.Calls)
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
			if len(g.windows) > 0 && len(windows) < mostPanels && (g.refused > 0 || Percent(g.peak, g.Calls) >= threshold) {
				windows = append(windows, Window{use.Name, g.Limit, g.Owner, len(gauges), g.windows})
			}
		}
	}
	return windows
}
