package proxy

import (
	"encoding/pem"
	"net/url"
	"os"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"tensile/internal/input"
	"tensile/study/listen"
)

// systemRootFiles are where Linux, macOS and the BSDs keep their trusted roots. Windows has no such file.
var systemRootFiles = []string{
	"/etc/ssl/certs/ca-certificates.crt",
	"/etc/pki/tls/certs/ca-bundle.crt",
	"/etc/ssl/ca-bundle.pem",
	"/etc/ssl/cert.pem",
}

// trustedRoots returns the certificates that a client trusts without the proxy, and those of caFile. The
// variables that name the proxy's authority replace a client's roots, and its sign-in needs them.
func trustedRoots(caFile string) ([]byte, error) {
	files := append(slices.Clip(systemRootFiles), caFile)
	for _, name := range listen.RootVariables {
		files = append(files, os.Getenv(name))
	}
	var roots []byte
	seen := map[string]bool{}
	for _, file := range files {
		text, _ := os.ReadFile(file) // most of them do not exist
		for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
			// Such a file may hold a private key as well.
			if block.Type == "CERTIFICATE" && !seen[string(block.Bytes)] {
				seen[string(block.Bytes)] = true
				roots = append(roots, pem.EncodeToMemory(block)...)
			}
		}
	}
	if roots == nil {
		return nil, input.Errorf("this system has no file of trusted roots, which the command needs to sign in; " +
			"name one with --ca-file, such as the one that `python -m certifi` prints")
	}
	return roots, nil
}

// noProxy returns the user's NO_PROXY, less the entries by which a client would reach Fabric unpaced.
func noProxy() string {
	entries := strings.Split(httpproxy.FromEnvironment().NoProxy, ",")
	return strings.Join(slices.DeleteFunc(entries, exemptsFabric), ",")
}

func exemptsFabric(entry string) bool {
	proxyFor := (&httpproxy.Config{HTTPSProxy: "127.0.0.1", NoProxy: entry}).ProxyFunc()
	return slices.ContainsFunc(hosts, func(host string) bool {
		proxy, _ := proxyFor(&url.URL{Scheme: "https", Host: host}) // the proxy's address is well formed
		return proxy == nil
	})
}
