package document

import (
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema describes the documents that decode into a T, for editors.
func Schema[T any](title string) *jsonschema.Schema {
	s := schemaWriter{defs: map[string]*jsonschema.Schema{
		"variable": {Type: "string", Pattern: `\$`, Description: "A variable: $name, or ${name} within text."},
	}}
	root := s.object(reflect.TypeFor[T]())
	root.Schema = "https://json-schema.org/draft/2020-12/schema"
	root.Title = title
	root.Defs = s.defs
	return root
}

type schemaWriter struct {
	defs map[string]*jsonschema.Schema
}

func reference(name string) *jsonschema.Schema { return &jsonschema.Schema{Ref: "#/$defs/" + name} }

func either(choices ...*jsonschema.Schema) *jsonschema.Schema {
	return &jsonschema.Schema{AnyOf: choices}
}

func (s schemaWriter) value(t reflect.Type, tag reflect.StructTag) *jsonschema.Schema {
	if t == nodeType {
		return &jsonschema.Schema{}
	}
	if chooser, ok := reflect.TypeAssert[Chooser](reflect.Zero(t)); ok && t.Kind() == reflect.String {
		choices := &jsonschema.Schema{}
		for _, choice := range chooser.Choices() {
			choices.Enum = append(choices.Enum, choice)
		}
		return either(choices, reference("variable"))
	}
	if readsText(t) || t == durationType {
		return &jsonschema.Schema{Types: []string{"string", "number"}}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return s.value(t.Elem(), tag)
	case reflect.Slice:
		return either(&jsonschema.Schema{Type: "array", Items: s.value(t.Elem(), tag)}, s.value(t.Elem(), tag))
	case reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: s.value(t.Elem(), "")}
	case reflect.Struct:
		return s.define(t)
	case reflect.Int:
		return number("integer", tag)
	case reflect.Float64:
		return number("number", tag)
	case reflect.Bool:
		return either(&jsonschema.Schema{Type: "boolean"}, reference("variable"))
	default:
		return &jsonschema.Schema{Types: []string{"string", "number"}}
	}
}

func number(kind string, tag reflect.StructTag) *jsonschema.Schema {
	least, _ := bound(tag, "min")
	figure := &jsonschema.Schema{Type: kind, Minimum: &least}
	if most, ok := bound(tag, "max"); ok {
		figure.Maximum = &most
	}
	return either(figure, &jsonschema.Schema{Type: "string", Pattern: `^\d{1,3}(,\d{3})+$`}, reference("variable"))
}

// A SchemaNamer is a struct that the schema defines under another name than that of its Go type.
type SchemaNamer interface {
	SchemaName() string
}

// definitionName returns the name of a struct in the schema, followed by any type argument.
func definitionName(t reflect.Type) string {
	name, argument, isGeneric := strings.Cut(t.Name(), "[")
	if namer, ok := reflect.TypeAssert[SchemaNamer](reflect.Zero(t)); ok {
		name = namer.SchemaName()
	}
	if isGeneric {
		name += "-" + strings.TrimPrefix(strings.TrimSuffix(argument, "]"), "time.")
	}
	return strings.ToLower(name)
}

func (s schemaWriter) define(t reflect.Type) *jsonschema.Schema {
	name := definitionName(t)
	if s.defs[name] == nil {
		def := &jsonschema.Schema{}
		s.defs[name] = def // before its fields, which may refer to it
		def.AnyOf = append(def.AnyOf, s.object(t), reference("variable"))
		if short, ok := shortKey(keysOf(t)); ok {
			def.AnyOf = append(def.AnyOf, s.value(short.typ, short.tag))
		}
		for _, k := range keysOf(t) {
			if k.bare() != "" {
				def.AnyOf = append(def.AnyOf, &jsonschema.Schema{Enum: []any{k.name}})
			}
		}
	}
	return reference(name)
}

func (s schemaWriter) object(t reflect.Type) *jsonschema.Schema {
	object := &jsonschema.Schema{
		Type: "object", Properties: map[string]*jsonschema.Schema{},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	for _, k := range keysOf(t) {
		if k.name != "" {
			object.Properties[k.name] = s.value(k.typ, k.tag)
			object.Properties[k.name].Description = k.tag.Get("doc")
			object.PropertyOrder = append(object.PropertyOrder, k.name)
		}
	}
	return object
}
