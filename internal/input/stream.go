package input

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"os"

	"github.com/klauspost/compress/gzip"
)

// MaxLine bounds a line of a log, which can hold a whole item definition.
const MaxLine = 64 << 20

// headSize is how much of a file its format is recognised from.
const headSize = 1 << 20

// Stdin is the name that stands for standard input.
const Stdin = "-"

// A Stream is a file of any size, unpacked and decoded.
type Stream struct {
	*bufio.Reader
	io.Closer
	File string

	start []byte // of a pipe, in whole lines; nil for a file
}

// Open returns the text of a file, which may be compressed with gzip. Its lines end in LF or CR LF.
func Open(file string) (*Stream, error) {
	f := os.Stdin
	if file == Stdin {
		file = "stdin"
	} else {
		opened, err := os.Open(file)
		if err != nil {
			return nil, Unreadable(file, err)
		}
		f = opened
	}
	raw := bufio.NewReaderSize(f, 64<<10)
	content := io.Reader(raw)
	magic, err := raw.Peek(2)
	if string(magic) == "\x1f\x8b" {
		content, err = gzip.NewReader(raw)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		_ = f.Close() // it was only read
		return nil, Unreadable(file, err)
	}
	s := &Stream{Reader: bufio.NewReaderSize(Text(content), headSize), Closer: f, File: file}
	if endsLinesInCR(s.Head()) {
		s.Reader = bufio.NewReaderSize(lineFeeder{s.Reader}, headSize)
	}
	if f == os.Stdin || !IsFile(file) {
		head, _ := s.Peek(headSize) // as in Head
		if len(head) == headSize {
			head = head[:bytes.LastIndexByte(head, '\n')+1]
		}
		s.start = append([]byte{}, head...)
	}
	return s, nil
}

// IsFile reports whether a name stands for something that can be read twice, which a pipe cannot.
func IsFile(name string) bool {
	info, err := os.Stat(name)
	return name != Stdin && err == nil && info.Mode().IsRegular()
}

// Again returns a second stream of the same text. Of a pipe it has only the first mebibyte: more
// would have to be kept in a file, and a log may hold tokens.
func (s *Stream) Again() (*Stream, error) {
	if s.start == nil {
		return Open(s.File)
	}
	text := bytes.NewReader(s.start)
	return &Stream{
		Reader: bufio.NewReaderSize(text, headSize),
		Closer: io.NopCloser(text),
		File:   s.File,
		start:  s.start,
	}, nil
}

// Head returns the start of the stream, without the space before it, and consumes nothing.
func (s *Stream) Head() []byte {
	head, _ := s.Peek(headSize) // a shorter file is its own head, and other errors come again when it is read
	return bytes.TrimLeft(head, " \t\r\n")
}

// Lines yields each line with its number. A line is valid until the next, and err is set after the last.
func (s *Stream) Lines(err *error) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		scanner := bufio.NewScanner(s)
		n := 1
		scanner.Buffer(make([]byte, headSize), MaxLine)
		for ; scanner.Scan(); n++ {
			if !yield(n, scanner.Bytes()) {
				return
			}
		}
		if cause := scanner.Err(); errors.Is(cause, bufio.ErrTooLong) {
			*err = Place{s.File, n}.Errorf("the line is longer than the limit of 64 MiB")
		} else if cause != nil {
			*err = Cut(Place{s.File, n}, cause)
		}
	}
}

// ErrCut marks a file that breaks off, all of which up to there has been read.
var ErrCut = errors.New("the file breaks off here")

// Cut reports that a file cannot be read past a place.
func Cut(at Place, cause error) error {
	return &Error{Place: at, Message: ErrCut.Error() + " (" + cause.Error() + ")", cause: ErrCut}
}
