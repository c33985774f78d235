package explain

import (
	"fmt"
	"slices"
	"strings"

	"tensile/analysis"
	"tensile/fabric"
	"tensile/internal/words"
	"tensile/study/finding"
	"tensile/study/target"
	"tensile/trace"
	"tensile/trace/recording"
)

// findings puts the summary of a recording into sentences.
func findings(s *Summary, r *recording.Recording) finding.List {
	x := &teller{Summary: s, Source: s.Source}
	x.sayRefusals()
	x.sayBursts()
	x.sayLimits()
	x.sayBuckets()
	x.SayWaste(&x.ClientBehaviour)
	x.sayLogs(r)
	if x.gaps > 0 {
		x.Say(finding.Note, "gaps",
			"The charts mark %s in grey. They, and the lengths of time, leave out most of each.",
			words.Count(x.gaps, "idle gap"))
	}
	x.Say(finding.Note, "unseen",
		"A recording is one client's view. Other traffic on the same identity is invisible, "+
			"and makes a limit look lower than it is.")
	return x.List
}

// probeFindings does the same for a probe.
func probeFindings(s *Summary, op *fabric.Operation, ending target.Ending) finding.List {
	x := &teller{Summary: s, Source: s.Source, IsProbe: true}
	x.sayProbed(op)
	x.sayLimits()
	x.Say(finding.Answer, "probe", "That took %s in %s (%s).",
		words.Count(x.Calls.Sent, "call"), x.Metrics.Finish, x.Source.Label())
	x.Add(ending.Findings()...)
	if x.Source == trace.FromSimulator {
		x.Say(finding.Note, "source",
			"This measured the embedded simulator; --target fabric measures the real service.")
	} else {
		x.Say(finding.Note, "unseen", "Other traffic on the same identity makes a limit look lower than it is.")
	}
	return x.List
}

type teller struct {
	*Summary
	finding.Teller
}

func (x *teller) sayLimits() {
	x.SayInferred(x.Limits, finding.Answer)
	if b := x.Backtest; b.Caught > 0 {
		x.Say(finding.Answer, "backtest",
			"Checked against the calls as they were sent, that explains %s, leaves %s unexplained, "+
				"and expects %s that did not come.",
			words.Count(b.Caught, "refusal"), words.Number(b.Missed), words.Number(b.FalseAlarms))
	}
	x.SayCapacities(x.Metrics)
}

func (x *teller) sayRefusals() {
	if x.Calls.Refused == 0 {
		x.Say(finding.Answer, "refusals", "The recording shows no refusal in %s (measured).",
			words.Count(x.Calls.Sent, "call"))
		return
	}
	var kinds, operations []string
	for _, code := range analysis.Commonest(x.Metrics.RefusedByCode) {
		kinds = append(kinds, words.Number(x.Metrics.RefusedByCode[code])+" "+code)
	}
	counts := map[string]int{}
	for _, part := range x.Metrics.Operations {
		if part.Calls.Refused > 0 {
			counts[part.Name] = part.Calls.Refused
		}
	}
	for _, name := range analysis.Commonest(counts) {
		operations = append(operations, fmt.Sprintf("%s (%s)", name, words.Number(counts[name])))
	}
	x.Say(finding.Answer, "refusals", "%s of %s were refused (measured), which cost %s of waiting.",
		words.Number(x.Calls.Refused), words.Count(x.Calls.Sent, "call"), x.Lost)
	x.Say(finding.Answer, "kinds", "They were %s, on %s.", words.List(kinds, "and"), words.List(operations, "and"))
}

// sayBursts names the worst bursts.
func (x *teller) sayBursts() {
	const mostNamed = 3
	var named []string
	for _, b := range x.Bursts[:min(len(x.Bursts), mostNamed)] {
		named = append(named, fmt.Sprintf("%s (%s on %s, %s refused)",
			b.From.UTC().Format("Mon 2 Jan 2006 at 15:04:05 UTC"), words.Count(b.Calls, "call"), b.Limit,
			words.Number(b.Refused)))
	}
	switch {
	case x.bursts == 1:
		x.Say(finding.Answer, "bursts", "One burst of calls ran into a limit. It began on %s.", named[0])
	case x.bursts > 1:
		x.Say(finding.Answer, "bursts", "%s of calls ran into a limit. The worst began on %s.",
			words.Count(x.bursts, "burst"), words.List(named, "and"))
	}
}

// sharers say which operations draw on each bucket.
var sharers = map[fabric.Bucket]string{
	fabric.Platform: "most of Fabric's operations",
	fabric.Jobs:     "the operations that run and follow jobs",
	fabric.LRO:      "the polls of long-running operations",
}

// Sharers says which operations share a quota, or returns "" if the limit is one operation's own.
func Sharers(limit string) string { return sharers[fabric.Bucket(limit)] }

// sayBuckets explains the names of the shared quotas that the answer gives.
func (x *teller) sayBuckets() {
	var meanings []string
	for _, e := range x.Limits {
		who := Sharers(e.Name)
		meaning := e.Name + " is the quota that " + who + " share"
		if who != "" && (e.Limit > 0 || e.Differs || e.Unsettled > 0) && !slices.Contains(meanings, meaning) {
			meanings = append(meanings, meaning)
		}
	}
	if len(meanings) > 0 {
		x.Say(finding.Answer, "buckets", "Here %s.", words.List(meanings, "and"))
	}
}

// sayProbed tells what a probe found of its operation, where the limit that it met is a shared one.
func (x *teller) sayProbed(op *fabric.Operation) {
	isOwn := func(e analysis.Inferred) bool { return e.Name == op.LimitName() }
	isShared := func(e analysis.Inferred) bool { return e.Name == string(op.Bucket) && e.Limit > 0 }
	i := slices.IndexFunc(x.Limits, isShared)
	if i < 0 || slices.ContainsFunc(x.Limits, isOwn) {
		return
	}
	x.Say(finding.Answer, "operation",
		"%s reached %s, and showed no lower limit of its own. "+
			"What refused it fits the %s quota, which %s share, so their calls leave fewer for it.",
		op.Name, x.Limits[i].Rate().Words(), op.Bucket, sharers[op.Bucket])
}

func (x *teller) sayUnread(unread recording.Omissions, noun string) {
	if unread.Count == 0 {
		return
	}
	verb := "are"
	if unread.Count == 1 {
		verb = "is"
	}
	x.Say(finding.Warning, "unread", "%s could not be read, and %s left out: %s.",
		words.Count(unread.Count, noun), verb, strings.Join(unread.Examples, "; "))
}

// sayLogs tells what the logs hide or lack.
func (x *teller) sayLogs(r *recording.Recording) {
	if r.Has(recording.FabLog) {
		text := "fab's log hides refusals of GET, PUT and DELETE, which its HTTP library waits out unseen, " +
			"so there may have been more."
		if x.Suspected > 0 {
			text += fmt.Sprintf(" %s took so long as to suggest one, %s in all. "+
				"The limits take each for a refusal.",
				words.Count(x.Suspected, "call"), words.Duration(r.Hidden))
		}
		x.Say(finding.Warning, "hidden", "%s", text)
	}
	if r.Has(recording.CICDTrace) {
		x.Say(finding.Warning, "hidden",
			"With several workers, fabric-cicd's trace pins responses on the wrong requests and loses some, "+
				"so a refusal may be misplaced or missing. "+
				"FABRIC_CICD_PARALLEL_MAX_WORKERS=1 avoids that.")
	}
	x.sayUnread(r.Unread, "line")
	x.sayUnread(r.UnreadCells, "cell")
	if len(r.Assumed) > 0 {
		x.Say(finding.Warning, "method", "%s", finding.AssumedMethods(r))
	}
	if r.Repeats > 0 {
		x.Say(finding.Note, "repeats", "Counted once: %s that more than one file or sheet shows.",
			words.Count(r.Repeats, "call"))
	}
	if r.Other > 0 {
		x.Say(finding.Note, "other", "Left out: %s that did not go to Fabric's REST API.",
			words.Count(r.Other, "request"))
	}
}
