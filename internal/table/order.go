package table

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"time"

	"tensile/internal/input"
	"tensile/internal/words"
)

// orders is a set of the orders that a date of three numbers may have. All dates of a file have one order.
type orders uint8

const (
	dayFirst orders = 1 << iota
	monthFirst
	yearFirst
	anyOrder = dayFirst | monthFirst | yearFirst
)

var (
	eachOrder   = [...]orders{dayFirst, monthFirst, yearFirst}
	namedOrders = map[DateOrder]orders{DayFirst: dayFirst, MonthFirst: monthFirst, YearFirst: yearFirst}
)

func (o orders) isOne() bool { return bits.OnesCount8(uint8(o)) == 1 }

// allows returns the orders under which a date exists. No locale puts the month first with dots.
func (s *spelling) allows(text string) (allowed orders) {
	for _, order := range eachOrder {
		if _, exists := s.date(text, order); exists {
			allowed |= order
		}
	}
	if s.isDotted && allowed != monthFirst {
		allowed &^= monthFirst
	}
	return allowed
}

// order returns the order in which to read a date, or 0 if its spelling leaves none open.
func (r *Row) order(f Field, s *spelling) (orders, error) {
	if s.first.isEmpty() {
		return 0, nil
	}
	text, file := r.Text(f), r.file
	if file.orders.isOne() {
		if _, exists := s.date(text, file.orders); exists {
			return file.orders, nil
		}
	}
	allowed := s.allows(text)
	switch {
	case allowed == 0:
		return dayFirst, nil // it is no date in any order
	case allowed&file.orders == 0:
		return 0, Ambiguous{r.Errorf(f, "%s has its day and month in another order than other dates of the file; "+
			"write all in one", words.Quote(text))}
	}
	file.orders &= allowed
	if file.orders == dayFirst|monthFirst && s.first.in(text) == s.second.in(text) {
		return dayFirst, nil
	}
	if !file.orders.isOne() {
		file.settleOrder()
	}
	if file.orders&yearFirst != 0 && !file.orders.isOne() {
		return 0, Ambiguous{r.Errorf(f, "%s could have the year first or last, and no other date tells; "+
			"pass --dates with ymd, dmy or mdy", words.Quote(text))}
	}
	if !file.orders.isOne() {
		return 0, Ambiguous{r.Errorf(f, "%s could have the day or the month first, and no other date tells; "+
			"pass --dates dmy or --dates mdy", words.Quote(text))}
	}
	return file.orders, nil
}

// settleOrder narrows the orders by the other dates of the file, then by the convention, and then by
// the other files.
func (f *file) settleOrder() {
	own := f.surveyDates(f.again)
	f.narrow(own.allowed)
	f.narrow(namedOrders[f.Dates])
	f.narrow(own.shorter(f.orders))
	if f.orders.isOne() {
		return
	}
	if f.others == nil {
		f.others = f.surveyFiles()
	}
	beside := *own
	for _, order := range eachOrder {
		beside.reach[order].add(cmp.Or(f.others.certain, own.reach[order].first))
	}
	f.narrow(beside.shorter(f.orders))
	f.narrow(f.others.shorter(f.orders))
	if f.others.reach[yearFirst].length() == 0 {
		f.narrow(dayFirst | monthFirst) // all is of one day, so the year changes no figure
	}
	f.narrow(own.borrowed(f.others.anchors))
}

// allDates is what the dates of all files say.
type allDates struct {
	dates
	anchors []anchor
}

func (f *file) surveyFiles() *allDates {
	all := new(allDates)
	for _, name := range f.Files {
		d := f.surveyDates(opener(name))
		if shorter := d.shorter(d.allowed); shorter != 0 {
			d.allowed = shorter
		}
		if d.allowed.isOne() {
			d.certain = d.reach[d.allowed].first
			all.anchors = append(all.anchors, anchor{d.allowed, d.certain})
		}
		all.certain = cmp.Or(all.certain, d.certain)
		for _, order := range eachOrder {
			if day := cmp.Or(d.certain, d.reach[order].first); !day.IsZero() {
				all.reach[order].add(day)
			}
		}
	}
	return all
}

// narrow keeps the given orders, unless that leaves none.
func (f *file) narrow(to orders) {
	if f.orders&to != 0 {
		f.orders &= to
	}
}

// A reach is the first and last day of a file under one order.
type reach struct{ first, last time.Time }

func (r *reach) add(day time.Time) {
	if r.first.IsZero() || day.Before(r.first) {
		r.first = day
	}
	if day.After(r.last) {
		r.last = day
	}
}

func (r reach) length() time.Duration { return r.last.Sub(r.first) }

// dates is what the dates of a file say of their order.
type dates struct {
	allowed orders
	reach   [anyOrder]reach // by order
	certain time.Time       // a day whose spelling leaves no order open
}

func (f *file) surveyDates(open func() (*input.Stream, error)) *dates {
	d := &dates{allowed: anyOrder}
	f.survey(open, func(r *Row) bool {
		d.add(r)
		return d.allowed.isOne() || d.allowed == 0 || !d.certain.IsZero() && d.reach == [anyOrder]reach{}
	})
	return d
}

// add takes the dates of a row. They belong to one operation, so two that are a day apart in one
// order are not a month apart in another.
func (d *dates) add(r *Row) {
	var inRow [anyOrder]reach
	for _, c := range r.cells {
		s := r.file.spellingOf(c.text)
		if s == nil {
			continue
		}
		if s.first.isEmpty() {
			d.certain, _ = s.date(c.text, 0)
			continue
		}
		allowed := s.allows(c.text)
		if allowed == 0 {
			continue
		}
		d.allowed &= allowed
		for _, order := range eachOrder {
			if day, exists := s.date(c.text, order); exists {
				d.reach[order].add(day)
				inRow[order].add(day)
			}
		}
	}
	for _, order := range eachOrder {
		if d.allowed&order != 0 && inRow[order].length() == wholeDay {
			d.allowed = order
		}
	}
}

// shorter decides between the year first and the year last: under the wrong one, days turn into years.
// It returns 0 if the dates do not tell.
func (d *dates) shorter(among orders) orders {
	yearLast := among &^ yearFirst
	least := time.Duration(math.MaxInt64)
	for _, order := range eachOrder {
		if yearLast&order != 0 {
			least = min(least, d.reach[order].length())
		}
	}
	switch length := d.reach[yearFirst].length(); {
	case among&yearFirst == 0 || length > least:
		return yearLast
	case length < least:
		return yearFirst
	}
	return 0
}

// An anchor is a day of a file whose order is known.
type anchor struct {
	order orders
	day   time.Time
}

// borrowed returns the order of the other files, if they agree, and if it also brings these dates
// nearest to theirs: a colleague's export may have another locale. Otherwise it returns 0.
func (d *dates) borrowed(anchors []anchor) orders {
	if len(anchors) == 0 {
		return 0
	}
	theirs := anchors[0].order
	distance := func(order orders) time.Duration {
		least := time.Duration(math.MaxInt64)
		for _, a := range anchors {
			least = min(least, d.reach[order].first.Sub(a.day).Abs())
		}
		return least
	}
	disagrees := func(a anchor) bool { return a.order != theirs }
	isNearer := func(order orders) bool { return d.allowed&order != 0 && distance(order) < distance(theirs) }
	if slices.ContainsFunc(anchors, disagrees) || slices.ContainsFunc(eachOrder[:], isNearer) {
		return 0
	}
	return theirs
}
