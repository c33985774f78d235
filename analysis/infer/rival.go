package infer

import (
	"fmt"
	"strings"

	"tensile/fabric"
)

// A Rival is another limit that fits the traffic just as well as an estimate. Either it is a limit on
// something else, and has a Name, or it is on the same thing in another scope, and has a Rate and a Scope.
type Rival struct {
	Name  string // of an endpoint's limit or a bucket
	Rate  fabric.Rate
	Scope Scope
}

// DiffersInScope reports whether the rival limits the same thing as its estimate, in another scope.
func (r Rival) DiffersInScope() bool { return r.Scope != "" }

const scopeSeparator = " for each "

// String returns "platform", or "10 a minute for each tenant".
func (r Rival) String() string {
	if r.DiffersInScope() {
		return fmt.Sprint(r.Rate.Words(), scopeSeparator, r.Scope)
	}
	return r.Name
}

// MarshalText writes the form that saved summaries hold, which is that of String.
func (r Rival) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads a saved rival. Text that is not a rate with a scope is a name.
func (r *Rival) UnmarshalText(text []byte) error {
	rateWords, scope, hasScope := strings.Cut(string(text), scopeSeparator)
	calls, window, _ := strings.Cut(rateWords, " ")
	_, window, _ = strings.Cut(window, " ") // without "a", "an" or "in"
	window = strings.ReplaceAll(window, " ", "")

	var rate fabric.Rate
	if hasScope && rate.UnmarshalText([]byte(calls+"/"+window)) == nil {
		*r = Rival{Rate: rate, Scope: Scope(scope)}
	} else {
		*r = Rival{Name: string(text)}
	}
	return nil
}
