package recording

import (
	"net/http"
	"slices"
	"strings"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/internal/words"
)

var methods = []string{
	http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodHead,
}

// A labelled is an operation under the label that a load test gave its request.
type labelled struct {
	label uint32 // a digest
	op    *fabric.Operation
}

// anyLabel stands for the whole log. It is the digest of no label.
const anyLabel = 0

// An Assumption is that some calls, whose log leaves their method open, were of one operation.
type Assumption struct {
	Operation string `json:"operation"`
	Method    string `json:"method"`
	Calls     int    `json:"calls"`
}

// A doubt is a call whose method was assumed, and what else it may have been.
type doubt struct {
	labelled
	status int
}

// evidence is what the tables of a recording have shown of methods.
type evidence struct {
	seen    map[labelled]bool
	doubted map[doubt]bool
	rivals  []rival // in the order of the logs
}

// A rival is an operation that speaks against an assumption, if the log has it as well.
type rival struct {
	labelled
	fault error
}

// operationsAt lists the operations of a target's route, with any GET first. A path that spells a
// segment out is not the route that has a parameter there.
func (r *Reader) operationsAt(target string) []*fabric.Operation {
	parameters := func(op *fabric.Operation) int { return strings.Count(op.Path, "{") }
	var ops []*fabric.Operation
	for _, method := range methods {
		switch op := r.Catalog.Route(method, target); {
		case op == nil:
		case len(ops) == 0 || parameters(op) == parameters(ops[0]):
			ops = append(ops, op)
		case parameters(op) < parameters(ops[0]):
			ops = append(ops[:0], op)
		}
	}
	return ops
}

// findOperation gives an entry of a table its operation, unless it went to another service or, with
// a method, to a route that the catalog lacks.
func (r *Reader) findOperation(e *entry) (err error) {
	_, target := splitURL(e.url)
	switch {
	case e.op != nil:
	case e.method != "":
		e.op = r.Catalog.Route(e.method, target)
	case !r.isElsewhere(e.url):
		e.op, err = r.withoutMethod(e, target)
	}
	if e.op != nil {
		r.methods.seen[labelled{digest(e.label), e.op}] = true
		r.methods.seen[labelled{anyLabel, e.op}] = true
	}
	return err
}

// withoutMethod returns the operation that the route and the status leave, or else the one that may
// be assumed: that of the label's earlier calls, or the GET for a 200 or a 429.
func (r *Reader) withoutMethod(e *entry, target string) (*fabric.Operation, error) {
	ops := r.operationsAt(target)
	if len(ops) == 1 {
		return ops[0], nil
	}
	isOrdinary := e.status == http.StatusOK || e.status == http.StatusTooManyRequests
	switch {
	case len(ops) > 0:
	case !fabric.IsAPI(target):
		return nil, nil
	case isOrdinary:
		return r.assume(e, labelled{anyLabel, r.adopt(http.MethodGet, target)}, nil), nil
	default:
		return nil, methodUnknown(r.at(e.line), e.status, nil)
	}
	fitting := slices.DeleteFunc(slices.Clone(ops), func(op *fabric.Operation) bool {
		return fabric.IsSuccess(e.status) && !slices.Contains(op.Statuses, e.status)
	})
	earlier := slices.IndexFunc(fitting, func(op *fabric.Operation) bool {
		return e.label != "" && r.methods.seen[labelled{digest(e.label), op}]
	})
	switch {
	case len(fitting) == 1:
		return fitting[0], nil
	case earlier >= 0:
		return r.assume(e, labelled{digest(e.label), fitting[earlier]}, fitting), nil
	case isOrdinary && len(fitting) > 0 && fitting[0].Method == http.MethodGet:
		return r.assume(e, labelled{anyLabel, fitting[0]}, fitting), nil
	}
	return nil, methodUnknown(r.at(e.line), e.status, ops)
}

// assume takes a call for one of the operations that fit it, until another of them shows under that label.
func (r *Reader) assume(e *entry, as labelled, fitting []*fabric.Operation) *fabric.Operation {
	op := as.op
	i := slices.IndexFunc(r.Assumed, func(a Assumption) bool { return a.Operation == op.Name })
	if i < 0 {
		i = len(r.Assumed)
		r.Assumed = append(r.Assumed, Assumption{Operation: op.Name, Method: op.Method})
	}
	r.Assumed[i].Calls++

	d := doubt{as, e.status}
	if r.methods.doubted[d] {
		return op
	}
	r.methods.doubted[d] = true
	for _, other := range fitting {
		if other != op {
			fault := methodUnknown(r.at(e.line), e.status, []*fabric.Operation{op, other})
			r.methods.rivals = append(r.methods.rivals, rival{labelled{d.label, other}, fault})
		}
	}
	return op
}

// contradiction returns the fault of the first assumption that the logs speak against, or nil.
func (e *evidence) contradiction() error {
	for _, rival := range e.rivals {
		if e.seen[rival.labelled] {
			return rival.fault
		}
	}
	return nil
}

func methodUnknown(at input.Place, status int, ops []*fabric.Operation) error {
	const remedy = "add a column named method"
	if len(ops) == 0 {
		return at.Errorf("the call has no method, and its route is not a known one; %s", remedy)
	}
	var choices []string
	for _, op := range ops {
		choices = append(choices, op.Method+" ("+op.Name+")")
	}
	return at.Errorf("the call has no method, and its status %d does not tell %s apart; %s",
		status, words.List(choices, "and"), remedy)
}
