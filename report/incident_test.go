package report

import (
	"path/filepath"
	"testing"

	"tensile/fabric"
	"tensile/internal/testkit"
	"tensile/study"
	"tensile/study/incident"
	"tensile/trace"
)

func TestDamagedIncidentsGiveAReportOrAnError(t *testing.T) {
	export := testkit.File(t, "bursts.csv", "end,kind,cu_seconds,item,workspace\n"+
		"2026-03-02T09:00:00Z,interactive,9000,Ad hoc,Sales\n2026-03-02T15:00:00Z,interactive,2000,Ad hoc,Sales\n")
	setup := study.Setup{Out: t.TempDir()}
	result, err := incident.Explain(t.Context(), []string{export}, setup, incident.Options{SKU: fabric.SKUOf(2)})
	testkit.Check(t, err)
	if charts := New(result.Summary).Charts; len(charts) != 2 || len(charts[0].Panels) != 2 {
		t.Fatalf("the page has %d charts, want a close-up of two panels and an overview", len(charts))
	}
	for _, name := range []string{trace.SummaryFile, trace.SeriesFile} {
		damage(t, filepath.Join(setup.Out, name), func(text string) { reopens(t, text, setup.Out) })
	}
}
