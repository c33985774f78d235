package engine

import (
	"context"
	"time"

	"tensile/fabric"
	"tensile/internal/agenda"
	"tensile/internal/input"
	"tensile/model"
	"tensile/model/quota"
	"tensile/plans"
)

// An Answerer fills in the answer to a call that is sent at the time now, its latency included.
type Answerer interface {
	Answer(now time.Duration, c *Call) error
}

// Virtual runs the engine to its end in virtual time. Nothing sleeps, so the result is exact. The
// error says why the run stopped early, if it did. tick may be nil.
func Virtual(ctx context.Context, e *Engine, answerer Answerer, tick Tick) error {
	d := &virtual{engine: e, answerer: answerer, check: func() error { return e.Check(ctx, tick) }}
	return d.drive()
}

// virtual is the state of the virtual driver.
type virtual struct {
	engine   *Engine
	answerer Answerer
	check    func() error
	now      time.Duration
	inFlight agenda.TimerQueue[*Call] // by the time of the response
	stopped  error
}

func (d *virtual) drive() error {
	for {
		d.sendDue()

		// Move on to the next event. A response comes before a timer that is due at the same time.
		wake := d.engine.Wake()
		switch {
		case d.inFlight.HasDue(wake):
			at, c := d.inFlight.Take()
			d.now = at
			d.engine.Reply(at, c)
		case d.engine.Done():
			return d.stopped
		case wake > input.Longest:
			d.stopIf(ErrTooLong)
		default:
			d.now = wake
		}
	}
}

// sendDue sends all that is due. Each answer is known at once, but is kept until its latency has passed.
func (d *virtual) sendDue() {
	const attemptsPerTick = 512
	for d.engine.hasDue(d.now) {
		c := d.engine.Next(d.now)
		if c == nil {
			return
		}
		if err := d.answerer.Answer(d.now, c); err != nil {
			d.stopIf(err)
			return
		}
		if timeout := c.Timeout(); c.Answer.Latency > timeout {
			c.Answer = model.Answer{Latency: timeout} // to the client, no response came
		}
		d.inFlight.Add(d.now+c.Answer.Latency, c)
		if d.engine.sent%attemptsPerTick == 0 {
			d.stopIf(d.check())
		}
	}
}

// stopIf halts the engine, unless err is nil.
func (d *virtual) stopIf(err error) {
	if err != nil {
		d.stopped = err
		d.engine.Halt()
	}
}

// A Prediction answers calls from the model, with no URL, JSON or allocation.
type Prediction struct {
	model    *model.Model
	accounts []*quota.Account // by sender
}

// NewPrediction returns the answerer for a program's calls.
func NewPrediction(program *plans.Program, m *model.Model) *Prediction {
	p := &Prediction{model: m}
	accounts := m.Accounts()
	for _, process := range program.Processes {
		p.accounts = append(p.accounts, accounts.Of(process.Who))
	}
	return p
}

// Answer asks the model.
func (p *Prediction) Answer(now time.Duration, c *Call) error {
	if c.Op.Session.IsWithin() {
		c.findSession()
	}
	p.model.Answer(now, p.accounts[c.Attempt.Sender.Index], &c.Call, &c.Answer)
	if c.Action.Op.Session == fabric.OpensSession {
		c.nameSession()
	}
	return nil
}
