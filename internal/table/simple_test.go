package table

import (
	"fmt"
	"strings"
	"testing"
)

// parsed describes what a way of parsing makes of a line.
func parsed(line string, parse func(*objects, []byte, *record)) string {
	o := newObjects(Plain([]string{"a", "b"}))
	var r record
	parse(o, []byte(line), &r)
	var text strings.Builder
	fmt.Fprint(&text, r.isBroken, r.rest)
	for _, m := range o.members[r.members.from:] {
		fmt.Fprintf(&text, " %s=%q,%t", m.column.header, o.values[m.value.from:m.value.to], m.isTyped)
	}
	return text.String()
}

func FuzzSimpleJSONIsReadAsAnyIs(f *testing.F) {
	lines := []string{
		`{"a":"x","other":"é","data":{"b":-1.5e3,"c":null,"d":[1,{"e":"}"}],"data":{"a":true}}}`,
		`{"a": null, "data": {"b": "", "c": 0}}`,
	}
	for _, line := range lines {
		if !newObjects(Plain(nil)).parseSimple([]byte(line), new(record)) {
			f.Errorf("%s is not taken as simple", line)
		}
		// Each byte in turn is left out, doubled, and has another put before it.
		for i := range line {
			f.Add(line[:i] + line[i+1:])
			f.Add(line[:i+1] + line[i:])
			for _, other := range []string{"  ", "\t", `\`, ",", "}"} {
				f.Add(line[:i] + other + line[i:])
			}
		}
	}
	f.Fuzz(func(t *testing.T, line string) {
		isTaken := false
		got := parsed(line, func(o *objects, text []byte, r *record) { isTaken = o.parseSimple(text, r) })
		if !isTaken {
			return
		}
		if want := parsed(line, (*objects).parseAny); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", line, got, want)
		}
	})
}
