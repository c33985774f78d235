// Package guid has what the standard library's uuid lacks: a test for an id, and ids that follow from a name.
package guid

import (
	"crypto/sha1"
	"uuid"
)

// URLSpace is the namespace that RFC 9562 sets aside for URLs.
var URLSpace = uuid.MustParse("6ba7b811-9dad-11d1-80b4-00c04fd430c8")

// Valid reports whether text is an id, in any form that uuid.Parse accepts.
func Valid(text string) bool {
	_, err := uuid.Parse(text)
	return err == nil
}

// Named returns the id that a name always has in a namespace: version 5 of RFC 9562.
func Named(space uuid.UUID, name string) uuid.UUID {
	sum := sha1.Sum(append(space[:], name...))
	id := uuid.UUID(sum[:])
	id[6] = id[6]&0x0f | 0x50 // the version
	id[8] = id[8]&0x3f | 0x80 // the variant
	return id
}
