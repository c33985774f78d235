// Package fabric holds the facts about Microsoft Fabric's REST API: its operations, their limits,
// and what a throttled response looks like. The facts are embedded tables; nothing here decides
// whether a call gets through.
package fabric

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

// An Identity is a user or service principal. Quotas belong to one, or to its whole tenant.
type Identity struct {
	Tenant, Name string
}

// A Bucket is a quota that many operations of one identity share.
type Bucket string

// The buckets. Power BI's own API draws on none.
const (
	Platform Bucket = "platform"
	Jobs     Bucket = "jobs"
	LRO      Bucket = "lro"
	NoBucket Bucket = "none"
)

// Choices lists the buckets.
func (Bucket) Choices() []string {
	return []string{string(Platform), string(Jobs), string(LRO), string(NoBucket)}
}

// IsBucket reports whether name is that of a bucket rather than of an operation.
func IsBucket(name string) bool {
	return slices.Contains([]Bucket{Platform, Jobs, LRO}, Bucket(name))
}

// LimitTitle names the limit on a bucket or an operation, for a sentence or a chart.
func LimitTitle(name string) string {
	switch Bucket(name) {
	case Platform:
		return "the platform quota"
	case Jobs:
		return "the job scheduler's quota"
	case LRO:
		return "the quota for polling long-running operations"
	}
	return "the limit on " + name
}

// An Effect is what an operation does to a tenant.
type Effect string

// The effects. Compute starts work that uses capacity units.
const (
	Read    Effect = "read"
	Write   Effect = "write"
	Compute Effect = "compute"
)

// Choices lists the effects.
func (Effect) Choices() []string { return []string{string(Read), string(Write), string(Compute)} }

// Paging is how a list is continued.
type Paging uint8

// The kinds of paging.
const (
	Unpaged Paging = iota
	ByToken        // continuationToken
	BySkip         // $top and $skip
)

// A TokenPlace is where a request carries the continuation token.
type TokenPlace uint8

// The places of a token.
const (
	InQuery       TokenPlace = iota
	QuotedInQuery            // in single quotes
	QuotedAlone              // in single quotes, in place of the required parameters
	InBody
)

// An Operation is one endpoint of the API.
type Operation struct {
	Name     string
	Method   string
	Path     string // with {parameters}, and any query that selects this operation
	Bucket   Bucket
	Effect   Effect
	Statuses []int // of a success

	Required    []string // the query parameters that every first request must have
	ContentType string   // of the request's body
	Protocol    Protocol // of the query in that body

	Task      TaskKind // that it starts
	HasResult bool     // that task leaves something to fetch
	Polls     TaskKind // that it reports on
	Fetches   TaskKind // whose result it returns
	Lists     TaskKind // whose latest tasks it lists, so that it can serve as a poll

	// The operations that follow the task that it starts. History and Result may be nil.
	Poll, History, Result *Operation

	Session SessionRole

	List     bool
	Paging   Paging
	TokenIn  TokenPlace
	Rows     string // the field that holds a list's rows, in any letter case; empty if the body is the array
	PageSize int    // the most rows in a page

	Bulk     Bulk
	Creates  *Creation // nil if it adds nothing that lasts
	Recycles bool      // it deletes an item into the recycle bin, unless it is told hardDelete
	Later    LaterCompute

	Latency time.Duration // typical, where it is known to differ from DefaultLatency
	Shares  string        // the operation whose limits this one counts against
	Instead string        // a list or bulk operation that does the work of many of these

	segments [PerSharedDataset + 1]int
}

// Bulk says where the response of a bulk call tells of each thing that it worked on.
type Bulk struct {
	Rows   string // a gjson path; empty if the call works on one thing
	Status string // the field of a row that says whether it succeeded, if there is one
}

// JSON is the content type of nearly every request.
const JSON = "application/json"

// DefaultLatency is the median of recorded GET requests.
const DefaultLatency = 1200 * time.Millisecond

// assumedPageSize stands in where Microsoft publishes no page size.
const assumedPageSize = 100

// NewOperation describes an endpoint that the catalog lacks, from its method and path alone.
func NewOperation(name, method, path string) *Operation {
	op := &Operation{
		Name: name, Method: method, Path: path, Bucket: Platform, Effect: Write,
		Statuses: []int{http.StatusOK}, ContentType: JSON, PageSize: assumedPageSize,
	}
	op.findResources()
	if IsReadMethod(method) {
		op.Effect = Read
	}
	switch lower := strings.ToLower(path); {
	case !strings.HasPrefix(lower, "/v1/"):
		op.Bucket = NoBucket
	case strings.HasPrefix(lower, "/v1/operations/"):
		op.Bucket = LRO
	case strings.Contains(lower, "/jobs/"):
		op.Bucket = Jobs
	}
	return op
}

// IsReadMethod reports whether HTTP promises that a method changes nothing.
func IsReadMethod(method string) bool { return method == http.MethodGet || method == http.MethodHead }

// Selector is the query that tells op from its beta or preview twin, such as beta=true, or "".
func (op *Operation) Selector() string {
	_, selector, _ := strings.Cut(op.Path, "?")
	return selector
}

// PowerBI reports whether op belongs to Power BI's own API, whose errors have another shape.
func (op *Operation) PowerBI() bool { return IsPowerBI(op.Path) }

// IsPowerBI reports whether path belongs to Power BI's own API.
func IsPowerBI(path string) bool { return hasPrefixFold(path, "/v1.0/myorg") }

// Admin reports whether op needs a tenant administrator.
func (op *Operation) Admin() bool {
	path := strings.ToLower(op.Path)
	return strings.HasPrefix(path, "/v1/admin/") || strings.HasPrefix(path, "/v1.0/myorg/admin/")
}

// WorkPath begins the path of an operation that stands for compute with no API call.
const WorkPath = "/tensile/work/"

// IsWork reports whether op stands for compute with no API call, so that only a simulator has it.
func (op *Operation) IsWork() bool { return strings.HasPrefix(op.Path, WorkPath) }

// Interactive reports whether a capacity counts op's compute as interactive. Microsoft counts
// whatever is in doubt as background.
func (op *Operation) Interactive() bool {
	return op.IsWork() || op.Protocol != NoQuery
}

// LimitName is the name under which op's own limits are filed.
func (op *Operation) LimitName() string {
	if op.Shares != "" {
		return op.Shares
	}
	return op.Name
}

// IsAPI reports whether path belongs to the REST API of Fabric or of Power BI.
func IsAPI(path string) bool {
	return hasPrefixFold(path, "/v1/") || hasPrefixFold(path, "/v1.0/myorg/")
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}
