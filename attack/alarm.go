package attack

import (
	"sync/atomic"
	"time"
)

// An alarm rings on time. Go's timers can be a millisecond late, so it sets one early and naps for
// the rest. It may also ring for a time that it has since been set away from.
type alarm struct {
	rings chan struct{}
	timer *time.Timer
	at    atomic.Int64 // since began
	began time.Time
}

const timerSlack = 1200 * time.Microsecond

func newAlarm(began time.Time) *alarm {
	a := &alarm{rings: make(chan struct{}, 1), began: began}
	a.timer = time.AfterFunc(0, func() {
		preciseSleep(min(time.Duration(a.at.Load())-time.Since(a.began), timerSlack))
		select {
		case a.rings <- struct{}{}:
		default:
		}
	})
	return a
}

func (a *alarm) set(at time.Duration) {
	a.at.Store(int64(at))
	a.timer.Reset(at - timerSlack - time.Since(a.began))
}
