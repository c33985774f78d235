package analysis

import (
	"testing"
	"time"

	"tensile/fabric"
	"tensile/trace"
)

func TestAMeterForgetsOldTimesButNotRefusals(t *testing.T) {
	var meter Meter
	var recent Recent
	refusal := trace.Attempt{Sender: new(trace.Sender), Latency: time.Hour, End: trace.NotRetried, Throttle: fabric.Quota}
	for second := range 30 {
		latency := time.Second
		if second < 10 {
			latency = time.Minute
		}
		meter.Add(&trace.Attempt{Sender: new(trace.Sender), Latency: latency})
		meter.Add(&trace.Attempt{Sender: &trace.Sender{Background: true}, Latency: time.Hour})
		meter.Add(&refusal)
		recent = meter.Read(time.Duration(second+1) * time.Second)
	}
	if recent.Rate != 2 || *recent.P95 != Seconds(time.Second) || recent.Refused != 30 || recent.Failed != 30 {
		t.Errorf("got %+v, with a p95 of %s", recent, recent.P95)
	}
	meter.Read(time.Minute)
	if silent := meter.Read(2 * time.Minute); silent.Rate != 0 || silent.P95 != nil {
		t.Errorf("after a silence: %+v", silent)
	}
}
