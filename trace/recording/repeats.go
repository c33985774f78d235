package recording

import (
	"cmp"
	"hash/maphash"

	"github.com/cespare/xxhash/v2"

	"tensile/fabric"
	"tensile/internal/once"
	"tensile/internal/table"
)

// An origin is what tells a call from others that look the same.
type origin struct {
	table     *table.Table // nil if the log is no table
	columns   uint64       // the set of those that a table may lack
	rest      uint32
	requestID string
}

func originOf(row *table.Row) origin {
	o := origin{table: row.Table, rest: uint32(row.Rest), requestID: row.Text(requestID)}
	for _, f := range []table.Field{when, identity, retryAfter, millis, seconds, duration, elapsed, metricValue} {
		if row.Has(f) {
			o.columns |= 1 << f
		}
	}
	return o
}

// admit makes room for a call, unless its request id shows it to have been read: logs overlap, and
// print a fatal call twice.
func (r *Reader) admit(c *Call, x *exchange) bool {
	id := cmp.Or(x.requestID, x.header.Get(fabric.HeaderRequestID))
	hasID := id != "" && id != redacted
	in := cmp.Or(x.table, r.log.whole)
	if hasID && !r.seen.Add(xxhash.Sum64String(id)+c.figures()+uint64(c.Sent)) {
		if len(r.parts) > 0 && r.parts[len(r.parts)-1].Table != in {
			r.Repeats++
		}
		return false
	}
	if len(r.parts) == 0 || r.parts[len(r.parts)-1].Table != in {
		r.parts = append(r.parts, once.Part{Table: in, From: len(r.Calls), Columns: x.columns, IsSettled: true})
	}
	part := &r.parts[len(r.parts)-1]
	part.To = len(r.Calls) + 1
	part.IsSettled = part.IsSettled && hasID
	r.rests = append(r.rests, x.rest)
	return true
}

// figures digests what every log says of a call, apart from its time.
func (c *Call) figures() uint64 { return c.URL + uint64(c.Page)<<16 + uint64(c.Status) }

// Reconcile leaves out the calls that several logs show. It comes after the last Read, and before Close.
func (r *Reader) Reconcile() error {
	repeats, err := once.Repeats(r.parts, r.mark, r.Conventions.Overlap)
	err = cmp.Or(r.Conventions.CheckZones(), err)
	if err != nil || repeats == nil {
		return err
	}
	kept := r.Calls[:0]
	for i, c := range r.Calls {
		if repeats[i] {
			r.Repeats++
			continue
		}
		c.Seq = int32(len(kept))
		kept = append(kept, c)
	}
	r.Calls = kept
	return nil
}

func (r *Reader) mark(i int) once.Mark {
	c := &r.Calls[i]
	names := maphash.Comparable(seed, [...]uint32{uint32(c.Sender), uint32(c.latency), uint32(c.retryAfter)})
	return once.Mark{At: int64(c.Sent), Figures: c.figures(), Names: uint32(names), Rest: r.rests[i]}
}

var seed = maphash.MakeSeed()
