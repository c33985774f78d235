// Package study holds what the questions share: it loads a plan or recordings, plays a scenario, and
// saves a run. Each question has a package below it. A study checks all of its input before it claims a
// run folder or sends anything, and leaves its summary in that folder.
package study

import (
	"cmp"
	"os"
	"time"

	"tensile/fabric"
	"tensile/internal/table"
	"tensile/internal/words"
	"tensile/plans"
	"tensile/trace"
)

// Setup is what every study is told.
type Setup struct {
	plans.Options
	Conventions table.Conventions
	Scale       float64 // on the work of a plan; 0 is 1
	Seed        uint64
	Out         string // the run folder; the default is a new one
	// Progress, if not nil, is told now and then how far the work has come. The total may be 0.
	Progress func(done, total int)
}

// Report tells Progress, if there is one.
func (s *Setup) Report(done, total int) {
	if s.Progress != nil {
		s.Progress(done, total)
	}
}

// Begin claims the run folder. It keeps the plan there, if there is one.
func (s *Setup) Begin(command, name string, source trace.Source, plan *plans.Plan) (*trace.Folder, error) {
	folder, err := s.claim(command, name, source, plan)
	if err != nil || plan == nil {
		return folder, err
	}
	return folder, folder.Write(trace.PlanFile, Saved(plan))
}

func (s *Setup) claim(command, name string, source trace.Source, plan *plans.Plan) (*trace.Folder, error) {
	const longestDescription = 300
	manifest := trace.Manifest{
		Command: command,
		Name:    name,
		Source:  source,
		Seed:    s.Seed,
		Began:   time.Now().UTC().Truncate(time.Second),
	}
	if plan != nil {
		manifest.Description = words.Clip(plan.About(), longestDescription)
	}
	return trace.Create(s.Out, manifest)
}

// Saved writes a plan as a run folder keeps it: with the limits pinned to those that are built in today.
func Saved(plan *plans.Plan) []byte { return pinned(plan).YAML() }

func pinned(plan *plans.Plan) *plans.Plan {
	pinned := *plan
	pinned.Service.AsOf = cmp.Or(pinned.Service.AsOf, fabric.LatestChange())
	return &pinned
}

// BeginTraffic is begin for a study that records its traffic, and returns the file for that too.
// The plan keeps its variables, so that what is imported from the folder has them.
func (s *Setup) BeginTraffic(
	command, name string,
	source trace.Source,
	plan *plans.Plan,
) (*trace.Folder, *os.File, error) {
	folder, err := s.claim(command, name, source, plan)
	if err == nil {
		err = folder.Write(trace.PlanFile, pinned(plan).WithVariables().YAML())
	}
	if err != nil {
		return nil, nil, err
	}
	file, err := folder.Create(trace.ResultsFile)
	return folder, file, err
}
