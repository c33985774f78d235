package once

import (
	"cmp"
	"math"
	"slices"
	"time"

	"tensile/internal/table"
	"tensile/internal/words"
)

// A merge compares tables. Times are compared in the coarsest unit that any table is written in.
type merge struct {
	parts     []Part
	mark      func(i int) Mark
	unit      int64
	hasNames  bool   // all tables have the same columns for names
	spans     []span // by part
	repeats   []bool
	instants  map[int][]int64 // of the rows that each part has added, in order
	twinsIn   map[int]bool    // parts that have equal rows of their own
	firstWith map[key]*shown
	digits    Set // of each instant and figure in full
}

// A span is the first and last instant of some rows.
type span struct{ first, last int64 }

func (s span) union(o span) span { return span{min(s.first, o.first), max(s.last, o.last)} }
func (s span) meet(o span) span  { return span{max(s.first, o.first), min(s.last, o.last)} }
func (s span) inner() span       { return span{s.first + 1, s.last - 1} }

var nowhere = span{math.MaxInt64, math.MinInt64}

// count returns how many of some instants, which are in order, lie in the span.
func (s span) count(instants []int64) int {
	from, _ := slices.BinarySearch(instants, s.first)
	to, _ := slices.BinarySearch(instants, s.last+1)
	return max(to-from, 0)
}

// A key is what rows must share to be taken for one event.
type key struct {
	instant int64
	figures uint64
	names   uint32
}

// shown counts the events that have one key.
type shown struct {
	row, part int32 // where the first was seen
	count     int32 // of distinct events
	lastPart  int32 // the latest part with a row of this key
	inLast    int32 // how many such rows that part has had so far
}

func newMerge(parts []Part, mark func(i int) Mark) *merge {
	m := &merge{parts: parts, mark: mark, unit: int64(time.Millisecond), hasNames: true}
	rows := 0
	for _, p := range parts {
		m.unit = max(m.unit, int64(p.Resolution))
		m.hasNames = m.hasNames && p.Columns == parts[0].Columns
		rows = max(rows, p.To)
	}
	m.repeats = make([]bool, rows)
	for _, p := range parts {
		s := nowhere
		for i := p.From; i < p.To; i++ {
			instant := mark(i).At / m.unit
			s = s.union(span{instant, instant})
		}
		m.spans = append(m.spans, s)
	}
	return m
}

// groups returns the parts that overlap in time, so that no others need be held in memory together.
func (m *merge) groups() (groups [][]int) {
	order := make([]int, len(m.parts))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(m.spans[a].first, m.spans[b].first) })
	last := nowhere.last
	for _, part := range order {
		if m.spans[part].first > last {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], part)
		last = max(last, m.spans[part].last)
	}
	return slices.DeleteFunc(groups, func(group []int) bool { return len(group) == 1 })
}

// compare takes the parts of a group in turn, each against the events of all before it.
func (m *merge) compare(group []int, overlap table.Overlap) error {
	m.firstWith = map[key]*shown{}
	m.digits = Set{}
	m.instants = map[int][]int64{}
	m.twinsIn = map[int]bool{}
	slices.Sort(group)
	for _, part := range group {
		c := m.take(part)
		if len(c.shared) == 0 {
			continue
		}
		this, other := m.parts[part], m.parts[slices.Min(c.others)]
		switch agree := m.isSameLog(part, c); {
		case !agree && overlap == table.Once && this.Resolution != other.Resolution:
			return this.Place.Errorf("the times of this and of %s are rounded differently, so their rows cannot be paired; "+
				"keep the more exact file only", other.Place.File)
		case overlap != table.Once && (!agree || c.differs):
			return this.Place.Errorf("this and %s have %s alike, but do not agree on the time that both cover; "+
				"pass --overlap once if those are the same, or --overlap add if they are not",
				other.Place.File, words.Count(len(c.shared), "row"))
		}
	}
	return nil
}

// A comparison is what one part has in common with those before it.
type comparison struct {
	shared  []int64 // the instants of the rows that it repeats, in order
	others  []int   // the parts that showed those first
	differs bool    // some such rows are alike, but not equal
}

func (m *merge) take(part int) (c comparison) {
	p := m.parts[part]
	var added []int64
	for i := p.From; i < p.To; i++ {
		mark := m.mark(i)
		k := key{instant: mark.At / m.unit, figures: mark.Figures}
		if m.hasNames {
			k.names = mark.Names
		}
		s := m.firstWith[k]
		if s == nil {
			s = &shown{row: int32(i), part: int32(part), lastPart: -1}
			m.firstWith[k] = s
		}
		if s.lastPart != int32(part) {
			s.lastPart = int32(part)
			s.inLast = 0
		}
		s.inLast++
		if s.inLast > 1 {
			m.twinsIn[part] = true
		}
		hasNewDigits := mark.Digits != 0 && m.digits.Add(mark.Digits*0x9e3779b97f4a7c15+uint64(k.instant))
		if s.inLast > s.count || p.IsSettled && !p.Hidden {
			s.count++
			added = append(added, k.instant)
			continue
		}
		m.repeats[i] = true
		c.shared = append(c.shared, k.instant)
		c.differs = c.differs || hasNewDigits || s.count == 1 && !mark.agrees(m.mark(int(s.row)))
		if !slices.Contains(c.others, int(s.part)) {
			c.others = append(c.others, int(s.part))
		}
	}
	slices.Sort(added)
	slices.Sort(c.shared)
	m.instants[part] = added
	return c
}

func (a Mark) agrees(b Mark) bool {
	const unit = int64(time.Millisecond)
	return a.At/unit == b.At/unit && a.Names == b.Names && (a.Rest == b.Rest || a.Rest == 0 || b.Rest == 0)
}

// isSameLog reports whether, for as long as a part overlaps the others, one side has all that the
// other has. Two exports may cut their first and last instants in two.
func (m *merge) isSameLog(part int, c comparison) bool {
	theirs := nowhere
	hasTwins := m.twinsIn[part]
	for _, other := range c.others {
		theirs = theirs.union(m.spans[other])
		hasTwins = hasTwins || m.twinsIn[other]
	}
	// own returns how many rows in a span only the part has, and how many only the others.
	own := func(s span) (mine, others int) {
		for _, other := range c.others {
			others += s.count(m.instants[other])
		}
		return s.count(m.instants[part]), others - s.count(c.shared)
	}
	both := m.spans[part].meet(theirs)
	mineAtAll, othersAtAll := own(theirs.union(m.spans[part]))
	mine, others := own(both)
	mineInside, othersInside := own(both.inner())
	switch {
	case mineAtAll == 0 && othersAtAll == 0:
		return true
	case both.first == both.last && hasTwins:
		return false // a log may as well have been cut between two equal events
	}
	agreeInside := mineInside == 0 && othersInside == 0 && both.inner().count(c.shared) > 0
	return mine == 0 || others == 0 || agreeInside
}
