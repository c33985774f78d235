package cli

import (
	"github.com/spf13/cobra"

	"tensile/internal/input"
	"tensile/internal/words"
	"tensile/plans"
	"tensile/report"
)

func plansCommand() *cobra.Command {
	var schema, clients bool
	cmd := &cobra.Command{
		Use:   "plans [NAME]",
		Short: "List the example plans, or print one",
		Example: `  tensile plans
  tensile plans nightly > my.yaml
  tensile plans --schema > plan.schema.json`,
		Args:              takes(0, 1, ""),
		ValidArgsFunction: cobra.FixedCompletions(plans.ExampleNames(), cobra.ShellCompDirectiveNoFileComp),
		RunE: func(_ *cobra.Command, args []string) error {
			switch {
			case schema:
				return showJSON(plans.Schema())
			case clients:
				return show(report.Clients(plans.Presets()).Text() +
					"\nIn a plan, `client: NAME` makes a flow retry and poll as that client does.\n")
			case len(args) == 0:
				return show(report.Examples(plans.Examples()).Text() +
					"\n`tensile run NAME` runs one against the simulator, " +
					"and `tensile plans NAME > my.yaml` saves it.\n")
			}
			example, ok := plans.Example(args[0])
			if !ok {
				return input.Errorf("there is no example %s; %s",
					words.Quote(args[0]), words.Suggest(args[0], plans.ExampleNames()))
			}
			return show(string(example.Text))
		},
	}
	cmd.Flags().BoolVar(&schema, "schema", false, "print the JSON Schema of a plan, for editors")
	cmd.Flags().BoolVar(&clients, "clients", false, "list the clients whose retrying and polling a plan can imitate")
	return cmd
}
