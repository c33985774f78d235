package report

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/tidwall/gjson"

	"tensile/internal/input"
	"tensile/internal/testkit"
	"tensile/study"
	"tensile/study/reopen"
	"tensile/study/size"
	"tensile/trace"
)

// damages returns the JSON text with each value in turn emptied. Of a list, only the first is taken.
func damages(text string, value gjson.Result) []string {
	var all []string
	for _, empty := range []string{"null", "{}", "[]", "0"} {
		if empty == "null" || empty[0] == value.Raw[0] || empty == "0" && value.Type == gjson.Number {
			all = append(all, text[:value.Index]+empty+text[value.Index+len(value.Raw):])
		}
	}
	if value.IsObject() || value.IsArray() {
		value.ForEach(func(_, child gjson.Result) bool {
			all = append(all, damages(text, child)...)
			return value.IsObject()
		})
	}
	return all
}

// reopens fails unless the folders give a report or an error of input.
func reopens(t *testing.T, text string, dirs ...string) {
	t.Helper()
	defer func() {
		if fault := recover(); fault != nil {
			t.Errorf("%s: %v\n%.2000s", dirs[0], fault, text)
		}
	}()
	setup := study.Setup{}
	if len(dirs) > 1 {
		setup.Out = t.TempDir()
	}
	result, err := reopen.Reopen(t.Context(), dirs, setup)
	if err == nil && New(result.Summary).Text(Terminal{}) == "\n" {
		err = fmt.Errorf("the report is empty for %s", text)
	}
	if _, isInput := errors.AsType[*input.Error](err); err != nil && !isInput {
		t.Errorf("%s: %v", dirs[0], err)
	}
}

func TestADamagedFolderGivesAReportOrAnError(t *testing.T) {
	archive, err := txtar.ParseFile("../e2e/testdata/format-1/folders.txtar")
	testkit.Check(t, err)
	root := t.TempDir()
	testkit.Check(t, txtar.Write(archive, root))
	for _, file := range archive.Files {
		command, name := filepath.Split(file.Name)
		if name != trace.SummaryFile && name != trace.SeriesFile {
			continue
		}
		dir := filepath.Join(root, command)
		damage(t, filepath.Join(dir, name), func(text string) {
			reopens(t, text, dir)
			if command == "predict/" {
				reopens(t, text, dir, filepath.Join(root, "run"))
			}
		})
	}
}

// damage calls try with each damage to a file in place, and then mends it.
func damage(t *testing.T, file string, try func(text string)) {
	t.Helper()
	data, err := os.ReadFile(file)
	testkit.Check(t, err)
	whole := string(data)
	for _, text := range append(damages(whole, gjson.Parse(whole)), "", whole[:len(whole)/2]) {
		testkit.Check(t, os.WriteFile(file, []byte(text), 0o600))
		try(text)
	}
	testkit.Check(t, os.WriteFile(file, data, 0o600))
}

func TestDamagedOptionsGiveAReportOrAnError(t *testing.T) {
	export := testkit.File(t, "batch.csv", "end,kind,cu_seconds\n2026-03-02T02:30:00Z,background,360000\n")
	service := testkit.File(t, "own.yaml", "service: {capacity: {sku: F4, changes: [{at: 9h, pause: 2h}]}}")
	setup := study.Setup{Out: t.TempDir(), Service: service}
	result, err := size.Size(t.Context(), []string{export}, setup, size.Options{Every: 24 * time.Hour, Price: 0.18})
	testkit.Check(t, err)
	var names []string
	for _, c := range New(result.Summary).Charts {
		names = append(names, c.Name)
	}
	if want := []string{"given", "capacity-f8", "capacity-f4", "cheapest", "cost"}; !slices.Equal(names, want) {
		t.Fatalf("the page has the charts %v, want %v", names, want)
	}
	for _, name := range []string{trace.SummaryFile, trace.SeriesFile} {
		damage(t, filepath.Join(setup.Out, name), func(text string) { reopens(t, text, setup.Out) })
	}
}
