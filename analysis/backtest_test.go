package analysis_test

import (
	"encoding/csv"
	"strconv"
	"testing"
	"time"

	"tensile/analysis"
	"tensile/analysis/infer"
	"tensile/fabric"
	"tensile/internal/input"
	"tensile/internal/testkit"
	"tensile/model"
	"tensile/trace"
)

func TestModelForeseesTheRefusalsOfRealTraffic(t *testing.T) {
	want := infer.Backtest{Caught: 110, Missed: 10, FalseAlarms: 7}
	if got := backtest(t, "recordings/fabric-cli-calls.csv"); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestModelForeseesTheRefusalsOfFurtherDays(t *testing.T) {
	want := infer.Backtest{Caught: 106, Missed: 3, FalseAlarms: 10}
	if got := backtest(t, "recordings/fabric-cli-calls-further.csv.gz"); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// backtest sets the built-in limit on list-folders against the calls of a log, in the order of its rows.
func backtest(t *testing.T, name string) infer.Backtest {
	file, err := input.Open(testkit.Shared(t, name))
	testkit.Check(t, err)
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	testkit.Check(t, err)
	collector := analysis.NewCollector((&model.Service{AsOf: "2026-01-29"}).Rules, nil)
	senders := map[string]*trace.Sender{}
	began := time.Date(2025, 9, 1, 0, 0, 0, 0, time.UTC)
	var a trace.Attempt
	for _, row := range rows[1:] {
		a.Op = fabric.Builtin().Route(row[2], row[3])
		if a.Op == nil || a.Op.Name != "list-folders" {
			continue
		}
		if senders[row[1]] == nil {
			senders[row[1]] = &trace.Sender{Index: len(senders), Who: fabric.Identity{Name: row[1]}}
		}
		at, err := time.Parse(time.RFC3339, row[0])
		testkit.Check(t, err)
		a.Status, err = strconv.Atoi(row[4])
		testkit.Check(t, err)
		a.Sender = senders[row[1]]
		a.Origin = a.Op
		a.Sent = at.Sub(began)
		a.Verdict = fabric.Classify(a.Status,
			map[string][]string{fabric.HeaderRetryAfter: {row[5]}, fabric.HeaderErrorCode: {row[6]}}, nil)
		collector.Add(&a)
		a.Seq++
	}
	return collector.Close(trace.Outcome{}, analysis.LowerBound{}).Agreement
}
