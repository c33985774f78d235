package explain

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"tensile/analysis"
	"tensile/fabric"
	"tensile/internal/words"
	"tensile/study/finding"
	"tensile/study/target"
	"tensile/trace"
	"tensile/trace/recording"
)

// findings puts the summary of a recording into sentences. limitsFile holds its news, if it has any.
func findings(s *Summary, r *recording.Recording, limitsFile string) finding.List {
	x := &teller{Summary: s, Source: s.Source, limitsFile: limitsFile}
	x.sayRefusals(r)
	x.sayLogs(r)
	x.sayLapsed()
	x.sayUnexplained()
	x.sayCauses()
	x.sayOutOfCompute(r)
	x.sayBursts()
	x.sayBacktest()
	x.sayBounds()
	x.advise()
	x.SayCapacities(x.Metrics)
	x.sayOmitted(r)
	return x.List
}

// probeFindings does the same for a probe.
func probeFindings(s *Summary, op *fabric.Operation, ending target.Ending, limitsFile string) finding.List {
	x := &teller{Summary: s, Source: s.Source, IsProbe: true, limitsFile: limitsFile}
	x.Add(ending.Findings()...)
	if x.Source == trace.FromSimulator {
		x.Say(finding.Note, "source",
			"This probed tensile's built-in simulator. Add `--target fabric` to measure the real service.")
	} else {
		x.Say(finding.Note, "unseen", "Other traffic on the same identity makes a limit look lower than it is.")
	}
	x.sayProbed(op)
	x.SayInferred(x.Limits, finding.Answer)
	x.Say(finding.Answer, "probe", "The probe took %s and %s, with %s (%s).",
		x.Metrics.Finish, words.Count(x.Calls.Sent, "request"), finding.OrNone(x.Calls.Refused, "refusal"),
		x.Source.Label())
	x.sayBacktest()
	x.adviseProbed()
	x.SayCapacities(x.Metrics)
	return x.List
}

type teller struct {
	*Summary
	finding.Teller
	limitsFile string // empty if none was written
}

// refusals counts those that a log hides too, as the limits do.
func (x *teller) refusals() int { return x.Calls.Refused + x.Suspected }

// isMajor reports whether a limit is behind a tenth of the refusals that limits are behind.
func (s *Summary) isMajor(e *analysis.Inferred) bool {
	refused := e.Caught + e.Missed + e.Unsettled
	return refused > 0 && 10*refused >= s.Backtest.Caught+s.Backtest.Missed
}

func (x *teller) sayRefusals(r *recording.Recording) {
	sent := words.Count(x.Calls.Sent, "request")
	switch {
	case x.Calls.Refused == 0 && x.Suspected > 0:
		x.Say(finding.Answer, "refusals", "The log shows no refusal in %s, but %s took so long as to suggest one.",
			sent, words.Number(x.Suspected))
		return
	case x.Calls.Refused == 0:
		x.Say(finding.Answer, "refusals", "The recording shows no refusal in %s (%s).", sent, x.Source.Label())
		return
	}
	text := fmt.Sprintf("%s of %s %s refused", words.Number(x.Calls.Refused), sent, wasOrWere(x.Calls.Refused))
	isOther := func(c recording.Call) bool { return c.Refused() && c.Status != http.StatusTooManyRequests }
	if !slices.ContainsFunc(r.Calls, isOther) {
		text += " with a 429"
	}
	if x.Lost > 0 {
		text += fmt.Sprintf(", which cost %s of waiting", x.Lost)
	}
	x.Say(finding.Answer, "refusals", "%s (%s).", text, x.Source.Label())
	if x.Dropped > 0 {
		x.Say(finding.Answer, "dropped", "The client gave up on %s after a refusal.", words.Count(x.Dropped, "call"))
	}
	byOperation := map[string]int{}
	for _, part := range x.Metrics.Operations {
		if part.Calls.Refused > 0 {
			byOperation[part.Name] = part.Calls.Refused
		}
	}
	x.Say(finding.Detail, "kinds", "The refusals were of %s, with the error code %s.",
		counted(byOperation), counted(x.Metrics.RefusedByCode))
}

func wasOrWere(n int) string {
	if n == 1 {
		return "was"
	}
	return "were"
}

// counted lists names, the commonest first, with their counts if there are several.
func counted(counts map[string]int) string {
	names := analysis.Commonest(counts)
	if len(names) > 1 {
		for i, name := range names {
			names[i] = fmt.Sprintf("%s (%s)", name, words.Number(counts[name]))
		}
	}
	return words.List(names, "and")
}

// sayCauses answers with the limits that refused the most, and leaves the others to the details.
func (x *teller) sayCauses() {
	const mostAnswers = 2
	limits := slices.Clone(x.Limits)
	slices.SortStableFunc(limits, func(a, b analysis.Inferred) int { return b.Caught - a.Caught })
	answers := 0
	for _, e := range limits {
		if !x.isMajor(&e) || answers == mostAnswers {
			x.SayLimit(&e, finding.Detail)
			continue
		}
		answers++
		if e.Limit == 0 || e.Doubted {
			x.SayLimit(&e, finding.Answer)
			continue
		}
		text := fmt.Sprintf("%s, which explains %s.", finding.Found(&e), x.ofRefusals(e.Caught))
		if who := Sharers(e.Name); who != "" {
			text += " It is shared by " + who + "."
		}
		x.Say(finding.Answer, "inferred", "%s", text)
		if e.Differs {
			x.Say(finding.Detail, "differs", "The recording puts %s at %s, %s.",
				fabric.LimitTitle(e.Name), e.Rate().Words(), finding.Comparison(&e))
		}
		x.SayDoubts(&e, finding.Answer)
	}
}

// sayOutOfCompute tells of the refusals that no rate of requests caused.
func (x *teller) sayOutOfCompute(r *recording.Recording) {
	for _, cause := range []struct {
		throttle   fabric.Throttle
		kind, text string
	}{
		{fabric.Capacity, "overloaded", "The capacity had run out of compute, which caused %s, starting on %s."},
		{fabric.Spark, "cores", "The capacity's Spark cores were all in use, which caused %s, starting on %s."},
	} {
		first := slices.IndexFunc(r.Calls, func(c recording.Call) bool { return c.Throttle == cause.throttle })
		if first < 0 {
			continue
		}
		refused := 0
		for i := range r.Calls {
			if r.Calls[i].Throttle == cause.throttle {
				refused++
			}
		}
		began := recording.TimeOf(r.Calls[first].Sent)
		x.Say(finding.Answer, cause.kind, cause.text, x.ofRefusals(refused), when(began))
	}
}

func when(t time.Time) string { return words.Dated(t.UTC()) + " UTC" }

// ofRefusals writes n as a part of all refusals.
func (x *teller) ofRefusals(n int) string {
	switch {
	case n != x.refusals():
		return words.Number(n) + " of the refusals"
	case n == 1:
		return "the refusal"
	}
	return "all of the refusals"
}

// sayLapsed warns of a limit that Fabric is known to have had then, and not now.
func (x *teller) sayLapsed() {
	for _, e := range x.Limits {
		known, ok := builtIn(&e, fabric.DateOf(e.Until))
		if ok && x.isMajor(&e) && hasLapsed(&e) {
			x.Say(finding.Warning, "lapsed",
				"%s may have changed since: tensile knows of %s only until %s.",
				words.Capital(fabric.LimitTitle(e.Name)), known.Words(), known.Provenance.Until)
		}
	}
}

// sayUnexplained tells of refusals that came while a limit that was found still had room.
func (x *teller) sayUnexplained() {
	early := 0
	for _, e := range x.Limits {
		early += e.Missed
	}
	if early > 0 {
		x.Say(finding.Warning, "unexplained",
			"%s came while the limit seemed to have room. Traffic that is not in the recording may have used it up.",
			words.Count(early, "refusal"))
	}
	x.Say(finding.Note, "unseen",
		"A recording is one client's view. Other traffic on the same identity uses the same limits, unseen.")
}

// sayBursts names the worst burst in the answer, with the times of the next.
func (x *teller) sayBursts() {
	const mostNamed = 3
	if len(x.Bursts) == 0 {
		return
	}
	worst := &x.Bursts[0]
	text := "Requests ran into a limit in one burst, which"
	if x.bursts > 1 {
		text = "Requests ran into a limit in " + words.Count(x.bursts, "burst") + ". The worst"
	}
	text += fmt.Sprintf(" began on %s: %s of its %s %s refused.", when(worst.From),
		words.Number(worst.Refused), words.Count(worst.Calls, "request"), wasOrWere(worst.Refused))
	var next []string
	for _, b := range x.Bursts[1:min(len(x.Bursts), mostNamed)] {
		next = append(next, fmt.Sprintf("%s (%s refused)", words.Dated(b.From.UTC()), words.Number(b.Refused)))
	}
	if len(next) > 0 {
		text += " The next worst began on " + words.List(next, "and") + "."
	}
	x.Say(finding.Answer, "bursts", "%s", text)
}

func (x *teller) sayBacktest() {
	if b := x.Backtest; b.Caught > 0 {
		x.Say(finding.Detail, "backtest",
			"Checked against each request, the limits that were found explain %s, leave %s unexplained, "+
				"and expect %s that did not come.",
			words.Count(b.Caught, "refusal"), orNone(b.Missed), orNone(b.FalseAlarms))
	}
}

func orNone(n int) string {
	if n == 0 {
		return "none"
	}
	return words.Number(n)
}

// sayBounds tells the busiest operations that were never refused.
func (x *teller) sayBounds() {
	const mostBounds = 3
	var bounds []string
	for _, e := range x.Limits {
		isPlain := e.Limit == 0 && e.Unsettled == 0 && !e.Changed && !e.Differs
		if isPlain && len(bounds) < mostBounds && !fabric.IsBucket(e.Name) {
			bounds = append(bounds, e.Name+" "+finding.Allowed(&e))
		}
	}
	if len(bounds) == 0 {
		return
	}
	level := finding.Note
	if x.refusals() == 0 {
		level = finding.Answer
	}
	x.Say(level, "bounds", "With no refusal, only the least that an operation allows is known: %s.",
		words.List(bounds, "and"))
}

// sharers say which operations draw on each bucket.
var sharers = map[fabric.Bucket]string{
	fabric.Platform: "most of Fabric's operations",
	fabric.Jobs:     "the operations that run and follow jobs",
	fabric.LRO:      "the polls of all long-running operations",
}

// Sharers says which operations share a quota, or returns "" if the limit is one operation's own.
func Sharers(limit string) string { return sharers[fabric.Bucket(limit)] }

// sayProbed tells what a probe found of its operation, where that is not a limit of its own.
func (x *teller) sayProbed(op *fabric.Operation) {
	for _, e := range x.Limits {
		isOwn := e.Name == op.LimitName()
		switch {
		case isOwn && e.Limit == 0 && e.Unsettled == 0 && !e.Differs:
			x.Say(finding.Answer, "bounds", "The probe found no limit on %s, which allows %s.",
				op.Name, finding.Allowed(&e))
		case e.Name == string(op.Bucket) && e.Limit > 0 && len(x.Limits) == 1:
			x.Say(finding.Answer, "operation", "Requests to %s got through at %s, so it has no tighter limit of its own.",
				op.Name, e.Rate().Words())
			x.Say(finding.Answer, "buckets", "What stopped them is %s, which %s share.",
				fabric.LimitTitle(e.Name), sharers[op.Bucket])
		}
	}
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
	x.sayUnread(r.Unread, "line")
	x.sayUnread(r.UnreadCells, "cell")
	if r.Has(recording.FabLog) {
		text := "The fab log hides refusals of GET, PUT and DELETE, which fab waits out unseen."
		if x.Suspected > 0 {
			text += fmt.Sprintf(" The limits here count %s, which took %s in all, as refused.",
				words.Count(x.Suspected, "slow request"), words.Duration(r.Hidden))
		}
		x.Say(finding.Warning, "hidden", "%s", text)
	}
	if r.Has(recording.CICDTrace) {
		x.Say(finding.Warning, "hidden",
			"With several workers, fabric-cicd's trace mixes up responses, so a refusal may be misplaced or missing. "+
				"Record with `FABRIC_CICD_PARALLEL_MAX_WORKERS=1` to avoid that.")
	}
	if len(r.Assumed) > 0 {
		x.Say(finding.Warning, "method", "%s", finding.AssumedMethods(r))
	}
}

// sayOmitted tells what the figures leave out on purpose.
func (x *teller) sayOmitted(r *recording.Recording) {
	if r.Repeats > 0 {
		x.Say(finding.Note, "repeats", "Counted once: %s that more than one file or sheet shows.",
			words.Count(r.Repeats, "request"))
	}
	if r.Other > 0 {
		x.Say(finding.Note, "other", "Left out: %s that did not go to Fabric's REST API.",
			words.Count(r.Other, "request"))
	}
	if x.gaps > 0 {
		x.Say(finding.Note, "gaps",
			"The recording has %s with no requests. The charts cut each short and mark it in grey.",
			words.Count(x.gaps, "idle gap"))
	}
}
