package recording

import (
	"bytes"
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"tensile/internal/input"
	"tensile/trace"
)

type interaction struct {
	Request struct {
		Method, URI string
		Headers     map[string][]string
	}
	Response struct {
		Body    struct{ String string }
		Headers map[string][]string
		Status  struct{ Code int }
	}
}

func canonical(headers map[string][]string) http.Header {
	header := http.Header{}
	for name, values := range headers {
		header[http.CanonicalHeaderKey(name)] = values
	}
	return header
}

var uriLine = regexp.MustCompile(`(?m)^ +uri: (\S+)\n`)

// uriIn finds the URL of an interaction that cannot be parsed, if that is still there.
func uriIn(text []byte) string {
	if uri := uriLine.FindSubmatch(text); uri != nil {
		return string(uri[1])
	}
	return ""
}

// readCassette parses one interaction at a time. The order of the file is the true one, so a Date
// that steps back, or is missing, gives way to the one before.
func (r *Reader) readCassette(in *input.Stream) (err error) {
	var chunk, dash []byte
	var latest time.Time
	var began int
	flush := func() error {
		var parsed []interaction
		defer func() { chunk = chunk[:0] }()
		if len(chunk) == 0 {
			return nil
		}
		if yaml.Unmarshal(chunk, &parsed) != nil || len(parsed) != 1 || parsed[0].Response.Status.Code == 0 {
			r.unanswered(began, uriIn(chunk))
			return nil
		}
		request, response := parsed[0].Request, parsed[0].Response
		x := exchange{
			method: request.Method,
			url:    request.URI,
			status: response.Status.Code,
			header: canonical(response.Headers),
			body:   []byte(response.Body.String),
			at:     latest,
			sender: trace.Sender{Who: identityOf(canonical(request.Headers))},
		}
		x.dated()
		if x.at.Before(latest) && latest.Sub(x.at) < time.Minute {
			x.at = latest
		}
		latest = x.at
		return r.take(began, &x)
	}
	for n, line := range in.Lines(&err) {
		indent := len(line) - len(bytes.TrimLeft(line, " "))
		if dash == nil && bytes.HasPrefix(line[indent:], []byte("- ")) {
			dash = slices.Clone(line[:indent+2])
		}
		begins := dash != nil && bytes.HasPrefix(line, dash)
		if begins || len(line) > 0 && line[0] != ' ' || len(chunk) > input.MaxLine {
			if err := flush(); err != nil {
				return err
			}
			began = n
		}
		if begins || len(chunk) > 0 {
			chunk = append(append(chunk, line...), '\n')
		}
	}
	return cmp.Or(flush(), err)
}
