package serve

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"tensile/analysis"
	"tensile/fabric"
	"tensile/internal/testkit"
	"tensile/model"
	"tensile/plans"
	"tensile/simulator"
	"tensile/study"
	"tensile/study/explain"
	"tensile/study/listen"
	"tensile/trace"
	"tensile/trace/recording"
)

// A client creates workspaces, each with a name of its own.
type client struct {
	workers, calls, tries int
	wait                  func(try int, asked time.Duration) time.Duration

	early atomic.Int32 // retries, by its own count
}

func patient(_ int, asked time.Duration) time.Duration { return asked + time.Second }

func steady(int, time.Duration) time.Duration { return 10 * time.Second }

// capped waits as fabric-cicd does.
func capped(try int, asked time.Duration) time.Duration { return min(asked, 10*time.Second<<try) }

func (c *client) run(service http.Handler) {
	var workers sync.WaitGroup
	for worker := range c.workers {
		workers.Go(func() {
			time.Sleep(time.Duration(worker) * time.Millisecond)
			for n := worker; n < c.calls; n += c.workers {
				c.create(service, fmt.Sprintf(`{"displayName":"s3cret %d"}`, n))
			}
		})
	}
	workers.Wait()
}

func (c *client) create(service http.Handler, body string) {
	for try := 1; ; try++ {
		request := httptest.NewRequest(http.MethodPost, "/v1/workspaces", strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer me")
		response := httptest.NewRecorder()
		service.ServeHTTP(response, request)
		if response.Code != http.StatusTooManyRequests || try == c.tries {
			return
		}
		seconds, _ := strconv.Atoi(response.Header().Get("Retry-After"))
		asked := time.Duration(seconds) * time.Second
		wait := c.wait(try, asked)
		if wait < asked {
			c.early.Add(1)
		}
		time.Sleep(wait)
	}
}

// judged serves the client on a fake clock, under --strict. It checks that explain agrees with the verdict,
// and that no body was recorded.
func judged(t *testing.T, settings string, speed float64, c *client) (s *Summary) {
	t.Helper()
	service, err := plans.Overlay(model.Service{}, testkit.File(t, "service.yaml", "service: {"+settings+"}"))
	testkit.Check(t, err)
	setup := study.Setup{Out: filepath.Join(t.TempDir(), "served")}
	synctest.Test(t, func(t *testing.T) {
		folder, file, err := setup.BeginTraffic("serve", "serve", trace.FromSimulator, &plans.Plan{Service: service})
		testkit.Check(t, err)
		defer file.Close()
		testkit.Check(t, folder.SetSpeed(speed))
		log := listen.NewLog()
		log.Open(file, folder)
		c.run(simulator.New(simulator.Options{Service: service, Speed: speed, Sink: log}))
		recorded, err := log.Close(folder, service.Catalog())
		testkit.Check(t, err)
		s = newSummary(study.Header{Manifest: folder.Manifest}, recorded, &service, nil, len(recorded.Calls))
	})
	s.expect(Options{Strict: true}, nil)
	s.Findings = findings(s, false, nil)

	explained, err := explain.Explain(t.Context(), []string{setup.Out}, study.Setup{Out: t.TempDir()}, "")
	testkit.Check(t, err)
	if diff := cmp.Diff(s.ClientBehaviour, explained.Summary.(*explain.Summary).ClientBehaviour); diff != "" {
		t.Errorf("explain disagrees:\n%s", diff)
	}
	results, err := os.ReadFile(filepath.Join(setup.Out, trace.ResultsFile))
	testkit.Check(t, err)
	if strings.Contains(string(results), "s3cret") {
		t.Error("a body was recorded")
	}
	return s
}

// outcomes has a word for each rule, in the order: Retry-After, backoff, bound, paging, getting through.
func outcomes(s *Summary) string {
	var all []string
	for _, rule := range s.Verdict {
		switch {
		case rule.Untested:
			all = append(all, "untested")
		case rule.Unmeasured:
			all = append(all, "unjudged")
		case rule.Met:
			all = append(all, "met")
		default:
			all = append(all, "missed")
		}
	}
	return strings.Join(all, " ")
}

const tenAMinute = "limits: {create-workspace: 10/min}, latency: 1200ms"

func TestVerdict(t *testing.T) {
	for name, test := range map[string]struct {
		service string
		speed   float64
		client  *client
		want    string
		dropped int
		passes  bool
	}{
		"a patient client": {
			tenAMinute, 1, &client{workers: 8, calls: 30, wait: patient},
			"met untested met untested met", 0, true,
		},
		"a capped wait": {
			tenAMinute, 1, &client{workers: 8, calls: 30, wait: capped},
			"missed untested met untested met", 0, false,
		},
		"a capped wait does not pass at speed": {
			tenAMinute, 20, &client{workers: 8, calls: 30, wait: capped},
			"unjudged untested unjudged untested unjudged", 0, false,
		},
		"a miss is a miss at speed": {
			tenAMinute, 2, &client{workers: 8, calls: 30, wait: capped},
			"missed untested unjudged untested unjudged", 0, false,
		},
		"12 bodies of which 2 are dropped": {
			tenAMinute, 1, &client{workers: 1, calls: 12, tries: 1},
			"untested untested met untested missed", 2, false,
		},
		"no retries are not retries without bound": {
			tenAMinute, 1, &client{workers: 1, calls: 40, tries: 1},
			"untested untested met untested missed", 30, false,
		},
		"a 429 with no Retry-After": {
			tenAMinute + ", faults: {no_retry_after: 100%}", 1, &client{workers: 1, calls: 12, wait: steady},
			"untested untested met untested met", 0, true,
		},
		"an overload with no backoff": {
			"faults: {overload: {for: 1m}}", 1, &client{workers: 1, calls: 1, wait: steady},
			"untested missed met untested met", 0, false,
		},
		"never throttled": {
			tenAMinute, 20, &client{workers: 1, calls: 3},
			"untested untested untested untested untested", 0, true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := judged(t, test.service, test.speed, test.client)
			if got := outcomes(s); got != test.want || s.Dropped != test.dropped {
				t.Errorf("got %q and %d dropped, want %q and %d", got, s.Dropped, test.want, test.dropped)
			}
			if got, want := s.Saves(analysis.EarlyRetries), int(test.client.early.Load()); got != want {
				t.Errorf("%d early retries were counted, and the client sent %d", got, want)
			}
			if s.Expectations.Met() != test.passes {
				t.Errorf("under --strict: %+v", s.Expectations)
			}
			if said := fmt.Sprint(s.Findings); strings.Contains(said, "behaved well") && !test.passes {
				t.Error(said)
			}
		})
	}
}

// The calls of fabric-cicd's own logs are recorded as serve would have seen them.
func TestServeCountsTheEarlyRetriesOfARealClient(t *testing.T) {
	for name, want := range map[string]int{"cicd-8w-30nb": 13, "cicd-8w-giveup": 28} {
		var service model.Service
		setup := study.Setup{Out: t.TempDir()}
		logs := []string{testkit.Shared(t, "recordings/clients/"+name+".log.gz")}
		logged, err := setup.ReadRecordings(t.Context(), logs, &service, false)
		testkit.Check(t, err)

		reader := recording.NewReader(service.Catalog())
		log := trace.NewLog(reader.Sink(time.Unix(0, 0)))
		for i, c := range logged.Calls {
			request := trace.Request{
				Seq:     uint64(i),
				Op:      logged.Op(&c),
				Target:  fmt.Sprint("/v1/", c.URL),
				Arrived: c.Sent - logged.Calls[0].Sent,
				Latency: c.Latency(),
				Status:  int(c.Status),
				Verdict: fabric.Verdict{Throttle: c.Throttle, RetryAfter: c.RetryAfter(), Wait: c.Wait()},
			}
			fmt.Fprint(&request.Body, c.Body)
			log.Add(&request)
		}
		header := study.Header{Began: time.Unix(0, 0)}
		s := newSummary(header, reader.Close(), &service, nil, len(logged.Calls))
		if got := s.Saves(analysis.EarlyRetries); got != want {
			t.Errorf("%s: got %d early retries, want %d", name, got, want)
		}
	}
}
