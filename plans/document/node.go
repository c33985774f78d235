// Package document reads YAML into typed structs so that every fault has a file, a line and a
// remedy, writes such structs back, and describes them as a JSON Schema.
//
// A struct says how it is read with tags. `yaml:"name"` names a key. Its options are "short" (the
// field that a bare value stands for), "inline" (an embedded struct's keys) and "fold" (the keys of
// a map ignore case). `min` and `max` bound a number, and `doc` describes the key in the schema.
// `bare` gives the value that a key has when its name stands in place of the whole struct.
// One value is accepted where a list is expected. Decoding lays a document over what the struct
// already holds: structs and maps are merged, and everything else is replaced.
package document

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"tensile/internal/input"
	"tensile/internal/words"
)

// The limits of a document.
const (
	MaxBytes = 2 << 20
	MaxDepth = 100
	MaxNodes = 500_000 // with aliases and variables expanded
)

// A Kind is the shape of a Node.
type Kind uint8

// The kinds of node.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// A Node is one value of a document. Nodes are shared, so they are never changed once made.
type Node struct {
	Place  input.Place
	Kind   Kind
	Text   string
	IsText bool // the scalar is a string, not a number or a boolean
	Items  []*Node
	Fields []Field
	Uses   []Use  // the variables that were filled in here, in the order of Text
	Given  string // the --set or environment variable that the value came from, if any
	size   int    // of the tree, with shared nodes counted each time
	depth  int
}

// A Field is one entry of a map.
type Field struct {
	Key   string
	Place input.Place
	Value *Node
}

// Field returns the entry for a key, whatever its letter case, or nil.
func (n *Node) Field(key string) *Field {
	if n == nil {
		return nil
	}
	i := slices.IndexFunc(n.Fields, func(f Field) bool { return strings.EqualFold(f.Key, key) })
	if i < 0 {
		return nil
	}
	return &n.Fields[i]
}

// Get returns the value for a key, or nil.
func (n *Node) Get(key string) *Node {
	if f := n.Field(key); f != nil && f.Value.Kind != Null {
		return f.Value
	}
	return nil
}

// At returns the place of the entry that the keys lead to, or of the last one that exists.
func (n *Node) At(keys ...string) input.Place {
	if n == nil {
		return input.Place{}
	}
	place := n.Place
	for _, key := range keys {
		f := n.Field(key)
		if f == nil {
			break
		}
		place, n = f.Place, f.Value
	}
	return place
}

// Children returns the values of a list or a map.
func (n *Node) Children() []*Node {
	children := slices.Clone(n.Items)
	for _, f := range n.Fields {
		children = append(children, f.Value)
	}
	return children
}

// measured returns n if its tree is within the limits.
func (n *Node) measured() (*Node, error) {
	n.size, n.depth = 1, 1
	for _, child := range n.Children() {
		n.size += child.size
		n.depth = max(n.depth, child.depth+1)
	}
	n.size += len(n.Text) / 64 // long text counts as many values
	if n.size > MaxNodes {
		return nil, n.Place.Errorf("this expands to more than the limit of %s values; use fewer aliases and variables",
			words.Number(MaxNodes))
	}
	if n.depth > MaxDepth {
		return nil, n.Place.Errorf("this is nested deeper than the limit of %d levels; flatten it", MaxDepth)
	}
	return n, nil
}

var syntaxPattern = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)

// Parse reads the one YAML or JSON document in text. An empty one is a Null node.
func Parse(file string, text []byte) (*Node, error) {
	root, err := parseYAML(file, text)
	if err != nil {
		return nil, err
	}
	p := parser{file: file, made: map[*yaml.Node]*Node{}}
	return p.convert(root.Content[0])
}

func parseYAML(file string, text []byte) (*yaml.Node, error) {
	root := &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Tag: "!!null", Line: 1}}}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var next yaml.Node
		switch err := decoder.Decode(&next); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(file, err)
		case next.Content[0].Tag == "!!null":
		case root.Content[0].Tag != "!!null":
			return nil, input.Place{File: file, Line: next.Line}.Errorf(
				"a second document begins here; keep one in each file")
		default:
			root = &next
		}
	}
}

func syntaxError(file string, err error) error {
	line, fault := 1, err.Error()
	if parts := syntaxPattern.FindStringSubmatch(fault); parts != nil {
		line, _ = strconv.Atoi(parts[1])
		fault = parts[2]
	}
	remedy := "from this line on, check that indentation uses spaces and that text holding : { } [ ] or # is quoted"
	if strings.Contains(fault, "UTF-") || strings.Contains(fault, "control characters") {
		remedy = "save the file as UTF-8 text"
	}
	return input.Place{File: file, Line: max(line, 1)}.Errorf("not valid YAML (%s); %s", fault, remedy)
}

type parser struct {
	file string
	made map[*yaml.Node]*Node // anchors; nil while one is still being read
}

func (p *parser) convert(y *yaml.Node) (*Node, error) {
	n := &Node{Place: input.Place{File: p.file, Line: y.Line}}
	var err error
	switch y.Kind {
	case yaml.AliasNode:
		if p.made[y.Alias] == nil {
			return nil, n.Place.Errorf("the alias *%s is used inside its own anchor; move it out", y.Value)
		}
		return p.made[y.Alias], nil
	case yaml.SequenceNode:
		n.Kind = List
		n.Items, err = p.items(rejoinThousands(y))
	case yaml.MappingNode:
		n.Kind = Map
		n.Fields, err = p.fields(rejoinThousands(y))
	default:
		if y.Tag != "!!null" {
			n.Kind = Scalar
			n.Text = y.Value
			n.IsText = !slices.Contains([]string{"!!int", "!!float", "!!bool"}, y.Tag)
		}
	}
	if err != nil {
		return nil, err
	}
	if y.Anchor != "" {
		p.made[y] = n
	}
	return n.measured()
}

func (p *parser) items(content []*yaml.Node) (items []*Node, err error) {
	items = make([]*Node, len(content))
	for i, y := range content {
		items[i], err = p.convert(y)
		if err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (p *parser) fields(content []*yaml.Node) ([]Field, error) {
	var own, merged []Field
	seen := map[string]int{}
	for pair := range slices.Chunk(content, 2) {
		key, place := pair[0], input.Place{File: p.file, Line: pair[0].Line}
		value, err := p.convert(pair[1])
		switch {
		case err != nil:
			return nil, err
		case key.Tag == "!!merge":
			for _, source := range append([]*Node{value}, value.Items...) {
				merged = append(merged, source.Fields...)
			}
		case key.Kind != yaml.ScalarNode:
			return nil, place.Errorf("a key must be plain text; quote any text that holds { or [")
		case seen[key.Value] != 0:
			return nil, place.Errorf("%q is already given on line %d; keep one of them", key.Value, seen[key.Value])
		default:
			seen[key.Value] = key.Line
			own = append(own, Field{key.Value, place, value})
		}
		if len(merged) > MaxNodes {
			return nil, place.Errorf("this merges more than the limit of %s values; use fewer aliases",
				words.Number(MaxNodes))
		}
	}
	for _, f := range merged {
		if seen[f.Key] == 0 {
			seen[f.Key] = f.Place.Line
			own = append(own, f)
		}
	}
	return own, nil
}
