package trace

import (
	"errors"
	"fmt"
	"slices"
)

// ErrInterrupted is the Stopped of a run that its user ended.
var ErrInterrupted = errors.New("it was interrupted")

// A Halt is why a copy of a flow stopped early.
type Halt int

// The reasons to stop early.
const (
	NotHalted  Halt = iota
	OnFailure       // a logical call was given up on, and the flow has on_failure: stop
	OnTimeout       // the flow's timeout passed
	WithTheRun      // the run ended while the copy had work left
)

// haltTexts are part of the format of summary.json, so they cannot be reworded.
var haltTexts = []string{
	NotHalted:  "",
	OnFailure:  "a call failed",
	OnTimeout:  "it reached its timeout",
	WithTheRun: "the run was stopped",
}

// String words h as a clause that can follow "because". It is empty for NotHalted.
func (h Halt) String() string { return haltTexts[h] }

// MarshalText writes h as a summary has it.
func (h Halt) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (h *Halt) UnmarshalText(text []byte) error {
	i := slices.Index(haltTexts, string(text))
	if i < 0 {
		return fmt.Errorf("unknown reason for stopping %q", text)
	}
	*h = Halt(i)
	return nil
}
