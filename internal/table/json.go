package table

import (
	"bytes"
	"encoding/json"

	"tensile/internal/input"

	"github.com/tidwall/gjson"
)

// payloadKey holds the fields of a CloudEvent, as an object or as JSON text.
const payloadKey = "data"

func (f *file) setFields(object gjson.Result) {
	object.ForEach(func(key, value gjson.Result) bool {
		switch {
		case key.Str == payloadKey && value.Type == gjson.String:
			f.setFields(gjson.Parse(value.Str))
		case key.Str == payloadKey:
			f.setFields(value)
		case value.Type == gjson.String:
			f.row.set(f.match(key.Str), value.Str)
		case value.Type == gjson.Null:
			f.row.set(f.match(key.Str), "")
		default:
			f.row.set(f.match(key.Str), value.Raw)
		}
		return true
	})
}

// objects takes the JSON objects of a file. A stream may mix in others, which are passed over.
type objects struct {
	*file
	found bool
	early []Row // that were broken, before any was recognised
}

func (o *objects) take(line int, text []byte) error {
	const patience = 10_000 // lines
	r := &o.row
	r.reset(line)
	if text = bytes.TrimSuffix(bytes.TrimSpace(text), []byte(",")); len(text) == 0 {
		return nil
	}
	if text[0] == '{' && gjson.ValidBytes(text) {
		o.setFields(gjson.ParseBytes(text))
	} else {
		r.Err, r.Raw = r.Place.Errorf("the line is not a whole JSON object"), string(text)
	}
	switch {
	case r.Err == nil && o.Recognises(r.Has):
		for i := range o.early {
			if err := o.visit(&o.early[i]); err != nil {
				return err
			}
		}
		o.found, o.early = true, nil
	case !o.found && line > patience:
		return ErrUnrecognised
	case !o.found && r.Err != nil:
		o.early = append(o.early, Row{Place: r.Place, Err: r.Err, Raw: r.Raw})
		return nil
	case !o.found:
		return nil
	}
	return o.visit(r)
}

func (o *objects) close(err error) error {
	if !o.found && err == nil {
		return ErrUnrecognised
	}
	return err
}

func (f *file) readJSONLines(in *input.Stream) (err error) {
	f.isTyped = true
	o := objects{file: f}
	for line, text := range in.Lines(&err) {
		if err := o.take(line, text); err != nil {
			return err
		}
	}
	return o.close(err)
}

// readJSONArray numbers the rows by their place in the array.
func (f *file) readJSONArray(in *input.Stream) error {
	f.isTyped = true
	o, decoder := objects{file: f}, json.NewDecoder(in)
	_, _ = decoder.Token() // the bracket has been seen
	var text json.RawMessage
	for n := 1; decoder.More(); n++ {
		if err := decoder.Decode(&text); err != nil {
			return input.Cut(input.Place{File: f.name, Line: n}, err)
		}
		if err := o.take(n, text); err != nil {
			return err
		}
	}
	return o.close(nil)
}
