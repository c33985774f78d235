package e2e

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
	vegeta "github.com/tsenart/vegeta/v12/lib"

	"tensile/cli"
	"tensile/internal/testkit"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"tensile": tensile})
}

// reporters are the commands that write a report.
var reporters = []string{"run", "predict", "tune", "size", "explain", "probe", "serve", "proxy", "report"}

// tensile is the program. Where $VERBOSE is set it is given --verbose, so that a script sees every sentence.
func tensile() {
	if os.Getenv("VERBOSE") != "" && len(os.Args) > 1 && slices.Contains(reporters, os.Args[1]) {
		os.Args = slices.Insert(os.Args, 2, "--verbose")
	}
	os.Exit(cli.Main())
}

func TestScripts(t *testing.T) { runScripts(t, testscript.Params{Dir: "testdata/script"}) }

func TestReleasedFormatsStillOpen(t *testing.T) {
	runScripts(t, testscript.Params{Dir: "testdata/format-1"})
}

// TestSharedScripts runs the scripts that read recordings and samples, which they find in $SHARED.
func TestSharedScripts(t *testing.T) {
	shared := testkit.Shared(t, "")
	runScripts(t, testscript.Params{Dir: "testdata/shared", Setup: func(env *testscript.Env) error {
		env.Setenv("SHARED", shared)
		return nil
	}})
}

func runScripts(t *testing.T, params testscript.Params) {
	params.Cmds = map[string]func(*testscript.TestScript, bool, []string){
		"exits":    exits,
		"json":     hasFields,
		"await":    await,
		"vegeta":   vegetaReport,
		"seen":     seen,
		"leakless": leakless,
		"needs":    needs,
		"utf8":     isUTF8,
	}
	params.ContinueOnError = true
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Values[testKey{}] = env.T()
		env.Setenv("GORACE", "atexit_sleep_ms=0")
		env.Setenv("VERBOSE", "1")
		if setup == nil {
			return nil
		}
		return setup(env)
	}
	testscript.Run(t, params)
}

// exits CODE COMMAND... runs a command that must end with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// needs PROGRAM [ARGS] skips the script, or in CI fails it, if the program is missing or fails with those arguments.
func needs(ts *testscript.TestScript, _ bool, args []string) {
	_, err := exec.LookPath(args[0])
	if err == nil && len(args) > 1 {
		err = exec.Command(args[0], args[1:]...).Run()
	}
	testkit.Needs(ts.Value(testKey{}).(testkit.Skipper), err)
}

type testKey struct{}

// utf8 DIR checks that every file in a folder is valid UTF-8.
func isUTF8(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(filepath.WalkDir(ts.MkAbs(args[0]), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !utf8.ValidString(ts.ReadFile(path)) {
			ts.Fatalf("%s is not UTF-8", path)
		}
		return err
	}))
}

// json FILE PATH=VALUE... checks fields, by gjson paths. A value may be a range, LOW..HIGH.
func hasFields(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !gjson.Valid(text) {
		ts.Fatalf("%s is not JSON", args[0])
	}
	for _, check := range args[1:] {
		at := strings.LastIndexByte(check, '=')
		got, want := gjson.Get(text, check[:at]), check[at+1:]
		low, high, isRange := strings.Cut(want, "..")
		inRange := isRange && got.Type == gjson.Number && got.Num >= gjson.Parse(low).Num &&
			got.Num <= gjson.Parse(high).Num
		if !inRange && got.Raw != want && (got.Type != gjson.String || got.Str != want) {
			ts.Fatalf("%s is %s, want %s", check[:at], got.Raw, want)
		}
	}
}

// await FILE TEXT waits until a file holds the text.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if text, _ := os.ReadFile(ts.MkAbs(args[0])); strings.Contains(string(text), args[1]) {
			return
		}
	}
	ts.Fatalf("%s never held %q", args[0], args[1])
}

// vegeta FILE prints vegeta's own JSON report of a results file.
func vegetaReport(ts *testscript.TestScript, _ bool, args []string) {
	var metrics vegeta.Metrics
	decode := vegeta.DecoderFor(strings.NewReader(ts.ReadFile(args[0])))
	for result := new(vegeta.Result); decode(result) == nil; result = new(vegeta.Result) {
		metrics.Add(result)
	}
	metrics.Close()
	ts.Check(vegeta.NewJSONReporter(&metrics).Report(ts.Stdout()))
}
