package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tensile/fabric"
	"tensile/internal/words"
	"tensile/plans"
	"tensile/study"
	"tensile/study/explain"
	"tensile/study/run"
)

// Limits writes part of the catalog, and what its terms mean.
func Limits(listing study.Listing, withRoutes bool) string {
	t := &Table{Columns: labels("Name", "Limit", "In force", "Evidence", "Shared quota", "Route", "Source")}
	for _, e := range listing.Entries {
		limit := "no known limit"
		if e.Limit != nil {
			limit = e.Limit.String()
		}
		t.Add(e.Name, limit, inForce(e.Provenance), e.Confidence, string(e.Bucket), e.Route, e.Source)
	}
	if !withRoutes {
		t.dropColumn("Route")
	}
	lines := []string{t.Text(), "A limit is for each identity (a user or service principal), unless it says otherwise."}
	for _, bucket := range []fabric.Bucket{fabric.Platform, fabric.Jobs, fabric.LRO} {
		if slices.ContainsFunc(listing.Entries, func(e study.Entry) bool { return e.Bucket == bucket }) {
			lines = append(lines, fmt.Sprintf("The quota named %s is shared by %s, on top of their own limits.",
				bucket, explain.Sharers(string(bucket))))
		}
	}
	lines = append(lines, "Evidence: documented by Microsoft, observed in real traffic, or second-hand from others.")
	return strings.Join(lines, "\n") + "\n"
}

func inForce(p fabric.Provenance) string {
	var dates []string
	if p.From != "" {
		dates = append(dates, "from "+string(p.From))
	}
	if p.Until != "" {
		dates = append(dates, "to "+string(p.Until))
	}
	return cmp.Or(strings.Join(dates, " "), "now")
}

func (t *Table) dropColumn(title string) {
	i := slices.Index(t.Columns, Column{Title: title})
	t.Columns = slices.Delete(t.Columns, i, i+1)
	for row := range t.Rows {
		t.Rows[row] = slices.Delete(t.Rows[row], i, i+1)
	}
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
