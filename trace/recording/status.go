package recording

import (
	"net/http"
	"regexp"
	"strconv"
	"sync"

	"tensile/internal/table"
)

// statusNames has each status under the table.Key of its names.
var statusNames = sync.OnceValue(func() map[string]int {
	// The names of .NET and Python that are not Go's.
	names := map[string]int{
		"ambiguous":            http.StatusMultipleChoices,
		"moved":                http.StatusMovedPermanently,
		"redirect":             http.StatusFound,
		"redirectmethod":       http.StatusSeeOther,
		"redirectkeepverb":     http.StatusTemporaryRedirect,
		"contenttoolarge":      http.StatusRequestEntityTooLarge,
		"payloadtoolarge":      http.StatusRequestEntityTooLarge,
		"uritoolong":           http.StatusRequestURITooLong,
		"rangenotsatisfiable":  http.StatusRequestedRangeNotSatisfiable,
		"unprocessablecontent": http.StatusUnprocessableEntity,
	}
	for code := http.StatusContinue; code <= http.StatusNetworkAuthenticationRequired; code++ {
		if name := http.StatusText(code); name != "" {
			names[table.Key(name)] = code
		}
	}
	return names
})

var (
	// What a language prints before a status: HTTPStatus.OK, <Response [200]>, [HttpStatusCode]::OK.
	statusType = regexp.MustCompile(`(?i)^\W*((System\.Net\.)?HttpStatus(Code)?|Response|HTTP(/[\d.]+)?)\b`)
	// A number, a name or both. A data frame or a spreadsheet may write 429.0.
	statusParts = regexp.MustCompile(`^(\D*)(?:([1-9]\d\d|0)(?:[.,]0+)?)?(\D*)$`)
)

// parseStatus reads an HTTP status, of which 0 is a call that got no response.
func parseStatus(text string) (code int, ok bool) {
	if code, err := strconv.Atoi(text); err == nil {
		return code, code == 0 || http.StatusContinue <= code && code <= 999
	}
	parts := statusParts.FindStringSubmatch(statusType.ReplaceAllString(text, ""))
	if parts == nil {
		return 0, false
	}
	named, isNamed := statusNames()[table.Key(parts[1]+parts[3])]
	code, err := strconv.Atoi(parts[2])
	switch {
	case err != nil:
		return named, isNamed
	case isNamed:
		return code, code == named
	}
	// A server may follow the number with a phrase of its own.
	return code, table.Key(parts[1]) == "" && (code != 0 || parts[3] == "")
}
