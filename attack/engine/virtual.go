package engine

import (
	"context"
	"errors"
	"time"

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

// A Tick is called now and then while a driver runs. An error from it stops the run.
type Tick func() error

// MaxAttempts bounds a run whose retries or polls would go on and on.
const MaxAttempts = 1_000_000_000

// ErrTooLong ends a run that passes the limits of virtual time.
var ErrTooLong = errors.New("the run passed the limit of 366 days or 1,000,000,000 attempts")

// Virtual plays the engine to its end in virtual time. Nothing sleeps, so the result is exact. The
// error says why the run stopped early, if it did.
func Virtual(ctx context.Context, e *Engine, answerer Answerer, tick Tick) error {
	const attemptsPerTick = 512
	var inFlight agenda.TimerQueue[*Call]
	var stopped error
	stop := func(err error) {
		if err != nil {
			stopped = err
			e.Halt()
		}
	}
	for now := time.Duration(0); ; {
		for c := e.Next(now); c != nil; c = e.Next(now) {
			if err := answerer.Answer(now, c); err != nil {
				stop(err)
				break
			}
			if timeout := c.Timeout(); c.Answer.Latency > timeout {
				c.Answer = model.Answer{Latency: timeout}
			}
			inFlight.Add(now+c.Answer.Latency, c)
			if e.sent%attemptsPerTick == 0 {
				stop(e.Check(ctx, tick))
			}
		}
		wake := e.Wake()
		switch at, ok := inFlight.First(); {
		case ok && at <= wake:
			var c *Call
			now, c = inFlight.Take()
			e.Reply(now, c)
		case e.Done():
			return stopped
		case wake > input.Longest:
			stop(ErrTooLong)
		default:
			now = wake
		}
	}
}

// Check returns why a driver must stop the run, if it must. Drivers call it now and then.
func (e *Engine) Check(ctx context.Context, tick Tick) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case e.sent >= MaxAttempts || e.clock > input.Longest:
		return ErrTooLong
	case tick != nil:
		return tick()
	}
	return nil
}

// A Prediction answers calls from the model, with no URL, JSON or allocation.
type Prediction struct {
	model    *model.Model
	accounts []*quota.Account // by sender
}

// NewPrediction returns the answerer for a program's calls.
func NewPrediction(program *plans.Program, m *model.Model) *Prediction {
	p, accounts := &Prediction{model: m}, m.Accounts()
	for _, process := range program.Processes {
		p.accounts = append(p.accounts, accounts.Of(process.Who))
	}
	return p
}

// Answer asks the model.
func (p *Prediction) Answer(now time.Duration, c *Call) error {
	p.model.Answer(now, p.accounts[c.Attempt.Sender.Index], &c.Call, &c.Answer)
	return nil
}
