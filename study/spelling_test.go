package study_test

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tensile/internal/input"
	"tensile/internal/testkit"
	"tensile/study"
	"tensile/study/explain"
	"tensile/study/size"
	"tensile/study/studytest"
)

// A sheet is rows in time order. Each has a time, a figure, and text in the other columns.
type sheet struct {
	header []string // the time's, the figure's, and then the others
	rows   []sheetRow
}

type sheetRow struct {
	at     time.Time
	figure float64
	texts  []string
}

// A style is one way to save a sheet.
type style struct {
	layout    string
	zone      *time.Location
	separator rune // 0 for JSON lines
	number    func(float64) string
	columns   []int
	isZipped  bool
}

var (
	zonedLayouts = []string{
		time.RFC3339, "2006-01-02 15:04:05.000 -07:00", "2006-01-02 15:04:05-07:00", "2006-01-02T15:04:05.000-0700",
		"1/2/2006 3:04:05 PM -07:00", "02.01.2006 15:04:05 -07:00", time.RFC1123Z, "2006-01-02 15:04:05.0000000Z07:00",
	}
	localLayouts = []string{
		time.DateTime,
		"2006/01/02 15:04:05",
		"1/2/2006 3:04:05 PM",
		"1/2/2006, 3:04:05.000 PM",
		"02/01/2006 15:04:05",
		"2.1.2006 15.04.05",
		"02-01-06 15:04:05",
		"Monday, January 2, 2006 3:04:05 PM",
		"Jan _2 2006 3:04:05:000PM",
		"2 January 2006 15:04:05",
		time.ANSIC,
	}
	oddLayouts = []string{
		"2006-01-02 15:04:05 MST",
		"2006-01-02 15:04:05 o'clock",
		"06/01/02 15:04:05",
		"02 01 2006 15:04:05",
	}
)

func cleanStyle(columns int) style {
	return style{
		layout:    time.RFC3339,
		zone:      time.UTC,
		separator: ',',
		number:    numberStyle("%.4f", ".", ""),
		columns:   upToN(columns),
	}
}

func upToN(n int) (all []int) {
	for i := range n {
		all = append(all, i)
	}
	return all
}

func numberStyle(format, decimal, group string) func(float64) string {
	return func(x float64) string {
		whole, fraction, _ := strings.Cut(fmt.Sprintf(format, x), ".")
		for i := len(whole) - 3; i > 0; i -= 3 {
			whole = whole[:i] + group + whole[i:]
		}
		return whole + decimal + fraction
	}
}

func drawStyle(t *rapid.T, columns int, layouts []string, format string) style {
	marks := rapid.SampledFrom(
		[][2]string{{".", ""}, {".", ","}, {",", ""}, {",", "."}, {",", "\u00a0"}, {".", "'"}},
	).Draw(
		t,
		"marks",
	)
	s := style{
		layout:    rapid.SampledFrom(layouts).Draw(t, "layout"),
		zone:      time.UTC,
		separator: rapid.SampledFrom([]rune{',', ';', '\t', '|', 0}).Draw(t, "separator"),
		number:    numberStyle(format, marks[0], marks[1]),
		columns:   rapid.Permutation(upToN(columns)).Draw(t, "columns"),
		isZipped:  rapid.Bool().Draw(t, "zipped"),
	}
	if slices.Contains(zonedLayouts, s.layout) || strings.HasSuffix(s.layout, "MST") {
		s.zone = time.FixedZone("MSK", 1800*rapid.IntRange(-22, 26).Draw(t, "offset"))
	}
	return s
}

func (s style) save(t *rapid.T, file string, header []string, rows []sheetRow) string {
	arranged := func(cells []string) (record []string) {
		for _, i := range s.columns {
			record = append(record, cells[i])
		}
		return record
	}
	records := [][]string{arranged(header)}
	for _, r := range rows {
		records = append(records,
			arranged(append([]string{r.at.In(s.zone).Format(s.layout), s.number(r.figure)}, r.texts...)))
	}
	var text bytes.Buffer
	if s.separator != 0 {
		w := csv.NewWriter(&text)
		w.Comma = s.separator
		testkit.Check(t, w.WriteAll(records))
	}
	for _, record := range records[1:] {
		if s.separator != 0 {
			break
		}
		object := map[string]string{}
		for i, cell := range record {
			object[records[0][i]] = cell
		}
		testkit.Check(t, json.NewEncoder(&text).Encode(object))
	}
	t.Logf("%s:\n%.400s", file, &text)
	content := text.Bytes()
	if s.isZipped {
		var zipped bytes.Buffer
		w := gzip.NewWriter(&zipped)
		_, err := w.Write(content)
		testkit.Check(t, errors.Join(err, w.Close()))
		content = zipped.Bytes()
	}
	testkit.Check(t, os.WriteFile(file, content, 0o600))
	return file
}

// checkSpellings saves a sheet in drawn styles, over files that overlap, and holds the answer to that
// of the clean file. Only a spelling that is not ordinary may be refused instead.
func checkSpellings(t *rapid.T, s sheet, answer func(files ...string) (string, error)) {
	dir := studytest.Scratch(t)
	want, err := answer(cleanStyle(len(s.header)).save(t, filepath.Join(dir, "clean"), s.header, s.rows))
	testkit.Check(t, err)

	layouts := rapid.SampledFrom([][]string{zonedLayouts, localLayouts}).Draw(t, "layouts")
	format, overlap := "%.2f", len(s.rows)/3
	isOrdinary := rapid.Bool().Draw(t, "ordinary")
	if !isOrdinary {
		layouts = slices.Concat(layouts, layouts, oddLayouts)
		format = studytest.Pick(t, "%.2f", "%.3f")
		overlap = rapid.IntRange(0, 3).Draw(t, "overlap")
	}
	var files []string
	n := rapid.IntRange(1, 3).Draw(t, "files")
	for i := range n {
		rows := s.rows[max(i*len(s.rows)/n-overlap, 0) : (i+1)*len(s.rows)/n]
		files = append(files,
			drawStyle(t, len(s.header), layouts, format).save(t, filepath.Join(dir, fmt.Sprint(i)), s.header, rows))
	}
	got, err := answer(rapid.Permutation(files).Draw(t, "order")...)
	if _, isBadInput := errors.AsType[*input.Error](err); isBadInput && !isOrdinary {
		return
	}
	testkit.Check(t, err)
	if got != want {
		t.Fatalf("got %s\nwant %s", got, want)
	}
}

// drawStart returns a morning whose day cannot be a month.
func drawStart(t *rapid.T) time.Time {
	return time.Date(2026, time.Month(rapid.IntRange(5, 9).Draw(t, "month")), rapid.IntRange(14, 26).Draw(t, "day"), 9,
		0, 0, 0, time.UTC)
}

func TestALoadHasTheSameSizeInEverySpelling(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		s := sheet{header: []string{"End", "CU Seconds", "Kind", "Item"}}
		at := drawStart(t)
		for range 30 + studytest.UpTo(t, 30) {
			at = at.Add(time.Duration(studytest.UpTo(t, 2400)) * time.Second)
			cost := float64(studytest.UpTo(t, 4*rapid.SampledFrom([]int{900, 90_000}).Draw(t, "most"))) / 4
			s.rows = append(s.rows,
				sheetRow{at, cost, []string{studytest.Pick(t, "background", "interactive"), studytest.Pick(t, "#1 load",
					"Total", "Sales, EMEA")}})
		}
		checkSpellings(t, s, func(files ...string) (string, error) {
			result, err := size.Size(t.Context(), files, study.Setup{Out: studytest.Scratch(t)},
				size.Options{Once: true})
			if err != nil {
				return "", err
			}
			z := result.Summary.(*size.Summary)
			return fmt.Sprintf("%v %v %.1f %v",
				z.Recommended, z.CUSeconds, z.SKUs[0].Peak10m, z.Consumers[0].CUSeconds), nil
		})
	})
}

func TestACallLogHasTheSameLimitInEverySpelling(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		s := sheet{header: []string{"Time", "Latency (ms)", "Method", "URL", "Status", "Retry-After"}}
		start := drawStart(t)
		limit, every := 3+studytest.UpTo(t, 10), studytest.UpTo(t, 3)
		for second := 0; second < 180; second += every {
			status, wait := "200", ""
			if second%60 >= limit*every {
				status, wait = "429", fmt.Sprint(60-second%60)
			}
			at := start.Add(time.Duration(second) * time.Second)
			s.rows = append(
				s.rows,
				sheetRow{
					at,
					float64(studytest.UpTo(t, 3600)) / 4,
					[]string{"GET", "/v1/workspaces/w/folders", status, wait},
				},
			)
		}
		checkSpellings(t, s, func(files ...string) (string, error) {
			result, err := explain.Explain(t.Context(), files, study.Setup{Out: studytest.Scratch(t)}, "")
			if err != nil {
				return "", err
			}
			x := result.Summary.(*explain.Summary)
			return fmt.Sprint(x.Calls, x.Limits[0].Limit, x.Metrics.Finish), nil
		})
	})
}
