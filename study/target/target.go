// Package target is where a study's traffic goes: the embedded simulator, or a live service with its
// sign-in, guards and cleanup.
package target

import (
	"context"
	"strconv"
	"time"

	"tensile/attack/live"
	"tensile/plans"
	"tensile/study"
	"tensile/trace"
)

// Options say where traffic goes, and what it may do there if that is not the embedded simulator.
type Options struct {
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
	Report func(study.Result) error
	// Serially, if not nil, is given the part of a run in virtual time, in which one thing happens at a time.
	Serially func(work func())
	// Patience ends when the user will not wait for cleanup, which outlasts a first interrupt.
	Patience context.Context
}

// Simulator names the embedded simulator as a target.
const Simulator = "simulator"

// A Target answers the traffic of one run. Its methods are called in the order below. Nothing is sent
// before Confirm has succeeded, and once Start has been called, CleanUp must be.
type Target interface {
	// Confirm settles the bounds of a run, and asks the user to go ahead.
	Confirm(Intent) error
	// Start sets the run's clock going, with its folder.
	Start(*trace.Folder)
	study.Driver
	// Judge says how the run ended. It returns what stopped it, unless that was one of its own bounds.
	Judge(ctx context.Context, stopped error) (Ending, error)
	// CleanUp deletes what the run has created, whatever else has gone wrong. The run's report is
	// written first, and its summary is saved again with the outcome. result may have no summary.
	CleanUp(ctx context.Context, folder *trace.Folder, result study.Result) error
	Close()
}

// An Intent is what a run is expected to do, and its default bounds.
type Intent struct {
	Traffic     string // in words
	Takes       time.Duration
	MaxCalls    int
	MaxDuration time.Duration
}

// Open readies the target that the options name, and sends nothing to it yet. Signing in may show
// that some of the scenario's identities are one, and changes them.
func Open(ctx context.Context, s *study.Scenario, o *Options) (Target, error) {
	if o.Target != "" && o.Target != Simulator {
		return openRemote(ctx, s, o)
	}
	actual, err := plans.Overlay(s.Service, o.Actual)
	if err != nil {
		return nil, err
	}
	simulated, err := Simulate(s, actual, o.RealTime)
	if err != nil {
		return nil, err
	}
	simulated.Serially = o.Serially
	return simulated, nil
}

// runID is the value of $run: letters and digits, which any item's name may hold.
func runID(began time.Time) string { return strconv.FormatInt(began.UnixMilli(), 36) }
