package study

import (
	"cmp"
	"context"
	"errors"
	"os"

	"tensile/analysis"
	"tensile/internal/input"
	"tensile/internal/table"
	"tensile/internal/words"
	"tensile/model"
	"tensile/plans"
	"tensile/trace"
	"tensile/trace/recording"
)

// Explain says why the calls of recordings were refused. write, if not empty, is a file for the limits that it finds.
func Explain(ctx context.Context, names []string, setup Setup, write string) (Result, error) {
	service, err := plans.Overlay(model.Service{}, setup.Service)
	if err != nil {
		return Result{}, err
	}
	r, err := setup.readRecordings(ctx, names, &service, false)
	if err != nil {
		return Result{}, err
	}
	if r.Has(recording.VegetaTargets) {
		return Result{}, input.Errorf("vegeta targets have no times or responses to explain; `tensile import` makes a plan of them")
	}
	folder, err := setup.begin("explain", titleOf(names), trace.FromRecording, nil)
	if err != nil {
		return Result{}, err
	}
	return concludeLimits(folder, analysis.Explain(headOf(ctx, folder), r, service), write)
}

// concludeLimits saves an explanation, and its limits as a service file if one is named.
func concludeLimits(folder *trace.Folder, x *analysis.Explanation, write string) (Result, error) {
	fitted := analysis.Fitted(x.Limits)
	if write != "" && len(fitted.Limits) == 0 {
		x.Say(analysis.Warning, "write", "No limit was found, so %s has none.", write)
	}
	result, err := conclude(folder, x)
	if err == nil && write != "" {
		err = trace.WriteFile(write, LimitsFile.Stamp(plans.ServiceYAML(fitted)))
	}
	return result, err
}

// readRecordings reads logs and run folders. It adds to the service the operations that a run's plan added.
func (s *Setup) readRecordings(ctx context.Context, names []string, service *model.Service, keepOrder bool) (*recording.Recording, error) {
	names, err := expand(names)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, name := range names {
		file, err := recordingIn(name, service)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	reader := recording.NewReader(service.Catalog())
	reader.Conventions, reader.KeepOrder = s.Conventions, keepOrder
	reader.Conventions.Files = files
	for _, file := range reader.Conventions.Files {
		switch err := readFile(ctx, file, reader.Read); {
		case errors.Is(err, table.ErrUnrecognised):
			return nil, cmp.Or(misplaced(file), input.Place{File: file, Line: 1}.Errorf("this is neither a plan with flows nor a recording "+
				"of a known format; a call log needs the columns time, method, url and status"))
		case errors.Is(err, recording.ErrFull):
			return nil, input.Place{File: file}.Errorf("the recordings hold more than the limit of %s calls; take a shorter time", words.Number(recording.MaxCalls))
		case err != nil:
			return nil, err
		}
	}
	if err := reader.Reconcile(); err != nil {
		return nil, err
	}
	switch r := reader.Close(); {
	case len(r.Calls) > 0:
		return r, nil
	case r.Unread.Count > 0:
		return nil, input.Errorf("%s; no call could be read", r.Unread.Examples[0])
	}
	return nil, input.Place{File: files[0]}.Errorf("it holds no call to Fabric's REST API, whose paths begin with /v1")
}

// recordingIn returns the file itself, or the results of a run folder.
func recordingIn(name string, service *model.Service) (string, error) {
	if info, err := os.Stat(name); err != nil || !info.IsDir() {
		return name, nil //nolint:nilerr // it is reported when the file is read
	}
	folder, err := trace.Open(name)
	if err != nil {
		return "", err
	}
	if !folder.Has(trace.ResultsFile) {
		return "", input.Errorf("%s comes from %s, which sends no traffic; name a folder of run, probe or serve", name, folder.Command)
	}
	if saved, err := plans.Overlay(model.Service{}, folder.Path(trace.PlanFile)); err == nil && service.Operations == nil {
		service.Operations = saved.Operations
	}
	return folder.Path(trace.ResultsFile), nil
}
