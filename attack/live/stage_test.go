package live

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"tensile/attack"
	"tensile/attack/engine"
	"tensile/fabric"
	"tensile/internal/testkit"
	"tensile/model"
	"tensile/plans"
	"tensile/simulator"
	"tensile/simulator/tenant"
	"tensile/trace"
)

// A stage is the simulator behind a server that a test can make misbehave.
type stage struct {
	*testing.T
	simulator *simulator.Simulator
	server    *httptest.Server
	folder    *trace.Folder
	journal   *Journal
	principal string
	waits     []Wait

	mu    sync.Mutex
	rules []*rule
	lines []string // of the requests so far
}

// A rule answers the requests whose line holds some text, in place of the simulator.
type rule struct {
	text   string
	times  int
	answer http.HandlerFunc
}

const (
	always = -1
	runID  = "r4nd0m"
	someID = "0a0a0a0a-1111-4111-8111-111111111111"
)

var workspace = "/v1/workspaces/" + tenant.FirstWorkspace

func newStage(t *testing.T) *stage {
	s := &stage{T: t, principal: "maker", folder: &trace.Folder{Dir: t.TempDir()}}
	s.simulator = simulator.New(simulator.Options{
		Service: model.Service{Latency: model.Fixed(time.Duration(0))},
		Tenant:  tenant.Seed{Workspaces: 1},
		Speed:   simulatorSpeed,
	})
	s.server = httptest.NewServer(s)
	t.Cleanup(s.server.Close)
	s.journal = NewJournal(s.folder, Destination{Name: s.server.URL, SignIn: true}, runID)
	return s
}

// simulatorSpeed makes every task end before it can be polled.
const simulatorSpeed = 1e7

func (s *stage) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	line, answer := r.Method+" "+r.RequestURI, s.simulator.ServeHTTP
	s.mu.Lock()
	s.lines = append(s.lines, line)
	matches := func(rule *rule) bool { return rule.times != 0 && strings.Contains(line, rule.text) }
	if i := slices.IndexFunc(s.rules, matches); i >= 0 {
		s.rules[i].times--
		answer = s.rules[i].answer
	}
	s.mu.Unlock()
	answer(w, r)
}

func (s *stage) on(text string, times int, answer http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rules = append(s.rules, &rule{text, times, answer})
}

// assume lets the requests whose line holds some text succeed, though the tenant lacks what they name.
func (s *stage) assume(text string) {
	s.on(text, always, func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set(simulator.HeaderAssume, "1 0 0 {}")
		s.simulator.ServeHTTP(w, r)
	})
}

func (s *stage) forgetRules() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rules = nil
}

// requests returns a copy of the lines so far, since a request that was given up on may still arrive.
func (s *stage) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.lines)
}

func (s *stage) forgetRequests() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lines = nil
}

// reply answers with a status, a body, and headers as names and values in turn.
func reply(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func problem(status int, code string) http.HandlerFunc {
	return reply(status, `{"errorCode":"`+code+`"}`)
}

func drop(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// carriedOut lets the simulator act on a request, and gives another answer.
func (s *stage) carriedOut(answer http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.simulator.ServeHTTP(httptest.NewRecorder(), r)
		answer(w, r)
	}
}

func (s *stage) target() attack.Target {
	token := fabric.PlaceholderToken(fabric.Identity{Tenant: "t", Name: s.principal})
	return attack.Target{
		URL:        s.server.URL,
		PowerBIURL: s.server.URL,
		Run:        runID,
		Token:      func(fabric.Identity, *fabric.Operation) (string, error) { return token, nil },
	}
}

// compile reads a flow of steps, in which $w is the seeded workspace.
func compile(t testkit.Failer, steps string) *plans.Program {
	t.Helper()
	text := fmt.Sprintf("vars: {w: %s}\nflows: [{client: {attempts: 1, poll: 1ms}, steps: [%s]}]",
		tenant.FirstWorkspace, steps)
	plan, err := plans.Source{File: "plan.yaml", Text: []byte(text)}.Parse(plans.Options{})
	testkit.Check(t, err)
	program, err := plan.Compile()
	testkit.Check(t, err)
	return program
}

// foresee judges the first request of each step.
func foresee(t testkit.Failer, steps string) *Outlook {
	t.Helper()
	requests, err := attack.FirstRequests(compile(t, steps))
	testkit.Check(t, err)
	return Foresee(requests)
}

func allowing(allow ...Permission) Bounds {
	return Bounds{Allow: allow, MaxCalls: 1000, MaxDuration: time.Hour, MaxCUSeconds: 1e6}
}

// play sends steps under a guard, and returns what stopped them.
func (s *stage) play(guard *Guard, steps string) error {
	s.Helper()
	program, target := compile(s, steps), s.target()
	target.Guard = guard
	guard.Begin(time.Now(), s.journal)
	wire, err := attack.NewWire(program, target)
	testkit.Check(s, err)
	defer wire.Close()
	return attack.RealTime(s.Context(), engine.New(program, 1, trace.Sinks{}), wire, time.Now(), guard.Tick)
}

// run sends steps that may do anything. It then reopens the journal, so that the file is what is tested.
func (s *stage) run(steps string) {
	s.Helper()
	_ = s.play(&Guard{Bounds: allowing(Write, Compute, Admin)}, steps) // a test judges what is left
	s.reopen()
}

func (s *stage) reopen() {
	s.Helper()
	testkit.Check(s, s.journal.Close())
	var err error
	s.journal, err = OpenJournal(s.folder)
	testkit.Check(s, err)
}

// later lets the time pass in which a creation could still show.
func (s *stage) later() {
	for _, e := range s.journal.Left() {
		e.ShowsBy = time.Time{}
	}
}

func (s *stage) clean() {
	s.Helper()
	testkit.Check(s, s.cleanUntil(s.Context()))
}

func (s *stage) cleanUntil(ctx context.Context) error {
	s.forgetRequests()
	return s.journal.Clean(ctx, s.target(), func(w Wait) { s.waits = append(s.waits, w) })
}

// leaves checks the states of what is left, the latest first, each with the start of its trouble if it has one.
func (s *stage) leaves(want ...string) {
	s.Helper()
	var got []string
	for _, e := range s.journal.Left() {
		got = append(got, strings.TrimSpace(string(e.State)+" "+e.Trouble))
	}
	if !slices.EqualFunc(got, want, strings.HasPrefix) || s.journal.left != len(got) {
		s.Fatalf("the journal has %q and counts %d, want %q; the latest requests were %q", got,
			s.journal.left, want, s.requests())
	}
}

// holds checks the names of what the tenant has gained.
func (s *stage) holds(want ...string) {
	s.Helper()
	var got []string
	lists := []string{"/v1/workspaces", workspace + "/folders", workspace + "/items", workspace + "/recoverableItems"}
	for _, path := range lists {
		request, response := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer inspector")
		s.simulator.ServeHTTP(response, request)
		for _, name := range gjson.Get(response.Body.String(), "value.#.displayName").Array() {
			got = append(got, cmp.Or(name.Str, "?"))
		}
	}
	if !slices.Equal(got[1:], want) {
		s.Fatalf("the tenant has gained %q, want %q", got[1:], want)
	}
}

func (s *stage) sent(text string) int {
	isOther := func(line string) bool { return !strings.Contains(line, text) }
	return len(slices.DeleteFunc(s.requests(), isOther))
}
