package fabric

import (
	"slices"
	"strings"
)

// The hosts of the two APIs, and the scopes of tokens for them.
const (
	Host              = "api." + fabricDomain
	PowerBIHost       = "api." + powerBIDomain
	ClusterHosts      = "*." + clusterDomain // to which a Location header may point
	TokenScope        = "https://" + Host + "/.default"
	PowerBITokenScope = "https://" + clusterDomain + "/powerbi/api/.default"
)

const (
	fabricDomain  = "fabric.microsoft.com"
	powerBIDomain = "powerbi.com"
	clusterDomain = "analysis.windows.net" // of the regional clusters behind both APIs
)

// Domains lists the domains under which the real service answers.
func Domains() []string { return []string{fabricDomain, powerBIDomain, clusterDomain} }

// IsHost reports whether a host name, without a port, is one of the Domains or under one.
func IsHost(name string) bool {
	name = "." + strings.TrimSuffix(strings.ToLower(name), ".")
	return slices.ContainsFunc(Domains(), func(domain string) bool { return strings.HasSuffix(name, "."+domain) })
}
