// Package cli is the command line: flags and wiring, with one file for each command.
package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"tensile/internal/input"
	"tensile/internal/words"
)

// The exit codes.
const (
	exitDone        = 0
	exitMissed      = 1
	exitBadInput    = 2
	exitCouldNotRun = 3
	exitInterrupted = 130
)

// errMissed ends a command whose report has said what was missed.
var errMissed = errors.New("an expectation was missed")

// version is set by the linker in a release.
var version string

// Main runs the command that os.Args names, and returns its exit code.
func Main() int {
	ctx := watchSignals()

	// Sending and serving keep little alive, so garbage would be collected many times a second. This
	// block is never touched and takes no memory, but counts towards the heap that sets the pace.
	defer runtime.KeepAlive(make([]byte, 24<<20))

	began := false
	root := newRoot()
	root.PersistentPreRun = func(*cobra.Command, []string) { began = true }
	cmd, err := root.ExecuteContextC(ctx)
	_, isBadInput := errors.AsType[*input.Error](err)
	failed, isCommandFailure := err.(*exec.ExitError) //nolint:errorlint // a wrapped one is not that of the client
	switch {
	case ctx.Err() != nil && cmd.Annotations[endsOnInterrupt] == "":
		return exitInterrupted
	case err == nil:
		return exitDone
	case errors.Is(err, errMissed):
		return exitMissed
	case isCommandFailure:
		return exitCodeOf(failed)
	case !began:
		complain(fmt.Sprintf("%s; see %s --help", strings.Join(strings.Fields(err.Error()), " "), cmd.CommandPath()))
		return exitBadInput
	case isBadInput:
		complain(err.Error())
		return exitBadInput
	}
	complain(err.Error())
	return exitCouldNotRun
}

// endsOnInterrupt annotates a command for which Ctrl-C is the usual end.
const endsOnInterrupt = "ends-on-interrupt"

func complain(message string) {
	fmt.Fprintln(os.Stderr, "tensile:", words.Plain(strings.ReplaceAll(message, "\n", "; ")))
}

func newRoot() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "tensile",
		Short: "Load testing and capacity planning for Microsoft Fabric",
		Long: `tensile tells you, before production does, when a Microsoft Fabric job finishes, which limit
holds it back, which pacing gets through, and which capacity to buy.

A plan is a YAML file that describes a job's calls. A recording is a log of real calls. An export is
a capacity's use, as from the Capacity Metrics app. Nothing goes to Fabric unless you say
--target fabric, or use proxy or cleanup.

Exit codes: 0 done; 1 an expectation was missed; 2 bad usage or input; 3 could not run;
130 interrupted.`,
		Example: `  tensile run burst                  # a first run, against the built-in simulator
  tensile plans burst > my.yaml      # a plan to start from
  tensile predict my.yaml`,
		Version:       describeVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	cobra.AddTemplateFunc("plainSwitches", plainSwitches)
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages", ".FlagUsages | plainSwitches"))
	root.AddCommand(runCommand(), predictCommand(), tuneCommand(), sizeCommand(), explainCommand(), importCommand(),
		probeCommand(), serveCommand(), proxyCommand(), cleanupCommand(), reportCommand(),
		limitsCommand(), plansCommand())
	return root
}

// plainSwitches blanks the values that pflag lists after each flag that needs none.
func plainSwitches(usages string) string {
	const values = "[=true|false]"
	return strings.ReplaceAll(usages, values, strings.Repeat(" ", len(values)))
}

func describeVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// takes checks the number of arguments, and says what they are when some are missing.
func takes(least, most int, what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return errors.New("name " + what)
		case len(args) > most:
			return fmt.Errorf("argument %d is one too many", most+1) // it may be the rest of a secret
		}
		return nil
	}
}
