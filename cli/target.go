package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"tensile/attack/live"
	"tensile/internal/input"
	"tensile/internal/words"
	"tensile/plans"
	"tensile/report"
	"tensile/study"
	"tensile/study/target"
)

// targetFlags gives cmd the flags that say where traffic goes, and what it may do there.
func targetFlags(cmd *cobra.Command, o *target.Options, boundsDefault string) {
	flags := cmd.Flags()
	flags.StringVar(&o.Target, "target", target.Simulator, "`where` to send the traffic: simulator, fabric or a URL")
	flags.StringVar(&o.Actual, "actual", "", "give the service block of `FILE` to the embedded simulator, and not to the model")
	flags.BoolVar(&o.RealTime, "realtime", false, "run the embedded simulator on the wall clock, with calls side by side")
	authFlag(cmd, &o.Auth, "`how` identities sign in that the plan does not describe")
	flags.Var(positive(&o.MaxCalls), "max-calls", "stop a live run at `N` calls (default: "+boundsDefault+")")
	flags.Var(positive(&o.MaxDuration), "max-duration", "stop a live run after this `time` (default: "+boundsDefault+")")
	flags.Var(positive(&o.MaxCUSeconds), "max-cu-seconds", "stop a live run before its steps' costs pass `N` CU-seconds")
	liveFlags(cmd, o, true)
}

func authFlag(cmd *cobra.Command, auth *plans.Auth, usage string) {
	cmd.Flags().Var(typed(auth, ""), "auth", usage+": "+words.List(auth.Choices(), "or"))
}

// liveFlags gives cmd the flags of anything that reaches a live target. If mustConfirm is set, it
// needs --yes where there is no terminal to ask at.
func liveFlags(cmd *cobra.Command, o *target.Options, mustConfirm bool) {
	flags := cmd.Flags()
	yes := flags.BoolP("yes", "y", false, "send live traffic without asking")
	flags.StringVar(&o.CAFile, "ca-file", "", "trust the authorities in this PEM `FILE` too")
	flags.Func("allow", "let a live run do more than read: any of these `permissions`: "+words.List(live.Permission("").Choices(), "and"), func(text string) error {
		for name := range strings.SplitSeq(text, ",") {
			var p live.Permission
			if err := typed(&p, "").Set(strings.TrimSpace(name)); err != nil {
				return err
			}
			o.Allow = append(o.Allow, p)
		}
		return nil
	})
	cmd.PreRun = func(cmd *cobra.Command, _ []string) { o.Patience = patienceOf(cmd.Context()) }
	o.Tell = func(line string) { fmt.Fprintln(os.Stderr, words.Plain(line)) }
	o.Report = func(result study.Result) error { return report.New(result.Summary).Save(result.Folder, false) }
	o.Confirm = func() error {
		switch {
		case *yes:
			return nil
		case isTerminal(os.Stdin) && isTerminal(os.Stderr):
			return ask(cmd.Context())
		case mustConfirm:
			return input.Errorf("nothing was sent, since there is no terminal to ask at; pass --yes to go ahead")
		}
		return nil
	}
}

func ask(ctx context.Context) error {
	fmt.Fprint(os.Stderr, "Go ahead? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is no
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case answer := <-answers:
		if answer != "y" && answer != "yes" {
			return input.Errorf("nothing was sent")
		}
		return nil
	}
}
