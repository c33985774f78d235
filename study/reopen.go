package study

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"tensile/analysis"
	"tensile/attack/engine"
	"tensile/internal/input"
	"tensile/internal/table"
	"tensile/model"
	"tensile/plans"
	"tensile/trace"
)

// MaxCompared is the most runs that one report sets side by side.
const MaxCompared = 12

// Reopen returns a saved run, or several side by side in a new folder.
func Reopen(ctx context.Context, dirs []string, setup Setup) (Result, error) {
	if len(dirs) > MaxCompared {
		return Result{}, input.Errorf("%d runs are more than the limit of %d side by side; name fewer", len(dirs), MaxCompared)
	}
	var names []string
	var plays []*analysis.Play
	for _, dir := range dirs {
		result, err := reopen(ctx, dir)
		if err != nil || len(dirs) == 1 && setup.Out == "" {
			return result, err
		}
		if len(dirs) == 1 {
			folder, err := trace.Create(setup.Out, result.Folder.Manifest)
			if err != nil {
				return Result{}, err
			}
			return conclude(folder, result.Summary)
		}
		play, isPlay := result.Summary.(*analysis.Play)
		if !isPlay {
			return Result{}, input.Errorf("%s comes from %s; only results of run and predict go side by side", dir, result.Folder.Command)
		}
		names, plays = append(names, filepath.Base(dir)), append(plays, play)
	}
	folder, err := setup.begin("report", "comparison", plays[0].Source, nil)
	if err != nil {
		return Result{}, err
	}
	return conclude(folder, analysis.Compare(headOf(ctx, folder), names, plays))
}

func reopen(ctx context.Context, dir string) (Result, error) {
	folder, err := trace.Open(dir)
	if err != nil {
		return Result{}, err
	}
	canRebuild := folder.Has(trace.ResultsFile)
	if canRebuild && !folder.Has(trace.SummaryFile) {
		summary, err := salvage(ctx, folder)
		return Result{folder, summary}, err
	}
	summary := analysis.Blank(folder.Command)
	if summary == nil {
		return Result{}, input.Errorf(
			"%s comes from a command %q, which this tensile lacks; upgrade tensile", dir, folder.Command)
	}
	damaged := damagedFile(folder, summary)
	if damaged == "" {
		return Result{folder, summary}, nil
	}
	place := input.Place{File: folder.Path(damaged)}
	if !canRebuild {
		return Result{}, place.Errorf(
			"it is missing or damaged, and there are no results to rebuild it from; run tensile %s again",
			folder.Command)
	}
	rebuilt, err := salvage(ctx, folder)
	if err != nil {
		return Result{}, place.Errorf("it is missing or damaged, and cannot be rebuilt: %v", err)
	}
	if damaged == trace.SeriesFile {
		summary.Heading().Series = rebuilt.Heading().Series
	} else {
		summary = rebuilt
	}
	summary.Heading().Say(analysis.Warning, "rebuilt",
		"%s is missing or damaged, so what it held is rebuilt from %s.", place, trace.ResultsFile)
	return Result{folder, summary}, nil
}

// damagedFile reads a folder into summary, and returns the first file that is not whole, or "".
func damagedFile(folder *trace.Folder, summary analysis.Summary) string {
	// The document null would leave a summary nil, if it were read into the interface itself.
	var text json.RawMessage
	err := trace.ReadJSON(folder, trace.SummaryFile, &text)
	if err != nil || json.Unmarshal(text, summary) != nil {
		return trace.SummaryFile
	}
	if summary.Heading().Command != folder.Command || !analysis.HasFigures(summary) {
		return trace.SummaryFile
	}
	err = trace.ReadJSON(folder, trace.SeriesFile, &summary.Heading().Series)
	if err != nil || !analysis.HasSeries(summary) {
		return trace.SeriesFile
	}
	return ""
}

// salvage works out the summary of a run that did not live to write one. It is not saved, since the
// run may still be going.
func salvage(ctx context.Context, folder *trace.Folder) (analysis.Summary, error) {
	if folder.Command != "run" {
		var service model.Service
		// Whatever a crash did to the results, the rest of them is worth showing.
		setup := Setup{Conventions: table.Conventions{SkipUnread: true}}
		r, err := setup.readRecordings(ctx, []string{folder.Dir}, &service, true)
		if err != nil {
			return nil, err
		}
		return analysis.Explain(headOf(ctx, folder), r, service), nil
	}
	s, err := (&Setup{Seed: folder.Seed}).load(ctx, folder.Path(trace.PlanFile))
	if err != nil {
		return nil, err
	}
	predictions := make(chan *analysis.Figures, 1)
	go func() {
		predicted, _ := s.predict(ctx, nil) // one that is cut short is still worth showing
		predictions <- predicted
	}()
	collector := analysis.NewCollector(s.Service.Rules, engine.Senders(s.Program))
	if err := readResults(folder, s.Program, collector); err != nil {
		return nil, err
	}
	figures := collector.Close(trace.Outcome{}, s.survey)
	figures.Unfinished(s.survey.Total())
	return analysis.NewPlay(s.head(ctx, folder), s.Program, figures, <-predictions), nil
}

func readResults(folder *trace.Folder, program *plans.Program, sink trace.Sink) error {
	path := folder.Path(trace.ResultsFile)
	file, err := os.Open(path)
	if err != nil {
		return input.Unreadable(path, err)
	}
	defer file.Close()
	reader := trace.Reader{Catalog: program.Catalog, Began: folder.Began, Senders: engine.Senders(program)}
	return reader.ReadAll(file, path, sink)
}
