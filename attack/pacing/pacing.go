// Package pacing says when a process may send its next request. It has no clock: the caller gives
// the time, which counts from the start of the run.
package pacing

import (
	"time"

	"tensile/internal/input"
)

// A Pacer hands out slots, the times at which one process may send. It lets a burst of requests go
// in each period. A period begins with its first request, so slots that go unused are not saved up.
//
// The zero Pacer holds nothing back.
type Pacer struct {
	burst  int
	period time.Duration

	opened time.Duration // when the latest period began; it may lie ahead, if slots are booked
	left   int           // slots of that period that have not been taken
}

// Burst returns a pacer that lets size requests go at once in each period.
func Burst(size int, period time.Duration) Pacer {
	// A used-up period that ends as the run starts lets the first request go at once.
	return Pacer{burst: size, period: period, opened: -period}
}

// Even returns a pacer that keeps requests at least an interval apart.
func Even(interval time.Duration) Pacer { return Burst(1, interval) }

// Peek returns the first free slot from the time now, and does not take it.
func (p *Pacer) Peek(now time.Duration) time.Duration {
	if p.left > 0 {
		return max(now, p.opened)
	}
	return min(max(now, p.opened+p.period), input.Forever)
}

// Take uses up the slot that Peek has just returned.
func (p *Pacer) Take(slot time.Duration) {
	if p.burst == 0 {
		return
	}
	if slot >= p.opened+p.period {
		p.opened = slot
		p.left = p.burst
	}
	p.left--
}
