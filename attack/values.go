package attack

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"tensile/attack/engine"
	"tensile/fabric"
	"tensile/plans"
	"tensile/plans/document"
)

// values fills in the references of one request, such as $workspace.id.
type values struct {
	call         *engine.Call
	run          string
	placeholders bool  // stand in for what a simulator's responses lack
	err          error // about the first reference that could not be filled in
}

// lookUp returns what a reference stands for, as JSON. Of a batch it is an array.
func (v *values) lookUp(ref document.Part) string {
	switch ref.Name {
	case "run":
		return quote(v.run)
	case "copy":
		return strconv.Itoa(v.call.Attempt.Sender.Copy)
	case "n":
		return strconv.Itoa(v.call.N)
	}
	scope := v.call.Scope
	for scope != nil && scope.Name != ref.Name {
		scope = scope.Outer
	}
	if scope == nil || len(scope.Values) == 0 {
		return v.missing(ref)
	}
	found := make([]string, len(scope.Values))
	for i, value := range scope.Values {
		found[i] = v.field(value, ref)
	}
	if scope.IsBatch {
		return "[" + strings.Join(found, ",") + "]"
	}
	return found[0]
}

// field returns the part of a JSON value that a reference asks for.
func (v *values) field(value string, ref document.Part) string {
	if ref.Text == "" {
		return value
	}
	field := gjson.Get(value, ref.Text).Raw
	if field == "" || field == "null" {
		return v.missing(ref)
	}
	return field
}

// missing returns a placeholder for a reference that has no value. Against a real target that is an error.
func (v *values) missing(ref document.Part) string {
	if !v.placeholders && v.err == nil {
		v.err = v.call.Action.Step.Node.At().Errorf(
			"the response named %s has no %s; check the field's name", ref.Name, cmp.Or(ref.Text, "value"))
	}
	return quote(plans.Placeholder(ref.Text))
}

// text returns what a reference stands for, as plain text. A whole resource stands for its id.
func (v *values) text(ref document.Part) string {
	value := gjson.Parse(v.lookUp(ref))
	id := value.Get("id")
	if value.IsObject() && id.Exists() {
		value = id
	}
	return value.String()
}

// body returns the step's body. A scan that has none asks for the workspaces in hand.
func (v *values) body() []byte {
	c := v.call
	stated := c.Action.Step.Body
	switch {
	case stated != nil && stated.Kind == document.Scalar && c.Op.ContentType != fabric.JSON:
		return []byte(plans.Join(document.Split(stated.Text), v.text))
	case stated != nil:
		return v.appendJSON(nil, stated)
	case c.Op.Task == fabric.Scan && c.Scope != nil:
		ids := v.lookUp(document.Part{Name: c.Scope.Name, Text: "id"})
		if !c.Scope.IsBatch {
			ids = "[" + ids + "]"
		}
		return []byte(`{"workspaces":` + ids + "}")
	}
	return nil
}

// appendJSON writes a part of a plan as JSON, with its references filled in.
func (v *values) appendJSON(out []byte, n *document.Node) []byte {
	switch n.Kind {
	case document.Scalar:
		return append(out, v.scalar(n)...)
	case document.List:
		out = append(out, '[')
		for _, item := range n.Items {
			out = v.appendJSON(out, item)
			out = append(out, ',')
		}
		return closeWith(out, ']')
	case document.Map:
		out = append(out, '{')
		for _, f := range n.Fields {
			out = append(out, quote(f.Key)+":"...)
			out = v.appendJSON(out, f.Value)
			out = append(out, ',')
		}
		return closeWith(out, '}')
	default:
		return append(out, "null"...)
	}
}

// closeWith ends an array or an object, without the comma after its last member.
func closeWith(out []byte, bracket byte) []byte {
	if out[len(out)-1] == ',' {
		out = out[:len(out)-1]
	}
	return append(out, bracket)
}

// scalar writes a scalar as JSON. A number, a boolean or a lone reference keeps its type, and the rest
// is a string.
func (v *values) scalar(n *document.Node) string {
	bare := strings.ToLower(n.Text)
	if !n.IsText && json.Valid([]byte(bare)) {
		return bare
	}
	parts := document.Split(n.Text)
	if len(parts) == 1 && parts[0].Name != "" {
		return v.lookUp(parts[0])
	}
	return quote(plans.Join(parts, v.text))
}

func quote(text string) string { return string(gjson.AppendJSONString(nil, text)) }
