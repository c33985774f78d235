package size

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"tensile/analysis"
	"tensile/fabric"
	"tensile/internal/input"
	"tensile/internal/words"
	"tensile/model"
	"tensile/model/capacity"
	"tensile/model/pricing"
)

// A part is one capacity of a service, with the share of the workload that runs on it.
type part struct {
	name string
	model.Capacity
	load    *capacity.Load
	planned *capacity.Load // the plannedLoad of load
	*needs
	workspaces []string // nil if it is the only part
	onDemand   float64  // the CU-hours of Spark that are billed apart in one period
}

// partsOf shares the workload out over the capacities of a service, with its jobs moved.
func (s *sizer) partsOf(service *model.Service) ([]part, error) {
	if len(service.Moves) > 0 {
		if !s.recurs {
			return nil, input.Errorf("the service moves jobs that recur, and --once plays the load once; keep one")
		}
		s = s.moved(service)
	}
	var parts []part
	for name, c := range service.AllCapacities() {
		parts = append(parts, part{name: name, Capacity: c})
	}
	if len(parts) == 1 {
		s.fill(&parts[0], nil, true)
		return parts, nil
	}
	homes, err := s.homesOf(parts)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(homes)) {
		p := &parts[homes[name]]
		p.workspaces = append(p.workspaces, name)
	}
	homeOfItem := make([]int, len(s.items))
	for i, item := range s.items {
		homeOfItem[i] = homes[item.Workspace]
	}
	rest := restOf(parts)
	for i := range parts {
		s.fill(&parts[i], func(b *capacity.Booking) bool { return homeOfItem[b.Item] == i }, i == rest)
	}
	return parts, nil
}

// restOf returns the part that takes what no other lists, or -1.
func restOf(parts []part) int {
	return slices.IndexFunc(parts, func(p part) bool {
		return p.name == model.DefaultCapacity || len(p.Workspaces) == 0
	})
}

// homesOf returns the part on which each workspace of the load runs.
func (s *sizer) homesOf(parts []part) (map[string]int, error) {
	rest := restOf(parts)
	listed := map[string]int{}
	for i, p := range parts {
		if i != rest && len(p.Workspaces) == 0 {
			return nil, input.Errorf("nothing says what runs on the capacity %s; list its workspaces",
				words.Quote(p.name))
		}
		for _, name := range p.Workspaces {
			listed[name] = i
		}
	}
	homes := map[string]int{}
	for _, name := range s.workspaces() {
		home, isListed := listed[name]
		if !isListed {
			home = rest
		}
		if home < 0 {
			return nil, input.Errorf("no capacity takes %s; list it, or give the service a capacity for all others",
				s.workspaceWords([]string{name}))
		}
		homes[name] = home
	}
	return homes, nil
}

// workspaces lists those that have any load, in order. What belongs to none has the name "".
func (d *Workload) workspaces() []string {
	isUsed := make([]bool, len(d.items))
	for i := range d.bookings {
		isUsed[d.bookings[i].Item] = true
	}
	var names []string
	if d.standing > 0 || d.isSmoothed() {
		names = append(names, "")
	}
	for i, item := range d.items {
		if isUsed[i] {
			names = append(names, item.Workspace)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// fill gives a part the bookings that keep passes, or all if it is nil. withRest adds what belongs to no booking.
func (s *sizer) fill(p *part, keep func(*capacity.Booking) bool, withRest bool) {
	switch {
	case p.SparkOnDemand:
		isKept := func(b *capacity.Booking) bool { return keep == nil || keep(b) }
		isOnSKU := func(b *capacity.Booking) bool { return !b.Spark && isKept(b) }
		p.load = s.load(isOnSKU, withRest)
		p.planned = s.plannedLoad(isOnSKU)
		p.needs = s.needsOf(isOnSKU, withRest, s.mostCU)
		for at, isUnderWay := range s.underWay(keep) { // a pause stops Spark on demand too
			p.runs[at] = p.runs[at] || isUnderWay
		}
		p.onDemand = s.sparkHours(isKept)
	case keep == nil && s.whole != nil:
		p.load = s.whole
		p.planned = s.planned
		p.needs = s.needs
	default:
		p.load = s.load(keep, withRest)
		p.planned = s.plannedLoad(keep)
		p.needs = s.needsOf(keep, withRest, s.mostCU)
	}
}

// sparkHours is the CU-hours of the Spark bookings that keep passes, in one period.
func (d *Workload) sparkHours(keep func(*capacity.Booking) bool) float64 {
	isCounted := func(b *capacity.Booking) bool { return b.Spark && keep(b) }
	total := d.lacking(isCounted)
	for i := range d.bookings {
		if b := &d.bookings[i]; isCounted(b) {
			total += b.Amount
		}
	}
	return analysis.CUHours(total)
}

// isViewed reports whether report viewers use a part. A load with no interactive work does not say which.
func (s *sizer) isViewed(p part) bool { return p.load.Count > 0 || s.whole.Count == 0 }

// alone returns a sizer that has a part for its whole load. It appraises only services of one plain capacity.
func (s *sizer) alone(p part) *sizer {
	alone := *s
	alone.whole = p.load
	alone.planned = p.planned
	alone.needs = p.needs
	if !s.isViewed(p) {
		alone.Viewers = 0
	}
	return &alone
}

// An arrangement is a service with its parts, whose capacities can be sized without sharing the load out anew.
type arrangement struct {
	service model.Service
	parts   []part
}

// arrange is for a service that was made to suit the load.
func (s *sizer) arrange(service model.Service) arrangement {
	parts, err := s.partsOf(&service)
	if err != nil {
		panic(err)
	}
	return arrangement{service, parts}
}

// with returns the arrangement with the SKU and the changes of another capacity on its i-th part.
func (a arrangement) with(i int, sized model.Capacity) arrangement {
	a.parts = slices.Clone(a.parts)
	a.service.Capacities = maps.Clone(a.service.Capacities)
	p := &a.parts[i]
	p.SKU = sized.SKU
	p.Changes = sized.Changes
	p.Every = sized.Every
	p.Begins = sized.Begins
	a.service.SetCapacity(p.name, p.Capacity)
	return a
}

func (s *sizer) optionOf(a arrangement) *Option {
	o, err := s.appraiseParts(a.service, a.parts)
	if err != nil {
		panic(err)
	}
	return o
}

// smallestFor returns the smallest SKU that bears a part, or nil.
func (s *sizer) smallestFor(p part) *fabric.SKU {
	least := slices.Max(p.least)
	return smallest(func(sku fabric.SKU) bool { return sku.CU >= least && s.holds(sku, p.load) })
}

// onFixedSKUs puts each part on its smallest SKU, or on F64 if free viewing makes that cheaper.
// It returns nil if a part fits none.
func (s *sizer) onFixedSKUs(a arrangement) *Option {
	free := a
	for i, p := range a.parts {
		sku := s.smallestFor(p)
		if sku == nil {
			return nil
		}
		a = a.with(i, model.Capacity{SKU: *sku})
		cu := sku.CU
		if s.isViewed(p) {
			cu = max(cu, fabric.FreeViewersCU)
		}
		free = free.with(i, model.Capacity{SKU: fabric.SKUOf(cu)})
	}
	if s.Viewers == 0 {
		return s.optionOf(a)
	}
	return cheaper(s.optionOf(a), s.optionOf(free))
}

// onSchedules gives each part a schedule of its own, if that saves enough of the fixed SKU's bill. The option
// that it returns, if any, knows the one without schedules as its plain form.
func (s *sizer) onSchedules(a arrangement, fixed fabric.SKU) *Option {
	plain := s.onFixedSKUs(a)
	if plain == nil {
		return nil
	}
	worthwhile := leastSaving * pricing.ReservedMonthlyCost(fixed, s.Price)
	best := make([]*Option, len(a.parts)) // for each part alone; nil where that is its fixed SKU
	var searches sync.WaitGroup
	for i, p := range a.parts {
		searches.Go(func() {
			alone := s.alone(p)
			sku := fabric.SKUOf(plain.Capacities[i].levels.First())
			if o := alone.onSchedule(sku); o != nil && o.Holds && o.Cost <= alone.fixedCost(sku)-worthwhile {
				best[i] = o
			}
		})
	}
	searches.Wait()
	if cmp.Or(best...) == nil {
		return plain
	}
	for i, own := range best {
		sized := model.Capacity{SKU: fabric.SKUOf(plain.Capacities[i].levels.First())}
		if own != nil {
			sized = own.service.Capacity
		}
		a = a.with(i, sized)
	}
	o := s.optionOf(a)
	for i, own := range best {
		if own != nil {
			o.Capacities[i].oneOff = own.OneOff
		}
	}
	o.plain = plain
	return cheaper(plain, o)
}

// fixedCost is a month of a SKU, reserved and with the licences that it needs.
func (t Terms) fixedCost(sku fabric.SKU) float64 {
	cost := pricing.ReservedMonthlyCost(sku, t.Price)
	if sku.CU < fabric.FreeViewersCU {
		cost += float64(t.Viewers) * pricing.ProLicence
	}
	return cost
}

// unlessNeedless returns the option, or its plain form if its schedules save little on one capacity.
func (o *Option) unlessNeedless(others []*Option) *Option {
	isAsGood := func(other *Option) bool {
		isSimpler := other != nil && (other.Kind == Scheduled || other.Kind == Overage)
		return isSimpler && o.Cost > (1-leastSaving)*other.Cost
	}
	if o != nil && o.plain != nil && slices.ContainsFunc(others, isAsGood) {
		return o.plain
	}
	return o
}

// sparkOnDemand bills Spark by use, and sizes the capacity for the rest.
func (s *sizer) sparkOnDemand(fixed fabric.SKU) *Option {
	if !slices.ContainsFunc(s.bookings, func(b capacity.Booking) bool { return b.Spark }) {
		return nil
	}
	service := serviceOn(fixed)
	service.Capacity.SparkOnDemand = true
	return s.onSchedules(s.arrange(service), fixed)
}
