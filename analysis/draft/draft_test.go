package draft

import (
	"slices"
	"testing"
	"time"

	"tensile/fabric"
	"tensile/model"
	"tensile/plans"
)

func TestLoopLongerThanTheLookaheadStaysOneLoop(t *testing.T) {
	const repeats = 2*lookahead + 1
	names := slices.Repeat([]string{"get-workspace", "list-folders", "get-item"}, repeats)
	var tasks []*task
	for i, name := range append(names, "get-workspace") {
		at := time.Duration(i) * time.Second
		tasks = append(tasks, &task{op: fabric.Builtin().Named(name), start: at, end: at})
	}
	got := steps(tasks)
	if len(got) != 2 || got[0].Times.Least() != repeats || len(got[0].Steps) != 3 {
		t.Errorf("got\n%s", (&plans.Plan{Flows: []plans.Flow{{Steps: got}}}).YAML())
	}
}

func TestMiniatureCutsInnerRepeatsWhereTheOuterAreTooFew(t *testing.T) {
	inner := []plans.Step{{Times: model.Fixed(1000)}, {Wait: model.Fixed(100 * time.Second)}}
	whole := Flow{Steps: []plans.Step{{Times: model.Fixed(2), Steps: inner}}, Calls: 2000}
	small := whole.Miniature(0.1)
	loop := small.Steps[0]
	if loop.Times.Least() != 1 || loop.Steps[0].Times.Least() != small.Calls || small.Calls != 200 {
		t.Errorf("got %d times %d for %d calls", loop.Times.Least(), loop.Steps[0].Times.Least(), small.Calls)
	}
	if wait := loop.Steps[1].Wait.Least(); wait != 20*time.Second {
		t.Errorf("the pause is %v", wait)
	}
	if times := whole.Steps[0].Steps[0].Times.Least(); times != 1000 {
		t.Errorf("the whole flow now has %d repeats", times)
	}
}
