package cli

import (
	"math"

	"github.com/spf13/cobra"

	"tensile/study"
	"tensile/study/reopen"
)

func reportCommand() *cobra.Command {
	s := new(shared)
	return s.reporting(&cobra.Command{
		Use:   "report RUN...",
		Short: "Show a saved run's report again, or compare runs",
		Long:  "Show a saved run's report again, or several side by side. Of two, say what got worse in the second.",
		Example: `  tensile predict deployment --out before
  tensile predict deployment --out after --set moves=0
  tensile report before after`,
		Args: takes(1, math.MaxInt, "a run folder"),
	}, func(cmd *cobra.Command, args []string) (study.Result, error) {
		return reopen.Reopen(cmd.Context(), args, s.Setup)
	})
}
