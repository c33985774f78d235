package cli

import (
	"cmp"
	"os/exec"
	"syscall"

	"github.com/spf13/cobra"

	"tensile/attack/live"
	"tensile/attack/pacing"
	"tensile/internal/input"
	"tensile/report"
	"tensile/study"
	"tensile/study/listen"
	"tensile/study/proxy"
)

func proxyCommand() *cobra.Command {
	s := new(shared)
	var options proxy.Options
	cmd := &cobra.Command{
		Use:   "proxy [-- COMMAND...]",
		Short: "Pace your own client's calls to Fabric so that they get through, and record them",
		Long: `Run your own client with its calls to Fabric paced, and record them.

The proxy holds each request until its limit has room, and sends a refused one again, so the client
needs no change of code. The exit code is the command's.`,
		Example: `  tensile proxy -- python deploy.py
  tensile proxy --quota 80% --service limits.yaml -- terraform apply
  tensile proxy --listen 127.0.0.1:8080     # for several clients, until Ctrl-C`,
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.AddFlagSet(serviceFlag(&s.Setup))
	flags.AddFlagSet(listenFlag(&options.Listen))
	flags.AddFlagSet(caFileFlag(&options.CAFile))
	flags.Var(typed(&options.Quota, "100%"), "quota", "use this `share` of each limit, and leave the rest to others")
	flags.Var(typed(&options.Copies, "1"), "share",
		"use an equal part of each limit, as one of `N` proxies for the same identity")
	flags.BoolVar(&options.NoPace, "no-pace", false, "only record: hold nothing, and send nothing again")
	flags.Var(typed(&options.MaxHold, input.FormatDuration(pacing.DefaultMaxHold)), "max-hold",
		"answer 429 to a request that would be held longer than this `time`")
	flags.StringVar(&options.Target, "target", live.Fabric, "`where` to forward to: fabric, or the URL of a stand-in")

	var clientErr error
	s.reporting(cmd, func(cmd *cobra.Command, command []string) (study.Result, error) {
		until := s.untilClientEnds(cmd, command, report.ProxyInvitation)
		options.Until = func(at listen.Address) error {
			clientErr = until(at)
			return clientErr
		}
		return proxy.Proxy(s.Setup, options)
	})
	runAndReport := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, command []string) error {
		err := runAndReport(cmd, command)
		return cmp.Or(err, clientErr)
	}
	return cmd
}

// exitCodeOf returns the code that a shell would give for a command that has failed.
func exitCodeOf(failed *exec.ExitError) int {
	const killed = 128
	if status, ok := failed.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return killed + int(status.Signal())
	}
	return failed.ExitCode()
}
