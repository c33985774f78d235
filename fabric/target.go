package fabric

import (
	"fmt"
	"iter"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A target is the path and query of a request, as in the request line.

// Normalise returns the one spelling in which a target is sent. Its path has no empty or dot
// segments, and no escape of a letter, a digit or -._~. All that a URL may not hold is escaped.
func Normalise(target string) string {
	rawPath, query, hasQuery := strings.Cut(target, "?")
	clean := path.Clean(respell(rawPath, false))
	if !hasQuery {
		return clean
	}
	if escaped := respell(query, true); clean != rawPath || escaped != query {
		return clean + "?" + escaped
	}
	return target
}

// respell escapes the bytes that need it, and unescapes those that never do.
func respell(text string, isQuery bool) string {
	isPlain := func(c byte) bool { return plainInPath[c] || isQuery && c == '?' }
	first := 0
	for first < len(text) && isPlain(text[first]) {
		first++
	}
	if first == len(text) {
		return text
	}
	out := []byte(text[:first])
	for i := first; i < len(text); i++ {
		c, isEscape := escapeAt(text, i)
		if isEscape {
			i += 2
		}
		if unreserved[c] || !isEscape && isPlain(c) {
			out = append(out, c)
		} else {
			out = fmt.Appendf(out, "%%%02X", c)
		}
	}
	return string(out)
}

// escapeAt returns the byte that text stands for at i, and whether an escape begins there.
func escapeAt(text string, i int) (c byte, isEscape bool) {
	if text[i] == '%' && i+3 <= len(text) {
		if n, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
			return byte(n), true
		}
	}
	return text[i], false
}

// The sets of RFC 3986.
const unreservedBytes = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~"

var (
	unreserved  = byteSet(unreservedBytes)
	plainInPath = byteSet(unreservedBytes + "!$&'()*+,;=:@/")
)

func byteSet(members string) (set [256]bool) {
	for _, c := range []byte(members) {
		set[c] = true
	}
	return set
}

// cutLast splits a path, less its query, before its last segment.
func cutLast(target string) (parent, last string) {
	path, _, _ := strings.Cut(target, "?")
	path = strings.TrimRight(path, "/")
	i := strings.LastIndexByte(path, '/')
	return path[:max(i, 0)], path[i+1:]
}

// Segments yields the segments of a target's path, where "v1" is at 0.
func Segments(target string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		path, _, _ := strings.Cut(target, "?")
		i := 0
		for segment := range strings.SplitSeq(strings.Trim(path, "/"), "/") {
			if !yield(i, segment) {
				return
			}
			i++
		}
	}
}

// Segment returns the segment of a target's path at an index, or "" past its end.
func Segment(target string, index int) string {
	for i, segment := range Segments(target) {
		if i == index {
			return segment
		}
	}
	return ""
}

// EscapeSegment keeps text inside one segment of a path. Servers resolve . and .., even escaped,
// and an empty segment would name the parent, so those become a name that nothing has.
func EscapeSegment(text string) string {
	if strings.Trim(text, ".") == "" {
		return "%20" + text + "%20"
	}
	return url.PathEscape(text)
}

// EscapeParameter escapes the value of a path parameter. Only some may hold slashes.
func EscapeParameter(parameter, value string) string {
	if !SpansSegments(parameter) {
		return EscapeSegment(value)
	}
	segments := strings.Split(strings.Trim(value, "/"), "/")
	for i, segment := range segments {
		segments[i] = EscapeSegment(segment)
	}
	return strings.Join(segments, "/")
}

// EscapeValue escapes a value of the query. Not every server reads + as a space.
func EscapeValue(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// The query parameters of paging and deleting.
const (
	TokenParameter      = "continuationToken"
	TopParameter        = "$top"
	SkipParameter       = "$skip"
	HardDeleteParameter = "hardDelete"
)

// A Query is the name=value pairs of a target, in their order and with their own escapes.
type Query []string

// SplitTarget parts a target into its path and its query.
func SplitTarget(target string) (string, Query) {
	path, query, _ := strings.Cut(target, "?")
	return path, strings.FieldsFunc(query, func(r rune) bool { return r == '&' })
}

// Values returns the values of a parameter, unescaped. Fabric ignores the letter case of its name.
func (q Query) Values(name string) []string {
	var values []string
	for _, pair := range q {
		if isPairOf(pair, name) {
			_, value, _ := strings.Cut(pair, "=")
			values = append(values, unescape(value))
		}
	}
	return values
}

// Get returns the first value of a parameter, or "".
func (q Query) Get(name string) string { return append(q.Values(name), "")[0] }

// Without returns q less the given parameters.
func (q Query) Without(names ...string) Query {
	return slices.DeleteFunc(slices.Clone(q), func(pair string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return isPairOf(pair, name) })
	})
}

// On returns the target that has q on a path.
func (q Query) On(path string) string {
	if len(q) == 0 {
		return path
	}
	return path + "?" + strings.Join(q, "&")
}

func isPairOf(pair, name string) bool {
	own, _, _ := strings.Cut(pair, "=")
	return strings.EqualFold(unescape(own), name)
}

// unescape leaves text that is not well escaped as it is.
func unescape(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}
