package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"tensile/analysis"
	"tensile/attack"
	"tensile/attack/engine"
	"tensile/attack/live"
	"tensile/internal/input"
	"tensile/internal/words"
	"tensile/model"
	"tensile/study"
	"tensile/trace"
)

// A remote is Fabric, or whatever a URL leads to. Every request to it passes its guard.
type remote struct {
	options     *Options
	destination live.Destination
	target      attack.Target
	notice      Notice
	guard       *live.Guard
	wire        *attack.Wire
	signOut     func()

	began   time.Time
	journal *live.Journal
}

func openRemote(ctx context.Context, s *study.Scenario, o *Options) (Target, error) {
	if o.Actual != "" {
		return nil, input.Errorf("--actual is for the embedded simulator; with another target, use --service")
	}
	r := &remote{options: o, guard: &live.Guard{Bounds: o.Bounds}, signOut: func() {}}
	if err := r.locate(); err != nil {
		return nil, err
	}
	outlook, err := Foresee(s.Program)
	if err != nil {
		return nil, err
	}
	err = cmp.Or(outlook.Check(&o.Bounds), s.CheckComplete(), attack.CheckReal(s.Program, r.destination.SignIn))
	if err != nil {
		return nil, err
	}
	r.notice = Notice{Target: o.Target, Outlook: outlook}
	if r.destination.SignIn {
		if err := r.signIn(ctx, s); err != nil {
			return nil, err
		}
	}
	if r.wire, err = attack.NewWire(s.Program, r.target); err != nil {
		r.signOut()
		return nil, err
	}
	return r, nil
}

// locate works out where requests go, and whether they carry real tokens.
func (r *remote) locate() (err error) {
	o := r.options
	r.destination = live.Destination{Name: o.Target, SignIn: o.Target == live.Fabric || o.Allows(live.SignInURL)}
	if o.CAFile != "" {
		if r.destination.CAFile, err = filepath.Abs(o.CAFile); err != nil {
			return err
		}
	}
	r.target, err = r.destination.Target()
	r.target.Guard = r.guard
	r.target.Run = runID(time.Now())
	r.target.Patience = o.Patience
	r.target.Stopping = r.tellOfAwaited
	return err
}

func (r *remote) signIn(ctx context.Context, s *study.Scenario) error {
	applyAuth(s.Program, r.options.Auth)
	tokens, err := live.SignIn(ctx, signersOf(s.Program), r.target.TLS)
	if err != nil {
		return err
	}
	r.signOut = tokens.Close
	r.target.Token = tokens.Token
	r.guard.Lapse = tokens.Lapse
	r.notice.Principals = tokens.Principals
	r.notice.Same = tokens.Merge(sendersOf(s.Program))
	s.LowerBound = analysis.NewLowerBound(s.Program, s.Seed) // merged identities share their quota
	return nil
}

func (r *remote) Source() trace.Source {
	if r.destination.Name == live.Fabric {
		return trace.FromFabric
	}
	return trace.FromURL
}

func (r *remote) Confirm(i Intent) error {
	g, o := r.guard, r.options
	g.MaxCalls = cmp.Or(o.MaxCalls, i.MaxCalls)
	g.MaxDuration = cmp.Or(o.MaxDuration, i.MaxDuration)
	r.notice.Traffic = i.Traffic
	r.notice.Bounds = g.Bounds
	if g.Lapse != nil {
		lapse, lapses := g.Lapse()
		if lapses && time.Until(lapse.At) < min(i.Takes, g.MaxDuration)+attack.Grace {
			r.notice.Lapse = &lapse
		}
	}
	for _, line := range r.notice.Lines() {
		o.Tell(line)
	}
	return o.Confirm()
}

func (r *remote) Start(folder *trace.Folder) {
	r.began = time.Now()
	r.journal = live.NewJournal(folder, r.destination, r.target.Run)
	r.guard.Begin(r.began, r.journal)
}

func (r *remote) Drive(ctx context.Context, e *engine.Engine, tick engine.Tick) error {
	return attack.RealTime(ctx, e, r.wire, r.began, func() error { return cmp.Or(r.guard.Tick(), tick()) })
}

// Capacities returns none, since no response of Fabric's tells their state.
func (*remote) Capacities() []model.Running { return nil }

func (r *remote) tellOfAwaited() {
	if n := r.guard.Awaited(); n > 0 {
		r.options.Tell(fmt.Sprintf("Stopping. It waits up to %s to learn what %s in flight will create.",
			words.Duration(attack.Grace), words.Count(n, "request")))
	}
}

func (r *remote) Judge(ctx context.Context, stopped error) (Ending, error) {
	reached, isBound := errors.AsType[*live.Reached](stopped)
	ending := Ending{Same: r.notice.Same, Reached: reached}
	switch {
	case isBound:
		return ending, nil
	case ctx.Err() != nil:
		return ending, stopped
	}
	return ending, cmp.Or(stopped, r.guard.Verdict())
}

func (r *remote) CleanUp(ctx context.Context, folder *trace.Folder, result study.Result) error {
	defer r.journal.Close()
	things := len(r.journal.Left())
	if things == 0 {
		return nil
	}
	j := janitor{journal: r.journal, target: r.target, dir: folder.Dir, options: r.options}
	j.target.Stopping = nil
	if result.Summary == nil {
		cleanup, err := j.clean(ctx)
		for _, f := range cleanup.Findings {
			r.options.Tell(f.Text)
		}
		return err
	}

	header := result.Summary.Heading()
	findings := slices.Clone(header.Findings)
	sayUncleaned(&header.Findings, things, j.command())
	if _, err := study.Conclude(folder, result.Summary); err == nil && r.options.Report(result) == nil {
		r.options.Tell(fmt.Sprintf("The report is in %s. Now deleting %s.",
			folder.Path(trace.ReportFile), words.Count(things, "thing")))
	}
	cleanup, left := j.clean(ctx)
	header.Findings = findings
	header.Findings.Add(cleanup.Findings...)
	_, err := study.Conclude(folder, result.Summary)
	return cmp.Or(left, err)
}

func (r *remote) Close() {
	r.wire.Close()
	r.signOut()
}
