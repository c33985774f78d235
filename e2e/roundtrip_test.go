package e2e

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"tensile/fabric"
	"tensile/internal/testkit"
	"tensile/model"
	"tensile/model/capacity"
	"tensile/plans"
	"tensile/study"
	"tensile/trace"
)

const (
	salesWorkspace = "5a1e5000-0000-4000-8000-000000000000"
	salesModel     = "5a1e5000-0000-4000-8000-000000000001"
)

// roundTripPlan knows no cost. Its steps call three operations, so that the simulator can price them apart.
const roundTripPlan = `
vars: {users: 10, sku: F64, workspace: ` + salesWorkspace + `, dataset: ` + salesModel + `}
service: {capacity: $sku}
flows:
  - workers: $users
    for: 15m
    client: no-retry
    steps:
      - wait: {min: 0s, max: 60s}
      - name: open
        together: true
        steps:
          - {call: pbi-execute-dax-queries-in-group, with: &ids {groupId: $workspace, datasetId: $dataset}}
          - {call: pbi-execute-queries-in-group, with: *ids, times: 4, together: true}
      - wait: {min: 10s, max: 40s}
      - {name: filter, call: pbi-execute-queries, with: {datasetId: $dataset}, times: 3, together: true}
`

// actualCosts gives the simulator the costs of the light, the heavy and the filter's queries.
func actualCosts(light, heavy, filter string) string {
	return fmt.Sprintf(`service:
  operations:
    pbi-execute-queries-in-group: {latency: {median: 400ms, p95: 1s}, cu_seconds: %s}
    pbi-execute-dax-queries-in-group: {latency: {median: 2s, p95: 5s}, cu_seconds: %s}
    pbi-execute-queries: {latency: {median: 600ms, p95: 2s}, cu_seconds: %s}
`, light, heavy, filter)
}

// An operation is a row of an export.
type operation struct {
	item, user string
	start      time.Time
	took       time.Duration
	cost       capacity.CUSeconds
}

func asEvents(operations []operation) string {
	var text strings.Builder
	for i, o := range operations {
		fmt.Fprintf(&text, `{"id":"%d","data":{"capacitySku":"F64","itemId":%q,"itemName":"model %.4s",`+
			`"identityValue":%q,"operationId":"%[1]d","operationName":"Query","utilizationType":"Interactive",`+
			`"operationStartTime":%[5]q,"durationMs":%d,"windowStartTime":%q,"capacityUnitMs":%.3f}}`+"\n",
			i, o.item, o.item, o.user, o.start.Format(time.RFC3339Nano), o.took.Milliseconds(),
			o.start.Add(o.took).Truncate(capacity.Timepoint).Format(time.RFC3339), 1000*o.cost)
	}
	return text.String()
}

// asMetrics writes a table of the Metrics app, which has no item ids, in local time.
func asMetrics(layout string) func([]operation) string {
	return func(operations []operation) string {
		var text strings.Builder
		text.WriteString("Item name,Operation,Start,End,Status,User,Total CU (s),Timepoint CU (s),Operation ID\n")
		for i, o := range operations {
			start := o.start.Add(time.Hour)
			fmt.Fprintf(&text, "model %.4s,Query,%s,%s,Success,%s,%.4f,%.4f,op-%d\n",
				o.item, start.Format(layout), start.Add(o.took).Format(layout), o.user, o.cost, o.cost/10, i)
		}
		return text.String()
	}
}

// TestRoundTrip measures costs that only the simulator knows, and sets the users that an F64 then carries
// beside those that it carries at the true costs. TENSILE_SEEDS=10 tries more seeds.
func TestRoundTrip(t *testing.T) {
	skewed := actualCosts("{median: 1.5, p95: 6}", "{median: 1.5, p95: 6}", "{median: 1.5, p95: 6}")
	tenfold := actualCosts("{median: 1, p95: 2}", "{median: 10, p95: 20}", "{min: 0.5, max: 1.5}")
	for _, trip := range []struct {
		name, actual string
		export       func([]operation) string
		skew         time.Duration
		personas     int // under whose names the run's queries are filed
	}{
		{"fixed", actualCosts("2", "2", "2"), asEvents, 0, 1},
		{"skewed", skewed, asEvents, 47 * time.Second, 1},
		{"tenfold", tenfold, asEvents, -3 * time.Second, 1},
		{"impersonated", tenfold, asEvents, 2 * time.Second, 40},
		{"seconds", tenfold, asMetrics(time.DateTime), -100 * time.Second, 1},
		{"minutes", skewed, asMetrics("2006-01-02 15:04"), 20 * time.Second, 1},
	} {
		for seed := range max(gjson.Parse(os.Getenv("TENSILE_SEEDS")).Uint(), 1) {
			t.Run(fmt.Sprint(trip.name, "/", seed+1), func(t *testing.T) {
				t.Parallel()
				dir := t.TempDir()
				write := func(name, text string) {
					testkit.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
				}
				tensile := func(args ...string) string { return runIn(t, dir, "tensile", args...) }
				write("plan.yaml", roundTripPlan)
				write("actual.yaml", trip.actual)
				ran := tensile("run", "plan.yaml", "--actual", "actual.yaml", "--out", "run", "--json",
					"--seed", fmt.Sprint(seed+1))

				random := rand.New(rand.NewPCG(seed, 0))
				actual := plans.Options{Service: filepath.Join(dir, "actual.yaml")}
				own := bookings(t, filepath.Join(dir, "run"), actual, random, trip.personas)
				if accepted := gjson.Get(ran, "calls.accepted").Int(); int(accepted) != len(own) {
					t.Fatalf("the run had %d successes, and the model books %d", accepted, len(own))
				}
				all := append(otherWork(random, own[0].start), own...)
				for i := range all {
					all[i].start = all[i].start.Add(trip.skew)
				}
				slices.SortFunc(all, func(a, b operation) int { return a.start.Compare(b.start) })
				write("export", trip.export(all))
				measured := tensile("import", "run", "export", "--utc-offset", "1")
				write("measured.yaml", measured)

				got := gjson.Get(tensile("predict", "measured.yaml", "--find", "users", "--json"), "found.value").Num
				want := gjson.Get(tensile("predict", "plan.yaml", "--service", "actual.yaml", "--find", "users",
					"--json"), "found.value").Num
				t.Logf("%v users for a true %v: %+.1f%%", got, want, 100*(got/want-1))
				if want < 100 || math.Abs(got/want-1) > 0.1 {
					t.Errorf("an F64 carries %v users, and the import gives %v:\n%s", want, got, measured)
				}
				// A user with few records cannot be told from chance, so under impersonation some may be missed.
				least := len(own)
				if trip.personas > 1 {
					least = len(own) * 9 / 10
				}
				_, rest, _ := strings.Cut(strings.ReplaceAll(measured, ",", ""), "%) in ")
				if matched := int(gjson.Parse(rest).Int()); matched < least || matched > len(own) {
					t.Errorf("the run left %d records, and the import says:\n%s", len(own), measured)
				}
			})
		}
	}
}

// runIn returns the output of a program, which must succeed.
func runIn(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	var complaint strings.Builder
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s%s", program, args, err, out, &complaint)
	}
	return string(out)
}

// bookings plays the run again on the simulator's model, which is exact, and returns the work that it books.
func bookings(t *testing.T, run string, actual plans.Options, random *rand.Rand, personas int) (booked []operation) {
	folder, err := trace.Open(run)
	testkit.Check(t, err)
	setup := study.Setup{Seed: folder.Seed, Options: actual}
	s, err := setup.Load(t.Context(), folder.Path(trace.PlanFile))
	testkit.Check(t, err)
	m := s.NewModel()
	m.OnWork = func(now time.Duration, _ *fabric.Operation, _ *model.Profile, _ string, work capacity.Work) {
		travel := min(time.Duration(20+random.IntN(130))*time.Millisecond, work.Runs/3) // each way
		booked = append(booked, operation{
			item:  salesModel,
			user:  fmt.Sprintf("tester%d@example.com", random.IntN(personas)),
			start: folder.Began.Add(now + travel),
			took:  work.Runs - 2*travel,
			cost:  work.Cost,
		})
	}
	_, err = s.PredictWith(t.Context(), m, nil)
	testkit.Check(t, err)
	return booked
}

// otherWork is an hour of dearer queries around the run: on other models, and by other people on the run's.
func otherWork(random *rand.Rand, during time.Time) (work []operation) {
	const clicks = 1200
	items := []string{salesModel, "0bb10000-0000-4000-8000-000000000002", "0cc10000-0000-4000-8000-000000000003"}
	for range clicks {
		click := operation{
			item:  items[random.IntN(len(items))],
			user:  fmt.Sprintf("viewer%d@example.com", random.IntN(12)),
			start: during.Add(time.Duration((random.Float64() - 0.4) * float64(time.Hour))),
		}
		for range 1 + random.IntN(6) {
			click.took = time.Duration(100+random.IntN(1500)) * time.Millisecond
			click.cost = capacity.CUSeconds(5 + 20*random.Float64())
			work = append(work, click)
		}
	}
	return work
}
