// Package advice offers changes to a plan. Each piece is a plan of its own: it is saved in the run
// folder, and its figures come from replaying that file.
package advice

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"tensile/analysis"
	"tensile/internal/parallel"
	"tensile/internal/words"
	"tensile/plans"
	"tensile/study"
	"tensile/study/finding"
	"tensile/trace"
)

// A Piece is one way to run the job. Pieces are alternatives, so none contradicts another.
type Piece struct {
	Text   string           `json:"text"`
	Plan   string           `json:"plan"` // a file in the run folder
	Finish analysis.Seconds `json:"finish_seconds"`
	Calls  analysis.Calls   `json:"calls"`
	// HasPrice says that it costs money, or leaves out some of the job.
	HasPrice bool `json:"has_price,omitempty"`
}

// A Candidate is a change that may be worth advising.
type Candidate struct {
	Change string // what to do, as a sentence with no full stop
	Plan   *plans.Plan
	// IsChosen keeps it ahead of the others, and whatever it costs: it is what meets the user's aim.
	IsChosen bool
	// HasPrice puts it behind the others that do as much: it costs money, or leaves out some of the job.
	HasPrice bool
	// MustSucceed drops it unless it gets all of the work done.
	MustSucceed bool
}

// A replay is a candidate as it is saved, and what that comes to.
type replay struct {
	Candidate
	text    []byte
	metrics *analysis.Metrics // nil if the file is no valid plan
	missed  []string          // of what the plan expects
}

func play(ctx context.Context, c Candidate, seed uint64) (replay, error) {
	r := replay{Candidate: c, text: study.Saved(c.Plan)}
	loaded, err := (&study.Setup{Seed: seed}).Parse(plans.Source{File: "advice.yaml", Text: r.text})
	if err == nil {
		r.metrics, err = loaded.Predict(ctx, nil)
	}
	if err != nil {
		r.metrics = nil
		return r, ctx.Err()
	}
	for _, e := range analysis.Judge(loaded.Expect, r.metrics) {
		if !e.Met && !slices.Contains(r.missed, e.Name) {
			r.missed = append(r.missed, e.Name)
		}
	}
	return r, ctx.Err()
}

// ForRun advises on a plan that is throttled, if it is short enough for that to be done at once. timesOutByChance
// says that calls run out of time under other seeds, which this one prediction cannot show.
func ForRun(
	ctx context.Context, folder *trace.Folder, s *study.Scenario, predicted *analysis.Metrics, timesOutByChance bool,
) ([]Piece, error) {
	const mostAttempts = 200_000
	if predicted.Calls.Sent > mostAttempts || predicted.Calls.Refused+predicted.Delayed == 0 {
		return []Piece{}, nil
	}
	propose := forCapacity
	if IsRefusedByQuota(predicted) {
		propose = forQuota
	}
	var patient []Candidate
	if IsRefusedByQuota(predicted) && (timesOutByChance || predicted.TimesOut()) {
		patient = withPatience(s)
	}
	candidates, err := propose(ctx, s, predicted)
	if err != nil {
		return nil, err
	}
	if timesOutByChance && patient != nil {
		mostPatient := patient[len(patient)-1]
		mostPatient.IsChosen = true
		candidates = append(candidates, mostPatient)
	}
	pieces, err := Give(ctx, folder, predicted, candidates)
	for _, c := range patient {
		if err == nil && len(pieces) == 0 && predicted.TimesOut() {
			pieces, err = Give(ctx, folder, predicted, []Candidate{c})
		}
	}
	return pieces, err
}

// Give replays candidates, and saves the best three of those that beat the plan as it is written, or meet the
// expectations that it misses.
func Give(ctx context.Context, folder *trace.Folder, written *analysis.Metrics, all []Candidate) ([]Piece, error) {
	const most = 3
	replays, err := parallel.Map(ctx, len(all), func(ctx context.Context, i int) (replay, error) {
		return play(ctx, all[i], folder.Seed)
	})
	if err != nil {
		return nil, err
	}
	replays = slices.DeleteFunc(replays, func(r replay) bool {
		if r.metrics == nil || r.MustSucceed && r.metrics.CompletedPercent < 100 {
			return true
		}
		cures := r.missed == nil && !analysis.Judge(r.Plan.Expect, written).Met()
		return !r.IsChosen && !cures && !beats(r.metrics, written)
	})
	slices.SortStableFunc(replays, compare)
	replays = slices.CompactFunc(replays, func(a, b replay) bool { return bytes.Equal(a.text, b.text) })

	pieces := []Piece{}
	noted := "" // how to keep a pace is not said twice running
	for i, r := range replays[:min(len(replays), most)] {
		file := fmt.Sprintf("advice-%d.yaml", i+1)
		if err := folder.Write(file, r.text); err != nil {
			return nil, err
		}
		piece := r.piece(file, written)
		if note := proxyNote(r.Plan, r.metrics); note != noted {
			piece.Text += strings.Replace(note, servicePlan, "--service "+folder.Path(file), 1)
			noted = cmp.Or(note, noted)
		}
		pieces = append(pieces, piece)
	}
	return pieces, nil
}

func (r *replay) piece(file string, written *analysis.Metrics) Piece {
	outcome := Outcome(r.metrics.Forecast())
	if written.Delayed > 0 {
		outcome += " and " + finding.OrNone(r.metrics.Delayed, "delayed call")
	}
	text := fmt.Sprintf("%s. The job then takes %s (predicted from %s).", r.Change, outcome, file)
	if r.missed != nil {
		text += " It still misses " + words.List(r.missed, "and") + "."
	}
	return Piece{
		Text:     text,
		Plan:     file,
		Finish:   r.metrics.Finish,
		Calls:    r.metrics.Calls,
		HasPrice: r.HasPrice,
	}
}

// beats reports whether a run gets more done than another, or as much with a gain and no real loss.
func beats(m, other *analysis.Metrics) bool {
	switch {
	case m.CompletedPercent != other.CompletedPercent:
		return m.CompletedPercent > other.CompletedPercent
	case m.CutShort(), m.Calls.Failed > other.Calls.Failed || m.Calls.Refused > other.Calls.Refused:
		return false
	case m.Delayed < other.Delayed, m.Calls.Refused == 0 && other.Calls.Refused > 0:
		return analysis.IsNearlyAsSoon(m.Finish, other.Finish)
	}
	return m.Finish < other.Finish || m.Finish == other.Finish && m.Calls.Sent < other.Calls.Sent
}

func compare(a, b replay) int {
	return cmp.Or(
		trueFirst(a.IsChosen, b.IsChosen),
		cmp.Compare(b.metrics.CompletedPercent, a.metrics.CompletedPercent),
		trueFirst(a.missed == nil, b.missed == nil),
		trueFirst(a.metrics.Calls.Refused == 0, b.metrics.Calls.Refused == 0),
		trueFirst(!a.HasPrice, !b.HasPrice),
		cmp.Compare(a.metrics.Finish, b.metrics.Finish),
	)
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// Findings returns pieces as the advice that is printed.
func Findings(pieces []Piece) (all finding.List) {
	for i, piece := range pieces {
		text := piece.Text
		if i > 0 {
			text = "Or " + words.Uncapital(text)
		}
		all.Say(finding.Advice, "advice", "%s", text)
	}
	return all
}

// Outcome sums up a run, as in "6m 39s with 12 refusals".
func Outcome(f analysis.Forecast) string {
	text := fmt.Sprintf("%s with %s", f.Finish, finding.OrNone(f.Calls.Refused, "refusal"))
	if f.Calls.Failed > 0 {
		text += " and " + words.Count(f.Calls.Failed, "failed call")
	}
	if f.CompletedPercent < 100 {
		text += ", and gets " + words.Percent(f.CompletedPercent) + " of the work done"
	}
	return text
}
