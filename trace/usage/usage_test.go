package usage_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"tensile/internal/input"
	"tensile/internal/testkit"
	"tensile/model/capacity"
	"tensile/trace/usage"
)

// read reads some exports, in which @ stands for the hour 2026-03-13T10.
func read(t *testing.T, options usage.Options, exports ...string) (*usage.Usage, error) {
	t.Helper()
	for i, text := range exports {
		text = strings.ReplaceAll(text, "@", "2026-03-13T10:")
		options.Files = append(options.Files, testkit.File(t, fmt.Sprint(i, ".csv"), text+"\n"))
	}
	r := usage.NewReader(options)
	for _, file := range options.Files {
		in, err := input.Open(file)
		testkit.Check(t, err)
		err = r.Read(in)
		testkit.Check(t, in.Close())
		if err != nil {
			return nil, err
		}
	}
	return r.Close()
}

func mustRead(t *testing.T, exports ...string) *usage.Usage {
	t.Helper()
	u, err := read(t, usage.Options{}, exports...)
	testkit.Check(t, err)
	return u
}

func wantError(t *testing.T, part string, exports ...string) {
	t.Helper()
	_, err := read(t, usage.Options{}, exports...)
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

func wantAmounts(t *testing.T, u *usage.Usage, want ...capacity.CUSeconds) {
	t.Helper()
	var got []capacity.CUSeconds
	for _, b := range u.Bookings {
		got = append(got, b.Amount)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("it books %v, want %v", got, want)
	}
}

func lines(all ...string) string { return strings.Join(all, "\n") }

const plain = "end,kind,cu_seconds"

func TestOperationIsBookedInTheTimepointOfItsEnd(t *testing.T) {
	u := mustRead(t, lines(plain, "@00:59Z,background,5"))
	wantAmounts(t, u, 5)
	got := usage.TimeOf(int(u.Bookings[0].At)).Format(time.TimeOnly)
	if got != "10:00:30" || !u.Bookings[0].Background {
		t.Errorf("got %+v at %s", u.Bookings[0], got)
	}
}

func TestRecordedWindowGivesTheStartTheLengthAndTheKind(t *testing.T) {
	u := mustRead(t, lines(
		"end,cu_seconds,smoothing_start,smoothing_end",
		"@20:00Z,1,@00:00Z,@05:00Z",
		"@20:00Z,2,@00:00Z,2026-03-14T09:00:00Z", // a day, across a change of the clocks
	))
	wantAmounts(t, u, 1, 2)
	short, long := u.Bookings[0], u.Bookings[1]
	if short.Length != 10 || short.Background || usage.TimeOf(int(short.At)).Minute() != 0 {
		t.Errorf("five minutes: got %+v", short)
	}
	if long.Length != capacity.Day || !long.Background {
		t.Errorf("a day: got %+v", long)
	}
}

func TestKindIsNeverGuessed(t *testing.T) {
	export := lines("end,cu_seconds", "@00:00Z,5")
	wantError(t, "pass --kind", export)
	u, err := read(t, usage.Options{Kind: capacity.Background}, export)
	testkit.Check(t, err)
	if !u.Bookings[0].Background {
		t.Error("the option does not settle the kind")
	}
}

func TestEmptyOrNegativeCostIsRefused(t *testing.T) {
	wantError(t, "the cell is empty", lines(plain, "@00:00Z,background,"))
	wantError(t, "out of range", lines(plain, "@00:00Z,background,-1"))
}

func TestUnbilledWorkIsCountedApart(t *testing.T) {
	u := mustRead(t, lines(
		plain+",billing_type",
		"@00:00Z,background,1,Billable",
		"@01:00Z,background,2,Non-billable",
		"@02:00Z,background,4,Preview",
	))
	wantAmounts(t, u, 1)
	if u.Unbilled != 6 {
		t.Errorf("%v CU-seconds are unbilled, want 6", u.Unbilled)
	}
}

func TestAnyRejectionShowsThrottling(t *testing.T) {
	for status, want := range map[string]bool{"Success": false, "Rejected": true, "RejectedSurgeProtection": true} {
		u := mustRead(t, lines(plain+",status", "@00:00Z,background,1,"+status))
		if u.Throttled != want {
			t.Errorf("%s: got %v", status, u.Throttled)
		}
	}
}

func TestEqualRowsOfOneExportCountOnceOnlyIfTheyHaveAnID(t *testing.T) {
	const row = "@00:00Z,background,5"
	wantAmounts(t, mustRead(t, lines(plain, row, row)), 5, 5)
	wantAmounts(t, mustRead(t, lines(plain+",operation_id", row+",a", row+",a")), 5)
}

func TestCopyOfAnExportAddsNothing(t *testing.T) {
	export := lines(plain, "@00:00Z,background,5", "@01:00Z,background,7")
	u := mustRead(t, export, export)
	wantAmounts(t, u, 5, 7)
	if u.Repeats != 2 {
		t.Errorf("it counts %d repeats, want 2", u.Repeats)
	}
}

func TestEventCountsInMillisecondsAndOnceThoughDeliveredTwice(t *testing.T) {
	const event = `{"id": "e", "windowStartTime": "@00:00", "utilizationType": "Background", "capacityUnitMs": 2000}`
	wantAmounts(t, mustRead(t, lines(event, event)), 2)
}

// snapshot is a table of the Metrics app, with one operation at its cost so far.
func snapshot(status string, cost int) string {
	return lines(
		"Operation Id,Start,End,Status,Total CU (s),Timepoint CU (s)",
		fmt.Sprintf("a,@00:00Z,@05:00Z,%s,%d,1", status, cost),
	)
}

func TestRunningOperationCountsAtItsGreatestCost(t *testing.T) {
	wantAmounts(t, mustRead(t, snapshot("InProgress", 3000), snapshot("Success", 5000)), 5000)
	wantAmounts(t, mustRead(t, snapshot("Success", 5000), snapshot("InProgress", 3000)), 5000)
}

func TestFinishedOperationWithTwoCostsIsAskedAbout(t *testing.T) {
	wantError(t, "pass --overlap once", snapshot("Success", 3000), snapshot("Success", 5000))
}

func TestShareOfOneTimepointTellsTheKind(t *testing.T) {
	for cost, want := range map[int]bool{128: false, 2880: true} {
		if got := mustRead(t, snapshot("Success", cost)).Bookings[0].Background; got != want {
			t.Errorf("smoothed over %d timepoints: background is %v", cost, got)
		}
	}
}

func TestSeveralCapacitiesAreAddedOnlyOnRequest(t *testing.T) {
	export := lines(plain+",capacity", "@00:00Z,background,1,dev", "@01:00Z,background,2,prod")
	wantError(t, "pass --capacity", export)
	for name, want := range map[string][]capacity.CUSeconds{"PROD": {2}, usage.All: {1, 2}} {
		u, err := read(t, usage.Options{Capacity: name}, export)
		testkit.Check(t, err)
		wantAmounts(t, u, want...)
	}
}

// point is a summary event of an F2, all of whose use is background work.
func point(at string, cuSeconds int) string {
	const format = `{"windowStartTime": "@%s", "baseCapacityUnits": 2, ` +
		`"capacityUnitMs": %d, "utilizationBackground": %[2]d}`
	return fmt.Sprintf(format, at, 1000*cuSeconds)
}

func wantSeries(t *testing.T, export string, want ...capacity.CUSeconds) {
	t.Helper()
	var got []capacity.CUSeconds
	for _, p := range mustRead(t, export).Series {
		got = append(got, p.Used)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the series is %v, want %v", got, want)
	}
}

func TestUpToFourLostTimepointsAreFilledWithTheLowerSide(t *testing.T) {
	wantSeries(t, lines(point("00:00", 9), point("02:30", 5)), 9, 5, 5, 5, 5, 5)
	wantSeries(t, lines(point("00:00", 9), point("03:00", 5)), 9, 5)
}

func TestTimepointThatBillsAPauseIsLeftOut(t *testing.T) {
	wantSeries(t, lines(point("00:00", 9), point("00:30", 9000), point("30:00", 5)), 9, 5)
	wantSeries(t, lines(point("00:00", 9), point("00:30", 9000), point("01:00", 9000)), 9, 9000, 9000)
}

func TestTimepointMayComeAgainOnlyWithTheSameFigures(t *testing.T) {
	wantSeries(t, lines(point("00:00", 9), point("00:00", 9)), 9)
	wantError(t, "has come before with other figures", lines(point("00:00", 9), point("00:00", 10)))
}

func TestUtilisationChartIsRefused(t *testing.T) {
	wantError(t, "this is the utilisation chart", lines("Timepoint,Background %", "@00:00Z,5"))
}
