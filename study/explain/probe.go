package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"tensile/attack/engine"
	"tensile/attack/live"
	"tensile/fabric"
	"tensile/model"
	"tensile/study"
	"tensile/study/target"
	"tensile/trace"
	"tensile/trace/recording"
)

// ProbeOptions say where a probe goes, and what it sends.
type ProbeOptions struct {
	target.Options
	With  []string // name=value, for the path and query
	Body  string   // a file
	Write string   // a file for the limit that is found
}

// The default bounds of a probe: three windows of the largest bucket, and two hourly windows.
const (
	ProbeCalls    = 1510
	ProbeDuration = 75 * time.Minute
)

// Probe measures the limit on an operation. It fills one window, whose refusal says when that ends,
// and then a whole one, since the first may have been part spent. A call of another operation in the
// same bucket then tells whose limit it is.
func Probe(ctx context.Context, operation string, setup study.Setup, options ProbeOptions) (study.Result, error) {
	s, err := probePlan(&setup, operation, &options)
	if err != nil {
		return study.Result{}, err
	}
	to, err := target.Open(ctx, s, &options.Options)
	if err != nil {
		return study.Result{}, err
	}
	defer to.Close()
	op := s.Actions[0][0].Body[0].Op
	traffic := fmt.Sprintf("It calls %s until it is refused, waits, and does so again. Both times, the identity "+
		"is shut out of that operation until its limit renews, which most do within a minute.", op.Name)
	err = to.Confirm(target.Intent{
		Traffic:     traffic,
		Takes:       2 * time.Minute,
		MaxCalls:    ProbeCalls,
		MaxDuration: ProbeDuration,
	})
	if err != nil {
		return study.Result{}, err
	}
	folder, file, err := setup.BeginTraffic("probe", op.Name, to.Source(), s.Plan)
	if err != nil {
		return study.Result{}, err
	}
	to.Start(folder)
	reader := recording.NewReader(s.Catalog)
	p := &prober{
		Scenario:  s,
		to:        to,
		setup:     &setup,
		most:      cmp.Or(options.MaxCalls, ProbeCalls),
		writer:    trace.NewWriter(file, folder.Began),
		recording: reader.Sink(folder.Began),
		assumed:   slices.Concat(s.Service.LimitsOf(op.LimitName()), s.Service.LimitsOf(string(op.Bucket))),
	}
	stopped := p.run(ctx)
	if _, isBound := errors.AsType[*live.Reached](stopped); isBound || ctx.Err() != nil {
		stopped = nil // what it has is still an answer
	}
	ending, stopped := to.Judge(ctx, stopped)
	stopped = cmp.Or(stopped, p.writer.Flush(), file.Close())
	if p.sent == 0 || stopped != nil {
		return study.Result{}, cmp.Or(stopped, to.CleanUp(ctx, folder, study.Result{}), ctx.Err())
	}
	summary := newSummary(study.HeaderOf(ctx, folder), reader.Close(), s.Service)
	summary.narrowTo(op)
	limitsFile, err := saveNews(folder, summary)
	if err != nil {
		return study.Result{}, cmp.Or(to.CleanUp(ctx, folder, study.Result{}), err)
	}
	summary.Findings = probeFindings(summary, op, ending, limitsFile)
	result, err := concludeLimits(folder, summary, options.Write)
	return result, cmp.Or(to.CleanUp(ctx, folder, result), err)
}

// witnesses are cheap reads in each bucket. Whether they find anything does not matter.
var witnesses = map[fabric.Bucket][]string{
	fabric.Platform: {"list-workspaces", "list-capacities"},
	fabric.Jobs:     {"list-item-job-instances", "get-item-job-instance"},
	fabric.LRO:      {"get-operation-state", "get-operation-result"},
}

// A prober sends calls in waves. Each is one play of the engine, with as many calls as it sets.
type prober struct {
	*study.Scenario
	to        target.Target
	setup     *study.Setup
	writer    *trace.Writer
	recording *recording.Sink
	assumed   []fabric.Limit // of the operation and its bucket

	most, sent      int
	now             time.Duration
	passed, refused int // in the current window
	accepted        bool
	reopens         time.Duration // 0 if no refusal has said
	slowest         time.Duration // the longest latency of the latest wave
	first           uint64        // the number of the wave's first attempt
	cause           string        // of the latest error
}

// Add takes each attempt of a wave.
func (p *prober) Add(a *trace.Attempt) {
	own := *a
	own.Seq += p.first
	p.writer.Add(&own)
	p.recording.Add(&own)
	p.sent++
	p.now = max(p.now, a.Finished())
	p.slowest = max(p.slowest, a.Latency)
	switch {
	case a.Refused():
		p.refused++
		if a.Wait > 0 && a.Throttle != fabric.Capacity {
			p.reopens = max(p.reopens, a.Finished()+a.Wait+time.Second)
		}
	case a.Accepted():
		p.passed, p.accepted = p.passed+1, true
	default:
		p.passed++
		p.cause = strings.TrimSpace(a.HTTP.Error + " " + a.Code)
	}
}

// wave sends so many calls of the operation at once, and then of the witness.
func (p *prober) wave(ctx context.Context, calls, witnesses int) error {
	for i, action := range p.Actions[0] {
		action.Times = model.Fixed([]int{calls, witnesses}[i])
		action.Body[0].FirstPageOnly = true
	}
	p.Flows[0].Start, p.first = model.Fixed(p.now), uint64(p.sent)
	p.slowest = 0
	p.setup.Report(p.sent, 0)
	return p.to.Drive(ctx, engine.New(p.Program, p.Seed, p), p.writer.Flush)
}

// nextWave is how many calls to send at once, given a count that is known to fit in a window. Waves grow
// by a third, and start again from one at that count. Whatever part of one passes the limit is refused.
func (p *prober) nextWave(known int) int {
	n := min(p.passed/2, known-p.passed)
	if p.passed >= known {
		n = (p.passed - known) / 3
	}
	// Waves this wide would send all of the probe's calls in a minute, which is quick enough to fill any
	// window of that length that it can measure.
	widest := float64(max(p.most, ProbeCalls)) * p.slowest.Minutes()
	n = min(n, int(math.Round(widest)), p.most-p.sent)
	// A limit is most likely where the model has it, so one call alone goes past that.
	for _, limit := range p.assumed {
		if p.passed <= limit.Calls {
			n = min(n, limit.Calls-p.passed)
		}
	}
	return max(n, 1)
}

// fill sends until a call is refused.
func (p *prober) fill(ctx context.Context, known int) error {
	const patience = 3 // calls, of which one must succeed
	for p.passed, p.refused, p.reopens = 0, 0, 0; p.refused == 0 && p.sent < p.most; {
		if err := p.wave(ctx, p.nextWave(known), 0); err != nil {
			return err
		}
		if !p.accepted && p.passed >= patience {
			return fmt.Errorf("the operation does not succeed, so there is no limit to measure: %s", p.cause)
		}
	}
	return nil
}

func (p *prober) run(ctx context.Context) error {
	if err := p.fill(ctx, 0); err != nil || p.reopens == 0 {
		return err
	}
	p.now = p.reopens
	if err := p.fill(ctx, p.passed); err != nil || p.refused == 0 || len(p.Actions[0]) == 1 || p.sent == p.most {
		return err
	}
	return p.wave(ctx, 0, 1)
}
