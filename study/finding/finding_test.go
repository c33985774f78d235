package finding

import "testing"

func TestFindingsGoByLevelAndThenAsTheyWereMade(t *testing.T) {
	var all List
	all.Say(Note, "", "e")
	all.Say(Answer, "", "a")
	all.Say(Advice, "", "d")
	all.Say(Answer, "", "b")
	all.Add(Finding{Level: Warning, Text: "c"})
	if got := texts(all); got != "abcde" {
		t.Errorf("got %s", got)
	}
}

func TestBriefIsTheAnswerThreePiecesOfAdviceAndOneCaveat(t *testing.T) {
	all := listOf(map[Level]string{Answer: "ab", Advice: "cdef", Detail: "g", Note: "hi"})
	if got := texts(all.Brief()); got != "abcdeh" {
		t.Errorf("got %s", got)
	}
	all.Add(listOf(map[Level]string{Warning: "wx"})...)
	if got := texts(all.Brief()); got != "abcdew" {
		t.Errorf("with warnings, got %s", got)
	}
}

func TestADemotedAnswerLeadsTheDetails(t *testing.T) {
	all := listOf(map[Level]string{Answer: "ab", Warning: "w", Detail: "c"})
	all.Demote()
	if texts(all) != "wabc" || texts(all.At(Detail)) != "abc" {
		t.Errorf("got %v", all)
	}
}

// listOf makes one finding of each letter.
func listOf(letters map[Level]string) (all List) {
	for level, text := range letters {
		for _, letter := range text {
			all.Say(level, "", "%c", letter)
		}
	}
	return all
}

func texts(all List) (joined string) {
	for _, f := range all {
		joined += f.Text
	}
	return joined
}
