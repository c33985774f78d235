package report

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/tidwall/gjson"

	"tensile/internal/input"
	"tensile/internal/testkit"
	"tensile/study"
	"tensile/study/reopen"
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
		whole := string(file.Data)
		for _, text := range append(damages(whole, gjson.Parse(whole)), "", whole[:len(whole)/2]) {
			testkit.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
			reopens(t, text, dir)
			if command == "predict/" {
				reopens(t, text, dir, filepath.Join(root, "run"))
			}
		}
		testkit.Check(t, os.WriteFile(filepath.Join(dir, name), file.Data, 0o600))
	}
}
