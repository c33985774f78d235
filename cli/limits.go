package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"tensile/report"
	"tensile/study"
)

func limitsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "limits [WORD]",
		Short: "List Fabric's limits as tensile knows them, or the operations that match a word",
		Example: `  tensile limits
  tensile limits folders`,
		Args: takes(0, 1, ""),
		RunE: func(_ *cobra.Command, args []string) error {
			listing, err := study.Limits(strings.Join(args, ""))
			if err != nil {
				return err
			}
			return showEither(asJSON, listing, report.Limits(listing, len(args) > 0))
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the list as JSON")
	return cmd
}
