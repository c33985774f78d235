// Package explain answers why real calls were refused, and what a limit really is: from a recording, or
// from a probe that makes one.
package explain

import (
	"context"

	"tensile/analysis"
	"tensile/internal/input"
	"tensile/model"
	"tensile/plans"
	"tensile/study"
	"tensile/study/finding"
	"tensile/trace"
	"tensile/trace/recording"
)

// Explain says why the calls of recordings were refused. write, if not empty, is a file for the limits that it finds.
func Explain(ctx context.Context, names []string, setup study.Setup, write string) (study.Result, error) {
	service, err := plans.Overlay(model.Service{}, setup.Service)
	if err != nil {
		return study.Result{}, err
	}
	r, err := setup.ReadRecordings(ctx, names, &service, false)
	if err != nil {
		return study.Result{}, err
	}
	if r.Has(recording.VegetaTargets) {
		return study.Result{}, input.Errorf("vegeta targets have no times or responses to explain; " +
			"`tensile import` makes a plan of them")
	}
	folder, err := setup.Begin("explain", study.TitleOf(names), study.SourceOf(names), nil)
	if err != nil {
		return study.Result{}, err
	}
	summary := newSummary(study.HeaderOf(ctx, folder), r, service)
	limitsFile, err := saveNews(folder, summary)
	if err != nil {
		return study.Result{}, err
	}
	summary.Findings = findings(summary, r, limitsFile)
	return concludeLimits(folder, summary, write)
}

// saveNews writes the limits that advice refers to, and returns their file, or "" if there are none.
func saveNews(folder *trace.Folder, x *Summary) (string, error) {
	news := x.news()
	if len(news.Limits) == 0 {
		return "", nil
	}
	text := study.LimitsFile.Stamp(plans.ServiceYAML(news))
	return folder.Path(trace.LimitsFile), folder.Write(trace.LimitsFile, text)
}

// concludeLimits saves an explanation, and its limits as a service file if one is named.
func concludeLimits(folder *trace.Folder, x *Summary, write string) (study.Result, error) {
	fitted := analysis.Fitted(x.Limits)
	if write != "" && len(fitted.Limits) == 0 {
		x.Findings.Say(finding.Warning, "write", "No limit was found, so %s has none.", write)
	}
	result, err := study.Conclude(folder, x)
	if err == nil && write != "" {
		err = trace.WriteFile(write, study.LimitsFile.Stamp(plans.ServiceYAML(fitted)))
	}
	return result, err
}
