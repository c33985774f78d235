package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"tensile/report"
	"tensile/study/target"
)

func cleanupCommand() *cobra.Command {
	var options target.CleanupOptions
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "cleanup RUN",
		Short:   "Delete what a run against real Fabric has left behind",
		Example: `  tensile cleanup tensile-runs/20270104-090000-run-publish`,
		Args:    takes(1, 1, "a run folder"),
		RunE: func(cmd *cobra.Command, args []string) error {
			cleanup, err := target.Clean(cmd.Context(), args[0], options)
			if cleanup == nil {
				return err
			}
			return cmp.Or(showEither(asJSON, cleanup, (&report.Page{Findings: cleanup.Findings}).Text(terminal())), err)
		},
	}
	goLive(cmd, &options.Options, false)
	cmd.Flags().AddFlagSet(authFlag(&options.Auth, "`how` to sign in, in place of the run's own way"))
	cmd.Flags().BoolVar(&options.Forget, "forget", false, "stop keeping track of whatever cannot be deleted")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}
