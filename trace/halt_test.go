package trace_test

import (
	"encoding/json"
	"testing"

	"tensile/trace"
)

func TestHaltKeepsItsWordsInASummary(t *testing.T) {
	type summary struct {
		Stopped trace.Halt `json:"stopped,omitempty"`
	}
	for halt, want := range map[trace.Halt]string{
		trace.NotHalted:  `{}`,
		trace.OnFailure:  `{"stopped":"a call failed"}`,
		trace.OnTimeout:  `{"stopped":"it reached its timeout"}`,
		trace.WithTheRun: `{"stopped":"the run was stopped"}`,
	} {
		got, err := json.Marshal(summary{halt})
		if err != nil || string(got) != want {
			t.Errorf("wrote %s, %v; want %s", got, err, want)
		}
		var read summary
		err = json.Unmarshal([]byte(want), &read)
		if err != nil || read.Stopped != halt {
			t.Errorf("read %s as %q, %v", want, read.Stopped, err)
		}
	}
}

func TestUnknownHaltIsNotGuessed(t *testing.T) {
	var halt trace.Halt
	if halt.UnmarshalText([]byte("it was bored")) == nil {
		t.Errorf("read it as %q", halt)
	}
}
