package fabric_test

import (
	"testing"

	"tensile/fabric"
)

func TestRealHostsAreKnownByWholeLabelsInAnyCase(t *testing.T) {
	for name, want := range map[string]bool{
		fabric.Host:                      true,
		fabric.PowerBIHost:               true,
		"API.Fabric.Microsoft.com.":      true,
		"powerbi.com":                    true,
		"wabi-west.analysis.windows.net": true,
		"notpowerbi.com":                 false,
		"api.powerbi.com.example":        false,
		"":                               false,
	} {
		if got := fabric.IsHost(name); got != want {
			t.Errorf("%q: got %v", name, got)
		}
	}
}
