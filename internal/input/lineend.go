package input

import (
	"bufio"
	"bytes"
)

// endsLinesInCR reports whether a text ends its lines with a carriage return alone, as Excel's CSV for Macintosh
// and some captures of a terminal do. A file with a NUL is no text.
func endsLinesInCR(head []byte) bool {
	return bytes.Count(head, []byte("\r")) > 2*bytes.Count(head, []byte("\n")) && bytes.IndexByte(head, 0) < 0
}

// A lineFeeder puts a line feed in place of each carriage return that has none after it.
type lineFeeder struct{ text *bufio.Reader }

func (l lineFeeder) Read(p []byte) (int, error) {
	n, err := l.text.Read(p)
	for i, b := range p[:n] {
		if b != '\r' {
			continue
		}
		after := p[i+1 : n]
		if len(after) == 0 {
			after, _ = l.text.Peek(1) // an error comes again at the next read
		}
		if !bytes.HasPrefix(after, []byte("\n")) {
			p[i] = '\n'
		}
	}
	return n, err
}
