package recording

import (
	"fmt"
	"strings"
	"testing"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/internal/table"
	"tensile/internal/testkit"
)

// read reads a file named log under the conventions of a user.
func read(t *testing.T, text string, conventions table.Conventions) (*Recording, error) {
	t.Helper()
	in, err := input.Open(testkit.File(t, "log", text))
	testkit.Check(t, err)
	defer in.Close()
	r := NewReader(fabric.Builtin())
	r.Conventions = conventions
	err = r.Read(in)
	return r.Close(), err
}

// wantCalls reads a log, whose calls must be these, each as its operation and status.
func wantCalls(t *testing.T, text string, want ...string) *Recording {
	t.Helper()
	r, err := read(t, text, table.Conventions{})
	testkit.Check(t, err)
	var got []string
	for _, c := range r.Calls {
		got = append(got, fmt.Sprint(r.Op(&c).Name, " ", c.Status))
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("got %q, want %q", got, want)
	}
	return r
}

// wantStop reads a log, which must give an error with all of these parts.
func wantStop(t *testing.T, text string, parts ...string) {
	t.Helper()
	_, err := read(t, text, table.Conventions{})
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func lines(all ...string) string { return strings.Join(all, "\n") + "\n" }

const (
	stamp      = "2026-10-01T10:00:00Z"
	workspaces = "https://api.fabric.microsoft.com/v1/workspaces"
)
