package fabric

import (
	"cmp"
	"strings"
)

// A route is a node in a tree of path segments. http.ServeMux cannot hold Fabric's paths: some
// differ only by their query, some overlap, and letter case does not count.
type route struct {
	segment    string
	literals   []*route
	parameter  *route
	spans      bool // a parameter that may hold slashes
	operations []*Operation
}

func (r *route) add(template string, op *Operation) {
	path, _, _ := strings.Cut(template, "?")
	for segment := range strings.SplitSeq(strings.Trim(path, "/"), "/") {
		r = r.child(segment)
	}
	r.operations = append(r.operations, op)
}

func (r *route) child(segment string) *route {
	if isParameter(segment) {
		if r.parameter == nil {
			r.parameter = &route{}
		}
		r.parameter.spans = r.parameter.spans || SpansSegments(strings.Trim(segment, "{}"))
		return r.parameter
	}
	next := r.literal(segment)
	if next == nil {
		next = &route{segment: segment}
		r.literals = append(r.literals, next)
	}
	return next
}

func (r *route) literal(segment string) *route {
	for _, next := range r.literals {
		if len(next.segment) == len(segment) && strings.EqualFold(next.segment, segment) {
			return next
		}
	}
	return nil
}

// find prefers the route with the earliest literal segment.
func (r *route) find(method, path, query string) *Operation {
	if path == "" {
		return r.choose(method, query)
	}
	segment, rest, _ := strings.Cut(path, "/")
	if next := r.literal(segment); next != nil {
		if op := next.find(method, rest, query); op != nil {
			return op
		}
	}
	for next := r.parameter; next != nil; _, rest, _ = strings.Cut(rest, "/") {
		if op := next.find(method, rest, query); op != nil || !next.spans || rest == "" {
			return op
		}
	}
	return nil
}

// choose takes the operation that the query asks for, else the stable one, else any.
func (r *route) choose(method, query string) *Operation {
	var stable, other *Operation
	for _, op := range r.operations {
		selector := op.Selector()
		switch {
		case op.Method != method:
		case selector != "" && strings.Contains("&"+strings.ToLower(query)+"&", "&"+selector+"&"):
			return op
		case strings.HasSuffix(selector, "=true"):
			other = op
		default:
			stable = op
		}
	}
	return cmp.Or(stable, other)
}

func isParameter(segment string) bool { return strings.Contains(segment, "{") }

// SpansSegments reports whether the value of a path parameter may hold slashes.
func SpansSegments(parameter string) bool {
	return parameter == "filePath" || parameter == "shortcutPath"
}
