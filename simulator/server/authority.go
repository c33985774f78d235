package server

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"slices"
	"strings"
	"time"
)

// An Authority is a certificate authority made for one server. It can vouch only for that server's
// hosts and for loopback, and its key is dropped once it has signed the server's certificate.
type Authority struct {
	PEM []byte // its certificate, for clients to trust

	hosts  []string
	config *tls.Config
}

// NewAuthority makes an authority for the given host names. One such as *.example.com stands for
// the hosts directly under that domain.
func NewAuthority(hosts []string) (*Authority, error) {
	const life = 30 * 24 * time.Hour
	names := append(slices.Clip(hosts), "localhost")
	notBefore := time.Now().Add(-time.Hour)
	notAfter := time.Now().Add(life)

	root, rootKey, err := newRoot(names, notBefore, notAfter)
	if err != nil {
		return nil, err
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "tensile simulator"},
		NotBefore:   notBefore,
		NotAfter:    notAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		DNSNames:    names,
		IPAddresses: []net.IP{{127, 0, 0, 1}, net.IPv6loopback},
	}
	leaf, err := x509.CreateCertificate(rand.Reader, template, root, key.Public(), rootKey)
	if err != nil {
		return nil, err
	}
	certificate := tls.Certificate{Certificate: [][]byte{leaf}, PrivateKey: key}
	return &Authority{
		PEM:    pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Raw}),
		hosts:  hosts,
		config: &tls.Config{Certificates: []tls.Certificate{certificate}},
	}, nil
}

// newRoot makes a self-signed certificate that can vouch only for the hosts and for loopback.
func newRoot(hosts []string, notBefore, notAfter time.Time) (*x509.Certificate, *ecdsa.PrivateKey, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	var domains []string
	for _, host := range hosts {
		domains = append(domains, strings.TrimPrefix(host, "*."))
	}
	template := &x509.Certificate{
		Subject:                     pkix.Name{CommonName: "tensile simulator authority"},
		NotBefore:                   notBefore,
		NotAfter:                    notAfter,
		IsCA:                        true,
		BasicConstraintsValid:       true,
		MaxPathLenZero:              true,
		KeyUsage:                    x509.KeyUsageCertSign,
		PermittedDNSDomainsCritical: true,
		PermittedDNSDomains:         domains,
		PermittedIPRanges: []*net.IPNet{
			{IP: net.IP{127, 0, 0, 0}, Mask: net.CIDRMask(8, 32)},
			{IP: net.IPv6loopback, Mask: net.CIDRMask(128, 128)},
		},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, nil, err
	}
	root, err := x509.ParseCertificate(der)
	return root, key, err
}

// has reports whether a host is one of those that the authority was made for.
func (a *Authority) has(host string) bool {
	host = strings.ToLower(host)
	_, domain, _ := strings.Cut(host, ".")
	return slices.Contains(a.hosts, host) || slices.Contains(a.hosts, "*."+domain)
}

// answersFor reports whether a host is one that the server stands in for. A nil authority has none.
func (a *Authority) answersFor(host string) bool {
	return a != nil && (a.has(host) || IsLoopback(host))
}

// IsLoopback reports whether a host, without a port, is this machine.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
