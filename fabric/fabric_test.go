package fabric_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"testing"
	"time"

	"tensile/fabric"
	"tensile/internal/testkit"
)

func TestEveryOperationIsRoutedToItself(t *testing.T) {
	parameter := regexp.MustCompile(`\{[^}]+\}`)
	for _, op := range fabric.Builtin().Operations() {
		if got := fabric.Builtin().Route(op.Method, parameter.ReplaceAllString(op.Path, "x1")); got != op {
			t.Errorf("%s %s is routed to %+v", op.Method, op.Path, got)
		}
	}
}

func TestRoutingTraps(t *testing.T) {
	for target, want := range map[string]string{
		"/V1/Workspaces/":                                "list-workspaces",
		"/v1/workspaces/w/folders?recursive=true":        "list-folders",
		"/v1/workspaces/w/items/i/jobs/instances/7":      "get-item-job-instance",
		"/v1/workspaces/w/items/i/shortcuts/Files/a/b/c": "get-shortcut",
		"/v1/admin/domains?preview=false":                "admin-list-domains",
	} {
		if got := fabric.Builtin().Route(http.MethodGet, target); got == nil || got.Name != want {
			t.Errorf("%s is routed to %+v, want %s", target, got, want)
		}
	}
	if got := fabric.Builtin().Route(http.MethodGet, "/v1/nothing"); got != nil {
		t.Errorf("an unknown path is routed to %s", got.Name)
	}
}

func TestEveryKnownResponseIsClassified(t *testing.T) {
	file, err := os.Open(testkit.Shared(t, "fabric/throttle-responses.jsonl"))
	testkit.Check(t, err)
	defer file.Close()
	count := 0
	for lines := json.NewDecoder(file); lines.More(); count++ {
		var r struct {
			Name, Body, Class string
			Status            int
			Headers           map[string]string
			Wait              float64 `json:"wait_seconds"`
		}
		testkit.Check(t, lines.Decode(&r))
		header := http.Header{}
		for name, value := range r.Headers {
			header.Set(name, value)
		}
		v := fabric.Classify(r.Status, header, []byte(r.Body))
		if v.Throttle.String() != r.Class || v.Wait.Seconds() != r.Wait {
			t.Errorf("%s: got %s and %v, want %s and %vs", r.Name, v.Throttle, v.Wait, r.Class, r.Wait)
		}
	}
	if count != 30 {
		t.Errorf("read %d responses, want 30", count)
	}
}

func TestWrittenThrottlesAreReadBack(t *testing.T) {
	now := time.Date(2026, 9, 3, 6, 53, 14, 0, time.UTC)
	for _, name := range []string{"list-items", "pbi-admin-get-info"} {
		op := fabric.Builtin().Named(name)
		for _, want := range []fabric.Verdict{
			{Throttle: fabric.Quota, Wait: 57 * time.Second},
			{Throttle: fabric.Capacity},
			{Throttle: fabric.Spark},
			{Throttle: fabric.Unexplained},
		} {
			w := httptest.NewRecorder()
			w.Header().Set("Date", now.Format(http.TimeFormat))
			want.Problem(op, now).Write(w, op, want.Throttle.Status())
			want.Code = want.Throttle.Code()
			if fabric.Classify(w.Code, w.Header(), w.Body.Bytes()) != want {
				t.Errorf("%s: %s is not read as %+v", name, w.Body, want)
			}
		}
	}
}

func TestLimitsAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		"500/min": "500/min", "500/m": "500/min", "500/60s": "500/min",
		"500 per Minute": "500/min", "10,000/h": "10000/h",
		"50/h per tenant": "50/h per tenant", "16 at once": "16 at once", "NONE": "none",
		"8/d per dataset": "8/d per dataset", "5 at once per Workspace": "5 at once per workspace",
		"9/h a capacity": "9/h per capacity",
		"-5/min":         "", "500": "", "2.5/min": "", "10.000/h": "", "0/min": "", "5/fortnight": "",
	} {
		var limit fabric.Limit
		err := limit.UnmarshalText([]byte(text))
		if (err != nil) != (want == "") || err == nil && limit.String() != want {
			t.Errorf("%q is read as %v (%v), want %q", text, limit, err, want)
		}
	}
}
