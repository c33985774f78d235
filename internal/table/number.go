package table

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tensile/internal/words"
)

const gap = `[ '’\x{a0}\x{202f}\x{2009}]`

var (
	// Groups of two are India's.
	pointNumber = regexp.MustCompile(
		`^[-+]?(\d*|[1-9]\d{0,2}((,\d{3})+|(,\d\d)+,\d{3}|(` + gap + `\d{3})+))(\.\d*)?([eE][-+]?\d+)?$`)
	commaNumber = regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}((\.\d{3})+|(` + gap + `\d{3})+))(,\d*)?([eE][-+]?\d+)?$`)
)

// marksOf returns the decimal marks under which a text is a number.
func marksOf(text string) (point, comma bool) {
	// Most figures are digits and at most one mark, which needs no pattern.
	at := strings.IndexFunc(text, func(r rune) bool { return !isDigit(r) })
	switch {
	case at < 0:
		return true, true
	case text[at] != '.' && text[at] != ',',
		strings.ContainsFunc(text[at+1:], func(r rune) bool { return !isDigit(r) }):
		return pointNumber.MatchString(text), commaNumber.MatchString(text)
	}
	mayBeThousands := at >= 1 && at <= 3 && text[0] != '0' && len(text) == at+len(".000")
	return mayBeThousands || text[at] == '.', mayBeThousands || text[at] == ','
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// markOf returns the decimal mark that a figure must have, or 0 if it does not tell.
func markOf(figure string) byte {
	switch point, comma := marksOf(figure); {
	case point == comma:
		return 0
	case point:
		return '.'
	}
	return ','
}

// isFigure reports whether a text is a number or a percentage under either mark.
func isFigure(text string) bool {
	figure, _ := cutPercent(text)
	point, comma := marksOf(figure)
	return (point || comma) && strings.ContainsFunc(figure, isDigit)
}

func cutPercent(text string) (figure string, isPercent bool) {
	figure, isPercent = strings.CutSuffix(text, "%")
	return strings.TrimSpace(figure), isPercent
}

// Number reads a cell that holds a figure. An empty one is 0.
func (r *Row) Number(f Field) (float64, error) {
	if r.Text(f) == "" {
		return 0, nil
	}
	return r.number(f, r.Text(f))
}

// Fraction reads a cell that holds a share, as 0.25 or as 25%. An empty one is 0.
func (r *Row) Fraction(f Field) (float64, error) {
	figure, isPercent := cutPercent(r.Text(f))
	if !isPercent {
		return r.Number(f)
	}
	x, err := r.number(f, figure)
	return x / 100, err
}

func (r *Row) number(f Field, figure string) (float64, error) {
	point, comma := marksOf(figure)
	mark := byte('.')
	switch {
	case !point && !comma:
		figure = ""
	case r.cells[f].isTyped, point && comma && !strings.ContainsAny(figure, ".,"):
	case point && comma && r.isTyped(f):
	case point && comma:
		mark = r.file.decimalMark()
		if mark == 0 {
			return 0, Ambiguous{r.Errorf(f,
				"%s could have a decimal mark or a thousands mark, and no other figure tells; "+
					"pass --decimal point or --decimal comma", words.Quote(r.Text(f)))}
		}
	default:
		if comma {
			mark = ','
		}
		// Asking a workbook for a type is slow, so its points count only once a mark has been assumed.
		isText := comma || r.isNumeric == nil || r.file.assumed != 0 && !r.isTyped(f)
		if isText {
			r.file.show(mark)
		}
	}
	if r.file.assumed != 0 && len(r.file.shown) > 1 {
		return 0, Ambiguous{r.Errorf(f, "the file has both decimal points and decimal commas, "+
			"so a figure such as 1,200 could be read two ways; write all with one mark")}
	}
	x, err := strconv.ParseFloat(plainNumber(figure, mark), 64)
	if err != nil || math.IsInf(x, 0) {
		return 0, r.Errorf(f, "%s is not a number", words.Quote(r.Text(f)))
	}
	return x, nil
}

// plainNumber drops the group marks of a valid figure, and makes its decimal mark a point.
func plainNumber(figure string, mark byte) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == rune(mark):
			return '.'
		case isDigit(r), r == '-', r == '+', r == 'e', r == 'E':
			return r
		}
		return -1
	}, figure)
}

// isTyped reports whether a cell is a number of JSON's or of a workbook's, which no locale changes.
func (r *Row) isTyped(f Field) bool {
	c := &r.cells[f]
	return c.isTyped || r.isNumeric != nil && r.isNumeric(c.index)
}

// decimalMark settles a figure such as 1,200 by the first figure of its file that tells, or else by
// the convention. It returns 0 if neither does.
func (f *file) decimalMark() byte {
	if f.assumed != 0 {
		return f.assumed
	}
	f.survey(f.again, func(r *Row) bool {
		return slices.ContainsFunc(f.Figures, func(field Field) bool {
			figure, _ := cutPercent(r.Text(field))
			if mark := markOf(figure); mark != 0 && !r.isTyped(field) {
				f.assumed = mark
				f.show(mark)
			}
			return f.assumed != 0
		})
	})
	f.assumed = cmp.Or(f.assumed, map[Decimal]byte{Point: '.', Comma: ','}[f.Decimal])
	return f.assumed
}

func (f *file) show(mark byte) {
	if !slices.Contains(f.shown, mark) {
		f.shown = append(f.shown, mark)
	}
}
