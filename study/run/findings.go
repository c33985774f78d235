package run

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tensile/analysis"
	"tensile/fabric"
	"tensile/internal/words"
	"tensile/plans"
	"tensile/study"
	"tensile/study/advice"
	"tensile/study/finding"
	"tensile/trace"
)

// findings puts a summary into sentences, the answer first.
func findings(s *Summary, plan *study.Loaded) finding.List {
	p := &teller{Summary: s, Source: s.Source, List: plan.Findings()}
	if p.Source == trace.FromSimulator {
		p.SaySimulated()
	}
	p.sayAbort()
	p.sayFinish()
	p.sayResponses(plan.Program)
	p.sayChecks(plan.Program)
	p.sayThrottling()
	p.sayDelayEvidence()
	p.sayCosts(plan.Program)
	p.sayBorrowing(plan.Scenario)
	p.sayClients(plan.Program)
	p.sayFlows()
	p.sayAgreement()
	p.sayFloor()
	p.sayTokens(plan.Program)
	p.SayTrouble(p.Metrics)
	p.sayAssumptions(plan.Program)
	if s.Sweep != nil || s.Range != nil || s.Found != nil {
		p.Demote() // the question is of many runs, and this is one of them
	}
	p.saySweep()
	p.sayRange()
	p.sayExpectations()
	p.Add(s.ending.Findings()...)
	p.SayInferred(p.Inferred, finding.Warning)
	p.sayAdvice(plan.Program)
	return p.List
}

type teller struct {
	*Summary
	finding.Teller
}

func (p *teller) sayFinish() {
	label := p.Source.Label()
	if p.CutShort() {
		p.Say(finding.Answer, "finish", "%s after %s (%s) with %s of the work done: %s.",
			p.Tense("Stops", "Stopped"), p.Finish, label, words.Percent(p.CompletedPercent), p.Stopped)
		return
	}
	text := fmt.Sprintf("%s in %s (%s)", p.Tense("Finishes", "Finished"), p.Finish, label)
	switch {
	case p.Deadline > 0 && p.Finish > p.Deadline:
		text += fmt.Sprintf(", %s past the deadline", p.Finish-p.Deadline)
	case p.Deadline > 0:
		text += fmt.Sprintf(", %s before the deadline", p.Deadline-p.Finish)
	}
	if p.CompletedPercent < 100 {
		text += fmt.Sprintf(", but with only %s of the work done", words.Percent(p.CompletedPercent))
	}
	p.Say(finding.Answer, "finish", "%s.", text)
}

// sayThrottling puts the cause of any refusals first.
func (p *teller) sayThrottling() {
	if p.Overloaded() {
		p.SayCapacities(p.Metrics)
		p.SayLimits(p.Metrics)
		return
	}
	p.SayLimits(p.Metrics)
	p.SayCapacities(p.Metrics)
}

var failureWords = map[string]string{
	trace.NotRetried.String():    "it does not retry that response",
	trace.OutOfAttempts.String(): "it ran out of tries",
	trace.WaitTooLong.String():   "the wait was longer than the client accepts",
	trace.OutOfTime.String():     "the time allowed for a call or its flow ran out",
	trace.TokenExpired.String():  "the token expired",
	trace.TaskFailed.String():    "the operation itself failed",
	trace.TooManyPolls.String():  "it stopped polling",
	trace.EndlessPages.String():  "the list repeated a continuation token",
	trace.CheckMissed.String():   "the response missed a check",
}

// sayClients tells whether the clients survive their waits.
func (p *teller) sayClients(program *plans.Program) {
	var presets, remedies []string
	for _, process := range program.Processes {
		flow := p.Flows[process.Index]
		// Where any call fails, only the clients that gave up are named.
		matters := flow.Calls.Failed > 0 || p.Calls.Failed == 0 && flow.Calls.Refused > 0
		if process.Copy > 1 || flow.Background || !matters {
			continue
		}
		if preset := process.Client.Preset; !slices.Contains(presets, preset) {
			presets = append(presets, preset)
			// A client that can pace itself gets that as advice. Its retry may begin all over again.
			if knobs := process.Client.Knobs(); knobs.Patience != "" && (knobs.Pace == "" || len(p.Advice) == 0) {
				remedies = append(remedies,
					fmt.Sprintf("To let %s wait longer, %s.", preset, process.Client.Knobs().Patience))
			}
		}
	}
	client := words.List(presets, "and")
	if p.Calls.Failed == 0 {
		if p.LongestWait > 0 && client != "" && !p.CutShort() {
			p.Say(finding.Detail, "client", "The %s client %s every refused call until it %s through, "+
				"and %s at most %s before a retry.",
				client, p.Tense("retries", "retried"), p.Tense("gets", "got"), p.Tense("waits", "waited"), p.LongestWait)
		}
		return
	}
	var causes []string
	for _, cause := range analysis.Commonest(p.FailedByCause) {
		text := failureWords[cause]
		if len(p.FailedByCause) > 1 {
			text += " (" + words.Number(p.FailedByCause[cause]) + ")"
		}
		causes = append(causes, text)
	}
	p.Say(finding.Answer, "client", "The %s client %s on %s of %s: %s.",
		client, p.Tense("gives up", "gave up"), words.Number(p.Calls.Failed),
		words.Count(p.Planned, "call"), strings.Join(causes, "; "))
	if p.Calls.Refused > 0 && len(remedies) > 0 {
		p.Say(finding.Detail, "client", "%s", strings.Join(remedies, " "))
	}
}

func (p *teller) sayAdvice(program *plans.Program) {
	if p.oversize != nil {
		p.sayOversize()
		return
	}
	shares := program.Shares()
	isSplit := func(f plans.Flow) bool { return f.Pace.ByQuota() && !f.Pace.Shared }
	if len(program.Flows) > 1 && shares.Most() > 1 && slices.ContainsFunc(program.Flows, isSplit) {
		p.Say(finding.Detail, "split", "Flows that draw on one limit each keep to an equal part of it, even while "+
			"the others are idle. With `pace: {quota: 100%%, shared: true}` they see each other.")
	}
	if d := shares.Crowded(); d != nil {
		p.Say(finding.Warning, "crowded",
			"%s split %s, which allows only %s. They must share one proxy (`shared: true`), or take turns.",
			words.Count(d.All, "process"), fabric.LimitTitle(d.Name), d.Limit.Words())
	}
	p.Add(advice.Findings(p.Advice)...)
	if len(p.Advice) == 0 && advice.IsRefusedByQuota(p.Metrics) && program.Viewers().Flows == nil {
		p.Say(finding.Advice, "pace", "`tensile tune` searches for settings that get through.")
	} else if len(p.Advice) == 0 && p.Floor < p.Deadline && p.Deadline < p.Finish && p.Calls.Refused+p.Delayed == 0 {
		p.Say(finding.Advice, "deadline",
			"No limit holds the job back, so `tensile tune` may meet the deadline with more workers or a faster pace.")
	}
}

// sayFlows sets the flows side by side, or the worst of many, and then their copies.
func (p *teller) sayFlows() {
	flows := slices.DeleteFunc(slices.Clone(p.Flows), func(f analysis.Part) bool { return f.Background })
	switch {
	case len(flows) > analysis.MaxLanes:
		p.Say(finding.Detail, "flows", "Of the %s, these %s worst: %s.", words.Count(len(flows), "flow"),
			p.Tense("fare", "fared"), p.flowWords(analysis.WorstParts(flows)[:analysis.MaxLanes-1]))
	case len(flows) > 1:
		// That one flow gets through where another does not is part of the answer.
		isSpared := func(f analysis.Part) bool { return f.Calls.Refused == 0 }
		differ := p.Calls.Refused > 0 && slices.ContainsFunc(flows, isSpared)
		p.Say(finding.LevelOf(differ), "flows", "By flow: %s.", p.flowWords(flows))
	}
	if len(p.Copies) > len(flows) {
		p.sayCopies()
	}
}

func (p *teller) flowWords(flows []analysis.Part) string {
	var clauses []string
	for _, flow := range flows {
		clauses = append(clauses, fmt.Sprintf("%s %s at %s with %s",
			words.Quote(flow.Name), p.Tense("ends", "ended"), flow.Finish, finding.OrNone(flow.Calls.Refused, "refusal")))
	}
	return strings.Join(clauses, "; ")
}

func (p *teller) sayAgreement() {
	if p.Predicted == nil {
		return
	}
	text := fmt.Sprintf("Beforehand, tensile predicted %s and %s",
		p.Predicted.Finish, finding.OrNone(p.Predicted.Calls.Refused, "refusal"))
	if abort := p.Predicted.Abort; abort != nil {
		text += ", with an abort for " + abort.Label()
	}
	a := p.Agreement
	switch {
	case a.Missed+a.FalseAlarms > 0:
		text += fmt.Sprintf(". Given the requests as they were really sent, its limits explain %s, "+
			"leave %s unexplained, and expect %s that did not come",
			words.Count(a.Caught, "refusal"), words.Number(a.Missed), words.Number(a.FalseAlarms))
	case p.Predicted.Finish == p.Finish && p.Predicted.Calls == p.Calls:
		text += ", exactly as happened"
	case p.Calls.Refused > 0 && a.Caught == p.Calls.Refused:
		text += ". Given the requests as they were really sent, its limits explain every refusal, " +
			"so any gap comes from timing"
	}
	p.Say(finding.LevelOf(p.Source.IsMeasured()), "agreement", "%s.", text)
	for _, use := range p.Limits {
		switch {
		case use.Surprise != nil && use.Limit != nil && use.Limit.Kind == fabric.Windowed:
			p.Say(finding.Warning, "diverged",
				"The run departs from the prediction at %s: %s refused a call after only %s in its window.",
				use.Surprise.At, use.Label(), words.Number(use.Surprise.Used))
		case use.Surprise != nil:
			p.Say(finding.Warning, "diverged",
				"The run departs from the prediction at %s: %s refused a call that was expected to pass.",
				use.Surprise.At, use.Label())
		case use.PeakPercent > 100:
			p.Say(finding.Warning, "diverged", "%s let %s through in one window, more than was assumed.",
				words.Capital(use.Label()), words.Count(use.Peak, "call"))
		}
	}
}

func (p *teller) sayFloor() {
	switch because := finding.FloorCause(p.Metrics); {
	case p.Deadline > 0 && p.Floor > p.Deadline:
		p.Say(finding.Warning, "floor",
			"No pacing can meet the deadline: because of %s, the work takes at least %s. Only fewer calls can help.",
			because, p.Floor)
	case p.Calls.Refused > 0 && p.FloorLimit != "":
		p.Say(finding.Detail, "floor", "Because of %s, no pacing gets all of the work done in less than %s.",
			because, p.Floor)
	}
}

// sayTokens warns of waits that a token may not outlive.
func (p *teller) sayTokens(program *plans.Program) {
	const risky, certain = analysis.Seconds(5 * time.Minute), analysis.Seconds(30 * time.Minute)
	for _, process := range program.Processes {
		flow := p.Flows[process.Index]
		remedy := "Take a fresh token after each wait, or pace the calls so that no long wait occurs."
		switch {
		case flow.LongestWait > risky && !process.Client.RenewToken:
			p.Say(finding.Warning, "token",
				"A wait of %s can outlive the access token, which lasts 60 to 90 minutes, "+
					"and the %s client retries with the one it began with. %s",
				flow.LongestWait, process.Client.Preset, remedy)
		case flow.LongestWait > certain:
			p.Say(finding.Warning, "token",
				"A wait of %s can outlive the access token, which lasts 60 to 90 minutes, or the job's own time "+
					"limit. This plan assumes that the client renews its token. %s", flow.LongestWait, remedy)
		default:
			continue
		}
		return
	}
}

// sayAssumptions names what the figures rest on that the plan does not state.
func (p *teller) sayAssumptions(program *plans.Program) {
	const leansOn = 10 // calls; the lowest limit that has been found on an endpoint
	var unlimited, guessed []string
	for _, part := range p.Operations {
		op := program.Catalog.Named(part.Name)
		if op == nil || op.IsWork() || part.Calls.Sent <= leansOn || op.Polls != fabric.NoTask ||
			op.Fetches != fabric.NoTask || op.Lists != fabric.NoTask {
			continue
		}
		_, isSet := program.Service.Limits[op.LimitName()]
		if !isSet && len(program.Service.LimitsOf(op.LimitName())) == 0 {
			unlimited = append(unlimited, op.Name)
		}
	}
	for _, a := range program.Calls() {
		stated := a.Step.Over(program.Service.Operations[a.Op.Name].Profile)
		if a.Body != nil && stated.Returns == nil {
			guessed = append(guessed, a.Op.Name+" returns 1 row (set `returns`)")
		}
		if a.Op.IsHourly() && stated.Hours == 0 {
			guessed = append(guessed, a.Op.Name+" reads a day, in a page for each hour (set `hours`)")
		}
		if a.Assumed.Rate > 0 {
			guessed = append(guessed, fmt.Sprintf("%s costs %s CU-seconds for each second of latency (set `cu_seconds`)",
				a.Op.Name, words.Decimal(a.Assumed.Rate, 0)))
		}
		if a.Op.Task == fabric.Refresh && a.Target.Leaves("datasetId") {
			guessed = append(guessed, a.Op.Name+" never finds its model refreshing already (set `datasetId`)")
		}
		if a.Follows && stated.Takes == nil {
			guessed = append(guessed,
				fmt.Sprintf("%s takes about %s (set `takes`)",
					a.Op.Name, words.Duration(time.Duration(a.Assumed.Takes.Mean()))))
		}
	}
	if len(unlimited) > 0 {
		p.Say(finding.Note, "unknown-limit",
			"No limit is known for %s itself, but Fabric has limits that it does not publish; "+
				"`tensile probe` looks for one.", words.List(unlimited, "or"))
	}
	if len(guessed) > 0 {
		slices.Sort(guessed)
		p.Say(finding.Note, "assumed", "Where the plan is silent, tensile assumes that %s.", words.List(slices.Compact(guessed), "and"))
	}
}

// trafficWords sums up a prediction for a notice.
func trafficWords(f *analysis.Metrics) string {
	return fmt.Sprintf("The prediction is %s in %s, with %s.",
		words.Count(f.Calls.Sent, "call"), f.Finish, finding.OrNone(f.Calls.Refused, "refusal"))
}
