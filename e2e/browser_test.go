package e2e

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"tensile/internal/testkit"
)

// hostile is a name that is markup, a formula, right-to-left text and a terminal escape.
const hostile = "=1+1 </script><img src=x onerror=alert(1)> \u202eשלום \x1b[31m"

// inspection lists what is wrong with a page as it is laid out.
const inspection = `(() => {
	const faults = [], root = document.documentElement, images = [...document.images];
	if (root.scrollWidth > root.clientWidth) faults.push("it is wider than the window");
	if (document.querySelector(".answer").getBoundingClientRect().bottom > innerHeight) faults.push("the answer is below the fold");
	if (document.scripts.length) faults.push("it has a script");
	if (!images.length) faults.push("it has no chart");
	for (const image of images) {
		if (!image.naturalWidth) faults.push("a chart does not load: " + image.alt);
		if (image.alt.length < 30) faults.push("a chart has no text alternative");
		if (image.width < 600) faults.push("a chart is too small to read");
	}
	if (matchMedia("print").matches && [...document.querySelectorAll(".scroll")].some(e => e.scrollWidth > root.clientWidth)) faults.push("something is cut off in print");
	return faults;
})()`

// reports makes one of each kind, and returns their folders.
func reports(t *testing.T) (dirs []string) {
	dir := t.TempDir()
	plan := testkit.File(t, "plan.yaml",
		`{name: $name, vars: {calls: 30}, service: {limits: {platform: 10/min}, capacity: F2},
flows: [{name: $name, identity: $name, steps: [{call: list-items, times: $calls, cu_seconds: 400, kind: interactive}]}]}`)
	set := "--set=name=" + hostile
	for _, args := range [][]string{
		{"run", plan, set}, {"predict", plan, set, "--runs=20", "--sweep=calls=5,50"}, {"tune", plan, set, "--vary=burst"}, {"size", plan, set},
		{"explain", "run"}, {"probe", "list-folders"}, {"report", "run", "predict"}, {"serve", "sh", "-c", `tensile run "$0" "$1" --scale 0.1 --yes --allow compute --max-cu-seconds 1e6 --target $TENSILE_URL`, plan, set},
	} {
		cmd := exec.CommandContext(t.Context(), "tensile", append([]string{args[0], "--out", args[0]}, args[1:]...)...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil && cmd.ProcessState.ExitCode() != 1 {
			t.Fatalf("%v: %v\n%s", args, err, out)
		}
		dirs = append(dirs, filepath.Join(dir, args[0]))
	}
	return dirs
}

func TestEachKindOfReportInABrowser(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a browser")
	}
	chromium, err := exec.LookPath("chromium")
	testkit.Needs(t, err)
	// With no name to resolve, the browser reaches nothing but the files.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium), chromedp.NoSandbox,
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	defer stop()
	ctx, closeTab := chromedp.NewContext(ctx)
	defer closeTab()
	requests := chromedp.Events(ctx, network.RequestWillBeSent)
	complaints := chromedp.Events(ctx, log.EntryAdded)
	for _, dir := range reports(t) {
		for _, view := range []struct {
			media         string
			width, height int64
		}{{"screen", 375, 667}, {"screen", 1280, 800}, {"print", 700, 1000}} {
			_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia,
				emulation.SetEmulatedMediaParams{Media: view.media})
			testkit.Check(t,
				cmp.Or(err,
					chromedp.Do(ctx, chromedp.EmulateViewport(view.width, view.height),
						chromedp.Navigate("file://"+filepath.Join(dir, "report.html")))))
			if faults, err := chromedp.Run(
				ctx,
				chromedp.Evaluate[[]string](inspection),
			); err != nil ||
				len(faults) > 0 {
				t.Errorf("%s, %v: %q, %v", filepath.Base(dir), view, faults, err)
			}
		}
	}
	// A last page makes one request that fails. It must be the first request and the first complaint.
	testkit.Check(t,
		chromedp.Do(ctx, chromedp.Navigate("file://"+testkit.File(t, "report.html", `<img src="control.png">`))))
	for request, err := range requests {
		testkit.Check(t, err)
		if strings.HasSuffix(request.Request.URL, "/control.png") {
			break
		} else if url := request.Request.URL; !strings.HasPrefix(url, "data:") && !strings.HasSuffix(url,
			"/report.html") {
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
