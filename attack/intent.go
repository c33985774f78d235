package attack

import (
	"tensile/fabric"
	"tensile/internal/input"
	"tensile/model"
	"tensile/plans"
)

// An Intent is all that a Guard needs to know of the step that a request comes from.
type Intent struct {
	Op      *fabric.Operation // that the step calls
	Stated  fabric.Effect     // what the step says that the call does, if it does say
	Assumed *model.Profile    // its cost and duration
	At      input.Place       // where the call is written
}

// IntentOf returns the intent of an action that makes a call.
func IntentOf(action *plans.Action) Intent {
	return Intent{
		Op:      action.Op,
		Stated:  action.Stated,
		Assumed: &action.Assumed,
		At:      action.Step.Node.At("call"),
	}
}

// A FirstRequest is the first request of a step, as far as it is known before the run.
type FirstRequest struct {
	Intent  Intent
	Request Request
}

// FirstRequests lists one for each call of a program, in the plan's order.
func FirstRequests(program *plans.Program) ([]FirstRequest, error) {
	previews, err := Preview(program)
	if err != nil {
		return nil, err
	}
	var all []FirstRequest
	for action, request := range previews {
		all = append(all, FirstRequest{Intent: IntentOf(action), Request: request})
	}
	return all, nil
}
