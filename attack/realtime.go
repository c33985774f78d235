package attack

import (
	"cmp"
	"context"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"tensile/attack/engine"
)

// RealTime plays the engine on the wall clock, which read began when the run started, with calls
// in flight side by side. The error says why the run stopped early, if it did.
func RealTime(ctx context.Context, e *engine.Engine, wire *Wire, began time.Time, tick engine.Tick) error {
	const tickEvery = 200 * time.Millisecond
	d := realTime{engine: e, wire: wire, began: began}
	alarm, ticker := newAlarm(began), time.NewTicker(tickEvery)
	defer alarm.timer.Stop()
	defer ticker.Stop()
	interrupt := ctx.Done()
	for set := time.Duration(0); ; {
		d.sendDue()
		if e.Done() && wire.inFlight == 0 {
			return d.stopped
		}
		if wake := e.Wake(); wake != set {
			set = wake
			alarm.set(wake)
		}
		select {
		case result := <-wire.results:
			d.receive(result)
		case <-alarm.rings:
			set = -1
		case <-ticker.C:
			d.stop(e.Check(ctx, tick))
		case <-interrupt:
			interrupt = nil
			d.stop(context.Cause(ctx))
		}
	}
}

type realTime struct {
	engine  *engine.Engine
	wire    *Wire
	began   time.Time
	stopped error
}

func (d *realTime) stop(err error) {
	if err != nil {
		if d.stopped == nil && d.wire.Stopping != nil {
			d.wire.Stopping()
		}
		d.stopped = cmp.Or(d.stopped, err)
		d.engine.HaltAt(time.Since(d.began))
		d.wire.abort()
	}
}

func (d *realTime) sendDue() {
	now := time.Since(d.began)
	for c := d.engine.Next(now); c != nil; c = d.engine.Next(now) {
		d.stop(d.wire.send(c, wallClock))
	}
}

func (d *realTime) receive(result *vegeta.Result) {
	c, err := d.wire.receive(result)
	c.Attempt.Sent, c.Answer.Latency = result.Timestamp.Sub(d.began), result.Latency
	d.engine.Reply(c.Attempt.Sent+result.Latency, c)
	d.stop(err)
}
