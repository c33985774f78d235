package e2e

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A figure is a number as a page writes it. It is read back without the code that wrote it.
type figure struct {
	value float64
	unit  unit
	slack float64 // how far the value may be from the truth, by its last digit
}

type unit string

const (
	plain   unit = ""
	seconds unit = "s"
	percent unit = "%"
	dollars unit = "$"
)

func (f figure) String() string { return fmt.Sprint(f.value, f.unit) }

func (f figure) matches(other figure) bool {
	const rounding = 0.0006 // of summary.json
	isAlike := f.unit == other.unit || f.value == 0 && other.value == 0
	return isAlike && math.Abs(f.value-other.value) <= f.slack+other.slack+rounding
}

var (
	// A match is a word, a time in two units, or a number with its unit.
	figurePattern = regexp.MustCompile(`under 0\.1%|\b(?:a|an|one) (?:minute|hour|day)\b|[A-Za-z][\w.-]*\w|` +
		`(\d+)([dhm]) (\d\d)([hms])\b|(\$?)(\d+(?:,\d{3})*)(\.\d+)?(%|ms\b|s\b)?`)
	secondsIn = map[string]float64{"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
	inWords   = map[string]figure{
		"no":         {},
		"none":       {},
		"nothing":    {},
		"one":        {value: 1},
		"a minute":   {value: 60, unit: seconds},
		"an hour":    {value: 3600, unit: seconds},
		"a day":      {value: 86400, unit: seconds},
		"under 0.1%": {value: 0.05, unit: percent, slack: 0.05},
	}
)

// figuresIn finds the figures of a text.
func figuresIn(text string) (found []figure) {
	for _, m := range figurePattern.FindAllStringSubmatch(text, -1) {
		if f, ok := inWords[strings.ToLower(m[0])]; ok {
			found = append(found, f)
		} else if m[1] != "" {
			value := number(m[1])*secondsIn[m[2]] + number(m[3])*secondsIn[m[4]]
			found = append(found, figure{value: value, unit: seconds, slack: secondsIn[m[4]] / 2})
		} else if m[6] != "" {
			found = append(found, withUnit(m[6], m[7], m[5]+m[8]))
		}
	}
	return found
}

func withUnit(whole, fraction, symbol string) figure {
	f := figure{value: number(whole + fraction), unit: unit(symbol)}
	f.slack = math.Pow10(-max(len(fraction)-1, 0)) / 2
	switch {
	case f.unit == percent && f.value > 99 && f.value < 101 && fraction != "":
		f.slack *= 2 // it is rounded away from 100
	case symbol == "s":
		f.slack = 0.05 // a tenth that is 0 is left out
	case symbol == "ms":
		f = figure{value: f.value / 1000, unit: seconds, slack: f.slack / 1000}
	}
	return f
}

func number(text string) float64 {
	value, _ := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64) // the pattern took only digits
	return value
}

// total adds up figures that are exact, such as counts.
func total(figures []figure) (sum figure) {
	for _, f := range figures {
		sum.value += f.value
	}
	return sum
}

// highest is the greatest of some figures, in a unit that their axis states.
func highest(figures []figure, u unit) figure {
	most := figure{}
	for _, f := range figures {
		if f.value >= most.value {
			most = f
		}
	}
	most.unit = u
	return most
}

func TestFiguresAreReadBackFromText(t *testing.T) {
	got := figuresIn(`F8 has no p95 in advice-1.yaml: 1,514 in 2h 05m, 200ms or 1.2s; 4.9% of $54.75.`)
	want := []figure{
		{0, plain, 0}, {1514, plain, 0.5}, {7500, seconds, 30}, {0.2, seconds, 0.0005}, {1.2, seconds, 0.05},
		{4.9, percent, 0.05}, {54.75, dollars, 0.005},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
