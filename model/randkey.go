package model

// A RandKey names one random draw. Keys come from the seed and the place in the plan, not from the
// order of events, so that the same work is drawn however a run is paced.
type RandKey uint64

// Child derives the i-th key under k, by one round of SplitMix64. It is for things that are
// numbered from 0, such as steps and repeats; see Stream for the rest.
func (k RandKey) Child(i int) RandKey {
	k += RandKey(i+1) * 0x9e3779b97f4a7c15
	k = (k ^ k>>30) * 0xbf58476d1ce4e5b9
	k = (k ^ k>>27) * 0x94d049bb133111eb
	return k ^ k>>31
}

// Uniform maps k into [0, 1).
func (k RandKey) Uniform() float64 { return float64(k>>11) / (1 << 53) }

// A Sequence gives one key after another, for draws that do depend on the order of events.
type Sequence RandKey

// Next returns the next key.
func (s *Sequence) Next() RandKey {
	s.skip()
	return RandKey(*s).Child(0)
}

// skip passes over a key without the cost of deriving it.
func (s *Sequence) skip() { *s++ }

// A Stream is one purpose for which a key is drawn on. Streams are negative, so that they never meet
// a key's numbered children. Changing a value changes what every seed gives.
type Stream int

// The streams. Two may have one value only if they are never taken from the same key.
const (
	// Of the seed.
	ServiceStream Stream = -1 // the model's latencies and faults
	TrialStream   Stream = -6 // the trials by which settings are tuned

	// Of a process.
	ArrivalStream Stream = -2 // the gaps between random arrivals
	StartStream   Stream = -3 // when it starts
	ClientStream  Stream = -5 // the client's own draws, such as jitter

	// Of an iteration.
	DataStream Stream = -9 // the row that it takes at random

	// Of a step.
	RowsStream     Stream = -2 // the length of a list
	DurationStream Stream = -3 // how long a task runs
	StepStream     Stream = -4 // how long it waits, or how often it repeats
	CostStream     Stream = -7 // the compute that it uses
	OutcomeStream  Stream = -8 // how a task ends
)

// Stream derives the key under k for one purpose.
func (k RandKey) Stream(s Stream) RandKey { return k.Child(int(s)) }
