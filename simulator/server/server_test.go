package server_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"tensile/internal/testkit"
	"tensile/simulator/server"
)

const ownHost = "api.fabric.test"

// echo answers with the host that was asked for, and whether that was over TLS.
func echo(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Host, " tls=", r.TLS != nil) }

// listen serves with an authority for ownHost, and returns a transport that trusts it.
func listen(t *testing.T, handler http.HandlerFunc) (*server.Server, *http.Transport) {
	authority, err := server.NewAuthority([]string{ownHost})
	testkit.Check(t, err)
	s, err := server.Listen("127.0.0.1:0", handler, authority)
	testkit.Check(t, err)
	t.Cleanup(s.Close)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority.PEM)
	return s, &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
}

func useAsProxy(t *testing.T, s *server.Server, transport *http.Transport) {
	proxy, err := url.Parse(s.URL)
	testkit.Check(t, err)
	transport.Proxy = http.ProxyURL(proxy)
}

// get returns the status and the body, or the error.
func get(transport *http.Transport, target string) string {
	client := http.Client{Transport: transport, Timeout: 5 * time.Second}
	response, err := client.Get(target)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%d %s", response.StatusCode, body)
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want %q in it", got, want)
	}
}

func TestOnePortSpeaksHTTPAndHTTPS(t *testing.T) {
	s, transport := listen(t, echo)
	contains(t, get(transport, s.URL), "tls=false")
	contains(t, get(transport, s.SecureURL()), "tls=true")
}

func TestProxyAnswersForItsHostsAndForwardsNothing(t *testing.T) {
	s, transport := listen(t, echo)
	useAsProxy(t, s, transport)
	contains(t, get(transport, "https://"+ownHost), "200 "+ownHost+" tls=true")
	contains(t, get(transport, "http://API.Fabric.test"), "200 ")
	contains(t, get(transport, "https://other.test"), "Forbidden")
	contains(t, get(transport, "http://other.test"), "403 ")
}

func TestServerWithoutAuthorityIsNoProxy(t *testing.T) {
	s, err := server.Listen("127.0.0.1:0", http.HandlerFunc(echo), nil)
	testkit.Check(t, err)
	defer s.Close()
	contains(t, get(new(http.Transport), s.URL), "200 ")

	proxied := new(http.Transport)
	useAsProxy(t, s, proxied)
	contains(t, get(proxied, s.SecureURL()), "Forbidden")
}

func TestSilentClientDelaysNoOther(t *testing.T) {
	s, transport := listen(t, echo)
	silent, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
	testkit.Check(t, err)
	defer silent.Close()
	contains(t, get(transport, s.URL), "200 ")
}

func TestShutdownAnswersRequestsInFlight(t *testing.T) {
	arrived := make(chan struct{})
	s, transport := listen(t, func(w http.ResponseWriter, r *http.Request) {
		close(arrived)
		time.Sleep(50 * time.Millisecond)
		echo(w, r)
	})
	answer := make(chan string)
	go func() { answer <- get(transport, s.URL) }()
	<-arrived
	s.Shutdown()
	contains(t, <-answer, "200 ")
}

func TestAuthorityIsLimitedToItsHostsAndLoopback(t *testing.T) {
	authority, err := server.NewAuthority([]string{ownHost})
	testkit.Check(t, err)
	block, rest := pem.Decode(authority.PEM)
	if len(rest) > 0 {
		t.Errorf("the PEM holds more than the certificate: %s", rest)
	}
	root, err := x509.ParseCertificate(block.Bytes)
	testkit.Check(t, err)
	got := fmt.Sprint(root.PermittedDNSDomainsCritical, root.PermittedDNSDomains, root.PermittedIPRanges)
	if got != "true [api.fabric.test localhost] [127.0.0.0/8 ::1/128]" {
		t.Errorf("got %s", got)
	}
}
