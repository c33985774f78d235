package analysis

import (
	"tensile/trace"
)

// Add takes an attempt. Attempts finish in another order than they were sent, and quotas are spent
// in the order of sending, so one that comes early waits for those before it.
func (c *Collector) Add(a *trace.Attempt) {
	const mostEarly = 1 << 20 // past this, the attempt that is waited for is taken as lost
	if a.Seq == c.nextSeq && c.early.Len() == 0 {
		c.nextSeq++
		c.count(a)
		return
	}
	if a.Seq >= c.nextSeq+mostEarly {
		c.drain()
		c.nextSeq = a.Seq
	}
	if a.Seq < c.nextSeq {
		c.count(a)
		return
	}
	if a.Seq == c.nextSeq && c.early.Len() > 0 {
		c.count(a)
		c.takeFirst() // its own gap
	} else {
		c.keep(a)
	}
	for c.early.Len() > 0 && *c.early.At(0) != nil {
		c.takeFirst()
	}
}

// keep puts a copy of an attempt in its place among the early ones.
func (c *Collector) keep(a *trace.Attempt) {
	if c.spare.Len() == 0 {
		c.spare.Push(new(trace.Attempt))
	}
	kept := c.spare.Pop()
	*kept = *a
	kept.HTTP = nil
	if a.Status == 0 && a.HTTP != nil {
		kept.HTTP = new(*a.HTTP)
	}
	place := int(a.Seq - c.nextSeq)
	for c.early.Len() <= place {
		c.early.Push(nil)
	}
	*c.early.At(place) = kept
}

// takeFirst counts the attempt at nextSeq, unless it is missing, and goes on to the next.
func (c *Collector) takeFirst() {
	if a := *c.early.At(0); a != nil {
		c.count(a)
		c.spare.Push(a)
	}
	c.early.Drop()
	c.nextSeq++
}

func (c *Collector) drain() {
	for c.early.Len() > 0 {
		c.takeFirst()
	}
}
