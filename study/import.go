package study

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tensile/analysis"
	"tensile/analysis/draft"
	"tensile/fabric"
	"tensile/internal/parallel"
	"tensile/internal/words"
	"tensile/model"
	"tensile/plans"
	"tensile/trace/recording"
)

// Imported is a plan, and what its reader should know of how it came about.
type Imported struct {
	Plan    *plans.Plan
	Remarks []string
}

// Text writes the plan under its remarks.
func (i *Imported) Text() []byte {
	return append([]byte("# "+strings.Join(i.Remarks, "\n# ")+"\n"), i.Plan.YAML()...)
}

// Import returns the plan that recordings amount to.
func Import(ctx context.Context, names []string, setup Setup) (*Imported, error) {
	var service model.Service
	r, err := setup.readRecordings(ctx, names, &service, true)
	if err != nil {
		return nil, err
	}
	i := importer{flows: draft.Flows(r), plan: plans.Plan{Name: strings.TrimSuffix(titleOf(names[:1]), filepath.Ext(names[0]))}, seed: setup.Seed}
	if r.Has(recording.VegetaTargets) {
		i.plan.Flows = []plans.Flow{i.flows[0].Flow}
		i.plan.Flows[0].Client = plans.NewClient("no-retry")
		for step := range i.plan.Steps() {
			step.Profile, step.Follow = model.Profile{}, nil
		}
		return &Imported{&i.plan, []string{"Imported from vegeta targets, each sent once. For a rate, add arrivals: {rate: 50/s, for: 30s}."}}, nil
	}
	_, limits := analysis.Infer(r, service)
	i.plan.Service = analysis.Fitted(limits)
	if i.plan.Service.Latency = draft.PollLatency(r); len(i.plan.Service.Limits) == 0 {
		i.plan.Service.Limits = nil
	}
	for _, op := range r.Operations {
		if fabric.Builtin().Named(op.Name) == nil && !strings.Contains(op.Name, "/") {
			if i.plan.Service.Operations == nil {
				i.plan.Service.Operations = map[string]model.Endpoint{}
			}
			i.plan.Service.Operations[op.Name] = model.Endpoint{
				Route: model.Route{Method: op.Method, Path: op.Path}, Paged: op.List, LongRunning: op.Task != fabric.NoTask,
			}
		}
	}
	if on := fabric.DateOf(recording.TimeOf(r.Calls[len(r.Calls)-1].Sent)); on < fabric.LatestChange() {
		i.plan.Service.AsOf = on
	}
	if err := i.fit(ctx, clientsOf(r)); err != nil {
		return nil, err
	}
	return &Imported{&i.plan, i.remarks(len(r.Calls), r.Unread)}, ctx.Err()
}

// clientsOf lists the presets that may have made a recording.
func clientsOf(r *recording.Recording) []string {
	known := map[recording.Format]string{
		recording.CICDLog: "fabric-cicd", recording.CICDTrace: "fabric-cicd", recording.FabLog: "fab", recording.TerraformLog: "terraform", recording.VegetaResults: "no-retry",
	}
	if preset := known[r.Files[0].Format]; preset != "" {
		return []string{preset}
	}
	var all []string
	for _, preset := range plans.Presets() {
		all = append(all, preset.Name)
	}
	return all
}

// An importer fits a draft to its recording.
type importer struct {
	plan    plans.Plan
	flows   []draft.Flow
	factors []float64 // on the latencies of each flow
	seed    uint64
	figures *analysis.Figures
}

// try predicts the plan with the given client for every flow, or with those that they have.
func (i *importer) try(ctx context.Context, client string) (*plans.Plan, *analysis.Figures, error) {
	plan := i.plan
	plan.Flows = nil
	for n := range i.flows {
		flow := i.flows[n].Paced(i.factors[n])
		if client != "" {
			flow.Client = plans.NewClient(client)
		}
		plan.Flows = append(plan.Flows, flow)
	}
	// Reading it back gives it its names and routes, as whoever runs it will.
	s, err := (&Setup{Seed: i.seed}).parse(plans.Source{File: "the imported plan", Text: plan.YAML()})
	if err != nil {
		return nil, nil, err
	}
	figures, err := s.predict(ctx, nil)
	return &plan, figures, err
}

// fit gives each flow the client that makes the most like calls, and then stretches or shrinks its
// latencies until it takes as long as it did. They then include the client's own time between calls.
func (i *importer) fit(ctx context.Context, clients []string) error {
	const near, rounds = 0.02, 12
	i.factors = slices.Repeat([]float64{1}, len(i.flows))
	if err := i.chooseClients(ctx, clients); err != nil {
		return err
	}
	low, high := slices.Repeat([]float64{0.05}, len(i.flows)), slices.Repeat([]float64{1000}, len(i.flows))
	least := math.Inf(1)
	for range rounds {
		plan, figures, err := i.try(ctx, "")
		if err != nil {
			return err
		}
		worst := 0.0
		for n, flow := range i.flows {
			start := float64(flow.Start.Least())
			ratio := max(float64(flow.Finish)-start, 1) / max(float64(figures.Flows[n].Finish)-start, 1)
			if worst += math.Abs(math.Log(ratio)); math.Abs(ratio-1) < near {
				continue
			}
			if ratio > 1 {
				low[n] = i.factors[n]
			} else {
				high[n] = i.factors[n]
			}
			if i.factors[n] *= ratio * math.Sqrt(ratio); i.factors[n] <= low[n] || i.factors[n] >= high[n] {
				i.factors[n] = math.Sqrt(low[n] * high[n])
			}
		}
		if worst < least-near/2 {
			least, i.plan.Flows, i.figures = worst, plan.Flows, figures
		}
		if worst < near {
			break
		}
	}
	return nil
}

func (i *importer) chooseClients(ctx context.Context, clients []string) error {
	all, err := parallel.Map(ctx, len(clients), func(ctx context.Context, c int) (*analysis.Figures, error) {
		_, figures, err := i.try(ctx, clients[c])
		return figures, err
	})
	for n := 0; n < len(i.flows) && err == nil; n++ {
		flow, least := &i.flows[n], math.Inf(1)
		for c, figures := range all {
			calls := figures.Flows[n].Calls
			const perFailure, perPercentLate = 10, 0.002
			gap := math.Abs(float64(calls.Sent-flow.Calls)) + math.Abs(float64(calls.Refused-flow.Refused)) + perFailure*math.Abs(float64(calls.Failed-flow.Failed))
			// A flow that is too quick can be slowed afterwards, but not one whose client waits too long.
			late := max(100*(float64(figures.Flows[n].Finish)/float64(flow.Finish)-1), 0)
			if gap += late * max(perPercentLate*float64(flow.Calls), 1); gap < 0.8*least {
				if least, flow.Client = gap, nil; clients[c] != plans.DefaultPreset {
					flow.Client = plans.NewClient(clients[c])
				}
			}
		}
	}
	return err
}

func (i *importer) remarks(calls, unread int) []string {
	var finish time.Duration
	refused := 0
	for _, flow := range i.flows {
		finish, refused = max(finish, flow.Finish), refused+flow.Refused
	}
	remarks := []string{
		fmt.Sprintf("Imported from %s, which took %s with %s refused.", words.Count(calls, "call"), words.Duration(finish), words.Number(refused)),
		fmt.Sprintf("As imported, the plan predicts %s in %s with %s refused.", words.Number(i.figures.Calls.Sent), i.figures.Finish, words.Number(i.figures.Calls.Refused)),
		"Latencies include the client's own time between calls. Against real Fabric, give each step its ids under with.",
	}
	if 2*i.figures.Calls.Refused < refused {
		remarks = append(remarks, "It does not bring about most of the recorded refusals: check its limits, workers and client.")
	}
	if unread > 0 {
		remarks = append(remarks, fmt.Sprintf("Left out: %s that could not be read, which tensile explain shows.", words.Count(unread, "line")))
	}
	return remarks
}
