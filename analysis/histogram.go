package analysis

import (
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// A histogram gives quantiles to within 1%, and exactly if all times are the same.
type histogram struct {
	counts      *hdrhistogram.Histogram
	last        time.Duration
	repeats     int64 // of last, not yet in counts
	least, most time.Duration
}

func (h *histogram) add(d time.Duration) {
	if d != h.last || h.repeats == 0 {
		h.flush()
		h.last = d
	}
	h.repeats++
}

func (h *histogram) flush() {
	const longest = 24 * time.Hour
	if h.repeats == 0 {
		return
	}
	if h.counts == nil {
		h.counts = hdrhistogram.New(1, longest.Microseconds(), 2)
		h.least = h.last
	}
	_ = h.counts.RecordValues(min(max(h.last, 0), longest).Microseconds(), h.repeats) // it is within range
	h.least = min(h.least, h.last)
	h.most = max(h.most, h.last)
	h.repeats = 0
}

func (h *histogram) quantiles() Quantiles {
	h.flush()
	if h.counts == nil {
		return Quantiles{}
	}
	at := func(percentile float64) Seconds {
		return Seconds(min(max(time.Duration(h.counts.ValueAtQuantile(percentile))*time.Microsecond, h.least), h.most))
	}
	return Quantiles{at(50), at(95), at(99), Seconds(h.most)}
}
