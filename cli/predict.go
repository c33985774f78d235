package cli

import (
	"github.com/spf13/cobra"

	"tensile/study"
	"tensile/study/run"
)

func predictCommand() *cobra.Command {
	s := new(shared)
	var options run.PredictOptions
	cmd := &cobra.Command{
		Use:   "predict PLAN",
		Short: "Predict when a plan finishes and what throttles it, without sending anything",
		Example: `  tensile predict deployment --set moves=0
  tensile predict nightly --runs 100
  tensile predict shared-quota --sweep workspaces=1000,2000,5000,6000
  tensile predict report --find users`,
		Args: takes(1, 1, planArgument),
	}
	cmd.ValidArgsFunction = completePlans
	cmd.Flags().AddFlagSet(planFlags(&s.Setup))
	cmd.Flags().IntVar(&options.Runs, "runs", 1,
		"predict `N` times, with other random draws and timing, and give the range")
	cmd.Flags().StringVar(&options.Sweep, "sweep", "",
		"predict once for each value of a plan variable, as `name=a,b,c`")
	cmd.Flags().StringVar(&options.Find, "find", "",
		"find the largest value of the variable of this `name` that still meets the plan's expectations")
	return s.reporting(cmd, func(cmd *cobra.Command, args []string) (study.Result, error) {
		return run.Predict(cmd.Context(), args[0], s.Setup, options)
	})
}
