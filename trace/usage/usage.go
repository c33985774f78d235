// Package usage reads what a capacity's administrator can export: operation and summary events, the
// Metrics app's tables, FUAM's timepoints, and a plain list of operations. It counts an operation
// once however many exports show it, and keeps no user's name.
package usage

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"tensile/internal/input"
	"tensile/internal/once"
	"tensile/internal/table"
	"tensile/internal/words"
	"tensile/model/capacity"
)

// The limits of the exports of one command.
const (
	MaxOperations = 50_000_000
	MaxItems      = 100_000 // that are told apart
	maxAmount     = 1e12    // CU-seconds of one operation
)

// Options say what the files do not.
type Options struct {
	table.Conventions
	Kind     capacity.Kind // of operations that show none
	Capacity string        // the id or name of the one to read, or All
	// KeepRecords asks for Usage.Records, which take several times the memory of bookings.
	KeepRecords bool
	KeepHistory bool // asks for Usage.History
}

// All stands for every capacity together.
const All = "all"

// Usage is the compute that exports show. Its timepoints count from the Unix epoch.
type Usage struct {
	Bookings []capacity.Booking // in time order
	Items    []Item             // by the index in a Booking
	Jobs     []Job              // in the order of their starts
	Series   []Point            // in time order
	Totals   []Total
	Files    []File
	Records  []Record // in time order, if they were asked for
	History  History  // if it was asked for

	SKU       string // that the capacity had, if the exports say
	Throttled bool   // while it was exported
	IsLocal   bool   // its times are in a zone that is not known
	Unbilled  capacity.CUSeconds
	Repeats   int // rows that showed an operation again
	Filled    int // timepoints that were missing from the series
	Pauses    int // timepoints that were left out since they bill a pause
}

// An Item is something that uses compute.
type Item struct {
	Name, Workspace, Kind string
	Flow                  string // if it is the work of a plan
}

// A Point is one timepoint of a series that has been smoothed already.
type Point struct {
	At               int32
	Used, Background capacity.CUSeconds
	Budget           capacity.CUSeconds
	Percent          [3]float64 // as Fabric gave them
	IsRated          bool       // Fabric gave all three
}

// A File is one export.
type File struct {
	Name   string `json:"file"`
	Format string `json:"format"`
	Rows   int    `json:"rows"`
}

// IsSnapshot reports whether the file lists only the operations of one timepoint.
func (f File) IsSnapshot() bool { return f.Format == string(metrics) }

const timepointSeconds = int64(capacity.Timepoint / time.Second)

// TimeOf returns when a timepoint begins.
func TimeOf(timepoint int) time.Time { return time.Unix(int64(timepoint)*timepointSeconds, 0).UTC() }

// A Reader gathers exports.
type Reader struct {
	Options
	Usage

	operations ledger
	totals     ledger
	historian  *historian
	points     map[pointKey]Point
	items      map[Item]int32
	classes    map[workName]workClass
	capacities map[string]string // names by id
	seen       once.Set          // rows with an id
	sliced     once.Set          // operations that events have reported
}

// NewReader returns a reader that has read nothing.
func NewReader(options Options) *Reader {
	return &Reader{
		Options:    options,
		Items:      []Item{{}},
		historian:  newHistorian(),
		points:     map[pointKey]Point{},
		items:      map[Item]int32{{}: 0},
		classes:    map[workName]workClass{},
		capacities: map[string]string{},
		seen:       once.Set{},
		sliced:     once.Set{},
	}
}

// Read adds one export. The error is table.ErrUnrecognised if the file is none.
func (r *Reader) Read(in *input.Stream) error {
	file := File{Name: input.Valid(in.File)}
	var last *table.Table
	rows := 0 // of that table
	err := layout.Read(in, &r.Conventions, func(row *table.Row) error {
		if row.Err != nil {
			return row.Err
		}
		if row.Table != last {
			last = row.Table
			rows = 0
		}
		rows++
		of := formatOf(row.Has)
		if of == unknown || !r.wants(row) {
			return checkOther(row, of)
		}
		file.Format = cmp.Or(file.Format, string(of))
		file.Rows++
		return r.add(row, of)
	})
	const mostListed = 100_000
	switch {
	case err != nil:
		return err
	case file.IsSnapshot() && rows == mostListed:
		return last.Place.Errorf("the Metrics app stops at %s rows, so this table lacks some; "+
			"filter it, and export it in parts", words.Number(rows))
	}
	r.Files = append(r.Files, file)
	return nil
}

// checkOther lets a row pass that is another kind of event in the same stream, or of another capacity.
func checkOther(row *table.Row, of format) error {
	if of == unknown && slices.ContainsFunc([]table.Field{cuSeconds, cuMillis, kind, windowStart}, row.Has) {
		return row.Place.Errorf("this looks like an operation, but lacks its time or its compute")
	}
	return nil
}

func (r *Reader) add(row *table.Row, of format) error {
	switch of {
	case chart:
		return row.Place.Errorf("this is the utilisation chart, " +
			"which holds only a sample of the timepoints and overstates use; " +
			"export the tables of a timepoint's detail page")
	case fuamDays, items:
		return r.addTotal(row, of)
	case summary, fuam:
		return r.addPoint(row, of)
	default:
		return r.addOperation(row, of)
	}
}

// wants notes the row's capacity, and reports whether that is being read.
func (r *Reader) wants(row *table.Row) bool {
	name := row.Text(capacityName)
	id := cmp.Or(row.Text(capacityID), name)
	if id == "" {
		return true
	}
	id = strings.ToLower(id)
	if len(r.capacities) < MaxItems {
		if known, ok := r.capacities[id]; !ok || known == "" && name != "" {
			r.capacities[strings.Clone(id)] = strings.Clone(name)
		}
	}
	if r.Capacity == "" || r.Capacity == All {
		return true
	}
	return strings.EqualFold(r.Capacity, id) || strings.EqualFold(r.Capacity, r.capacities[id])
}

func timeIn(row *table.Row, f table.Field, of format) (time.Time, error) {
	if of.isUTC() {
		return row.UTC(f)
	}
	return row.Time(f)
}

func timepointOf(t time.Time) int32 { return int32(t.Unix() / timepointSeconds) }

// amount reads a cell of compute in the given unit.
func amount(row *table.Row, f table.Field, unit float64) (capacity.CUSeconds, error) {
	read := row.Number
	if row.Has(budget) && f != budget {
		read = row.Fraction // as FUAM counts, and Power BI shows it
	}
	x, err := read(f)
	x *= unit
	if err == nil && (x < 0 || x > maxAmount) {
		err = row.Errorf(f, "%s is out of range; compute is from 0 to a trillion CU-seconds", words.Quote(row.Text(f)))
	}
	return capacity.CUSeconds(x), err
}

// Close returns all that has been read.
func (r *Reader) Close() (*Usage, error) {
	var names []string
	for _, id := range slices.Sorted(maps.Keys(r.capacities)) {
		names = append(names, cmp.Or(r.capacities[id], id))
	}
	isEmpty := len(r.operations.bookings)+len(r.totals.bookings)+len(r.points) == 0
	switch {
	case r.Capacity == "" && len(names) > 1:
		return nil, input.Errorf("the exports hold %d capacities; pass --capacity with one of %s, or with %s",
			len(names), words.List(names, "and"), All)
	case isEmpty && r.Capacity != "" && len(names) > 0:
		return nil, input.Errorf("the exports have nothing of the capacity %s; %s",
			words.Quote(r.Capacity), words.Suggest(r.Capacity, names))
	}
	r.IsLocal = r.HasLocalTimes()
	r.closeSeries()
	r.History = r.historian.close()
	return &r.Usage, cmp.Or(r.CheckZones(), r.closeOperations(), r.closeTotals())
}
