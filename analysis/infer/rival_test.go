package infer_test

import (
	"encoding/json"
	"strconv"
	"testing"
	"time"

	"tensile/analysis/infer"
	"tensile/fabric"
	"tensile/internal/testkit"
)

func TestRivalIsSavedAsTextAndReadBack(t *testing.T) {
	perTenant := func(calls int, per time.Duration) infer.Rival {
		return infer.Rival{Rate: fabric.Rate{Calls: calls, Per: per}, Scope: infer.Tenant}
	}
	for text, rival := range map[string]infer.Rival{
		"platform":                      {Name: "platform"},
		"1 a second for each tenant":    perTenant(1, time.Second),
		"10 a minute for each tenant":   perTenant(10, time.Minute),
		"1,200 an hour for each tenant": perTenant(1200, time.Hour),
		"8 a day for each tenant":       perTenant(8, 24*time.Hour),
		"5 in 45s for each tenant":      perTenant(5, 45*time.Second),
		"5 in 1m 05s for each tenant":   perTenant(5, 65*time.Second),
		"5 in 2d 03h for each tenant":   perTenant(5, 51*time.Hour),
	} {
		saved, err := json.Marshal(rival)
		testkit.Check(t, err)
		if string(saved) != strconv.Quote(text) {
			t.Errorf("%#v is saved as %s, want %q", rival, saved, text)
		}
		var read infer.Rival
		testkit.Check(t, json.Unmarshal(saved, &read))
		if read != rival {
			t.Errorf("%s is read as %#v, want %#v", saved, read, rival)
		}
	}
}
