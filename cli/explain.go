package cli

import (
	"math"
	"runtime/debug"

	"github.com/spf13/cobra"

	"tensile/study"
	"tensile/study/explain"
)

func explainCommand() *cobra.Command {
	s := new(shared)
	var write string
	cmd := &cobra.Command{
		Use:   "explain RECORDING...",
		Short: "Say why a real run was throttled, and what the real limit is",
		Example: `  tensile explain fabric_cicd.error.log
  tensile explain calls.csv --write limits.yaml`,
		Args: takes(1, math.MaxInt, recordingArgument),
	}
	cmd.Flags().AddFlagSet(serviceFlags(&s.Setup))
	cmd.Flags().AddFlagSet(conventionFlags(&s.Conventions))
	s.writeLimitsFlag(cmd, &write)
	return s.reporting(cmd, func(cmd *cobra.Command, args []string) (study.Result, error) {
		collectOften()
		return explain.Explain(cmd.Context(), args, s.Setup, write)
	})
}

const recordingArgument = "a recording: a log, a HAR file or a run folder"

func (s *shared) writeLimitsFlag(cmd *cobra.Command, file *string) {
	s.writeFlag(cmd, file, study.LimitsFile, "save the limits that are found to `FILE`, for --service")
}

// collectOften is for commands that read recordings. What is kept of one holds no pointers, so
// collecting garbage more often costs little, and halves the peak of memory.
func collectOften() { debug.SetGCPercent(25) }
