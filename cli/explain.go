package cli

import (
	"math"
	"runtime/debug"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tensile/internal/input"
	"tensile/study"
	"tensile/study/explain"
	"tensile/study/incident"
)

func explainCommand() *cobra.Command {
	s := new(shared)
	var write string
	var options incident.Options
	cmd := &cobra.Command{
		Use:   "explain RECORDING-or-EXPORT...",
		Short: "Say why a real run or a capacity was throttled, and what the real limit is",
		Long: `Say why a real run or a capacity was throttled. Nothing is sent.

Of a recording (a client's log, a HAR file, a table of requests or a run folder), it says what was
refused, by which limit, when, and what to do. Of an export of a capacity's use, it says when the
capacity was overloaded, and by what.`,
		Example: `  tensile explain fabric_cicd.error.log
  tensile explain calls.csv --write limits.yaml
  tensile explain operation-events.jsonl --at 09:10`,
		Args: takes(1, math.MaxInt, recordingArgument+"; or an export of capacity use"),
	}
	ofExports := incidentFlags(&options)
	cmd.Flags().AddFlagSet(ofExports)
	cmd.Flags().AddFlagSet(serviceFlags(&s.Setup))
	cmd.Flags().AddFlagSet(conventionFlags(&s.Conventions))
	s.writeLimitsFlag(cmd, &write)
	return s.reporting(cmd, func(cmd *cobra.Command, args []string) (study.Result, error) {
		// A pipe cannot be looked into first, so a flag tells that it holds an export.
		isAskedOfExports := false
		ofExports.VisitAll(func(f *pflag.Flag) { isAskedOfExports = isAskedOfExports || f.Changed })
		if !isAskedOfExports && !incident.AreExports(args) {
			collectOften()
			return explain.Explain(cmd.Context(), args, s.Setup, write)
		}
		if write != "" || s.Service != "" {
			return study.Result{}, input.Errorf("--write and --service are for a recording of calls, " +
				"and --sku and --at for an export of capacity use")
		}
		return incident.Explain(cmd.Context(), args, s.Setup, options)
	})
}

// incidentFlags are those of explain that only an export has.
func incidentFlags(o *incident.Options) *pflag.FlagSet {
	flags := exportFlags(&o.Exports)
	flags.Var(typed(&o.SKU, ""), "sku",
		"the `SKU` that the export's capacity had, or another to try (default: what the export says)")
	flags.Func("at", "explain an export's incident at or nearest this `time`, as in 09:10 or 2026-03-24T09:10",
		func(text string) (err error) {
			o.At, err = incident.ParseMoment(text)
			return err
		})
	flags.AddFlagSet(priceFlag(&o.Price))
	return flags
}

const recordingArgument = "a recording: a log, a HAR file or a run folder"

func (s *shared) writeLimitsFlag(cmd *cobra.Command, file *string) {
	s.writeFlag(cmd, file, study.LimitsFile, "save the limits that are found to `FILE`, for --service")
}

// collectOften is for commands that read recordings. What is kept of one holds no pointers, so
// collecting garbage more often costs little, and halves the peak of memory.
func collectOften() { debug.SetGCPercent(25) }
