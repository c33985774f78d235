package cli

import (
	"github.com/spf13/cobra"

	"tensile/internal/words"
	"tensile/study"
	"tensile/study/explain"
)

func probeCommand() *cobra.Command {
	s := new(shared)
	var options explain.ProbeOptions
	cmd := &cobra.Command{
		Use:   "probe OPERATION",
		Short: "Measure an operation's limit with the fewest requests",
		Long: `Measure an operation's limit: call it until it is refused, wait, and do so once more.

It probes the built-in simulator unless you say --target fabric. tensile limits WORD finds an
operation's name.`,
		Example: `  tensile probe list-workspaces
  tensile probe list-folders --with workspaceId=ID --target fabric --auth azure-cli --write limits.yaml`,
		Args: takes(1, 1, "an operation, such as list-folders"),
	}
	cmd.Flags().AddFlagSet(serviceFlags(&s.Setup))
	cmd.Flags().AddFlagSet(targetFlags(&options.Options,
		words.Number(explain.ProbeCalls), words.Duration(explain.ProbeDuration)))
	goLive(cmd, &options.Options, true)
	cmd.Flags().StringArrayVar(&options.With, "with", nil, "give a path or query parameter, as `name=value`")
	cmd.Flags().StringVar(&options.Body, "body", "", "send the JSON in `FILE` with each call")
	s.writeLimitsFlag(cmd, &options.Write)
	return s.reporting(cmd, func(cmd *cobra.Command, args []string) (study.Result, error) {
		return explain.Probe(cmd.Context(), args[0], s.Setup, options)
	})
}
