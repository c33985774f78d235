package recording

import (
	"testing"
	"time"

	"tensile/fabric"
)

func TestRefusalsWithRoundedTimesShowNoWindow(t *testing.T) {
	for unit, want := range map[time.Duration]bool{time.Minute: true, 864 * time.Millisecond: true, time.Second: false} {
		var calls []Call
		for i := range 30 {
			calls = append(calls, Call{Sent: time.Duration(i) * unit, Status: 429, Throttle: fabric.Quota})
		}
		if got := lacksSeconds(calls); got != want {
			t.Errorf("times in steps of %v: got %v", unit, got)
		}
	}
}
