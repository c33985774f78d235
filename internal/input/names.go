package input

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Expand returns the files that names stand for. A pattern that the shell left alone, as Windows
// does, stands for what it matches. A folder stands for the files in and under it, unless isWhole
// says that it is an input itself. Any other name is left as it is, to be reported when it is read.
func Expand(names []string, isWhole func(dir string) bool) ([]string, error) {
	var files []string
	for _, name := range names {
		matches := []string{name}
		if _, err := os.Stat(name); err != nil && strings.ContainsAny(name, "*?") {
			matches, _ = filepath.Glob(name) // a bad pattern matches nothing
			matches = slices.DeleteFunc(matches, isByProduct)
		}
		before := len(files)
		for _, match := range matches {
			found, err := filesIn(match, isWhole)
			if err != nil {
				return nil, Unreadable(match, err)
			}
			files = append(files, found...)
		}
		if len(files) == before {
			return nil, Place{File: name}.Errorf("no file is there")
		}
	}
	// The same name twice is one input.
	seen := map[string]bool{}
	return slices.DeleteFunc(files, func(file string) bool {
		isRepeat := seen[file]
		seen[file] = true
		return isRepeat
	}), nil
}

func filesIn(name string, isWhole func(dir string) bool) (files []string, err error) {
	if info, err := os.Stat(name); err != nil || !info.IsDir() || isWhole(name) {
		return []string{name}, nil //nolint:nilerr // it is reported when the file is read
	}
	err = fs.WalkDir(os.DirFS(name), ".", func(inner string, entry fs.DirEntry, err error) error {
		path := filepath.Join(name, inner)
		switch {
		case err != nil || inner == ".":
			return err
		case entry.IsDir() && isByProduct(path):
			return fs.SkipDir
		case entry.IsDir() && isWhole(path):
			files = append(files, path)
			return fs.SkipDir
		case !entry.IsDir() && !isByProduct(path):
			files = append(files, path)
		}
		return nil
	})
	return files, err
}

// RunsDir is where run folders go by default.
const RunsDir = "tensile-runs"

// isByProduct reports whether a file was left by a system, by Excel, by Spark or by tensile, not by the user.
func isByProduct(path string) bool {
	name := filepath.Base(path)
	for _, prefix := range []string{".", "~$", "_SUCCESS", "_committed_", "_started_"} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return slices.Contains([]string{"Thumbs.db", "desktop.ini", RunsDir}, name)
}
