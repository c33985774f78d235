package attack

import (
	"context"
	"maps"
	"slices"
	"time"

	"tensile/attack/engine"
	"tensile/plans"
	"tensile/plans/document"
	"tensile/trace"
)

// A ScriptedCall is one logical call of a Script.
type ScriptedCall struct {
	Identity string
	Request  string // a method and a target, such as "GET /v1/workspaces"
}

// A Script sends a fixed list of calls for a caller that has no plan. They are retried, paged and
// polled as in a run. Each identity sends its own in order, and identities work side by side.
type Script struct {
	program *plans.Program
	indexes map[*plans.Step]int
}

// NewScript readies the calls, and sends nothing yet.
func NewScript(calls []ScriptedCall) (*Script, error) {
	byIdentity := map[string][]int{}
	for i, call := range calls {
		byIdentity[call.Identity] = append(byIdentity[call.Identity], i)
	}
	plan := new(plans.Plan)
	indexes := map[*plans.Step]int{}
	for _, name := range slices.Sorted(maps.Keys(byIdentity)) {
		steps := make([]plans.Step, len(byIdentity[name]))
		for i, index := range byIdentity[name] {
			steps[i].Call = document.String(calls[index].Request)
			indexes[&steps[i]] = index
		}
		plan.Flows = append(plan.Flows, plans.Flow{Name: name, Identity: document.String(name), Steps: steps})
	}
	program, err := plan.Compile()
	if err != nil {
		return nil, err
	}
	return &Script{program: program, indexes: indexes}, nil
}

// Index returns the position, in the list given to NewScript, of a call that a Guard is shown.
func (s *Script) Index(c *engine.Call) int { return s.indexes[c.Action.Step] }

// Send sends the calls in real time, and returns once all have ended.
func (s *Script) Send(ctx context.Context, target Target, sink trace.Sink) error {
	wire, err := NewWire(s.program, target)
	if err != nil {
		return err
	}
	defer wire.Close()
	return RealTime(ctx, engine.New(s.program, 1, sink), wire, time.Now(), nil)
}
