package input_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tensile/internal/input"
	"tensile/internal/testkit"
)

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

func TestNumberMayGroupItsThousands(t *testing.T) {
	for _, text := range []string{"1200", " 1,200 ", "1 200", "1_200", "1'200", "1\u202f200", "1,200.0", "1.2e3"} {
		got, err := input.Number(text)
		if got != 1200 || err != nil {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestNumberIsFiniteAndNeverNegative(t *testing.T) {
	for _, text := range []string{"", "1,2", "NaN", "Inf", "0x10", "1e999"} {
		_, err := input.Number(text)
		wantError(t, err, "is not a number")
	}
	_, err := input.Number("-1")
	wantError(t, err, "is negative")
}

func TestQuantityThatCouldBeReadTwoWaysIsRefused(t *testing.T) {
	_, err := input.Quantity("1.200")
	wantError(t, err, "for thousands write 1200")
	got, err := input.Quantity("0.200")
	if got != 0.2 || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestWholeNumberIsNeverRounded(t *testing.T) {
	_, err := input.Whole("2.5")
	wantError(t, err, "write 2 or 3")
}

func TestDurationIsReadAsPeopleWriteIt(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0":      0,
		"200ms":  200 * time.Millisecond,
		"7m 32s": 452 * time.Second,
		"5 Min":  5 * time.Minute,
		"1.5h":   90 * time.Minute,
		"366d":   input.Longest,
	} {
		got, err := input.Duration(text)
		if got != want || err != nil {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestDurationNeedsAUnitAndIsAtMostAYear(t *testing.T) {
	for text, want := range map[string]string{
		"":     "not a duration",
		"90":   "not a duration",
		"1h30": "not a duration",
		"-1s":  "negative",
		"367d": "366 days",
	} {
		_, err := input.Duration(text)
		wantError(t, err, want)
	}
}

func TestFormattedDurationIsShortAndReadsBack(t *testing.T) {
	for _, text := range []string{"1m", "90s", "2m30s", "1h", "1h5s", "1h30m", "250ms"} {
		d, err := input.Duration(text)
		testkit.Check(t, err)
		if got := input.FormatDuration(d); got != text {
			t.Errorf("got %s, want %s", got, text)
		}
	}
}

func TestErrorSaysAsMuchOfItsPlaceAsIsKnown(t *testing.T) {
	for place, want := range map[input.Place]string{
		{}:                        "wrong",
		{File: "a.yaml"}:          "a.yaml: wrong",
		{File: "a.yaml", Line: 3}: "a.yaml:3: wrong",
		{File: "caf\xe9"}:         `caf\xe9: wrong`,
	} {
		if got := place.Errorf("wrong").Error(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestFileOverItsLimitIsRefusedAndNotCut(t *testing.T) {
	file := testkit.File(t, "f", "1234")
	_, err := input.ReadFile(file, 4)
	testkit.Check(t, err)
	_, err = input.ReadFile(file, 3)
	wantError(t, err, "larger than the limit")
}

// linesOf returns the numbered lines of a file with the given content.
func linesOf(t *testing.T, content string) (lines []string, err error) {
	in, err := input.Open(testkit.File(t, "f", content))
	testkit.Check(t, err)
	defer in.Close()
	for n, line := range in.Lines(&err) {
		lines = append(lines, fmt.Sprintf("%d %s", n, line))
	}
	return lines, err
}

func gzipped(t *testing.T, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(text))
	testkit.Check(t, errors.Join(err, w.Close()))
	return packed.String()
}

func TestStreamIsUnpackedAndDecoded(t *testing.T) {
	for name, content := range map[string]string{
		"plain":  "a\nb",
		"UTF-8":  "\xef\xbb\xbfa\r\nb\r\n",
		"UTF-16": "\xff\xfea\x00\n\x00b\x00",
		"gzip":   gzipped(t, "\xef\xbb\xbfa\nb\n"),
	} {
		got, err := linesOf(t, content)
		if !slices.Equal(got, []string{"1 a", "2 b"}) || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestArchiveThatBreaksOffIsReadUpToThere(t *testing.T) {
	packed := gzipped(t, "a\nb\n")
	got, err := linesOf(t, packed[:len(packed)-4])
	if len(got) != 2 || !errors.Is(err, input.ErrCut) {
		t.Errorf("got %q, %v", got, err)
	}
}

// wantFiles expands names in a tree whose folder "run" is an input itself.
func wantFiles(t *testing.T, names []string, want ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, file := range []string{"a.csv", "~$a.csv", "sub/b.csv", ".git/c", "tensile-runs/d", "run/e"} {
		testkit.Check(t, os.MkdirAll(filepath.Dir(file), 0o700))
		testkit.Check(t, os.WriteFile(file, nil, 0o600))
	}
	got, err := input.Expand(names, func(dir string) bool { return dir == "run" })
	testkit.Check(t, err)
	if !slices.Equal(got, want) {
		t.Errorf("%q: got %q, want %q", names, got, want)
	}
}

func TestFolderStandsForTheUsersOwnFilesInIt(t *testing.T) {
	wantFiles(t, []string{"."}, "a.csv", "run", filepath.Join("sub", "b.csv"))
}

func TestPatternStandsForItsMatchesAndEachFileCountsOnce(t *testing.T) {
	wantFiles(t, []string{"*.csv", "a.csv", "missing"}, "a.csv", "missing")
	_, err := input.Expand([]string{"*.log"}, nil)
	wantError(t, err, "*.log: no file is there")
}
