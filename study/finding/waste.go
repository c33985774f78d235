package finding

import (
	"fmt"

	"tensile/analysis"
	"tensile/internal/words"
)

// Remedy says what a client did, and what it should do.
func Remedy(w analysis.Waste) string {
	return fmt.Sprintf(map[analysis.WasteKind]string{
		analysis.EarlyRetries: "%s was sent again before Retry-After had passed: wait for that, plus a second",
		analysis.RestartedList: "The paging of %s was begun again from the start after a page failed: " +
			"retry that page with its token",
		analysis.EagerPolls:    "%s was polled sooner than Retry-After asked: poll when it says",
		analysis.RepeatedReads: "%s read the same thing again, with no write in between: cache it",
		analysis.SingleReads:   "%s read things one at a time: use " + w.Instead,
	}[w.Kind], w.Operation)
}

// SayWaste names the worst of each kind.
func (h *Teller) SayWaste(c *analysis.ClientBehaviour) {
	said := map[analysis.WasteKind]bool{}
	for _, w := range c.Waste {
		if said[w.Kind] {
			continue
		}
		said[w.Kind] = true
		text := fmt.Sprintf("%s. That saves %s", Remedy(w), words.Count(w.Calls, "call"))
		if all := c.Saves(w.Kind); all > w.Calls {
			text += fmt.Sprintf(", or %s with the other operations", words.Number(all))
		}
		h.Say(Advice, string(w.Kind), "%s.", text)
	}
}
