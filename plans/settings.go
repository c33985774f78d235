package plans

import (
	"cmp"
	"slices"
	"time"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/model"
	"tensile/plans/document"
)

// Settings are what the user of one flow can change without changing what it does.
type Settings struct {
	Workers        int
	Pace           Pace
	Stagger, Start time.Duration
	Poll           time.Duration // 0 leaves the client's own
	Attempts       Attempts      // 0 leaves the client's own
	FullBatches    bool          // each batch is as large as its operation takes
	FullPages      bool          // and so is each page
	AsDone         bool          // no result is left for the end
}

// Settings returns those of each flow, as they are written.
func (p *Plan) Settings() []Settings {
	all := make([]Settings, len(p.Flows))
	for i, flow := range p.Flows {
		all[i] = Settings{
			Workers: flow.Workers,
			Pace:    *cmp.Or(flow.Pace, &Pace{}),
			Stagger: flow.Stagger,
			Start:   flow.Start.Least(),
		}
	}
	return all
}

// With returns the plan with other settings for each flow.
func (p *Program) With(settings []Settings) *Plan {
	plan := p.Clone()
	for i, s := range settings {
		flow := &plan.Flows[i]
		flow.Workers = s.Workers
		flow.Stagger = s.Stagger
		if s.Pace != (Pace{}) {
			flow.Pace = &s.Pace
		}
		if s.Start != flow.Start.Least() {
			flow.Start = model.Fixed(s.Start)
		}
		if s.Poll > 0 {
			flow.Client = flow.Client.with("poll", document.String(input.FormatDuration(s.Poll)))
		}
		if s.Attempts > 0 {
			flow.Client = flow.Client.with("attempts", document.Encode(s.Attempts))
		}
	}
	clones := slices.Collect(plan.Steps())
	written := slices.Collect(p.Steps())
	for flow, a := range p.Calls() {
		if settings[flow].AsDone && a.Step.Results == AtEnd {
			clones[slices.Index(written, a.Step)].Results = AsDone
		}
		if most := p.FullPage(a); settings[flow].FullPages && most > 0 {
			clones[slices.Index(written, a.Step)].PageSize = most
		}
		if most := p.FullBatch(a); settings[flow].FullBatches && most > 0 {
			clones[slices.Index(written, a.Batched)].Batch = most
		}
	}
	return plan
}

// FullPage is the size to which a call could raise its pages, or 0.
func (p *Program) FullPage(a *Action) int {
	if a.Op.Paging != fabric.BySkip || a.Assumed.PageSize >= a.Op.PageSize {
		return 0
	}
	return a.Op.PageSize
}

// FullBatch is the size to which a call could raise its batches, or 0.
func (p *Program) FullBatch(a *Action) int {
	if most := p.Service.BatchLimit(a.Op); a.Batched != nil && a.Batched.Batch < most {
		return most
	}
	return 0
}

// with returns the client with one more key given. A nil client is the default.
func (c *Client) with(key string, value *document.Node) *Client {
	c = cmp.Or(c, defaultClient())
	fields := []document.Field{{Key: "preset", Value: c.Node}}
	if c.Node.Kind == document.Map {
		fields = slices.Clone(c.Node.Fields)
	}
	n := &document.Node{Kind: document.Map, Fields: fields}
	for _, overridden := range []string{key, "job_" + key, "scan_" + key} {
		if f := n.Field(overridden); f != nil {
			f.Value = value
		} else if overridden == key {
			n.Fields = append(n.Fields, document.Field{Key: key, Value: value})
		}
	}
	changed := new(Client)
	if err := n.Decode(changed); err != nil {
		panic(err) // the rest has been read before, and the value is our own
	}
	return changed
}

// Patient returns the client with its time limit on a call made some times longer, and that setting as a plan
// spells it. It returns nil if the client has no such limit.
func (c *Client) Patient(times int) (patient *Client, setting string) {
	key, limit := "give_up_after", c.GiveUpAfter
	if c.CutOffAfter > 0 {
		key, limit = "cut_off_after", c.CutOffAfter
	}
	if limit == 0 {
		return nil, ""
	}
	longer := input.FormatDuration(time.Duration(times) * time.Duration(limit))
	return c.with(key, document.String(longer)), key + ": " + longer
}
