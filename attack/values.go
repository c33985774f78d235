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

// values fills in the references of one request, and keeps the first that it could not.
type values struct {
	call         *engine.Call
	run          string
	placeholders bool // stand in for what a simulator's responses lack
	err          error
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
		if found[i] = value; ref.Text != "" {
			if found[i] = gjson.Get(value, ref.Text).Raw; found[i] == "" || found[i] == "null" {
				found[i] = v.missing(ref)
			}
		}
	}
	if scope.IsBatch {
		return "[" + strings.Join(found, ",") + "]"
	}
	return found[0]
}

func (v *values) missing(ref document.Part) string {
	if !v.placeholders && v.err == nil {
		v.err = v.call.Action.Step.Node.At().Errorf("the response named %s has no %s; check the field's name", ref.Name, cmp.Or(ref.Text, "value"))
	}
	return quote(plans.Placeholder(ref.Text))
}

// text returns what a reference stands for, as plain text. A whole resource stands for its id.
func (v *values) text(ref document.Part) string {
	value := gjson.Parse(v.lookUp(ref))
	if id := value.Get("id"); value.IsObject() && id.Exists() {
		value = id
	}
	return value.String()
}

// body returns the step's body. A scan that has none asks for the workspaces in hand.
func (v *values) body() []byte {
	c := v.call
	switch {
	case c.Action.Step.Body != nil && c.Action.Step.Body.Kind == document.Scalar && c.Op.ContentType != fabric.JSON:
		return []byte(plans.Join(document.Split(c.Action.Step.Body.Text), v.text))
	case c.Action.Step.Body != nil:
		return v.appendJSON(nil, c.Action.Step.Body)
	case c.Op.Task == fabric.Scan && c.Scope != nil:
		ids := v.lookUp(document.Part{Name: c.Scope.Name, Text: "id"})
		if !c.Scope.IsBatch {
			ids = "[" + ids + "]"
		}
		return []byte(`{"workspaces":` + ids + "}")
	}
	return nil
}

func (v *values) appendJSON(out []byte, n *document.Node) []byte {
	switch n.Kind {
	case document.Scalar:
		return append(out, v.scalar(n)...)
	case document.List:
		out = append(out, '[')
		for _, item := range n.Items {
			out = append(v.appendJSON(out, item), ',')
		}
		return closeWith(out, ']')
	case document.Map:
		out = append(out, '{')
		for _, f := range n.Fields {
			out = append(v.appendJSON(append(out, quote(f.Key)+":"...), f.Value), ',')
		}
		return closeWith(out, '}')
	default:
		return append(out, "null"...)
	}
}

func closeWith(out []byte, bracket byte) []byte {
	if out[len(out)-1] == ',' {
		out = out[:len(out)-1]
	}
	return append(out, bracket)
}

func (v *values) scalar(n *document.Node) string {
	if bare := strings.ToLower(n.Text); !n.IsText && json.Valid([]byte(bare)) {
		return bare
	}
	parts := document.Split(n.Text)
	if len(parts) == 1 && parts[0].Name != "" {
		return v.lookUp(parts[0])
	}
	return quote(plans.Join(parts, v.text))
}

func quote(text string) string { return string(gjson.AppendJSONString(nil, text)) }
