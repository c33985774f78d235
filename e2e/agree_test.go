package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tensile/plans"
)

// quickToTune are the examples that tune answers in about a second.
var quickToTune = []string{"burst", "data-agent", "deployment", "polling", "report", "shared-quota", "spark"}

// questions lists the commands that are put to an example. Each writes the folder of its own name.
func questions(example string) [][]string {
	commands := [][]string{
		{"predict", example, "--out=predict"},
		{"run", example, "--out=run"},
		{"explain", "run", "--out=explain"},
		{"predict", example, "--scale=0.5", "--runs=5", "--out=runs"},
		{"report", "run", "runs", "--out=comparison"},
	}
	if slices.Contains(quickToTune, example) {
		commands = append(commands, []string{"tune", example, "--out=tune"})
	}
	if source, _ := plans.Example(example); regexp.MustCompile(`(?m)^ +capacity:`).Match(source.Text) {
		commands = append(commands, []string{"size", example, "--out=size"})
	}
	if sweep, ok := sweeps[example]; ok {
		commands = append(commands, []string{"predict", example, "--sweep=" + sweep, "--out=sweep"})
	}
	return commands
}

var sweeps = map[string]string{
	"shared-quota": "workspaces=6000,5000,1000",
	"tenant-scan":  "client=no-retry,pbimonitor",
	"workers":      "workers=1,4,64",
}

func TestEveryExamplesReportsAgreeWithThemselves(t *testing.T) {
	for _, example := range plans.ExampleNames() {
		t.Run(example, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			for _, args := range questions(example) {
				execute(t, dir, append(args, "--png=false", "--verbose")...)
				p := readPage(t, filepath.Join(dir, strings.TrimPrefix(args[len(args)-1], "--out=")))
				p.checkWords(t)
				for _, fault := range audited(p).faults {
					t.Errorf("%s: %s", args, fault)
				}
			}
		})
	}
}

func TestOneWrongFigureInAnyPlaceIsFound(t *testing.T) {
	dir := t.TempDir()
	execute(t, dir, "predict", "overload", "--png=false", "--out=.")
	markup := readText(t, dir, "report.html")
	for in, before := range map[place]string{
		inSentences: `<p class="answer">[^<]* (133) of 714`,
		inTiles:     `<dd>(133)<`,
		inTables:    `(?s)>By flow<.*?>(130)</td>`,
		inCharts:    `refused: capacity (10)`,
	} {
		at := regexp.MustCompile(before).FindStringSubmatchIndex(markup)
		if at == nil {
			t.Fatalf("the page has no %s", before)
		}
		wrong := fmt.Sprint(markup[:at[2]], number(markup[at[2]:at[3]])+1, markup[at[3]:])
		faults := audited(parsePage(t, dir, wrong)).faults
		isElsewhere := func(fault string) bool { return !strings.HasPrefix(fault, string(in)) }
		if len(faults) == 0 || slices.ContainsFunc(faults, isElsewhere) {
			t.Errorf("one refusal too many in the %s gives the faults %q", in, faults)
		}
	}
}

func TestAPageWithNothingToCompareFails(t *testing.T) {
	dir := t.TempDir()
	execute(t, dir, "predict", "overload", "--png=false", "--out=.")
	for in, empty := range map[place]func(*page){
		inSentences: func(p *page) { clear(p.sentences) },
		inTiles:     func(p *page) { p.tiles = nil },
		inTables:    func(p *page) { p.tables = nil },
		inCharts:    func(p *page) { p.charts = nil },
	} {
		p := readPage(t, dir)
		empty(p)
		if faults := audited(p).faults; !strings.Contains(strings.Join(faults, "\n"), string(in)+":") {
			t.Errorf("a page without %s has the faults %q", in, faults)
		}
	}
}

// The parts of a summary that only some runs have are not passed over.
func TestEachFigureIsComparedWhereverItIsStated(t *testing.T) {
	everywhere := []place{inSentences, inTiles, inTables, inCharts}
	besideTiles := []place{inSentences, inTables, inCharts}
	for command, topics := range map[string]map[string][]place{
		"predict overload": {
			"calls.sent":           everywhere,
			"calls.refused":        everywhere,
			"peak":                 besideTiles,
			"peak_10m_percent":     {inTables, inCharts},
			"minutes_all_rejected": besideTiles,
			"advice":               {inSentences},
		},
		"predict deployment":                        {"finish_seconds": everywhere, "refused": besideTiles},
		"predict workers --sweep=workers=1,64":      {"sweep": besideTiles},
		"predict ci-pipelines --runs=5 --scale=0.5": {"range.median_finish_seconds": {inSentences, inCharts}},
		"tune deployment":                           {"calls.refused": everywhere, "advice": {inSentences}},
		"size nightly": {
			"monthly_cost":          everywhere,
			"monthly_cost_reserved": everywhere,
			"peak_24h_percent":      {inTables, inCharts},
		},
	} {
		dir := t.TempDir()
		execute(t, dir, append(strings.Fields(command), "--png=false", "--out=.")...)
		compared := audited(readPage(t, dir)).compared
		for topic, places := range topics {
			for _, in := range places {
				if !slices.Contains(compared[topic], in) {
					t.Errorf("%s: %s was not compared in the %s", command, topic, in)
				}
			}
		}
	}
}
