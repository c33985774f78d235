package size

import (
	"fmt"
	"slices"
	"strings"

	"tensile/fabric"
	"tensile/internal/words"
	"tensile/model/capacity"
	"tensile/study/finding"
)

// worthTrouble is the share of the fixed SKU's bill that another option must save to be advised before it.
const worthTrouble = 0.1

// sayOptions names the cheapest option in the answer, and gives a few as advice.
func (s *teller) sayOptions(z *Summary) {
	fixed, cheapest := z.fixedOption(), &z.Options[0]
	if z.keepsGiven() {
		s.Say(finding.Advice, "given", "Keep your setup: nothing that was tried costs less.")
		return
	}
	switch {
	case cheapest != fixed:
		s.Say(finding.Answer, "cheapest", "The cheapest way is to %s: %s a month, %s less than %s reserved.",
			wayWords(cheapest), words.Dollars(cheapest.Cost), words.Dollars(fixed.Cost-cheapest.Cost), fixed.Text)
	case !s.isSample:
		s.Say(finding.Detail, "cheapest",
			"%s reserved is the cheapest way: no schedule, split or other billing that was tried saves %s or more.",
			fixed.Text, words.Percent(100*leastSaving))
	}
	for i, o := range advised(z) {
		var text string
		switch steps := s.stepsWords(o); {
		case o == fixed && !s.recurs:
			text = fmt.Sprintf("Use %s for this work, pay-as-you-go: a reservation binds you for a year.", o.Text)
		case o == fixed && i == 0:
			text = fmt.Sprintf("Run %s all the time, and reserve it if you will keep it for a year.", o.Text)
		case o == fixed:
			text = fmt.Sprintf("Or, to keep it simple, run %s all the time and reserve it.", o.Text)
		case i == 0:
			text = strings.ToUpper(steps[:1]) + steps[1:]
		case o == cheapest:
			text = fmt.Sprintf("Or, if %s a month is worth the trouble, %s", words.Dollars(fixed.Cost-o.Cost), steps)
		default:
			text = fmt.Sprintf("Or, for %s a month, %s", words.Dollars(o.Cost), steps)
		}
		s.Say(finding.Advice, string(o.Kind), "%s", text)
		s.sayOnce(o)
	}
	s.sayOneOff(z)
}

// keepsGiven reports whether the user's own service holds, and no option costs less.
func (z *Summary) keepsGiven() bool {
	return z.Given != nil && z.Given.Holds && z.Given.Cost <= z.Options[0].Cost
}

// advised returns the options to advise, the best first. A fixed SKU is always among them.
func advised(z *Summary) (best []*Option) {
	const mostOthers = 2
	fixed := z.fixedOption()
	for i := range z.Options {
		o := &z.Options[i]
		if o != fixed && len(best) < mostOthers && (i == 0 || !o.isFixedButForOneOffs()) {
			best = append(best, o)
		}
	}
	if slices.ContainsFunc(best, func(o *Option) bool { return o.Kind == Fixed }) {
		return best
	}
	isSlight := func(o *Option) bool { return o.Cost > (1-worthTrouble)*fixed.Cost }
	if i := slices.IndexFunc(best, isSlight); i >= 0 {
		return slices.Insert(best, i, fixed)
	}
	return append(best, fixed)
}

// wayWords says in a few words what an option does, as in "resize on a schedule".
func wayWords(o *Option) string {
	schedule := scheduleWords(&o.Capacities[0])
	switch {
	case o.OneOff != nil && !o.isFixedButForOneOffs():
		return "follow a schedule, and scale up by hand for " + words.Count(len(o.OneOff.Peaks), "one-off peak")
	case o.OneOff != nil:
		return "scale up by hand for " + words.Count(len(o.OneOff.Peaks), "one-off peak")
	case o.Kind == Split:
		return fmt.Sprintf("split the work over %d capacities", len(o.Capacities))
	case o.Kind == Overage:
		return "let a smaller SKU bill its peaks as overage"
	case o.Kind == OnDemand:
		return "have Spark billed on demand"
	case o.Kind == Move:
		return "start " + words.Count(len(o.Moves), "job") + " later, and " + schedule
	case o.Kind == Fixed:
		return "take " + o.Text + ", where viewers need no licence"
	}
	return schedule
}

// scheduleWords says how a capacity changes, if it does.
func scheduleWords(placed *Placement) string {
	least, most := placed.Range()
	switch {
	case least < most && placed.Pauses():
		return "resize and pause on a schedule"
	case least < most:
		return "resize on a schedule"
	case placed.Pauses():
		return "pause on a schedule"
	}
	return "take " + fabric.SKUOf(most).Name
}

// stepsWords says what to do to have an option, and its weightiest drawback. It begins in lower case.
func (s *sizer) stepsWords(o *Option) string {
	if o.Kind == Fixed {
		return "reserve " + o.Text + ", on which viewers need no licence."
	}
	var steps []string
	switch {
	case o.OneOff != nil:
		steps = append(steps, "run "+s.partWords(&o.OneOff.usual)+".")
		steps = append(steps, "Scale up by hand for "+s.peakWords(o.OneOff.Peaks)+".")
	case len(o.Capacities) > 1:
		steps = append(steps, "split the work.")
		for _, placed := range o.Capacities {
			steps = append(steps, "For "+s.workspaceWords(placed.Workspaces)+", run "+s.partWords(&placed)+".")
		}
	case len(o.Moves) > 0:
		steps = append(steps, "start "+moveWords(o.service.Moves)+".", "Run "+s.partWords(&o.Capacities[0])+".")
	default:
		steps = append(steps, "run "+o.Text+".")
	}
	if o.Reserved > 0 {
		steps = append(steps, "Reserve "+words.Count(o.Reserved, "capacity unit")+".")
	}
	if o.Commands != "" {
		steps = append(steps, "The commands are in "+o.Commands+", beside the report.")
	}
	switch len(o.Drawbacks) {
	case 0:
	case 1:
		steps = append(steps, "The catch: "+o.Drawbacks[0]+".")
	default:
		steps = append(steps, "The main catch: "+o.Drawbacks[0]+".")
	}
	return strings.Join(steps, " ")
}

// sayOnce gives the bill of an option whose one-off peaks do not come again.
func (s *teller) sayOnce(o *Option) {
	if o.OneOff != nil && o.OneOff.Cost < o.Cost {
		s.Say(finding.Detail, "once",
			"Scaling up by hand costs %s a month if such peaks come every %s, "+
				"and %s if they are the month's only ones.",
			words.Dollars(o.Cost), cycleWords(s.timepoints), words.Dollars(o.OneOff.Cost))
	}
}

// sayOneOff tells of peaks that alone decide the fixed SKU, unless the cheapest option has.
func (s *teller) sayOneOff(z *Summary) {
	if i := slices.IndexFunc(z.Options, Option.isFixedButForOneOffs); i > 0 {
		o := &z.Options[i]
		s.Say(finding.LevelOf(z.Options[0].OneOff == nil), "one-off",
			"%s would hold but for %s. Scaled up by hand for those, it costs %s a month.",
			s.placementWords(&o.OneOff.usual), s.peakWords(o.OneOff.Peaks), words.Dollars(o.Cost))
		s.sayOnce(o)
	}
}

// sayOffline warns that an advised pause rests on the hours in which a plan has no work.
func (s *teller) sayOffline(z *Summary) {
	if s.first == 0 && !z.keepsGiven() && advised(z)[0].pauses() {
		s.Say(finding.Warning, "offline", "The capacity is taken to be idle whenever the plan is, and so is paused. "+
			"If its content must stay online, pass --always-on.")
	}
}

// sayClock warns that a schedule does not follow a change of the clocks.
func (s *teller) sayClock(z *Summary) {
	hasCommands := func(o *Option) bool { return o.Commands != "" }
	if s.first > 0 && !s.exports.IsLocal && slices.ContainsFunc(advised(z), hasCommands) {
		s.Say(finding.Warning, "clock", "Schedules are in UTC, so if your load follows daylight saving time, "+
			"move them by an hour when the clocks change, or pass --margin 75m.")
	}
}

// sayGiven says how the user's own service fares.
func (s *teller) sayGiven(o *Option) {
	s.sayUnmatched(&o.service)
	s.Say(finding.Detail, "given-service", "Your setup, from --service, is this: %s.", o.Text)
	if o.Holds {
		s.Say(finding.Answer, "given", "Your setup %s %s. It costs %s a month.",
			s.allowed(), s.conditionWords(), words.Dollars(o.Cost))
		return
	}
	i := slices.IndexFunc(o.Capacities, func(p Placement) bool { return p.trouble != nil })
	t := o.Capacities[i].trouble
	what := [...]string{
		throttled:       "is throttled",
		pausedOnWork:    "is paused while work runs",
		tooSmallForJobs: "is too small for the jobs that run",
	}[t.kind]
	which := "It"
	if len(o.Capacities) > 1 {
		which = "The capacity " + words.Quote(o.Capacities[i].Name)
	}
	when := s.when(t.at)
	switch {
	case t.shift > 0:
		when += ", if that load comes " + words.Duration(capacity.Span(t.shift)) + " early"
	case t.shift < 0:
		when += ", if that load comes " + words.Duration(capacity.Span(-t.shift)) + " late"
	}
	s.Say(finding.Answer, "given", "Your setup, at %s a month, does not hold %s. %s %s, starting %s.",
		words.Dollars(o.Cost), s.conditionWords(), which, what, when)
}
