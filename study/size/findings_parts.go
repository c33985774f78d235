package size

import (
	"fmt"
	"slices"

	"tensile/internal/words"
	"tensile/model"
	"tensile/study/finding"
	"tensile/trace/usage"
)

// partWords says what one capacity of an option is.
func (s *sizer) partWords(placed *Placement) string {
	text := s.placementWords(placed)
	if placed.oneOff != nil {
		text = s.placementWords(&placed.oneOff.usual) + ", scaled up by hand for " + s.peakWords(placed.oneOff.Peaks)
	}
	if placed.OnDemand {
		text += ", with Spark billed on demand"
	}
	return text
}

// workspaceWords names the first few workspaces.
func (d *Workload) workspaceWords(names []string) string {
	const mostNamed = 4
	var texts []string
	for i, name := range names {
		if i == mostNamed-1 && len(names) > mostNamed {
			texts = append(texts, words.Count(len(names)-i, "other workspace"))
			break
		}
		switch {
		case name == "" && d.standing > 0:
			texts = append(texts, "the standing load")
		case name == "":
			texts = append(texts, "the work that has no workspace")
		default:
			texts = append(texts, words.Quote(name))
		}
	}
	return words.List(texts, "and")
}

// contentWords names what is on a capacity.
func (d *Workload) contentWords(placed *Placement) string {
	if placed.Workspaces == nil {
		return "the capacity's content"
	}
	return "the content of " + d.workspaceWords(placed.Workspaces)
}

// moveWords says which jobs start how much later.
func moveWords(moves []model.Move) string {
	var texts []string
	for _, m := range moves {
		text := words.Quote(m.Item)
		if m.Workspace != "" {
			text += " in the workspace " + words.Quote(m.Workspace)
		}
		texts = append(texts, text+" "+words.Count(int(m.Later.Hours()), "hour")+" later")
	}
	return words.List(texts, "and")
}

// partDrawbacks lists what a split, Spark on demand and moves cost besides money.
func (s *sizer) partDrawbacks(o *Option) (all []string) {
	if len(o.Capacities) > 1 {
		all = append(all, "workspaces have to be reassigned, and no capacity can borrow another's compute, "+
			"Spark cores or refreshes")
	}
	if o.Bill.OnDemand > 0 {
		ceiling := "jobs wait or fail at the CU ceiling that you set"
		if cores := slices.Max(s.coresInUse(s.jobs.where(isSpark))); cores > 0 {
			const coresPerCU = 2
			ceiling += fmt.Sprintf(" (this load needs %s)", words.Number((cores+coresPerCU-1)/coresPerCU))
		}
		all = append(all, "Spark's bill grows with its use and cannot be reserved", ceiling,
			"switching to on-demand billing cancels the jobs that are running")
	}
	if len(o.service.Moves) > 0 {
		all = append(all, "a moved job's results come later, and whatever needs them must move too, "+
			"which this estimate leaves out")
	}
	return all
}

// sayUnmatched warns of the workspaces and jobs that a given service names and the load lacks.
func (s *teller) sayUnmatched(service *model.Service) {
	known := s.workspaces()
	var missing []string
	for _, c := range service.AllCapacities() {
		for _, name := range c.Workspaces {
			if _, isKnown := slices.BinarySearch(known, name); !isKnown {
				missing = append(missing, name)
			}
		}
	}
	if missing != nil {
		s.Say(finding.Warning, "workspaces", "Your setup lists %s, of which the load has nothing; "+
			"names must match exactly.", s.workspaceWords(missing))
	}
	for _, m := range service.Moves {
		if !slices.ContainsFunc(s.items, func(item usage.Item) bool { return m.Takes(item.Workspace, jobName(item)) }) {
			s.Say(finding.Warning, "moves", "Your setup moves %s, which is not in the load; "+
				"names must match exactly.", words.Quote(m.Item))
		}
	}
}
