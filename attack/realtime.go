package attack

import (
	"context"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"tensile/attack/engine"
)

// RealTime runs the engine on the wall clock, with calls in flight side by side. began is when the run
// started. The error says why the run stopped early, if it did. tick may be nil.
//
// The engine, the guard and the sink are called only from the caller's goroutine. Every request that
// was sent has reached the sink by the time RealTime returns.
func RealTime(ctx context.Context, e *engine.Engine, wire *Wire, began time.Time, tick engine.Tick) error {
	const (
		tickEvery = 200 * time.Millisecond
		unset     = -1
	)
	d := realTime{engine: e, wire: wire, began: began}
	alarm := newAlarm(began)
	defer alarm.timer.Stop()
	ticker := time.NewTicker(tickEvery)
	defer ticker.Stop()

	interrupt := ctx.Done()
	var alarmAt time.Duration // a new alarm is set for the start
	for {
		d.sendDue()
		if e.Done() && wire.inFlight == 0 {
			return d.stopped
		}
		if wake := e.Wake(); wake != alarmAt {
			alarmAt = wake
			alarm.set(wake)
		}
		select {
		case result := <-wire.results:
			d.receive(result)
		case <-alarm.rings:
			alarmAt = unset
		case <-ticker.C:
			d.stopIf(e.Check(ctx, tick))
		case <-interrupt:
			interrupt = nil // a closed channel would be chosen again and again
			d.stopIf(context.Cause(ctx))
		}
	}
}

// realTime is the state of the real-time driver.
type realTime struct {
	engine  *engine.Engine
	wire    *Wire
	began   time.Time
	stopped error // the first reason to stop
}

// stopIf halts the engine and cancels what is in flight, unless err is nil.
func (d *realTime) stopIf(err error) {
	if err == nil {
		return
	}
	if d.stopped == nil {
		d.stopped = err
		if d.wire.Stopping != nil {
			d.wire.Stopping()
		}
	}
	d.engine.HaltAt(time.Since(d.began))
	d.wire.abort()
}

func (d *realTime) sendDue() {
	now := time.Since(d.began)
	for c := d.engine.Next(now); c != nil; c = d.engine.Next(now) {
		d.stopIf(d.wire.send(c, wallClock))
	}
}

// receive gives the engine a response, with the times that vegeta measured and not the driver's own.
func (d *realTime) receive(result *vegeta.Result) {
	c, err := d.wire.receive(result)
	c.Attempt.Sent = result.Timestamp.Sub(d.began)
	c.Answer.Latency = result.Latency
	d.engine.Reply(c.Attempt.Sent+result.Latency, c)
	d.stopIf(err)
}
