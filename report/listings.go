package report

import (
	"tensile/internal/words"
	"tensile/plans"
	"tensile/study"
	"tensile/study/run"
)

// Limits lays out part of the catalog.
func Limits(listing study.Listing) *Table {
	t := &Table{Columns: labels("Name", "Limit", "In force", "Confidence", "Bucket", "Route", "Source")}
	for _, e := range listing.Entries {
		limit, dates := "no known limit", ""
		if e.Limit != nil {
			limit = e.Limit.String()
		}
		if e.From != "" {
			dates = "from " + string(e.From)
		}
		if e.Until != "" {
			dates += " to " + string(e.Until)
		}
		t.Add(e.Name, limit, dates, e.Confidence, string(e.Bucket), e.Route, e.Source)
	}
	return t
}

// Examples lays out the example plans.
func Examples(examples []*plans.Plan) *Table {
	t := &Table{Columns: labels("Example", "What it shows")}
	for _, plan := range examples {
		t.Add(plan.Name, plan.Description)
	}
	return t
}

// Clients lays out the client presets.
func Clients(presets []plans.Preset) *Table {
	t := &Table{Columns: labels("Client", "What it stands for")}
	for _, preset := range presets {
		t.Add(preset.Name, preset.About)
	}
	return t
}

// Requests lays out a dry run. A body has the line under its request.
func Requests(list *run.Requests) *Page {
	t := &Table{Columns: append(figures("Count"), labels("First at", "Identity", "Method", "Path and body")...)}
	for _, r := range list.Requests {
		count := words.Number(r.Count)
		if list.AtLeast {
			count += "+"
		}
		at := ""
		if r.Count > 0 {
			at = r.At.String()
		}
		identity := r.Identity
		if r.Identities > 1 {
			identity += " and " + words.Count(r.Identities-1, "other")
		}
		t.Add(count, at, identity, r.Method, r.Path)
		switch {
		case r.Body != nil:
			t.Add("", "", "", "", string(r.Body))
		case r.BodyFile != "":
			t.Add("", "", "", "", "the file "+r.BodyFile)
		}
	}
	return &Page{Findings: list.Findings, Tables: []*Table{t.shown(InTerminal)}}
}
