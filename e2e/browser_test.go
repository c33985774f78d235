package e2e

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/rogpeppe/go-internal/txtar"

	"tensile/internal/testkit"
)

// hostile is a name that is markup, a formula, right-to-left text and a terminal escape.
const hostile = "=1+1 </script><img src=x onerror=alert(1)> \u202eשלום \x1b[31m"

// kinds are the kinds of page. Each is written to the folder of its name, where later commands find it.
var kinds = []struct {
	name    string
	command string
	shows   string // a path in the summary, without which the page is not of its kind
}{
	{"run", "run plan.yaml --set=name=$NAME", "predicted"},
	{"baseline", "run plan.yaml --set=name=$NAME --set=latency=9s --baseline=run", "baseline"},
	{"range-and-sweep", "predict plan.yaml --set=name=$NAME --runs=20 --sweep=calls=5,50", "range"},
	{"cliff", "predict shared-quota --sweep=workspaces=6000,5000,1000", "sweep.cliff"},
	{"copies", "predict ci-pipelines --seed=4", "copies.1"},
	{"overload", "predict overload", "capacities.0.changes"},
	{"load-test", "predict report --find=users", "found"},
	{"tune", "tune plan.yaml --set=name=$NAME --vary=burst", "best"},
	{"tune-pace", "tune deployment", "map"},
	{"size-plan", "size plan.yaml --set=name=$NAME", "recommended"},
	{"size-export", "size export.csv", "top_consumers.1"},
	{"size-schedule", "size export.csv --every=1d", `options.#(kind=="schedule")`},
	{"size-split", "size nightly", `options.#(kind=="split")`},
	{"incidents", "explain export.csv --sku=F2", "incidents.0"},
	{"explain-run", "explain run", "bursts.0"},
	{"explain-gaps", "explain months.csv", "bursts.1"},
	{"probe", "probe list-folders", "limits.0"},
	{"comparison", "report run baseline", "runs.1"},
	{"serve", "serve --service=short.yaml sh client.sh", "verdict"},
	{"proxy", "serve sh proxied.sh", "passed_on"},
}

var (
	//go:embed testdata/inspect.js
	inspection string
	//go:embed testdata/point.js
	pointing string
)

// makePages writes a page of each kind, and returns the folder that holds them.
func makePages(t *testing.T) string {
	dir := t.TempDir()
	inputs, err := txtar.ParseFile("testdata/browser.txtar")
	testkit.Check(t, err)
	testkit.Check(t, txtar.Write(inputs, dir))
	rows := "end,kind,cu_seconds,workspace,item\n"
	for minute := range 90 {
		rows += fmt.Sprintf("2026-05-04T%02d:%02d:00Z,interactive,%d,Sales,%s\n", 9+minute/60, minute%60, 5*minute, hostile)
	}
	rows += "2026-05-04T23:00:00Z,background,9000,Loads,Nightly\n"
	testkit.Check(t, os.WriteFile(filepath.Join(dir, "export.csv"), []byte(rows), 0o600))
	t.Setenv("NAME", hostile)
	for _, kind := range kinds {
		args := strings.Fields(kind.command)
		for i := range args {
			args[i] = os.ExpandEnv(args[i])
		}
		if kind.name != "proxy" { // whose script names the folder
			args = slices.Insert(args, 1, "--out="+kind.name)
		}
		execute(t, dir, slices.Insert(args, 1, "--png=false")...)
	}
	return dir
}

// A view is a way to look at a page.
type view struct {
	media, scheme string
	width, height int64
}

var (
	phone   = view{"screen", "light", 390, 844}
	desktop = view{"screen", "light", 1280, 800}
	views   = []view{
		phone,
		desktop,
		{"screen", "dark", 390, 844},
		{"screen", "dark", 1280, 800},
		{"print", "dark", 700, 1000}, // A4 within its margins, from a browser in dark mode
	}
)

// A tab shows the page of one folder.
type tab struct {
	*testing.T
	ctx context.Context
	dir string
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	testkit.Check(b, chromedp.Do(b.ctx, steps...))
}

func (b tab) evaluate[T any](script string) T {
	b.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	testkit.Check(b, err)
	return result
}

func (b tab) open() {
	b.Helper()
	b.show(desktop)
	b.do(chromedp.Navigate("file://" + filepath.Join(b.dir, "report.html")))
}

func (b tab) show(v view) {
	b.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Media:    v.media,
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: v.scheme}},
	})
	testkit.Check(b, err)
	b.do(chromedp.EmulateViewport(v.width, v.height))
}

func (b tab) checkLayout() {
	for _, v := range views {
		b.show(v)
		for _, fault := range b.evaluate[[]string](inspection) {
			b.Errorf("%v: %s", v, fault)
		}
		if v != phone && v != desktop {
			continue
		}
		for _, fault := range b.evaluate[[]string](pointing) {
			b.Errorf("%v: %s", v, fault)
		}
	}
}

// checkReadOuts steps through every chart by keyboard, and holds what it reads to the summary.
func (b tab) checkReadOuts(p *page) {
	const stepThrough = `Array.from({length: %d}, (_, i) => {
		document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key: i ? "ArrowRight" : "Home"}));
		return document.activeElement.querySelector("output").textContent;
	})`
	b.show(desktop)
	for _, c := range p.charts {
		if c.name == "consumers" { // whose bars lie on their sides
			continue
		}
		if len(c.stops) == 0 {
			b.Fatalf("%s has no read-out", c.name)
		}
		b.checkDevices(c)
		for i, text := range b.evaluate[[]string](fmt.Sprintf(stepThrough, len(c.stops))) {
			if want := strings.Join(c.stops[i].Lines, "\n"); text != want {
				b.Errorf("%s reads %q at its stop %q", c.name, text, want)
			}
			c.stops[i].Lines = strings.Split(text, "\n")
		}
	}
	for _, fault := range audited(p).faults {
		b.Error(fault)
	}
}

// checkDevices uses the browser's own mouse and keys on the ends of a chart, and leaves the focus there.
func (b tab) checkDevices(c drawn) {
	area := fmt.Sprintf(`document.querySelector("#chart-%s .plot")`, c.name)
	expect := func(device string, stop int) {
		shown := b.evaluate[string](area + `.querySelector(".reading output")?.textContent ?? ""`)
		if want := strings.Join(c.stops[stop].Lines, "\n"); shown != want {
			b.Errorf("%s reads %q by %s, want %q", c.name, shown, device, want)
		}
	}
	corner := b.evaluate[struct{ X, Y float64 }](area + `.scrollIntoView(), ` + area + `.getBoundingClientRect().toJSON()`)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, corner.X+2, corner.Y+20))
	expect("mouse", 0)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, 0, 0))
	b.evaluate[bool](area + `.focus(), true`)
	b.do(chromedp.KeyEvent(kb.End + kb.ArrowLeft))
	expect("keyboard", max(len(c.stops)-2, 0))
}

// checkWithoutScripts wants the same words and drawings, in the same room, as with them. It leaves the page open.
func (b tab) checkWithoutScripts() {
	const measure = `[document.body.innerText, document.body.offsetHeight,
		...[...document.querySelectorAll("svg")].map((svg) => svg.clientHeight)].join()`
	turnOff := func(isOff bool) {
		params := emulation.SetScriptExecutionDisabledParams{Value: isOff}
		_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, params)
		testkit.Check(b, err)
	}
	turnOff(true)
	b.open()
	hasRun := b.evaluate[bool](`document.querySelector("output") !== null`)
	without := b.evaluate[string](measure)
	turnOff(false)
	b.open()
	if hasRun || without != b.evaluate[string](measure) {
		b.Errorf("without scripts, the page is not the same; the script ran: %v", hasRun)
	}
}

func startBrowser(t *testing.T) context.Context {
	if testing.Short() {
		t.Skip("it starts a browser")
	}
	chromium, err := exec.LookPath("chromium")
	testkit.Needs(t, err)
	// With no name to resolve, the browser reaches nothing but the files.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium), chromedp.NoSandbox,
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return ctx
}

func TestEachKindOfReportInABrowser(t *testing.T) {
	ctx := startBrowser(t)
	requests := chromedp.Events(ctx, network.RequestWillBeSent)
	complaints := chromedp.Events(ctx, log.EntryAdded)
	dir := makePages(t)
	for _, kind := range kinds {
		t.Run(kind.name, func(t *testing.T) {
			b := tab{T: t, ctx: ctx, dir: filepath.Join(dir, kind.name)}
			p := readPage(t, b.dir)
			if !p.summary.Get(kind.shows).Exists() {
				t.Fatalf("its summary has no %s", kind.shows)
			}
			p.checkWords(t)
			b.checkWithoutScripts()
			b.checkLayout()
			b.checkReadOuts(p)
		})
	}
	// A last page makes one request that fails. It must be the first request and the first complaint.
	control := testkit.File(t, "report.html", `<img src="control.png">`)
	testkit.Check(t, chromedp.Do(ctx, chromedp.Navigate("file://"+control)))
	for request, err := range requests {
		testkit.Check(t, err)
		url := request.Request.URL
		if strings.HasSuffix(url, "/control.png") {
			break
		}
		if !strings.HasPrefix(url, "data:") && !strings.HasSuffix(url, "/report.html") {
			t.Errorf("a page asked for %s", url)
		}
	}
	for complaint, err := range complaints {
		testkit.Check(t, err)
		if strings.HasSuffix(complaint.Entry.URL, "/control.png") {
			break
		}
		t.Errorf("the console says: %s", complaint.Entry.Text)
	}
}

// The recording has 8,638 calls of many operations, on four days across five months.
func TestTheReportOfARealRecordingIsShortAndWhole(t *testing.T) {
	const mostPixels = 7000
	recording := testkit.Shared(t, "recordings/fabric-cli-calls.csv")
	b := tab{T: t, ctx: startBrowser(t), dir: t.TempDir()}
	execute(t, b.dir, "explain", recording, "--png=false", "--out=.")
	b.open()
	if pixels := b.evaluate[int]("document.body.offsetHeight"); pixels > mostPixels {
		t.Errorf("the page is %d pixels long", pixels)
	}
	p := readPage(t, b.dir)
	for _, want := range []string{"began on Thu 2026-01-29 07:05:28 UTC", "idle"} {
		if !strings.Contains(p.text, want) {
			t.Errorf("the page does not say %q", want)
		}
	}
	if strings.Contains(p.text, "since the start") {
		t.Error("a chart counts from the start, and not in dates")
	}
	p.checkWords(t)
	b.checkLayout()
	b.checkReadOuts(p)
}
