package size_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"tensile/fabric"
	"tensile/internal/testkit"
	"tensile/model"
	"tensile/model/capacity"
	"tensile/study"
	"tensile/study/size"
	"tensile/trace"
)

var loads = flag.Int("loads", 14, "how many generated loads to size")

// The terms of Microsoft's price list.
const (
	price           = 0.18
	hoursInMonth    = 730
	reservedCUMonth = price * hoursInMonth * 0.595
	overageFactor   = 3
	licence         = 14
	freeViewingCU   = 64
)

// An answer is what summary.json says. These tests read nothing else.
type answer struct {
	dir         string
	Recommended string
	SKUs        []struct {
		SKU      string
		Reserved float64 `json:"monthly_cost_reserved"`
	}
	Options []option
	Given   *option
}

type option struct {
	Kind       string
	Cost       float64 `json:"monthly_cost"`
	Reserved   int     `json:"reserved_cu"`
	Capacities []placement
	Holds      bool
	Moves      []struct {
		Item, Workspace string
		Later           int `json:"later_seconds"`
	}
	OneOff *struct {
		Cost  float64 `json:"monthly_cost_once"`
		Peaks []struct{ CU int }
	} `json:"one_off"`
	Text, Service, Commands string
}

type placement struct {
	Workspaces []string
	OnDemand   bool `json:"spark_on_demand"`
	Schedule   []struct {
		At int `json:"at_seconds"`
		CU int
	}
}

// ask sizes an export that recurs after so many days, at the list price. service may be "".
func ask(t *testing.T, export string, days int, terms size.Terms, service string) *answer {
	t.Helper()
	a := &answer{dir: t.TempDir()}
	setup := study.Setup{Out: a.dir, Service: service}
	terms.Price = price
	options := size.Options{Every: time.Duration(days) * day, Terms: terms}
	_, err := size.Size(t.Context(), []string{export}, setup, options)
	testkit.Check(t, err)
	testkit.Check(t, json.Unmarshal([]byte(a.read(t, trace.SummaryFile)), a))
	return a
}

func (a *answer) read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(a.dir, name))
	testkit.Check(t, err)
	return string(data)
}

func expectDollars(t *testing.T, what string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > 0.011 {
		t.Errorf("%s is $%.2f, want $%.2f", what, got, want)
	}
}

// sizes returns the CU in each timepoint of a period.
func (p *placement) sizes(period int) []int {
	sizes := make([]int, period)
	for _, setting := range p.Schedule {
		for at := timepointOf(time.Duration(setting.At) * time.Second); at < period; at++ {
			sizes[at] = setting.CU
		}
	}
	return sizes
}

func timepointOf(d time.Duration) int { return int(d / capacity.Timepoint) }

// operationsOn returns those that run on one capacity of an option. One that lists no workspaces takes the rest.
func (o *option) operationsOn(i int, l *load) (on []operation) {
	rest := slices.IndexFunc(o.Capacities, func(p placement) bool { return len(p.Workspaces) == 0 })
	for _, op := range l.operations {
		for _, m := range o.Moves {
			if m.Item == op.item && m.Workspace == op.workspace && op.kind == capacity.Background {
				op.end += time.Duration(m.Later) * time.Second
			}
		}
		home := slices.IndexFunc(o.Capacities, func(p placement) bool { return slices.Contains(p.Workspaces, op.workspace) })
		if home == i || home < 0 && rest == i {
			on = append(on, op)
		}
	}
	return on
}

// A trial is one capacity under one way that its load may come.
type trial struct {
	rules    capacity.Rules
	sizes    []int
	scale    float64
	late     time.Duration
	onDemand bool // Spark takes nothing of the SKU
}

// An outcome is the last period of a trial.
type outcome struct {
	throttled, pausedOnWork, shortOfCores int     // timepoints
	billed                                float64 // CU-hours at the pay-as-you-go price, besides the SKU
	isDebtGrowing                         bool
}

// play steps a capacity through its load, again and again until it is steady.
func (tr trial) play(operations []operation) (out outcome) {
	period := len(tr.sizes)
	ending := make([][]operation, period)
	isBusy, cores := make([]bool, period), make([]int, period)
	var apart capacity.CUSeconds
	for _, op := range operations {
		start, end := timepointOf(op.end-op.runs)+timepointOf(tr.late), timepointOf(op.end)+timepointOf(tr.late)
		for at := start; at <= end; at++ {
			isBusy[capacity.Wrap(at, period)] = true
		}
		if tr.onDemand && op.runs > 0 {
			apart += op.amount
			continue
		}
		for at := start + 1; at < end; at++ { // those in which it runs throughout
			cores[capacity.Wrap(at, period)] += op.cores()
		}
		at := capacity.Wrap(end, period)
		ending[at] = append(ending[at], op)
	}
	tr.rules.CU = slices.Max(tr.sizes)
	c := capacity.New(tr.rules)
	var r capacity.Reading
	const periods = 4
	for range periods {
		out = outcome{billed: float64(apart) / time.Hour.Seconds()}
		owed := r.Carried
		for at, cu := range tr.sizes {
			var billed capacity.CUSeconds
			switch {
			case cu > 0:
				c.Resume()
				c.Resize(cu)
			case tr.sizes[capacity.Wrap(at-1, period)] > 0 || at == 0:
				billed = c.Pause()
			}
			for _, op := range ending[at] {
				c.Book(op.kind, capacity.CUSeconds(tr.scale)*op.amount, c.Length(op.kind, op.amount))
			}
			c.Step(&r)
			out.billed += float64(billed+overageFactor*r.Overage) / time.Hour.Seconds()
			if r.Stage != capacity.Open {
				out.throttled++
			}
			if cu == 0 && isBusy[at] {
				out.pausedOnWork++
			}
			if cores[at] > 0 && cores[at] > fabric.SKUOf(cu).SparkVCores {
				out.shortOfCores++
			}
		}
		out.isDebtGrowing = r.Carried > owed+1 && tr.rules.Overage == 0
	}
	return out
}

func isQuery(op operation) bool { return op.kind == capacity.Interactive }

// replay fails unless an option holds, and returns its monthly bill.
func replay(t *testing.T, o *option, l *load, terms size.Terms) float64 {
	t.Helper()
	period := l.days * capacity.Day
	inUse := make([]int, period)
	cuHours, placed, licences := 0.0, 0, 0
	for i, p := range o.Capacities {
		operations, sizes := o.operationsOn(i, l), p.sizes(period)
		placed += len(operations)
		billed := 0.0
		for _, cautious := range []bool{false, true} {
			tr := trial{rules: capacity.Rules{Cautious: cautious}, sizes: sizes, scale: 1, onDemand: p.OnDemand}
			if o.Kind == "overage" {
				tr.rules.Overage = 0.25
			}
			billed = max(billed, tr.play(operations).billed)
			tr.scale += float64(terms.Headroom)
			for _, tr.late = range slices.Compact([]time.Duration{-terms.Margin, 0, terms.Margin}) {
				if out := tr.play(operations); out.throttled+out.pausedOnWork+out.shortOfCores > 0 || out.isDebtGrowing {
					t.Errorf("%s, %v late, cautious %v: %+v", o.Text, tr.late, cautious, out)
				}
			}
		}
		cuHours += billed
		isViewed := slices.ContainsFunc(operations, isQuery) || !slices.ContainsFunc(l.operations, isQuery)
		for at, cu := range sizes {
			inUse[at] += cu
			if isViewed && cu > 0 && cu < freeViewingCU {
				licences = terms.Viewers
			}
		}
	}
	if placed != len(l.operations) {
		t.Errorf("%s places %d of %d operations", o.Text, placed, len(l.operations))
	}
	bill := func(reserved int) float64 {
		above := 0
		for _, cu := range inUse {
			above += max(cu-reserved, 0)
		}
		hours := cuHours + float64(above)*capacity.Timepoint.Hours()
		return float64(reserved)*reservedCUMonth + hours*price*hoursInMonth/float64(24*l.days) + float64(licences*licence)
	}
	if min(bill(o.Reserved+1), bill(max(o.Reserved-1, 0))) < bill(o.Reserved)-0.01 {
		t.Errorf("%s: %d CU is not the best reservation", o.Text, o.Reserved)
	}
	return bill(o.Reserved)
}

// expectAdoptable fails unless changes fall on the hour, at most four a day.
func expectAdoptable(t *testing.T, o *option, days int, mayPause bool) {
	t.Helper()
	for _, p := range o.Capacities {
		changes, before := make([]int, days), p.Schedule[len(p.Schedule)-1].CU
		for _, setting := range p.Schedule {
			at := time.Duration(setting.At) * time.Second
			if at%time.Hour != 0 || setting.CU == 0 && !mayPause {
				t.Errorf("%s has %d CU from %v", o.Text, setting.CU, at)
			}
			if setting.CU != before {
				changes[at/day]++
			}
			before = setting.CU
		}
		if slices.Max(changes) > 4 {
			t.Errorf("%s has these changes on its days: %v", o.Text, changes)
		}
	}
}

func TestEveryOptionReplaysUnthrottledAndToItsBill(t *testing.T) {
	var kinds sync.Map
	t.Cleanup(func() {
		for _, kind := range []string{"fixed", "schedule", "overage", "split", "on-demand", "move"} {
			if _, isSeen := kinds.Load(kind); !isSeen {
				t.Errorf("no load had an option of the kind %s", kind)
			}
		}
	})
	for seed := range *loads {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(uint64(seed), 0))
			l := generate(r)
			terms := size.Terms{
				Headroom: oneOf[model.Share](r, 0, 0.2, 0.5),
				Margin:   oneOf(r, 0, 15*time.Minute, 15*time.Minute, 90*time.Minute),
				Viewers:  oneOf(r, 0, 0, 20, 400),
				AlwaysOn: oneOf(r, false, false, true),
			}
			export := l.export(t)
			a := ask(t, export, l.days, terms, "")
			quickly := terms
			quickly.AlwaysOn = true // which shortens the search, and does not bind a given service
			for i := range a.Options {
				o := &a.Options[i]
				t.Logf("%d days, %+v: %s for $%v: %s", l.days, terms, o.Kind, o.Cost, o.Text)
				kinds.Store(o.Kind, true)
				expectAdoptable(t, o, l.days, !terms.AlwaysOn)
				expectCronGivesSchedule(t, a, o, l.days)
				expectDollars(t, "the bill of "+o.Text, o.Cost, replay(t, o, l, terms))
				given := ask(t, export, l.days, quickly, filepath.Join(a.dir, o.Service)).Given
				expectDollars(t, "the bill of "+o.Service, given.Cost, o.Cost)
				if !given.Holds {
					t.Errorf("%s does not hold", o.Service)
				}
			}
			expectRanked(t, a, terms.Viewers)
		})
	}
}

var (
	cronLine = regexp.MustCompile(`(?m)^# +0 (\d+) \* \* (\S) (.*"\$CAPACITY(?:_(\d))?".*)$`)
	resize   = regexp.MustCompile(`name:F(\d+)`)
)

// expectCronGivesSchedule fails unless an option's lines for cron, followed literally, give its sizes.
func expectCronGivesSchedule(t *testing.T, a *answer, o *option, days int) {
	t.Helper()
	if o.Commands == "" || strings.Contains(o.Text, "one-off") {
		return
	}
	lines := cronLine.FindAllStringSubmatch(a.read(t, o.Commands), -1)
	for i, p := range o.Capacities {
		want := p.sizes(days * capacity.Day)
		cu, isPaused := slices.Max(want), false
		for hour := -24 * days; hour < 24*days; hour++ {
			now := monday.Add(time.Duration(hour) * time.Hour)
			for _, line := range lines {
				isDue := line[1] == fmt.Sprint(now.Hour()) && (line[2] == "*" || line[2] == fmt.Sprint(int(now.Weekday())))
				if !isDue || cmp.Or(line[4], "1") != fmt.Sprint(i+1) {
					continue
				}
				isPaused = strings.Contains(line[3], "suspend") || isPaused && !strings.Contains(line[3], "resume")
				if sku := resize.FindStringSubmatch(line[3]); sku != nil {
					cu, _ = strconv.Atoi(sku[1])
				}
			}
			if hour < 0 {
				continue
			}
			if want := want[timepointOf(now.Sub(monday))]; isPaused != (want == 0) || !isPaused && cu != want {
				t.Fatalf("%s: at %v cron gives %d CU, paused %v", o.Text, now, cu, isPaused)
			}
		}
	}
}

// expectRanked fails unless the options are in order of cost, and the first costs no more than the fixed SKU.
func expectRanked(t *testing.T, a *answer, viewers int) {
	t.Helper()
	if !slices.IsSortedFunc(a.Options, func(a, b option) int { return cmp.Compare(a.Cost, b.Cost) }) {
		t.Error("the options are out of order")
	}
	for _, sku := range a.SKUs {
		fixed := sku.Reserved
		if fixed < freeViewingCU*reservedCUMonth-1 {
			fixed += float64(viewers * licence)
		}
		if sku.SKU == a.Recommended && a.Options[0].Cost > fixed+0.01 {
			t.Errorf("the first option costs $%v, and %s $%v", a.Options[0].Cost, sku.SKU, fixed)
		}
	}
}
