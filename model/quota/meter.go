// Package quota counts calls against Fabric's request limits: fixed windows and concurrency.
// It has no clock; every method is told the time since the run began.
package quota

import (
	"time"

	"tensile/fabric"
	"tensile/internal/agenda"
)

// A Rule is a limit together with what it limits and how its windows lie.
type Rule struct {
	Name string // of a bucket or an operation
	fabric.Limit
	Clock bool          // windows run back to back, instead of opening at a call
	Ago   time.Duration // how long a window has been open when the run begins
	Spent int           // of that window, by calls from before the run
}

// A Meter counts what one identity, tenant or resource has used of one rule.
type Meter struct {
	Rule
	Owner string

	used    int
	ends    time.Duration
	holding agenda.TimerQueue[struct{}] // when each call under way ends
}

// NewMeter returns a meter as it stands when the run begins.
func NewMeter(rule Rule, owner string) *Meter {
	m := &Meter{Rule: rule, Owner: owner, used: rule.Spent}
	if rule.Clock || rule.Ago > 0 || rule.Spent > 0 {
		m.ends = rule.Per - rule.Ago
	}
	return m
}

// Full reports whether the meter would refuse a call. Asking changes nothing: recorded traffic
// shows the same deadline on every retry.
func (m *Meter) Full(now time.Duration) bool {
	if m.Kind == fabric.Windowed {
		return m.used >= m.Calls && now < m.ends
	}
	m.holding.DropUntil(now)
	return m.used+m.holding.Len() >= m.Calls
}

// Open starts a new window if the last one has ended.
func (m *Meter) Open(now time.Duration) {
	if now < m.ends || m.Kind != fabric.Windowed {
		return
	}
	if m.Clock {
		now -= (now - m.ends) % m.Per
	}
	m.used = 0
	m.ends = now + m.Per
}

// Spend counts a call that is under way until the given time.
func (m *Meter) Spend(now, until time.Duration) {
	if m.Kind == fabric.Windowed {
		m.Open(now)
		m.used++
	} else {
		m.holding.Add(until, struct{}{})
	}
}

// Hold takes up, or with a negative n gives back, places of a concurrency limit for no set time.
func (m *Meter) Hold(n int) { m.used = max(m.used+n, 0) }

// Window returns the calls counted in the latest window and the time at which it ends.
func (m *Meter) Window() (used int, ends time.Duration) { return m.used, m.ends }

// A Stack is the limits of one bucket or one endpoint, all of which must allow a call.
type Stack []*Meter

// Refuser returns the full meter that reopens last, or nil if there is room.
func (s Stack) Refuser(now time.Duration) *Meter {
	var refuser *Meter
	for _, m := range s {
		if m.Full(now) && (refuser == nil || m.ends > refuser.ends) {
			refuser = m
		}
	}
	return refuser
}

// hasRoom is a quick test that no meter can be full, whatever the time. Most calls need no other.
func (s Stack) hasRoom() bool {
	for _, m := range s {
		if m.used >= m.Calls || m.holding.Len() > 0 {
			return false
		}
	}
	return true
}

// Spend counts a call on every meter.
func (s Stack) Spend(now, until time.Duration) {
	for _, m := range s {
		m.Spend(now, until)
	}
}
