package plans

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/internal/words"
	"tensile/plans/document"
)

// YAML writes the plan as it is saved. Variables are filled in, except in bodies, queries and checks.
// Those, and one more for each literal credential, are declared under vars as withheld, so the plan reads
// back and gives the same figures.
func (p *Plan) YAML() []byte { return p.saved().YAML() }

// About is the plan's description, for a report. It is empty if that could hold a secret.
func (p *Plan) About() string {
	if p.describesPrivately() || p.Description == document.Withheld {
		return ""
	}
	return p.Description
}

func (p *Plan) saved() *document.Node {
	saved := *p
	saved.Format = Format
	saved.Vars = nil
	if p.describesPrivately() {
		saved.Description = document.Withheld
	}
	root := document.Encode(saved)
	w := withholder{catalog: p.Service.Catalog(), earlier: p.Vars, vars: map[string]*document.Node{}}
	// Encode made the maps of steps and operations anew, so they can be changed in place.
	for _, step := range stepsOf(root) {
		w.step(step)
	}
	for _, route := range routesOf(root) {
		*route = *w.route(p.writtenRoute(route))
	}
	if len(w.vars) > 0 {
		declared := document.Field{Key: "vars", Value: document.Encode(w.vars)}
		root.Fields = slices.Insert(root.Fields, 1, declared) // after the format
	}
	return root
}

// writtenRoute returns the node from which an encoded route was read, which knows its variables.
func (p *Plan) writtenRoute(encoded *document.Node) *document.Node {
	_, target, _ := strings.Cut(encoded.Text, " ")
	for _, route := range p.routes {
		written := strings.TrimSpace(route.Text)
		if strings.Contains(target, "?") && strings.HasSuffix(written, " "+target) &&
			strings.EqualFold(strings.Fields(written)[0], strings.Fields(encoded.Text)[0]) {
			return route
		}
	}
	return encoded
}

// CheckComplete reports the values that a saved plan lacks. A plan that fails it may be predicted
// or simulated, but must not be sent to a live target.
func (p *Plan) CheckComplete() error {
	sent := slices.Clone(p.routes)
	for step := range p.Steps() {
		sent = append(sent, step.Call, step.Body)
		for _, name := range slices.Sorted(maps.Keys(step.With)) {
			sent = append(sent, step.With[name])
		}
		for _, path := range slices.Sorted(maps.Keys(step.Check)) {
			sent = append(sent, step.Check[path])
		}
	}
	var place *input.Place
	var flags []string
	for n := range document.Sources(sent...) {
		if !n.IsWithheld() {
			continue
		}
		place = cmp.Or(place, &n.Place)
		for _, use := range n.Uses {
			flag := "--set " + use.Name + "=VALUE"
			if use.Value.IsWithheld() && !slices.Contains(flags, flag) {
				flags = append(flags, flag)
			}
		}
	}
	if place == nil {
		return nil
	}
	remedy := "write the value in place of " + document.Withheld
	if flags != nil {
		remedy = "pass " + words.List(flags, "and")
	}
	return place.Errorf("a value was withheld when this plan was saved, and a live target needs it; %s", remedy)
}

// A withholder takes the private values out of a plan, and declares a variable for each.
type withholder struct {
	catalog *fabric.Catalog
	earlier map[string]*document.Node // the variables that the plan declared itself
	vars    map[string]*document.Node
	masks   int
}

func (w *withholder) step(step *document.Node) {
	for _, f := range queryOf(step, w.catalog) {
		f.Value = w.value(f.Value, f.Key, namesQueryCredential(f.Key))
	}
	if body := step.Field("body"); body != nil {
		body.Value = w.value(body.Value, "body", false)
	}
	if check := step.Field("check"); check != nil {
		check.Value = w.value(check.Value, "check", false)
	}
	if call := step.Field("call"); call != nil {
		call.Value = w.route(call.Value)
	}
}

// declare adds the variable that a use needs, with text to stand for its value, and returns its name.
func (w *withholder) declare(use document.Use, standIn string) string {
	if !document.IsReference(use.Name) {
		return w.mask("value", standIn)
	}
	if strings.HasPrefix(use.Name, document.EnvName+".") && use.Value.Given != use.Name && w.earlier[use.Name] == nil {
		w.vars[document.EnvName] = withheld(document.Withheld) // env is the plan's own, and stays so
	}
	// A stand-in that holds a path can serve in a body too, but not the other way round.
	if w.vars[use.Name] == nil || standIn != document.Withheld {
		w.vars[use.Name] = withheld(standIn)
	}
	return use.Name
}

func withheld(standIn string) *document.Node {
	return &document.Node{Kind: document.Scalar, Text: standIn, IsText: true}
}

var unfitForName = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// mask adds a new variable for a value that stood under a key, and returns its name.
func (w *withholder) mask(key, standIn string) string {
	stem := "masked-" + cmp.Or(unfitForName.ReplaceAllString(key, ""), "value")
	name := stem
	for w.vars[name] != nil || w.earlier[name] != nil {
		w.masks++
		name = fmt.Sprint(stem, "-", w.masks+1)
	}
	w.vars[name] = withheld(standIn)
	return name
}

// value returns a body or a query value as it is saved. isCredential says that its key names one.
func (w *withholder) value(n *document.Node, key string, isCredential bool) *document.Node {
	if use, ok := n.Variable(); ok {
		return document.Reference(w.declare(use, document.Withheld))
	}
	if n.Kind == document.Scalar {
		return w.scalar(n, key, isCredential)
	}
	// Fabric's parameters, and Spark's settings, are pairs such as {name: password, value: x}.
	isPair := slices.ContainsFunc(n.Fields, labelsCredential)
	isAfterFlag := false // as in a job's arguments
	return n.WithChildren(func(inner string, child *document.Node) *document.Node {
		switch {
		case n.Kind == document.List:
			isValue := isAfterFlag
			isAfterFlag = strings.HasPrefix(child.Text, "-") && namesCredential(child.Text)
			return w.value(child, key, isCredential || isValue)
		case isPair && strings.HasSuffix(strings.ToLower(inner), "value"):
			return w.value(child, inner, true)
		}
		return w.value(child, inner, namesCredential(inner) || isCredential && !namesLabel(inner))
	})
}

// labelsCredential reports whether a field says that the value beside it is a credential.
func labelsCredential(f document.Field) bool {
	key := strings.ToLower(f.Key)
	isName := key == "key" || strings.HasSuffix(key, "name")
	return isName && namesCredential(f.Value.Text) || key == "type" && strings.EqualFold(f.Value.Text, "SecureString")
}

// describesPrivately reports whether the description shows a credential, or what feeds a body or a query.
func (p *Plan) describesPrivately() bool {
	if written := p.Node.Get("description"); written != nil && written.Uses != nil {
		private := privateValues(p.Node, p.Service.Catalog())
		for source := range document.Sources(written) {
			if private[source] {
				return true
			}
		}
	}
	return holdsCredential(p.Description)
}

func (w *withholder) scalar(n *document.Node, key string, isCredential bool) *document.Node {
	if !n.IsText && (strings.EqualFold(n.Text, "true") || strings.EqualFold(n.Text, "false")) {
		return n
	}
	unfilled := n.Respelled(func(use document.Use, _ string) string {
		return use.Filter.Spell(w.declare(use, document.Withheld))
	})
	parts := document.Split(unfilled.Text)
	if !w.maskParts(parts, key, isCredential) && n.Uses == nil {
		return n
	}
	unfilled.Text = document.Join(parts)
	return unfilled
}

// framePattern matches the text around a variable that holds the secret, as in "Bearer ${token}".
var framePattern = regexp.MustCompile(`[=:;\s]|^[^\pL\pN]*$`)

// maskParts puts a variable in place of the literals of a credential, and reports whether it did.
func (w *withholder) maskParts(parts []document.Part, key string, isCredential bool) bool {
	var literal strings.Builder
	hasVariable := false
	for _, part := range parts {
		if part.Name == "" {
			literal.WriteString(part.Text)
			continue
		}
		literal.WriteString(gap)
		hasVariable = hasVariable || w.vars[part.Reference()] != nil
	}
	showsOne := holdsCredential(literal.String())
	masked := false
	for i, part := range parts {
		if part.Name != "" || part.Text == "" {
			continue
		}
		isFrame := hasVariable && framePattern.MatchString(part.Text)
		if showsOne || isCredential && !isFrame {
			parts[i] = document.Part{Name: w.mask(key, document.Withheld)}
			masked = true
		}
	}
	return masked
}

var queryPair = regexp.MustCompile(`[^&]+`)

// route returns a method and path as it is saved. The path stays, and so does a pair such as
// beta=true, since the two say which operation it is.
func (w *withholder) route(n *document.Node) *document.Node {
	if !strings.Contains(n.Text, "?") {
		return n
	}
	selector := w.selector(n.Text)
	selectorAt := strings.LastIndex(strings.ToLower(n.Text), selector)
	unfilled := n.Respelled(func(use document.Use, filled string) string {
		selects := use.Start >= selectorAt && use.End <= selectorAt+len(selector)
		if !reachesQuery(n, use) || selects {
			return filled
		}
		standIn := document.Withheld
		if selector != "" && strings.Contains(strings.ToLower(filled), selector) {
			standIn = selector + "&" + standIn
		}
		if use.Start <= strings.IndexByte(n.Text, '?') {
			path, _, _ := strings.Cut(filled, "?")
			standIn = path + "?" + standIn
		}
		return use.Filter.Spell(w.declare(use, standIn))
	})
	// Where a variable holds the ?, what follows that variable is query too.
	start := strings.IndexByte(unfilled.Text, '?') + 1
	unfilled.Text = unfilled.Text[:start] + queryPair.ReplaceAllStringFunc(unfilled.Text[start:], w.pair)
	return unfilled
}

// selector is the part of a route's query that picks its operation, if any does.
func (w *withholder) selector(route string) string {
	op, _, err := Operation(w.catalog, route)
	if err != nil || op == nil || fabric.Builtin().Named(op.Name) == nil {
		return ""
	}
	_, selector, _ := strings.Cut(op.Path, "?")
	if !strings.Contains(strings.ToLower(route), selector) {
		return ""
	}
	return selector
}

// pair masks the value of name=value, if it is a literal credential.
func (w *withholder) pair(text string) string {
	at := strings.IndexByte(text, '=') + 1
	name, value := text[:at], text[at:]
	if value == "" || parameterPattern.FindString(value) == value {
		return text
	}
	key, _ := url.QueryUnescape(strings.TrimSuffix(name, "=")) // a bad escape names nothing
	parts := document.Split(value)
	if len(parts) == 1 && !strings.HasPrefix(value, "${") {
		parts = []document.Part{{Text: value}} // within a route, $name is plain text
	}
	if !w.maskParts(parts, key, namesQueryCredential(key)) {
		return text
	}
	for _, part := range parts {
		if part.Name == "" {
			name += part.Text
		} else {
			name += part.Filter.Spell(part.Reference())
		}
	}
	return name
}
