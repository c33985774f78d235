// Package server puts any http.Handler on a port. The one port speaks HTTP and HTTPS, and answers
// CONNECT for the hosts of its own certificate authority.
//
// The package knows nothing of the simulator. It opens a connection to another host only if it is
// given a Dialer.
package server

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"time"

	"golang.org/x/net/netutil"
)

// The limits of a server.
const (
	MaxConnections = 20_000
	maxHeaderBytes = 32 << 10
	headerTimeout  = 10 * time.Second
	idleTimeout    = 2 * time.Minute
)

// A Server is a handler that listens. With an authority, its one port speaks HTTP and HTTPS, and
// answers as a proxy for the authority's hosts.
type Server struct {
	URL string // for plain HTTP, and as a proxy

	handler   http.Handler
	server    *http.Server
	authority *Authority
	mux       *tlsMux // nil if authority is
	dial      Dialer  // nil if other hosts are refused
}

// Listen serves a handler at an address such as 127.0.0.1:0. authority may be nil.
func Listen(address string, handler http.Handler, authority *Authority) (*Server, error) {
	return ListenAndRelay(address, handler, authority, nil)
}

// ListenAndRelay is Listen for a server that relays a CONNECT for any host that is not the authority's,
// without reading what passes.
func ListenAndRelay(address string, handler http.Handler, authority *Authority, dial Dialer) (*Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	s := &Server{URL: urlOf(listener), handler: handler, authority: authority, dial: dial}
	s.server = &http.Server{
		Handler:           http.HandlerFunc(s.serve),
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          log.New(io.Discard, "", 0),
	}
	listener = netutil.LimitListener(listener, MaxConnections)
	if authority != nil {
		s.mux = newTLSMux(listener, authority.config)
		listener = s.mux
	}
	go s.server.Serve(listener) //nolint:errcheck // it returns only once closed
	return s, nil
}

// urlOf is where a client on this machine reaches the listener.
func urlOf(listener net.Listener) string {
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}

// SecureURL is the address for HTTPS.
func (s *Server) SecureURL() string { return strings.Replace(s.URL, "http:", "https:", 1) }

// Shutdown gives the requests in flight a second to be answered, and then stops the server.
func (s *Server) Shutdown() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = s.server.Shutdown(ctx) // Close cuts off whatever is left
	s.Close()
}

// Close stops the server at once.
func (s *Server) Close() { _ = s.server.Close() }

const notForwarded = "The tensile simulator forwards nothing. " +
	"It stands in for a host only with --tls, and only for those of --host."

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	isProxied := r.Method == http.MethodConnect || r.URL.Host != ""
	switch {
	case isProxied && s.dial != nil && !s.authority.has(r.URL.Hostname()):
		s.relay(w, r)
	case isProxied && !s.authority.answersFor(r.URL.Hostname()):
		http.Error(w, notForwarded, http.StatusForbidden)
	case r.Method == http.MethodConnect:
		s.tunnel(w)
	default:
		s.handler.ServeHTTP(w, r)
	}
}

// tunnel answers a CONNECT. The tunnel ends at this server, which takes it as a new connection.
func (s *Server) tunnel(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	// If the client has gone, the mux's first read fails and closes the connection.
	_, _ = io.WriteString(conn, established)
	go s.mux.add(conn)
}
