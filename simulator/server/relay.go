package server

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

// A Dialer connects to a host and port.
type Dialer func(ctx context.Context, address string) (net.Conn, error)

const (
	established = "HTTP/1.1 200 Connection established\r\n\r\n"
	dialTimeout = 30 * time.Second
)

// relay answers a CONNECT by joining the client to the host that it names.
func (s *Server) relay(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodConnect {
		http.Error(w, "tensile relays only HTTPS to other hosts.", http.StatusForbidden)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), dialTimeout)
	defer cancel()
	far, err := s.dial(ctx, r.URL.Host)
	if err != nil {
		http.Error(w, "tensile cannot connect: "+err.Error(), http.StatusBadGateway)
		return
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()

	// An error on either side ends the tunnel, which is how the other side learns of it.
	_, _ = io.WriteString(near, established)
	go func() {
		_, _ = io.Copy(far, buffered)
		_ = far.Close()
	}()
	_, _ = io.Copy(near, far)
}

// DialThrough returns a dialer that goes through the proxy that proxyFor names for a host, if it names one.
// config is for a proxy that itself speaks TLS, and may be nil.
func DialThrough(proxyFor func(*http.Request) (*url.URL, error), config *tls.Config) Dialer {
	return func(ctx context.Context, address string) (net.Conn, error) {
		proxy, err := proxyFor(&http.Request{URL: &url.URL{Scheme: "https", Host: address}})
		if err != nil {
			return nil, err
		}
		if proxy == nil {
			return new(net.Dialer).DialContext(ctx, "tcp", address)
		}
		conn, err := dialProxy(ctx, proxy, config)
		if err != nil {
			return nil, err
		}
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
		tunnel, err := connect(conn, proxy.User, address)
		if err != nil {
			_ = conn.Close()
		}
		return tunnel, err
	}
}

func dialProxy(ctx context.Context, proxy *url.URL, config *tls.Config) (net.Conn, error) {
	address := net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), proxy.Scheme))
	switch proxy.Scheme {
	case "http":
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	case "https":
		return (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", address)
	}
	return nil, fmt.Errorf("HTTPS_PROXY names a proxy of the kind %s; name an http or https one", proxy.Scheme)
}

// connect asks the proxy at the far end of conn for a tunnel.
func connect(conn net.Conn, user *url.Userinfo, address string) (net.Conn, error) {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Host: address}, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		credentials := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		request.Header.Set("Proxy-Authorization", "Basic "+credentials)
	}
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	reader := bufio.NewReader(conn)
	response, err := http.ReadResponse(reader, request) //nolint:bodyclose // what follows is the tunnel
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the proxy in HTTPS_PROXY answered %d", response.StatusCode)
	}
	return &peekedConn{Conn: conn, reader: reader}, nil
}
