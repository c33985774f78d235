package explain

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"uuid"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/model"
	"tensile/plans"
	"tensile/plans/document"
	"tensile/study"
)

// probePlan has a step for the operation and, if that draws on a bucket, one for a witness.
func probePlan(s *study.Setup, operation string, options *ProbeOptions) (*study.Scenario, error) {
	service, err := plans.Overlay(model.Service{}, s.Service)
	if err != nil {
		return nil, err
	}
	op, _, err := plans.Operation(service.Catalog(), operation)
	if err != nil {
		return nil, plans.WithoutQueries(input.Errorf("%v", err))
	}
	// The user's text goes in as variables, so that the saved plan withholds what is in the query.
	vars := map[string]*document.Node{"call": document.String(operation)}
	step := plans.Step{
		Call:     document.Reference("call"),
		Times:    model.Fixed(1),
		Follow:   new(false),
		BodyFile: options.Body,
		With:     map[string]*document.Node{},
	}
	for i, assignment := range options.With {
		name, value, ok := strings.Cut(assignment, "=")
		if !ok || name == "" {
			return nil, input.Errorf("--with number %d: write name=value", i+1)
		}
		variable := "with." + name
		if !document.IsReference(variable) {
			variable = fmt.Sprint("with-", i+1)
		}
		vars[variable] = document.String(value)
		step.With[name] = document.Reference(variable)
	}
	if op == nil {
		method, path, _ := strings.Cut(operation, " ")
		op = fabric.NewOperation(operation, strings.ToUpper(method), path)
	}
	flow := plans.Flow{
		Name:    "probe",
		Client:  plans.NewClient("no-retry"),
		Workers: plans.MaxWorkers,
		Steps:   []plans.Step{step},
	}
	if i := slices.IndexFunc(witnesses[op.Bucket], func(name string) bool { return name != op.Name }); i >= 0 {
		witness := fabric.Builtin().Named(witnesses[op.Bucket][i])
		path := regexp.MustCompile(`\{\w+\}`).ReplaceAllString(witness.Path, uuid.Nil().String())
		flow.Steps = append(flow.Steps, plans.Step{Call: document.String("GET " + path), Times: model.Fixed(1)})
	}
	plan := plans.Plan{Name: "probe", Vars: vars, Service: service, Flows: []plans.Flow{flow}}
	setup := study.Setup{Seed: s.Seed, Service: s.Service}
	loaded, err := setup.Parse(plans.Source{Text: document.Encode(plan).YAML()})
	if err != nil {
		return nil, err
	}
	return loaded.Scenario, nil
}
