package trace

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"tensile/internal/input"
)

// Format is the version of run folders and summaries that this program writes.
const Format = 1

// The files of a run folder.
const (
	ManifestFile = "run.json"
	PlanFile     = "plan.yaml"
	ResultsFile  = "results.jsonl"
	LapsFile     = "laps.jsonl"
	SummaryFile  = "summary.json"
	SeriesFile   = "series.json"
	MarkdownFile = "summary.md"
	ReportFile   = "report.html"
	LimitsFile   = "found-limits.yaml"
	ChartsDir    = "charts"
)

// DefaultParent holds the run folders that were given no place.
const DefaultParent = input.RunsDir

// A Source is where a run's figures come from.
type Source string

// The sources.
const (
	FromModel     Source = "model"
	FromSimulator Source = "simulator"
	FromFabric    Source = "fabric"
	FromURL       Source = "url"
	FromRecording Source = "recording"
)

// Label is the word for figures from this source.
func (s Source) Label() string {
	switch s {
	case FromModel:
		return "predicted"
	case FromSimulator:
		return "simulated"
	default:
		return "measured"
	}
}

// IsMeasured reports whether the figures come from something other than tensile's own model.
func (s Source) IsMeasured() bool { return s != FromModel && s != FromSimulator }

// A Manifest says what a run is. It is written first, so that even a killed run has one.
type Manifest struct {
	Format      int       `json:"format"`
	Command     string    `json:"command"`
	Name        string    `json:"name"`
	Description string    `json:"description,omitempty"` // the plan's
	Source      Source    `json:"source"`
	Seed        uint64    `json:"seed"`
	Began       time.Time `json:"began"`
	Speed       float64   `json:"speed,omitempty"` // of a served simulator's clock, in which its results are timed
}

// A Folder holds one run.
type Folder struct {
	Dir string
	Manifest
}

var unsafeInName = regexp.MustCompile(`[^a-z0-9]+`)

// Create makes the folder of a new run: dir, or else a new one under DefaultParent. It never
// takes a folder in which it would overwrite anything.
func Create(dir string, manifest Manifest) (*Folder, error) {
	manifest.Format = Format
	if dir != "" {
		folder, err := claim(dir, manifest)
		if errors.Is(err, fs.ErrExist) {
			return nil, input.Errorf("%v; give --out a new or empty folder", err)
		}
		return folder, err
	}
	slug := strings.Trim(unsafeInName.ReplaceAllString(strings.ToLower(manifest.Name), "-"), "-")
	began := manifest.Began.Format("20060102-150405")
	stem := filepath.Join(DefaultParent, fmt.Sprintf("%s-%s-%.40s", began, manifest.Command, cmp.Or(slug, "plan")))
	for n, dir := 2, stem; ; n, dir = n+1, fmt.Sprint(stem, "-", n) {
		if folder, err := claim(dir, manifest); !errors.Is(err, fs.ErrExist) {
			return folder, err
		}
	}
}

// takenError is an fs.ErrExist that says what is in the way.
type takenError struct{ dir, file string }

func (e takenError) Error() string   { return fmt.Sprintf("%s already holds %s", e.dir, e.file) }
func (takenError) Is(err error) bool { return err == fs.ErrExist }

func claim(dir string, manifest Manifest) (*Folder, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		//nolint:errorlint // wrapped, a file in the way would pass for a folder that is taken
		return nil, fmt.Errorf("cannot make the run folder: %v", err)
	}
	f := &Folder{dir, manifest}
	names := []string{
		SummaryFile, PlanFile, ResultsFile, LapsFile, SeriesFile, MarkdownFile, ReportFile, LimitsFile, ChartsDir,
	}
	for _, name := range names {
		if f.Has(name) {
			return nil, takenError{dir, name}
		}
	}
	// Of two runs that start at once, only one can make this file.
	file, err := f.Create(ManifestFile)
	if errors.Is(err, fs.ErrExist) {
		return nil, takenError{dir, "a run"}
	} else if err != nil {
		return nil, err
	}
	return f, errors.Join(json.NewEncoder(file).Encode(manifest), file.Close())
}

// Open returns the run in a folder.
func Open(dir string) (*Folder, error) {
	f := &Folder{Dir: dir}
	if !f.Has(ManifestFile) {
		return nil, input.Errorf("%s is not a run folder, since it has no %s; "+
			"runs are under %s unless --out said otherwise", dir, ManifestFile, DefaultParent)
	}
	if err := f.ReadJSON(ManifestFile, &f.Manifest); err != nil {
		return nil, err
	}
	if f.Format > Format {
		return nil, input.Errorf("%s has format %d, and this tensile reads up to %d; upgrade tensile",
			dir, f.Format, Format)
	}
	return f, nil
}

// SetSpeed records how fast the clock of the run goes.
func (f *Folder) SetSpeed(speed float64) error {
	f.Speed = speed
	text, err := json.Marshal(f.Manifest)
	if err != nil {
		return err
	}
	return f.Write(ManifestFile, append(text, '\n'))
}

// Path returns the path of a file in the folder.
func (f *Folder) Path(name string) string { return filepath.Join(f.Dir, name) }

// Has reports whether the folder holds a file.
func (f *Folder) Has(name string) bool {
	_, err := os.Lstat(f.Path(name))
	return err == nil
}

// Create makes a file that must not exist yet.
func (f *Folder) Create(name string) (*os.File, error) {
	return os.OpenFile(f.Path(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

// Write replaces a file of the folder.
func (f *Folder) Write(name string, data []byte) error { return WriteFile(f.Path(name), data) }

// WriteFile writes a file whole or not at all, so that a full disk damages nothing that was there.
// A file that exists keeps its mode, and a link to one stays a link.
func WriteFile(path string, data []byte) error { return WriteFileMode(path, data, 0o666) }

// WriteFileMode is WriteFile with the mode, before the umask, that the file gets if it is new.
func WriteFileMode(path string, data []byte, mode fs.FileMode) error {
	old, err := os.Stat(path)
	if err != nil {
		if _, err := os.Lstat(path); err == nil {
			return os.WriteFile(path, data, mode) // a link to nothing
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		return replace(path, data, mode, nil)
	}
	if IsStream(old) {
		return os.WriteFile(path, data, mode)
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	return replace(target, data, old.Mode().Perm(), old)
}

// IsStream reports whether a file is written through and not replaced: a device, a pipe, or
// wherever the standard output or error goes.
func IsStream(info fs.FileInfo) bool {
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if other, err := stream.Stat(); err == nil && os.SameFile(info, other) {
			return true
		}
	}
	return !info.Mode().IsRegular()
}

// replace writes a draft beside path and renames it. The draft is never more open than mode.
func replace(path string, data []byte, mode fs.FileMode, old fs.FileInfo) error {
	name := fmt.Sprintf("%s.%.8s.tmp", path, rand.Text())
	draft, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if old != nil {
		_ = draft.Chmod(mode) // it only undoes the umask, and some file systems have no modes
	}
	_, err = draft.Write(data)
	err = cmp.Or(err, draft.Close())
	if err == nil {
		err = os.Rename(name, path)
	}
	if err != nil {
		_ = os.Remove(name) // the failed write is what matters
	}
	return err
}

// ReadJSON reads a file of the folder into value.
func (f *Folder) ReadJSON[T any](name string, value *T) error {
	text, err := os.ReadFile(f.Path(name))
	if err == nil {
		err = json.Unmarshal(text, value)
	}
	if err != nil {
		return input.Unreadable(f.Path(name), err)
	}
	return nil
}
