package study

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"tensile/internal/input"
)

// titleOf names a study for its first input.
func titleOf(names []string) string {
	title := filepath.Base(filepath.Clean(names[0]))
	if len(names) > 1 {
		title += fmt.Sprintf(" and %d more", len(names)-1)
	}
	return title
}

// distinct takes each file once, under whatever names it or a copy of it is given.
func distinct(files []string) (kept []string) {
	for _, file := range files {
		if !slices.ContainsFunc(kept, func(other string) bool { return isCopy(file, other) }) {
			kept = append(kept, file)
		}
	}
	return kept
}

func isCopy(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && infoA.Mode().IsRegular() && infoA.Size() == infoB.Size() && digest(a) == digest(b)
}

// digest is the name of a file that cannot be read, which is reported when it is read in earnest.
func digest(name string) string {
	file, err := os.Open(name)
	if err != nil {
		return name
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return name
	}
	return string(sum.Sum(nil))
}

// readFile gives read the text of a file, which ends early if the user interrupts.
func readFile(ctx context.Context, file string, read func(*input.Stream) error) error {
	// What is kept of a large file holds no pointers, so collecting garbage more often costs little
	// and halves the peak of memory.
	const large, often = 16 << 20, 25
	if info, err := os.Stat(file); err == nil && info.Size() > large {
		debug.SetGCPercent(often)
	}
	in, err := input.Open(file)
	if err != nil {
		return err
	}
	defer in.Close()
	defer context.AfterFunc(ctx, func() { _ = in.Close() })()
	return cmp.Or(read(in), ctx.Err())
}
