package target

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"tensile/analysis"
	"tensile/attack/live"
	"tensile/fabric"
	"tensile/internal/words"
	"tensile/study/finding"
)

// A Notice is what a user is told before real traffic is sent.
type Notice struct {
	Target     string
	Principals map[string]fabric.Claims // none if the target gets placeholder tokens
	Same       map[string]string        // identities that are another's principal
	Outlook    *live.Outlook
	Bounds     live.Bounds
	Traffic    string
	Lapse      *live.Lapse // of a token that does not last for the run
}

// Lines puts the notice into words.
func (n *Notice) Lines() []string {
	lines := []string{"This sends real traffic to " + n.Target + "."}
	if n.Target == live.Fabric {
		lines[0] = "This sends real traffic to Microsoft Fabric."
	}
	for _, name := range slices.Sorted(maps.Keys(n.Principals)) {
		switch claims := n.Principals[name]; {
		case n.Same[name] != "":
			lines = append(lines, sameWords(name, n.Same[name]))
		case claims.Opaque:
			lines = append(lines, fmt.Sprintf("The token of the identity %s does not say whose it is.", name))
		default:
			lines = append(lines,
				fmt.Sprintf("The identity %s signs in as the principal %s in the tenant %s.",
					name, claims.Name, claims.Tenant))
		}
	}
	if len(n.Principals) == 0 {
		lines = append(lines,
			"The target gets placeholder tokens, whatever the plan says; --allow sign-in sends real ones.")
	}
	lines = append(lines, n.Traffic,
		fmt.Sprintf("It stops at %s or after %s, whichever comes first.",
			words.Count(n.Bounds.MaxCalls, "request"), words.Duration(n.Bounds.MaxDuration)),
		"Anything else that uses the same identity shares its quota, and may be throttled meanwhile.")
	for _, p := range n.Outlook.Needs {
		lines = append(lines, map[live.Permission]string{
			live.Write: "It changes the tenant. Updates and deletions are not undone. " +
				"What it creates is deleted at its end; " +
				"items go to the recycle bin, unless the identity is an Admin of their workspace.",
			live.Admin: "It calls admin APIs, some of whose limits the whole tenant shares.",
			live.Compute: fmt.Sprintf("It starts compute, up to %s CU-seconds (capacity units times seconds) by the "+
				"plan's own figures. Fabric spreads the cost of background work over the next 24 hours. "+
				"When overloaded, a new capacity bills the excess at three times the price instead of throttling.",
				words.Decimal(n.Bounds.MaxCUSeconds, 1)),
		}[p])
	}
	if len(n.Outlook.Lasting) > 0 {
		lines = append(lines, LastingWords(n.Outlook.Lasting))
	}
	if n.Lapse != nil {
		lines = append(lines,
			fmt.Sprintf("The token of %s expires in %s, before the run is expected to end, and cannot be renewed. "+
				"The run stops then, or sooner if it has things to delete. Take a fresh token, "+
				"or another way to sign in.",
				n.Lapse.Identity, words.Duration(time.Until(n.Lapse.At).Round(time.Second))))
	}
	return lines
}

// LastingWords says what cannot be undone.
func LastingWords(operations []string) string {
	return "This cannot be undone: tensile cannot delete what " + strings.Join(operations, ", ") + " may create, " +
		"unless that is in a workspace or an item that the run creates too."
}

func sameWords(name, other string) string {
	return fmt.Sprintf("The identity %s is the same principal as %s, so they share one quota and count as one.",
		name, other)
}

// An Ending is what a live target adds to the summary of a run. Any other adds nothing.
type Ending struct {
	Same    map[string]string // identities that turned out to be another's principal
	Reached *live.Reached     // the bound that stopped the run, if one did
}

// Findings tells of identities that are one principal.
func (e Ending) Findings() (all finding.List) {
	for _, name := range slices.Sorted(maps.Keys(e.Same)) {
		all.Say(finding.Warning, "same-principal", "%s", sameWords(name, e.Same[name]))
	}
	return all
}

// Expectations counts a bound that stopped the run as missed.
func (e Ending) Expectations() analysis.Expectations {
	if e.Reached == nil {
		return nil
	}
	return analysis.Expectations{{Name: e.Reached.Name, Wanted: e.Reached.Wanted, Got: e.Reached.Why}}
}
