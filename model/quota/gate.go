package quota

import (
	"time"

	"tensile/fabric"
)

// A Level is how far a call gets. It meets its bucket's limits first, and then its endpoint's.
type Level uint8

// The levels, in the order in which a call reaches them.
const (
	AtBucket Level = iota
	AtEndpoint
	Passed // no limit refused it
)

// LevelOf returns the level of the limits that are filed under a name.
func LevelOf(name string) Level {
	if fabric.IsBucket(name) {
		return AtBucket
	}
	return AtEndpoint
}

// Counts reports whether the limits at level l count a call that stopped at the given level. A call
// spends every level that it passed, so one that its endpoint refuses still spends its bucket.
func (l Level) Counts(stopped Level) bool { return l < stopped }

// A Gate is all the limits between one identity and one operation.
type Gate struct {
	Bucket, Endpoint Stack
}

// At returns the meters of one level.
func (g *Gate) At(level Level) Stack {
	if level == AtBucket {
		return g.Bucket
	}
	return g.Endpoint
}

// Refuser returns the meter that would refuse a call and its level, or else nil and Passed. It
// spends nothing.
func (g *Gate) Refuser(now time.Duration) (*Meter, Level) {
	if g.Bucket.hasRoom() && g.Endpoint.hasRoom() {
		return nil, Passed
	}
	if refuser := g.Bucket.Refuser(now); refuser != nil {
		return refuser, AtBucket
	}
	if refuser := g.Endpoint.Refuser(now); refuser != nil {
		return refuser, AtEndpoint
	}
	return nil, Passed
}

// Spend counts a call that stopped at the given level, and is under way until the given time.
func (g *Gate) Spend(stopped Level, now, until time.Duration) {
	if AtBucket.Counts(stopped) {
		g.Bucket.Spend(now, until)
	}
	if AtEndpoint.Counts(stopped) {
		g.Endpoint.Spend(now, until)
	}
}
