// Package input reads text and figures as people save and type them, and says where they are wrong.
package input

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An Error is a fault in what the user gave, as opposed to one in the machine or the network.
type Error struct {
	Place   Place
	Message string
	cause   error
}

func (e *Error) Unwrap() error { return e.cause }

func (e *Error) Error() string {
	if e.Place.File == "" {
		return e.Message
	}
	return e.Place.String() + ": " + e.Message
}

// Errorf reports bad input that is in no file, such as a flag.
func Errorf(format string, args ...any) error { return Place{}.Errorf(format, args...) }

// A Place is a line of a file. Line 0 stands for the whole file.
type Place struct {
	File string
	Line int
}

func (p Place) String() string {
	if p.Line == 0 {
		return Valid(p.File)
	}
	return fmt.Sprintf("%s:%d", Valid(p.File), p.Line)
}

// Errorf reports bad input at p.
func (p Place) Errorf(format string, args ...any) error {
	return &Error{Place: p, Message: fmt.Sprintf(format, args...)}
}

// Unreadable reports that the file the user named could not be read.
func Unreadable(file string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return Place{File: file}.Errorf("cannot read it: %v", err)
}

// Text decodes r as its byte order mark says, and otherwise leaves it alone.
func Text(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// ReadFile returns the text of a file of at most limit bytes.
func ReadFile(file string, limit int64) ([]byte, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, Unreadable(file, err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(Text(f), limit+1))
	if err != nil {
		return nil, Unreadable(file, err)
	}
	if int64(len(text)) > limit {
		return nil, Place{File: file}.Errorf("the file is larger than the limit of %s", humanize.IBytes(uint64(limit)))
	}
	return text, nil
}

// Valid returns a copy of a text in which any byte that is not UTF-8 is spelt out, as in \xe9. Names
// that differ still do.
func Valid(text string) string {
	var valid strings.Builder
	valid.Grow(len(text))
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&valid, `\x%02x`, text[0])
		} else {
			valid.WriteString(text[:size])
		}
		text = text[size:]
	}
	return valid.String()
}
