package study

import (
	"cmp"
	"context"
	"time"

	"tensile/analysis"
	"tensile/attack/engine"
	"tensile/trace"
)

// Run sends a plan's traffic, and sets what happened beside the prediction. If the run stops early,
// the result holds what ran and the error says why.
func Run(ctx context.Context, name string, setup Setup, options TargetOptions) (Result, error) {
	const leastCalls, leastDuration = 100, 5 * time.Minute
	s, err := setup.load(ctx, name)
	if err != nil {
		return Result{}, err
	}
	link, err := s.link(ctx, &options)
	if err != nil {
		return Result{}, err
	}
	defer link.close()
	predicted, err := s.predict(ctx, nil)
	if err != nil {
		return Result{}, err
	}
	sent := 0
	for _, flow := range predicted.Flows {
		sent += flow.Calls.Sent
	}
	takes := predicted.Finish.Duration()
	err = link.confirm(intent{
		traffic:     predicted.TrafficWords(),
		takes:       takes,
		maxCalls:    max(2*sent, leastCalls),
		maxDuration: max(2*takes, leastDuration),
	})
	if err != nil {
		return Result{}, err
	}
	folder, file, err := setup.beginTraffic("run", s.Name, link.source, s.Plan)
	if err != nil {
		return Result{}, err
	}
	link.start(folder)
	figures, stopped := s.play(ctx, link.driver(ctx), trace.NewWriter(file, folder.Began), setup.Progress)
	play := analysis.NewPlay(s.head(ctx, folder), s.Program, figures, predicted)
	stopped = cmp.Or(link.judge(ctx, &play.Head, stopped), file.Close())
	if a := figures.Agreement; a.Missed+a.FalseAlarms > 0 {
		if r, err := setup.readRecordings(context.WithoutCancel(ctx), []string{folder.Dir}, new(s.Service), true); err == nil {
			play.AddInferred(r, s.Service)
		}
	}
	suggestPace(ctx, s, play, predicted)
	result, err := conclude(folder, play)
	return result, cmp.Or(stopped, link.cleanUp(ctx, folder, result), err)
}

// DryRun lists the requests of a plan, and sends none to any target but the embedded simulator.
func DryRun(ctx context.Context, name string, setup Setup) (*analysis.DryRun, error) {
	s, err := setup.load(ctx, name)
	if err != nil {
		return nil, err
	}
	link, err := s.simulated(s.Service, false)
	if err != nil {
		return nil, err
	}
	defer link.close()
	outlook, err := foresee(s.Program)
	if err != nil {
		return nil, err
	}
	list := new(analysis.DryRun)
	err = link.drive(ctx, engine.New(s.Program, s.seed, list), nil)
	list.Close(outlook)
	return list, err
}
