package table

import (
	"encoding/json"
	"errors"
	"io"
	"iter"
	"runtime"
	"slices"

	"tensile/internal/input"
)

// A source yields the text of each JSON object with its line, and sets err after the last.
type source func(err *error) iter.Seq2[int, []byte]

// elementsOf yields the elements of one array, or of several that were joined. Their places in the
// file stand for lines.
func elementsOf(in *input.Stream) source {
	return func(err *error) iter.Seq2[int, []byte] {
		return func(yield func(int, []byte) bool) {
			decoder := json.NewDecoder(in)
			var text json.RawMessage
			n := 1
			isOpen := false // the decoder is inside an array
			for {
				var cause error
				if isOpen && decoder.More() {
					cause = decoder.Decode(&text)
					if cause == nil && !yield(n, text) {
						return
					}
					n++
				} else {
					_, cause = decoder.Token() // a bracket
					if errors.Is(cause, io.EOF) && !isOpen {
						return
					}
					isOpen = !isOpen
				}
				if cause != nil {
					*err = input.Cut(input.Place{File: in.File, Line: max(n-1, 1)}, cause)
					return
				}
			}
		}
	}
}

// A batch is objects that are being parsed on another core.
type batch struct {
	*objects
	parsed chan struct{}
}

// readJSON parses batches on all cores, and visits their rows in order.
func (f *file) readJSON(lines source) (err error) {
	const batchSize = 256 << 10
	f.begin(input.Place{File: f.name}, false)
	s := stream{file: f}
	var queue []batch
	next := newObjects(f.Layout)
	start := func() {
		b := batch{next, make(chan struct{})}
		queue = append(queue, b)
		go func() {
			b.parse()
			close(b.parsed)
		}()
	}
	for line, text := range lines(&err) {
		next.add(line, text)
		if len(next.text) < batchSize {
			continue
		}
		start()
		if len(queue) <= 2*runtime.GOMAXPROCS(0) && len(next.text) < 2*batchSize {
			next = newObjects(f.Layout)
			continue
		}
		if err := s.take(queue[0]); err != nil {
			return err
		}
		next, queue = queue[0].objects, queue[1:]
		next.reset()
	}
	start()
	for _, b := range queue {
		if err := s.take(b); err != nil {
			return err
		}
	}
	if !s.isKnown && err == nil {
		return ErrUnrecognised
	}
	return err
}

// A stream holds its rows back until one of them shows that the file is of the layout.
type stream struct {
	*file
	isKnown bool
	early   []Row
}

func (s *stream) take(b batch) error {
	const patience = 10_000 // rows
	<-b.parsed
	r := &s.row
	for i := range b.records {
		r.reset(b.records[i].line)
		b.fill(r, i)
		if !s.isKnown && !s.Recognises(r.Has) {
			if len(s.early) == patience {
				return ErrUnrecognised
			}
			held := *r
			held.cells = slices.Clone(r.cells)
			s.early = append(s.early, held)
			continue
		}
		for i := range s.early {
			if err := s.visit(&s.early[i]); err != nil {
				return err
			}
		}
		s.isKnown, s.early = true, nil
		if err := s.visit(r); err != nil {
			return err
		}
	}
	return nil
}
