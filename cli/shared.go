package cli

import (
	"cmp"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"tensile/plans"
	"tensile/report"
	"tensile/study"
	"tensile/trace"
)

// shared holds the flags that most commands have.
type shared struct {
	study.Setup
	json, png bool
	verbose   bool
	junit     string
	writes    study.Purpose // of --write, if the command has it
	force     bool
}

// reporting gives cmd the flags of a report, and runs the study that it presents.
func (s *shared) reporting(
	cmd *cobra.Command,
	do func(cmd *cobra.Command, args []string) (study.Result, error),
) *cobra.Command {
	cmd.Flags().AddFlagSet(s.reportFlags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := s.checkOutputs(cmd, args); err != nil {
			return err
		}
		bar := &progress{began: time.Now()}
		if isTerminal(os.Stderr) {
			s.Progress = bar.show
		}
		result, err := do(cmd, args)
		bar.clear()
		if result.Summary == nil {
			return err
		}
		if err != nil {
			s.verbose = true // a warning may say what the failure has left behind
		}
		err = cmp.Or(err, s.present(result))
		if err == nil && !result.Summary.Heading().Expectations.Met() {
			return errMissed
		}
		return err
	}
	return cmd
}

// writeFlag gives cmd the flag --write, for a file of the given purpose.
func (s *shared) writeFlag(cmd *cobra.Command, file *string, purpose study.Purpose, usage string) {
	cmd.Flags().StringVar(file, "write", "", usage)
	s.writes = purpose
}

// inputFlags are the flags, of any command, that name a file to read.
var inputFlags = []string{"service", "actual", "body", "ca-file"}

// checkOutputs keeps a slip of a flag from destroying a file.
func (s *shared) checkOutputs(cmd *cobra.Command, args []string) error {
	fileOf := func(flag string) string {
		file, _ := cmd.Flags().GetString(flag) // empty if the command lacks the flag
		return file
	}
	files := study.Files{Arguments: args, Force: s.force}
	for _, flag := range inputFlags {
		files.Inputs = append(files.Inputs, fileOf(flag))
	}
	if write := fileOf("write"); write != "" {
		files.Outputs = append(files.Outputs, study.Output{Flag: "--write", File: write, Purpose: s.writes})
	}
	if s.junit != "" {
		files.Outputs = append(files.Outputs, study.Output{Flag: "--junit", File: s.junit, Purpose: study.JUnitReport})
	}
	return s.CheckFiles(files)
}

var completePlans = cobra.FixedCompletions(plans.ExampleNames(), cobra.ShellCompDirectiveDefault)

const planArgument = "a plan: a file, an example such as burst, or a recording"

// present saves the report and prints the answer. Each is tried even if the other fails.
func (s *shared) present(result study.Result) error {
	page := report.New(result.Summary)
	err := page.Save(result.Folder, s.png)
	var text string
	switch path := result.Folder.Path(trace.ReportFile); {
	case err != nil: // there is no page to hold the rest
		text = page.Text(terminal())
	case s.verbose:
		text = page.Text(terminal()) + report.Whereabouts(path)
	default:
		text = page.Brief(terminal(), path)
	}
	if s.junit != "" {
		err = cmp.Or(err, trace.WriteFile(s.junit, study.JUnitReport.Stamp(page.JUnit())))
	}
	return cmp.Or(err, showEither(s.json, result.Summary, text))
}

func showEither[T any](asJSON bool, result T, text string) error {
	if asJSON {
		return showJSON(result)
	}
	return show(text)
}

func show(text string) error {
	_, err := fmt.Print(text)
	return err
}

func showJSON[T any](result T) error {
	text, err := study.JSON(result)
	if err != nil {
		return err
	}
	return show(string(text))
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func terminal() report.Terminal {
	width, _, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil {
		return report.Terminal{}
	}
	return report.Terminal{Width: width, Colour: os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// progress is a bar that appears only once the work has proved slow.
type progress struct {
	mu    sync.Mutex
	began time.Time
	bar   *progressbar.ProgressBar
	total int
}

func (p *progress) show(done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.began) < time.Second {
		return
	}
	if done >= total {
		total = -1 // a count, with no end in sight
	}
	if p.bar == nil || total != p.total {
		p.clear()
		p.total = total
		p.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionShowCount(),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0),
			progressbar.OptionSetPredictTime(false))
	}
	_ = p.bar.Set(done) // a bar that cannot be drawn is no reason to stop
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
