package table

import (
	"bytes"

	"github.com/cespare/xxhash/v2"
	"github.com/go-faster/jx"
)

// payloadKey holds the fields of a CloudEvent, as an object or as JSON text.
const payloadKey = "data"

// objects is a batch of JSON objects. It shares nothing with its file, so that several batches can be
// parsed at once. A batch is reset, added to, parsed and then read, in that order.
type objects struct {
	headers
	text    []byte // of all the objects
	records []record
	members []member
	values  []byte // of all the members
	cells   string // the values, once all are parsed

	recent  []*column // of the last object, since the next one most likely has the same keys
	keys    int       // of the current object so far
	decoder jx.Decoder
}

// A record is one object of a batch.
type record struct {
	line     int
	text     span
	members  span
	rest     uint64
	isBroken bool
}

// A member is a value of a known column.
type member struct {
	column  *column
	value   span
	isTyped bool
}

func newObjects(l *Layout) *objects { return &objects{headers: newHeaders(l)} }

func (o *objects) reset() {
	o.text = o.text[:0]
	o.records = o.records[:0]
	o.members = o.members[:0]
	o.values = o.values[:0]
}

// add takes a line. An array with one object on each line has commas at their ends.
func (o *objects) add(line int, text []byte) {
	if text = bytes.TrimSuffix(bytes.TrimSpace(text), []byte(",")); len(text) > 0 {
		o.records = append(o.records, record{line: line, text: span{len(o.text), len(o.text) + len(text)}})
		o.text = append(o.text, text...)
	}
}

func (o *objects) parse() {
	for i := range o.records {
		r := &o.records[i]
		o.keys = 0
		o.decoder.ResetBytes(o.text[r.text.from:r.text.to])
		r.members.from = len(o.members)
		err := o.object(&o.decoder, r, true)
		r.members.to = len(o.members)
		r.isBroken = err != nil || o.text[r.text.to-1] != '}' || o.decoder.Next() != jx.Invalid
	}
	o.cells = string(o.values)
}

func (o *objects) object(d *jx.Decoder, r *record, isEnvelope bool) error {
	return d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		kind := d.Next()
		isPayload := isEnvelope && string(key) == payloadKey
		if isPayload && kind == jx.Object {
			return o.object(d, r, false)
		}
		c := o.columnOf(key)
		var value []byte
		var err error
		switch kind {
		case jx.String:
			value, err = d.StrBytes()
		case jx.Null:
			err = d.Null()
		default:
			value, err = d.Raw()
		}
		switch {
		case err != nil:
			return err
		case isPayload && bytes.HasPrefix(value, []byte("{")):
			return o.object(jx.DecodeBytes(value), r, false)
		case c.rank == 0:
			r.rest += c.rest(xxhash.Sum64(value))
		default:
			o.members = append(o.members, member{c, span{len(o.values), len(o.values) + len(value)}, kind == jx.Number})
			o.values = append(o.values, value...)
		}
		return nil
	})
}

func (o *objects) columnOf(key []byte) *column {
	if o.keys == len(o.recent) {
		o.recent = append(o.recent, nil)
	}
	c := &o.recent[o.keys]
	o.keys++
	if *c == nil || (*c).header != string(key) {
		*c = o.column(string(key))
	}
	return *c
}

// fill adds the cells of one object to a row.
func (o *objects) fill(row *Row, i int) {
	r := &o.records[i]
	if r.isBroken {
		row.Err = row.Place.Errorf("the line is not a whole JSON object")
		row.Raw = string(o.text[r.text.from:r.text.to])
		return
	}
	row.Rest += r.rest
	for _, m := range o.members[r.members.from:r.members.to] {
		row.set(cell{text: o.cells[m.value.from:m.value.to], column: m.column, index: -1, isTyped: m.isTyped})
	}
}
