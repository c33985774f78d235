package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/spf13/cobra"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/internal/words"
	"tensile/report"
	"tensile/study"
	"tensile/study/serve"
)

func serveCommand() *cobra.Command {
	s := new(shared)
	var options serve.Options
	cmd := &cobra.Command{
		Use:   "serve [-- COMMAND...]",
		Short: "Run a Fabric simulator for your own client, and judge how that behaves",
		Example: `  tensile serve --listen 127.0.0.1:8080
  tensile serve --tls --speed 20 --service limits.yaml
  tensile serve --strict -- python deploy.py`,
	}
	cmd.Flags().AddFlagSet(serviceFlags(&s.Setup))
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&options.Listen, "listen", "127.0.0.1:0", "the `address` to listen at; port 0 takes a free one")
	flags.BoolVar(&options.TLS, "tls", false,
		"speak HTTPS too, with an authority made for this run, and answer as a proxy for the hosts")
	flags.StringSliceVar(&options.Hosts, "host", []string{fabric.Host, fabric.PowerBIHost},
		"the `names` to stand in for")
	flags.Var(typed(&options.Speed, "1"), "speed", "make every window and duration `N` times shorter")
	flags.Var(typed(&options.Tenant.Workspaces, "10"), "workspaces", "seed the tenant with `N` workspaces")
	flags.Var(typed(&options.Tenant.Items, "10"), "items", "seed each of those with `N` items")
	flags.Var(typed(&options.Tenant.Folders, "0"), "folders", "seed each of those with `N` folders")
	flags.StringSliceVar(&options.Tenant.Empty, "workspace", nil, "add an empty workspace with this `id`")
	flags.BoolVar(&options.Strict, "strict", false, "exit 1 if the client behaves badly")
	return s.reporting(cmd, func(cmd *cobra.Command, command []string) (study.Result, error) {
		// With --json, stdout holds the summary alone.
		out := os.Stdout
		if s.json {
			out = os.Stderr
		}
		options.IsCommand = len(command) > 0
		options.Until = func(at serve.Address) error {
			if len(command) > 0 {
				return runClient(cmd.Context(), command, at, out)
			}
			cmd.Annotations = map[string]string{endsOnInterrupt: "true"}
			fmt.Fprint(out, report.Invitation(at, options.Hosts[0]))
			return countUntil(cmd.Context(), at)
		}
		if len(options.Hosts) == 0 {
			return study.Result{}, input.Errorf("--host is empty; name one, such as %s", fabric.Host)
		}
		return serve.Serve(s.Setup, options)
	})
}

func runClient(ctx context.Context, command []string, at serve.Address, out *os.File) error {
	const grace = 10 * time.Second
	client := exec.CommandContext(ctx, command[0], command[1:]...)
	client.Stdin = os.Stdin
	client.Stdout = out
	client.Stderr = os.Stderr
	client.Env = append(os.Environ(), at.Environment()...)
	client.Cancel = func() error { return client.Process.Signal(os.Interrupt) }
	client.WaitDelay = grace
	if err := client.Start(); err != nil {
		return input.Errorf("cannot start the command: %v", err)
	}
	if err := client.Wait(); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// countUntil shows a running count on a terminal, until the user interrupts.
func countUntil(ctx context.Context, at serve.Address) error {
	for ticks := time.Tick(250 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			if isTerminal(os.Stderr) {
				fmt.Fprint(os.Stderr, "\n\n")
			}
			return nil
		case <-ticks:
			if calls, refused := at.Counts(); isTerminal(os.Stderr) {
				fmt.Fprintf(os.Stderr, "\r%s, %s refused ", words.Count(calls, "request"), words.Number(refused))
			}
		}
	}
}
