package fabric

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A Creation says what an operation adds to a tenant, and how that is taken away again.
type Creation struct {
	Novelty Novelty
	// DeletedBy is nil if the thing lasts: no call deletes it, or the response does not say which it is.
	DeletedBy *Operation
	// ID is the fields of the response that fill the last parameters of DeletedBy's path. The other
	// parameters are those at the same place in the path of the request.
	ID []string

	deletedBy string
}

// Novelty says how to tell that what an operation made was not there before.
type Novelty uint8

// The kinds of novelty.
const (
	AlwaysNew    Novelty = iota
	NewOrChanged         // nothing tells
	NewByPolicy          // a 201 does, or a shortcutConflictPolicy that cannot overwrite
	NewByRow             // each row's operationType does
)

// IsUndone reports whether what a request for the target creates can be deleted afterwards.
func (c *Creation) IsUndone(target string) bool {
	return c.DeletedBy != nil && (c.Novelty != NewByPolicy || !mayOverwrite(target))
}

func mayOverwrite(target string) bool {
	_, query := SplitTarget(target)
	return slices.ContainsFunc(query.Values("shortcutConflictPolicy"), func(policy string) bool {
		return !strings.EqualFold(policy, "Abort") && !strings.EqualFold(policy, "GenerateUniqueName")
	})
}

// Undoes reports whether op is a way to delete something that another operation creates.
func (op *Operation) Undoes() bool {
	return op.Method == http.MethodDelete || slices.ContainsFunc(Builtin().Operations(), func(other *Operation) bool {
		return other.Creates != nil && other.Creates.DeletedBy == op
	})
}

// Made is what one request has created.
type Made struct {
	Paths []string // at which Creation.DeletedBy deletes things that are sure to be new
	More  bool     // it has made, or may have made, more than those
}

// Made reads what a request for the target has created, from its response or its task's result.
func (op *Operation) Made(target string, status int, body []byte) Made {
	c := op.Creates
	isUndone := c.IsUndone(target) || c.DeletedBy != nil && status == http.StatusCreated
	things := gjson.ParseBytes(body)
	if op.Bulk.Rows != "" {
		things = things.Get(op.Bulk.Rows)
	}
	if !isUndone || len(c.ID) > 0 && (!gjson.ValidBytes(body) || !things.Exists()) {
		return Made{More: true}
	}
	rows := []gjson.Result{things}
	if things.IsArray() {
		rows = things.Array()
	}
	var made Made
	for _, row := range rows {
		path, isNamed := op.PathOf(target, row)
		change := row.Get("operationType").Str
		switch {
		case c.Novelty == NewByRow && strings.EqualFold(change, "Update"):
		case !isNamed && op.Bulk.failed(row):
		case c.Novelty == NewByPolicy && op.Bulk.failed(row):
		case !isNamed, c.Novelty == NewByRow && !strings.EqualFold(change, "Create"):
			made.More = true
		default:
			made.Paths = append(made.Paths, path)
		}
	}
	return made
}

// PathOf returns the path at which to delete a thing that a request for the target has made. It
// reports false if the thing's fields do not name it beyond doubt.
func (op *Operation) PathOf(target string, thing gjson.Result) (string, bool) {
	deletedBy, fields := op.Creates.DeletedBy, op.Creates.ID
	template, _ := SplitTarget(deletedBy.Path)
	segments := strings.Split(strings.Trim(template, "/"), "/")
	for i, segment := range slices.Backward(segments) {
		switch last := len(fields) - 1; {
		case !isParameter(segment):
		case last < 0:
			segments[i] = Segment(target, i)
		case !isName(fields[last], thing.Get(fields[last]).String()):
			return "", false
		default:
			segments[i] = EscapeParameter(strings.Trim(segment, "{}"), thing.Get(fields[last]).String())
			fields = fields[:last]
		}
	}
	path := "/" + strings.Join(segments, "/")
	// A path that a server could read as another's must never be deleted.
	for _, reading := range Readings(path) {
		if Builtin().Route(deletedBy.Method, reading) != deletedBy {
			return "", false
		}
	}
	return path, true
}

var (
	idPattern      = regexp.MustCompile(`^(?i:[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|\d{1,18})$`)
	unclearPattern = regexp.MustCompile(`^/*$|(^|/)[. ]+(/|$)|//|\\`)
)

// isName reports whether a field's value can stand in a path. An id is a GUID or a number, and so
// no echo of a secret.
func isName(field, value string) bool {
	if strings.HasSuffix(strings.ToLower(field), "id") {
		return idPattern.MatchString(value)
	}
	return !unclearPattern.MatchString(value)
}

// Canonical returns the one spelling of the path of a thing. A workspace has a path in Power BI's API
// too, and an item one under its type.
func Canonical(target string) string {
	const collection = 3
	const names = 6 // from this segment on come the names of shortcuts, whose case counts
	const groups = "/v1.0/myorg/groups"
	path, _ := SplitTarget(target)
	if hasPrefixFold(path, groups) {
		path = "/v1/workspaces" + path[len(groups):]
	}
	segments := strings.Split(strings.Trim(path, "/"), "/")
	for i := range min(len(segments), names) {
		segments[i] = strings.ToLower(segments[i])
	}
	if len(segments) > collection && segments[1] == "workspaces" && holdsItems(segments[collection]) {
		segments[collection] = "items"
	}
	return "/" + strings.Join(segments, "/")
}

// holdsItems reports whether a collection of a workspace, in lower case, is one of items.
func holdsItems(collection string) bool {
	if collection == "datasets" || collection == "recoverableitems" {
		return true
	}
	list := Builtin().Route(http.MethodGet, "/v1/workspaces/x/"+collection)
	notItems := []string{"folders", "roleassignments", "managedprivateendpoints"}
	return list != nil && list.List && !slices.Contains(notItems, collection)
}

// IsNotFound reports whether a response to op is Fabric's own word that something does not exist.
// A proxy or a gateway answers 404 too, but in another shape.
func IsNotFound(op *Operation, status int, body []byte) bool {
	field := "errorCode"
	if op.PowerBI() {
		field = "error.code"
	}
	// A bare NotFound is what an unknown route gets.
	thing, isNotFound := strings.CutSuffix(gjson.GetBytes(body, field).Str, "NotFound")
	return status == http.StatusNotFound && isNotFound && thing != ""
}
