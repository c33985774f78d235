package plans

import (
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
	text, _ := input.ReadFile(name, document.MaxBytes) // an error shows when the file is read for use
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

// Parse reads and checks the plan. No error shows a value that feeds a body or a query.
func (s Source) Parse(options Options) (*Plan, error) {
	plan, err := s.parse(options)
	return plan, WithoutQueries(err)
}

func (s Source) parse(options Options) (*Plan, error) {
	root, err := document.Parse(s.File, s.Text)
	if err != nil {
		return nil, err
	}
	if root.Kind == document.Null {
		return nil, root.Place.Errorf("the plan is empty; `tensile plans burst` prints one to start from")
	}
	plan := &Plan{Name: strings.TrimSuffix(filepath.Base(s.File), filepath.Ext(s.File))}
	if err := plan.decode(root, options.Set); err != nil {
		return nil, err
	}
	if err := plan.adoptRoutes(); err != nil {
		return nil, err
	}
	if err := checkService(&plan.Service, plan.Node.Get("service")); err != nil {
		return nil, err
	}
	if err := plan.overlay(options.Service); err != nil {
		return nil, err
	}
	plan.Service.Home = plan.Service.HomeOf(plan.Name)
	if err := plan.locateFiles(filepath.Dir(s.File)); err != nil {
		return nil, err
	}
	_, err = plan.Compile()
	return plan, err
}

// Overlay returns service with the service block of a file laid over it. No file changes nothing.
func Overlay(service model.Service, file string) (model.Service, error) {
	plan := Plan{Service: service}
	err := plan.overlay(file)
	return plan.Service, WithoutQueries(err)
}

func (p *Plan) overlay(file string) error {
	if file == "" {
		return nil
	}
	text, err := input.ReadFile(file, document.MaxBytes)
	if err != nil {
		return err
	}
	root, err := document.Parse(file, text)
	if err != nil {
		return err
	}
	if root.Field("service") == nil {
		return root.Place.Errorf("there is no service block; write one such as service: {limits: {platform: 200/min}}")
	}
	other := Plan{Service: p.Service, routes: p.routes}
	if err := other.decode(root, nil); err != nil {
		return err
	}
	p.Service, p.routes = other.Service, other.routes
	return checkService(&p.Service, other.Node.Get("service"))
}

// decode lays a document over the plan, with its variables filled in.
func (p *Plan) decode(root *document.Node, set []string) error {
	filled, err := substitute(root, set)
	if err != nil {
		return err
	}
	if err := filled.Decode(p); err != nil {
		return withoutValue(err, filled)
	}
	p.routes = slices.Concat(p.routes, routesOf(filled))
	return nil
}

// ServiceYAML writes a file that Overlay reads.
func ServiceYAML(service model.Service) []byte {
	block := document.Encode(service)
	// A capacity's keys are laid over a plan's one by one, so these are spelled out to undo the plan's own.
	if c := block.Get("capacity"); c != nil && c.Kind == document.Map {
		for _, unset := range []document.Field{
			{Key: "overage", Value: document.Encode(false)},
			{Key: "changes", Value: &document.Node{Kind: document.List}},
		} {
			if c.Field(unset.Key) == nil {
				c.Fields = append(c.Fields, unset)
			}
		}
	}
	// The block is written even if it is empty, since Overlay asks for one.
	return (&document.Node{Kind: document.Map, Fields: []document.Field{
		{Key: "format", Value: document.Encode(Format)}, {Key: "service", Value: block},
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

// Files lists the files that the plan reads.
func (p *Plan) Files() []string {
	var files []string
	p.eachFile(func(file *string) {
		if *file != "" {
			files = append(files, *file)
		}
	})
	return files
}

func (p *Plan) eachFile(visit func(path *string)) {
	visitData := func(data map[string]Data) {
		for name, d := range data {
			visit(&d.File)
			data[name] = d
		}
	}
	for _, flow := range p.Flows {
		visitData(flow.Data)
	}
	for step := range p.Steps() {
		visit(&step.BodyFile)
		visitData(step.Data)
	}
	for name, identity := range p.Identities {
		visit(&identity.SecretFile)
		visit(&identity.CertificateFile)
		p.Identities[name] = identity
	}
}
