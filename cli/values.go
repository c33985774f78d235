package cli

import (
	"errors"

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
	cmd.Flags().Var(typed(&c.Dates, ""), "dates", "the `order` of a date such as 3/2/2026, where no other date tells: dmy or mdy")
	cmd.Flags().Var(typed(&c.Decimal, ""), "decimal", "the decimal `mark` of a figure such as 1,200, where no other figure tells: point or comma")
	cmd.Flags().BoolVar(&c.SkipUnread, "skip-unread", false, "answer from a recording without the calls that cannot be read")
}
