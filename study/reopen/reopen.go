// Package reopen reads run folders back, whichever command wrote them, and sets runs side by side.
package reopen

import (
	"context"
	"encoding/json"

	"tensile/internal/input"
	"tensile/internal/table"
	"tensile/model"
	"tensile/study"
	"tensile/study/explain"
	"tensile/study/finding"
	"tensile/study/incident"
	"tensile/study/proxy"
	"tensile/study/run"
	"tensile/study/serve"
	"tensile/study/size"
	"tensile/study/tune"
	"tensile/trace"
)

// MaxCompared is the most runs that one report sets side by side.
const MaxCompared = 12

// Reopen returns a saved run, or several side by side in a new folder.
func Reopen(ctx context.Context, dirs []string, setup study.Setup) (study.Result, error) {
	if len(dirs) > MaxCompared {
		return study.Result{}, input.Errorf("%d runs are more than the limit of %d side by side; name fewer",
			len(dirs), MaxCompared)
	}
	var folders []*trace.Folder
	var plays []*run.Summary
	for _, dir := range dirs {
		result, err := reopen(ctx, dir)
		if err != nil || len(dirs) == 1 && setup.Out == "" {
			return result, err
		}
		if len(dirs) == 1 {
			folder, err := trace.Create(setup.Out, result.Folder.Manifest)
			if err != nil {
				return study.Result{}, err
			}
			return study.Conclude(folder, result.Summary)
		}
		play, isPlay := result.Summary.(*run.Summary)
		if !isPlay {
			return study.Result{}, input.Errorf("%s comes from %s; only results of run and predict go side by side",
				dir, result.Folder.Command)
		}
		folders = append(folders, result.Folder)
		plays = append(plays, play)
	}
	folder, err := setup.Begin("report", "comparison", plays[0].Source, nil)
	if err != nil {
		return study.Result{}, err
	}
	return study.Conclude(folder, compare(ctx, study.HeaderOf(ctx, folder), folders, plays))
}

func reopen(ctx context.Context, dir string) (study.Result, error) {
	folder, err := trace.Open(dir)
	if err != nil {
		return study.Result{}, err
	}
	canRebuild := folder.Has(trace.ResultsFile)
	if canRebuild && !folder.Has(trace.SummaryFile) {
		summary, err := salvage(ctx, folder)
		return study.Result{Folder: folder, Summary: summary}, err
	}
	summary := blank(folder)
	if summary == nil {
		return study.Result{}, input.Errorf(
			"%s comes from a command %q, which this tensile lacks; upgrade tensile", dir, folder.Command)
	}
	damaged := damagedFile(folder, summary)
	if damaged == "" {
		return study.Result{Folder: folder, Summary: summary}, nil
	}
	place := input.Place{File: folder.Path(damaged)}
	if !canRebuild {
		return study.Result{}, place.Errorf(
			"it is missing or damaged, and there are no results to rebuild it from; run tensile %s again",
			folder.Command)
	}
	rebuilt, err := salvage(ctx, folder)
	if err != nil {
		return study.Result{}, place.Errorf("it is missing or damaged, and cannot be rebuilt: %v", err)
	}
	timeline, hasTimeline := summary.ChartData().(*study.Timeline)
	if damaged == trace.SeriesFile && hasTimeline {
		*timeline = *rebuilt.ChartData().(*study.Timeline) // all traffic is rebuilt as one
	} else {
		summary = rebuilt
	}
	summary.Heading().Findings.Say(finding.Warning, "rebuilt",
		"%s is missing or damaged, so what it held is rebuilt from %s.", place, trace.ResultsFile)
	return study.Result{Folder: folder, Summary: summary}, nil
}

// damagedFile reads a folder into summary, and returns the first file that is not whole, or "".
func damagedFile(folder *trace.Folder, summary study.Summary) string {
	// The document null would leave a summary nil, if it were read into the interface itself.
	var text json.RawMessage
	err := folder.ReadJSON(trace.SummaryFile, &text)
	if err != nil || json.Unmarshal(text, summary) != nil {
		return trace.SummaryFile
	}
	header := summary.Heading()
	if header.Command != folder.Command || len(header.Findings) == 0 || !summary.HasMetrics() {
		return trace.SummaryFile
	}
	err = folder.ReadJSON(trace.SeriesFile, &text)
	if err != nil || json.Unmarshal(text, summary.ChartData()) != nil || summary.ChartData().IsDamaged() ||
		!summary.HasCharts() {
		return trace.SeriesFile
	}
	return ""
}

// salvage works out the summary of a run that did not live to write one. It is not saved, since the
// run may still be going.
func salvage(ctx context.Context, folder *trace.Folder) (study.Summary, error) {
	if folder.Command != "run" {
		var service model.Service
		// Whatever a crash did to the results, the rest of them is worth showing.
		setup := study.Setup{Conventions: table.Conventions{SkipUnread: true}}
		r, err := setup.ReadRecordings(ctx, []string{folder.Dir}, &service, true)
		if err != nil {
			return nil, err
		}
		return explain.Of(study.HeaderOf(ctx, folder), r, service), nil
	}
	return run.Rebuild(ctx, folder)
}

// blank returns an empty summary of the kind that a folder's command writes, or nil.
func blank(folder *trace.Folder) study.Summary {
	if folder.Command == "explain" && folder.Source == trace.FromModel {
		return new(incident.Summary) // that of a recording is measured
	}
	switch folder.Command {
	case "run", "predict":
		return new(run.Summary)
	case "tune":
		return new(tune.Summary)
	case "size":
		return new(size.Summary)
	case "explain", "probe":
		return new(explain.Summary)
	case "serve":
		return new(serve.Summary)
	case "proxy":
		return new(proxy.Summary)
	case "report":
		return new(Comparison)
	}
	return nil
}
