//go:build linux

package main

import (
	"bufio"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"tensile/fabric"
	"tensile/internal/words"

	"github.com/tidwall/gjson"
	vegeta "github.com/tsenart/vegeta/v12/lib"
)

var benchmarks = []struct {
	name string
	run  func()
}{
	{"predict", predict},
	{"simulated", simulated},
	{"flat-out", flatOut},
	{"users", users},
	{"lateness", lateness},
	{"serve", serve},
	{"proxy", proxy},
	{"report", report},
	{"events", events},
	{"files", files},
	{"start-up", startUp},
	{"plans", planCommands},
	{"recordings", recordingCommands},
	{"exports", exportCommands},
}

//go:embed windows.py
var simpyModel string

const nginx = "nginx -e /dev/null -c $PWD/nginx.conf"

func ratio(x float64) string { return words.Decimal(x, 2) + "×" }

func predict() {
	const calls = 10_000_000
	write("windows.py", "%s", simpyModel)
	write("big.yaml",
		"service: {latency: 200ms}\nflows: [{copies: 8, identity: 'id-${copy}', workers: 8, steps: [{call: "+
			"get-workspace, times: %d}]}]", calls/8)
	u := timed("tensile predict big.yaml", fmt.Sprint("/usr/bin/python3 windows.py ", calls, " 64 8"))
	rate := func(u usage) string { return words.Decimal(calls/1e6/u.wall.Seconds(), 1) + " M calls/s" }
	row("`predict`, 10 million calls, 64 workers, 8 identities", fmt.Sprintf("%s, %d MB", rate(u[0]), u[0].megabytes),
		"SimPy: "+rate(u[1]), ratio(float64(u[1].wall)/float64(u[0].wall)))
}

func simulated() {
	write("half.yaml", "flows: [{workers: 8, pace: 200/min, steps: [{call: list-items, times: 6000}]}]")
	u := timed("tensile run half.yaml")[0]
	row("`run` on the simulator, half an hour of 6,000 calls, with its report", u.String(), "real time: 30m",
		ratio(math.Round(float64(30*time.Minute)/float64(u.wall))))
}

func flatOut() {
	const calls = 300_000
	url, stop := start(nginx)
	defer stop()
	write("flat.yaml",
		"service: {limits: {platform: none, list-workspaces: none}, latency: 1ms}\nflows: [{workers: 32, steps: "+
			"[{call: list-workspaces, times: %d}]}]", calls)
	write("targets.txt", "GET %s/v1/workspaces\nAuthorization: Bearer %s\n",
		url, fabric.PlaceholderToken(fabric.Identity{Tenant: "default", Name: "default"}))
	micros := medians(itself,
		func() float64 {
			return float64(run("tensile run flat.yaml --yes --target "+url).cpu.Microseconds()) / calls
		},
		func() float64 {
			u := run("vegeta attack -targets targets.txt -rate 0 -max-workers 32 -duration 5s -output flat.bin")
			return float64(
				u.cpu.Microseconds(),
			) / gjson.Get(
				run("vegeta report -type json flat.bin").out,
				"requests",
			).Num
		})
	row("`run --target URL` flat out against nginx, CPU a call", words.Decimal(micros[0], 1)+" µs",
		"vegeta: "+words.Decimal(micros[1], 1)+" µs", ratio(micros[0]/micros[1])+" the CPU")
}

// lateness is measured alike for both: each call's time of sending against an even schedule that the
// earliest of them sets.
func lateness() {
	url, stop := start(nginx)
	defer stop()
	write("even.yaml",
		"service: {limits: {platform: none, list-workspaces: none}}\nflows: [{arrivals: {rate: 200/s, for: 10s}, "+
			"steps: [{call: list-workspaces}]}]")
	write("targets.txt", "GET %s/v1/workspaces\n", url)
	p99 := func(line, results string) func() float64 {
		return func() float64 {
			run(line)
			file, err := os.Open(filepath.Join(dir, results))
			check(err)
			defer file.Close()
			var late []time.Duration
			for result, decode := new(vegeta.Result), vegeta.DecoderFor(file); decode(result) == nil; result = new(vegeta.Result) {
				late = append(late,
					time.Duration(result.Timestamp.UnixNano())-time.Duration(result.Seq)*5*time.Millisecond)
			}
			slices.Sort(late)
			return (late[len(late)*99/100] - late[0]).Seconds() * 1000
		}
	}
	millis := medians(itself,
		p99("tensile run even.yaml --yes --out tensile-runs --target "+url, "tensile-runs/results.jsonl"),
		p99("vegeta attack -targets targets.txt -rate 200 -duration 10s -output even.bin", "even.bin"))
	row("Lateness at 200 calls a second, 99th percentile", words.Decimal(millis[0], 2)+" ms",
		"vegeta: "+words.Decimal(millis[1], 2)+" ms", ratio(millis[0]/millis[1])+" as late")
}

func serve() {
	write("instant.yaml", "service: {latency: 0s}")
	under := func(server string) func() float64 {
		return func() float64 {
			url, stop := start(server)
			defer stop()
			out := run("wrk -t1 -c64 -d5s -H 'Authorization: Bearer me' " + url + "/v1/capacities").out
			rate, err := strconv.ParseFloat(regexp.MustCompile(`Requests/sec: +(\S+)`).FindStringSubmatch(out)[1], 64)
			check(err)
			return rate
		}
	}
	rates := medians(itself, under("tensile serve --service instant.yaml --listen ADDRESS --out $(mktemp -d -p .)"),
		under(nginx))
	row("`serve` under wrk, recording on", words.Decimal(rates[0], 0)+" requests/s",
		"nginx `limit_req`: "+words.Decimal(rates[1], 0), ratio(rates[0]/rates[1]))
}

// report has to work the figures out from the results, as it does for a run that was killed.
func report() {
	write("million.yaml",
		"flows: [{workers: 64, steps: [{call: list-items, times: 890000, latency: {median: 200ms, p95: 1s}}]}]")
	run("tensile run million.yaml --out million")
	again := timed("tensile report million")[0]
	check(os.Remove(filepath.Join(dir, "million/summary.json")))
	u := timed("tensile report million",
		"sh -c 'vegeta report million/results.jsonl; vegeta plot million/results.jsonl > plot.html'")
	page, err := os.Stat(filepath.Join(dir, "million/report.html"))
	check(err)
	results := strings.Fields(run("wc -l million/results.jsonl").out)[0]
	n, err := strconv.Atoi(results)
	check(err)
	row("`report` from "+words.Count(n, "result"), fmt.Sprintf("%s, page of %d kB", u[0], page.Size()>>10),
		"vegeta report and plot: "+u[1].String(), ratio(float64(u[1].wall)/float64(u[0].wall)))
	row("`report` of that run, with its saved summary", again.String(), "", "")
}

// generate writes n lines after a header.
func generate(name, header string, n int, line func(r *rand.Rand, i int) string) {
	file, err := os.Create(filepath.Join(dir, name))
	check(err)
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 2))
	fmt.Fprintln(out, header)
	for i := range n {
		fmt.Fprintln(out, line(random, i))
	}
	check(errors.Join(out.Flush(), file.Close()))
}
