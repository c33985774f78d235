package study

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"tensile/analysis"
	"tensile/analysis/draft"
	"tensile/fabric"
	"tensile/internal/words"
	"tensile/model"
	"tensile/plans"
	"tensile/study/finding"
	"tensile/trace/recording"
)

// Imported is a plan, and what its reader should know of how it came about.
type Imported struct {
	plan    []byte
	Remarks []string
	Replay  Replay // zero if there is nothing to compare the plan with
}

// Text writes the plan under its remarks.
func (i *Imported) Text() []byte {
	text := append([]byte("# "+strings.Join(i.Remarks, "\n# ")+"\n"), i.plan...)
	if !i.Replay.IsClose() {
		return roughImport.Stamp(text)
	}
	return text
}

// Import returns the plan that recordings amount to.
func Import(ctx context.Context, names []string, setup Setup) (*Imported, error) {
	var service model.Service
	r, err := setup.readCallsOrClicks(ctx, names, &service, true)
	if err != nil {
		return nil, err
	}
	name := strings.TrimSuffix(TitleOf(names[:1]), filepath.Ext(names[0]))
	if r.Clicks != nil {
		return importClicks(name, r)
	}
	var caveats []string
	if r.IsGarbled() {
		r, caveats = mend(r)
	}
	habits := retryHabits(r)
	if len(habits) == 1 { // r is not kept, so that its memory is free for the predictions
		return importCalls(ctx, name, r, service, setup.Seed, caveats)
	}
	var likeliest *Imported
	for _, preset := range habits {
		imported, err := importCalls(ctx, name, refolded(r, preset), service, setup.Seed, caveats)
		if err != nil || imported.Replay.IsClose() {
			return imported, err
		}
		if likeliest == nil {
			likeliest = imported
		}
	}
	return likeliest, nil
}

// importCalls drafts and fits the plan of a recording whose retries are tied.
func importCalls(
	ctx context.Context, name string, r *recording.Recording, service model.Service, seed uint64, caveats []string,
) (*Imported, error) {
	i := importer{
		flows: draft.Flows(r),
		plan:  plans.Plan{Name: name},
		seed:  seed,
	}
	if r.Has(recording.VegetaTargets) {
		i.plan.Flows = []plans.Flow{i.flows[0].Fitted(draft.AsRecorded)}
		i.plan.Flows[0].Client = plans.NewClient("no-retry")
		for step := range i.plan.Steps() {
			step.Profile, step.Follow = model.Profile{}, nil
		}
		return &Imported{plan: i.plan.YAML(), Remarks: []string{"Imported from vegeta targets, each sent once. " +
			"For a rate, add `arrivals: {rate: 50/s, for: 30s}`."}}, nil
	}
	_, limits := analysis.Infer(r, service)
	i.plan.Service = analysis.Fitted(limits)
	i.plan.Service.Latency = draft.PollLatency(r)
	i.plan.Service.Faults.NoRetryAfter = withoutRetryAfter(r)
	for name, given := range service.Limits { // to a proxy; they hold unless refusals have shown otherwise
		if i.plan.Service.Limits[name] == nil {
			i.plan.Service.Limits[name] = given
		}
	}
	if len(i.plan.Service.Limits) == 0 {
		i.plan.Service.Limits = nil
	}
	for _, op := range r.Operations {
		if fabric.Builtin().Named(op.Name) == nil && !strings.Contains(op.Name, "/") {
			if i.plan.Service.Operations == nil {
				i.plan.Service.Operations = map[string]model.Endpoint{}
			}
			i.plan.Service.Operations[op.Name] = model.Endpoint{
				Route:       model.Route{Method: op.Method, Path: op.Path},
				Paged:       op.List,
				LongRunning: op.Task != fabric.NoTask,
			}
		}
	}
	if on := fabric.DateOf(recording.TimeOf(r.Calls[len(r.Calls)-1].Sent)); on < fabric.LatestChange() {
		i.plan.Service.AsOf = on
	}
	// The calls are not used past here, so that their memory is free for the predictions.
	calls := len(r.Calls)
	caveats = append(caveats, caveatsOf(r)...)
	if wasHeld(r) {
		i.pace = &plans.Pace{Quota: 1, Shared: true}
	}
	if err := i.fit(ctx, clientsOf(r), analysis.LongestWindow(limits)); err != nil {
		return nil, err
	}
	replay := replayOf(i.flows, i.figures) // under the pace that the recording had
	replay.IsPaced = i.pace != nil
	if err := i.dropPace(ctx); err != nil {
		return nil, err
	}
	return &Imported{i.plan.YAML(), append(i.remarks(calls, replay), caveats...), replay}, ctx.Err()
}

// mend makes the best of a garbled recording, and says how.
func mend(r *recording.Recording) (*recording.Recording, []string) {
	const garbled = "With several workers the trace mixes up responses"
	if mended := r.Mended(); mended != nil {
		return mended, []string{garbled + ", so each write that was sent again counts as refused."}
	}
	return r, []string{garbled + "; fabric-cicd's log is surer."}
}

// wasHeld reports whether a proxy has paced a recording.
func wasHeld(r *recording.Recording) bool {
	return slices.ContainsFunc(r.Calls, func(c recording.Call) bool {
		return c.Arrived() < c.Sent && !c.Is(recording.Suspect)
	})
}

// withoutRetryAfter is the share of the refusals that named a wait in their message alone.
func withoutRetryAfter(r *recording.Recording) model.Share {
	var refused, without float64
	for i := range r.Calls {
		c := &r.Calls[i]
		if c.OverQuota() || c.Is(recording.Suspect) {
			refused++
		}
		if c.OverQuota() && c.RetryAfter() == 0 && c.Wait() > 0 {
			without++
		}
	}
	return model.Share(math.Round(100*without/max(refused, 1)) / 100)
}

// clientsOf lists the presets that may have made a recording.
func clientsOf(r *recording.Recording) []string {
	known := map[recording.Format]string{
		recording.CICDLog:       "fabric-cicd",
		recording.CICDConsole:   "fabric-cicd",
		recording.CICDTrace:     "fabric-cicd",
		recording.FabLog:        "fab",
		recording.TerraformLog:  "terraform",
		recording.VegetaResults: "no-retry",
		recording.K6:            "no-retry",
		recording.JMeter:        "no-retry",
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

func (i *importer) remarks(calls int, replay Replay) []string {
	latencies := "Response times (latency) are as measured"
	if slices.ContainsFunc(i.flows, func(f draft.Flow) bool { return !f.IsTimed }) {
		latencies = "The recording has no response times (latency), so they are assumed"
	}
	return []string{
		fmt.Sprintf("Imported from %s, which took %s with %s refused.",
			words.Count(calls, "request"), words.Duration(replay.Recorded.Finish),
			words.Number(replay.Recorded.Refused)),
		fmt.Sprintf("As imported, the plan predicts %s in %s with %s refused.",
			words.Count(i.figures.Calls.Sent, "request"), i.figures.Finish, words.Number(i.figures.Calls.Refused)),
		replay.remark(),
		latencies + ". Each wait is a pause that the client made.",
		"To run it against real Fabric, give each step its ids, as in `with: {workspaceId: ID}`.",
	}
}

// caveatsOf says what was left out of a recording, or assumed.
func caveatsOf(r *recording.Recording) (caveats []string) {
	const leftOut = "Left out: %s that could not be read, which `tensile explain` shows."
	if wasHeld(r) {
		caveats = append(caveats, "A proxy paced the recording, and the plan leaves that pace out. "+
			"The proxy also hid how the client retries, so check the client.")
	}
	if r.Hidden > 0 {
		caveats = append(caveats, "The fab log hides some refusals, so each very slow request counts as one.")
	}
	if n := r.Unread.Count; n > 0 {
		caveats = append(caveats, fmt.Sprintf(leftOut, words.Count(n, "line")))
	}
	if n := r.UnreadCells.Count; n > 0 {
		caveats = append(caveats, fmt.Sprintf(leftOut, words.Count(n, "cell")))
	}
	if len(r.Assumed) > 0 {
		caveats = append(caveats, finding.AssumedMethods(r))
	}
	return caveats
}
