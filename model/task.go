package model

import (
	"encoding/binary"
	"math"
	"time"
	"uuid"

	"tensile/fabric"
)

// A Task is work that goes on after the call that started it. All of its state is encoded in its id, so the model
// stores nothing for it, however many there are.
type Task struct {
	Ends    time.Duration
	Millis  uint32 // how long it runs
	Serial  uint16 // tells apart tasks that end together
	Result  bool   // it leaves something to fetch
	Outcome fabric.State
}

const taskMark = 0x7e

func newTask(op *fabric.Operation, now, runs time.Duration, serial uint16, outcome fabric.State) Task {
	return Task{
		Ends:    now + runs,
		Millis:  uint32(min(runs.Milliseconds(), math.MaxUint32)),
		Serial:  serial,
		Result:  op.HasResult && outcome == fabric.Succeeded,
		Outcome: outcome,
	}
}

// Began is when the task was started, to the millisecond.
func (t Task) Began() time.Duration { return t.Ends - time.Duration(t.Millis)*time.Millisecond }

// State is how the task stands at the time now.
func (t Task) State(now time.Duration) fabric.State {
	if now < t.Ends {
		return fabric.Running
	}
	return max(t.Outcome, fabric.Succeeded)
}

// ID writes t as a GUID.
func (t Task) ID() string {
	id := uuid.UUID{0: taskMark, 1: byte(t.Outcome) << 1}
	if t.Result {
		id[1] |= 1
	}
	binary.BigEndian.PutUint16(id[2:], t.Serial)
	binary.BigEndian.PutUint32(id[4:], t.Millis)
	binary.BigEndian.PutUint64(id[8:], uint64(t.Ends))
	return id.String()
}

// ParseTask reads a GUID that ID wrote, and returns the zero Task for any other text.
func ParseTask(text string) Task {
	id, err := uuid.Parse(text)
	if err != nil || id[0] != taskMark || fabric.State(id[1]>>1) > fabric.Deduplicated {
		return Task{}
	}
	return Task{
		Result:  id[1]&1 == 1,
		Outcome: fabric.State(id[1] >> 1),
		Serial:  binary.BigEndian.Uint16(id[2:]),
		Millis:  binary.BigEndian.Uint32(id[4:]),
		Ends:    time.Duration(binary.BigEndian.Uint64(id[8:])),
	}
}
