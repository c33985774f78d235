package incident

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tensile/analysis/overload"
	"tensile/internal/words"
	"tensile/model/capacity"
	"tensile/study/finding"
	"tensile/trace/usage"
)

// A teller puts a summary into sentences. Those on causes and remedies are of its first incident.
type teller struct {
	finding.List
	*Summary
}

func findings(s *Summary) finding.List {
	t := &teller{Summary: s}
	if len(s.Incidents) == 0 {
		t.sayNone()
	} else {
		worst := &s.Incidents[0]
		t.sayWhen(worst)
		t.sayCauses(worst)
		t.sayRemedies(worst)
		t.sayRecord(worst)
		t.sayOthers()
	}
	t.sayLimits()
	return t.List
}

func (t *teller) zoned(text string) string { return strings.TrimSpace(text + " " + t.Zone) }

func (t *teller) sayNone() {
	subject := t.SKUs[0]
	if len(t.SKUs) > 1 {
		subject = "The capacity (" + words.List(t.SKUs, "and") + ")"
	}
	t.Say(finding.Answer, "incidents", "%s was not throttled from %s.", subject, t.zoned(words.Between(t.From, t.Until)))
	peak, source := t.Peak, "the model"
	if t.FabricPeak != nil {
		peak, source = t.FabricPeak, "Fabric's own figures"
	}
	t.Say(finding.Answer, "nearest", "The nearest it came, by %s, was %s on %s. Throttling begins above 100%%.",
		source, spokenFor(peak), words.Dated(peak.At))
	t.sayIfOutside()
}

func spokenFor(p *overload.Peak) string {
	horizon := words.Count(p.Minutes, "minute")
	if p.Minutes > 60 {
		horizon = words.Count(p.Minutes/60, "hour")
	}
	return fmt.Sprintf("%s of the next %s spoken for", words.Percent(p.Percent), horizon)
}

// sayIfOutside reports whether the exports say nothing of the time that was asked about, and says so.
func (t *teller) sayIfOutside() bool {
	a := t.Asked
	if a == nil || a.Time.IsZero() || a.IsWithin || !a.Time.Before(t.From) && a.Time.Before(t.Until) {
		return false
	}
	t.Say(finding.Answer, "at", "The exports do not cover %s; they run from %s.",
		words.Dated(a.Time), t.zoned(words.Between(t.From, t.Until)))
	return true
}

func (t *teller) sayWhen(in *overload.Incident) {
	lead := SKUName(in.CU)
	switch a := t.Asked; {
	case a != nil && !a.IsWithin:
		if !t.sayIfOutside() {
			t.Say(finding.Answer, "at", "There was no throttling on %s.", t.zoned(words.Dated(a.Time)))
		}
		lead = "In the nearest incident, " + lead
	case a == nil && t.Count > 1:
		lead = fmt.Sprintf("In the worst of %s, %s", words.Count(t.Count, "incident"), lead)
	}
	verb, source := "was", "the model"
	if in.IsRecorded {
		source = "Fabric's record"
	} else if !t.isOwn {
		verb = "would have been"
	}
	length := words.Duration(in.Length())
	if in.IsCutOff {
		length = "at least " + length
	}
	t.Say(finding.Answer, "incidents", "%s %s throttled for %s, from %s, by %s.",
		lead, verb, length, t.zoned(words.Between(in.From, in.Until)), source)
}

func (t *teller) sayCauses(in *overload.Incident) {
	switch {
	case !t.hasOperations:
		t.Say(finding.Answer, "causes", "The exports have no operations with a cost, so they cannot say which items "+
			"caused it; add operation events, or the Metrics app's timepoint detail at %s.", words.Clock(in.From))
	case len(t.exports.Items) == 1:
		t.Say(finding.Answer, "causes", "The exports name no items; add an item column to see what caused it.")
	case len(in.Causes)+len(in.Workspaces) == 0:
		t.Say(finding.Answer, "causes", "No item that the exports name has a share in it.")
	default:
		t.Say(finding.Answer, "causes", "%s", blame(in))
		if in.Basis == overload.OverNearHours {
			t.Say(finding.Note, "basis", "The usual use is that of the hours around, since the exports have no other "+
				"day that was calm at that time. Background work from earlier in the day thus counts as usual.")
		}
	}
}

// blame names the first items, or the first workspaces if only one of those stands out.
func blame(in *overload.Incident) string {
	const mostNamed = 3
	const leastBlamed, leastNamed = 25, 5 // percent
	standsOut := func(causes []overload.Cause) bool { return len(causes) > 0 && causes[0].Percent >= leastBlamed }
	causes := in.Causes
	if len(causes) == 0 || !standsOut(causes) && standsOut(in.Workspaces) {
		causes = in.Workspaces
	}
	var format string
	switch {
	case len(in.Onset) > 0:
		began := fmt.Sprintf("It began under the load that was already there, of which %s was %s. ",
			Named(in.Onset[0]), words.Percent(in.Onset[0].Percent))
		return began + fmt.Sprintf("%s came later and made it worse, with %s of the use above the usual.",
			Named(in.Causes[0]), words.Percent(in.Causes[0].Percent))
	case in.Basis == overload.WholeLoad:
		format = "No item used more than usual. The largest was %s, with %s of the load then."
	case !standsOut(causes):
		format = "No one item or workspace tipped it over. The most was %s, with only %s of the use above the usual."
	case in.Modelled == nil:
		format = "Of what the exports hold, %s rose most, with %s of the use above the usual."
	case causes[0].Item == "":
		format = "It was %s that tipped it over, with %s of the use above the usual."
	default:
		format = "%s tipped it over, with %s of the use above the usual."
	}
	text := fmt.Sprintf(format, Named(causes[0]), words.Percent(causes[0].Percent))
	text += fmt.Sprintf(" It has %s of all the compute.", words.Percent(causes[0].OfCompute))
	var next []string
	for _, c := range causes[1:min(len(causes), mostNamed)] {
		if c.Percent >= leastNamed {
			next = append(next, Named(c)+" with "+words.Percent(c.Percent))
		}
	}
	if len(next) > 0 {
		text += " Next: " + words.List(next, "and") + "."
	}
	return text
}

func (t *teller) sayRemedies(in *overload.Incident) {
	const replayed = "Replayed, that prevents it, with a peak of %s."
	if in.Cut != nil {
		t.Say(finding.Advice, "cut", "%s. "+replayed, CutOf(in.Cut), words.Percent(in.Cut.Peak))
	}
	if r := in.Resize; r != nil {
		t.Say(finding.Advice, "resize", "Run on %s from %s, for %s more. "+replayed,
			r.SKU, words.Between(r.From, r.Until), words.Dollars(r.Cost), words.Percent(r.Peak))
	}
	if t.hasOperations && in.Modelled != nil && in.Cut == nil && in.Resize == nil {
		t.Say(finding.Warning, "remedy", "Neither leaving out its first causes nor any SKU prevents it.")
	}
}

// sayRecord says what Fabric recorded of an incident, and where the model differs.
func (t *teller) sayRecord(in *overload.Incident) {
	if in.Delayed+in.Rejected > 0 {
		t.Say(finding.Answer, "held", "Fabric delayed %s and rejected %s.",
			finding.OrNone(in.Delayed, "operation"), words.Number(in.Rejected))
	}
	const lacking = "The exports may lack some of the work, or debt from before they begin."
	const eased = "Overage billing, a pause or a resize that the exports do not show would explain that."
	switch {
	case !t.hasOperations:
	case in.Modelled == nil:
		t.Say(finding.Warning, "differs", "The model differs: it is not throttled then, and reaches only %s. "+
			"So no change can be replayed. %s", spokenFor(in.Peak), lacking)
	case in.IsRecorded && Differs(in):
		t.Say(finding.Warning, "differs", "The model differs: it is throttled from %s, with %s at worst. "+
			"The causes and the replays are the model's.",
			words.Between(in.Modelled.From, in.Modelled.Until), in.Modelled.Stage)
	case in.IsRecorded && in.IsCutOff:
		t.Say(finding.Warning, "cut-off", "Fabric's record ends while the capacity is throttled. The model agrees "+
			"with it so far and, with no further work, recovers on %s.", words.Dated(in.Modelled.Until))
	case in.IsRecorded:
		t.Say(finding.Note, "agrees", "The model agrees with Fabric's record, to within two minutes.")
	case in.FabricPeak != nil:
		t.Say(finding.Warning, "differs", "Fabric's record differs: it reaches only %s. %s",
			spokenFor(in.FabricPeak), eased)
	case t.isOwn && t.exports.History.HasHeld && in.Interactive > 0:
		t.Say(finding.Warning, "differs", "Fabric's record differs: it shows no delay or rejection among the %s "+
			"of that time. %s", words.Count(in.Interactive, "interactive operation"), eased)
	}
}

// Differs reports whether the model has another stage for an incident, or times that are over two minutes off.
// A record that is cut off says nothing of the end.
func Differs(in *overload.Incident) bool {
	const near = 2 * time.Minute
	m := in.Modelled
	if m == nil || m.Stage != in.Stage || m.From.Sub(in.From).Abs() > near {
		return true
	}
	late := m.Until.Sub(in.Until)
	return late < -near || late > near && !in.IsCutOff
}

func (t *teller) sayOthers() {
	switch {
	case t.Asked != nil && t.Asked.Others > 0:
		t.Say(finding.Note, "others", "That time of day falls in %s too, and this is the worst; "+
			"give --at a date for another.", words.Count(t.Asked.Others, "other incident"))
	case t.Asked == nil && t.Count > len(t.Incidents):
		t.Say(finding.Note, "others", "Only the worst %d incidents are listed; --at explains any other.",
			len(t.Incidents))
	case t.Asked == nil && t.Count > 1:
		t.Say(finding.Note, "others", "Pass --at with the time of another incident to see it as closely.")
	}
}

// sayLimits says what the exports cannot show.
func (t *teller) sayLimits() {
	if n := t.exports.History.Surged; n > 0 {
		t.Say(finding.Warning, "surge", "Surge protection rejected %s. That is a setting of the capacity, "+
			"which acts before any throttling, so it is no incident here.", words.Count(n, "operation"))
	}
	if !t.hasOperations && t.FabricPeak == nil && len(t.exports.Series) > 0 {
		t.Say(finding.Warning, "smoothed", "A smoothed series does not say when its work was booked, "+
			"so throttling may have begun sooner and gone further than this.")
	}
	if !t.isOwn {
		t.Say(finding.Note, "other-sku", "The exports come from another SKU, so Fabric's record is not used.")
	}
	if t.hasOperations && t.exports.Pauses > 0 {
		t.Say(finding.Warning, "pauses", "The capacity was paused, which cleared its debt. "+
			"The model plays on without that.")
	}
	if slices.ContainsFunc(t.Files, usage.File.IsSnapshot) {
		t.Say(finding.Note, "snapshot", "A table of the Metrics app lists only the operations of one timepoint; "+
			"interactive work that had ended five minutes before it is missing.")
	}
	if t.hasOperations && t.Until.Sub(t.From) < capacity.Span(2*capacity.Day) {
		t.Say(finding.Note, "empty", "The model starts empty on %s, so it lacks background work from the day before.",
			words.Dated(t.From))
	}
}
