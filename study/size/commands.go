package size

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"tensile/internal/words"
	"tensile/model/capacity"
	"tensile/study/size/schedule"
)

// A sheet is text for a person to copy commands from. Every line is a comment, so that a shell or cron which
// is handed the file does nothing.
type sheet struct{ strings.Builder }

// line adds one line. No text can break out of it.
func (sh *sheet) line(text string) {
	sh.WriteString(strings.TrimRight("# "+words.Plain(text), " ") + "\n")
}

// paragraph adds wrapped text and an empty line.
func (sh *sheet) paragraph(format string, args ...any) {
	const width = 100
	for line := range strings.SplitSeq(wordwrap.WrapString(words.Plain(fmt.Sprintf(format, args...)), width), "\n") {
		sh.line(line)
	}
	sh.line("")
}

// A step takes a capacity from one size to another. Its time counts from the load's first midnight.
type step struct {
	at, from, to int
}

// stepsOf returns the changes within one cycle of recurring levels.
func stepsOf(levels capacity.Levels, cycle int) (steps []step) {
	from := levels[len(levels)-1].CU
	for _, level := range levels {
		if level.At < cycle && level.CU != from {
			steps = append(steps, step{at: level.At, from: from, to: level.CU})
		}
		from = level.CU
	}
	return steps
}

// A commander writes the commands for one capacity.
type commander struct {
	*sizer
	*sheet
	variable string // that holds the capacity's name
	resizes  bool   // it runs at more than one size
}

// commandsFor returns an option's changes as az commands with their times, or nil if it has none.
func (s *sizer) commandsFor(o *Option) []byte {
	if !slices.ContainsFunc(o.Capacities, func(p Placement) bool { return len(p.levels) > 1 }) {
		return nil
	}
	var sh sheet
	sh.paragraph("The setup: %s.", o.Text)
	sh.paragraph("Every line of this file is a comment, so running it does nothing. Copy the commands into your " +
		"scheduler. They change a real capacity and its bill, and tensile has not run them against Fabric.")
	sh.paragraph("They need `az extension add --name microsoft-fabric` and `az login`. Set RESOURCE_GROUP to " +
		"the capacity's resource group.")
	if o.pauses() {
		sh.paragraph("A pause cancels what is running, and takes the capacity's content offline. " +
			"Resuming can take minutes.")
	}
	for i, placed := range o.Capacities {
		c := commander{sizer: s, sheet: &sh, variable: "CAPACITY"}
		least, most := placed.Range()
		c.resizes = least < most
		if len(o.Capacities) > 1 {
			c.variable += fmt.Sprint("_", i+1)
		}
		c.introduce(&placed)
		oneOff := cmp.Or(o.OneOff, placed.oneOff)
		if oneOff == nil {
			c.repeating(&placed)
			continue
		}
		c.repeating(&oneOff.usual)
		c.oneOffs(placed.levels, oneOff.Peaks)
	}
	return []byte(strings.TrimSuffix(sh.String(), "#\n"))
}

func (c *commander) introduce(p *Placement) {
	if len(p.Workspaces) == 0 {
		c.paragraph("== Set %s to the name of the capacity.", c.variable)
		return
	}
	c.line(fmt.Sprintf("== Set %s to the name of the capacity that has these workspaces:", c.variable))
	for _, name := range p.Workspaces {
		c.line("     " + name)
	}
	c.line("")
}

// repeating writes one cycle of a schedule, and the same for cron where that can say it.
func (c *commander) repeating(p *Placement) {
	if len(p.levels) == 1 {
		c.paragraph("Its size is %s, with no changes that repeat.", sizeWords(p.levels[0].CU))
		return
	}
	cycle := cmp.Or(int(p.Repeats.Duration()/capacity.Timepoint), c.timepoints)
	steps := stepsOf(p.levels, cycle)
	c.paragraph("Repeat every %s%s. Before the first of these, the capacity is %s.",
		cycleWords(cycle), c.clockWords(), sizeWords(steps[0].from))
	for _, st := range steps {
		c.write(st, cycle)
	}
	isWeekly := cycle == schedule.Weekly*schedule.Hour && c.first > 0
	if cycle != capacity.Day && !isWeekly {
		return
	}
	c.paragraph("The same for cron, which must keep the same clock. Set both variables, and a PATH that has az, " +
		"at the top of the crontab.")
	for _, st := range steps {
		at, weekday := c.clockAt(st.at), "*"
		if isWeekly {
			weekday = fmt.Sprint(int(at.Weekday()))
		}
		c.line(fmt.Sprintf("  %d %d * * %s %s", at.Minute(), at.Hour(), weekday, strings.Join(c.az(st), "; ")))
	}
	c.line("")
}

// oneOffs writes the changes of each peak, from its start to the return to the usual size.
func (c *commander) oneOffs(levels capacity.Levels, peaks []Peak) {
	c.paragraph("By hand, for one-off peaks%s. These dates are the export's: do the same when such a peak is due "+
		"again. Skip any repeating command from the start of a peak to its end.", c.clockWords())
	for _, peak := range peaks {
		from := int(peak.From.Duration() / capacity.Timepoint)
		length := int((peak.Until - peak.From).Duration() / capacity.Timepoint)
		steps := stepsOf(levels.From(from, c.timepoints), length+1)
		if len(steps) == 0 {
			c.paragraph("Leave it at %s %s.", sizeWords(peak.CU), c.spellWords(spell{from: from, until: from + length}, 0))
		}
		for _, st := range steps {
			st.at += from
			c.write(st, 0)
		}
	}
}

// write puts a step's commands under its time.
func (c *commander) write(st step, cycle int) {
	at := c.dateAt(st.at)
	c.line(fmt.Sprintf("At %s %s: %s", at.Format("15:04"), c.dayWords(at, cycle), sizeWords(st.to)))
	for _, command := range c.az(st) {
		c.line("  " + command)
	}
	c.line("")
}

// az returns the commands of a step. A capacity resumes at the size that it last had, and is then resized.
func (c *commander) az(st step) (commands []string) {
	command := func(verb string) string {
		return fmt.Sprintf(`az fabric capacity %s --resource-group "$RESOURCE_GROUP" --capacity-name "$%s"`,
			verb, c.variable)
	}
	if st.to == 0 {
		return []string{command("suspend")}
	}
	if st.from == 0 {
		commands = append(commands, command("resume"))
	}
	if c.resizes {
		commands = append(commands, fmt.Sprintf(`%s --sku "{name:%s,tier:Fabric}"`, command("update"), sizeWords(st.to)))
	}
	return commands
}
