package table

import (
	"time"

	"tensile/internal/input"
)

// Conventions say how the files of one command spell what could be read two ways. They apply only
// where a file does not tell.
type Conventions struct {
	Decimal Decimal
	Dates   DateOrder
	Zone    *time.Location // of times that state none; nil if it is not known
	Overlap Overlap
	// SkipUnread lets a recording be read without its calls that cannot be.
	SkipUnread bool
	Files      []string // whose dates may settle the order for one that does not

	others *allDates   // of Files; nil until they are needed
	zoned  input.Place // the first time whose zone is known
	local  input.Place // and the first whose zone is not
}

// HasLocalTimes reports whether any row has been dated in a zone that is not known.
func (c *Conventions) HasLocalTimes() bool { return c.local.File != "" }

// CheckZones fails if some rows were dated in a known zone and others in an unknown one.
func (c *Conventions) CheckZones() error {
	if c.HasLocalTimes() && c.zoned.File != "" {
		return c.local.Errorf("this time states no zone, and that at %s does; pass its offset, as in --utc-offset 1, "+
			"or its zone, as in --zone Europe/Berlin", c.zoned)
	}
	return nil
}

// Decimal is the mark before a fraction.
type Decimal string

// The decimal marks.
const (
	Point Decimal = "point"
	Comma Decimal = "comma"
)

// Choices lists the decimal marks.
func (Decimal) Choices() []string { return []string{string(Point), string(Comma)} }

// A DateOrder says whether 3/2/26 is in February, in March, or in 2003.
type DateOrder string

// The orders.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
	YearFirst  DateOrder = "ymd"
)

// Choices lists the orders.
func (DateOrder) Choices() []string {
	return []string{string(DayFirst), string(MonthFirst), string(YearFirst)}
}

// Overlap says what equal rows of two tables are, where the tables do not tell.
type Overlap string

// The answers.
const (
	Once Overlap = "once" // the same event, shown twice
	Add  Overlap = "add"  // two events
)

// Choices lists the answers.
func (Overlap) Choices() []string { return []string{string(Once), string(Add)} }
