package attack

import (
	"sync/atomic"
	"time"
)

// An alarm is a timer that is not late. Go's timers can be a millisecond late, so it sets one early
// and sleeps for the rest. It may also ring early, or for a time that has since been replaced, so
// whoever hears it must read the clock.
type alarm struct {
	rings chan struct{}
	timer *time.Timer
	at    atomic.Int64 // when to ring, as a time.Duration since began
	began time.Time
}

// timerSlack is how early the timer is set.
const timerSlack = 1200 * time.Microsecond

func newAlarm(began time.Time) *alarm {
	a := &alarm{rings: make(chan struct{}, 1), began: began}
	a.timer = time.AfterFunc(0, func() {
		left := time.Duration(a.at.Load()) - time.Since(a.began)
		preciseSleep(min(left, timerSlack))
		select {
		case a.rings <- struct{}{}:
		default: // a ring is waiting to be heard already
		}
	})
	return a
}

// set replaces the time at which the alarm rings.
func (a *alarm) set(at time.Duration) {
	a.at.Store(int64(at))
	a.timer.Reset(at - timerSlack - time.Since(a.began))
}
