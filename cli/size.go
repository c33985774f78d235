package cli

import (
	"errors"
	"math"
	"time"

	"github.com/spf13/cobra"

	"tensile/internal/input"
	"tensile/model"
	"tensile/study"
	"tensile/study/size"
)

func sizeCommand() *cobra.Command {
	s := new(shared)
	var options size.Options
	cmd := &cobra.Command{
		Use:   "size PLAN-or-EXPORT...",
		Short: "Find the smallest SKU that does not throttle, and the cheapest way to run a load",
		Long: `Find the smallest SKU that is never throttled under a load, what it costs, and any cheaper way to run
the load, such as resizing on a schedule.

The load is a plan whose steps have cu_seconds, an export of a capacity's use, or both. An export of single
operations gives the best answer: operation events, or the Capacity Metrics app's timepoint detail.`,
		Example: `  tensile size nightly
  tensile size operations.csv --every 1d --price 0.22
  tensile size operation-events.jsonl new-work.yaml --at 02:00`,
		Args: takes(1, math.MaxInt, "a plan, or an export of capacity use"),
	}
	cmd.ValidArgsFunction = completePlans
	cmd.Flags().AddFlagSet(planFlags(&s.Setup))
	flags := cmd.Flags()
	options.Headroom = 0.2
	flags.Func("headroom", "leave room for this `percentage` more load (default 20%)",
		func(text string) error { return parseHeadroom(text, &options.Headroom) })
	flags.Func("growth", "name the month in which the SKU is outgrown, if the load grows by this `percentage` a month",
		func(text string) error { return parseHeadroom(text, &options.Growth) })
	flags.Var(positive(&options.Every), "every", "the load recurs after this `time`, as in 1d (default: its length, "+
		"in whole days or weeks)")
	flags.BoolVar(&options.Once, "once", false, "the load comes only once, to an idle capacity")
	flags.Func("at", "plans start at this `HH:MM` on the exports' clock (default: at their busiest moment)",
		func(text string) error {
			t, err := time.Parse("15:04", text)
			options.At = new(time.Duration(t.Hour())*time.Hour + time.Duration(t.Minute())*time.Minute)
			if err != nil {
				return errors.New("write a time of day, such as 02:30")
			}
			return nil
		})
	flags.AddFlagSet(priceFlag(&options.Price))
	flags.Var(typed(&options.Delays, ""), "delayed-at-most",
		"allow this much `delay`: a time, or a count or percentage of interactive operations")
	flags.Var(typed(&options.Viewers, ""), "viewers", "add the licences that `N` report viewers need below F64")
	flags.BoolVar(&options.AlwaysOn, "always-on", false, "rule out schedules that pause")
	flags.Var(typed(&options.Margin, "15m"), "margin",
		"a schedule must hold if the load comes this `time` early or late")
	flags.AddFlagSet(exportFlags(&options.Exports))

	return s.reporting(cmd, func(cmd *cobra.Command, args []string) (study.Result, error) {
		return size.Size(cmd.Context(), args, s.Setup, options)
	})
}

// parseHeadroom reads 20% or 20. A bare 0.2 could mean either, and is refused.
func parseHeadroom(text string, headroom *model.Share) error {
	const most = 1000
	if n, err := input.Number(text); err == nil && n > 1 {
		text += "%"
	}
	if err := headroom.UnmarshalText([]byte(text)); err != nil || *headroom <= most {
		return err
	}
	return errors.New("write at most 100,000%")
}
