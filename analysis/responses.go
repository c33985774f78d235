package analysis

import (
	"slices"

	"tensile/plans"
	"tensile/trace"
)

// ResponseTimes are those of what was not refused. A refusal comes back at once, and would flatter them.
type ResponseTimes struct {
	Timed      int       `json:"timed"` // how many times Latency sums up; with none, it means nothing
	Latency    Quantiles `json:"latency_seconds"`
	WorkerWait Quantiles `json:"worker_wait_seconds"` // for a free worker; Latency does not include it
}

// newResponseTimes sums up times. waits may leave out those of the total that did not wait.
func newResponseTimes(latency, waits *Histogram, total int) ResponseTimes {
	var all Histogram
	all.addMany(0, total-waits.Len())
	all.Merge(waits)
	return ResponseTimes{Timed: latency.Len(), Latency: latency.Quantiles(), WorkerWait: all.Quantiles()}
}

// StepTimes are the figures of one named step. They count its plays, not the calls within them.
type StepTimes struct {
	Name    string `json:"name"`
	Count   int    `json:"count"`
	Refused int    `json:"refused"` // plays in which any attempt was
	Failed  int    `json:"failed"`  // plays in which any call was given up on
	ResponseTimes

	Times *Histogram `json:"-"` // behind Latency; nil in a summary that was read from a file
}

// Step returns the figures of a named step, which are empty if it never ran.
func (f *Metrics) Step(name string) StepTimes {
	if i := slices.IndexFunc(f.Steps, func(s StepTimes) bool { return s.Name == name }); i >= 0 {
		return f.Steps[i]
	}
	return StepTimes{Name: name, Times: new(Histogram)}
}

// A callGroup is the attempts that one name answers for: those under a named step, or those of an
// operation that are under none.
type callGroup struct {
	name    string
	isStep  bool
	latency Histogram

	refused, failed, delayed int
}

func (g *callGroup) add(a *trace.Attempt) {
	if a.Refused() {
		g.refused++
	} else {
		g.latency.Add(a.Latency)
	}
	if a.End.Failed() {
		g.failed++
	}
	if a.Delayed {
		g.delayed++
	}
}

// operationTimes gather the attempts of one operation, outside the background flows.
type operationTimes struct {
	unnamed, named callGroup
	waits          Histogram // of those that waited for a worker
}

// stepTimes gather the laps of one name, and the attempts under it.
type stepTimes struct {
	StepTimes
	waits Histogram
	calls callGroup
	track *timeTrack // nil if it is not charted
}

// responses gathers the response times of a run.
type responses struct {
	operations map[string]*operationTimes
	steps      map[string]*stepTimes
	stepOrder  []*stepTimes
	groups     []*callGroup
	timeline   *responseTimeline // nil if none is kept
}

func newResponses() responses {
	return responses{operations: map[string]*operationTimes{}, steps: map[string]*stepTimes{}}
}

func (r *responses) operation(name string) *operationTimes {
	times := r.operations[name]
	if times == nil {
		times = &operationTimes{unnamed: callGroup{name: name}}
		r.operations[name] = times
		r.groups = append(r.groups, &times.unnamed)
	}
	return times
}

// step returns nil for more names than a plan may have, which only a damaged file can hold.
func (r *responses) step(name string) *stepTimes {
	step := r.steps[name]
	if step == nil && len(r.steps) < plans.MaxNames {
		step = &stepTimes{
			Name:  name,
			Times: new(Histogram),
			calls: callGroup{name: name, isStep: true},
		}
		r.steps[name] = step
		r.stepOrder = append(r.stepOrder, step)
		r.groups = append(r.groups, &step.calls)
	}
	return step
}

// add takes an attempt of the operation that times belongs to.
func (r *responses) add(a *trace.Attempt, times *operationTimes) {
	if a.Queued > 0 {
		times.waits.Add(a.Queued)
	}
	if r.timeline != nil && !a.Refused() {
		r.timeline.add(&r.timeline.calls, a.Sent, a.Latency)
	}
	if a.Step == nil || a.Step.Name == "" {
		times.unnamed.add(a)
		return
	}
	times.named.add(a)
	if step := r.step(a.Step.Name); step != nil {
		step.calls.add(a)
	}
}

// AddLap takes one play of a named step.
func (c *Collector) AddLap(lap *trace.Lap) {
	if lap.Sender.Background {
		return
	}
	step := c.responses.step(lap.Name)
	if step == nil {
		return
	}
	step.Count++
	step.waits.Add(lap.Queued)
	if lap.Failed {
		step.Failed++
	}
	if lap.Refused {
		step.Refused++
		return
	}
	step.Times.Add(lap.Took)
	if step.track != nil {
		c.responses.timeline.add(step.track, lap.Began, lap.Took)
	}
}

// close fills in the response times of f, which must have its operations.
func (r *responses) close(f *Metrics) {
	f.Times = new(Histogram)
	var waits Histogram
	for i := range f.Operations {
		times := r.operation(f.Operations[i].Name)
		var latency Histogram
		latency.Merge(&times.unnamed.latency)
		latency.Merge(&times.named.latency)
		sent := latency.Len() + times.unnamed.refused + times.named.refused
		if sent > 0 {
			f.Operations[i].ResponseTimes = new(newResponseTimes(&latency, &times.waits, sent))
		}
		f.Times.Merge(&latency)
		waits.Merge(&times.waits)
	}
	f.ResponseTimes = newResponseTimes(f.Times, &waits, f.Calls.Sent)
	f.Steps = []StepTimes{}
	for _, step := range r.stepOrder {
		step.ResponseTimes = newResponseTimes(step.Times, &step.waits, step.Count)
		f.Steps = append(f.Steps, step.StepTimes)
	}
	f.groups = r.groups
	if r.timeline != nil {
		f.Traffic.Responses = r.timeline.close(f.Finish)
	}
}
