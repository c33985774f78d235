package explain_test

import (
	"fmt"
	"testing"

	"tensile/internal/testkit"
	"tensile/study"
	"tensile/study/explain"
)

func TestAProbeIsRefusedOnlyAFewTimes(t *testing.T) {
	for _, c := range []struct{ limit, mostRefused int }{
		{30, 7},
		{170, 7},
		{480, 7},
		{500, 3}, // as the model assumes
	} {
		var options explain.ProbeOptions
		actual := fmt.Sprintf("service: {latency: 200ms, limits: {platform: %d/min}}", c.limit)
		options.Actual = testkit.File(t, "actual.yaml", actual)
		result, err := explain.Probe(t.Context(), "list-folders", study.Setup{Out: t.TempDir()}, options)
		testkit.Check(t, err)
		calls := result.Summary.(*explain.Summary).Calls
		if calls.Accepted != 2*c.limit || calls.Refused > c.mostRefused {
			t.Errorf("%+v: got %+v", c, calls)
		}
	}
}
