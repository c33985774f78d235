package size

import (
	"math"

	"tensile/analysis"
	"tensile/fabric"
	"tensile/study/finding"
)

// sustains reports whether a SKU supplies what the plans ask if their busiest load goes on.
func (d *Workload) sustains(sku fabric.SKU) bool {
	return analysis.Round(d.sustained, 6) <= float64(sku.CU)
}

// sustainable is the largest multiple of a short test that a SKU could bear for a day. Other loads show their days.
func (d *Workload) sustainable(sku fabric.SKU) float64 {
	if !d.isSample {
		return math.Inf(1)
	}
	return float64(sku.CU) / d.sustained
}

// keepsUp reports whether a SKU could bear a short test, with the headroom, for longer than it lasts.
func (s *sizer) keepsUp(sku fabric.SKU) bool {
	return analysis.Round(s.sustainable(sku), 6) >= analysis.Round(1+float64(s.Headroom), 6)
}

// saySustained warns of a SKU that bears the plans only because they end soon.
func (s *teller) saySustained(sku fabric.SKU) {
	if s.sustains(sku) {
		return
	}
	s.Say(finding.Warning, "sustained", "%s If that load goes on, it needs %s.",
		s.borrowingWords(sku), atLeast(smallest(s.sustains)))
}

func (d *Workload) borrowingWords(sku fabric.SKU) string {
	return finding.Borrowing(sku.Name, 100*d.sustained/float64(sku.CU))
}
