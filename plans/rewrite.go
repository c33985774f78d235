package plans

import (
	"maps"
	"path/filepath"
	"slices"

	"tensile/plans/document"
)

// Rewrite returns the source, comments and all, with the changes that lead from it to another plan
// that was made from it. The text is to be saved as the given file. It gains the values of --set,
// but none from there or from the environment that feeds a body or a query.
func (s Source) Rewrite(options Options, read, changed *Plan, file string) ([]byte, error) {
	given, err := parseAssignments(options.Set)
	if err != nil {
		return nil, err
	}
	after := *changed
	after.Vars = map[string]*document.Node{}
	maps.Copy(after.Vars, read.Vars)
	private := read.PrivateSettings(options.Set)
	for _, a := range given {
		if !slices.Contains(private, a.name) {
			after.Vars[a.name] = a.value
		}
	}
	if len(after.Vars) == 0 {
		after.Vars = read.Vars
	}
	before := read.Clone()
	if filepath.Dir(file) != filepath.Dir(s.File) {
		before.Identities = maps.Clone(before.Identities)
		before.eachFile(func(path *string) { *path = "" }) // so that each is written in full
	}
	// A step that is an alias or a variable is written out whole when one of its settings changes.
	hidden := read.givenPrivately()
	from := document.Encode(before).Unfilled(hidden)
	to := document.Encode(after).Unfilled(hidden)
	return document.Patch(s.File, s.Text, from, to)
}
