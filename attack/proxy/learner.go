package proxy

import (
	"time"

	"tensile/attack/pacing"
	"tensile/fabric"
	"tensile/internal/agenda"
	"tensile/model/quota"
)

const (
	// maxHistory is how many sends a learner keeps, and so the largest limit that it can learn.
	maxHistory = 10_000
	// trustedWindows is how long a learned limit holds. Other traffic may have made it look smaller than it is.
	trustedWindows = 10
	// rounding is how much later than its Retry-After a window may end, since Fabric rounds that down.
	rounding = time.Second
)

// usualWindows are the lengths that Fabric's windows have, shortest first.
var usualWindows = []time.Duration{time.Minute, time.Hour, 24 * time.Hour}

// A send is one attempt in a learner's history.
type send struct {
	at        time.Duration
	isRefused bool
}

// A learner finds the limit behind the refusals of one identity's calls to one operation.
type learner struct {
	history agenda.Queue[*send]

	isBlocked    bool
	blockedUntil time.Duration
	windowEnds   time.Duration // at the earliest, by the refusal that began the block
	reopened     time.Duration // when the block before that ended

	shown   fabric.Rate   // by the latest window that refused
	limit   *pacing.Limit // nil unless one has been learned
	expires time.Duration
}

// learners are those of one identity, by the name of the operation's limit.
type learners map[string]*learner

func (all learners) of(op *fabric.Operation) *learner {
	name := op.LimitName()
	if all[name] == nil {
		all[name] = new(learner)
	}
	return all[name]
}

// yield puts off a call that would go between the reopening of a window and the end of its block. The limit
// may be a shared one, which the call would then use up ahead of older ones.
func (all learners) yield(at time.Duration) time.Duration {
	until := at
	for _, l := range all {
		if l.isBlocked && at >= l.blockedUntil-2*rounding {
			until = max(until, l.blockedUntil)
		}
	}
	return until
}

// doubt forgets what has been learned of all operations but the one that has just been refused. They may
// share its limit, and a call that is held for its own part of that would lose its turn.
func (all learners) doubt(refused *learner) {
	for _, l := range all {
		if l != refused {
			l.shown = fabric.Rate{}
			l.limit = nil
		}
	}
}

// take counts an attempt that goes now.
func (l *learner) take(now time.Duration) *send {
	if l.limit != nil {
		l.limit.Take(now)
	}
	if l.history.Len() == maxHistory {
		l.history.Drop()
	}
	s := &send{at: now}
	l.history.Push(s)
	return s
}

// block holds all calls for the wait that the refusal of s has asked for.
func (l *learner) block(now time.Duration, s *send, wait time.Duration) {
	if !l.isBlocked {
		l.isBlocked = true
		l.windowEnds = s.at + wait
	}
	l.blockedUntil = max(l.blockedUntil, now+wait+rounding)
}

// opens returns the first time from now at which a call may go. A learned limit is a guess, so it is dropped
// sooner than hold a call past its deadline.
func (l *learner) opens(now, deadline time.Duration) time.Duration {
	if l.limit != nil && (now >= l.expires || l.limit.Opens(now) > max(now, deadline)) {
		l.limit = nil
	}
	if l.limit != nil {
		now = l.limit.Opens(now)
	}
	return max(now, l.blockedUntil)
}

// learn ends a block that has run out, and adopts the limit that it showed, if any. That cannot be done at
// the first refusal, when the calls in flight may yet be accepted or refused.
//
// Other operations or other traffic may have spent most of a window, so a limit takes two in a row that agree.
func (l *learner) learn(now time.Duration, share float64) (rate fabric.Rate, isLearned bool) {
	if !l.isBlocked || now < l.blockedUntil {
		return rate, false
	}
	rate = l.estimate()
	l.isBlocked = false
	l.reopened = l.blockedUntil
	isConfirmed := rate.Calls > 0 && rate.Calls == l.shown.Calls
	l.shown = rate
	if !isConfirmed {
		return rate, false
	}
	l.limit = pacing.NewLimit(quota.Rule{Rate: rate}, share)
	l.expires = now + trustedWindows*rate.Per
	return rate, true
}

// estimate returns the calls that the refusing window accepted, and its length. A window opens with its
// first call, so it has a usual length if a call went that long before its end. Otherwise it is taken to
// have opened with the earliest recent call.
func (l *learner) estimate() fabric.Rate {
	for _, window := range usualWindows {
		opened := l.windowEnds - window
		margin := pacing.Margin(window)
		calls, first := l.acceptedSince(opened - margin)
		if calls > 0 && first <= opened+rounding+margin {
			return fabric.Rate{Calls: calls, Per: window}
		}
	}
	for _, window := range usualWindows {
		calls, first := l.acceptedSince(max(l.windowEnds-window, l.reopened))
		if calls > 0 {
			return fabric.Rate{Calls: calls, Per: max(wholeSeconds(l.windowEnds-first), time.Second)}
		}
	}
	return fabric.Rate{}
}

// acceptedSince counts the sends from a time on that were not refused, and returns when the first went.
func (l *learner) acceptedSince(from time.Duration) (calls int, first time.Duration) {
	for i := l.history.Len() - 1; i >= 0; i-- {
		s := *l.history.At(i)
		if s.at < from {
			break
		}
		if !s.isRefused {
			calls++
			first = s.at
		}
	}
	return calls, first
}

// wholeSeconds rounds up.
func wholeSeconds(d time.Duration) time.Duration {
	return (d + time.Second - 1).Truncate(time.Second)
}
