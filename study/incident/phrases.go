package incident

import (
	"fmt"

	"tensile/analysis/overload"
	"tensile/internal/words"
)

// Named writes an item with its workspace, if that is known, or a workspace alone.
func Named(c overload.Cause) string {
	switch {
	case c.Workspace == "":
		return words.Quote(c.Item)
	case c.Item == "":
		return "the workspace " + words.Quote(c.Workspace)
	}
	return words.Quote(c.Item) + " in the workspace " + words.Quote(c.Workspace)
}

// CutOf words a cut as what to do.
func CutOf(cut *overload.Cut) string {
	var names []string
	for _, c := range cut.Of {
		names = append(names, Named(c))
	}
	if cut.Percent == 100 {
		return "Leave out " + words.List(names, "and")
	}
	return fmt.Sprintf("Cut the compute of %s by %d%%", words.List(names, "and"), cut.Percent)
}
