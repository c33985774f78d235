package cli

import (
	"errors"
	"math"
	"strconv"
	"time"
	_ "time/tzdata" // Windows has no table of zones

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
	err := document.String(text).Decode(v.target)
	if err == nil && v.isNeverZero && *v.target == *new(T) {
		return errors.New("give a figure above zero")
	}
	return err
}

func (v *value[T]) String() string { return v.text }

func (*value[T]) Type() string { return "value" }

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
