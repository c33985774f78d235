package recording

import (
	"cmp"
	"encoding/base64"
	"encoding/json/jsontext"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/trace"

	"github.com/tidwall/gjson"
)

// newJSONDecoder reads JSON as other tools write it. Unlike the decoder of encoding/json, it reports every
// cut as the end of the file, also one between two elements.
func newJSONDecoder(in io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(in, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// entries shows visit each element of the first JSON array that has the given key, with its number.
func (r *Reader) entries(in *input.Stream, key string, visit func(n int, entry gjson.Result) error) error {
	decoder := newJSONDecoder(in)
	for found := false; ; {
		token, err := decoder.ReadToken()
		if err != nil {
			r.breakOff("its opening", err)
			return nil
		}
		if found && token.Kind() == jsontext.KindBeginArray {
			break
		}
		found = token.Kind() == jsontext.KindString && token.String() == key
	}
	for n := 1; decoder.PeekKind() != jsontext.KindEndArray; n++ {
		text, err := decoder.ReadValue()
		if err != nil {
			r.breakOff(fmt.Sprint("entry ", n), err)
			return nil
		}
		if err := visit(n, gjson.ParseBytes(text)); err != nil {
			return err
		}
	}
	return nil
}

// statusIn reads a status, which is 0 if the call has no response.
func statusIn(value gjson.Result) int { return statusOf(cmp.Or(value.String(), "0")) }

// headerOf reads headers that are a map, or a list of names and values.
func headerOf(headers gjson.Result) http.Header {
	header := http.Header{}
	headers.ForEach(func(name, value gjson.Result) bool {
		if value.IsObject() {
			name, value = value.Get("name"), value.Get("value")
		}
		header.Add(name.Str, value.String())
		return true
	})
	return header
}

// identityOf names whose quota a request spends, if its token says.
func identityOf(request http.Header) (who fabric.Identity) {
	_, token, _ := strings.Cut(request.Get("Authorization"), " ")
	if claims := fabric.ReadToken(token); !claims.Opaque {
		return claims.Identity
	}
	return who
}

func (r *Reader) readHAR(in *input.Stream) error {
	return r.entries(in, "entries", func(n int, entry gjson.Result) error {
		request, response := entry.Get("request"), entry.Get("response")
		x := exchange{
			method: request.Get("method").Str, url: request.Get("url").Str, status: statusIn(response.Get("status")),
			header: headerOf(response.Get("headers")), body: []byte(response.Get("content.text").Str),
			sender: trace.Sender{Who: identityOf(headerOf(request.Get("headers")))},
		}
		if x.status == 0 || entry.Get("_fromCache").Exists() {
			r.Other++ // it never reached Fabric
			return nil
		}
		if response.Get("content.encoding").Str == "base64" {
			x.body, _ = base64.StdEncoding.AppendDecode(nil, x.body) // a call counts without its body too
		}
		x.at, _ = time.Parse(time.RFC3339, entry.Get("startedDateTime").Str) // take reports a call with no time
		// Dev Proxy times nothing, and may stamp every entry with the time of the export.
		if millis := entry.Get("time").Float(); millis > 0 {
			x.timed(time.Duration(min(millis, 1e9) * float64(time.Millisecond)))
		} else {
			x.dated()
		}
		return r.take(n, &x)
	})
}

// readTrace reads fabric-cicd's trace, in which every save appends all the calls again, and a call may
// have its response in only some of its copies.
func (r *Reader) readTrace(in *input.Stream) error {
	type call struct{ at, method, url string }
	var order []call
	calls := map[call]*exchange{}
	err := r.entries(in, "traces", func(_ int, entry gjson.Result) error {
		request, response := entry.Get("request"), entry.Get("response")
		key := call{
			at:     strings.Clone(request.Get("timestamp").Str),
			method: strings.Clone(request.Get("method").Str),
			url:    strings.Clone(request.Get("url").Str),
		}
		x := calls[key]
		if x == nil {
			x = &exchange{method: key.method, url: key.url}
			x.sent = digest(request.Get("body").Raw)
			x.at, _ = time.Parse(time.RFC3339, key.at) // take reports a call with no time
			calls[key], order = x, append(order, key)
		}
		status := statusIn(response.Get("status_code"))
		if status != 0 && (x.status <= 0 || status == http.StatusTooManyRequests) {
			x.status = status
			x.header = headerOf(response.Get("headers"))
			x.body = []byte(response.Get("body").String())
			if back, err := time.Parse(time.RFC3339, response.Get("timestamp").Str); err == nil {
				x.timed(back.Sub(x.at))
			}
		}
		return nil
	})
	for n, key := range order {
		if err := r.take(n+1, calls[key]); err != nil {
			return err
		}
	}
	return err
}
