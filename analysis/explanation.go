package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"tensile/analysis/infer"
	"tensile/fabric"
	"tensile/internal/words"
	"tensile/model"
	"tensile/trace"
	"tensile/trace/recording"
)

// An Explanation is the summary of explain and of probe.
type Explanation struct {
	Head
	Calls    Calls          `json:"calls"`
	Logical  int            `json:"logical_calls"`
	Lost     Seconds        `json:"lost_seconds"`
	Limits   []Inferred     `json:"limits"`
	Backtest infer.Backtest `json:"backtest"`
	Refusals []Refusal      `json:"refusals"` // the first few hundred
	Conduct

	Figures     *Figures               `json:"traffic"`
	Suspected   int                    `json:"suspected_refusals,omitempty"`
	Other       int                    `json:"other_calls,omitempty"`
	Unread      int                    `json:"unread_lines,omitempty"`
	UnreadCells int                    `json:"unread_cells,omitempty"`
	Assumed     []recording.Assumption `json:"assumed_methods,omitempty"`
	Files       []recording.File       `json:"files,omitempty"`
}

// Inferred is an estimate beside what was assumed at the time.
type Inferred struct {
	infer.Estimate
	Assumed []fabric.Limit `json:"assumed"`
	Differs bool           `json:"differs"`
}

// A Refusal is one throttled call.
type Refusal struct {
	At        time.Time `json:"time"`
	Operation string    `json:"operation"`
	Identity  string    `json:"identity"`
	Code      string    `json:"code"`
	Limit     string    `json:"limit,omitempty"`
	Wait      Seconds   `json:"retry_after_seconds"`
}

// asOf returns the service as it stood at a time, unless it is pinned to a date.
func asOf(service model.Service, t time.Time) *model.Service {
	service.AsOf = cmp.Or(service.AsOf, fabric.DateOf(t))
	return &service
}

// Infer sets the limits that a recording shows beside those of the service on the same dates.
func Infer(r *recording.Recording, service model.Service) (*infer.Limits, []Inferred) {
	limits := infer.From(r, asOf(service, recording.TimeOf(r.Calls[len(r.Calls)-1].Sent)).LimitsOf)
	isAlone := !slices.ContainsFunc(r.Senders, func(s *trace.Sender) bool { return s.Who != r.Senders[0].Who })
	all := []Inferred{}
	for _, e := range limits.Estimates {
		i := Inferred{Estimate: e, Assumed: []fabric.Limit{}}
		for _, l := range slices.Concat(asOf(service, e.From).LimitsOf(e.Name), asOf(service, e.Until).LimitsOf(e.Name)) {
			// Calls that were counted together say nothing of a limit that counts each dataset apart.
			isComparable := !l.Scope.OfResource() || e.Limit > 0
			if l.Kind == fabric.Windowed && isComparable && !slices.Contains(i.Assumed, l) {
				i.Assumed = append(i.Assumed, l)
			}
		}
		if isAlone && e.Scope == infer.Identity && slices.ContainsFunc(i.Assumed, func(l fabric.Limit) bool { return l.Scope == fabric.PerTenant }) {
			i.Scope = infer.Tenant // one identity's traffic cannot say otherwise
		}
		if i.Differs = !slices.ContainsFunc(i.Assumed, func(l fabric.Limit) bool { return l.Rate == e.Rate() }); e.Limit == 0 {
			// A few calls at a window's edge can be counted into its neighbour.
			i.Differs = slices.ContainsFunc(i.Assumed, func(l fabric.Limit) bool { return l.Per == e.Rate().Per && l.Calls+l.Calls/10+1 < e.AtLeast })
		}
		all = append(all, i)
	}
	return limits, all
}

// Fitted returns the limits that were found, as a service. Of one that changed it has the later figure,
// and one that a lower bound disproves is raised to that bound.
func Fitted(limits []Inferred) model.Service {
	service := model.Service{Limits: map[string][]fabric.Limit{}}
	for _, e := range limits {
		if e.Limit == 0 && !e.Differs && !e.Changed || e.Scope == infer.Workspace || fabric.Builtin().Named(e.Name) == nil && !fabric.IsBucket(e.Name) {
			continue
		}
		own, isSet := service.Limits[e.Name]
		if !isSet {
			// Limits that the traffic says nothing of still hold.
			own = slices.Clone(service.LimitsOf(e.Name))
		}
		own = slices.DeleteFunc(own, func(l fabric.Limit) bool {
			return l.Kind == fabric.Batch || l.Per == e.Rate().Per || l.Kind == fabric.Windowed && !isSet && (l.Calls <= e.Limit) == (l.Per >= e.Rate().Per)
		})
		found := fabric.Limit{Rate: e.Rate()}
		if e.Scope == infer.Tenant {
			found.Scope = fabric.PerTenant
		}
		service.Limits[e.Name] = append(own, found)
		if e.Shape == infer.Clock {
			service.Window = model.Clock
		}
	}
	return service
}

// LongestWindow is that of the limits which refused calls, and at least a minute.
func LongestWindow(limits []Inferred) time.Duration {
	longest := time.Minute
	for _, e := range limits {
		if e.Limit > 0 {
			longest = max(longest, e.Rate().Per)
		}
	}
	return longest
}

// Explain says why the calls of a recording were refused. It must have some.
func Explain(head Head, r *recording.Recording, service model.Service) *Explanation {
	x, gaps := explain(head, r, service)
	x.sayRefusals()
	x.sayLimits()
	x.sayWaste(&x.Conduct)
	x.sayLogs(r)
	if gaps > 0 {
		x.Say(Note, "gaps", "The charts and times leave out most of %s.", words.Count(gaps, "idle gap"))
	}
	x.Say(Note, "unseen", "A recording is one client's view. Other traffic on the same identity is invisible, and makes a limit look lower than it is.")
	return x
}

// Probed says what the recording of a probe shows of the limit on its operation.
func Probed(head Head, r *recording.Recording, service model.Service, op *fabric.Operation) *Explanation {
	earlier := head.Findings
	head.Findings = nil
	x, _ := explain(head, r, service)
	isFound := slices.ContainsFunc(x.Limits, func(e Inferred) bool { return e.Limit > 0 })
	x.Limits = slices.DeleteFunc(x.Limits, func(e Inferred) bool { return e.Limit == 0 && (isFound || e.Name != op.LimitName()) })
	x.Waste = []Waste{}
	x.sayLimits()
	x.Say(Answer, "probe", "That took %s in %s (%s).", words.Count(x.Calls.Sent, "call"), x.Figures.Finish, x.Source.Label())
	x.Repeat(earlier)
	if x.Source == trace.FromSimulator {
		x.Say(Note, "source", "This measured the embedded simulator; --target fabric measures the real service.")
	} else {
		x.Say(Note, "unseen", "Other traffic on the same identity makes a limit look lower than it is.")
	}
	return x
}

// explain works out the figures, and how many idle gaps they leave out.
func explain(head Head, r *recording.Recording, service model.Service) (*Explanation, int) {
	const mostRefusals = 200
	x := &Explanation{
		Head:        head,
		Other:       r.Other,
		Unread:      r.Unread.Count,
		UnreadCells: r.UnreadCells.Count,
		Assumed:     r.Assumed,
		Files:       r.Files,
		Refusals:    []Refusal{},
	}
	var judging sync.WaitGroup
	judging.Go(func() { x.Conduct = ConductOf(r, 1) })
	limits, inferred := Infer(r, service)
	x.Limits = inferred
	for _, e := range x.Limits {
		x.Backtest = infer.Backtest{Caught: x.Backtest.Caught + e.Caught, Missed: x.Backtest.Missed + e.Missed + e.Unsettled, FalseAlarms: x.Backtest.FalseAlarms + e.FalseAlarms}
	}
	for i := range r.Calls {
		c := &r.Calls[i]
		if c.Begins() {
			x.Logical++
		}
		if c.Is(recording.Suspect) {
			x.Suspected++
		}
		if c.Refused() && len(x.Refusals) < mostRefusals {
			x.Refusals = append(x.Refusals, Refusal{recording.TimeOf(c.Sent), r.Op(c).Name, r.Who(c).Name, r.Codes[c.Code], limits.Blame(i), Seconds(c.Wait())})
		}
	}
	// The charts show the limit that was found first, and for the rest those in force at the end.
	charted := asOf(service, recording.TimeOf(r.Calls[len(r.Calls)-1].Sent))
	found := slices.DeleteFunc(slices.Clone(x.Limits), func(e Inferred) bool { return e.Limit == 0 && e.Changed })
	charted.Limits = maps.Clone(service.Limits)
	if fitted := Fitted(found); charted.Limits == nil {
		charted.Limits, charted.Window = fitted.Limits, fitted.Window
	} else {
		maps.Copy(charted.Limits, fitted.Limits)
	}
	collector := NewCollector(charted.Rules, r.Senders)
	gaps := r.Replay(collector, r.Calls[0].Sent, LongestWindow(x.Limits)+time.Minute)
	x.Figures = collector.Close(trace.Outcome{}, Survey{})
	x.Calls, x.Lost, x.Series.Traffic = x.Figures.Calls, x.Figures.Lost, x.Figures.Traffic
	judging.Wait()
	return x, gaps
}

func (x *Explanation) sayLimits() {
	x.SayInferred(x.Limits, Answer)
	if b := x.Backtest; b.Caught > 0 {
		x.Say(Answer, "backtest", "Given the calls as they were sent, that foresees %s, misses %s and imagines %s.", words.Count(b.Caught, "refusal"), words.Number(b.Missed), words.Number(b.FalseAlarms))
	}
	x.SayCapacities(x.Figures)
}

func (x *Explanation) sayRefusals() {
	if x.Calls.Refused == 0 {
		x.Say(Answer, "refusals", "The recording shows no refusal in %s (measured).", words.Count(x.Calls.Sent, "call"))
		return
	}
	var kinds, operations []string
	for _, code := range commonest(x.Figures.RefusedByCode) {
		kinds = append(kinds, words.Number(x.Figures.RefusedByCode[code])+" "+code)
	}
	counts := map[string]int{}
	for _, part := range x.Figures.Operations {
		if part.Calls.Refused > 0 {
			counts[part.Name] = part.Calls.Refused
		}
	}
	for _, name := range commonest(counts) {
		operations = append(operations, fmt.Sprintf("%s (%s)", name, words.Number(counts[name])))
	}
	x.Say(Answer, "refusals", "%s of %s were refused (measured), which cost %s of waiting.", words.Number(x.Calls.Refused), words.Count(x.Calls.Sent, "call"), x.Lost)
	x.Say(Answer, "kinds", "They were %s, on %s.", words.List(kinds, "and"), words.List(operations, "and"))
}

// Words gives the figure of an estimate.
func (e *Inferred) Words() string {
	if e.Limit == 0 {
		return "at least " + e.Rate().Words()
	}
	return e.Rate().Words() + " for each " + string(e.Scope)
}

// AssumedWords gives what was assumed.
func (e *Inferred) AssumedWords() string {
	var all []string
	for _, l := range e.Assumed {
		all = append(all, l.Words())
	}
	return cmp.Or(words.List(all, "and"), "no known limit")
}

// SayInferred tells each limit that was found, and the bounds that matter.
func (h *Head) SayInferred(limits []Inferred, level Level) {
	const mostBounds = 3
	var bounds []string
	for _, e := range limits {
		span := ""
		if e.Changed {
			span = fmt.Sprintf(" from %s to %s UTC", e.From.Format(time.DateTime), e.Until.Format(time.DateTime))
		}
		switch {
		case e.Limit > 0:
			h.sayEstimateOf(&e, level, span)
		case e.Unsettled > 0:
			h.Say(level, "unsettled", "The limit behind %s of %s: cannot tell. It allows %s, and the refusals fit no window; other traffic may have spent the quota.",
				words.Count(e.Unsettled, "refusal"), e.Name, e.Words())
		case e.Changed:
			h.Say(level, "changed", "The limit on %s changed partway: it allows %s%s.", e.Name, e.Words(), span)
		case e.Differs:
			h.Say(level, "differs", "%s allows %s, which is more than the %s that was assumed.", e.Name, e.Words(), e.AssumedWords())
		case len(bounds) < mostBounds && !fabric.IsBucket(e.Name):
			bounds = append(bounds, e.Name+" "+e.Words())
		}
	}
	if level == Answer && len(bounds) > 0 {
		if slices.ContainsFunc(limits, func(e Inferred) bool { return e.Limit > 0 }) {
			level = Note
		}
		h.Say(level, "bounds", "Where nothing was refused, there are only lower bounds: %s.", words.List(bounds, "and"))
	}
}

func (h *Head) sayEstimateOf(e *Inferred, level Level, span string) {
	text := fmt.Sprintf("The limit on %s is %s%s, which is as assumed.", e.Name, e.Words(), span)
	if e.Differs {
		text = fmt.Sprintf("The limit on %s is %s%s, where the model has %s.", e.Name, e.Words(), span, e.AssumedWords())
	}
	if e.Changed {
		text += " It changed partway."
	}
	h.Say(level, "inferred", "%s", text)
	if e.Or != nil {
		h.Say(Note, "inferred", "The traffic cannot tell the limit on %s from one %s %s.", e.Name, map[bool]string{true: "of", false: "on"}[e.Or.DiffersInScope()], e.Or)
	}
	if e.Windows == 1 && h.Command != "probe" {
		h.Say(Warning, "inferred", "The figure for %s rests on one window.", e.Name)
	}
	if e.Shape != infer.FirstCall {
		shape := map[infer.Shape]string{infer.Clock: "windows that run back to back", infer.Sliding: "a sliding window", infer.TokenBucket: "a token bucket"}[e.Shape]
		h.Say(Warning, "shape", "For %s, %s fit better than a window that opens with its first call, which gets %s wrong.", e.Name, shape, words.Count(e.Shapes[infer.FirstCall].Errors(), "call"))
	}
}

func (x *Explanation) sayUnread(unread recording.Omissions, noun string) {
	if unread.Count == 0 {
		return
	}
	verb := "are"
	if unread.Count == 1 {
		verb = "is"
	}
	x.Say(Warning, "unread", "%s could not be read, and %s left out: %s.",
		words.Count(unread.Count, noun), verb, strings.Join(unread.Examples, "; "))
}

// AssumedMethods says which calls of a recording had their method assumed. It must have some.
func AssumedMethods(r *recording.Recording) string {
	const mostNamed = 5
	var parts []string
	for _, a := range r.Assumed[:min(len(r.Assumed), mostNamed)] {
		parts = append(parts, fmt.Sprintf("%s for %s (%s)", a.Method, words.Count(a.Calls, "call"), a.Operation))
	}
	if rest := len(r.Assumed) - mostNamed; rest > 0 {
		parts = append(parts, "that of "+words.Count(rest, "more route"))
	}
	return fmt.Sprintf("The log leaves some methods open, so this assumes %s. A column named method settles that.",
		words.List(parts, "and"))
}

// sayLogs tells what the logs hide or lack.
func (x *Explanation) sayLogs(r *recording.Recording) {
	if r.Has(recording.FabLog) {
		text := "fab's log hides refusals of GET, PUT and DELETE, which its HTTP library waits out unseen, so there may have been more."
		if x.Suspected > 0 {
			text += fmt.Sprintf(" %s took so long as to suggest one, %s in all.", words.Count(x.Suspected, "call"), words.Duration(r.Hidden))
		}
		x.Say(Warning, "hidden", "%s", text)
	}
	if r.Has(recording.CICDTrace) {
		x.Say(Warning, "hidden", "With several workers, fabric-cicd's trace pins responses on the wrong requests and loses some, so a refusal may be misplaced or missing. "+
			"FABRIC_CICD_PARALLEL_MAX_WORKERS=1 avoids that.")
	}
	x.sayUnread(r.Unread, "line")
	x.sayUnread(r.UnreadCells, "cell")
	if len(r.Assumed) > 0 {
		x.Say(Warning, "method", "%s", AssumedMethods(r))
	}
	if r.Repeats > 0 {
		x.Say(Note, "repeats", "Counted once: %s that more than one file or sheet shows.", words.Count(r.Repeats, "call"))
	}
	if r.Other > 0 {
		x.Say(Note, "other", "Left out: %s that did not go to Fabric's REST API.", words.Count(r.Other, "request"))
	}
}
