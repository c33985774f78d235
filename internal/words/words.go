// Package words writes figures and names the way a person would say them.
package words

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Duration rounds d to its two largest units: "7m 32s", "2h 05m", "200ms".
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < 0:
		return "-" + Duration(d.Abs())
	case d == 0:
		return "0s"
	case d < 10*time.Millisecond:
		return Decimal(d.Seconds()*1000, 2) + "ms"
	case d.Round(time.Millisecond) < time.Second:
		return Decimal(d.Seconds()*1000, 0) + "ms"
	case d.Round(time.Second/10) < time.Minute:
		return Decimal(d.Seconds(), 1) + "s"
	case d.Round(time.Second) < time.Hour:
		return pair(d, time.Minute, time.Second, "%dm %02ds")
	case d.Round(time.Minute) < 2*day:
		return pair(d, time.Hour, time.Minute, "%dh %02dm")
	default:
		return pair(d, day, time.Hour, "%dd %02dh")
	}
}

func pair(d, large, small time.Duration, format string) string {
	d = d.Round(small)
	return fmt.Sprintf(format, d/large, d%large/small)
}

// Minutes writes a time that may be too long for a Duration.
func Minutes(minutes float64) string {
	const longest, day = 1e8, 24 * 60
	if minutes > longest {
		return Decimal(minutes/day, 0) + "d"
	}
	return Duration(time.Duration(minutes * float64(time.Minute)))
}

// Period writes a round length of time to follow "per" or "every": "minute", "10 minutes", "500ms".
func Period(d time.Duration) string {
	for _, unit := range []struct {
		length time.Duration
		name   string
	}{{24 * time.Hour, "day"}, {time.Hour, "hour"}, {time.Minute, "minute"}, {time.Second, "second"}} {
		switch {
		case d == unit.length:
			return unit.name
		case d > 0 && d%unit.length == 0:
			return Count(int(d/unit.length), unit.name)
		}
	}
	return Duration(d)
}

// Dollars writes a sum, with cents if it is small.
func Dollars(sum float64) string {
	if sum < 100 {
		return fmt.Sprintf("$%.2f", sum)
	}
	return "$" + Decimal(sum, 0)
}

// Number writes n with thousands separators.
func Number(n int) string { return humanize.Comma(int64(n)) }

// Decimal writes x with at most the given number of places.
func Decimal(x float64, places int) string {
	scale := math.Pow10(places)
	return humanize.Commaf(math.Round(x*scale)/scale + 0)
}

// Percent writes a percentage, and never rounds a part up to the whole or down to nothing.
func Percent(percent float64) string {
	switch {
	case percent > 0 && percent < 0.1:
		return "under 0.1%"
	case percent > 99 && percent < 100:
		return Decimal(math.Floor(percent*10)/10, 1) + "%"
	case percent > 100 && percent < 101:
		return Decimal(math.Ceil(percent*10)/10, 1) + "%"
	case percent < 10:
		return Decimal(percent, 1) + "%"
	default:
		return Decimal(percent, 0) + "%"
	}
}

// Count writes "1 call" or "1,200 calls".
func Count(n int, noun string) string {
	return Number(n) + " " + english.PluralWord(n, noun, "")
}

// List joins names with the conjunction, and counts those past the first few.
func List(names []string, conjunction string) string {
	const most = 12
	if len(names) > most {
		names = append(names[:most-1:most-1], strconv.Itoa(len(names)-most+1)+" more")
	}
	return english.WordSeries(names, conjunction)
}

// Nearest returns the known word that is closest to a misspelt one, if any is close.
func Nearest(word string, known []string) (string, bool) {
	const longest = 100
	if len(word) > longest {
		return "", false
	}
	word = strings.ToLower(word)
	best, least := "", 2+len(word)/4+1
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(word, strings.ToLower(candidate))
		if distance < least && distance < len(candidate) {
			best, least = candidate, distance
		}
	}
	return best, best != ""
}

// Suggest is the remedy for an unknown word: the nearest known one, or else all of them.
func Suggest(word string, known []string) string {
	if nearest, ok := Nearest(word, known); ok {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "use " + List(known, "or")
}

// Plain replaces the characters with which text could drive a terminal, break an SVG or
// reorder the text around it.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp, unicode.Noncharacter_Code_Point) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Capital begins a sentence with text, which must begin with a word of ours and not with a user's name.
func Capital(text string) string { return withFirst(unicode.ToUpper, text) }

// Uncapital is the reverse, to put a sentence inside another.
func Uncapital(text string) string { return withFirst(unicode.ToLower, text) }

func withFirst(change func(rune) rune, text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(change(first)) + text[size:]
}

// Clip shortens text to at most n characters.
func Clip(text string, n int) string {
	if runes := []rune(text); len(runes) > n {
		return string(runes[:n-1]) + "…"
	}
	return text
}

// Quote puts a user's word into a message, shortened if it is long.
func Quote(text string) string { return strconv.Quote(Clip(text, 80)) }

var plainArgument = regexp.MustCompile(`^[\w./:\\][\w./:\\-]*$`)

// Shell writes a path as one argument of a command, for sh and PowerShell alike where that is possible.
func Shell(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	if plainArgument.MatchString(path) && (!strings.Contains(path, `\`) || os.PathSeparator == '\\') {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
