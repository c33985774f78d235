package plans

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"tensile/internal/input"
	"tensile/internal/words"
	"tensile/plans/document"
)

// An assignment is one --set.
type assignment struct {
	name  string
	value *document.Node
}

// parseAssignments reads each name=value. Its errors quote nothing that may be a value.
func parseAssignments(set []string) ([]assignment, error) {
	var all []assignment
	for i, argument := range set {
		name, text, ok := strings.Cut(argument, "=")
		// A bare value in base64 ends in = or ==, and would pass for a name.
		if !ok || !document.IsReference(name) || text == "=" {
			return nil, input.Errorf("--set number %d: write name=value", i+1)
		}
		value, err := parseValue(name, text)
		if err != nil {
			return nil, input.Errorf("--set %s: a value that begins with { or [ must be a valid YAML map or list; "+
				"for plain text, use $env.NAME in the plan", name)
		}
		all = append(all, assignment{name, value.GivenAs(name)})
	}
	return all, nil
}

// parseValue reads only a list or a map as YAML, so that text keeps its # and its colons.
func parseValue(name, text string) (*document.Node, error) {
	value, err := document.Parse("--set "+name, []byte(text))
	if strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
		return value, err
	}
	if err == nil && value.Kind == document.Scalar && value.Text == text {
		return value, nil
	}
	return document.String(text), nil
}

// substitute fills in the plan's variables, everywhere but under vars, which stays as written.
func substitute(root *document.Node, set []string) (*document.Node, error) {
	given, err := parseAssignments(set)
	if err != nil {
		return nil, err
	}
	// A step that is named env may itself come from a variable, so it shows only after a first pass.
	vars := document.NewVariables()
	filled, err := fillIn(root, given, vars)
	if err != nil {
		return nil, err
	}
	if !ownsEnv(filled, given) {
		vars = document.NewVariables()
		vars.Environment = os.LookupEnv
		filled, err = fillIn(root, given, vars)
		if err != nil {
			return nil, err
		}
	}
	return filled.Traced(), checkUsed(root, given, vars)
}

// fillIn makes one pass. A variable may use those that are given, and those above it.
func fillIn(root *document.Node, given []assignment, vars *document.Variables) (*document.Node, error) {
	environment := document.NewVariables()
	environment.Environment = vars.Environment
	for _, a := range given {
		value, err := environment.Substitute(a.value)
		if err != nil {
			return nil, err
		}
		vars.Set(a.name, value)
	}
	for _, f := range declarations(root) {
		if isGiven(given, f.Key) {
			continue
		}
		value, err := vars.Substitute(f.Value)
		if err != nil {
			return nil, err
		}
		vars.Set(f.Key, value)
	}
	filled, err := vars.Substitute(withVars(root, &document.Node{}))
	if err != nil {
		return nil, err
	}
	return withVars(filled, cmp.Or(root.Get("vars"), &document.Node{})), nil
}

func declarations(root *document.Node) []document.Field {
	return cmp.Or(root.Get("vars"), &document.Node{}).Fields
}

func isGiven(given []assignment, name string) bool {
	return slices.ContainsFunc(given, func(a assignment) bool { return a.name == name })
}

// withVars returns root with another vars block, if it has one.
func withVars(root, vars *document.Node) *document.Node {
	return root.WithChildren(func(key string, child *document.Node) *document.Node {
		if strings.EqualFold(key, "vars") {
			return vars
		}
		return child
	})
}

// ownsEnv reports whether the plan has its own meaning for $env, which then comes first.
func ownsEnv(root *document.Node, given []assignment) bool {
	isDeclared := slices.ContainsFunc(declarations(root), func(f document.Field) bool {
		return f.Key == document.EnvName
	})
	isBound := slices.ContainsFunc(stepsOf(root), func(step *document.Node) bool {
		name := step.Get("as")
		return name != nil && name.Text == document.EnvName
	})
	return isDeclared || isBound || isGiven(given, document.EnvName)
}

// checkUsed reports a --set of a variable that the plan neither declares nor uses.
func checkUsed(root *document.Node, given []assignment, vars *document.Variables) error {
	var declared []string
	for _, f := range declarations(root) {
		declared = append(declared, f.Key)
	}
	for _, a := range given {
		if vars.Used(a.name) || slices.Contains(declared, a.name) {
			continue
		}
		remedy := "it has none"
		if len(declared) > 0 {
			remedy = words.Suggest(a.name, declared)
		}
		if a.value.Kind == document.Scalar && a.value.Text == "" {
			return root.At("vars").Errorf("a --set with no value names no variable of the plan; %s", remedy)
		}
		return root.At("vars").Errorf("the plan has no variable %q; %s", a.name, remedy)
	}
	return nil
}
