package cli

import (
	"errors"
	"math"
	"strconv"
	"time"
	_ "time/tzdata" // Windows has no table of zones

	"github.com/spf13/cobra"

	"tensile/internal/table"
	"tensile/plans/document"
)

// A value is a flag that is read as a plan would read it, with the same spellings and remedies.
type value[T comparable] struct {
	target      *T
	text        string
	isNeverZero bool
}

// positive returns a flag for a figure whose zero stands for its default, and so cannot be given.
func positive[T comparable](target *T) *value[T] { return &value[T]{target: target, isNeverZero: true} }

// typed returns a flag that holds the given text, if there is any, until it is set.
func typed[T comparable](target *T, text string) *value[T] {
	v := &value[T]{target: target}
	if text != "" {
		_ = v.Set(text) // a default is well formed
	}
	return v
}

func (v *value[T]) Set(text string) error {
	v.text = text
	err := document.Decode(document.String(text), v.target)
	if err == nil && v.isNeverZero && *v.target == *new(T) {
		return errors.New("give a figure above zero")
	}
	return err
}

func (v *value[T]) String() string { return v.text }

func (*value[T]) Type() string { return "value" }

// conventionFlags gives cmd the flags that settle what a table leaves open.
func conventionFlags(cmd *cobra.Command, c *table.Conventions) {
	cmd.Flags().Var(typed(&c.Dates, ""), "dates", "the `order` of a date such as 3/2/2026, where no other date tells: dmy, mdy or ymd")
	cmd.Flags().Var(typed(&c.Decimal, ""), "decimal", "the decimal `mark` of a figure such as 1,200, where no other figure tells: point or comma")
	setZone := func(text string) (err error) {
		c.Zone, err = parseZone(text)
		return err
	}
	cmd.Flags().Func("zone", "the `zone` of times that state none, as in Europe/Berlin", setZone)
	cmd.Flags().Func("utc-offset", "or their fixed offset from UTC in `hours`, as the Metrics app has one", setZone)
	cmd.Flags().Var(typed(&c.Overlap, ""), "overlap", "how to `count` rows that two files have alike, where the files do not tell: once or add")
	cmd.Flags().BoolVar(&c.SkipUnread, "skip-unread", false, "answer from a recording without the calls that cannot be read")
}

// parseZone reads Europe/Berlin, or an offset from UTC such as -5, 5.5 or +05:30.
func parseZone(text string) (*time.Location, error) {
	const furthest = 14
	hours, err := strconv.ParseFloat(text, 64)
	if t, offsetErr := time.Parse("-07:00", text); offsetErr == nil {
		_, seconds := t.Zone()
		hours, err = float64(seconds)/time.Hour.Seconds(), nil
	}
	if err == nil && math.Abs(hours) <= furthest {
		return time.FixedZone(text, int(hours*time.Hour.Seconds())), nil
	}
	if zone, err := time.LoadLocation(text); err == nil && text != "" {
		return zone, nil
	}
	return nil, errors.New("write hours, such as -5, 5.5 or +05:30, or a zone, such as Europe/Berlin")
}
