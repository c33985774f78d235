package trace_test

import (
	"testing"
	"time"

	"tensile/trace"
)

// An orderedSink counts the attempts and laps that come in their order.
type orderedSink struct {
	attempts uint64
	laps     time.Duration
	strays   int
}

func (s *orderedSink) Add(a *trace.Attempt) {
	if a.Seq != s.attempts {
		s.strays++
	}
	s.attempts++
}

func (s *orderedSink) AddLap(lap *trace.Lap) {
	if lap.Began != s.laps {
		s.strays++
	}
	s.laps++
}

func TestRelayPassesEverythingOnInOrder(t *testing.T) {
	for _, want := range []orderedSink{
		{},
		{attempts: 1},
		{attempts: 2048, laps: 1},
		{attempts: 30_001, laps: 100},
		{attempts: 100, laps: 30_001},
	} {
		var got orderedSink
		relay := trace.NewRelay(&got)
		var attempt trace.Attempt // reused, as the engine does
		var lap trace.Lap
		for attempt.Seq < want.attempts || lap.Began < want.laps {
			if attempt.Seq < want.attempts {
				relay.Add(&attempt)
				attempt.Seq++
			}
			if lap.Began < want.laps {
				relay.AddLap(&lap)
				lap.Began++
			}
		}
		relay.Close()
		if got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
