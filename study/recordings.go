package study

import (
	"cmp"
	"context"
	"errors"
	"os"

	"tensile/internal/input"
	"tensile/internal/table"
	"tensile/internal/words"
	"tensile/model"
	"tensile/plans"
	"tensile/trace"
	"tensile/trace/recording"
)

// ReadRecordings reads logs and run folders. It adds to the service the operations that a run's plan added.
func (s *Setup) ReadRecordings(
	ctx context.Context,
	names []string,
	service *model.Service,
	keepOrder bool,
) (*recording.Recording, error) {
	r, err := s.readCallsOrClicks(ctx, names, service, keepOrder)
	if err == nil && r.Clicks != nil {
		return nil, misplacedClicks(r.Files[0].Name)
	}
	return r, err
}

// readCallsOrClicks is ReadRecordings, but also takes one export of Performance Analyzer.
func (s *Setup) readCallsOrClicks(
	ctx context.Context,
	names []string,
	service *model.Service,
	keepOrder bool,
) (*recording.Recording, error) {
	names, err := Expand(names)
	if err != nil {
		return nil, err
	}
	var files []string
	var speed float64
	for _, name := range names {
		file, err := recordingIn(name, service)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
		speed = max(speed, speedOf(name))
	}
	reader := recording.NewReader(service.Catalog())
	reader.Conventions, reader.KeepOrder = s.Conventions, keepOrder
	reader.Conventions.Files = files
	reader.Speed = speed
	for _, file := range reader.Conventions.Files {
		switch err := ReadFile(ctx, file, reader.Read); {
		case errors.Is(err, table.ErrUnrecognised):
			return nil, cmp.Or(Misplaced(file),
				input.Place{File: file, Line: 1}.Errorf("this is neither a plan with flows nor a recording "+
					"of a known format; a call log needs the columns time, method, url and status"))
		case errors.Is(err, recording.ErrFull):
			return nil, input.Place{File: file}.Errorf("the recordings hold more than the limit of %s calls; "+
				"take a shorter time",
				words.Number(recording.MaxCalls))
		case err != nil:
			return nil, err
		case reader.Clicks != nil && len(files) > 1:
			return nil, misplacedClicks(file)
		}
	}
	if err := reader.Reconcile(); err != nil {
		return nil, err
	}
	switch r := reader.Close(); {
	case len(r.Calls) > 0 || r.Clicks != nil:
		return r, nil
	case r.Unread.Count > 0:
		return nil, input.Errorf("%s; no call could be read", r.Unread.Examples[0])
	}
	return nil, input.Place{File: files[0]}.Errorf("it holds no call to Fabric's REST API, whose paths begin with /v1")
}

// SourceOf says where the figures of recordings come from. Those of the simulator stay simulated.
func SourceOf(names []string) trace.Source {
	for _, name := range names {
		folder, err := trace.Open(name)
		if err != nil || folder.Source != trace.FromSimulator {
			return trace.FromRecording
		}
	}
	return trace.FromSimulator
}

// speedOf returns the speed at which a run folder was served, and 0 for anything else.
func speedOf(name string) float64 {
	folder, err := trace.Open(name)
	if err != nil {
		return 0
	}
	return folder.Speed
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
		return "", input.Errorf("%s comes from %s, which sends no traffic; name a folder of run, probe, serve or proxy",
			name, folder.Command)
	}
	saved, err := plans.Overlay(model.Service{}, folder.Path(trace.PlanFile))
	if err == nil && service.Operations == nil {
		service.Operations = saved.Operations
	}
	// Traffic that a proxy has paced has no refusals to show the limits that shaped it.
	if err == nil && service.Limits == nil && folder.Command == "proxy" {
		service.Limits = saved.Limits
	}
	return folder.Path(trace.ResultsFile), nil
}
