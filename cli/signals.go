package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// watchSignals returns a context that ends with the first Ctrl-C, SIGTERM or SIGHUP. A command then
// reports and cleans up. Only a further Ctrl-C ends its patience for that, since terminals and
// pipelines send several signals where nobody has asked for things to be left behind.
func watchSignals() context.Context {
	const lastWords = 5 * time.Second
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	// A closed pipe must not kill a run before it has saved its report and cleaned up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	patience, giveUp := context.WithCancelCause(context.Background())
	ctx, stop := context.WithCancel(context.WithValue(patience, patienceKey{}, patience))
	go func() {
		<-signals
		stop()
		for s := range signals {
			if s == os.Interrupt {
				break
			}
		}
		giveUp(errors.New("it was interrupted"))
		select {
		case <-signals:
		case <-time.After(lastWords):
		}
		os.Exit(exitInterrupted)
	}()
	return ctx
}

type patienceKey struct{}

func patienceOf(ctx context.Context) context.Context {
	return ctx.Value(patienceKey{}).(context.Context)
}
