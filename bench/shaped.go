//go:build linux

package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"
)

// shaped returns one of n operations over 30 days in some workspaces. A fifth are nightly batches. The rest are
// queries in office hours, with a rush on Monday mornings. The load is the same for any n.
func shaped(r *rand.Rand, n, workspaces int) string {
	const days, batchWorkspaces = 30, 10
	within := func(from, until int) time.Duration {
		return time.Duration(from)*time.Hour + time.Duration(r.IntN((until-from)*3600))*time.Second
	}
	day, workspace := r.IntN(days), r.IntN(workspaces)
	kind, cost := "interactive", math.Exp(2+1.2*r.NormFloat64())*1e6/float64(n)
	var at time.Duration
	switch share := r.Float64(); {
	case share < 0.2:
		workspace %= batchWorkspaces
		kind, at = "background", within(1+workspace%3, 2+workspace%3)
		cost *= 8
	case share < 0.35:
		day, at = day/7*7, within(9, 11)
	default:
		for day%7 >= 5 {
			day = r.IntN(days)
		}
		at = within(7, 19)
	}
	end := time.Date(2026, 3, 2+day, 0, 0, 0, 0, time.UTC).Add(at)
	return fmt.Sprintf("%s,%s,%.4f,Team %d,Item %d-%d", end.Format(time.RFC3339), kind, cost, workspace, workspace, r.IntN(10))
}

// shapedExport returns the name of a file of n shaped operations, which it writes the first time.
func shapedExport(n, workspaces int) string {
	name := fmt.Sprintf("shaped-%d-%d.csv", n, workspaces)
	if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
		generate(name, "end,kind,cu_seconds,workspace,item", n,
			func(r *rand.Rand, _ int) string { return shaped(r, n, workspaces) })
	}
	return name
}
