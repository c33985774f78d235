package table

import (
	"bytes"
	"encoding/binary"
)

// isSimple reports whether JSON has no escapes and no control characters, so that each string ends at the next quote.
func isSimple(text []byte) bool {
	const ones = 0x0101010101010101
	var borrows uint64 // has a byte's top bit set if that byte or a lower one was less than a space
	rest := text
	for ; len(rest) >= 8; rest = rest[8:] {
		word := binary.LittleEndian.Uint64(rest)
		borrows |= (word - ' '*ones) &^ word
	}
	isControl := func(r rune) bool { return r < ' ' }
	return borrows&(0x80*ones) == 0 && !bytes.ContainsFunc(rest, isControl) && bytes.IndexByte(text, '\\') < 0
}

// simpleObject is object for text that isSimple, which is nearly all, and several times as fast. It returns the text
// after the object. It gives up at anything unusual, valid or not, and may have added members by then.
func (o *objects) simpleObject(text []byte, r *record, isEnvelope bool) (rest []byte, ok bool) {
	text, ok = cutByte(text, '{')
	for ok {
		text, ok = o.simpleMember(text, r, isEnvelope)
		if rest, isLast := cutByte(text, '}'); isLast {
			return rest, ok
		}
		if ok {
			text, ok = cutByte(text, ',')
		}
	}
	return nil, false
}

func (o *objects) simpleMember(text []byte, r *record, isEnvelope bool) (rest []byte, ok bool) {
	key, text, ok := cutString(text)
	if !ok {
		return nil, false
	}
	text, ok = cutByte(text, ':')
	if !ok {
		return nil, false
	}
	c := o.columnOf(key)
	if isEnvelope && c.header == payloadKey {
		return o.simpleObject(text, r, false)
	}
	if value, rest, isString := cutString(text); isString {
		o.keep(r, c, value, false)
		return rest, true
	}
	if rest, isNull := bytes.CutPrefix(text, []byte("null")); isNull {
		o.keep(r, c, nil, false)
		return rest, true
	}
	o.decoder.ResetBytes(text)
	value, isTyped, err := valueOf(&o.decoder)
	o.keep(r, c, value, true)
	return text[len(value):], err == nil && isTyped && bytes.HasPrefix(text, value)
}

// cutByte takes a byte, and any one space after it, from the start of text.
func cutByte(text []byte, b byte) (rest []byte, ok bool) {
	switch {
	case len(text) == 0 || text[0] != b:
		return nil, false
	case len(text) > 1 && text[1] == ' ':
		return text[2:], true
	}
	return text[1:], true
}

// cutString takes a string without escapes from the start of text.
func cutString(text []byte) (value, rest []byte, ok bool) {
	if len(text) == 0 || text[0] != '"' {
		return nil, nil, false
	}
	n := bytes.IndexByte(text[1:], '"')
	if n < 0 {
		return nil, nil, false
	}
	return text[1 : 1+n], text[n+2:], true
}
