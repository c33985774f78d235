package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"tensile/internal/input"
	"tensile/internal/words"
	"tensile/report"
	"tensile/study"
	"tensile/study/target"
)

// goLive lets cmd reach a live target, and talk to the user about it. If mustConfirm is set, it needs
// --yes where there is no terminal to ask at.
func goLive(cmd *cobra.Command, o *target.Options, mustConfirm bool) {
	yes := new(bool)
	cmd.Flags().AddFlagSet(liveFlags(o, yes))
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
