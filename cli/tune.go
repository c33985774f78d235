package cli

import (
	"github.com/spf13/cobra"

	"tensile/study"
	"tensile/study/tune"
)

func tuneCommand() *cobra.Command {
	s := new(shared)
	var options tune.Options
	cmd := &cobra.Command{
		Use:   "tune PLAN-or-RECORDING",
		Short: "Find the fastest workers and pacing that Fabric does not throttle",
		Example: `  tensile tune workers
  tensile tune ci-pipelines --vary workers,stagger
  tensile tune polling --verify --write tuned.yaml`,
		Args: takes(1, 1, planArgument),
	}
	cmd.ValidArgsFunction = completePlans
	cmd.Flags().AddFlagSet(planFlags(&s.Setup))
	flags := cmd.Flags()
	flags.StringSliceVar(&options.Vary, "vary", nil,
		"change only these `settings`: workers, quota, pace, burst, poll, batch, page_size, attempts, stagger, results")
	flags.IntVar(&options.MaxWorkers, "max-workers", 0, "give no flow more than `N` workers")
	s.writeFlag(cmd, &options.Write, study.TunedPlan, "save the tuned plan to `FILE`, with its comments")
	flags.BoolVar(&options.Verify, "verify", false, "run the tuned plan against the simulator")
	return s.reporting(cmd, func(cmd *cobra.Command, args []string) (study.Result, error) {
		return tune.Tune(cmd.Context(), args[0], s.Setup, options)
	})
}
