package table

import (
	"bytes"
	"cmp"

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
	text = bytes.TrimSuffix(bytes.TrimSpace(text), []byte(","))
	if len(text) > 0 {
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
	members, err := d.ObjIter()
	for err == nil && members.Next() {
		c := o.columnOf(members.Key())
		if isEnvelope && c.header == payloadKey {
			err = o.payload(d, r)
			continue
		}
		var value []byte
		var isTyped bool
		value, isTyped, err = valueOf(d)
		if c.rank == 0 {
			r.rest += c.rest(xxhash.Sum64(value))
			continue
		}
		o.members = append(o.members, member{c, span{len(o.values), len(o.values) + len(value)}, isTyped})
		o.values = append(o.values, value...)
	}
	return cmp.Or(err, members.Err())
}

func (o *objects) payload(d *jx.Decoder, r *record) error {
	if d.Next() == jx.Object {
		return o.object(d, r, false)
	}
	text, _, err := valueOf(d)
	if err != nil || !bytes.HasPrefix(text, []byte("{")) {
		return err
	}
	return o.object(jx.DecodeBytes(text), r, false)
}

// valueOf returns the text of the next value, and whether JSON has it as something other than text.
func valueOf(d *jx.Decoder) (text []byte, isTyped bool, err error) {
	switch d.Next() {
	case jx.String:
		text, err = d.StrBytes()
		return text, false, err
	case jx.Null:
		return nil, false, d.Null()
	default:
		text, err = d.Raw()
		return text, true, err
	}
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
