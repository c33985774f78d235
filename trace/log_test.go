package trace_test

import (
	"strings"
	"testing"
	"time"

	"tensile/fabric"
	"tensile/trace"
)

type lastAttempt struct{ *trace.Attempt }

func (l *lastAttempt) Add(a *trace.Attempt) { l.Attempt = a }

func logged(r trace.Request) *trace.Attempt {
	var last lastAttempt
	trace.NewLog(&last).Add(&r)
	return last.Attempt
}

func TestLogRecordsARequestAsTheClientsAttempt(t *testing.T) {
	op := fabric.Builtin().Named("create-item")
	a := logged(trace.Request{
		Who:          fabric.Identity{Name: "me"},
		Op:           op,
		Arrived:      time.Second,
		BodySize:     10,
		ResponseSize: 20,
	})
	if a.Op != op || a.Sender.Who.Name != "me" || a.Sent != time.Second {
		t.Errorf("got %+v", a)
	}
	if a.HTTP.BytesOut != 10 || a.HTTP.BytesIn != 20 {
		t.Errorf("got %+v", a.HTTP)
	}
}

func TestLogNamesARequestWithNoRouteOrToken(t *testing.T) {
	a := logged(trace.Request{})
	if a.Op.Name != "unknown route" || a.Sender.Who.Name != "anonymous" {
		t.Errorf("got %s by %s", a.Op.Name, a.Sender.Who.Name)
	}
}

func TestLogKeepsNoSecretAndNoLongURL(t *testing.T) {
	url := logged(trace.Request{Target: "/v1/workspaces?sig=s3cret"}).HTTP.URL
	if strings.Contains(url, "s3cret") {
		t.Errorf("got %s", url)
	}
	url = logged(trace.Request{Target: strings.Repeat("/a", 1000)}).HTTP.URL
	if len(url) != 1000 {
		t.Errorf("it keeps %d bytes", len(url))
	}
}
