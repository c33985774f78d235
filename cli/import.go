package cli

import (
	"math"

	"github.com/spf13/cobra"

	"tensile/study"
	"tensile/study/measure"
	"tensile/trace/usage"
)

func importCommand() *cobra.Command {
	setup := study.Setup{Seed: 1}
	var exports usage.Options
	cmd := &cobra.Command{
		Use:   "import RECORDING...",
		Short: "Turn a recording of real calls into a plan",
		Long: `Print a plan that makes the same calls as a recording, for predict, tune or run.

Given a folder that tensile run wrote, print that run's own plan with the latencies and durations that were
measured. Add an export of the capacity's operations to measure what each step costs in compute too.`,
		Example: `  tensile import terraform.log > plan.yaml
  tensile predict plan.yaml --scale 10
  tensile import RUN operation-events.jsonl > measured.yaml`,
		Args: takes(1, math.MaxInt, recordingArgument),
		RunE: func(cmd *cobra.Command, args []string) error {
			collectOften()
			if run := measure.Find(args); run != nil {
				exports.Conventions = setup.Conventions
				text, err := run.Import(cmd.Context(), exports)
				if err != nil {
					return err
				}
				return show(string(text))
			}
			imported, err := study.Import(cmd.Context(), args, setup)
			if err != nil {
				return err
			}
			return show(string(imported.Text()))
		},
	}
	cmd.Flags().AddFlagSet(conventionFlags(&setup.Conventions))
	cmd.Flags().AddFlagSet(exportFlags(&exports))
	return cmd
}
