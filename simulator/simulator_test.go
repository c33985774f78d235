package simulator_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"tensile/fabric"
	"tensile/internal/testkit"
	"tensile/model"
	"tensile/plans"
	"tensile/simulator"
)

func service(t *testing.T, block string) model.Service {
	s, err := plans.Overlay(model.Service{}, testkit.File(t, "service.yaml", "service: "+block))
	testkit.Check(t, err)
	return s
}

func TestMicrosoftsTimeline(t *testing.T) {
	began := time.Date(2026, 9, 3, 6, 0, 0, 0, time.UTC)
	server := httptest.NewServer(simulator.New(simulator.Options{
		Service: service(t, "{limits: {platform: 300/min}, window: clock}"),
		Began:   began,
		Virtual: true,
	}))
	defer server.Close()
	get := func(second int, token, path string, want int) (http.Header, gjson.Result) {
		t.Helper()
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+path, nil)
		testkit.Check(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		request.Header.Set(simulator.HeaderTime, strconv.Itoa(second*int(time.Second)))
		response, err := server.Client().Do(request)
		testkit.Check(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		testkit.Check(t, err)
		if response.StatusCode != want {
			t.Fatalf("second %d, %s: got %d %s, want %d", second, path, response.StatusCode, body, want)
		}
		return response.Header, gjson.ParseBytes(body)
	}
	for range 300 {
		get(1, "a", "/v1/workspaces", http.StatusOK)
	}
	for second := 2; second < 60; second++ {
		header, body := get(second, "a", "/v1/workspaces", http.StatusTooManyRequests)
		if header.Get("Retry-After") != strconv.Itoa(60-second) ||
			header.Get(fabric.HeaderErrorCode) != "RequestBlocked" ||
			body.Get("requestId").Str != header.Get("RequestId") ||
			body.Get("message").Str != "Request is blocked by the upstream service until: 9/3/2026 6:01:00 AM (UTC)" {
			t.Fatalf("second %d: got %v %s", second, header, body)
		}
		get(second, "b", "/v1/workspaces", http.StatusOK)
		get(second, "a", "/v1/operations/"+model.Task{Ends: 1}.ID(), http.StatusOK)
	}
	for range 300 {
		get(60, "a", "/v1/workspaces", http.StatusOK)
	}
	get(60, "a", "/v1/workspaces", http.StatusTooManyRequests)
}
