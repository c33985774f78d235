package words

import "time"

// Clock writes a time of day, with its seconds only if it has any.
func Clock(t time.Time) string {
	if t.Second() == 0 {
		return t.Format("15:04")
	}
	return t.Format(time.TimeOnly)
}

// Dated writes "Tue 2026-03-24 09:10".
func Dated(t time.Time) string { return t.Format("Mon 2006-01-02 ") + Clock(t) }

// Between writes two times, and the date of the second only if it is another.
func Between(from, until time.Time) string {
	if from.Format(time.DateOnly) == until.Format(time.DateOnly) {
		return Dated(from) + " to " + Clock(until)
	}
	return Dated(from) + " to " + Dated(until)
}
