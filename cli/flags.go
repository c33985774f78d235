package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"tensile/attack/live"
	"tensile/internal/table"
	"tensile/internal/words"
	"tensile/model/pricing"
	"tensile/plans"
	"tensile/study"
	"tensile/study/target"
	"tensile/trace"
	"tensile/trace/usage"
)

// The flags that several commands have are defined here, once.

func newFlagSet() *pflag.FlagSet { return pflag.NewFlagSet("", pflag.ContinueOnError) }

// reportFlags say where a command's answer goes.
func (s *shared) reportFlags() *pflag.FlagSet {
	flags := newFlagSet()
	flags.StringVar(&s.Out, "out", "",
		"write the run folder to `DIR` (default: a new one under "+trace.DefaultParent+")")
	flags.BoolVar(&s.json, "json", false, "print summary.json, and nothing else, on stdout")
	flags.BoolVarP(&s.verbose, "verbose", "v", false, "print every sentence of the report, and not only the answer")
	flags.BoolVar(&s.png, "png", s.png, "write each chart as PNG as well as SVG")
	flags.StringVar(&s.junit, "junit", "", "write a JUnit report to `FILE`, with one case for each expectation")
	flags.BoolVar(&s.force, "force", false, "let an output replace a file that tensile did not write for that purpose")
	return flags
}

// serviceFlags say what is assumed of Fabric.
func serviceFlags(s *study.Setup) *pflag.FlagSet {
	flags := serviceFlag(s)
	flags.Uint64Var(&s.Seed, "seed", 1, "the seed of the random draws; the same `number` gives the same result")
	return flags
}

func serviceFlag(s *study.Setup) *pflag.FlagSet {
	flags := newFlagSet()
	flags.StringVar(&s.Service, "service", "",
		"take limits and other assumptions about Fabric from the service: key of `FILE`")
	return flags
}

func caFileFlag(file *string) *pflag.FlagSet {
	flags := newFlagSet()
	flags.StringVar(file, "ca-file", "", "also trust the certificate authorities in this PEM `FILE`")
	return flags
}

// planFlags are those of a command that reads a plan, or a recording in place of one.
func planFlags(s *study.Setup) *pflag.FlagSet {
	flags := serviceFlags(s)
	flags.StringArrayVar(&s.Set, "set", nil, "set a plan variable, as `name=value`")
	flags.Var(positive(&s.Scale), "scale", "multiply the work by `N`")
	flags.AddFlagSet(conventionFlags(&s.Conventions))
	return flags
}

// exportFlags say what an export of capacity use does not.
func exportFlags(o *usage.Options) *pflag.FlagSet {
	flags := newFlagSet()
	flags.StringVar(&o.Capacity, "capacity", "", "take the capacity of this `name` or id, or all of them together")
	flags.Var(typed(&o.Kind, ""), "kind", "the `kind` of operations that show none: interactive or background")
	return flags
}

func priceFlag(price *float64) *pflag.FlagSet {
	flags := newFlagSet()
	flags.Var(typed(price, fmt.Sprint(pricing.ListPrice)), "price",
		"the pay-as-you-go price of a CU-hour in your region, in `dollars`")
	return flags
}

// conventionFlags settle what a table leaves open.
func conventionFlags(c *table.Conventions) *pflag.FlagSet {
	setZone := func(text string) (err error) {
		c.Zone, err = parseZone(text)
		return err
	}
	flags := newFlagSet()
	flags.Var(typed(&c.Dates, ""), "dates",
		"the `order` of a date such as 3/2/2026, where no other date tells: dmy, mdy or ymd")
	flags.Var(typed(&c.Decimal, ""), "decimal",
		"the decimal `mark` of a figure such as 1,200, where no other figure tells: point or comma")
	flags.Func("zone", "the `zone` of times that state none, as in Europe/Berlin", setZone)
	flags.Func("utc-offset", "the fixed offset from UTC, in `hours`, of times that state no zone", setZone)
	flags.Var(typed(&c.Overlap, ""), "overlap",
		"how to `count` rows that two files have alike, where the files do not tell: once or add")
	flags.BoolVar(&c.SkipUnread, "skip-unread", false, "leave out the lines of a recording that cannot be read")
	return flags
}

// targetFlags say where traffic goes, and how much of it may.
func targetFlags(o *target.Options, callsDefault, durationDefault string) *pflag.FlagSet {
	flags := authFlag(&o.Auth, "`how` to sign in, where the plan does not say")
	flags.StringVar(&o.Target, "target", target.Simulator, "`where` to send the traffic: simulator, fabric or a URL")
	flags.StringVar(&o.Actual, "actual", "",
		"like --service, but only the built-in simulator gets `FILE`, and the prediction does not")
	flags.BoolVar(&o.RealTime, "realtime", false,
		"run the built-in simulator in real time, and skip no waits")
	flags.Var(positive(&o.MaxCalls), "max-calls", "stop a live run at `N` requests (default: "+callsDefault+")")
	flags.Var(positive(&o.MaxDuration), "max-duration",
		"stop a live run after this `time` (default: "+durationDefault+")")
	flags.Var(positive(&o.MaxCUSeconds), "max-cu-seconds",
		"stop a live run before it uses `N` CU-seconds of compute, by the plan's figures")
	return flags
}

func authFlag(auth *plans.Auth, usage string) *pflag.FlagSet {
	flags := newFlagSet()
	flags.Var(typed(auth, ""), "auth", usage+": "+words.List(auth.Choices(), "or"))
	return flags
}

// liveFlags are those of anything that reaches a live target.
func liveFlags(o *target.Options, yes *bool) *pflag.FlagSet {
	allow := func(text string) error {
		for name := range strings.SplitSeq(text, ",") {
			var p live.Permission
			if err := typed(&p, "").Set(strings.TrimSpace(name)); err != nil {
				return err
			}
			o.Allow = append(o.Allow, p)
		}
		return nil
	}
	permissions := words.List(live.Permission("").Choices(), "and")
	flags := newFlagSet()
	flags.BoolVarP(yes, "yes", "y", false, "send live traffic without asking")
	flags.AddFlagSet(caFileFlag(&o.CAFile))
	flags.Func("allow", "let a live run do more than read: any of these `permissions`: "+permissions, allow)
	return flags
}
