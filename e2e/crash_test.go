//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"tensile/internal/testkit"
	"tensile/model"
	"tensile/simulator"
	"tensile/simulator/tenant"
)

// A rig runs tensile against a simulator of its own, and can step in at any request.
type rig struct {
	*testing.T
	dir       string
	url       string
	simulator *simulator.Simulator
	before    string // the tenant

	mu       sync.Mutex
	running  *exec.Cmd
	output   bytes.Buffer
	requests int
	// intercept, if not nil, answers the n-th request in place of the simulator, if it reports true.
	intercept func(n int, w http.ResponseWriter, r *http.Request) bool
}

// builder makes things in a workspace of its own and in one that is there, and deletes one of them softly.
const builder = `
flows:
  - client: {poll: 1ms}
    steps:
      - {call: create-workspace, as: workspace, body: {displayName: 'own-${run}'}}
      - {call: create-item, body: {displayName: inner, type: Notebook}}
      - {call: pbi-create-group, body: {name: 'group-${run}'}}
      - {call: create-folder, with: {workspaceId: WORKSPACE}, as: folder, body: {displayName: 'folder-${run}'}}
      - call: create-notebook
        with: {workspaceId: WORKSPACE}
        as: notebook
        body: {displayName: 'followed-${run}', folderId: $folder.id}
      - call: create-item
        with: {workspaceId: WORKSPACE}
        follow: false
        body: {displayName: 'unfollowed-${run}', type: Report, folderId: $folder.id}
      - {call: delete-notebook, with: {workspaceId: WORKSPACE}}
`

func newRig(t *testing.T, plan string) *rig {
	r := &rig{T: t, dir: t.TempDir()}
	r.simulator = simulator.New(simulator.Options{
		Service: model.Service{Latency: model.Fixed(time.Duration(0))},
		Tenant:  tenant.Seed{Workspaces: 1, Items: 2, Folders: 1},
		Speed:   1e7, // so that every task has ended by its first poll
	})
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.url, r.before = server.URL, r.tenant()
	r.write("plan.yaml", strings.ReplaceAll(plan, "WORKSPACE", tenant.FirstWorkspace))
	r.write("az",
		"#!/bin/sh\necho '{\"accessToken\": \""+token("person", time.Hour, 0)+"\", \"expires_on\": 4102444800}'")
	return r
}

func (r *rig) write(name, text string) {
	testkit.Check(r, os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o700))
}

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	r.requests++
	n, intercept := r.requests, r.intercept
	r.mu.Unlock()
	if intercept == nil || !intercept(n, w, request) {
		r.simulator.ServeHTTP(w, request)
	}
}

func (r *rig) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.output.Write(p)
}

func (r *rig) printed() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(strings.Fields(r.output.String()), " ")
}

func (r *rig) signal(s syscall.Signal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	_ = r.running.Process.Signal(s) // it may have ended
}

// await returns once the command has printed the text.
func (r *rig) await(text string) {
	for deadline := time.Now().Add(2 * time.Minute); !strings.Contains(r.printed(), text); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Errorf("it never printed %q, but %s", text, r.printed())
			return
		}
	}
}

const runLine = "exec tensile run plan.yaml --target fabric --auth azure-cli --allow write --yes --out load"

// shell runs a line as a pipeline does, but against the rig, and returns its exit code: -1 if it was killed.
func (r *rig) shell(line string) int {
	command := exec.Command("bash", "-e", "-c",
		strings.ReplaceAll(line, "--target fabric", "--allow sign-in --target "+r.url))
	command.Dir = r.dir
	command.Stdout = r
	command.Stderr = r
	command.Env = append(os.Environ(), "PATH="+r.dir+":"+os.Getenv("PATH"), "GITHUB_STEP_SUMMARY=step.md",
		"GORACE=atexit_sleep_ms=0")
	r.mu.Lock()
	r.output.Reset()
	r.running = command
	err := command.Start()
	r.mu.Unlock()
	testkit.Check(r, err)
	_ = command.Wait() // the code tells
	return command.ProcessState.ExitCode()
}

func (r *rig) exits(want int, line string, prints ...string) {
	r.Helper()
	if got := r.shell(line); got != want {
		r.Fatalf("%s: exit code %d, want %d; it printed %s", line, got, want, r.printed())
	}
	for _, pattern := range prints {
		if !regexp.MustCompile(pattern).MatchString(r.printed()) {
			r.Fatalf("%s: no match for %q in %s", line, pattern, r.printed())
		}
	}
}

func (r *rig) tenant() string {
	var all strings.Builder
	workspace := "/v1/workspaces/" + tenant.FirstWorkspace
	for _, path := range []string{"/v1/workspaces", workspace + "/folders", workspace + "/items", workspace + "/recoverableItems"} {
		request := httptest.NewRequest(http.MethodGet, path, nil)
		response := httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer inspector")
		r.simulator.ServeHTTP(response, request)
		all.WriteString(response.Body.String())
	}
	return all.String()
}

func (r *rig) isAsItWas() {
	r.Helper()
	if now := r.tenant(); now != r.before {
		r.Fatalf("the tenant holds\n%s\nand held\n%s", now, r.before)
	}
}

// killAt kills the command when its n-th request comes, before or after that is carried out.
func (r *rig) killAt(at int, isCarriedOut bool) {
	r.intercept = func(n int, _ http.ResponseWriter, request *http.Request) bool {
		if n != at {
			return false
		}
		if isCarriedOut {
			r.simulator.ServeHTTP(httptest.NewRecorder(), request)
		}
		r.signal(syscall.SIGKILL)
		panic(http.ErrAbortHandler)
	}
}

func TestRunKilledAtAnyRequestIsCleanedUp(t *testing.T) {
	whole := newRig(t, builder)
	whole.exits(0, runLine, "Deleted 6 things")
	whole.isAsItWas()
	for at := 1; at <= whole.requests; at++ {
		for _, isCarriedOut := range []bool{false, true} {
			t.Run(fmt.Sprint(at, "/", isCarriedOut), func(t *testing.T) {
				t.Parallel()
				r := newRig(t, builder)
				r.killAt(at, isCarriedOut)
				r.exits(-1, runLine)
				// Cleanup comes a day later, and so need not wait for a lost request to show.
				r.exits(
					0,
					`sed -i.old 's/"shows_by":"[^"]*"/"shows_by":"2020-01-01T00:00:00Z"/' load/created.jsonl; tensile cleanup load`,
				)
				r.isAsItWas()
				r.exits(0, "tensile cleanup load", "left nothing to delete")
			})
		}
	}
}

const holder = `flows: [{steps: [{call: create-workspace, times: 2, body: {displayName: 'w${n}'}}, {call: list-workspaces}, {wait: 1m}]}]`

func TestSignalsEndARunButNotItsCleanup(t *testing.T) {
	for _, s := range []syscall.Signal{syscall.SIGHUP, syscall.SIGTERM, syscall.SIGINT} {
		r := newRig(t, holder)
		r.intercept = func(n int, _ http.ResponseWriter, request *http.Request) bool {
			switch {
			case n == 3:
				r.signal(s)
			case request.Method == http.MethodDelete:
				r.signal(syscall.SIGHUP)
				r.signal(syscall.SIGTERM)
			}
			return false
		}
		r.exits(130, runLine, "Deleted 2 things")
		r.isAsItWas()
	}
}

func TestStoppedRunWaitsToLearnWhatItCreates(t *testing.T) {
	r := newRig(t, holder)
	r.intercept = func(n int, _ http.ResponseWriter, _ *http.Request) bool {
		if n == 2 {
			r.signal(syscall.SIGINT)
			r.await("It waits up to 30s to learn what 1 request in flight will create")
		}
		return false
	}
	r.exits(130, runLine, "Deleted 2 things")
	r.isAsItWas()
}

func TestReportComesBeforeCleanupAndCtrlCTwiceLeavesTheRest(t *testing.T) {
	r := newRig(t, strings.Replace(holder, "1m", "0s", 1))
	r.intercept = func(_ int, w http.ResponseWriter, request *http.Request) bool {
		if request.Method != http.MethodDelete {
			return false
		}
		if report, _ := os.ReadFile(filepath.Join(r.dir, "load/report.html")); !bytes.Contains(report,
			[]byte("yet to be deleted")) {
			t.Error("cleanup has begun with no report that tells of it")
		}
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
		go func() {
			r.await("Cleanup waits 1h 00m, until")
			r.signal(syscall.SIGINT)
			r.await("Another Ctrl-C leaves the rest")
			r.signal(syscall.SIGINT)
		}()
		return true
	}
	r.exits(130, runLine, "Finished in",
		"2 things that the run created could not be deleted: /v1/workspaces/.* `tensile cleanup load` tries again")
	r.intercept = nil
	r.exits(0, "tensile cleanup load", "Deleted 2 things")
	r.isAsItWas()
}

func TestFullDiskLeavesNothingBehind(t *testing.T) {
	r := newRig(t, `flows: [{workers: 4, steps: [{call: create-workspace, times: 30, body: {displayName: 'w${n}'}}]}]`)
	r.exits(3, `trap "" XFSZ; ulimit -f 4; `+runLine, "file too large", `Deleted \d+ things`)
	r.isAsItWas()
}

func TestAnotherPrincipalsNotFoundLeavesThingsListed(t *testing.T) {
	r := newRig(t, holder)
	r.killAt(3, false)
	r.exits(-1, runLine)
	r.intercept = func(_ int, w http.ResponseWriter, _ *http.Request) bool {
		http.Error(w, `{"errorCode": "WorkspaceNotFound"}`, http.StatusNotFound)
		return true
	}
	r.exits(3, "FABRIC_TOKEN="+token("other", time.Hour, 0)+" tensile cleanup load --auth token",
		"not to the principal that created it")
	r.intercept = nil
	r.exits(0, "tensile cleanup load", "Deleted 2 things")
	r.isAsItWas()
}

func TestItemsInTheRecycleBinAreReported(t *testing.T) {
	r := newRig(
		t,
		`flows: [{client: {poll: 1ms}, steps: [{call: create-notebook, with: {workspaceId: WORKSPACE}, body: {displayName: n}}]}]`,
	)
	r.intercept = func(_ int, w http.ResponseWriter, request *http.Request) bool {
		if request.URL.Query().Has("hardDelete") {
			w.WriteHeader(http.StatusForbidden)
		}
		return request.URL.Query().Has("hardDelete")
	}
	r.exits(0, runLine, "In the recycle bin.*/notebooks/.*`tensile cleanup load --auth azure-cli`")
	r.exits(0, "tensile cleanup load --auth azure-cli", "Deleted 1 thing")
	r.isAsItWas()
}

func TestWhatCannotBeUndoneIsSaidBeforeAndListedAfter(t *testing.T) {
	r := newRig(t, `flows: [{steps: [{call: pbi-post-rows, times: 3, with: {datasetId: d, tableName: t}}]}]`)
	const rows = "left at /v1.0/myorg/datasets/d/tables/t/rows"
	r.exits(3, runLine, "This cannot be undone: .*pbi-post-rows.* Finished", rows)
	r.exits(3, "tensile cleanup load", rows+".*`tensile cleanup load --forget`")
	r.exits(0, "tensile cleanup load --forget", "now forgotten")
	r.exits(0, "tensile cleanup load", "left nothing to delete")
	r.exits(0, "rm -r load; "+runLine+" --allow lasting", rows)
	r.exits(0, "tensile cleanup load", rows)
}

func TestTokenThatWillNotLastIsToldOfBeforeAnythingIsSent(t *testing.T) {
	r := newRig(t, strings.Replace(holder, "1m", "23m", 1))
	line := strings.Replace(runLine, "azure-cli", "token", 1)
	r.exits(3, "FABRIC_TOKEN="+token("person", 28*time.Second, 0)+" "+line,
		`expires in \d+s, before the run is expected to end, and cannot be renewed`)
	if r.requests > 0 {
		t.Errorf("it sent %d requests, which it would have no time to undo", r.requests)
	}
}

func TestPipelineSnippetsCleanUpAfterACrash(t *testing.T) {
	snippets := 0
	for _, block := range fencePattern.FindAllStringSubmatch(read(t, "../docs/live.md"), -1) {
		var steps []struct {
			Run, If, Condition string
			Inputs             struct {
				InlineScript string `yaml:"inlineScript"`
			}
		}
		if block[1] != "yaml" || yaml.Unmarshal([]byte(block[2]), &steps) != nil {
			continue
		}
		snippets++
		for _, plan := range []string{holder, "no plan"} {
			r := newRig(t, plan)
			r.killAt(3, false)
			hasFailed := false
			for _, step := range steps {
				switch line := step.Run + step.Inputs.InlineScript; {
				case line == "":
				case !hasFailed:
					hasFailed = r.shell(line) != 0
				case step.If+step.Condition == "always()":
					r.exits(0, line)
				}
			}
			if !hasFailed || plan == holder && r.requests != 5 {
				t.Errorf("failed is %t after %d requests, want a crash at the third and two deletions",
					hasFailed, r.requests)
			}
			r.isAsItWas()
		}
	}
	if snippets != 2 {
		t.Errorf("found %d snippets, want 2", snippets)
	}
}
