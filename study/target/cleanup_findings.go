package target

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tensile/attack/live"
	"tensile/internal/words"
	"tensile/study/finding"
	"tensile/trace"
)

// A Cleanup is the summary of cleanup, and what a live run says of its own.
type Cleanup struct {
	Format   int           `json:"format"`
	Findings finding.List  `json:"findings"`
	Deleted  int           `json:"deleted"` // for good
	Recycled []*live.Entry `json:"recycled"`
	Left     []*live.Entry `json:"left"`
}

// newCleanup tells what a cleanup has done, given how many things it has deleted, and what
// stopped it, if anything did. command runs it again.
func newCleanup(j *live.Journal, deleted int, command string, stopped error) *Cleanup {
	c := &Cleanup{Format: trace.Format, Deleted: deleted, Recycled: []*live.Entry{}, Left: []*live.Entry{}}
	var deletable, lasting, unsure []*live.Entry
	for _, e := range j.Left() {
		switch e.State {
		case live.Recycled:
			c.Recycled = append(c.Recycled, e)
			continue
		case live.Kept:
			lasting = append(lasting, e)
		case live.Sent:
			unsure = append(unsure, e)
		default:
			deletable = append(deletable, e)
		}
		c.Left = append(c.Left, e)
	}

	var h finding.List
	if c.Deleted > 0 {
		h.Say(finding.Answer, "cleanup", "Deleted %s that the run created.", words.Count(c.Deleted, "thing"))
	} else if len(j.Left()) == 0 && j.Damaged == 0 {
		h.Say(finding.Answer, "cleanup", "The run has left nothing to delete.")
	}
	if len(c.Left) > 0 {
		h.Say(finding.Answer, "left", "The tenant may still hold %s that the run created.",
			words.Count(len(c.Left), "thing"))
	}
	if stopped != nil {
		h.Say(finding.Warning, "cleanup", "Cleanup stopped early: %v.", stopped)
	}
	if len(deletable) > 0 {
		h.Say(finding.Warning, "cleanup", "%s that the run created could not be deleted: %s. `%s` tries again.",
			words.Count(len(deletable), "thing"), listed(deletable), command)
	}
	if len(unsure) > 0 {
		h.Say(finding.Warning, "cleanup", "%s to create something got no clear answer, so that may exist, under %s. "+
			"`%s` looks again. Once you have looked yourself, add `--forget` to stop looking.",
			words.Count(len(unsure), "request"), listed(unsure), command)
	}
	if len(lasting) > 0 {
		h.Say(finding.Warning, "cleanup",
			"tensile cannot delete what the run has left at %s. Remove that by hand, and then run `%s --forget`.",
			listed(lasting), command)
	}
	if len(c.Recycled) > 0 {
		h.Say(finding.Warning, "recycled",
			"In the recycle bin, where items count toward their workspace's limit until Fabric purges them: %s. "+
				"For an Admin of the workspace, `%s --auth azure-cli` deletes them for good.", listed(c.Recycled),
			command)
	}
	if j.Unwritten != nil && len(c.Left) > 0 {
		h.Say(finding.Warning, "cleanup", "Keep this list: %s lacks some of it (%v).", live.JournalFile, j.Unwritten)
	}
	c.Findings = h
	return c
}

// Forget says that what is left has been struck from the journal.
func (c *Cleanup) Forget() {
	forgotten := slices.Concat(c.Left, c.Recycled)
	if len(forgotten) == 0 {
		return
	}
	h := slices.DeleteFunc(c.Findings, func(f finding.Finding) bool {
		return f.Level != finding.Answer || f.Kind == "left"
	})
	h.Say(finding.Answer, "forgotten", "Not deleted, and now forgotten: %s.", listed(forgotten))
	c.Findings = h
}

// listed names the place of every entry, and what went wrong there, once for those that it went wrong for.
func listed(entries []*live.Entry) string {
	var troubles []string
	places := map[string][]string{}
	for _, e := range entries {
		if places[e.Trouble] == nil {
			troubles = append(troubles, e.Trouble)
		}
		places[e.Trouble] = append(places[e.Trouble], e.Path)
	}
	var clauses []string
	for _, trouble := range troubles {
		slices.Sort(places[trouble])
		clause := strings.Join(slices.Compact(places[trouble]), ", ")
		if trouble != "" {
			clause += " (" + trouble + ")"
		}
		clauses = append(clauses, clause)
	}
	return strings.Join(clauses, "; ")
}

// sayUncleaned is what a report says until its run has cleaned up.
func sayUncleaned(h *finding.List, things int, command string) {
	h.Say(finding.Warning, "cleanup",
		"When this was written, %s that the run created had yet to be deleted. `%s` finishes that.",
		words.Count(things, "thing"), command)
}

// waitWords tells what cleanup is waiting for.
func waitWords(w live.Wait) string {
	span := words.Duration(max(w.For.Round(time.Second), time.Second))
	switch {
	case w.Running > 0:
		return fmt.Sprintf("Cleanup waits up to %s for %s to finish creating.",
			span, words.Count(w.Running, "operation"))
	case w.Unanswered > 0:
		return fmt.Sprintf("Cleanup waits up to %s to see whether %s with no answer created anything.",
			span, words.Count(w.Unanswered, "request"))
	}
	return fmt.Sprintf("Cleanup waits %s, until %s, to send %s again, since that was refused.",
		span, time.Now().Add(w.For).Format(time.TimeOnly), w.Refused)
}
