// Package study answers the user's questions, with one function for each. A study checks all of its
// input before it claims a run folder or sends anything, and leaves its summary in that folder.
package study

import (
	"context"
	"encoding/json"
	"os"
	"time"

	"tensile/analysis"
	"tensile/fabric"
	"tensile/internal/table"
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

func (s *Setup) progress(done, total int) {
	if s.Progress != nil {
		s.Progress(done, total)
	}
}

// A Result is a summary and the folder that holds it.
type Result struct {
	Folder  *trace.Folder
	Summary analysis.Summary
}

// begin claims the run folder. It keeps the plan there, if there is one, with the limits pinned to
// those that are built in today.
func (s *Setup) begin(command, name string, source trace.Source, plan *plans.Plan) (*trace.Folder, error) {
	folder, err := trace.Create(s.Out, trace.Manifest{Command: command, Name: name, Source: source, Seed: s.Seed, Began: time.Now().UTC().Truncate(time.Second)})
	if err != nil || plan == nil {
		return folder, err
	}
	pinned := *plan
	if pinned.Service.AsOf == "" {
		pinned.Service.AsOf = fabric.LatestChange()
	}
	return folder, folder.Write(trace.PlanFile, pinned.YAML())
}

// beginTraffic is begin for a study that records its traffic, and returns the file for that too.
func (s *Setup) beginTraffic(command, name string, source trace.Source, plan *plans.Plan) (*trace.Folder, *os.File, error) {
	folder, err := s.begin(command, name, source, plan)
	if err != nil {
		return nil, nil, err
	}
	file, err := folder.Create(trace.ResultsFile)
	return folder, file, err
}

func headOf(ctx context.Context, folder *trace.Folder) analysis.Head {
	return analysis.Head{Manifest: folder.Manifest, Interrupted: ctx.Err() != nil}
}

// conclude saves a summary. The summary goes last, since a folder that has one counts as complete.
// The result is valid even with an error, so that the answer can be shown though the disk is full.
func conclude(folder *trace.Folder, summary analysis.Summary) (Result, error) {
	series, err := json.Marshal(summary.Heading().Series)
	if err == nil {
		err = folder.Write(trace.SeriesFile, series)
	}
	if err != nil {
		return Result{folder, summary}, err
	}
	text, err := analysis.JSON(summary)
	if err == nil {
		err = folder.Write(trace.SummaryFile, text)
	}
	return Result{folder, summary}, err
}
