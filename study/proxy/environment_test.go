package proxy

import (
	"bytes"
	"context"
	"encoding/pem"
	"net"
	"slices"
	"testing"

	"tensile/internal/testkit"
	"tensile/simulator/server"
)

func TestBundleKeepsTheUsersRootsAndNoKey(t *testing.T) {
	company, err := server.NewAuthority(nil)
	testkit.Check(t, err)
	key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: []byte("s3cret")})
	file := testkit.File(t, "roots.pem", string(slices.Concat(key, company.PEM)))
	t.Setenv("REQUESTS_CA_BUNDLE", file)
	t.Setenv("CURL_CA_BUNDLE", file)
	roots, err := trustedRoots("")
	testkit.Check(t, err)
	if n := bytes.Count(roots, company.PEM); n != 1 || bytes.Contains(roots, key) {
		t.Errorf("the bundle has the root %d times, or has the key", n)
	}
}

func TestNoProxyLosesOnlyWhatExemptsFabric(t *testing.T) {
	t.Setenv("NO_PROXY", "localhost,.microsoft.com,*,corp.test,windows.net,10.0.0.0/8")
	if got := noProxy(); got != "localhost,corp.test,10.0.0.0/8" {
		t.Errorf("got %s", got)
	}
}

func TestRehearsalDialsNoHostOfFabric(t *testing.T) {
	var dialled []string
	dial := avoidingFabric(func(_ context.Context, address string) (net.Conn, error) {
		dialled = append(dialled, address)
		return nil, net.ErrClosed
	})
	for _, address := range []string{"onelake.dfs.fabric.microsoft.com:443", "login.test:443"} {
		_, _ = dial(t.Context(), address)
	}
	if !slices.Equal(dialled, []string{"login.test:443"}) {
		t.Errorf("it dialled %v", dialled)
	}
}
