package plans

import (
	"math"
	"testing"

	"tensile/internal/testkit"
	"tensile/model"
)

// scaleAndSave returns the first flow of a scaled plan, as it is read from its saved text.
func scaleAndSave(t *testing.T, text string, factor float64) (script *Script, isRounded bool) {
	t.Helper()
	plan, rounded := parse(t, text).Scaled(factor)
	program, err := parse(t, string(plan.YAML())).Compile()
	testkit.Check(t, err)
	return program.Processes[0].Script, len(rounded) > 0
}

func TestScaleMultipliesAnyRate(t *testing.T) {
	for _, shape := range []string{"arrivals: 1/s", "arrivals: {rate: 0/s, to: 120/min}", "every: 1s"} {
		for _, factor := range []float64{0.001, 3, 1000, 1234.5, 5000, 1e6} {
			script, _ := scaleAndSave(t, "flows: [{"+shape+", for: 10s, steps: [{call: list-items}]}]", factor)
			if got, want := script.Arrivals.mean(), 10*factor; math.Abs(got/want-1) > 0.001 {
				t.Errorf("%s at %v: got %v arrivals, want %v", shape, factor, got, want)
			}
		}
	}
}

func TestScaleKeepsRowsWholeAndSaysWhenThatIsFarOff(t *testing.T) {
	type rows = model.Distribution[int]
	for _, c := range []struct {
		returns   string
		factor    float64
		want      rows
		isRounded bool
	}{
		{"50", 0.1, rows{Fixed: 5}, false},
		{"2", 0.1, rows{Fixed: 1}, true},
		{"0", 10, rows{}, false},
		{"1000000", 1000, rows{Fixed: 1e9}, false},
		{"{min: 0, max: 4}", 0.1, rows{Max: 1}, true},
		{"{median: 3, p95: 30}", 0.1, rows{Median: 1, P95: 3}, true},
		{"{median: 14, p95: 14000}", 0.1, rows{Median: 1, P95: 1000}, true},
	} {
		script, isRounded := scaleAndSave(t, withStep("{call: list-items, returns: "+c.returns+"}"), c.factor)
		if got := *script.Actions[0].Assumed.Returns; got != c.want || isRounded != c.isRounded {
			t.Errorf("%+v: got %+v, rounded %v", c, got, isRounded)
		}
	}
}

func TestScaleMultipliesTheRowsThatTheServiceAssumes(t *testing.T) {
	const service = "service: {operations: {list-workspaces: {returns: 40}}}\n"
	script, _ := scaleAndSave(t, service+withStep("{call: list-workspaces, each: [{call: list-items}]}"), 3)
	if got := script.Actions[0].Assumed.Returns.Fixed; got != 120 {
		t.Errorf("got %d rows, want 120", got)
	}
}
