package model

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/mathext"

	"tensile/internal/input"
)

// A Figure is something that a plan may give as a distribution.
type Figure interface{ ~int | ~int64 | ~float64 }

// A Spread is a fixed figure, a uniform range, or a log-normal distribution.
type Spread[T Figure] struct {
	Fixed  T `json:"fixed,omitempty"  yaml:",short"`
	Min    T `json:"min,omitempty"    yaml:"min"    doc:"The low end of a uniform range."`
	Max    T `json:"max,omitempty"    yaml:"max"    doc:"The high end of a uniform range."`
	Median T `json:"median,omitempty" yaml:"median" doc:"The median of a log-normal distribution."`
	P95    T `json:"p95,omitempty"    yaml:"p95"    doc:"Its 95th percentile."`
}

// Fixed returns the spread that is always x.
func Fixed[T Figure](x T) *Spread[T] { return &Spread[T]{Fixed: x} }

// Check reports a spread that describes no distribution.
func (s *Spread[T]) Check() error {
	const widest = 1000
	uniform, skewed := s.Min != 0 || s.Max != 0, s.Median != 0 || s.P95 != 0
	switch {
	case uniform && skewed:
		return errors.New("give either min and max, or median and p95")
	case uniform && s.Max < s.Min:
		return errors.New("give a max that is at least the min")
	case skewed && (s.Median == 0 || s.P95 < s.Median):
		return errors.New("give a median above zero and a p95 that is at least the median")
	case skewed && s.P95/s.Median > widest:
		return fmt.Errorf("give a p95 that is at most %d times the median", widest)
	}
	return nil
}

// Varies reports whether two draws can differ.
func (s *Spread[T]) Varies() bool { return s != nil && (s.Max > s.Min || s.P95 > s.Median) }

// Least is a lower bound on every draw.
func (s *Spread[T]) Least() T { return s.at(0) }

// Draw returns the figure that key picks. A nil Spread is zero.
func (s *Spread[T]) Draw(key Key) T {
	if s != nil && s.Fixed != 0 {
		return s.Fixed
	}
	return s.at(key.Uniform())
}

// Mean is the average draw.
func (s *Spread[T]) Mean() float64 {
	switch {
	case s == nil:
		return 0
	case s.Median != 0:
		return float64(s.Median) * math.Exp(s.sigma()*s.sigma()/2)
	}
	return float64(s.Fixed) + (float64(s.Min)+float64(s.Max))/2
}

// Scaled returns s with every figure multiplied by factor, unless that is 0.
func (s *Spread[T]) Scaled(factor float64) *Spread[T] {
	if s == nil || factor == 0 {
		return s
	}
	scale := func(x T) T { return nearest[T](float64(x) * factor) }
	return &Spread[T]{scale(s.Fixed), scale(s.Min), scale(s.Max), scale(s.Median), scale(s.P95)}
}

// at returns the quantile u. The log-normal is cut off four deviations out, which gives it a
// least value and keeps one freak draw from deciding a run.
func (s *Spread[T]) at(u float64) T {
	const tail = 4
	switch {
	case s == nil:
		return 0
	case s.Median != 0:
		z := min(max(mathext.NormalQuantile(u), -tail), tail)
		return nearest[T](min(float64(s.Median)*math.Exp(s.sigma()*z), float64(input.Longest)))
	case s.Max != 0 && isWhole[T]():
		return s.Min + T(u*float64(s.Max-s.Min+1))
	}
	return s.Fixed + s.Min + T(u*float64(s.Max-s.Min))
}

func (s *Spread[T]) sigma() float64 {
	const z95 = 1.6448536269514722
	return math.Log(float64(s.P95)/float64(s.Median)) / z95
}

func isWhole[T Figure]() bool { return T(1)/2 == 0 }

func nearest[T Figure](x float64) T {
	if isWhole[T]() {
		x = math.Round(x)
	}
	return T(x)
}

// A Key names one random draw. Keys come from the seed and the place in the plan, not from the
// order of events, so that the same work is drawn however a run is paced.
type Key uint64

// Child derives the i-th key under k, by one round of SplitMix64.
func (k Key) Child(i int) Key {
	k += Key(i+1) * 0x9e3779b97f4a7c15
	k = (k ^ k>>30) * 0xbf58476d1ce4e5b9
	k = (k ^ k>>27) * 0x94d049bb133111eb
	return k ^ k>>31
}

// Uniform maps k into [0, 1).
func (k Key) Uniform() float64 { return float64(k>>11) / (1 << 53) }

// A Share is a part of a whole, where 1 is all of it. Plans write it as a percentage.
type Share float64

// UnmarshalText reads "40%". A bare 0.4 or 40 could mean either, and is refused.
func (s *Share) UnmarshalText(text []byte) error {
	figure, isPercent := strings.CutSuffix(strings.TrimSpace(string(text)), "%")
	percent, err := input.Number(figure)
	if err == nil && !isPercent && percent != 0 {
		return fmt.Errorf("%q needs a percent sign; write a share such as 40%%", text)
	}
	*s = Share(percent / 100)
	return err
}

// MarshalText writes s as a percentage.
func (s Share) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func (s Share) String() string {
	return strconv.FormatFloat(math.Round(float64(s)*1e12)/1e10, 'f', -1, 64) + "%"
}

// MaxPageSize is the most rows that one response may hold.
const MaxPageSize = 100_000

// A Profile is what is assumed of a call: how much it returns, how long it takes. A step's
// profile lies over its operation's, so nil stands for "not said".
type Profile struct {
	Returns  *Spread[int]           `json:"returns,omitempty"   yaml:"returns"   doc:"How many rows a list is assumed to hold."`
	PageSize int                    `json:"page_size,omitempty" yaml:"page_size" doc:"Rows in each page of a list." min:"1" max:"100000"`
	Takes    *Spread[time.Duration] `json:"takes,omitempty"     yaml:"takes"     doc:"How long an operation, job or scan runs. 0s means no 202."`
	Latency  *Spread[time.Duration] `json:"latency,omitempty"   yaml:"latency"   doc:"The time from request to response."`
	Fails    Share                  `json:"fails,omitempty"     yaml:"fails"     doc:"The share of its operations, jobs or scans that end as failed." max:"1"`
	Compute  `yaml:",inline"`
}

// Over returns p with what it leaves unsaid taken from base.
func (p Profile) Over(base Profile) Profile {
	return Profile{
		Returns:  cmp.Or(p.Returns, base.Returns),
		PageSize: cmp.Or(p.PageSize, base.PageSize),
		Takes:    cmp.Or(p.Takes, base.Takes),
		Latency:  cmp.Or(p.Latency, base.Latency),
		Fails:    cmp.Or(p.Fails, base.Fails),
		Compute:  p.over(base.Compute),
	}
}

// Rows is the length of the list that the logical call with this key reads.
func (p *Profile) Rows(key Key) int { return p.Returns.Draw(key.Child(-2)) }

// Runs is the duration of the task that the logical call with this key starts.
func (p *Profile) Runs(key Key) time.Duration { return p.Takes.Draw(key.Child(-3)) }
