package plans

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tensile/internal/input"
	"tensile/internal/words"
	"tensile/model"
	"tensile/plans/document"
)

// A Source is the text of a plan, and the name by which errors refer to it.
type Source struct {
	File string
	Text []byte
}

// Options change a plan as it is read.
type Options struct {
	Set     []string // name=value
	Service string   // a file whose service block is laid over the plan's
}

var flowsKey = regexp.MustCompile(`(?im)^flows\s*:|\A\s*\{(?s:.*)\bflows"?\s*:\s*[\[{]`)

// Is reports whether a name stands for a plan, and not for a recording or an export.
func Is(name string) bool {
	info, err := os.Stat(name)
	if err != nil || info.IsDir() {
		_, isExample := Example(name)
		return isExample || err != nil && filepath.Ext(name) == ""
	}
	if info.Size() > document.MaxBytes || !info.Mode().IsRegular() {
		return false
	}
	text, _ := input.ReadFile(name, document.MaxBytes) // whoever reads it in earnest reports the fault
	return flowsKey.Match(text)
}

// Open returns the plan in a file, or else the built-in example of that name.
func Open(name string) (Source, error) {
	if info, err := os.Stat(name); err != nil || info.IsDir() {
		if example, ok := Example(name); ok {
			return example, nil
		}
		if errors.Is(err, fs.ErrNotExist) {
			remedy := "`tensile plans` lists the examples"
			if nearest, ok := words.Nearest(name, ExampleNames()); ok {
				remedy = words.Suggest(name, []string{nearest})
			}
			return Source{}, input.Errorf("%s: no such file or example plan; %s", name, remedy)
		}
	}
	text, err := input.ReadFile(name, document.MaxBytes)
	return Source{name, text}, err
}

// Parse reads and checks the plan.
func (s Source) Parse(options Options) (*Plan, error) {
	root, err := document.Parse(s.File, s.Text)
	if err != nil {
		return nil, err
	}
	if root.Kind == document.Null {
		return nil, root.Place.Errorf("the plan is empty; `tensile plans burst` prints one to start from")
	}
	if root, err = substitute(root, options.Set); err != nil {
		return nil, err
	}
	plan := &Plan{Name: strings.TrimSuffix(filepath.Base(s.File), filepath.Ext(s.File))}
	if err := document.Decode(root, plan); err != nil {
		return nil, err
	}
	if err := plan.adoptRoutes(); err != nil {
		return nil, err
	}
	if err := checkService(&plan.Service, root.Get("service")); err != nil {
		return nil, err
	}
	if plan.Service, err = Overlay(plan.Service, options.Service); err != nil {
		return nil, err
	}
	if err := plan.locateFiles(filepath.Dir(s.File)); err != nil {
		return nil, err
	}
	_, err = plan.Compile()
	return plan, err
}

// substitute fills in the plan's variables. One variable may use those above it.
func substitute(root *document.Node, set []string) (*document.Node, error) {
	vars := document.NewVariables()
	given := map[string]bool{}
	for _, assignment := range set {
		name, value, err := parseAssignment(assignment)
		if err != nil {
			return nil, err
		}
		vars.Set(name, value)
		given[name] = true
	}
	var declared []string
	for _, f := range cmp.Or(root.Get("vars"), &document.Node{}).Fields {
		value, err := vars.Substitute(f.Value)
		if err != nil {
			return nil, err
		}
		if declared = append(declared, f.Key); !given[f.Key] {
			vars.Set(f.Key, value)
		}
	}
	filled, err := vars.Substitute(root)
	for name := range given {
		if err == nil && !vars.Used(name) && !slices.Contains(declared, name) {
			remedy := "it has none"
			if len(declared) > 0 {
				remedy = words.Suggest(name, declared)
			}
			return nil, root.At("vars").Errorf("the plan has no variable %q; %s", name, remedy)
		}
	}
	return filled, err
}

func parseAssignment(assignment string) (string, *document.Node, error) {
	name, text, ok := strings.Cut(assignment, "=")
	if !ok || name == "" {
		return "", nil, input.Errorf("--set %s: write name=value", assignment)
	}
	// Only a list or a map is read as YAML, so that text keeps its # and its colons.
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		if value, err := document.Parse("--set "+name, []byte(text)); err == nil && value.Kind == document.Scalar && value.Text == text {
			return name, value, nil
		}
		return name, document.String(text), nil
	}
	value, err := document.Parse("--set "+name, []byte(text))
	return name, value, err
}

// Overlay returns service with the service block of a file laid over it. No file changes nothing.
func Overlay(service model.Service, file string) (model.Service, error) {
	if file == "" {
		return service, nil
	}
	text, err := input.ReadFile(file, document.MaxBytes)
	if err != nil {
		return service, err
	}
	root, err := document.Parse(file, text)
	if err != nil {
		return service, err
	}
	if root.Field("service") == nil {
		return service, root.Place.Errorf("there is no service block; write one such as service: {limits: {platform: 200/min}}")
	}
	if root, err = substitute(root, nil); err != nil {
		return service, err
	}
	overlay := Plan{Service: service}
	if err := document.Decode(root, &overlay); err != nil {
		return service, err
	}
	return overlay.Service, checkService(&overlay.Service, root.Get("service"))
}

// ServiceYAML writes a file that Overlay reads.
func ServiceYAML(service model.Service) []byte {
	// The block is written even if it is empty, since Overlay asks for one.
	return (&document.Node{Kind: document.Map, Fields: []document.Field{
		{Key: "format", Value: document.Encode(Format)}, {Key: "service", Value: document.Encode(service)},
	}}).YAML()
}

// locateFiles makes the paths in the plan absolute, so that a saved copy of it finds them too.
func (p *Plan) locateFiles(dir string) error {
	dir, err := filepath.Abs(dir)
	p.eachFile(func(file *string) {
		if *file != "" && !filepath.IsAbs(*file) {
			*file = filepath.Join(dir, *file)
		}
	})
	return err
}

func (p *Plan) eachFile(visit func(path *string)) {
	for step := range p.Steps() {
		visit(&step.BodyFile)
	}
	for name, identity := range p.Identities {
		visit(&identity.SecretFile)
		visit(&identity.CertificateFile)
		p.Identities[name] = identity
	}
}
