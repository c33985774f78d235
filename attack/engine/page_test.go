package engine_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"tensile/attack/engine"
	"tensile/model"
)

func TestListIsReadPageByPageWithNoWait(t *testing.T) {
	r := run(t, oneCall("list-items", "attempts: 1"), inTurn(taking(1, page(2)), taking(1, page(2)), lastPage(1)))
	r.wantSent("0s 1s 2s")
	r.wantRoles("first page page")
	r.wantEndings("succeeded")
}

func TestRetriedPageGoesOnFromTheRowsThatWereRead(t *testing.T) {
	var offsets []int
	answers := inTurn(page(2), refused(1), page(3), lastPage(1))
	run(t, flow("steps: [{call: list-items}]"), func(now time.Duration, c *engine.Call) model.Answer {
		offsets = append(offsets, c.Offset)
		return answers(now, c)
	})
	if want := []int{0, 2, 2, 5}; !slices.Equal(offsets, want) {
		t.Errorf("got offsets %v, want %v", offsets, want)
	}
}

func TestCallForTheFirstPageOnlyReadsNoMore(t *testing.T) {
	program := compile(t, oneCall("list-items", "attempts: 1"))
	program.Actions[0][0].FirstPageOnly = true
	r := runProgram(t, program, 1, inTurn(page(2), lastPage(1)))
	r.wantRoles("first")
	r.wantEndings("succeeded")
}

func TestListWhoseTokensGoRoundIsGivenUpOn(t *testing.T) {
	for _, cycle := range []int{1, 2, 7} {
		r := run(t, oneCall("list-items", "attempts: 1"), func(_ time.Duration, c *engine.Call) model.Answer {
			c.Cursor.TurnPage(strconv.Itoa(c.Offset % cycle))
			return page(1)
		})
		r.wantEndings("endless-pages")
		if pages := len(r.attempts); pages <= cycle || pages > 3*cycle {
			t.Errorf("a cycle of %d tokens was found after %d pages", cycle, pages)
		}
	}
}
