package simulator

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/goccy/go-json" // with encoding/json/v2, the handler takes 1.2 to 1.6 times the CPU for a full page
	"github.com/tidwall/gjson"

	"tensile/fabric"
	"tensile/model"
	"tensile/simulator/tenant"
)

// consult lets the tenant answer a call that the model has accepted. It leaves x.body nil where the
// tenant has nothing to say.
func (s *Simulator) consult(x *exchange) *tenant.Fault {
	op := x.call.Op
	x.locate()
	if x.binding.isWithin {
		owner, fault := s.tenant.Get(x.place, x.id)
		if fault != nil && !x.isPlanned() {
			return fault
		}
		x.owner = owner
		if fault != nil { // a plan may name what the tenant lacks
			x.binding.handle = nil
		}
	}
	switch handle := x.binding.handle; {
	case handle == nil && (op.Polls != fabric.NoTask || op.Fetches != fabric.NoTask):
		return s.follow(x)
	case len(x.refreshes) > 0 && !x.hasAssumedRows():
		x.answer.Rows = len(x.refreshes)
		x.body = x.history(x.refreshes)
	case op.Task == fabric.LongRunning && x.answer.Task.Outcome == fabric.Failed: // it changes nothing
	case op.Task == fabric.Scan:
		return s.startScan(x)
	case handle == nil && op.Creates != nil && x.answer.State == fabric.Running:
		s.keepResult(x, x.assumedCreation())
	case handle == nil && strings.HasSuffix(op.Name, "-definition"):
		s.keepResult(x, []byte(noDefinition))
	case handle != nil && !x.hasAssumedRows():
		return handle(s, x)
	}
	return nil
}

// keepResult keeps the result of the task that the call has started, if it has started one.
func (s *Simulator) keepResult(x *exchange, result []byte) {
	if x.answer.State == fabric.Running {
		s.results.Add(x.answer.Task, result)
	}
}

// giveBody puts the body that the service file has for the operation in place of any other. A plan's
// requests do not get it, since they must agree with their prediction.
func (s *Simulator) giveBody(x *exchange) {
	body := s.options.Service.Operations[x.call.Op.Name].Body
	if body == "" || x.isPlanned() {
		return
	}
	x.body = []byte(body)
	if x.call.Op.Task != fabric.NoTask {
		s.definitions.Remove(x.answer.Task)
		s.keepResult(x, x.body)
	}
}

// listRows answers with one page of a list that has count rows.
func (x *exchange) listRows(count int, row func(i int) []byte) {
	first := min(x.position, count)
	x.answer.Rows = min(count-first, x.answer.PageSize)
	x.answer.Total = count
	next := first + x.answer.Rows
	x.answer.More = next < count
	x.body = x.page(next, func(out []byte, i int) []byte { return append(out, row(first+i)...) })
}

// hasAssumedRows reports whether the step or the service says how many rows the call returns.
func (x *exchange) hasAssumedRows() bool {
	if x.call.Profile != nil && x.call.Profile.Returns != nil {
		return true
	}
	return x.options.Service.Operations[x.call.Op.Name].Returns != nil
}

func mustJSON[T any](value T) []byte {
	text, _ := json.Marshal(value) // strings always encode
	return text
}

func (s *Simulator) startScan(x *exchange) *tenant.Fault {
	ids := gjson.GetBytes(x.request, "workspaces").Array()
	if most := s.options.Service.BatchLimit(x.call.Op); len(ids) == 0 || most > 0 && len(ids) > most {
		return tenant.Invalid(fmt.Sprintf("The workspaces field must list 1 to %d ids.", most))
	}
	result := []byte(`{"workspaces":[`)
	for _, id := range ids {
		if r, fault := s.tenant.Get(tenant.Place{Kind: tenant.Workspace}, id.Str); fault == nil {
			result = append(appendNamed(result, r), ',')
		}
	}
	s.results.Add(x.answer.Task, append(bytes.TrimSuffix(result, []byte(",")), "]}"...))
	return nil
}

// follow checks a poll, or the fetch of a result.
func (s *Simulator) follow(x *exchange) *tenant.Fault {
	task := x.call.Task
	switch isFetch := x.call.Op.Fetches != fabric.NoTask; {
	case task == model.Task{}:
		return notFound("The requested operation could not be found.")
	case isFetch && task.State(x.now) == fabric.Running:
		return badRequest("OperationNotSucceeded", "The operation has not completed.")
	case isFetch && !task.Result:
		return badRequest("OperationHasNoResult", "The operation has no result.")
	case isFetch:
		if ref, isDefinition := s.definitions.Get(task); isDefinition {
			return s.fetchDefinition(x, ref)
		}
		x.body, _ = s.results.Get(task) // one that has been forgotten is made up
	}
	return nil
}
