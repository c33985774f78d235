package model

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mathext"

	"tensile/internal/input"
)

// A Figure is something that a plan may give as a distribution.
type Figure interface{ ~int | ~int64 | ~float64 }

// A Distribution is a fixed figure, a uniform range, or a log-normal distribution.
type Distribution[T Figure] struct {
	Fixed  T `json:"fixed,omitempty"  yaml:",short"`
	Min    T `json:"min,omitempty"    yaml:"min"    doc:"The low end of a uniform range."`
	Max    T `json:"max,omitempty"    yaml:"max"    doc:"The high end of a uniform range."`
	Median T `json:"median,omitempty" yaml:"median" doc:"The median of a log-normal distribution."`
	P95    T `json:"p95,omitempty"    yaml:"p95"    doc:"Its 95th percentile."`
}

// SchemaName is the name under which the published schema of plans defines a distribution.
func (Distribution[T]) SchemaName() string { return "spread" }

// Fixed returns the distribution that is always x.
func Fixed[T Figure](x T) *Distribution[T] { return &Distribution[T]{Fixed: x} }

// widest is the most times its median that a p95 may be.
const widest = 1000

// Check reports figures that describe no distribution.
func (d *Distribution[T]) Check() error {
	uniform, skewed := d.Min != 0 || d.Max != 0, d.Median != 0 || d.P95 != 0
	switch {
	case uniform && skewed:
		return errors.New("give either min and max, or median and p95")
	case uniform && d.Max < d.Min:
		return errors.New("give a max that is at least the min")
	case skewed && (d.Median == 0 || d.P95 < d.Median):
		return errors.New("give a median above zero and a p95 that is at least the median")
	case skewed && d.P95/d.Median > widest:
		return fmt.Errorf("give a p95 that is at most %d times the median", widest)
	}
	return nil
}

// Varies reports whether two draws can differ.
func (d *Distribution[T]) Varies() bool { return d != nil && (d.Max > d.Min || d.P95 > d.Median) }

// Least is a lower bound on every draw.
func (d *Distribution[T]) Least() T { return d.at(0) }

// High is a figure that few draws pass, or none. A nil Distribution is zero.
func (d *Distribution[T]) High() T {
	if d == nil {
		return 0
	}
	return max(d.Fixed, d.Max, d.P95)
}

// Draw returns the figure that key picks. A nil Distribution is zero.
func (d *Distribution[T]) Draw(key RandKey) T {
	if d != nil && d.Fixed != 0 {
		return d.Fixed
	}
	return d.at(key.Uniform())
}

// A sampler is a distribution that is drawn from often, with what all draws have in common worked out.
type sampler[T Figure] struct {
	Distribution[T]
	sigma float64
}

func newSampler[T Figure](d *Distribution[T]) sampler[T] { return sampler[T]{*d, d.sigma()} }

// draw returns what Draw would for the next key of a sequence.
func (s *sampler[T]) draw(from *Sequence) T {
	if s.Fixed != 0 {
		from.skip()
		return s.Fixed
	}
	return s.quantile(from.Next().Uniform(), s.sigma)
}

// Mean is the average draw.
func (d *Distribution[T]) Mean() float64 {
	switch {
	case d == nil:
		return 0
	case d.Median != 0:
		return float64(d.Median) * math.Exp(d.sigma()*d.sigma()/2)
	}
	return float64(d.Fixed) + (float64(d.Min)+float64(d.Max))/2
}

// Scaled returns d with every figure multiplied by factor, unless that is 0. The result still passes
// Check, and no whole figure is rounded down to nothing.
func (d *Distribution[T]) Scaled(factor float64) *Distribution[T] {
	if d == nil || factor == 0 {
		return d
	}
	scale := func(x T) T {
		product := min(float64(x)*factor, float64(input.Forever))
		if x > 0 && isWhole[T]() {
			product = max(product, 1)
		}
		return nearest[T](product)
	}
	scaled := &Distribution[T]{scale(d.Fixed), scale(d.Min), scale(d.Max), scale(d.Median), scale(d.P95)}
	if scaled.Median > 0 && scaled.P95/scaled.Median > widest {
		scaled.P95 = widest * scaled.Median
	}
	return scaled
}

// at returns the quantile u.
func (d *Distribution[T]) at(u float64) T {
	if d == nil {
		return 0
	}
	return d.quantile(u, d.sigma())
}

// quantile is at, given d's sigma. The log-normal is cut off four deviations out, which gives it a
// least value and keeps one freak draw from deciding a run.
func (d *Distribution[T]) quantile(u, sigma float64) T {
	const tail = 4
	switch {
	case d.Median != 0:
		z := min(max(mathext.NormalQuantile(u), -tail), tail)
		return nearest[T](min(float64(d.Median)*math.Exp(sigma*z), float64(input.Longest)))
	case d.Max != 0 && isWhole[T]():
		return d.Min + T(u*float64(d.Max-d.Min+1))
	}
	return d.Fixed + d.Min + T(u*float64(d.Max-d.Min))
}

// sigma is the shape of a log-normal distribution, and 0 for any other.
func (d *Distribution[T]) sigma() float64 {
	const z95 = 1.6448536269514722
	if d.Median == 0 {
		return 0
	}
	return math.Log(float64(d.P95)/float64(d.Median)) / z95
}

func isWhole[T Figure]() bool { return T(1)/2 == 0 }

func nearest[T Figure](x float64) T {
	if isWhole[T]() {
		x = math.Round(x)
	}
	return T(x)
}
