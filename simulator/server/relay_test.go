package server_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"tensile/internal/testkit"
	"tensile/simulator/server"
)

// relaying returns a server that relays through the given proxy, or directly if that is nil.
func relaying(t *testing.T, proxy *url.URL) *server.Server {
	authority, err := server.NewAuthority([]string{ownHost})
	testkit.Check(t, err)
	dial := server.DialThrough(http.ProxyURL(proxy), nil)
	s, err := server.ListenAndRelay("127.0.0.1:0", http.NotFoundHandler(), authority, dial)
	testkit.Check(t, err)
	t.Cleanup(s.Close)
	return s
}

// getThrough calls another host through s, trusting no certificate but that host's own.
func getThrough(t *testing.T, s *server.Server) string {
	other := httptest.NewTLSServer(http.HandlerFunc(echo))
	t.Cleanup(other.Close)
	transport := other.Client().Transport.(*http.Transport)
	useAsProxy(t, s, transport)
	return get(transport, other.URL)
}

func TestOtherHostsAreRelayedUntouched(t *testing.T) {
	contains(t, getThrough(t, relaying(t, nil)), "tls=true")
}

func TestRelayGoesThroughACompanyProxy(t *testing.T) {
	company, err := url.Parse(relaying(t, nil).URL)
	testkit.Check(t, err)
	contains(t, getThrough(t, relaying(t, company)), "tls=true")
}

func TestRelaySignsInToACompanyProxyAndHeedsItsRefusal(t *testing.T) {
	asked := make(chan string, 1)
	company := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Method + " " + r.Header.Get("Proxy-Authorization")
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(company.Close)
	proxy := &url.URL{Scheme: "http", Host: company.Listener.Addr().String(), User: url.UserPassword("a", "b")}
	contains(t, getThrough(t, relaying(t, proxy)), "Bad Gateway")
	contains(t, <-asked, "CONNECT Basic YTpi")
}
