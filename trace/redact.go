package trace

import (
	"hash/maphash"
	"regexp"
	"strconv"
	"strings"

	"tensile/fabric"
)

// The seed is kept nowhere, so a digest cannot be matched to a guess.
var seed = maphash.MakeSeed()

var (
	openPair  = regexp.MustCompile(`(?i)^((\$|%24)(top|skip)=\d{1,9}|(beta|preview|hardDelete)=(true|false))$`)
	plainName = regexp.MustCompile(`^(\$|%24)?[A-Za-z][\w.-]{0,39}$`)
)

// Redact hides the query of a URL, which may hold a secret, but for its names and what only steers
// paging or picks a beta. Within one process, equal values look equal.
func Redact(url string) string {
	if !strings.Contains(url, "?") {
		return url
	}
	path, query := fabric.SplitTarget(url)
	for i, pair := range query {
		switch name, value, _ := strings.Cut(pair, "="); {
		case openPair.MatchString(pair):
		case value != "" && value[0] != '=' && plainName.MatchString(name):
			query[i] = name + "=" + hidden(value)
		default: // it is a bare value, which may end in the padding of base64
			query[i] = hidden(pair)
		}
	}
	return query.On(path)
}

func hidden(text string) string {
	const digits = 8
	return "hidden-" + strconv.FormatUint(maphash.String(seed, text)|1<<63, 36)[:digits]
}
