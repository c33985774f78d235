package recording

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"tensile/internal/input"
)

// Omissions are things that could not be read.
type Omissions struct {
	Count    int
	Examples []string // the first few, each with its place and cause
}

func (o *Omissions) add(fault error) {
	const mostShown = 10
	o.Count++
	if len(o.Examples) < mostShown {
		o.Examples = append(o.Examples, fault.Error())
	}
}

// skip counts a record that cannot have been a call, or that an end of the file has cut off.
func (r *Reader) skip(fault error) { r.Unread.add(fault) }

// lose reports a record that may have been a call. The answer could depend on it, so there is none
// unless the user has allowed that.
func (r *Reader) lose(fault error) {
	r.skip(fault)
	r.stop(fault, "it may have been a call to Fabric")
}

// loseCell reports a cell of a call that counts without it.
func (r *Reader) loseCell(fault error) {
	r.UnreadCells.add(fault)
	r.stop(fault, "it may change the answer")
}

func (r *Reader) stop(fault error, reason string) {
	if r.log.stopped == nil && !r.Conventions.SkipUnread {
		r.log.stopped = fmt.Errorf("%w; %s, so mend it, or pass --skip-unread to answer without it", fault, reason)
	}
}

// tear reports a record that lacks its end. It is lost if another follows, and else merely cut off.
func (r *Reader) tear(fault error) {
	r.beginRecord()
	r.log.torn = fault
}

// beginRecord notes a further record, which shows that the file did not end in the one before.
func (r *Reader) beginRecord() {
	if r.log.torn != nil {
		r.lose(r.log.torn)
	}
	r.log.torn = nil
	r.log.hasRecords = true
}

// behead reports a record that lacks its start. It is merely cut off if it is the file's first.
func (r *Reader) behead(fault error) {
	if r.log.hasRecords {
		r.lose(fault)
	} else {
		r.skip(fault)
	}
	r.log.hasRecords = true
}

// unanswered reports a call whose record ends before its response does.
func (r *Reader) unanswered(line int, url string) {
	fault := r.at(line).Errorf("the call has no whole response")
	if r.isElsewhere(url) {
		r.skip(fault)
	} else {
		r.tear(fault)
	}
}

// brokenLine reports a line that should have been a record.
func (r *Reader) brokenLine(fault error, text string) {
	switch {
	case !r.mayHoldCall(text):
		r.skip(fault)
	case strings.HasPrefix(text, "{") && !isUnfinishedJSON(text):
		r.lose(fault)
	default:
		r.tear(fault)
	}
}

func isUnfinishedJSON(text string) bool {
	return isEndOfFile(newJSONDecoder(strings.NewReader(text)).SkipValue())
}

func isEndOfFile(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// breakOff reports the error past which a decoder cannot go.
func (r *Reader) breakOff(record string, cause error) {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](cause); ok {
		cause = syntax.Err // the record says where
	}
	fault := input.Cut(r.at(0), fmt.Errorf("in %s: %w", record, cause))
	if isEndOfFile(cause) {
		r.skip(fault)
	} else {
		r.lose(fault)
	}
}

func (r *Reader) notJSON(line int) error {
	return r.at(line).Errorf("the line is not a whole JSON object")
}

var (
	apiPath  = regexp.MustCompile(`(?i)\bv1(\.0)?/`)
	wholeURL = regexp.MustCompile(`https?://[^\s"',]+[\s"',]`)
	// A piece of a JSON object, or the start of a row of vegeta's.
	recordPiece = regexp.MustCompile(`^\{|"\s*:.*\}$|^\d{10}`)
)

// mayHoldCall reports whether text that cannot be parsed may be what is left of a call to Fabric.
func (r *Reader) mayHoldCall(text string) bool {
	text = strings.ReplaceAll(text, `\/`, "/")
	rest := wholeURL.ReplaceAllStringFunc(text, func(url string) string {
		if r.isElsewhere(url[:len(url)-1]) {
			return ""
		}
		return url
	})
	namesOtherService := len(rest) < len(text)
	return apiPath.MatchString(rest) || !namesOtherService && recordPiece.MatchString(text)
}

// dropCutStart passes over the first line of JSON lines that begin in the middle of one, as a rotated
// log does. The line break stays, so that lines keep their numbers.
func (r *Reader) dropCutStart(in *input.Stream) {
	head, _ := in.Peek(in.Size()) // an error comes again when the file is read
	first, rest, _ := bytes.Cut(head, []byte("\n"))
	second, _, _ := bytes.Cut(rest, []byte("\n"))
	text := bytes.TrimSpace(first)
	if len(text) == 0 || text[0] == '{' || text[0] == '[' {
		return
	}
	if bytes.HasPrefix(second, []byte("{")) && gjson.ValidBytes(second) {
		r.skip(r.notJSON(1))
		_, _ = in.Discard(len(first)) // it is in the buffer
	}
}

// An ending watches how a stream ends, which tells a file that was cut off from one that is damaged.
type ending struct {
	source   io.Reader
	err      error // nil until the stream has ended
	lastByte byte
	lastMark byte // the last byte that is not white space
}

func watchEnding(in *input.Stream) *ending {
	e := &ending{source: in.Reader}
	in.Reader = bufio.NewReaderSize(e, in.Size())
	return e
}

func (e *ending) Read(p []byte) (int, error) {
	n, err := e.source.Read(p)
	e.err = err
	if n > 0 {
		e.lastByte = p[n-1]
	}
	if text := bytes.TrimSpace(p[:n]); len(text) > 0 {
		e.lastMark = text[len(text)-1]
	}
	return n, err
}

// isAbrupt reports whether the stream has ended, and with neither a line break nor the end of an array.
func (e *ending) isAbrupt() bool {
	return errors.Is(e.err, io.ErrUnexpectedEOF) || e.isUnclosed() && e.lastByte != '\n' && e.lastByte != '\r'
}

// isUnclosed reports whether the stream has ended, and not with the end of an array.
func (e *ending) isUnclosed() bool { return isEndOfFile(e.err) && e.lastMark != ']' }
