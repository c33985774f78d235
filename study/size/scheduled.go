package size

import (
	"tensile/fabric"
	"tensile/model"
	"tensile/model/capacity"
	"tensile/study/size/schedule"
)

// onSchedule finds the cheapest resizes and pauses. With viewers, it also tries those that keep viewing free.
func (s *sizer) onSchedule(fixed fabric.SKU) *Option {
	if !s.canSchedule() {
		return nil
	}
	best := s.newScheduler(0, fixed.CU).cheapest()
	if s.Viewers > 0 {
		best = cheaper(s.newScheduler(fabric.FreeViewersCU, fixed.CU).cheapest(), best)
	}
	return best
}

// canSchedule reports whether the load recurs in whole days.
func (d *Workload) canSchedule() bool { return d.recurs && d.timepoints%capacity.Day == 0 }

// A scheduler searches for schedules over a range of SKUs.
type scheduler struct {
	*sizer
	problem schedule.Problem
	hours   int // of the load's period
}

// newScheduler goes one SKU past the fixed one, since a short burst of supply can pay off a debt.
func (s *sizer) newScheduler(leastCU, fixedCU int) *scheduler {
	p := schedule.Problem{
		Load:     s.whole,
		Scale:    1 + float64(s.Headroom),
		Midnight: s.midnight(),
		Margin:   s.margin(),
		Weight:   s.jointWeight,
	}
	for _, sku := range fabric.SKUs() {
		if leastCU <= sku.CU && sku.CU <= max(2*fixedCU, leastCU) {
			p.Levels = append(p.Levels, sku.CU)
		}
	}
	if !s.AlwaysOn {
		p.Runs = s.needs.runs
	}
	return &scheduler{sizer: s, problem: p, hours: s.timepoints / schedule.Hour}
}

// cheapest returns the best schedule that repeats, with any one-off peaks left out of it and met by hand.
func (s *scheduler) cheapest() *Option {
	always, levels := s.repeating(nil)
	if always == nil {
		return nil
	}
	oneOffs := s.oneOffs(s.baseCU(always, levels))
	if oneOffs == nil {
		return always
	}
	usual, levels := s.repeating(oneOffs)
	if usual == nil {
		return always
	}
	return cheaper(always, s.byHand(usual, levels, oneOffs))
}

// repeating returns the cheapest daily or weekly schedule. Hours that are ignored need not hold.
func (s *scheduler) repeating(ignored []bool) (*Option, schedule.Schedule) {
	const weeklyMustSave = 0.005 // over a daily one, which is easier to keep
	settle := func(hours int) (*Option, schedule.Schedule) {
		return s.settle(s.table(hours, ignored), s.leastByHour(hours, ignored))
	}
	daily, dailyLevels := settle(schedule.Daily)
	if s.hours%schedule.Weekly != 0 {
		return daily, dailyLevels
	}
	weekly, weeklyLevels := settle(schedule.Weekly)
	if weekly != nil && (daily == nil || weekly.Cost < (1-weeklyMustSave)*daily.Cost) {
		return weekly, weeklyLevels
	}
	return daily, dailyLevels
}

func (s *scheduler) table(hours int, ignored []bool) *schedule.Table {
	p := s.problem
	p.Hours = hours
	p.Ignored = ignored
	return schedule.NewTable(p)
}

// leastByHour is the CU that each hour of a cycle needs for the jobs that may run in it.
func (s *scheduler) leastByHour(hours int, ignored []bool) []int {
	least := make([]int, hours)
	for at, cu := range s.needs.least {
		if cu == 0 {
			continue
		}
		for _, shift := range schedule.Shifts(s.margin()) {
			if h := s.hourOf(at - shift); ignored == nil || !ignored[h] {
				least[h%hours] = max(least[h%hours], cu)
			}
		}
	}
	return least
}

// hourOf returns the hour of the period, from its midnight, in which a timepoint of the load lies.
func (s *scheduler) hourOf(at int) int {
	return capacity.Wrap(at-s.midnight(), s.timepoints) / schedule.Hour
}

// settle searches a table and replays the answer. Where that fails under a reading that the table does not
// know, the hour gets a larger SKU and the search runs again. A table that ignores hours is not held to that.
func (s *scheduler) settle(t *schedule.Table, least []int) (*Option, schedule.Schedule) {
	const mostRepairs = 20
	for range mostRepairs {
		levels := t.Cheapest(least)
		if levels == nil || levels.Levels().First() == 0 { // with all of its work ignored, it would never run
			break
		}
		o := s.mustAppraise(s.serviceOf(levels))
		if o.Holds || t.Ignored != nil {
			return o, levels
		}
		trouble := o.Capacities[0].trouble
		h := s.hourOf(trouble.at-trouble.shift) % len(levels)
		least[h] = levels[h] + 1
	}
	return nil, nil
}

func (s *scheduler) serviceOf(hourly schedule.Schedule) model.Service {
	levels, cycle := hourly.Levels(), len(hourly)*schedule.Hour
	service := serviceOn(fabric.SKUOf(levels.First()))
	if len(levels) > 1 {
		service.Capacity.Changes = levels.Changes(cycle)
		if levels[0].CU > 0 {
			service.Capacity.Changes = service.Capacity.Changes[1:] // the SKU says as much
		}
		if len(hourly) == schedule.Daily || len(hourly) == schedule.Weekly {
			service.Capacity.Every = capacity.Span(cycle)
		}
		if len(hourly) == schedule.Weekly && s.first > 0 {
			service.Capacity.Begins = model.WeekdayOf(s.clockAt(0))
		}
	}
	return service
}
