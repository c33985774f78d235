package document

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"tensile/internal/input"
	"tensile/internal/words"
)

// Decode lays n over the value at target.
func (n *Node) Decode[T any](target *T) error {
	return decode(n, reflect.ValueOf(target).Elem(), key{})
}

func decode(n *Node, v reflect.Value, k key) error {
	switch {
	case v.Type() == nodeType:
		v.Set(reflect.ValueOf(n))
		return nil
	case n.Kind == Null:
		return fault(n, k, errors.New("the value is missing; give one, or remove the line"))
	case readsText(v.Type()):
		return decodeScalar(n, v, k)
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return decode(n, v.Elem(), k)
	case reflect.Slice:
		return decodeList(n, v, k)
	case reflect.Map:
		return decodeMap(n, v, k)
	case reflect.Struct:
		return decodeStruct(n, v, k)
	default:
		return decodeScalar(n, v, k)
	}
}

// A ValueError is a value that its key does not accept. The message may quote the value.
type ValueError struct {
	Key   string
	Value *Node
	cause error
}

func (e *ValueError) Error() string { return e.cause.Error() }

func (e *ValueError) Unwrap() error { return e.cause }

// fault places err at n, unless it has a place already.
func fault(n *Node, k key, err error) error {
	if _, placed := errors.AsType[*input.Error](err); placed || err == nil {
		return err
	}
	if k.name == "" {
		return &ValueError{Value: n, cause: n.Place.Errorf("%v", err)}
	}
	return &ValueError{Key: k.name, Value: n, cause: n.Place.Errorf("%s: %v", k.name, err)}
}

func decodeList(n *Node, v reflect.Value, k key) error {
	items := n.Items
	if n.Kind != List {
		items = []*Node{n}
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if err := decode(item, v.Index(i), k); err != nil {
			return err
		}
	}
	return nil
}

func decodeMap(n *Node, v reflect.Value, k key) error {
	if n.Kind != Map {
		return notAMap(n, k, "write names with their values, as in "+cmp.Or(k.tag.Get("example"), "{name: value}"))
	}
	// The map may belong to another value too, so it is copied, not changed.
	merged := reflect.MakeMap(v.Type())
	for name, value := range v.Seq2() {
		merged.SetMapIndex(name, value)
	}
	spellings := map[string]string{} // of keys that have several
	for _, f := range n.Fields {
		name, err := decodeName(f, v.Type().Key(), k)
		if err != nil {
			return err
		}
		if readsText(name.Type()) {
			if first, isGiven := spellings[scalarText(name)]; isGiven {
				return f.Place.Errorf("%q is already given as %q; keep one of them", f.Key, first)
			}
			spellings[scalarText(name)] = f.Key
		}
		value := reflect.New(v.Type().Elem()).Elem()
		if err := decode(f.Value, value, key{name: f.Key}); err != nil {
			return err
		}
		merged.SetMapIndex(name, value)
	}
	v.Set(merged)
	return nil
}

// decodeName reads the name of a field as the key of a map.
func decodeName(f Field, t reflect.Type, k key) (reflect.Value, error) {
	name := reflect.New(t).Elem()
	text := f.Key
	if k.fold {
		text = strings.ToLower(text)
	}
	if err := setScalar(text, name); err != nil {
		return name, f.Place.Errorf("%s: %v", k.name, err)
	}
	return name, nil
}

func notAMap(n *Node, k key, remedy string) error {
	if _, err := n.literal(); err != nil {
		return err
	}
	found := "a list"
	switch {
	case n.Kind != Scalar:
	case n.Uses != nil || strings.Contains(n.Text, "="):
		found = "text" // it may be a step or a query in the wrong form, with a secret in it
	default:
		found = strconv.Quote(words.Clip(n.Text, 40))
	}
	return fault(n, k, fmt.Errorf("expected keys and values but found %s; %s", found, remedy))
}

func decodeStruct(n *Node, v reflect.Value, k key) error {
	keys := keysOf(v.Type())
	if i := slices.IndexFunc(keys, func(k key) bool { return k.standsAlone(n) }); i >= 0 {
		v.SetZero()
		return decode(String(keys[i].bare()), v.FieldByIndex(keys[i].index), keys[i])
	}
	short, hasShort := shortKey(keys)
	if n.Kind != Map {
		if !hasShort {
			return notAMap(n, k, "the keys here are "+words.List(names(keys), "and"))
		}
		v.SetZero()
	}
	preset, isPreset := reflect.TypeAssert[Presetter](v.Addr())
	if isPreset {
		if err := preset.Before(n); err != nil {
			return fault(n, k, err)
		}
	}
	var err error
	if n.Kind == Map {
		err = decodeFields(n, v, keys)
	} else {
		short.name, short.tag = k.name, cmp.Or(short.tag, k.tag)
		err = decode(n, v.FieldByIndex(short.index), short)
	}
	if err != nil {
		return err
	}
	if origin, ok := v.Type().FieldByName(originType.Name()); ok {
		v.FieldByIndex(origin.Index).Set(reflect.ValueOf(Origin{n}))
	}
	if isPreset {
		preset.After(n)
	}
	if checker, ok := reflect.TypeAssert[Checker](v.Addr()); ok {
		return fault(n, k, checker.Check())
	}
	return nil
}

func decodeFields(n *Node, v reflect.Value, keys []key) error {
	for _, f := range n.Fields {
		i := slices.IndexFunc(keys, func(k key) bool { return k.name != "" && strings.EqualFold(k.name, f.Key) })
		if i < 0 {
			return f.Place.Errorf("unknown key %q; %s", f.Key, words.Suggest(f.Key, names(keys)))
		}
		if first := n.Field(f.Key); first.Key != f.Key {
			return f.Place.Errorf("%q is already given on line %d; keep one of them", f.Key, first.Place.Line)
		}
		field := v.FieldByIndex(keys[i].index)
		if f.Value.Kind == Null && isSection(field.Type()) {
			continue // all of its lines are commented out
		}
		if err := decode(f.Value, field, keys[i]); err != nil {
			return err
		}
	}
	return nil
}

func isSection(t reflect.Type) bool {
	return t.Kind() == reflect.Map || t.Kind() == reflect.Struct && !readsText(t)
}

func decodeScalar(n *Node, v reflect.Value, k key) error {
	if n.Kind != Scalar {
		const message = "expected a single value, not a list or a map; quote text that begins with { or ["
		return fault(n, k, errors.New(message))
	}
	text, err := n.literal()
	if err != nil {
		return err
	}
	if err := setScalar(text, v); err != nil {
		if strings.HasPrefix(text, "$") {
			err = fmt.Errorf("%q mixes a variable with text; write the variable as ${name}", text)
		}
		return fault(n, k, err)
	}
	return fault(n, k, checkBounds(text, v, k.tag))
}

func setScalar(text string, v reflect.Value) error {
	if reader, ok := reflect.TypeAssert[encoding.TextUnmarshaler](v.Addr()); ok {
		return reader.UnmarshalText([]byte(text))
	}
	if chooser, ok := reflect.TypeAssert[Chooser](v); ok {
		choices := chooser.Choices()
		i := slices.IndexFunc(choices, func(c string) bool { return strings.EqualFold(c, text) })
		if i < 0 {
			return fmt.Errorf("unknown value %q; %s", text, words.Suggest(text, choices))
		}
		text = choices[i]
	}
	var err error
	switch {
	case v.Type() == durationType:
		err = set(v, text, input.Duration)
	case v.CanInt():
		err = set(v, text, input.Whole)
	case v.CanFloat():
		err = set(v, text, input.Number)
	case v.Kind() == reflect.Bool:
		err = set(v, text, parseBool)
	default:
		v.SetString(text)
	}
	return err
}

func set[T any](v reflect.Value, text string, parse func(string) (T, error)) error {
	value, err := parse(text)
	v.Set(reflect.ValueOf(value).Convert(v.Type()))
	return err
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false; write one of those", text)
}

func checkBounds(text string, v reflect.Value, tag reflect.StructTag) error {
	if !v.CanInt() && !v.CanFloat() {
		return nil
	}
	floatType := reflect.TypeFor[float64]()
	value := v.Convert(floatType).Float()
	spell := func(bound float64) string { return scalarText(reflect.ValueOf(bound).Convert(v.Type())) }
	if least, ok := bound(tag, "min"); ok && value < least {
		return fmt.Errorf("%s is too small; write %s or more", text, spell(least))
	}
	if most, ok := bound(tag, "max"); ok && value > most {
		return fmt.Errorf("%s is over the limit; write %s or less", text, spell(most))
	}
	return nil
}

func bound(tag reflect.StructTag, name string) (float64, bool) {
	value, err := strconv.ParseFloat(tag.Get(name), 64)
	return value, err == nil
}
