package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"tensile/internal/testkit"
	"tensile/plans"
	"tensile/study"
)

var (
	fencePattern       = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")
	headingPattern     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuationPattern = regexp.MustCompile(`[^\pL\pN _-]`)
	filePattern        = regexp.MustCompile(`^# (\S+\.\w+)\n`)
	exitPattern        = regexp.MustCompile(`# exits (\d+)|$`)
	linkPattern        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
)

// asCommands puts each command of a block on one line.
var asCommands = strings.NewReplacer("go run .", "tensile", "\\\n", "")

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	testkit.Check(t, err)
	return string(text)
}

func pages(t *testing.T) []string {
	paths, err := filepath.Glob("../docs/*.md")
	testkit.Check(t, err)
	return append(paths, "../README.md")
}

// TestCommandsInDocs runs each tensile command of a page's sh blocks, beside the files that its other
// blocks name on their first line. Each line of a text block must be in what the last command printed,
// up to any " ...". Commands that need a tenant or never end are in bash blocks.
func TestCommandsInDocs(t *testing.T) {
	var scripts []string
	for _, page := range pages(t) {
		if filepath.ToSlash(page) == reportHowTo {
			continue // it has a test of its own
		}
		if script := scriptOf(read(t, page)); script != "" {
			scripts = append(scripts, testkit.File(t, filepath.Base(page)+".txtar", script))
		}
	}
	runScripts(t, testscript.Params{Files: scripts})
}

// scriptOf returns the script that follows a page, or "" if the page has no commands.
func scriptOf(page string) string {
	quote := func(word string) string { return "'" + strings.ReplaceAll(word, "'", "''") + "'" }
	var commands, files strings.Builder
	for _, block := range fencePattern.FindAllStringSubmatch(page, -1) {
		language, text := block[1], block[2]
		if name := filePattern.FindStringSubmatch(text); name != nil {
			fmt.Fprintf(&files, "-- %s --\n%s", name[1], text)
		}
		for line := range strings.SplitSeq(asCommands.Replace(text), "\n") {
			switch {
			case language == "sh" && strings.HasPrefix(line, "tensile "):
				code := cmp.Or(exitPattern.FindStringSubmatch(line)[1], "0")
				fmt.Fprintf(&commands, "exits %s sh -c %s\n", code, quote(line))
			case language == "text" && line != "":
				fmt.Fprintf(&commands, "stdout %s\n", quote(regexp.QuoteMeta(strings.TrimSuffix(line, " ..."))))
			}
		}
	}
	if commands.Len() == 0 {
		return ""
	}
	setup := "[windows] skip\nenv VERBOSE=\n"
	if strings.Contains(files.String(), "curl ") {
		setup += "needs curl\n"
	}
	return setup + commands.String() + files.String()
}

// anchors returns the names that GitHub gives to the headings of a page.
func anchors(t *testing.T, page string) []string {
	var names []string
	prose := fencePattern.ReplaceAllString(read(t, page), "")
	for _, heading := range headingPattern.FindAllStringSubmatch(prose, -1) {
		name := punctuationPattern.ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, strings.ReplaceAll(name, " ", "-"))
	}
	return names
}

func TestLinksInDocs(t *testing.T) {
	for _, page := range append(pages(t), "../CHANGELOG.md") {
		for _, link := range linkPattern.FindAllStringSubmatch(read(t, page), -1) {
			file, anchor := link[1], link[2]
			target := filepath.Join(filepath.Dir(page), cmp.Or(file, filepath.Base(page)))
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s: %s has no heading for #%s", page, target, anchor)
			}
		}
	}
}

func TestReferenceHasEveryKeyOfAPlan(t *testing.T) {
	schema, err := study.JSON(plans.Schema())
	testkit.Check(t, err)
	if string(schema) != read(t, "../docs/plan.schema.json") {
		t.Error("the schema is out of date; run: go run . plans --schema > docs/plan.schema.json")
	}
	reference := read(t, "../docs/plans.md") + read(t, "../docs/clients.md")
	for _, key := range regexp.MustCompile(`"(\w+)": \{\s+(?:"[^"]+": [^{}]+)?"description"`).FindAllStringSubmatch(string(schema),
		-1) {
		if !regexp.MustCompile("[`{ ]"+key[1]+"[`:,}]").MatchString(reference) && key[1] != "variable" {
			t.Errorf("the reference lacks the key %s", key[1])
		}
	}
}
