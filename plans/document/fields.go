package document

import (
	"encoding"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Chooser is a string type with a fixed set of values.
type Chooser interface{ Choices() []string }

// A Checker finds faults in a struct that has just been read.
type Checker interface{ Check() error }

// A Presetter is a struct that readies itself before a node is laid over it, and finishes after.
type Presetter interface {
	Before(n *Node) error
	After(n *Node)
}

// An Origin keeps the node from which the struct that embeds it was read.
type Origin struct {
	Node *Node
}

var (
	nodeType     = reflect.TypeFor[*Node]()
	originType   = reflect.TypeFor[Origin]()
	durationType = reflect.TypeFor[time.Duration]()
)

// A key is a struct field as a document sees it.
type key struct {
	name        string
	index       []int
	typ         reflect.Type
	tag         reflect.StructTag
	short, fold bool
}

func keysOf(t reflect.Type) []key {
	keys, isKnown := knownKeys.Load(t)
	if !isKnown {
		keys, _ = knownKeys.LoadOrStore(t, readKeys(t))
	}
	return keys.([]key)
}

// knownKeys holds the keys of each type that has been met, which must not be changed.
var knownKeys sync.Map

func readKeys(t reflect.Type) []key {
	var keys []key
	for field := range t.Fields() {
		tag, tagged := field.Tag.Lookup("yaml")
		name, option, _ := strings.Cut(tag, ",")
		switch {
		case !tagged || tag == "-":
		case option == "inline":
			for _, inner := range keysOf(field.Type) {
				inner.index = slices.Concat(field.Index, inner.index)
				keys = append(keys, inner)
			}
		default:
			keys = append(keys, key{
				name:  name,
				index: field.Index,
				typ:   field.Type,
				tag:   field.Tag,
				short: option == "short",
				fold:  option == "fold",
			})
		}
	}
	return keys
}

func shortKey(keys []key) (key, bool) {
	if i := slices.IndexFunc(keys, func(k key) bool { return k.short }); i >= 0 {
		return keys[i], true
	}
	return key{}, false
}

func names(keys []key) []string {
	var all []string
	for _, k := range keys {
		if k.name != "" {
			all = append(all, k.name)
		}
	}
	return all
}

func readsText(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// bare is the value that the key has when its name stands alone, or "" if it cannot.
func (k key) bare() string { return k.tag.Get("bare") }

func (k key) standsAlone(n *Node) bool {
	return n.Kind == Scalar && strings.EqualFold(n.Text, k.name) && k.bare() != ""
}
