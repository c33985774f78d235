//go:build linux

package main

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"time"

	"tensile/fabric"
	"tensile/internal/words"
)

// proxy times one call after another to nginx: directly, through tensile, and through nginx itself.
func proxy() {
	origin, stopOrigin := start(nginx)
	defer stopOrigin()
	write("roomy.yaml", "service: {limits: {platform: 1000000/min, list-workspaces: 1000000/min}}")
	paced, stopProxy := start("tensile proxy --service roomy.yaml --listen ADDRESS --out paced --target " + origin)
	defer stopProxy()
	millis := medians(itself, medianLatency(origin), medianLatency(paced), medianLatency(origin+"/proxied"))
	ours := millis[1] - millis[0]
	theirs := millis[2] - millis[0]
	row("Latency that `proxy` adds, pacing and recording on, median", words.Decimal(ours, 3)+" ms",
		"nginx `proxy_pass`: "+words.Decimal(theirs, 3)+" ms", ratio(ours/theirs)+" as much")
}

// medianLatency returns a measure of calls to a server, in milliseconds.
func medianLatency(server string) func() float64 {
	const calls = 5000
	request, err := http.NewRequest(http.MethodGet, server+"/v1/workspaces", nil)
	check(err)
	request.Header.Set("Authorization", "Bearer "+fabric.PlaceholderToken(fabric.Identity{Name: "me"}))
	return func() float64 {
		var latencies []time.Duration
		for range calls {
			began := time.Now()
			response, err := http.DefaultClient.Do(request)
			check(err)
			_, err = io.Copy(io.Discard, response.Body)
			check(errors.Join(err, response.Body.Close()))
			if response.StatusCode != http.StatusOK {
				panic(server + " answered " + response.Status)
			}
			latencies = append(latencies, time.Since(began))
		}
		slices.Sort(latencies)
		return latencies[calls/2].Seconds() * 1000
	}
}
