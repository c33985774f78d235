package document

import (
	"testing"

	"tensile/internal/testkit"
)

func TestAFilledValueCanBeTakenOutAgain(t *testing.T) {
	secret := String("$ecret").GivenAs("a")
	vars := NewVariables()
	vars.Set("a", secret)
	vars.Set("b", String("plain"))
	root, err := Parse("d.yaml", []byte("[$a, '${b}-${a}']"))
	testkit.Check(t, err)
	filled, err := vars.Substitute(root)
	testkit.Check(t, err)
	if got := filled.Inline(); got != "[$$ecret, plain-$ecret]" {
		t.Errorf("filled, it is %s", got)
	}
	if got := filled.Unfilled(map[*Node]bool{secret: true}).Inline(); got != "[$a, 'plain-${a}']" {
		t.Errorf("unfilled, it is %s", got)
	}
}
