// Package outline keeps the shallow part of JSON of any size, in bounded memory.
package outline

// MaxBytes is the most text that an outline keeps.
const MaxBytes = 64 << 10

// An Outline is a Writer that empties every array and object that lies more than Depth levels deep.
type Outline struct {
	Depth int
	Text  []byte

	depth             int
	inString, escaped bool
}

func (o *Outline) Write(p []byte) (int, error) {
	for _, c := range p {
		before := o.depth
		switch {
		case o.escaped:
			o.escaped = false
		case o.inString:
			o.escaped = c == '\\'
			o.inString = c != '"'
		case c == '"':
			o.inString = true
		case c == '{' || c == '[':
			o.depth++
		case c == '}' || c == ']':
			o.depth--
		}
		if min(before, o.depth) <= o.Depth && !o.IsFull() {
			o.Text = append(o.Text, c)
		}
	}
	return len(p), nil
}

// IsFull reports whether Text has reached its bound, and so may lack its end.
func (o *Outline) IsFull() bool { return len(o.Text) >= MaxBytes }

// IsClosed reports whether every string, array and object that was written has ended.
func (o *Outline) IsClosed() bool { return o.depth == 0 && !o.inString }
