// Package finding holds what a user is told, and the sentences that several questions share. Nothing
// reads a sentence back: a finding's kind and level say what it is.
package finding

import (
	"fmt"
	"slices"

	"tensile/analysis"
	"tensile/internal/words"
	"tensile/trace"
)

// A Level says how prominent a finding is.
type Level string

// The levels, in the order in which findings are shown.
const (
	Answer  Level = "answer"  // what was asked, and whatever sets the exit code
	Warning Level = "warning" // why the answer may mislead, or what may go wrong
	Advice  Level = "advice"  // what to do, best first
	Detail  Level = "detail"  // what lies behind the answer
	Note    Level = "note"    // what the figures rest on, weightiest first
)

// A Finding is one thing that a user should know, in a sentence or two.
type Finding struct {
	Level Level  `json:"level"`
	Kind  string `json:"kind"`
	Text  string `json:"text"`
}

// A List is findings, by level and then in the order in which they were made.
type List []Finding

var levels = []Level{Answer, Warning, Advice, Detail, Note}

// Say adds a finding after the others of its level.
func (l *List) Say(level Level, kind, format string, args ...any) {
	l.Add(Finding{Level: level, Kind: kind, Text: fmt.Sprintf(format, args...)})
}

// Add adds findings that were made elsewhere.
func (l *List) Add(findings ...Finding) {
	for _, f := range findings {
		isLater := func(other Finding) bool { return slices.Index(levels, other.Level) > slices.Index(levels, f.Level) }
		at := slices.IndexFunc(*l, isLater)
		if at < 0 {
			at = len(*l)
		}
		*l = slices.Insert(*l, at, f)
	}
}

// At returns the findings of one level.
func (l List) At(level Level) List {
	return slices.DeleteFunc(slices.Clone(l), func(f Finding) bool { return f.Level != level })
}

// Brief returns the answer, the best advice, and one caveat: the first warning, or else the first note.
func (l List) Brief() List {
	const mostAdvice = 3
	advice := l.At(Advice)
	caveats := slices.Concat(l.At(Warning), l.At(Note))
	return slices.Concat(l.At(Answer), advice[:min(len(advice), mostAdvice)], caveats[:min(len(caveats), 1)])
}

// SayMissed tells of an expectation that is not met. It decides the exit code, so it is part of the answer.
func (l *List) SayMissed(e analysis.Expectation) {
	l.Say(Answer, "expect", "Missed %s: wanted %s, got %s.", e.Title(), e.Wanted, e.Outcome())
}

// Demote turns the answer so far into the first of the details.
func (l *List) Demote() {
	was := *l
	*l = nil
	for _, f := range was {
		if f.Level == Answer {
			f.Level = Detail
		}
		l.Add(f)
	}
}

// LevelOf is Answer for what answers the question, and otherwise Detail.
func LevelOf(isAnswer bool) Level {
	if isAnswer {
		return Answer
	}
	return Detail
}

// A Teller puts figures into sentences.
type Teller struct {
	List
	Source  trace.Source // of the figures
	IsProbe bool         // the traffic was made to fill one window, which is then enough
}

// Tense picks the verb for a prediction or for a run that has happened.
func (h *Teller) Tense(predicted, happened string) string {
	if h.Source == trace.FromModel {
		return predicted
	}
	return happened
}

// OrNone counts things, and writes "no things" for 0.
func OrNone(n int, noun string) string {
	if n == 0 {
		return "no " + noun + "s"
	}
	return words.Count(n, noun)
}
