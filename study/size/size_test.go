package size

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"tensile/internal/testkit"
	"tensile/study"
)

func TestSizeReadsAWorkbookOfTheMetricsApp(t *testing.T) {
	book := excelize.NewFile()
	at := time.Date(2026, 3, 2, 10, 0, 30, 0, time.UTC)
	for i, row := range [][]any{
		{"Applied filters:\nTimePoint is 3/2/2026 10:06:00 AM"},
		{},
		{"Operation", "End", "Total CU (s)", "Timepoint CU (s)", "Billing type"},
		{"Refresh", at, 14400.125, 5, "Billable"},
		{"Query", at.Add(time.Minute), 600, 60, "Billable"},
		{"Query", at, 99, 9.9, "Non-Billable"},
		{"Total", nil, 15099.125},
	} {
		testkit.Check(t, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	file := filepath.Join(t.TempDir(), "data.xlsx")
	testkit.Check(t, book.SaveAs(file))
	result, err := Size(t.Context(), []string{file}, study.Setup{Out: t.TempDir()}, Options{Once: true})
	testkit.Check(t, err)
	if z := result.Summary.(*Summary); z.CUSeconds != 15000.125 || z.Began != "2026-03-02 10:00:30" ||
		z.SKUs[0].Peak10m != 58.333 {
		t.Errorf("got %v CU-seconds from %s, and a peak of %v", z.CUSeconds, z.Began, z.SKUs[0].Peak10m)
	}
}
