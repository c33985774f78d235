package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"tensile/analysis"
	"tensile/attack"
	"tensile/attack/engine"
	"tensile/attack/live"
	"tensile/internal/input"
	"tensile/internal/words"
	"tensile/model"
	"tensile/plans"
	"tensile/simulator"
	"tensile/simulator/server"
	"tensile/trace"
)

// TargetOptions say where traffic goes, and what it may do there if that is not the embedded simulator.
type TargetOptions struct {
	Target   string // Simulator, live.Fabric or a URL; the default is the first
	Actual   string // a service file that only the embedded simulator is given
	RealTime bool

	live.Bounds            // a call or time limit of 0 follows from the prediction
	Auth        plans.Auth // for identities that name none
	CAFile      string

	// Tell shows the user a line at once. It may be called from any goroutine.
	Tell func(line string)
	// Confirm is asked after a notice has been told. An error from it sends nothing.
	Confirm func() error
	// Report writes the report of a result, which a live run does before it cleans up.
	Report func(Result) error
	// Patience ends when the user will not wait for cleanup, which outlasts a first interrupt.
	Patience context.Context
}

// Simulator names the embedded simulator as a target.
const Simulator = "simulator"

func (o *TargetOptions) isLive() bool { return o.Target != "" && o.Target != Simulator }

// A link is a wire to a target.
type link struct {
	wire   *attack.Wire
	source trace.Source
	began  time.Time
	close  func()

	simulator *simulator.Simulator // the embedded one
	virtual   bool

	target  attack.Target // a live one
	to      live.Destination
	guard   *live.Guard
	journal *live.Journal
	options *TargetOptions
	notice  analysis.Notice
}

func (l *link) driver(ctx context.Context) driver {
	return func(e *engine.Engine, tick engine.Tick) (capacities []model.Running, err error) {
		err = l.drive(ctx, e, tick)
		if l.simulator != nil {
			capacities = l.simulator.Capacities()
		}
		return capacities, err
	}
}

func (l *link) drive(ctx context.Context, e *engine.Engine, tick engine.Tick) error {
	switch {
	case l.virtual:
		return engine.Virtual(ctx, e, l.wire, tick)
	case l.guard != nil:
		return attack.RealTime(ctx, e, l.wire, l.began, func() error { return cmp.Or(l.guard.Tick(), tick()) })
	}
	return attack.RealTime(ctx, e, l.wire, l.began, tick)
}

// link readies the target that the options name, and sends nothing to it yet. Signing in may show
// that some of the subject's identities are one, and changes them.
func (s *subject) link(ctx context.Context, o *TargetOptions) (*link, error) {
	if !o.isLive() {
		actual, err := plans.Overlay(s.Service, o.Actual)
		if err != nil {
			return nil, err
		}
		return s.simulated(actual, o.RealTime)
	}
	l := &link{source: trace.FromURL, guard: &live.Guard{Bounds: o.Bounds}, options: o, close: func() {}}
	if l.to = (live.Destination{Name: o.Target, SignIn: o.Allows(live.SignInURL)}); o.Target == live.Fabric {
		l.source, l.to.SignIn = trace.FromFabric, true
	}
	var err error
	if o.CAFile != "" {
		l.to.CAFile, err = filepath.Abs(o.CAFile)
	}
	if err == nil {
		l.target, err = l.to.Target()
	}
	if o.Actual != "" {
		err = input.Errorf("--actual is for the embedded simulator; with another target, use --service")
	}
	if err != nil {
		return nil, err
	}
	outlook, err := foresee(s.Program)
	if err != nil {
		return nil, err
	}
	if err = cmp.Or(outlook.Check(&o.Bounds), s.CheckComplete(), attack.CheckReal(s.Program, l.to.SignIn)); err != nil {
		return nil, err
	}
	l.target.Guard = l.guard
	l.target.Run = runID(time.Now())
	l.target.Patience = o.Patience
	l.target.Stopping = l.tellOfAwaited
	l.notice = analysis.Notice{Target: o.Target, Outlook: outlook}
	if l.to.SignIn {
		if err := s.signIn(ctx, l, o.Auth); err != nil {
			return nil, err
		}
	}
	if l.wire, err = attack.NewWire(s.Program, l.target); err != nil {
		l.close()
		return nil, err
	}
	signOut := l.close
	l.close = func() {
		l.wire.Close()
		signOut()
	}
	return l, nil
}

func (s *subject) signIn(ctx context.Context, l *link, auth plans.Auth) error {
	applyAuth(s.Program, auth)
	tokens, err := live.SignIn(ctx, signersOf(s.Program), l.target.TLS)
	if err != nil {
		return err
	}
	l.target.Token, l.close = tokens.Token, tokens.Close
	l.guard.Lapse = tokens.Lapse
	l.notice.Principals, l.notice.Same = tokens.Principals, tokens.Merge(sendersOf(s.Program))
	s.survey = analysis.NewSurvey(s.Program, s.seed)
	return nil
}

// An intent is what a live run is expected to do, and its default bounds.
type intent struct {
	traffic     string // in words
	takes       time.Duration
	maxCalls    int
	maxDuration time.Duration
}

// confirm settles the bounds of a live run, and asks the user to go ahead.
func (l *link) confirm(i intent) error {
	g, o := l.guard, l.options
	if g == nil {
		return nil
	}
	g.MaxCalls = cmp.Or(o.MaxCalls, i.maxCalls)
	g.MaxDuration = cmp.Or(o.MaxDuration, i.maxDuration)
	l.notice.Traffic, l.notice.Bounds = i.traffic, g.Bounds
	if g.Lapse != nil {
		lapse, lapses := g.Lapse()
		if lapses && time.Until(lapse.At) < min(i.takes, g.MaxDuration)+attack.Grace {
			l.notice.Lapse = &lapse
		}
	}
	for _, line := range l.notice.Lines() {
		o.Tell(line)
	}
	return o.Confirm()
}

// start sets the run's clock going, with its folder.
func (l *link) start(folder *trace.Folder) {
	if l.guard != nil {
		l.began = time.Now()
		l.journal = live.NewJournal(folder, l.to, l.target.Run)
		l.guard.Begin(l.began, l.journal)
	}
}

func (l *link) tellOfAwaited() {
	if n := l.guard.Awaited(); n > 0 {
		l.options.Tell(fmt.Sprintf("Stopping. It waits up to %s to learn what %s in flight will create.", words.Duration(attack.Grace), words.Count(n, "request")))
	}
}

// judge says how a live run ended. It returns what stopped it, unless that was one of its own bounds.
func (l *link) judge(ctx context.Context, head *analysis.Head, stopped error) error {
	if l.guard == nil {
		return stopped
	}
	head.SaySame(l.notice.Same)
	if reached, ok := errors.AsType[*live.Reached](stopped); ok {
		head.SayReached(reached)
		return nil
	}
	if ctx.Err() != nil {
		return stopped
	}
	return cmp.Or(stopped, l.guard.Verdict())
}

// cleanUp deletes what a live run has created, whatever else has gone wrong. The run's report is
// written first, and its summary is saved again with the outcome. result may have no summary.
func (l *link) cleanUp(ctx context.Context, folder *trace.Folder, result Result) error {
	if l.guard == nil {
		return nil
	}
	defer l.journal.Close()
	things := len(l.journal.Left())
	if things == 0 {
		return nil
	}
	j := janitor{journal: l.journal, target: l.target, dir: folder.Dir, options: l.options}
	j.target.Stopping = nil
	if result.Summary == nil {
		cleanup, err := j.clean(ctx)
		for _, f := range cleanup.Findings {
			l.options.Tell(f.Text)
		}
		return err
	}
	head := result.Summary.Heading()
	findings := slices.Clone(head.Findings)
	head.SayUncleaned(things, j.command())
	if _, err := conclude(folder, result.Summary); err == nil && l.options.Report(result) == nil {
		l.options.Tell(fmt.Sprintf("The report is in %s. Now deleting %s.", folder.Path(trace.ReportFile), words.Count(things, "thing")))
	}
	cleanup, left := j.clean(ctx)
	head.Findings = findings
	head.Repeat(cleanup.Findings)
	_, err := conclude(folder, result.Summary)
	return cmp.Or(left, err)
}

// simulated starts a simulator of the service on loopback, and links to it.
func (s *subject) simulated(service model.Service, realTime bool) (*link, error) {
	l := &link{source: trace.FromSimulator, began: time.Now(), virtual: !realTime}
	if l.virtual {
		l.began = l.began.Truncate(time.Second) // since Date has no fractions
	}
	l.simulator = simulator.New(simulator.Options{Service: service, Seed: s.seed, Began: l.began, Stateless: true, Virtual: l.virtual})
	listener, err := server.Listen("127.0.0.1:0", l.simulator, nil)
	if err != nil {
		return nil, err
	}
	if l.wire, err = attack.NewWire(s.Program, attack.Target{URL: listener.URL, PowerBIURL: listener.URL, Run: runID(l.began)}); err != nil {
		listener.Close()
		return nil, err
	}
	l.close = func() {
		l.wire.Close()
		listener.Close()
	}
	return l, nil
}

// runID is the value of $run: letters and digits, which any item's name may hold.
func runID(began time.Time) string { return strconv.FormatInt(began.UnixMilli(), 36) }
