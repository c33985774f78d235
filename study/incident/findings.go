package incident

import (
	"cmp"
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
		t.sayEffect(worst)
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
	peak := cmp.Or(t.FabricPeak, t.Peak)
	t.Say(finding.Answer, "incidents", "%s %s throttled from %s%s.", subject, t.tense("was not", "would not have been"),
		t.zoned(words.Between(t.From, t.Until)), sourceWords(t.FabricPeak != nil))
	t.Say(finding.Answer, "nearest", "It came nearest on %s, with %s. Throttling begins above 100%%.",
		words.Dated(peak.At), spokenFor(peak))
	t.sayIfOutside()
}

// tense picks the verb for the SKU that the capacity had, or for another.
func (t *teller) tense(own, other string) string {
	if t.isOwn {
		return own
	}
	return other
}

// sourceWords ends a sentence with where its figures come from.
func sourceWords(isRecorded bool) string {
	if isRecorded {
		return ", by Fabric's own record"
	}
	return " (estimated)"
}

func spokenFor(p *overload.Peak) string {
	horizon := words.Count(p.Minutes, "minute")
	if p.Minutes > 60 {
		horizon = words.Count(p.Minutes/60, "hour")
	}
	return fmt.Sprintf("%s of the next %s' compute already spoken for", words.Percent(p.Percent), horizon)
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
	length := words.Duration(in.Length())
	if in.IsCutOff {
		length = "at least " + length
	}
	t.Say(finding.Answer, "incidents", "%s %s throttled for %s, from %s%s.", lead, t.tense("was", "would have been"),
		length, t.zoned(words.Between(in.From, in.Until)), sourceWords(in.IsRecorded))
}

// stageWords say what users meet in each stage.
var stageWords = [...]string{
	capacity.Delaying: "delayed interactive work, such as opening a report, by " +
		words.Duration(capacity.Delay),
	capacity.RejectingInteractive: "rejected interactive work, such as opening a report",
	capacity.RejectingAll:         "rejected all work, including refreshes and jobs",
}

// sayEffect says what an incident did to the capacity's users.
func (t *teller) sayEffect(in *overload.Incident) {
	if in.Delayed+in.Rejected > 0 {
		t.Say(finding.Answer, "held", "Fabric delayed %s and rejected %s.",
			finding.OrNone(in.Delayed, "operation"), words.Number(in.Rejected))
		return
	}
	t.Say(finding.Answer, "stage", "At worst, %s %s.", t.tense("it", "it would have"), stageWords[in.Stage])
}

func (t *teller) sayCauses(in *overload.Incident) {
	switch {
	case !t.hasOperations:
		t.Say(finding.Answer, "causes", "The exports list no operations with a cost, so they cannot say which items "+
			"caused it.")
		t.Say(finding.Advice, "export", "To find the cause, add an export of operation events, or of the Capacity "+
			"Metrics app's timepoint detail at %s.", words.Clock(in.From))
	case len(t.exports.Items) == 1:
		t.Say(finding.Answer, "causes", "The exports name no items; add an item column to see what caused it.")
	case len(in.Causes)+len(in.Workspaces) == 0:
		t.Say(finding.Answer, "causes", "No item that the exports name has a share in it.")
	default:
		t.sayBlame(in)
		if in.Basis == overload.OverNearHours {
			t.Say(finding.Note, "basis", "The usual level is that of the hours around, since the exports have no calm "+
				"day to compare with, so background work from earlier that day counts as usual.")
		}
	}
}

// sayBlame names the first items, or the first workspaces if only one of those stands out.
func (t *teller) sayBlame(in *overload.Incident) {
	const mostNamed = 3
	const leastBlamed, leastNamed = 25, 5 // percent
	const extra = "%s of the compute above the usual level."
	standsOut := func(causes []overload.Cause) bool { return len(causes) > 0 && causes[0].Percent >= leastBlamed }
	causes := in.Causes
	if len(causes) == 0 || !standsOut(causes) && standsOut(in.Workspaces) {
		causes = in.Workspaces
	}
	var format string
	switch {
	case len(in.Onset) > 0:
		t.Say(finding.Answer, "causes",
			"It began under the load that was already there, of which %s was %s. Then %s made it worse, with "+extra,
			Named(in.Onset[0]), words.Percent(in.Onset[0].Percent),
			Named(in.Causes[0]), words.Percent(in.Causes[0].Percent))
		return
	case in.Basis == overload.WholeLoad:
		format = "No item used more than usual. The largest was %s, with %s of the load then."
	case !standsOut(causes):
		format = "No one item or workspace caused it. The largest was %s, with only " + extra
	case in.Modelled == nil:
		format = "Of what the exports hold, %s rose most, with " + extra
	default:
		format = "The main cause was %s, which used " + extra
	}
	t.Say(finding.Answer, "causes", format, Named(causes[0]), words.Percent(causes[0].Percent))
	t.Say(finding.Detail, "share", "Over the whole export, %s used %s of the compute.",
		Named(causes[0]), words.Percent(causes[0].OfCompute))
	var next []string
	for _, c := range causes[1:min(len(causes), mostNamed)] {
		if c.Percent >= leastNamed {
			next = append(next, fmt.Sprintf("%s (%s)", Named(c), words.Percent(c.Percent)))
		}
	}
	if len(next) > 0 {
		t.Say(finding.Detail, "next", "Next among the causes came %s.", words.List(next, "and"))
	}
}

func (t *teller) sayRemedies(in *overload.Incident) {
	const prevents = "That would have prevented it, with a peak at %s of the level where throttling begins."
	scale, outcome := "Scale", prevents
	if in.Cut != nil {
		t.Say(finding.Advice, "cut", "%s. "+prevents, CutOf(in.Cut), words.Percent(in.Cut.Peak))
		scale, outcome = "Or scale", "The peak would have been %s."
	}
	if r := in.Resize; r != nil {
		t.Say(finding.Advice, "resize", "%s up for such a load: %s from %s costs %s more. "+outcome,
			scale, r.SKU, words.Between(r.From, r.Until), words.Dollars(r.Cost), words.Percent(r.Peak))
	}
	if in.Resize != nil && t.Until.Sub(t.From) > capacity.Span(capacity.Day/2) {
		t.Say(finding.Advice, "size", "If this load recurs, `tensile size` on the same export finds the SKU for it "+
			"and the cheapest way to run it.")
	}
	if t.hasOperations && in.Modelled != nil && in.Cut == nil && in.Resize == nil {
		t.Say(finding.Warning, "remedy",
			"Neither leaving out its main causes nor any larger SKU would have prevented it.")
	}
}

// sayRecord says where the estimate from the operations differs from what Fabric recorded.
func (t *teller) sayRecord(in *overload.Incident) {
	const eased = "Overage billing, a pause or a resize that the exports do not show would explain that."
	switch {
	case !t.hasOperations:
	case in.Modelled == nil:
		t.Say(finding.Warning, "differs", "The exports may lack some of the work, so no remedy could be tried. "+
			"Their operations alone would not throttle it: they peak with %s.", spokenFor(in.Peak))
		t.Say(finding.Advice, "export", "Export all of the capacity's operations, from a day before %s, and try again.",
			words.Dated(in.From))
	case in.IsRecorded && Differs(in):
		t.Say(finding.Warning, "differs", "The causes and remedies come from an estimate that differs from Fabric's "+
			"record. By that, the capacity was throttled from %s, and at worst %s.",
			words.Between(in.Modelled.From, in.Modelled.Until), stageWords[in.Modelled.Stage])
	case in.IsRecorded && in.IsCutOff:
		t.Say(finding.Warning, "cut-off", "Fabric's record ends while the capacity is throttled; "+
			"with no further work, it recovers on %s (estimated).", words.Dated(in.Modelled.Until))
	case in.IsRecorded:
		t.Say(finding.Note, "agrees", "The causes and remedies come from an estimate that agrees with Fabric's record "+
			"to within two minutes.")
	case in.FabricPeak != nil:
		t.Say(finding.Warning, "differs", "Fabric's record differs: it reaches only %s. %s",
			spokenFor(in.FabricPeak), eased)
	case t.isOwn && t.exports.History.HasHeld && in.Interactive > 0:
		t.Say(finding.Warning, "differs", "Fabric's record differs: it shows no delay or rejection among the %s "+
			"of that time. %s", words.Count(in.Interactive, "interactive operation"), eased)
	default:
		t.Say(finding.Note, "estimate", "The times are estimated from the exports' operations, by Microsoft's "+
			"documented rules, and are not Fabric's own record.")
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
		t.Say(finding.Warning, "others", "That time of day falls in %s too, and this is the worst; "+
			"give --at a date for another.", words.Count(t.Asked.Others, "other incident"))
	case t.Asked == nil && t.Count > len(t.Incidents):
		t.Say(finding.Detail, "others", "Only the worst %d incidents are listed; --at explains any other.",
			len(t.Incidents))
	case t.Asked == nil && t.Count > 1:
		t.Say(finding.Detail, "others", "To see another incident as closely, pass its time to --at.")
	}
}

// sayLimits says what the exports cannot show.
func (t *teller) sayLimits() {
	if n := t.exports.History.Surged; n > 0 {
		t.Say(finding.Warning, "surge", "Surge protection rejected %s; that setting of the capacity "+
			"acts before any throttling, so it is not counted here.", words.Count(n, "operation"))
	}
	if !t.hasOperations && t.FabricPeak == nil && len(t.exports.Series) > 0 {
		t.Say(finding.Warning, "smoothed", "This export does not say when each operation ran, "+
			"so throttling may have begun sooner and gone further than this.")
	}
	if !t.isOwn {
		t.Say(finding.Note, "other-sku", "The exports come from another SKU, so Fabric's record is not used.")
	}
	if t.hasOperations && t.exports.Pauses > 0 {
		t.Say(finding.Warning, "pauses", "The capacity was paused, which paid off what it had borrowed from the "+
			"future; the estimate leaves that out, and so may show too much throttling.")
	}
	if slices.ContainsFunc(t.Files, usage.File.IsSnapshot) {
		t.Say(finding.Note, "snapshot", "A table of the Metrics app lists the operations of one 30-second period, so "+
			"interactive work that had ended five minutes before it is missing.")
	}
	if t.hasOperations && t.Until.Sub(t.From) < capacity.Span(2*capacity.Day) {
		t.Say(finding.Note, "empty", "The estimate starts from an idle capacity on %s, "+
			"so it lacks background work from the day before.",
			words.Dated(t.From))
	}
}
