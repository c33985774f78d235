package table_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"tensile/internal/input"
	"tensile/internal/table"
	"tensile/internal/testkit"
)

const (
	when table.Field = iota
	cost
	name
)

var layout = &table.Layout{
	Names:      [][]string{when: {"time"}, cost: {"cost"}, name: {"name"}},
	Times:      []table.Field{when},
	Figures:    []table.Field{cost},
	Recognises: func(has func(table.Field) bool) bool { return has(when) && has(cost) },
}

func save(t *testing.T, text string) string { return testkit.File(t, "t.csv", text) }

// read returns the rows of a file as "time=cost", with a Z if the zone is known, or else the error.
func read(t *testing.T, file string, c table.Conventions) string {
	t.Helper()
	in, err := input.Open(file)
	testkit.Check(t, err)
	defer in.Close()
	var rows []string
	err = layout.Read(in, &c, func(r *table.Row) error {
		if r.Err != nil {
			return r.Err
		}
		at, err := r.Time(when)
		if err != nil {
			return err
		}
		text := at.Format("2006-01-02 15:04:05.999")
		if at.Location() != table.Local {
			text += "Z"
		}
		x, err := r.Number(cost)
		rows = append(rows, fmt.Sprint(text, "=", x))
		return err
	})
	if err != nil {
		return "error: " + strings.TrimPrefix(err.Error(), filepath.Dir(file)+string(filepath.Separator))
	}
	return strings.Join(rows, ", ")
}

// expect holds a file to its rows, or to an error that has the given text.
func expect(t *testing.T, file string, c table.Conventions, want string) {
	t.Helper()
	got := read(t, file, c)
	part, isError := strings.CutPrefix(want, "error: ")
	hasError := isError && strings.HasPrefix(got, "error: ") && strings.Contains(got, part)
	if got != want && !hasError {
		text, _ := os.ReadFile(file)
		t.Errorf("%.200q\n got %s\nwant %s", text, got, want)
	}
}

func times(t *testing.T, cells ...string) string {
	t.Helper()
	return save(t, "time|cost\n"+strings.Join(cells, "|1\n")+"|1\n")
}

func TestEverySpellingOfATimeGivesItsInstant(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2026-03-13 21:05:07": {
			"2026-03-13 21:05:07", "2026-03-13T21:05:07", "2026/3/13 21:05:07",
			"2026-03-13 21:05:07.0000000", "20260313T210507",
			"3/13/2026 9:05:07 PM", "3/13/2026, 9:05:07.000 PM", "3/13/26 9:05:07\u202fpm",
			"13/03/2026 9:05:07 p. m.", "13/3/2026 9:05:07 p.m.",
			"13.03.2026 21:05:07", "13. 3. 2026 21:05:07", "13.3.2026 21.05.07",
			"13.3.2026 klo 21.05.07", "13-03-2026 21:05:07",
			"13.3.2026 г. 21:05:07", "13.3.2026. 21:05:07", "2026. 03. 13. 21:05:07", "2026-03-13 21 h 05 min 07 s",
			"13/3/2026 9:05:07 μμ", "13/3/2026 9:05:07 μ.μ.", "13\u200f/3\u200f/2026 9:05:07 م",
			"2026-03-13 오후 9:05:07", "2026. 3. 13. 오후 9:05:07",
			"2026/3/13 下午 09:05:07", "2026年3月13日 午後9:05:07",
			"Friday, March 13, 2026 9:05:07 PM", "Freitag, 13. März 2026 21:05:07",
			"vendredi 13 mars 2026 21:05:07", "13-Mar-26 21:05:07",
			"sexta-feira, 13 de março de 2026 21:05:07", "Mar 13 2026  9:05:07:000PM",
			"Fri Mar 13 21:05:07 2026", "46094.878553240741",
		},
		"2026-03-13 00:05:07": {
			"3/13/2026 12:05:07 AM",
			"13/3/2026 12:05:07 πμ",
			"2026/3/13 上午 12:05:07",
			"2026-03-13 오전 12:05:07",
		},
		"2026-03-13 12:05:07": {"3/13/2026 12:05:07 PM", "2026/03/13 午後0:05:07"},
		"2026-03-13 21:05:07.123Z": {
			"2026-03-13T21:05:07.123Z", "2026-03-13 23:05:07.123 +02:00",
			"2026-03-13 23:05:07.123+02", "2026-03-13 16:05:07.123 -05:00",
			"2026-03-13 16:05:07.123-05", "2026-03-13T21:05:07.123+0000",
			"2026-03-14 02:35:07,123 +0530", "2026-03-13 21:05:07.123 UTC",
			"3/13/2026 4:05:07.123 PM -05:00", "2026-03-13 22:05:07.123 +0100 CET",
			"2026-03-13T22:05:07.123+01:00[Europe/Berlin]",
			"Fri, 13 Mar 2026 21:05:07.123 GMT", "13/Mar/2026:22:05:07.123 +0100", "2026-03-13 22:05:07.123 GMT+1",
			"1773435907.123", "1773435907123", "1773435907123000000", "/Date(1773435907123)/",
			`\/Date(1773435907123+0100)\/`,
		},
	} {
		for _, spelling := range spellings {
			expect(t, times(t, spelling), table.Conventions{}, want+"=1")
		}
	}
}

func TestATimeWithTextLeftOverIsRefused(t *testing.T) {
	for _, text := range []string{
		"2026-03-13 21:05:07 MEZ", "2026-03-13 21:05:07 MSK", "2026-03-13 9:05:07 ÖS",
		"Fri Mar 13 21:05:07 CET 2026", "2026-03-13 21:05:07 or so",
		"2026-03-13", "2026-02-30 10:00:00", "2026-03-13 24:00:00", "2026-03-13 21:60:00",
		"3/13/2026 13:00:00 AM", "2026-03-13 21:05:07+15:00",
		"13/3/2569 21:05:07", "21:05:07", "05:07.1", "20260313", "2026031321", "20260313210507",
		"1.77E+12", "13 Jui 2026 21:05:07", "13/13/2026 21:05:07",
		"Someday, 13 March 2026 21:05:07", "########",
	} {
		expect(t, times(t, text), table.Conventions{}, "error: t.csv:2: time: ")
	}
}

func TestPowerShellsDateInJSONIsReadOrExplained(t *testing.T) {
	const date, shown = `"value":  "\/Date(1773435907123)\/"`, `"DateTime":  "Friday, March 13, 2026 10:05:07 PM"`
	for value, want := range map[string]string{
		"{\r\n " + date + ",\r\n \"DisplayHint\":  2,\r\n " + shown + "\r\n}": "2026-03-13 21:05:07.123Z=1",

		"{" + shown + "," + date + "}": "2026-03-13 21:05:07.123Z=1",
		"{" + date + `,"AddHours":2}`:  "error: is not a date and time",
		`"\/Date(1773435907)\/"`:       "error: is not a date and time",
		`"\/Date(-62135596800000)\/"`:  "error: a time that was never set",
		`"\/Date(-62135578800000)\/"`:  "error: a time that was never set",
	} {
		expect(t, save(t, `[{"time": `+value+`, "cost": 1}]`), table.Conventions{}, want)
	}
}

func TestAHeaderGivesItsColumnAZone(t *testing.T) {
	for header, want := range map[string]string{
		"time (UTC)":       "2026-03-13 21:05:07Z=1",
		"time (GMT)":       "2026-03-13 21:05:07Z=1",
		"time (UTC+1)":     "2026-03-13 20:05:07Z=1",
		"Time [UTC-05:00]": "2026-03-14 02:05:07Z=1",
		"time_utc+0530":    "2026-03-13 15:35:07Z=1",
		"Log[time GMT+10]": "2026-03-13 11:05:07Z=1",
		"time (CET)":       "error: t.csv:2: time (CET): the header names its zone by letters",
		"time (UTC+15)":    "error: no table",
	} {
		expect(t, save(t, header+",cost\n2026-03-13 21:05:07,1\n"), table.Conventions{}, want)
	}
	inParis := table.Conventions{Zone: time.FixedZone("", 3600)}
	for text, want := range map[string]string{
		"time (CET),cost\n2026-03-13 21:05:07,1":                                "2026-03-13 20:05:07Z=1",
		"time (UTC+3),cost\n2026-03-13 21:05:07,1":                              "2026-03-13 18:05:07Z=1",
		"time (UTC+3),cost\n2026-03-13 21:05:07Z,1":                             "2026-03-13 21:05:07Z=1",
		"time (UTC),time (CET),cost\n2026-03-13 21:05:07,2026-03-13 22:05:07,1": "2026-03-13 21:05:07Z=1",
	} {
		expect(t, save(t, text), inParis, want)
	}
}

func TestTheOrderOfADateIsToldOrAskedFor(t *testing.T) {
	none, mdy := table.Conventions{}, table.Conventions{Dates: table.MonthFirst}
	expect(t, times(t, "3/2/2026 9:00"), none, "error: --dates")
	expect(t, times(t, "3/2/2026 9:00"), mdy, "2026-03-02 09:00:00=1")
	expect(t, times(t, "3/3/2026 9:00"), none, "2026-03-03 09:00:00=1")
	expect(t, times(t, "3/2/2026 9:00", "13/2/2026 9:00"), mdy, "2026-02-03 09:00:00=1, 2026-02-13 09:00:00=1")
	expect(t, times(t, "13/2/2026 9:00", "2/14/2026 9:00"), none,
		"error: t.csv:3: time: \"2/14/2026 9:00\" has its day and month in another order")
	expect(t, times(t, "25/03/26 9:00", "26/03/26 9:00"), none, "2026-03-25 09:00:00=1, 2026-03-26 09:00:00=1")
	expect(t, times(t, "26/03/25 9:00", "26/03/26 9:00"), none, "2026-03-25 09:00:00=1, 2026-03-26 09:00:00=1")
}

func TestAnOrderIsBorrowedOnlyIfItFits(t *testing.T) {
	beside := table.Conventions{Files: []string{times(t, "13/3/2026 9:00")}}
	expect(t, times(t, "12/3/2026 9:00"), beside, "2026-03-12 09:00:00=1")
	expect(t, times(t, "3/12/2026 9:00"), beside, "error: --dates")
}

func TestTheHourThatComesTwice(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	testkit.Check(t, err)
	none, zoned := table.Conventions{}, table.Conventions{Zone: berlin}
	night := func(clocks ...string) string {
		for i := range clocks {
			clocks[i] = "2026-10-25 " + clocks[i]
		}
		return times(t, clocks...)
	}
	expect(t, night("01:50", "02:10", "02:50", "02:10", "03:10"), none, "error: t.csv:5: the time runs backwards")
	expect(t, night("03:10", "02:10", "02:50", "02:10", "01:50"), none, "error: t.csv:4: the time runs backwards")
	expect(t, night("02:10", "02:50", "02:10", "03:10"), zoned,
		"2026-10-25 00:10:00Z=1, 2026-10-25 00:50:00Z=1, 2026-10-25 01:10:00Z=1, 2026-10-25 02:10:00Z=1")
	expect(t, night("03:10", "02:10", "02:50", "02:10"), zoned,
		"2026-10-25 02:10:00Z=1, 2026-10-25 01:10:00Z=1, 2026-10-25 00:50:00Z=1, 2026-10-25 00:10:00Z=1")
	expect(t, night("01:50", "02:10", "03:10"), zoned, "error: came twice")
	expect(t, times(t, "2026-03-29 02:30"), zoned, "error: was skipped")
	expect(t, save(t, "Time [UTC],cost\n2026-10-25 02:10,1\n"), zoned, "2026-10-25 02:10:00Z=1")
}

const (
	nine  = "2026-03-02 09:00:00"
	asked = "error: --decimal"
)

func TestATwoWayFigureIsToldOrAskedFor(t *testing.T) {
	for text, want := range map[string]string{
		"time,cost\nT,250.000":                     asked,
		"time,cost\nT,\"250,000\"":                 asked,
		"time\tcost\nT\t1.200":                     asked,
		"time,cost,name\nT,1.200,1.5":              asked,
		`[{"time": "T", "cost": "120,125"}]`:       asked,
		`{"time": "T", "cost": "120.125"}`:         asked,
		`{"time": "T", "cost": 120.125}`:           "T=120.125",
		"time;cost\nT;1.200\nT;0,5":                "T=1200, T=0.5",
		"time;cost\nT;1.200\nT;0.125":              "T=1.2, T=0.125",
		"time;cost\nT;1,200\nT;1,000,000":          "T=1200, T=1e+06",
		"time;cost\nT;1 200,5\nT;1\u202f200":       "T=1200.5, T=1200",
		"time;cost\nT;1'200.5\nT;12,34,567":        "T=1200.5, T=1.234567e+06",
		"time;cost\nT;1.5\nT;1,5\nT;1.200":         "error: both decimal points and decimal commas",
		"time;cost\nT;1.200\nT;1.5\nT;1,5":         "error: both decimal points and decimal commas",
		"time;cost\nT;12 34":                       "error: not a number",
		"time;cost\nT;50%":                         "error: not a number",
		"time;cost\nT;0x10":                        "error: not a number",
		"time;cost\nT;NaN":                         "error: not a number",
		"time;cost\nT;250\xa0000,5":                "error: Windows-1252",
		"t\x00i\x00m\x00e\x00,\x00c\x00o\x00s\x00": "error: UTF-16",
	} {
		expect(t, save(t, strings.ReplaceAll(text, "T", nine)), table.Conventions{},
			strings.NewReplacer("T=", nine+"=").Replace(want))
	}
}

func TestNoRowOfDataIsTakenForANote(t *testing.T) {
	for text, want := range map[string]string{
		"Title\n\ntime,cost\n# a remark, with a comma\nT,1\n,\nTotal,1\nApplied filters: time is T": "T=1",
		"name,time,cost\n#1 load,\"Mar 2, 2026 9:00:00 AM\",5\nTotal,\"Mar 2, 2026 9:00:00 AM\",6":  "T=5, T=6",
		"time,cost\nT,1\ncost,time\n2,T": "T=1, T=2",
		"name,time,cost\nTotal sales,,5": "error: t.csv:2: time",
		"time,cost\n#T,5":                "error: t.csv:2: time",
		"time,cost\nT,1\n,5":             "error: t.csv:3: the row has figures but no time or name, as a total has",
		"name,time,cost\na,T,1\nb;T;5\n": "error: t.csv:3: time",

		"a,T,5\nname,time,cost\nb,T,1": "error: t.csv:1: this row of data lies above the header",

		"time,cost,cost\nT,1,1\nT,1,2":                               "error: t.csv:3: two columns",
		"time,cost,name\nT,1,a\nT,25":                                "error: t.csv:3: the file breaks off",
		"name,time,cost\n\"a,T,1\nb,T,2\n\"c\",T,3":                  "error: t.csv:2: a quote opens",
		"time,cost\nT,1\nExported data exceeded the allowed volume.": "error: Power BI left rows out",
		`[{"time": "T", "cost": 1}`:                                  "error: breaks off",
		`[{"time": "T", "cost": 1}][{"time": "T", "cost": 2}]`:       "T=1, T=2",
		`{"time": "T", "cost": 1}{"time": "T", "cost": 2}` + "\n" +
			`{"time": "T", "cost": 1}`: "error: t.csv:1: the line is not a whole",
	} {
		text = strings.NewReplacer("Total", "Total", "Title", "Title", "T", nine).Replace(text)
		expect(t, save(t, text), table.Conventions{}, strings.ReplaceAll(want, "T=", nine+"="))
	}
}

func TestJSONLinesKeepTheirOrderAcrossBatches(t *testing.T) {
	var text strings.Builder
	var want []string
	for i := range 20_000 {
		fmt.Fprintf(&text, `{"filler": %q, "data": {"time": %q, "cost": %d}}`+"\n", strings.Repeat("x", 100), nine, i)
		want = append(want, fmt.Sprint(nine, "=", i))
	}
	if read(t, save(t, text.String()), table.Conventions{}) != strings.Join(want, ", ") {
		t.Error("rows were lost or moved")
	}
}

func TestTheHourThatIsSkippedIsAskedAbout(t *testing.T) {
	expect(t, times(t, "2026-03-29 01:59:58", "2026-03-29 03:00:01"), table.Conventions{}, "error: t.csv:3: the time leaps")
}

func TestAFigureThatWasCutAtItsThousandsIsRefused(t *testing.T) {
	text := "time,cost,name\n" + nine + ",250,000\n" + nine + ",480\n"
	expect(t, save(t, text), table.Conventions{}, "error: t.csv:2: the last cell looks like the thousands")
	expect(t, save(t, "time,cost\n----,----\n"+nine+",1\n"), table.Conventions{}, nine+"=1")
}

func TestAWorkbookCellIsItsValue(t *testing.T) {
	book := excelize.NewFile()
	testkit.Check(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)}))
	testkit.Check(t, book.SetSheetRow("Sheet1", "A1", &[]string{"time", "cost"}))
	testkit.Check(t, book.SetSheetRow("Sheet1", "A2", &[]float64{44621.375, 120.125}))
	testkit.Check(t, book.SetSheetRow("Sheet1", "A3", &[]string{nine, "120.125"}))
	file := filepath.Join(t.TempDir(), "t.xlsx")
	testkit.Check(t, book.SaveAs(file))
	expect(t, file, table.Conventions{Decimal: table.Comma}, nine+"=120.125, "+nine+"=120125")
	expect(t, file, table.Conventions{}, "error: t.xlsx:3: cost")
}
