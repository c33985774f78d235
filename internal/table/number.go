package table

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tensile/internal/input"
	"tensile/internal/words"
)

// Conventions say how the files of one command spell what could be read two ways. What is left
// unsaid is worked out from the files.
type Conventions struct {
	Decimal Decimal
	Dates   DateOrder
	// SkipUnread lets a recording be read without its calls that cannot be.
	SkipUnread bool
	Files      []string // whose dates may settle the order for one that does not
}

// Decimal is the mark before a fraction.
type Decimal string

// The decimal marks.
const (
	Point Decimal = "point"
	Comma Decimal = "comma"
)

// Choices lists the decimal marks.
func (Decimal) Choices() []string { return []string{string(Point), string(Comma)} }

var errFound = errors.New("found")

// survey shows the rows of a file to look, until that has seen enough.
func (f *file) survey(name string, look func(cells []string) (enough bool)) {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return // a pipe cannot be read twice
	}
	in, err := input.Open(name)
	if err != nil {
		return
	}
	defer in.Close()
	_ = f.Read(in, f.Conventions, func(r *Row) error { // a fault in the file is reported when it is read in earnest
		if r.Err == nil && look(r.cells) {
			return errFound
		}
		return nil
	})
}

var (
	spaces       = strings.NewReplacer(" ", "", "'", "", "’", "", "\u00a0", "", "\u202f", "")
	twoWayNumber = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
	// Groups of two are India's.
	pointNumber = regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?([eE][-+]?\d+)?$`)
	commaNumber = regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][-+]?\d+)?$`)
)

// markOf returns the decimal mark that a figure must have, or 0 if it does not tell.
func markOf(figure string) byte {
	switch isPoint, isComma := pointNumber.MatchString(figure), commaNumber.MatchString(figure); {
	case isPoint == isComma:
		return 0
	case isPoint:
		return '.'
	}
	return ','
}

// Number reads a cell that holds a figure or a percentage. An empty one is 0.
func (r *Row) Number(f Field) (float64, error) {
	text, scale := r.cells[f], 1.0
	if text == "" {
		return 0, nil
	}
	mayBeThousands := len(text) >= len("1.000") && text[len(text)-4] == '.' && !r.file.isTyped && r.file.decimal != '.'
	if x, err := strconv.ParseFloat(text, 64); err == nil && !mayBeThousands && x-x == 0 {
		return x, nil
	}
	figure, isPercent := strings.CutSuffix(spaces.Replace(text), "%")
	if isPercent {
		scale = 0.01
	}
	mark := markOf(figure)
	if twoWayNumber.MatchString(figure) {
		if mark = r.file.decimalMark(figure); mark == 0 {
			return 0, Ambiguous{r.Errorf(f, "%s could have a decimal mark or a thousands mark, and no other figure tells; pass --decimal point or --decimal comma", words.Quote(text))}
		}
	}
	switch mark {
	case '.':
		figure = strings.ReplaceAll(figure, ",", "")
	case ',':
		figure = strings.Replace(strings.ReplaceAll(figure, ".", ""), ",", ".", 1)
	}
	x, err := strconv.ParseFloat(figure, 64)
	if err != nil || x-x != 0 {
		return 0, r.Errorf(f, "%s is not a number", words.Quote(text))
	}
	return scale * x, nil
}

// decimalMark settles a figure such as 1,200 by the other figures of its file.
func (f *file) decimalMark(figure string) byte {
	if f.decimal == 0 {
		f.decimal = map[Decimal]byte{Point: '.', Comma: ','}[f.Decimal]
	}
	if f.decimal == 0 {
		f.survey(f.name, func(cells []string) bool {
			return slices.ContainsFunc(cells, func(cell string) bool {
				f.decimal = markOf(strings.TrimSuffix(spaces.Replace(cell), "%"))
				return f.decimal != 0
			})
		})
	}
	if f.decimal == 0 && (f.isTyped || f.comma && strings.Contains(figure, ".")) {
		f.decimal = '.' // where the decimal mark is a comma, cells are parted by something else
	}
	return f.decimal
}
