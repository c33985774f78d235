package document

import (
	"bytes"
	"cmp"
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"

	"tensile/internal/input"
)

// A Verbatim value is written as the node that it returns.
type Verbatim interface{ Verbatim() *Node }

// Encode returns the shortest node that decodes to value.
func Encode[T any](value T) *Node { return encode(reflect.ValueOf(value)) }

// String returns the node for literal text.
func String(text string) *Node { return &Node{Kind: Scalar, Text: Escape(text), IsText: true} }

func encode(v reflect.Value) *Node {
	if n, ok := reflect.TypeAssert[*Node](v); ok {
		return n
	}
	v = reflect.Indirect(v)
	if readsText(v.Type()) {
		return &Node{Kind: Scalar, Text: Escape(scalarText(v))}
	}
	if verbatim, ok := reflect.TypeAssert[Verbatim](v); ok {
		return verbatim.Verbatim()
	}
	switch v.Kind() {
	case reflect.Slice:
		return encodeList(v)
	case reflect.Map:
		n := &Node{Kind: Map}
		for name, value := range v.Seq2() {
			n.Fields = append(n.Fields, Field{Key: scalarText(name), Value: encode(value)})
		}
		slices.SortFunc(n.Fields, func(a, b Field) int { return cmp.Compare(a.Key, b.Key) })
		return n
	case reflect.Struct:
		return encodeStruct(v)
	case reflect.String:
		return String(v.String())
	default:
		return &Node{Kind: Scalar, Text: scalarText(v)}
	}
}

func encodeList(v reflect.Value) *Node {
	n := &Node{Kind: List}
	for _, item := range v.Seq2() {
		n.Items = append(n.Items, encode(item))
	}
	if len(n.Items) == 1 && readsText(v.Type().Elem()) {
		return n.Items[0]
	}
	return n
}

func encodeStruct(v reflect.Value) *Node {
	keys := keysOf(v.Type())
	var given []key
	for _, k := range keys {
		if !v.FieldByIndex(k.index).IsZero() {
			given = append(given, k)
		}
	}
	if short, ok := shortKey(keys); ok && (len(given) == 1 && given[0].short || len(given) == 0 && short.name == "") {
		return encode(v.FieldByIndex(short.index))
	}
	if len(given) == 1 && given[0].bare() != "" && encode(v.FieldByIndex(given[0].index)).Text == given[0].bare() {
		return String(given[0].name)
	}
	n := &Node{Kind: Map}
	for _, k := range given {
		n.Fields = append(n.Fields, Field{Key: k.name, Value: encode(v.FieldByIndex(k.index))})
	}
	return n
}

func scalarText(v reflect.Value) string {
	if writer, ok := reflect.TypeAssert[encoding.TextMarshaler](v); ok {
		text, _ := writer.MarshalText() // none of the plan's types can fail here
		return string(text)
	}
	switch {
	case v.Type() == durationType:
		return input.FormatDuration(time.Duration(v.Int()))
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'f', -1, 64)
	}
	return fmt.Sprint(v)
}

// YAML writes n as a document.
func (n *Node) YAML() []byte { return write(n.yaml(false)) }

// Inline writes n on one line.
func (n *Node) Inline() string {
	y := n.yaml(false)
	if n.Kind == Map || n.Kind == List {
		y.Style = yaml.FlowStyle
	}
	return strings.TrimSpace(string(write(y)))
}

func write(y *yaml.Node) []byte {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := cmp.Or(encoder.Encode(y), encoder.Close()); err != nil {
		panic("document: " + err.Error()) // the nodes are well formed and a buffer takes every write
	}
	return text.Bytes()
}

// yaml converts n. If it may be compact, a short map or list of scalars goes on one line.
func (n *Node) yaml(compact bool) *yaml.Node {
	const mostOnOneLine = 3
	y := &yaml.Node{Kind: yaml.ScalarNode, Value: strings.ToValidUTF8(n.Text, "\uFFFD")}
	switch n.Kind {
	case Null:
		y.Value = "null"
	case Scalar:
		if n.IsText {
			y.Tag = "!!str"
		}
		// The library writes several lines as a block, which it cannot read back if it begins with white space.
		if strings.TrimLeftFunc(n.Text, unicode.IsSpace) != n.Text {
			y.Style = yaml.DoubleQuotedStyle
		}
	case List:
		y.Kind = yaml.SequenceNode
		for _, item := range n.Items {
			y.Content = append(y.Content, item.yaml(false))
		}
	case Map:
		y.Kind = yaml.MappingNode
		for _, f := range n.Fields {
			name := Node{Kind: Scalar, Text: f.Key, IsText: true}
			y.Content = append(y.Content, name.yaml(false), f.Value.yaml(f.Key != "service"))
		}
	}
	children := n.Children()
	isNested := slices.ContainsFunc(children, func(c *Node) bool { return c.Kind > Scalar })
	if compact && len(children) > 0 && len(children) <= mostOnOneLine && !isNested {
		y.Style = yaml.FlowStyle
	}
	return y
}
