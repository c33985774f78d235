package server_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"tensile/internal/testkit"
	"tensile/simulator/server"
)

func TestLockstepAnswersEachRequestAfresh(t *testing.T) {
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, err := strconv.Atoi(r.URL.Path[1:])
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		w.Header().Add("Seen", r.URL.Path)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, r.URL.Path)
	})
	client := &http.Client{Transport: &http.Transport{
		DialContext: func(context.Context, string, string) (net.Conn, error) { return server.Lockstep(handler), nil },
	}}
	defer client.CloseIdleConnections()
	unread := strings.Repeat("x", 8<<20) // more than any buffer holds
	for _, c := range []struct{ path, send, want string }{
		{"/200", "", "200 OK /200 /200"},
		{"/429", unread, "429 Too Many Requests /429 /429"},
		{"/204", "", "204 No Content /204 "},
		{"/drop", "", "dropped"},
		{"/201", "{}", "201 Created /201 /201"},
	} {
		got := "dropped"
		response, err := client.Post("http://handler.invalid"+c.path, "text/plain", strings.NewReader(c.send))
		if err == nil {
			body, err := io.ReadAll(response.Body)
			testkit.Check(t, err)
			testkit.Check(t, response.Body.Close())
			got = response.Status + " " + strings.Join(response.Header["Seen"], ",") + " " + string(body)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.path, got, c.want)
		}
	}
}
