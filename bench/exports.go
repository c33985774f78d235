//go:build linux

package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"tensile/internal/words"
)

// event is an operation event with every field that Fabric documents.
const event = `{"specversion":"1.0","id":"%[1]s","type":"Microsoft.Fabric.CapacityOperationEvents.Operation","source":"%[2]s",` +
	`"subject":"/capacities/%[2]s/workspaces/%[3]s/items/%[3]s","time":"%[4]s","dataschemaversion":"1.1","data":{` +
	`"subscriptionId":"%[2]s","tenantId":"%[2]s","capacityId":"%[2]s","capacityName":"production","capacityFriendlyName":"production",` +
	`"capacitySku":"F64","activationId":"%[2]s","workspaceId":"%[3]s","workspaceName":"Sales","itemId":"%[3]s","itemName":"model %[6]d",` +
	`"itemKind":"Dataset","capacityUnitMs":%.1[7]f,"durationMs":60000,"throttlingDelayMs":0,"operationId":"%[1]s","status":"Success",` +
	`"operationStartTime":"%[4]s","releaseType":"Public","operationName":"Dataset On-Demand Refresh","utilizationType":"%[8]s",` +
	`"windowStartTime":"%[4]s","windowEndTime":"%[5]s","isVirtualWorkspaceName":false,"isVirtualItemName":false,` +
	`"workloadAutoscaleCapacityUnitsLimit":0,"workspaceDomain":"","workspaceDomainId":"","workspaceParentDomain":"",` +
	`"workspaceParentDomainId":"","consumptionStartTime":"%[4]s","identityType":"UPN","identityValue":"someone.else@example.com"}}`

func events() {
	const n, layout = 1_000_000, "2006-01-02T15:04:05.0000000Z"
	guid := func(i int) string { return fmt.Sprintf("%08x-0000-4000-8000-000000000000", i) }
	generate("events.jsonl", "", n, func(r *rand.Rand, i int) string {
		at := time.Date(2026, 3, 1, 0, 0, 30*r.IntN(30*2880), 0, time.UTC)
		item := r.IntN(500)
		kind, window := "Interactive", 5*time.Minute
		if i%5 == 0 {
			kind, window = "Background", 24*time.Hour
		}
		return fmt.Sprintf(event, guid(i), guid(n), guid(item), at.Format(layout), at.Add(window).Format(layout), item,
			math.Exp(10+1.5*r.NormFloat64()), kind)
	})
	write("sum.sql",
		"SELECT sum(data.capacityUnitMs) FROM read_ndjson('events.jsonl', columns = {data: "+
			"'STRUCT(capacityUnitMs DOUBLE)'});")
	u := timed("tensile size events.jsonl", "duckdb -f sum.sql", "tensile explain events.jsonl")
	row("`size`, 30 days of "+words.Count(n, "operation event"), u[0].String(),
		"DuckDB, only summing them: "+u[1].String(), ratio(float64(u[1].wall)/float64(u[0].wall)))
	row("`explain` of those events", u[2].String(), "DuckDB, only summing them: "+u[1].String(),
		ratio(float64(u[1].wall)/float64(u[2].wall)))
	check(os.Remove(filepath.Join(dir, "events.jsonl")))
}

// files times exports of one size that all cover one day, so that each is compared with the others.
func files() {
	var lines []string
	for _, n := range []int{100, 400} {
		folder := fmt.Sprint("exports-", n)
		check(os.Mkdir(filepath.Join(dir, folder), 0o700))
		for file := range n {
			generate(filepath.Join(folder, fmt.Sprint(file, ".csv")), "end,kind,cu_seconds", 2000,
				func(r *rand.Rand, _ int) string {
					return fmt.Sprintf("%s,background,%d",
						time.Date(2026, 3, 1, 0, 0, r.IntN(86400), 0, time.UTC).Format(time.RFC3339), 1+file)
				})
		}
		lines = append(lines, "tensile size --headroom 0 "+folder)
	}
	u := timed(lines...)
	row("`size`, 400 files of 2,000 operations", u[1].String(), "100 such files: "+u[0].String(),
		ratio(float64(u[1].wall)/float64(u[0].wall)))
}
