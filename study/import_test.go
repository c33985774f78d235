package study_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tensile/internal/testkit"
	"tensile/study"
	"tensile/study/explain"
	"tensile/study/tune"
)

func wantParts(t *testing.T, text []byte, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(string(text), part) {
			t.Errorf("no %q in\n%s", part, text)
		}
	}
}

func TestLogsOfRealClientsAreImportedCloseToTheTruth(t *testing.T) {
	for name, truth := range map[string]study.Outcome{
		"cicd-8w-30nb.log.gz":         {Refused: 28, Finish: 210 * time.Second},
		"cicd-8w-30nb.console.txt.gz": {Refused: 28, Finish: 210 * time.Second},
		"cicd-8w-30nb.trace.json.gz":  {Refused: 28, Finish: 210 * time.Second},
		"cicd-8w-giveup.log.gz":       {Refused: 35, Finish: 331 * time.Second},
		"fab-ls-hidden.log.gz":        {Refused: 3, Finish: 190 * time.Second},
		"fab-mkdir-post429.log.gz":    {Refused: 3, Finish: 209 * time.Second},
		"fab-no-retry-after.log.gz":   {Refused: 4, Finish: 39 * time.Second},
		"terraform-24nb.log.gz":       {Refused: 13, Finish: 218 * time.Second},
		"terraform-24nb.json.gz":      {Refused: 13, Finish: 218 * time.Second},
	} {
		i := imported(t, testkit.Shared(t, "recordings/clients/"+name))
		if !(study.Replay{Recorded: truth, Predicted: i.Replay.Predicted}).IsClose() || !i.Replay.IsClose() {
			t.Errorf("%s had %+v, and its import is\n%s", name, truth, i.Text())
		}
	}
}

// The run with three workers had 12 refusals. It drew shorter tasks than this log shows, so fewer are foreseen.
func TestImportOfEightWorkersForeseesThatThreeAreRefusedToo(t *testing.T) {
	plan := string(imported(t, testkit.Shared(t, "recordings/clients/cicd-8w-30nb.log.gz")).Text())
	got := predict(t, strings.Replace(plan, "workers: 8", "workers: 3", 1), 1).Calls.Refused
	t.Logf("%d refusals", got)
	if got < 6 || got > 15 {
		t.Errorf("the real run had 12 refusals, and this with 3 workers has %d:\n%s", got, plan)
	}
}

func TestImportKeepsLatenciesAndShowsTheClientsTimeAsWaits(t *testing.T) {
	j, _ := play(t, "flows: [{steps: [{times: 9, steps: [{wait: 4s}, {call: list-items, latency: 700ms}]}]}]")
	wantParts(t, imported(t, testkit.File(t, "calls.csv", j.asCallLog())).Text(), "latency: 700ms", "wait: 3.")
}

func TestImportKeepsTheWorkThatFailed(t *testing.T) {
	j, _ := play(t, "service: {limits: {create-item: 5/h}}\n"+
		"flows: [{client: fabric-cicd, workers: 8, steps: [{call: create-item, times: 12, takes: 0s}]}]")
	for _, file := range []func() string{
		func() string { return testkit.File(t, "cicd.log", j.asCICDLog()) },
		func() string { return testkit.Shared(t, "recordings/clients/cicd-8w-giveup.log.gz") },
	} {
		plan := imported(t, file()).Text()
		wantParts(t, plan, "times: 12", "workers: 8")
		if failed := predict(t, string(plan), 1).Calls.Failed; failed != 7 {
			t.Errorf("%d calls fail in\n%s", failed, plan)
		}
	}
}

func TestFabsHiddenWaitsShowItsLimit(t *testing.T) {
	j, _ := play(t, "service: {limits: {list-items: 5/min}}\n"+
		"flows: [{client: fab, steps: [{times: 18, steps: [{call: list-workspaces}, {call: list-items}]}]}]")
	for _, file := range []func() string{
		func() string { return testkit.File(t, "fab.log", j.asFabLog()) },
		func() string { return testkit.Shared(t, "recordings/clients/fab-ls-hidden.log.gz") },
	} {
		wantParts(t, imported(t, file()).Text(), "list-items: 5/min", "times: 18")
		wantParts(t, writtenLimits(t, file()), "list-items: 5/min")
	}
}

func writtenLimits(t *testing.T, log string) []byte {
	t.Helper()
	file := filepath.Join(t.TempDir(), "limits.yaml")
	_, err := explain.Explain(t.Context(), []string{log}, study.Setup{Out: t.TempDir()}, file)
	testkit.Check(t, err)
	text, err := os.ReadFile(file)
	testkit.Check(t, err)
	return text
}

func TestLimitFromATraceThatMixesUpResponsesIsNotWritten(t *testing.T) {
	entry := func(second, response string) string {
		return `{"request": {"method": "GET", "url": "/v1/workspaces", "timestamp": "2027-01-04T09:00:` +
			second + `Z"}, "response": ` + response + `}`
	}
	traceWith := func(second string) string {
		return testkit.File(t, "trace.json", `{"traces": [`+strings.Join([]string{
			entry("00", `{"status_code": 200}`), entry("01", second), entry("02", `{"status_code": 200}`),
			entry("10", `{"status_code": 429, "headers": {"Retry-After": "50"}}`),
		}, ",")+`]}`)
	}
	wantParts(t, writtenLimits(t, traceWith(`{"status_code": 200}`)), "list-workspaces: 3/min")
	if text := writtenLimits(t, traceWith("null")); strings.Contains(string(text), "/min") {
		t.Errorf("got\n%s", text)
	}
	text := writtenLimits(t, testkit.Shared(t, "recordings/clients/cicd-8w-30nb.trace.json.gz"))
	if strings.Contains(string(text), "/min") {
		t.Errorf("got\n%s", text)
	}
}

func TestTuneGivesNoAdviceOnAnImportThatIsUnlikeItsRecording(t *testing.T) {
	// No limit explains refusals that come before anything has passed.
	log := testkit.File(t, "calls.csv", `time,method,url,status,retry_after
2027-01-04T09:00:00Z,GET,/v1/workspaces,429,2
2027-01-04T09:00:03Z,GET,/v1/workspaces,429,7
2027-01-04T09:00:11Z,GET,/v1/workspaces,429,1
2027-01-04T09:00:13Z,GET,/v1/workspaces,200,
`)
	tuned := func(file string) error {
		_, err := tune.Tune(t.Context(), file, study.Setup{Seed: 1, Out: t.TempDir()}, tune.Options{})
		return err
	}
	plan := imported(t, log).Text()
	wantParts(t, plan, "differs from the recording by 3 refusals", "too far to tune")
	for _, file := range []string{log, testkit.File(t, "plan.yaml", string(plan))} {
		if err := tuned(file); err == nil || !strings.Contains(err.Error(), "does not replay") {
			t.Errorf("%s: got %v", file, err)
		}
	}
	testkit.Check(t, tuned(testkit.File(t, "edited.yaml", string(plan)+"description: checked by hand\n")))
}
