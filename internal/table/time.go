package table

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"tensile/internal/words"
)

// Local is the location of a time whose zone is not known. It reads as UTC.
var Local = time.FixedZone("local", 0)

// Time reads a cell that holds a date and a time of day. One that states no zone is in that of its header or of
// the conventions, or else in Local.
func (r *Row) Time(f Field) (time.Time, error) { return r.instant(f, false) }

// UTC is Time for a cell that is in UTC unless it or its header says otherwise.
func (r *Row) UTC(f Field) (time.Time, error) { return r.instant(f, true) }

// Date reads the day of a cell, as its midnight in UTC.
func (r *Row) Date(f Field) (time.Time, error) {
	t, _, err := r.written(f)
	return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC), err
}

func (r *Row) instant(f Field, isUTC bool) (time.Time, error) {
	t, unit, err := r.written(f)
	switch {
	case err != nil:
		return time.Time{}, err
	case unit == wholeDay:
		return time.Time{}, r.Errorf(f, "%s is not a date with a time of day; %s", words.Quote(r.Text(f)), example)
	case t.Location() != Local:
	case r.cells[f].column.zone.isZoned:
		t = t.Add(-r.cells[f].column.zone.east).UTC()
	case r.cells[f].column.zone.letters != "" && r.file.Zone == nil:
		return time.Time{}, Ambiguous{r.Errorf(f, "the header names its zone by letters, which can mean several; "+
			"pass --zone, as in Europe/Berlin, or write the offset there, as in (UTC+1)")}
	case isUTC && r.cells[f].column.zone.letters == "":
		t = t.UTC()
	case r.file.Zone != nil:
		t, err = r.inZone(f, t)
	default:
		r.Table.sequence(f).add(t, r.Place.Line)
	}
	if !slices.Contains(r.file.Times, f) {
		return t, err
	}
	if t.Nanosecond() != 0 {
		unit = time.Millisecond
	}
	r.Table.Resolution = min(r.Table.Resolution, unit)
	if t.Location() == Local {
		r.file.local = cmp.Or(r.file.local, r.Place)
	} else {
		r.file.zoned = cmp.Or(r.file.zoned, r.Place)
	}
	return t, err
}

const (
	example  = "write one such as 2026-03-02T09:00:00Z"
	wholeDay = 24 * time.Hour
)

// written returns a time as its cell has it, in Local if that states no zone, and whether it is
// written to the day, the minute or the second.
func (r *Row) written(f Field) (t time.Time, unit time.Duration, err error) {
	const firstYear, lastYear = 1970, 2200
	text := r.Text(f)
	t, ok := rfc3339(text)
	unit = time.Second
	if !ok {
		if s := r.file.spellingOf(text); s != nil {
			t, err = r.spelt(f, s)
			unit = s.unit()
		} else if isFigure(text) {
			t = r.counted(f)
		} else if t, ok = readDotNet(text); ok && t.Year() <= 1 {
			err = r.Errorf(f, "%s is what .NET writes for a time that was never set; %s", words.Quote(text), example)
		}
	}
	if err == nil && (t.Year() < firstYear || t.Year() > lastYear) {
		err = r.Errorf(f, "%s is not a date and time; %s", words.Quote(text), example)
	}
	return t, unit, err
}

func rfc3339(text string) (time.Time, bool) {
	const shortest = len("2006-01-02T15:04:05Z")
	if len(text) < shortest || text[10] != 'T' || text[len(text)-1] != 'Z' {
		return time.Time{}, false
	}
	t, err := time.Parse(time.RFC3339, text)
	return t, err == nil
}

func (s *spelling) unit() time.Duration {
	switch {
	case s.hour.isEmpty():
		return wholeDay
	case s.seconds.isEmpty():
		return time.Minute
	}
	return time.Second
}

// spelt reads a cell of a known spelling. It returns the zero time if there is no such time.
func (r *Row) spelt(f Field, s *spelling) (time.Time, error) {
	text := r.Text(f)
	if s.letters != "" {
		return time.Time{}, r.Errorf(f, "%s names its zone by letters, which can mean several; "+
			"write the offset, as in +01:00", words.Quote(text))
	}
	order, err := r.order(f, s)
	if err != nil {
		return time.Time{}, err
	}
	day, isDay := s.date(text, order)
	sinceMidnight, isClock := s.clock(text)
	east, isOffset := s.offset(text)
	switch t := day.Add(sinceMidnight); {
	case !isDay || !isClock || !isOffset:
		return time.Time{}, nil
	case s.isZoned:
		return t.Add(-east).UTC(), nil
	default:
		return t, nil
	}
}

// date returns the midnight, in Local, that begins the day of a text, and whether that day exists.
func (s *spelling) date(text string, order orders) (time.Time, bool) {
	year := s.year
	month := s.month
	day := s.day
	switch order {
	case dayFirst:
		day = s.first
		month = s.second
		year = s.third
	case monthFirst:
		month = s.first
		day = s.second
		year = s.third
	case yearFirst:
		year = s.first
		month = s.second
		day = s.third
	}
	y := year.in(text)
	m := cmp.Or(s.named, time.Month(month.in(text)))
	d := day.in(text)
	if digits := year.to - year.from; digits < 4 {
		// A year of two digits must be one in which Fabric can have run: 2020 to 2059.
		const earliest, latest = 20, 59
		if y < earliest || y > latest {
			return time.Time{}, false
		}
		y += 2000
	}
	t := time.Date(y, m, d, 0, 0, 0, 0, Local)
	return t, t.Day() == d && time.January <= m && m <= time.December
}

func (s *spelling) clock(text string) (time.Duration, bool) {
	hour := s.hour.in(text)
	minute := s.minute.in(text)
	second := s.seconds.in(text)
	exists := hour < 24 && minute < 60 && second < 60 && (!s.am || hour <= 12)
	switch {
	case s.am && hour == 12:
		hour = 0
	case s.pm && hour < 12:
		hour += 12
	}
	nanos := s.fraction.in(text)
	for range 9 - (s.fraction.to - s.fraction.from) {
		nanos *= 10
	}
	return time.Duration(3600*hour+60*minute+second)*time.Second + time.Duration(nanos), exists
}

func (s *spelling) offset(text string) (east time.Duration, exists bool) {
	const furthest = 14
	hour, minute := s.zoneHour.in(text), s.zoneMinute.in(text)
	east = time.Duration(60*hour+minute) * time.Minute
	if s.isWest {
		east = -east
	}
	return east, hour <= furthest && minute < 60
}

// The days from which workbooks count.
var (
	epoch1900 = time.Date(1899, 12, 30, 0, 0, 0, 0, Local)
	epoch1904 = time.Date(1904, 1, 1, 0, 0, 0, 0, Local)
)

// counted reads a time that is a number: Excel's days, or Unix time in any unit. It returns the zero
// time for anything else. The ranges leave out numbers that are dates without their marks.
func (r *Row) counted(f Field) time.Time {
	const (
		firstDay    = 35064     // the end of 1995, in Excel's days
		lastDay     = 73051     // 2100
		firstSecond = 946684800 // 2000, in Unix time
		lastSecond  = 2e9       // 2033
	)
	text := r.Text(f)
	x, err := r.Number(f)
	// Excel saves a long number as text such as 1.77E+12, which has lost the time.
	if err != nil || strings.ContainsAny(text, "eE") && len(text) < len("1.234567890E+12") && !r.isTyped(f) {
		return time.Time{}
	}
	if x >= firstDay && x < lastDay {
		return r.file.epoch.Add(time.Duration(math.Round(x*86400e3)) * time.Millisecond)
	}
	for unit := 1.0; unit <= 1e9; unit *= 1000 {
		if seconds := x / unit; seconds >= firstSecond && seconds < lastSecond {
			return time.UnixMicro(int64(math.Round(seconds * 1e6))).UTC()
		}
	}
	return time.Time{}
}
