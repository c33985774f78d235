package recording

import (
	"slices"
	"testing"
	"time"
)

func TestStatusIsReadByNumberOrByName(t *testing.T) {
	for want, spellings := range map[int][]string{
		429: {
			"429", "429.0", "TooManyRequests", "Too Many Requests", "HTTPStatus.TOO_MANY_REQUESTS",
			"<HTTPStatus.TOO_MANY_REQUESTS: 429>", "<Response [429]>", "429 (Too Many Requests)", "HTTP/1.1 429",
			"[System.Net.HttpStatusCode]::TooManyRequests", "429 Slow down",
		},
		200:          {"OK", "ok", "200 OK"},
		302:          {"Found", "Redirect"},
		404:          {"NotFound"},
		0:            {"0", "0.0"},
		unreadStatus: {"", "fine", "Failed", "42", "4290", "429.5", "200 NotFound", "row 200", "200 429"},
	} {
		for _, text := range spellings {
			if got := statusOf(text); got != want {
				t.Errorf("%q: got %d, want %d", text, got, want)
			}
		}
	}
}

func withoutMethods(rows ...string) string {
	text := "time,url,status\n"
	for i, row := range rows {
		text += time.Date(2026, 10, 1, 10, 0, i, 0, time.UTC).Format(time.RFC3339) + "," + row + "\n"
	}
	return text
}

func TestMethodIsTheOneThatRouteAndStatusLeave(t *testing.T) {
	r := wantCalls(t, withoutMethods(
		"/v1.0/myorg/datasets/d/executeQueries,429",
		"/v1/workspaces/w/items,202",
		"/v1/workspaces/w/items,200",
		"/v1/workspaces/w/items/bulkMove,429",
	), "pbi-execute-queries 429", "create-item 202", "list-items 200", "bulk-move-items 429")
	if len(r.Assumed) > 0 {
		t.Errorf("it assumed %v", r.Assumed)
	}
}

func TestGetIsAssumedAloudForAnOrdinaryStatus(t *testing.T) {
	r := wantCalls(t, withoutMethods("/v1/workspaces/w,200", "/v1/workspaces/w,429"),
		"get-workspace 200", "get-workspace 429")
	if !slices.Equal(r.Assumed, []Assumption{{"get-workspace", "GET", 2}}) {
		t.Errorf("it assumed %v", r.Assumed)
	}
}

func TestMethodThatStaysOpenStopsTheReading(t *testing.T) {
	for _, rows := range [][]string{
		{"/v1/workspaces/w,404"},
		{"/v1/workspaces/w/items,429", "/v1/workspaces/w/items,201"},
		{"/v1/unheard/of,202"},
	} {
		wantStop(t, withoutMethods(rows...), "log:2", "add a column named method")
	}
}

func TestWaitIsReadInEachSpelling(t *testing.T) {
	const header = "time,method,url,status,retry_after,blocked_until"
	for _, cells := range []string{
		"38,", "38.0,", "38s,", "00:00:38,", `"Thu, 01 Oct 2026 10:00:38 GMT",`, "NULL,2026-10-01T10:00:38Z",
	} {
		r := wantCalls(t, lines(header, stamp+",GET,/v1/workspaces,429,"+cells), "list-workspaces 429")
		if got := r.Calls[0].Wait(); got != 38*time.Second {
			t.Errorf("%s: got %v", cells, got)
		}
	}
}
