// Package attack sends the calls of an engine over HTTP. A Wire turns each call into a request, and
// each response into an answer. RealTime drives the engine on the wall clock. The package makes no
// decision on pacing, retrying, polling or paging: those belong to package engine.
package attack
