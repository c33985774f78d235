package pricing_test

import (
	"math"
	"testing"

	"tensile/fabric"
	"tensile/model/pricing"
)

var f64 = fabric.SKU{Name: "F64", CU: 64}

func wantDollars(t *testing.T, got, want float64) {
	t.Helper()
	if math.Abs(got-want) >= 0.005 {
		t.Errorf("got $%.3f, want $%.2f", got, want)
	}
}

func TestMonthIs730HoursOfEveryCU(t *testing.T) {
	wantDollars(t, pricing.MonthlyCost(f64, pricing.ListPrice), 8409.60)
}

func TestCostFollowsTheRegionsPrice(t *testing.T) {
	wantDollars(t, pricing.MonthlyCost(f64, 0.22), 10278.40)
}

func TestReservationSavesTwoFifths(t *testing.T) {
	wantDollars(t, pricing.ReservedMonthlyCost(f64, pricing.ListPrice), 5003.71)
}

func TestOverageCostsThreeTimesPayAsYouGo(t *testing.T) {
	wantDollars(t, pricing.OverageCost(10, pricing.ListPrice), 5.40)
}
