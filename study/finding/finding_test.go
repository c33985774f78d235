package finding

import "testing"

func TestFindingsGoByLevelAndThenAsTheyWereMade(t *testing.T) {
	var all List
	all.Say(Note, "", "e")
	all.Say(Answer, "", "a")
	all.Say(Advice, "", "d")
	all.Say(Answer, "", "b")
	all.Add(Finding{Level: Warning, Text: "c"})
	got := ""
	for _, f := range all {
		got += f.Text
	}
	if got != "abcde" {
		t.Errorf("got %s", got)
	}
}
