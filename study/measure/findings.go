package measure

import (
	"fmt"
	"strings"
	"time"

	"tensile/analysis/measured"
	"tensile/internal/words"
	"tensile/model/capacity"
	"tensile/trace/usage"
)

// mostNamed is how many steps or items a remark names.
const mostNamed = 3

type remarks []string

func (r *remarks) say(format string, args ...any) { *r = append(*r, fmt.Sprintf(format, args...)) }

func (r *result) remarks() remarks {
	var said remarks
	run := r.run
	said.say("This is the plan of the run of %s UTC. Its latencies, durations and row counts are now those of "+
		"the run's %s (%s).",
		r.folder.Began.UTC().Format(time.DateTime), words.Count(run.Requests, "request"), r.folder.Source.Label())
	if run.Refused > 0 {
		said.say("The figures leave out %s.", words.Count(run.Refused, "refused request"))
	}
	if run.Delayed > 0 {
		said.say("A throttled capacity's delay of %s was taken off %s, so that it does not count as latency.",
			words.Duration(capacity.Delay), words.Count(run.Delayed, "request"))
	}
	if run.Foreign > 0 {
		said.say("The figures leave out %s that no step of this plan sent.", words.Count(run.Foreign, "request"))
	}
	if run.IsPooled {
		said.say("The results do not name their steps, so a flow's calls of one operation share their figures.")
	}
	if unmeasured := run.Unmeasured(); unmeasured != nil {
		said.say("These never succeeded, so their figures are still assumptions: %s.", namesOf(unmeasured))
	}
	if r.match == nil {
		said.say("No cost was measured. To measure what the calls cost in compute, add an export of the capacity's " +
			"operations: `tensile import RUN EXPORT`.")
		return said
	}
	r.sayMatch(&said)
	r.sayRest(&said)
	return said
}

func (r *result) sayMatch(said *remarks) {
	m := r.match
	if m.IsTooDense {
		said.say("The run has too many calls on one item, too close together, to match them by the export's times. " +
			"Export operation events, or run a smaller test.")
	}
	switch {
	case m.Calls == 0:
		said.say("NO COST WAS MEASURED: no call that uses compute succeeded.")
		return
	case m.Recorded == 0:
		records := r.usage.Records
		said.say("NO COST WAS MEASURED: no operation in the export matches any of the %s that use compute, "+
			"so any cost below is still an assumption. The run lasted %s, and the export goes from %s to %s UTC. "+
			"Export the time of the run, with its user column, by a clock within %s of the run's.",
			words.Count(m.Calls, "call"), words.Duration(r.run.Span), records[0].At().UTC().Format(time.DateTime),
			records[len(records)-1].At().UTC().Format(time.DateTime), words.Duration(measured.MaxSkew))
		return
	}
	said.say("The export gives the cost of %s of %s (%s), in %s. A CU-second is one capacity unit (CU) for a "+
		"second. Each cu_seconds below keeps the measured average, and their total is good to about %s.",
		words.Number(m.Recorded), words.Count(m.Calls, "call"),
		words.Percent(100*float64(m.Recorded)/float64(m.Calls)), tally(m.Matched), r.precision())

	var uncosted []string
	lacking := 0
	for _, step := range r.run.Steps {
		if len(step.Costs) > 0 {
			lacking += step.Calls - len(step.Costs)
		} else if step.Calls > 0 {
			uncosted = append(uncosted, step.Name())
		}
	}
	if lacking > 0 {
		said.say("The export has nothing for %s, which are taken to cost what the others of their steps did. "+
			"That is too much if a cache answered them.", words.Count(lacking, "call"))
	}
	if uncosted != nil {
		said.say("NOT MEASURED, so any cost is still an assumption: %s.", namesOf(uncosted))
	}
	if m.IsByTime {
		said.say("The export has no item ids, " +
			"so the run's item was recognised by the times and number of its operations.")
	}
	if m.IsAnonymous {
		said.say("The export names no users, so other people's work at the same moments may have been matched.")
	}
	if m.Blur >= time.Second && len(r.run.Steps) > 1 {
		said.say("The export's times are to the nearest %s, so steps may have swapped costs. "+
			"Trust the total more than one step's cost.", words.Duration(m.Blur))
	}
	if m.Skew.Abs() > time.Second+m.Blur {
		side := "ahead of"
		if m.Skew < 0 {
			side = "behind"
		}
		said.say("The export's clock is about %s %s the run's.", words.Duration(m.Skew.Abs().Round(time.Second)), side)
	}
}

// precision is two standard errors, which hold the true mean 19 times in 20.
func (r *result) precision() string {
	return "±" + words.Percent(max(200*r.match.Error, 0.1))
}

// sayRest accounts for the records that were not matched.
func (r *result) sayRest(said *remarks) {
	m := r.match
	if m.Unclear.Records > 0 {
		said.say("The plan leaves out %s on the run's items that match no call, though they may be the run's.",
			tally(m.Unclear))
	}
	if m.Other.Records == 0 {
		said.say("The export shows no other work during the run.")
	} else {
		var largest []string
		for _, other := range m.Others[:min(len(m.Others), mostNamed)] {
			largest = append(largest, fmt.Sprintf("%s (%s)", nameOf(r.usage.Items[other.Item]), cost(other.Cost)))
		}
		said.say("The plan leaves out other work during the run: %s, most of it on %s.",
			tally(m.Other), words.List(largest, "and"))
	}
	if m.SameItem.Records > 0 {
		said.say("Of that, other people's use of the run's own items was %s.", tally(m.SameItem))
	}
	if m.Outside.Records > 0 {
		said.say("The export also has %s from before or after the run.", tally(m.Outside))
	}
	if r.usage.Unbilled > 0 {
		said.say("The costs leave out %s that Fabric does not bill.", cost(r.usage.Unbilled))
	}
	if r.usage.Repeats > 0 {
		said.say("The costs leave out %s that repeated an operation.", words.Count(r.usage.Repeats, "row"))
	}
}

func (o *offers) remarks() (said remarks) {
	if o.exportsSKU != "" {
		said.say("The plan had no capacity, and now has the export's %s.", o.exportsSKU)
	}
	if o.lacksCapacity {
		said.say("The plan has no capacity. `tensile size` needs none; for `predict`, add service: {capacity: F64}.")
	}
	if o.variables != nil {
		said.say("You can vary %s with --set or --find.", words.List(o.variables, "and"))
	}
	return said
}

func tally(t measured.Tally) string {
	return words.Count(t.Records, "operation") + " costing " + cost(t.Cost)
}

func cost(amount capacity.CUSeconds) string { return words.Decimal(float64(amount), 1) + " CU-seconds" }

func nameOf(item usage.Item) string {
	if item.Name == "" {
		return "no named item"
	}
	return words.Quote(item.Name)
}

func namesOf(steps []string) string {
	if len(steps) > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(steps[:mostNamed], ", "), len(steps)-mostNamed)
	}
	return words.List(steps, "and")
}
