package study

import (
	"slices"
	"strings"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/internal/words"
	"tensile/study/finding"
	"tensile/trace"
)

// Limits lists the buckets and operations whose name or route holds a word, with their past limits
// too. With no word it lists the limits that are in force.
func Limits(word string) (Listing, error) {
	listing := Listing{Format: trace.Format, Findings: []finding.Finding{}}
	add := func(entry Entry, limits []fabric.Limit) {
		if !strings.Contains(strings.ToLower(entry.Name+" "+entry.Route), strings.ToLower(word)) {
			return
		}
		if word != "" && !slices.ContainsFunc(limits, func(l fabric.Limit) bool { return l.InForce("") }) {
			listing.Entries = append(listing.Entries, entry)
		}
		for _, l := range limits {
			entry.Limit, entry.Provenance = &l, l.Provenance
			if word != "" || l.InForce("") {
				listing.Entries = append(listing.Entries, entry)
			}
		}
	}
	for _, bucket := range []fabric.Bucket{fabric.Platform, fabric.Jobs, fabric.LRO} {
		add(Entry{Name: string(bucket), Bucket: bucket}, fabric.Limits(string(bucket)))
	}
	for _, op := range fabric.Builtin().Operations() {
		add(Entry{
			Name:   op.Name,
			Route:  op.Method + " " + op.Path,
			Bucket: op.Bucket,
			Effect: op.Effect,
		}, fabric.Limits(op.LimitName()))
	}
	if listing.Entries == nil {
		return listing, input.Errorf("no operation matches %s; try a shorter word, such as workspace",
			words.Quote(word))
	}
	return listing, nil
}

// A Listing is part of the built-in catalog.
type Listing struct {
	Format   int               `json:"format"`
	Findings []finding.Finding `json:"findings"`
	Entries  []Entry           `json:"limits"`
}

// An Entry is one limit of a bucket or an operation.
type Entry struct {
	Name   string        `json:"name"`
	Route  string        `json:"route,omitempty"`
	Bucket fabric.Bucket `json:"bucket"`
	Effect fabric.Effect `json:"effect,omitempty"`
	Limit  *fabric.Limit `json:"limit"` // nil if none is known
	fabric.Provenance
}
