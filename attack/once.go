package attack

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"
	"time"

	"tensile/plans"
)

// NewHTTPTransport returns a transport that never sends a request twice. Each request needs a context
// from SendOnce.
func NewHTTPTransport(config *tls.Config) *http.Transport {
	return &http.Transport{
		Proxy:               proxyOnce,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSClientConfig:     config,
		TLSHandshakeTimeout: 30 * time.Second,
		MaxIdleConnsPerHost: plans.MaxWorkers,
		IdleConnTimeout:     50 * time.Second, // servers usually hang up after a minute
		DisableCompression:  true,
	}
}

type dialledKey struct{}

// SendOnce returns the context for one request.
func SendOnce(ctx context.Context) context.Context {
	return context.WithValue(ctx, dialledKey{}, new(bool))
}

var errDropped = errors.New("the connection was dropped")

// proxyOnce fails every try of a request but the first. When a reused connection drops, net/http would
// silently send a GET again, which spends quota that no result shows. It asks for the proxy on each
// try, so this is the place to prevent that.
func proxyOnce(r *http.Request) (*url.URL, error) {
	dialled, _ := r.Context().Value(dialledKey{}).(*bool)
	if *dialled {
		return nil, errDropped
	}
	*dialled = true
	return http.ProxyFromEnvironment(r)
}

// IsBeforeSending reports whether an error came from connecting, so that no server has had the request.
func IsBeforeSending(err error) bool {
	network, isNetwork := errors.AsType[*net.OpError](err)
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return isUntrusted || isNetwork && (network.Op == "dial" || network.Op == "proxyconnect")
}
