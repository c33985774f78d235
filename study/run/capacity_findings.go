package run

import (
	"maps"
	"slices"
	"time"

	"tensile/analysis"
	"tensile/internal/words"
	"tensile/plans"
	"tensile/study"
	"tensile/study/finding"
)

// sayBorrowing warns of a capacity that is not throttled only because the run ends soon.
func (p *teller) sayBorrowing(plan *study.Scenario) {
	isThrottled := func(use analysis.CapacityUse) bool { return use.First != nil }
	if len(p.Capacities) == 0 || slices.ContainsFunc(p.Capacities, isThrottled) {
		return
	}
	if strain := analysis.WorstStrain(plan.Program, plan.Seed, p.Metrics); strain != nil && strain.Percent() > 100 {
		p.Say(finding.Warning, "sustained", "%s", finding.Borrowing(strain.Capacity, strain.Percent()))
	}
}

// sayCosts tells of work that no capacity bears, and how much of one kind of work a capacity sustains.
func (p *teller) sayCosts(program *plans.Program) {
	var costly []*plans.Action
	capacities := maps.Collect(program.Service.AllCapacities())
	for _, a := range program.Calls() {
		if a.Assumed.Loads() {
			costly = append(costly, a)
		}
		if c, ok := capacities[a.Assumed.Capacity]; ok && !c.SparkOnDemand && a.Assumed.VCores > c.SKU.SparkVCores {
			p.Say(finding.Warning, "spark", "%s needs %d Spark cores and %s has %d, so it cannot start even alone.",
				a.Op.Name, a.Assumed.VCores, c.SKU, c.SKU.SparkVCores)
		}
	}
	switch {
	case len(costly) > 0 && len(capacities)+len(p.Capacities) == 0 && !p.Source.IsMeasured():
		p.Say(finding.Note, "capacity",
			"The plan names no capacity, so its compute is never throttled. Set `service.capacity`, "+
				"or run `tensile size`.")
	case len(costly) == 1 && len(p.Capacities) == 1 && p.Overloaded():
		cost, c := costly[0].MeanCost(), capacities[p.Capacities[0].Name]
		if spare := float64(c.SKU.CU) * (1 - float64(c.Background)); spare > 0 && cost > 0 {
			const day = 24 * time.Hour
			p.Say(finding.Answer, "sustains",
				"At %s capacity-unit (CU) seconds a call, %s sustains %s a day, or one every %s. "+
					"Retries and short pauses only put off the overload.",
				words.Decimal(cost, 1), c.SKU, words.Number(int(spare*day.Seconds()/cost)),
				words.Minutes(cost/spare/time.Minute.Seconds()))
		}
	}
}
