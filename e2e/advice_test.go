package e2e

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"
)

// summaryOf runs tensile in a folder, and returns the summary that it prints.
func summaryOf(t *testing.T, dir string, args ...string) gjson.Result {
	t.Helper()
	cmd := exec.Command("tensile", append(args, "--json")...)
	cmd.Dir = dir
	out, err := cmd.Output()
	if !gjson.ValidBytes(out) {
		t.Fatalf("tensile %v: %v", args, err)
	}
	return gjson.ParseBytes(out)
}

// checkAdvice replays each piece of a summary's advice, whose folder is out.
func checkAdvice(t *testing.T, dir, out string, summary gjson.Result) {
	t.Helper()
	pieces := summary.Get("advice").Array()
	if len(pieces) == 0 || len(pieces) > 3 {
		t.Fatalf("got %d pieces of advice", len(pieces))
	}
	for _, piece := range pieces {
		replayed := summaryOf(t, dir, "predict", filepath.Join(out, piece.Get("plan").Str))
		for _, field := range []string{"finish_seconds", "calls.sent", "calls.refused", "calls.failed"} {
			if got, want := replayed.Get(field).Raw, piece.Get(field).Raw; got != want {
				t.Errorf("%s: %s is %s when it is replayed", piece.Get("text"), field, got)
			}
		}
	}
}

func TestAdviceOnEveryExampleThatAQuotaBindsComesTrue(t *testing.T) {
	if testing.Short() {
		t.Skip("it tunes every example")
	}
	for _, example := range []string{
		"burst", "ci-pipelines", "deployment", "polling", "shared-quota", "tenant-scan", "token-expiry", "workers",
	} {
		t.Run(example, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			checkAdvice(t, dir, "predicted", summaryOf(t, dir, "predict", example, "--out", "predicted"))
			tuned := summaryOf(t, dir, "tune", example, "--out", "tuned")
			checkAdvice(t, dir, "tuned", tuned)
			best, written := tuned.Get("best"), tuned.Get("baseline")
			if best.Get("calls.refused").Int() > 0 || best.Get("finish_seconds").Num > written.Get("finish_seconds").Num {
				t.Errorf("tuned: %s\nas written: %s", best, written)
			}
		})
	}
}
