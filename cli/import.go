package cli

import (
	"math"

	"github.com/spf13/cobra"

	"tensile/study"
)

func importCommand() *cobra.Command {
	setup := study.Setup{Seed: 1}
	cmd := &cobra.Command{
		Use:   "import RECORDING...",
		Short: "Print the plan that a recording amounts to",
		Example: `  tensile import terraform.log > plan.yaml
  tensile predict plan.yaml --scale 10`,
		Args: takes(1, math.MaxInt, recordingArgument),
		RunE: func(cmd *cobra.Command, args []string) error {
			collectOften()
			imported, err := study.Import(cmd.Context(), args, setup)
			if err != nil {
				return err
			}
			return show(string(imported.Text()))
		},
	}
	cmd.Flags().AddFlagSet(conventionFlags(&setup.Conventions))
	return cmd
}
