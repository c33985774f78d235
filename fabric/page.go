package fabric

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// A Page is one response of a list.
type Page struct {
	Rows  gjson.Result // an array, if the response has its rows
	Token string       // that continues the list
	Total gjson.Result // of the whole list, if the response says
}

// ReadPage finds the parts of a response of a list.
func (op *Operation) ReadPage(body string) Page {
	response := gjson.Parse(body)
	if op.Rows == "" {
		return Page{Rows: response}
	}
	var page Page
	for key, value := range response.ForEach {
		switch {
		case strings.EqualFold(key.Str, op.Rows):
			page.Rows = value
		case strings.EqualFold(key.Str, TokenParameter):
			page.Token = value.Str
		case key.Str == "@odata.count":
			page.Total = value
		}
	}
	return page
}

// NextPage returns the target and the body that continue a list from a token, given those of its
// first request.
func (op *Operation) NextPage(target string, body []byte, token string) (string, []byte) {
	if op.TokenIn == InBody {
		return target, withToken(body, token)
	}
	// A token may come percent-encoded, and must not be encoded twice.
	if decoded, err := url.PathUnescape(token); err == nil {
		token = decoded
	}
	value := EscapeValue(token)
	if op.TokenIn != InQuery {
		value = "'" + EscapeValue(strings.Trim(token, "'")) + "'"
	}
	path, query := SplitTarget(target)
	if op.TokenIn == QuotedAlone {
		query = query.Without(op.Required...)
	}
	return append(query.Without(TokenParameter), TokenParameter+"="+value).On(path), body
}

func withToken(body []byte, token string) []byte {
	out := gjson.AppendJSONString([]byte(`{"`+TokenParameter+`":`), token)
	for key, value := range gjson.ParseBytes(body).ForEach {
		if key.Type == gjson.String && !strings.EqualFold(key.Str, TokenParameter) {
			out = append(out, ","+key.Raw+":"+value.Raw...)
		}
	}
	return append(out, '}')
}

// SkipTo returns the target that reads a page of a list by $top and $skip. The rows that have been
// read count from the $skip that the first request has, if it has one.
func SkipTo(target string, read, pageSize int) (next string, skip int) {
	path, query := SplitTarget(target)
	first, _ := strconv.Atoi(query.Get(SkipParameter)) // none is 0
	skip = max(first, 0) + read
	query = append(query.Without(TopParameter, SkipParameter),
		TopParameter+"="+strconv.Itoa(pageSize),
		SkipParameter+"="+strconv.Itoa(skip))
	return query.On(path), skip
}
