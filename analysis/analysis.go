// Package analysis turns a trace into numbers: what was refused and by which limit, how close a run
// came to the fastest possible, and how well the model foresaw it. It writes no sentences. Attempts
// are a stream, so memory does not grow with the length of a run.
package analysis

import (
	"encoding/json"
	"math"
	"strconv"
	"time"

	"tensile/internal/words"
)

// Seconds is a duration that JSON holds as a number of seconds.
type Seconds time.Duration

// MarshalJSON writes s to the microsecond.
func (s Seconds) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(s.Duration().Round(time.Microsecond).Microseconds())/1e6, 'f', -1, 64), nil
}

// UnmarshalJSON reads a number of seconds.
func (s *Seconds) UnmarshalJSON(text []byte) error {
	var seconds float64
	err := json.Unmarshal(text, &seconds)
	*s = Seconds(math.Round(seconds*1e6)) * Seconds(time.Microsecond)
	return err
}

// Duration converts s.
func (s Seconds) Duration() time.Duration { return time.Duration(s) }

func (s Seconds) String() string { return words.Duration(s.Duration()) }

// Percent is a part of a whole, to three places. It is 0 if the whole is.
func Percent[T int | float64 | Seconds](part, whole T) float64 {
	if whole == 0 {
		return 0
	}
	return Round(100*float64(part)/float64(whole), 3)
}

// Round rounds to so many decimal places.
func Round(x float64, places int) float64 {
	return math.Round(x*math.Pow10(places)) / math.Pow10(places)
}
