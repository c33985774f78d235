package table

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// A time is read by its shape: its text with a 0 for every digit. A file has few shapes, so each is
// matched once, against patterns that must account for all of it.
const (
	space   = `[\s\p{Zs}\x{200e}\x{200f}\x{61c}]` // with the marks of right-to-left text
	weekday = `(?:(?P<weekday>\pL[\pL-]*)\.?,?` + space + `+)?`
	dash    = space + `*[-/.]` + space + `*`
	ofWord  = `(?:[-/]|,?` + space + `+(?:de` + space + `+)?)`

	date = `(?:(?P<year>0000)` + dash + `(?P<month>00?)` + dash + `(?P<day>00?)\.?` +
		`|(?P<year>0000)[年년]` + space + `*(?P<month>00?)[月월]` + space + `*(?P<day>00?)[日일]` +
		`|(?P<first>00?)(?P<mark>` + dash + `)(?P<second>00?)` + dash + `(?P<third>0000|00?)(?:\.|` + space + `г\.)?` +
		`|(?P<day>00?)\.?` + ofWord + `(?P<name>\pL+)\.?` + ofWord + `(?P<year>0000|00)` +
		`|(?P<name>\pL+)\.?` + space + `+(?P<day>00?),?` + space + `+(?P<year>0000))`

	joiner = `(?:T|[:_-]|[,،]?` + space + `+(?:(?:at|um|à|às|om|kl\.?|klo|-)` + space + `+)?)`

	half = `(?:(?P<am>a\.?` + space + `?m\.?|π\.?μ\.?|ص|오전|上午|午前)` +
		`|(?P<pm>p\.?` + space + `?m\.?|μ\.?μ\.?|م|오후|下午|午後))`
	fraction = `(?:[.,](?P<fraction>0{1,9})|:(?P<fraction>000|0{7}))?` // SQL Server puts a colon before it
	clock    = `(?:` + half + space + `*)?(?P<hour>00?)` +
		`(?::(?P<minute>00)(?::(?P<seconds>00)` + fraction + `)?` +
		`|\.(?P<minute>00)\.(?P<seconds>00)` + fraction +
		`|` + space + `h` + space + `(?P<minute>00)(?:` + space + `min` + space + `(?P<seconds>00)` + space + `s)?)` +
		`(?:` + space + `*` + half + `|` + space + `Uhr)?`

	// After an offset, the name of a zone says nothing more.
	offset = `(?:UTC|GMT)?(?P<sign>[-+−])(?P<zonehour>00?)(?::?(?P<zoneminute>00))?` +
		`(?:` + space + `(?-i:[A-Z]{3,5})|\[[\w/+-]+\]|` + space + `\([\pL ]+\))?`
	zone = `(?:` + space + `*(?:(?P<utc>Z|UTC|GMT|\(UTC\))|` + offset + `|(?P<letters>\pL{2,5})))?`
)

var shapes = sync.OnceValue(func() (all []*regexp.Regexp) {
	for _, pattern := range []string{
		weekday + date + `(?:` + joiner + clock + zone + `)?`,
		// As date(1) and Postgres write it.
		weekday + `(?P<name>\pL+)` + space + `+(?P<day>00?)` + space + clock + zone + space + `(?P<year>0000)` + zone,
		`(?P<year>0000)(?P<month>00)(?P<day>00)[T ](?P<hour>00):?(?P<minute>00):?(?P<seconds>00)` + fraction + zone,
	} {
		all = append(all, regexp.MustCompile(`(?i)^`+pattern+`$`))
	}
	return all
})

// A span is where a part lies in the text of a time. It is empty if the part is absent.
type span struct{ from, to int }

func (s span) isEmpty() bool { return s.from == s.to }

func (s span) in(text string) (n int) {
	for _, digit := range []byte(text[s.from:s.to]) {
		n = 10*n + int(digit-'0')
	}
	return n
}

// A spelling says where the parts of all times of one shape lie.
type spelling struct {
	year, month, day      span
	first, second, third  span // of a date whose order is open
	hour, minute, seconds span
	fraction              span
	zoneHour, zoneMinute  span

	named    time.Month // 0 if the month is a number
	isDotted bool
	am, pm   bool
	isZoned  bool
	isWest   bool   // of Greenwich
	letters  string // that name a zone
}

// spellingOf returns the spelling of a time, or nil if it has none.
func (f *file) spellingOf(text string) *spelling {
	const longest, mostKnown = 100, 10_000
	if len(text) > longest {
		return nil
	}
	shape := append(make([]byte, 0, longest), text...)
	for i, b := range shape {
		if isDigit(rune(b)) {
			shape[i] = '0'
		}
	}
	s, known := f.spellings[string(shape)]
	if !known {
		s = newSpelling(string(shape))
		if len(f.spellings) < mostKnown {
			f.spellings[string(shape)] = s
		}
	}
	return s
}

func newSpelling(shape string) *spelling {
	for _, pattern := range shapes() {
		found := pattern.FindStringSubmatchIndex(shape)
		if found == nil {
			continue
		}
		s := new(spelling)
		for i, part := range pattern.SubexpNames() {
			at := span{found[2*i], found[2*i+1]}
			if !at.isEmpty() && !s.take(part, at, shape[at.from:at.to]) {
				return nil
			}
		}
		return s
	}
	return nil
}

// take notes one part of a shape, and reports whether its text is accounted for.
func (s *spelling) take(part string, at span, text string) bool {
	numbers := map[string]*span{
		"year": &s.year, "month": &s.month, "day": &s.day,
		"first": &s.first, "second": &s.second, "third": &s.third,
		"hour": &s.hour, "minute": &s.minute, "seconds": &s.seconds, "fraction": &s.fraction,
		"zonehour": &s.zoneHour, "zoneminute": &s.zoneMinute,
	}
	if number := numbers[part]; number != nil {
		*number = at
	}
	switch part {
	case "weekday":
		return slices.ContainsFunc(strings.Fields(weekdays), abbreviates(text, 2))
	case "name":
		s.named = monthNamed(text)
		return s.named != 0
	case "mark":
		s.isDotted = strings.Contains(text, ".")
	case "am":
		s.am = true
		return !s.pm
	case "pm":
		s.pm = true
		return !s.am
	case "utc", "sign":
		isFirst := !s.isZoned
		s.isZoned = true
		s.isWest = text == "-" || text == "−"
		return isFirst
	case "letters":
		s.letters = text
	}
	return true
}

// abbreviates returns a test of whether a word of at least so many letters begins a name.
func abbreviates(word string, shortest int) func(name string) bool {
	word = strings.ToLower(word)
	return func(name string) bool { return len(word) >= shortest && strings.HasPrefix(name, word) }
}

// monthNamed returns the one month that a word can stand for, or 0.
func monthNamed(word string) (found time.Month) {
	for i, names := range months {
		if slices.ContainsFunc(strings.Fields(names), abbreviates(word, 3)) {
			if found != 0 {
				return 0
			}
			found = time.Month(i + 1)
		}
	}
	return found
}

// The names are English, German, Dutch, French, Italian, Spanish, Portuguese and Scandinavian.
var months = [12]string{
	"january januari jänner janvier gennaio enero janeiro",
	"february februari février febbraio febrero fevereiro",
	"march märz mrz maart mrt mars marzo março marts",
	"april avril aprile abril",
	"may mei maggio mayo maio maj",
	"june juni juin giugno junio junho",
	"july juli juillet luglio julio julho",
	"augusti augustus août agosto",
	"september septembre settembre septiembre setembro",
	"october oktober octobre ottobre octubre outubro",
	"november novembre noviembre novembro",
	"december dezember desember décembre dicembre diciembre dezembro",
}

const weekdays = `monday tuesday wednesday thursday friday saturday sunday
	montag dienstag mittwoch donnerstag freitag samstag sonntag
	maandag dinsdag woensdag donderdag vrijdag zaterdag zondag
	lundi mardi mercredi jeudi vendredi samedi dimanche
	lunedì martedì mercoledì giovedì venerdì sabato domenica
	lunes martes miércoles jueves viernes sábado domingo
	segunda-feira terça-feira quarta-feira quinta-feira sexta-feira
	måndag mandag tisdag tirsdag onsdag torsdag fredag lördag lørdag söndag søndag`
