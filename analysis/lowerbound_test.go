package analysis

import (
	"testing"
	"time"

	"tensile/internal/testkit"
	"tensile/plans"
	"tensile/trace"
)

func TestALoopThatIsCutShortHasTheRestOfItsTimeToDo(t *testing.T) {
	const text = "flows: [{start: 10m, for: 1h, steps: [{call: list-items, latency: 1s}, {wait: 59s}]}]"
	plan, err := plans.Source{File: "plan.yaml", Text: []byte(text)}.Parse(plans.Options{})
	testkit.Check(t, err)
	program, err := plan.Compile()
	testkit.Check(t, err)
	bound := NewLowerBound(program, 1)
	for _, c := range []struct {
		ended int
		end   trace.Copy
		want  int
	}{
		{15, trace.Copy{Finished: 25 * time.Minute, CutShort: trace.OnFailure}, 60},
		{1, trace.Copy{Finished: 10*time.Minute + time.Second, CutShort: trace.OnFailure}, 60},
		{0, trace.Copy{Finished: time.Minute, CutShort: trace.WithTheRun}, 60},
		{40, trace.Copy{Finished: 80 * time.Minute, CutShort: trace.OnTimeout}, 40},
		{50, trace.Copy{Finished: 70 * time.Minute}, 50},
	} {
		if got := bound.work(0, c.ended, c.end); got != c.want {
			t.Errorf("%+v: got %d logical calls", c, got)
		}
	}
}
