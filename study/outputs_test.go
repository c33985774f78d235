package study

import (
	"strings"
	"testing"

	"tensile/internal/testkit"
)

func TestAnOutputReplacesOnlyWhatWasWrittenForItsPurpose(t *testing.T) {
	own := string(LimitsFile.Stamp([]byte("service: {}\n")))
	for text, isReplaced := range map[string]bool{
		"":                                    true,
		own:                                   true,
		strings.ReplaceAll(own, "\n", "\r\n"): true,
		"# mine\n" + own:                      false,
		"service: {}\n":                       false,
		string(TunedPlan.Stamp([]byte("service: {}\n"))): false,
	} {
		files := Files{Outputs: []Output{{"--write", testkit.File(t, "out", text), LimitsFile}}}
		if err := new(Setup).CheckFiles(files); (err == nil) != isReplaced {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestForceReplacesAnyFileButAnInput(t *testing.T) {
	body := testkit.File(t, "body.json", "{}")
	plan := testkit.File(t, "plan.yaml", "flows: [{steps: [{call: create-item, body_file: '"+body+"'}]}]")
	for file, isReplaced := range map[string]bool{plan: false, body: false, testkit.File(t, "other", "x"): true} {
		files := Files{Arguments: []string{plan}, Outputs: []Output{{"--junit", file, JUnitReport}}, Force: true}
		if err := new(Setup).CheckFiles(files); (err == nil) != isReplaced {
			t.Errorf("%s: got %v", file, err)
		}
	}
}
