//go:build unix

package trace

import (
	"io/fs"
	"os"
	"testing"

	"tensile/internal/testkit"
)

func TestAReplacedFileKeepsItsModeAndItsLinks(t *testing.T) {
	for _, mode := range []fs.FileMode{0o600, 0o666} {
		file := testkit.File(t, "file", "old")
		link := file + "-link"
		testkit.Check(t, os.Chmod(file, mode))
		testkit.Check(t, os.Symlink(file, link))
		testkit.Check(t, WriteFile(link, []byte("new")))
		info, err := os.Stat(file)
		testkit.Check(t, err)
		text, err := os.ReadFile(file)
		testkit.Check(t, err)
		if info.Mode() != mode || string(text) != "new" {
			t.Errorf("the file holds %q with mode %v, want %v", text, info.Mode(), mode)
		}
	}
}
