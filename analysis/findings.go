package analysis

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tensile/fabric"
	"tensile/internal/words"
	"tensile/plans"
	"tensile/trace"
)

// describe puts a play into sentences, the answer first.
func (p *Play) describe(program *plans.Program) {
	p.sayFinish()
	p.SayLimits(p.Figures)
	p.SayCapacities(p.Figures)
	p.sayCosts(program)
	p.sayClients(program)
	p.sayFlows()
	p.sayAgreement()
	p.sayFloor()
	p.sayTokens(program)
	p.SayTrouble(p.Figures)
	p.sayAssumptions(program)
	for _, e := range p.Expectations {
		if !e.Met {
			p.Say(Warning, "expect", "Missed %s: wanted %s, got %s.", e.Name, e.Wanted, e.Got)
		}
	}
	if p.Source == trace.FromSimulator {
		p.sayHarness()
	}
}

func (h *Head) sayHarness() {
	h.Say(Note, "source", "The simulator runs the same model as the prediction, so their agreement checks the harness and proves "+
		"nothing about Fabric. The evidence about Fabric is the model's back-test on real recordings.")
}

// tense picks the verb for a prediction or for a run that has happened.
func (h *Head) tense(predicted, happened string) string {
	if h.Source == trace.FromModel {
		return predicted
	}
	return happened
}

func (p *Play) sayFinish() {
	label := p.Source.Label()
	if p.CutShort() {
		p.Say(Answer, "finish", "%s after %s (%s) with %s of the work done: %s.",
			p.tense("Stops", "Stopped"), p.Finish, label, words.Percent(p.CompletedPercent), p.Stopped)
		return
	}
	text := fmt.Sprintf("%s in %s (%s)", p.tense("Finishes", "Finished"), p.Finish, label)
	switch {
	case p.Deadline > 0 && p.Finish > p.Deadline:
		text += fmt.Sprintf(", %s past the deadline", p.Finish-p.Deadline)
	case p.Deadline > 0:
		text += fmt.Sprintf(", %s before the deadline", p.Deadline-p.Finish)
	}
	if p.CompletedPercent < 100 {
		text += fmt.Sprintf(", but with %s of the work done", words.Percent(p.CompletedPercent))
	}
	p.Say(Answer, "finish", "%s.", text)
}

// SayLimits tells which limits refused calls and what that cost, or how near the nearest came.
func (h *Head) SayLimits(f *Figures) {
	const most = 3
	if f.Calls.Refused == 0 {
		text := fmt.Sprintf("Nothing %s refused in %s", h.tense("is", "was"), words.Count(f.Calls.Sent, "attempt"))
		if busiest := f.Busiest(); busiest != nil {
			text += fmt.Sprintf("; the nearest limit, %s, %s %s", busiest.Label(), h.tense("peaks at", "peaked at"), words.Percent(busiest.PeakPercent))
		}
		h.Say(Answer, "limit", "%s.", text)
	}
	for _, use := range f.Limits[:min(len(f.Limits), most)] {
		if use.Refused == 0 {
			continue
		}
		text := fmt.Sprintf("%s %s %s of %s", use.Label(), h.tense("refuses", "refused"), words.Number(use.Refused), words.Count(f.Calls.Sent, "attempt"))
		if use.Lost > 0 {
			text += fmt.Sprintf(" and %s %s of waiting", h.tense("costs", "cost"), use.Lost)
		}
		h.Say(Answer, "limit", "%s.", text)
	}
	for _, use := range f.Limits {
		if use.Limit != nil && use.Limit.Scope == fabric.PerTenant && use.Full > Seconds(time.Minute) {
			h.Say(Warning, "tenant", "%s is shared by the whole tenant, so every other caller is shut out for %s. Another identity would not help.", use.Label(), use.Full)
			break
		}
	}
}

var failureWords = map[string]string{
	trace.NotRetried.String():    "it does not retry that response",
	trace.OutOfAttempts.String(): "it ran out of attempts",
	trace.WaitTooLong.String():   "the wait was longer than the client accepts",
	trace.OutOfTime.String():     "time ran out",
	trace.TokenExpired.String():  "the token expired",
	trace.TaskFailed.String():    "the operation itself failed",
	trace.TooManyPolls.String():  "it stopped polling",
	trace.EndlessPages.String():  "the list repeated a continuation token",
}

// sayClients tells whether the clients survive their waits.
func (p *Play) sayClients(program *plans.Program) {
	var presets, remedies []string
	for _, process := range program.Processes {
		flow := p.Flows[process.Index]
		if process.Copy > 1 || flow.Background || flow.Calls.Failed == 0 && (p.Calls.Failed > 0 || flow.Calls.Refused == 0) {
			continue
		}
		if preset := process.Client.Preset; !slices.Contains(presets, preset) {
			if presets = append(presets, preset); process.Client.Knobs().Patience != "" {
				remedies = append(remedies, fmt.Sprintf("To let %s wait longer, %s.", preset, process.Client.Knobs().Patience))
			}
		}
	}
	client := words.List(presets, "and")
	if p.Calls.Failed == 0 {
		if p.LongestWait > 0 && client != "" && !p.CutShort() {
			p.Say(Answer, "client", "The %s client %s every wait, the longest being %s.", client, p.tense("survives", "survived"), p.LongestWait)
		}
		return
	}
	var causes []string
	for _, cause := range commonest(p.FailedByCause) {
		text := failureWords[cause]
		if len(p.FailedByCause) > 1 {
			text += " (" + words.Number(p.FailedByCause[cause]) + ")"
		}
		causes = append(causes, text)
	}
	p.Say(Answer, "client", "The %s client %s on %s of %s: %s.", client, p.tense("gives up", "gave up"), words.Number(p.Calls.Failed),
		words.Count(p.Planned, "logical call"), strings.Join(causes, "; "))
	if p.Calls.Refused > 0 && len(remedies) > 0 {
		p.Say(Advice, "client", "%s", strings.Join(remedies, " "))
	}
}

// sayFlows sets a few flows, or many copies, side by side.
func (p *Play) sayFlows() {
	flows := slices.DeleteFunc(slices.Clone(p.Flows), func(f Part) bool { return f.Background })
	if len(flows) > 1 && len(flows) <= maxLanes {
		var clauses []string
		for _, flow := range flows {
			clauses = append(clauses, fmt.Sprintf("%s %s at %s with %s", flow.Name, p.tense("ends", "ended"), flow.Finish, orNone(flow.Calls.Refused, "refusal")))
		}
		p.Say(Answer, "flows", "By flow: %s.", strings.Join(clauses, "; "))
	}
	if len(p.Copies) > len(flows) {
		first, failing := p.Finish, 0
		for _, c := range p.Copies {
			if first = min(first, c.Finish); c.Calls.Failed > 0 || c.Stopped != trace.NotHalted {
				failing++
			}
		}
		p.Say(Answer, "copies", "The %d copies %s between %s and %s, with %s among them.", len(p.Copies), p.tense("end", "ended"), first, p.Finish, orNone(failing, "failure"))
	}
}

func orNone(n int, noun string) string {
	if n == 0 {
		return "no " + noun + "s"
	}
	return words.Count(n, noun)
}

func (p *Play) sayAgreement() {
	if p.Predicted == nil {
		return
	}
	text, a := fmt.Sprintf("The model predicted %s and %s", p.Predicted.Finish, orNone(p.Predicted.Calls.Refused, "refusal")), p.Agreement
	switch {
	case a.Missed+a.FalseAlarms > 0:
		text += fmt.Sprintf("; given the calls as they were sent, it foresaw %s, missed %s and imagined %s",
			words.Count(a.Caught, "refusal"), words.Number(a.Missed), words.Number(a.FalseAlarms))
	case p.Predicted.Finish == p.Finish && p.Predicted.Calls == p.Calls:
		text += ", exactly as happened"
	case p.Calls.Refused > 0 && a.Caught == p.Calls.Refused:
		text += "; given the calls as they were sent, it foresaw every refusal, so its limits are right and any gap comes from timing"
	}
	p.Say(Answer, "agreement", "%s.", text)
	for _, use := range p.Limits {
		switch {
		case use.Surprise != nil && use.Limit != nil && use.Limit.Kind == fabric.Windowed:
			p.Say(Warning, "diverged", "The run parts from the model at %s: %s refused a call after only %s in its window.",
				use.Surprise.At, use.Label(), words.Number(use.Surprise.Used))
		case use.Surprise != nil:
			p.Say(Warning, "diverged", "The run parts from the model at %s: %s refused a call that the model lets through.", use.Surprise.At, use.Label())
		case use.PeakPercent > 100:
			p.Say(Warning, "diverged", "%s let %s through in one window, more than the model allows.", use.Label(), words.Count(use.Peak, "call"))
		}
	}
}

func (p *Play) sayFloor() {
	switch because := p.floorCause(); {
	case p.Deadline > 0 && p.Floor > p.Deadline:
		p.Say(Warning, "floor", "No pacing can meet the deadline: because of %s, the work takes at least %s. Only fewer calls can help.", because, p.Floor)
	case p.Calls.Refused > 0 && p.FloorLimit != "":
		p.Say(Note, "floor", "Because of %s, no pacing gets all of the work done in less than %s.", because, p.Floor)
	}
}

// sayTokens warns of waits that a token may not outlive.
func (p *Play) sayTokens(program *plans.Program) {
	const risky, certain = Seconds(5 * time.Minute), Seconds(30 * time.Minute)
	for _, process := range program.Processes {
		flow := p.Flows[process.Index]
		remedy := "Take a fresh token after each wait, or pace the calls so that no long wait occurs."
		switch {
		case flow.LongestWait > risky && !process.Client.RenewToken:
			p.Say(Warning, "token", "A wait of %s can outlive the access token, which lasts 60 to 90 minutes, and the %s client retries with the one it began with. %s",
				flow.LongestWait, process.Client.Preset, remedy)
		case flow.LongestWait > certain:
			p.Say(Warning, "token", "A wait of %s can outlive the access token, which lasts 60 to 90 minutes; this plan assumes that the client renews it. %s "+
				"Check the time limit of whatever hosts the job, too.", flow.LongestWait, remedy)
		default:
			continue
		}
		return
	}
}

// SayTrouble tells of errors, backlog, lag, and quota that went on polls and retries.
func (h *Head) SayTrouble(f *Figures) {
	const noticeableLag = Seconds(50 * time.Millisecond)
	if causes := commonest(f.ErrorsByCause); len(causes) > 0 {
		for i, cause := range causes {
			causes[i] = fmt.Sprintf("%s (%s)", cause, words.Number(f.ErrorsByCause[cause]))
		}
		h.Say(Warning, "errors", "%s %s in an error other than throttling: %s.",
			words.Count(f.Calls.Sent-f.Calls.Accepted-f.Calls.Refused, "attempt"), h.tense("end", "ended"), words.List(causes, "and"))
	}
	if f.Deduplicated > 0 {
		h.Say(Warning, "deduplicated", "Fabric %s %s as duplicates of one that %s still running. Those count neither as done nor as failed.",
			h.tense("skips", "skipped"), words.Count(f.Deduplicated, "job"), h.tense("is", "was"))
	}
	if f.LongestQueue > Seconds(time.Second) {
		h.Say(Warning, "backlog", "Work arrives faster than the workers finish it: an arrival %s up to %s in the backlog.", h.tense("waits", "waited"), f.LongestQueue)
	}
	if f.Lag.P99 > noticeableLag {
		h.Say(Warning, "lag", "This machine sent some calls late (by %s at the 99th percentile), so the service saw gentler bursts than planned.", f.Lag.P99)
	}
	if f.Polls+f.Retries > 0 {
		h.Say(Note, "overhead", "Of all attempts, %s %s polls and %s retries.",
			words.Percent(percent(f.Polls, f.Calls.Sent)), h.tense("are", "were"), words.Percent(percent(f.Retries, f.Calls.Sent)))
	}
}

// sayAssumptions names what the figures rest on that the plan does not state.
func (p *Play) sayAssumptions(program *plans.Program) {
	const leansOn = 10 // calls; the lowest limit that has been found on an endpoint
	var unlimited, guessed []string
	for _, part := range p.Operations {
		op := program.Catalog.Named(part.Name)
		if op == nil || op.IsWork() || part.Calls.Sent <= leansOn || op.Polls != fabric.NoTask || op.Fetches != fabric.NoTask {
			continue
		}
		if _, isSet := program.Service.Limits[op.LimitName()]; !isSet && len(program.Service.LimitsOf(op.LimitName())) == 0 {
			unlimited = append(unlimited, op.Name)
		}
	}
	for _, a := range program.Calls() {
		stated := a.Step.Over(program.Service.Operations[a.Op.Name].Profile)
		if a.Body != nil && stated.Returns == nil {
			guessed = append(guessed, a.Op.Name+" returns 1 row (set returns)")
		}
		if a.Follows && stated.Takes == nil {
			guessed = append(guessed, fmt.Sprintf("%s takes about %s (set takes)", a.Op.Name, words.Duration(time.Duration(a.Assumed.Takes.Mean()))))
		}
	}
	if len(unlimited) > 0 {
		p.Say(Note, "unknown-limit", "No limit is known for %s alone, which is not the same as having none: Fabric has endpoint limits that it does not publish.", words.List(unlimited, "or"))
	}
	if len(guessed) > 0 {
		slices.Sort(guessed)
		p.Say(Note, "assumed", "The model assumes that %s.", words.List(slices.Compact(guessed), "and"))
	}
}
