package cli

import (
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"tensile/report"
	"tensile/study"
	"tensile/study/run"
)

func runCommand() *cobra.Command {
	s := &shared{png: true}
	var options run.Options
	options.Serially = onOneCore
	cmd := &cobra.Command{
		Use:   "run PLAN",
		Short: "Send a plan's requests to the simulator or to Fabric, and report what happens",
		Example: `  tensile run burst
  tensile run nightly --set workspaces=5000 --junit results.xml
  tensile run my.yaml --baseline last-release
  tensile run my.yaml --target fabric --auth azure-cli`,
		Args: takes(1, 1, planArgument),
	}
	cmd.ValidArgsFunction = completePlans
	cmd.Flags().AddFlagSet(planFlags(&s.Setup))
	cmd.Flags().AddFlagSet(targetFlags(&options.Options, "twice the prediction", "twice the prediction"))
	goLive(cmd, &options.Options, true)
	cmd.Flags().StringVar(&options.Baseline, "baseline", "",
		"exit 1 if this run is worse than the one in this `folder`")
	status := newStatusLine(os.Stderr)
	options.Show = func(now run.Status) { status.show(now.String()) }
	options.Tell = status.clearing(options.Tell)
	isDry := cmd.Flags().Bool("dry-run", false, "list each request once, with its count and body, and send none")
	return s.reporting(cmd, func(cmd *cobra.Command, args []string) (study.Result, error) {
		if !*isDry {
			defer status.clear()
			return run.Run(cmd.Context(), args[0], s.Setup, options)
		}
		list, err := run.DryRun(cmd.Context(), args[0], s.Setup)
		if err != nil {
			return study.Result{}, err
		}
		return study.Result{}, showEither(s.json, list, report.Requests(list).Text(terminal()))
	})
}

// onOneCore is for work whose goroutines only take turns. With a second core, each turn would wake a thread.
func onOneCore(work func()) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	work()
}
