package analysis

import (
	"cmp"
	"maps"
	"slices"

	"tensile/trace"
)

// Close returns the figures. The outcome may lack copies, and survey may be zero, where the run did
// not come from a plan or did not live to see its end.
func (c *Collector) Close(outcome trace.Outcome, survey LowerBound) *Metrics {
	c.drain()
	f := &Metrics{
		Floor:         survey.Floor,
		FloorLimit:    survey.FloorLimit,
		RefusedByCode: c.refusedByCode,
		ErrorsByCause: c.errorsByCause,
		FailedByCause: c.failedByCause,
		Lost:          Seconds(c.replay.lost.total),
		LongestQueue:  Seconds(c.longestQueue),
		Lag:           c.lag.Quantiles(),
		Checks:        c.checks.close(),
		Agreement:     c.replay.agreement,
		Traffic:       &c.traffic,
		Copies:        []Copy{},
		hasCapacity:   c.hasCapacity,
	}
	if c.delays != nil {
		f.DelayEvidence = new(c.delays.DelayEvidence)
	}
	if outcome.Stopped != nil {
		f.Stopped = outcome.Stopped.Error()
	}
	var flows, identities, operations parts
	allWork := 0
	for _, s := range c.senders {
		if s == nil {
			continue
		}
		own := s.total(&operations)
		var end trace.Copy
		if s.Index < len(outcome.Copies) {
			end = outcome.Copies[s.Index]
		}
		own.Finish = max(own.Finish, Seconds(end.Finished))
		own.Calls.Failed += end.Abandoned
		flows.add(s.Flow, &own).Background = s.Background
		identities.add(s.Who.Name, &own)
		if !s.Background {
			planned := survey.planned(s.Index, &own, end)
			work := survey.work(s.Index, planned, end)
			f.Planned += planned
			allWork += work
			f.addCopy(s, &own, end, work)
		}
	}
	f.Flows = flows.list
	f.Identities = identities.list
	f.Operations = operations.list
	slices.SortStableFunc(f.Operations, func(a, b Part) int { return cmp.Compare(b.Calls.Sent, a.Calls.Sent) })
	c.responses.close(f)
	f.CompletedPercent = completed(f.Succeeded, allWork, f.CutShort())
	f.Limits, c.traffic.Quotas = c.replay.close()
	if len(f.Limits) > 0 && f.Limits[0].Refused > 0 {
		f.BindingLimit = &f.Limits[0].Name
	}
	Align(f.Traffic)
	return f
}

// total adds up a sender's cells, and adds each to its operation.
func (s *senderCells) total(operations *parts) Part {
	var own Part
	for _, cell := range s.cells {
		operations.add(cell.op.Name, &Part{Tally: cell.tally, Finish: Seconds(cell.finish)})
		own.add(&cell.tally)
		own.Finish = max(own.Finish, Seconds(cell.finish))
	}
	return own
}

func (f *Metrics) addCopy(sender *senderCells, own *Part, end trace.Copy, work int) {
	f.add(&own.Tally)
	f.Finish = max(f.Finish, own.Finish)
	f.Stopped = cmp.Or(f.Stopped, end.CutShort.String())
	if end.Abandoned > 0 {
		f.FailedByCause[trace.OutOfTime.String()] += end.Abandoned
	}
	f.Copies = append(f.Copies, Copy{
		Flow:             sender.Flow,
		Copy:             sender.Copy,
		Identity:         sender.Who.Name,
		Finish:           own.Finish,
		CompletedPercent: completed(own.Succeeded, work, end.CutShort != trace.NotHalted),
		Stopped:          end.CutShort,
		Calls:            own.Calls,
		Began:            Seconds(sender.began),
		LastRefused:      Seconds(sender.lastRefused),
		LastPoll:         sender.lastPoll,
		LongestWait:      sender.longestWait(),
		FirstFailure:     sender.failure,
	})
}

func completed(succeeded, planned int, cutShort bool) float64 {
	const nearlyAll = 99.999
	switch {
	case planned == 0 && !cutShort:
		return 100
	case succeeded < planned:
		return min(Percent(succeeded, planned), nearlyAll)
	}
	return Percent(succeeded, planned)
}

// parts adds up parts by name, in the order in which the names first come.
type parts struct {
	list  []Part
	index map[string]int
}

func (p *parts) add(name string, part *Part) *Part {
	i, known := p.index[name]
	if !known {
		if p.index == nil {
			p.index = map[string]int{}
		}
		i = len(p.list)
		p.index[name] = len(p.list)
		p.list = append(p.list, Part{Name: name})
	}
	p.list[i].add(&part.Tally)
	p.list[i].Finish = max(p.list[i].Finish, part.Finish)
	return &p.list[i]
}

// Commonest lists the keys of counts, the largest count first.
func Commonest(counts map[string]int) []string {
	return slices.SortedFunc(maps.Keys(counts),
		func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
}
