package finding

import (
	"fmt"

	"tensile/analysis"
	"tensile/internal/words"
)

// Remedy says what a client should do to waste no requests.
func Remedy(w analysis.Waste) string {
	return fmt.Sprintf(map[analysis.WasteKind]string{
		analysis.EarlyRetries:  "Wait as long as Retry-After says, plus a second, before sending %s again",
		analysis.RestartedList: "When a page of %s fails, retry that page and not the whole list",
		analysis.EagerPolls:    "Poll %s only as often as Retry-After asks",
		analysis.RepeatedReads: "Cache what %s returns: the client read it again with no write in between",
		analysis.SingleReads:   "Use " + w.Instead + " in place of calling %s for one thing at a time",
	}[w.Kind], w.Operation)
}

// SayWaste names the worst of each kind. The list has the worst first.
func (h *Teller) SayWaste(waste []analysis.Waste) {
	all := analysis.ClientBehaviour{Waste: waste}
	said := map[analysis.WasteKind]bool{}
	for _, w := range waste {
		if said[w.Kind] {
			continue
		}
		said[w.Kind] = true
		text := fmt.Sprintf("%s. That saves %s", Remedy(w), words.Count(w.Calls, "request"))
		if saved := all.Saves(w.Kind); saved > w.Calls {
			text += fmt.Sprintf(", or %s if done for other operations too", words.Number(saved))
		}
		h.Say(Advice, string(w.Kind), "%s.", text)
	}
}
