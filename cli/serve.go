package cli

import (
	"github.com/spf13/cobra"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/report"
	"tensile/study"
	"tensile/study/listen"
	"tensile/study/serve"
)

func serveCommand() *cobra.Command {
	s := new(shared)
	var options serve.Options
	cmd := &cobra.Command{
		Use:   "serve [-- COMMAND...]",
		Short: "Run a Fabric simulator for your own client, and judge how it copes with throttling",
		Long: `Run a simulator of Fabric's REST API, with its limits, and judge how your client copes.

A command after -- is run with HTTPS_PROXY and TENSILE_URL pointing at the simulator. With none,
the simulator runs until Ctrl-C.`,
		Example: `  tensile serve --listen 127.0.0.1:8080
  tensile serve --tls --speed 20 --service limits.yaml
  tensile serve --strict -- python deploy.py`,
	}
	cmd.Flags().AddFlagSet(serviceFlags(&s.Setup))
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.AddFlagSet(listenFlag(&options.Listen))
	flags.BoolVar(&options.TLS, "tls", false,
		"also serve HTTPS, with a certificate made for this run, and act as a proxy for the hosts")
	flags.StringSliceVar(&options.Hosts, "host", []string{fabric.Host, fabric.PowerBIHost},
		"the host `names` to stand in for")
	flags.Var(typed(&options.Speed, "1"), "speed",
		"run the simulator's clock `N` times as fast, which shortens every wait")
	flags.Var(typed(&options.Tenant.Workspaces, "10"), "workspaces", "start with `N` workspaces")
	flags.Var(typed(&options.Tenant.Items, "10"), "items", "start with `N` items in each workspace")
	flags.Var(typed(&options.Tenant.Folders, "0"), "folders", "start with `N` folders in each workspace")
	flags.StringSliceVar(&options.Tenant.Empty, "workspace", nil, "add an empty workspace with this `id`")
	flags.BoolVar(&options.Strict, "strict", false,
		"exit 1 if the client copes badly with throttling, or --speed hides whether it would")
	return s.reporting(cmd, func(cmd *cobra.Command, command []string) (study.Result, error) {
		options.IsCommand = len(command) > 0
		options.Until = s.untilClientEnds(cmd, command, func(at listen.Address) string {
			return report.Invitation(at, options.Hosts[0])
		})
		if len(options.Hosts) == 0 {
			return study.Result{}, input.Errorf("--host is empty; name one, such as %s", fabric.Host)
		}
		return serve.Serve(s.Setup, options)
	})
}
