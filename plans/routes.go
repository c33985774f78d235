package plans

import (
	"cmp"
	"encoding/hex"
	"errors"
	"net/http"
	"slices"
	"strings"

	"tensile/fabric"
	"tensile/internal/words"
	"tensile/model"
	"tensile/plans/document"
)

// checkService reports names in the block n that are neither buckets nor operations.
func checkService(service *model.Service, n *document.Node) error {
	catalog := service.Catalog()
	for _, section := range []string{"operations", "limits", "used"} {
		for _, f := range cmp.Or(n.Get(section), &document.Node{}).Fields {
			name := strings.ToLower(f.Key)
			op := catalog.Named(name)
			switch {
			case op == nil && section == "operations":
				return f.Place.Errorf("%s; to add it, give its route", unknownOperation(f.Key, catalog.Names()))
			case op == nil && !fabric.IsBucket(name):
				return f.Place.Errorf("%s", unknownOperation(f.Key, append(fabric.Bucket("").Choices()[:3], catalog.Names()...)))
			case op != nil && op.Shares != "" && section != "operations":
				return f.Place.Errorf("%s counts against the limit of %s; name that one", name, op.Shares)
			case section == "used" && !slices.ContainsFunc(service.LimitsOf(name), func(l fabric.Limit) bool { return l.Per > 0 }):
				return f.Place.Errorf("%s has no known limit to have used; set one under limits", name)
			}
		}
	}
	return nil
}

func unknownOperation(name string, known []string) string {
	remedy := "`tensile limits WORD` finds operations, and a call may be a method and path"
	if nearest, ok := words.Nearest(name, known); ok {
		remedy = words.Suggest(name, []string{nearest})
	}
	return "unknown operation " + words.Quote(name) + "; " + remedy
}

// Operation finds what a user means by a name, or by a method and path.
func Operation(catalog *fabric.Catalog, text string) (op *fabric.Operation, path string, err error) {
	if !strings.Contains(text, "/") {
		if op = catalog.Named(text); op == nil {
			return nil, "", errors.New(unknownOperation(text, catalog.Names()))
		}
		return op, op.Path, nil
	}
	var route model.Route
	if err := route.UnmarshalText([]byte(text)); err != nil {
		return nil, "", err
	}
	return catalog.Route(route.Method, route.Path), route.Path, nil
}

func workPath(w *Work) string { return fabric.WorkPath + hex.EncodeToString([]byte(w.Operation())) }

// adoptRoutes adds to the service the work of each step, and each route that the catalog lacks.
func (p *Plan) adoptRoutes() error {
	catalog := p.Service.Catalog()
	for step := range p.Steps() {
		name, endpoint := step.endpoint()
		if name == "" || catalog.Route(endpoint.Route.Method, endpoint.Route.Path) != nil {
			continue
		}
		if p.Service.Operations == nil {
			p.Service.Operations = map[string]model.Endpoint{}
		}
		if len(p.Service.Operations) >= MaxOperations {
			return step.Node.At().Errorf("the plan calls more than the limit of %d routes that the catalog lacks; use {parameters} in paths", MaxOperations)
		}
		p.Service.Operations[name] = endpoint
		catalog = p.Service.Catalog()
	}
	return nil
}

// endpoint describes the route that a step calls, if it gives one and not an operation's name.
func (s *Step) endpoint() (name string, e model.Endpoint) {
	if s.Work != nil {
		return s.Work.Operation(), model.Endpoint{Route: model.Route{Method: http.MethodPost, Path: workPath(s.Work)}, Effect: fabric.Compute}
	}
	if s.Call == nil || e.Route.UnmarshalText([]byte(s.Call.Text)) != nil {
		return "", e
	}
	e.Route.Path, _, _ = strings.Cut(strings.ReplaceAll(e.Route.Path, "${", "{"), "?")
	e.Paged, e.LongRunning = s.Each != nil || s.Returns != nil, s.Takes.Mean() > 0
	return strings.ToLower(e.Route.Method + " " + e.Route.Path), e
}
