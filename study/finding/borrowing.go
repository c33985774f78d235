package finding

import (
	"fmt"

	"tensile/internal/words"
)

// Borrowing says that a capacity bears a plan only on compute that it borrows from the time after the plan.
// percent is what the plan asks of the capacity at its busiest.
func Borrowing(capacity string, percent float64) string {
	return fmt.Sprintf("At its busiest the plan asks %s of what %s supplies, "+
		"and escapes throttling only because it ends soon.", words.Percent(percent), capacity)
}
