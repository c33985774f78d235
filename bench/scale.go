//go:build linux

package main

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"tensile/internal/words"
)

var (
	//go:embed crawl.yaml
	crawlPlan string
	//go:embed viewers.yaml
	viewersPlan string
)

// scaled times a command at its usual size and at ten times that, which is run only once. line readies the input
// of a size, and returns the command.
func scaled(what string, usual int, line func(n int) string) {
	small := timed(line(usual))[0]
	large := run(line(10 * usual))
	withCPU := func(u usage) string { return fmt.Sprintf("%s, %s of CPU", u, words.Duration(u.cpu)) }
	row(fmt.Sprintf(what, words.Number(usual)), withCPU(small), "ten times as many: "+withCPU(large),
		ratio(float64(large.wall)/float64(small.wall)))
}

// sized returns commands that differ only by their size.
func sized(format string) func(n int) string {
	return func(n int) string { return fmt.Sprintf(format, n) }
}

func startUp() {
	for _, arguments := range []string{"--help", "predict burst", "run burst"} {
		row("`"+arguments+"`", timed("tensile " + arguments)[0].String(), "", "")
	}
}

func planCommands() {
	write("crawl.yaml", "%s", crawlPlan)
	write("viewers.yaml", "%s", viewersPlan)
	scaled("`run` of a crawl of %s workspaces", 400, sized("tensile run crawl.yaml --set workspaces=%d"))
	scaled("`predict` of a crawl of %s workspaces", 4000, sized("tensile predict crawl.yaml --set workspaces=%d"))
	scaled("`predict --runs %s`", 100, sized("tensile predict crawl.yaml --runs %d"))
	scaled("`predict --sweep`, %s values", 10, func(n int) string {
		var values []string
		for workers := range n {
			values = append(values, strconv.Itoa(workers+1))
		}
		return "tensile predict crawl.yaml --sweep workers=" + strings.Join(values, ",")
	})
	scaled("`predict --find` of the users that an F64 bears, over %s minutes", 30,
		sized("tensile predict viewers.yaml --find users --set for=%dm"))
	scaled("`size` of a working day of %s users", 100, sized("tensile size viewers.yaml --set users=%d"))
	scaled("`tune`, %s calls", 10_000, func(n int) string {
		write("tune.yaml", "service: {limits: {platform: 200/min}}\n"+
			"flows: [{workers: 8, client: fabric-cicd, steps: [{call: create-shortcut, times: %d}]}]", n)
		return "tensile tune tune.yaml"
	})
	scaled("`report A B`, two crawls of %s workspaces", 400, func(n int) string {
		for _, seed := range []int{1, 2} {
			run(fmt.Sprintf("tensile run crawl.yaml --set workspaces=%d --seed %d --out crawl-%[1]d-%[2]d", n, seed))
		}
		return fmt.Sprintf("tensile report crawl-%d-1 crawl-%[1]d-2", n)
	})
	scaled("`probe` of a limit of %s calls a minute", 40, func(n int) string {
		write("actual.yaml", "service: {limits: {list-folders: %d/min}}", n)
		return "tensile probe list-folders --actual actual.yaml"
	})
}

func recordingCommands() {
	for _, command := range []string{"explain", "import"} {
		scaled("`"+command+"`, %s calls", 100_000, func(n int) string {
			generate("calls.csv", "time,identity,method,url,status,retry_after", n, recordedCall)
			return "tensile " + command + " calls.csv"
		})
	}
}

// recordedCall returns the i-th of ten calls a second, of which a quota lets 500 a minute through.
func recordedCall(r *rand.Rand, i int) string {
	at := time.Date(2026, 10, 1, 0, 0, i/10, 0, time.UTC)
	outcome := "200,"
	if i%600 >= 500 {
		outcome = fmt.Sprint("429,", 60-at.Second())
	}
	return fmt.Sprintf("%s,ci,GET,/v1/workspaces/%08x-0000-4000-8000-000000000000/%s,%s",
		at.Format(time.RFC3339), r.Uint32(), [...]string{"items", "folders"}[r.IntN(2)], outcome)
}

func exportCommands() {
	const million = 1_000_000
	scaled("`size` with all options, 30 days of %s operations in 50 workspaces", million, func(n int) string {
		return "tensile size --viewers 100 " + shapedExport(n, 50)
	})
	scaled("`explain` of those %s operations, on an F32", million, func(n int) string {
		return "tensile explain --sku F32 " + shapedExport(n, 50)
	})
	scaled("`size` with all options, 100,000 operations in %s workspaces", 300, func(n int) string {
		return "tensile size --viewers 100 " + shapedExport(100_000, n)
	})
}
