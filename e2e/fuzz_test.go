package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/internal/testkit"
	"tensile/model"
	"tensile/plans"
	"tensile/study"
	"tensile/study/explain"
	"tensile/study/size"
	"tensile/trace/recording"
	"tensile/trace/usage"

	"tensile/analysis/draft"
	"tensile/internal/table"
)

// blames fails a test for an error that does not put the fault on the input.
func blames(t *testing.T, err error) {
	if _, isInput := errors.AsType[*input.Error](
		err,
	); err != nil && !isInput &&
		!errors.Is(err, table.ErrUnrecognised) {
		t.Fatalf("%T: %v", err, err)
	}
}

func FuzzPlan(f *testing.F) {
	for _, name := range plans.ExampleNames() {
		example, _ := plans.Example(name)
		f.Add(example.Text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		plan, err := plans.Source{File: "plan.yaml", Text: text}.Parse(plans.Options{})
		blames(t, err)
		if err != nil {
			return
		}
		saved, err := plans.Source{File: "plan.yaml", Text: plan.YAML()}.Parse(plans.Options{})
		if err != nil || string(saved.YAML()) != string(plan.YAML()) {
			t.Fatalf("the saved plan does not read back: %v\n%s", err, plan.YAML())
		}
	})
}

// opened gives read a file with the given content.
func opened(t *testing.T, dir string, content []byte, read func(*input.Stream) error) error {
	path := filepath.Join(dir, "input")
	testkit.Check(t, os.WriteFile(path, content, 0o600))
	in, err := input.Open(path)
	if err == nil {
		defer in.Close()
		err = read(in)
	}
	blames(t, err)
	return err
}

// addSamples seeds a target with the start of each sample, where the samples are at hand.
func addSamples(f *testing.F, patterns ...string) {
	for _, pattern := range patterns {
		files, _ := filepath.Glob(filepath.Join("..", "..", "shared", pattern))
		for _, file := range files {
			text, _ := os.ReadFile(file)
			f.Add(text[:min(len(text), 6000)])
		}
	}
}

// FuzzRecording covers the reader of every format, and all that is worked out from what they read.
func FuzzRecording(f *testing.F) {
	f.Add(
		[]byte(
			"time,method,url,status,retry_after\n2026-01-29T10:00:00Z,GET,/v1/workspaces,200,\n2026-01-29T10:00:01Z,GET,/v1/workspaces,429,59\n",
		),
	)
	f.Add(
		[]byte(
			`{"traces": [{"request": {"method": "POST", "url": "/v1/workspaces/w/items", "timestamp": "2026-06-25T11:15:31+00:00"}, "response": {"status_code": 202}}]}`,
		),
	)
	f.Add(
		[]byte(
			`{"attack":"a","seq":0,"code":429,"timestamp":"2026-01-29T10:00:00Z","method":"GET","url":"/v1/x","operation":"list-items","role":"poll","try":2,"throttle":"rate","wait":1}`,
		),
	)
	f.Add([]byte("2026-08-20 11:15:20,342 - DEBUG - < Response headers:\n2026-08-20 11:15:20,342 - DEBUG -     " +
		"'Date': 'x'\n")) // a log rotated in mid-call
	addSamples(f, "recordings/samples/*", "recordings/vcr/*", "faults/files/*")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, content []byte) {
		reader := recording.NewReader(fabric.Builtin())
		if opened(t, dir, content, reader.Read) != nil || len(reader.Calls) == 0 {
			return
		}
		blames(t, reader.Reconcile())
		r := reader.Close()
		if x := explain.Of(
			study.Header{},
			r,
			model.Service{},
		); x.Calls.Sent != len(r.Calls) ||
			len(draft.Flows(r)) == 0 {
			t.Fatalf("%d calls were read and %d counted", len(r.Calls), x.Calls.Sent)
		}
	})
}

// FuzzExport covers tables, their figures and dates, and every export of capacity use.
func FuzzExport(f *testing.F) {
	f.Add([]byte("End;Kind;CU Seconds\n02.03.2026 09:00:00;Background;1.800,5\nTotal;;1\n"))
	f.Add([]byte(`[{"end": "3/13/2026 9:00 PM", "kind": "interactive", "cu_seconds": 1e3}]`))
	f.Add(
		[]byte("end,cu_seconds,smoothing start,smoothing end\n,1,2026-03-02 10:00:00,never\n"),
	) // a window that ends at the zero time
	addSamples(f, "capacity/samples/*", "faults/files/*")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, content []byte) {
		reader := usage.NewReader(usage.Options{})
		if opened(t, dir, content, reader.Read) != nil {
			return
		}
		exports, err := reader.Close()
		if err == nil {
			_, err = size.NewWorkload(exports, new(size.Planned), size.Recurrence{Once: true})
		}
		blames(t, err)
	})
}
