package fabric

import (
	"cmp"
	"strconv"
)

// parseOperation reads a row of operations.tsv, whose columns are these. An empty cell is none.
//
//	name                  ours; -beta or -preview only where there is a stable twin
//	method, path          as specified, with the query that selects a beta or preview
//	bucket, effect        inferred from the path and the description
//	success_codes         every 2xx
//	task                  the kind of task that it starts; see tasks.tsv
//	has_result            whether the task leaves something to fetch
//	rows_key, token_in    where a list has its rows, and how it is continued
//	page_size             the most rows in a page
//	required_query        parameters that need a value, joined by &
//	content_type          of the request
//	row_list, row_status  see Bulk
//	creates               see Novelty
//	new_id, deleted_by    see Creation
//	recycles              see Operation.Recycles
//	starts_compute_later  see LaterCompute
//	latency               the median of recorded calls
//	shares, instead       see Operation
//	basis                 the cells that are observed or inferred; the rest follow Microsoft's descriptions
//	spec_folder           where it is specified
func parseOperation(r row) *Operation {
	op := &Operation{
		Name:        r.text("name"),
		Method:      r.text("method"),
		Path:        r.text("path"),
		Bucket:      Bucket(r.text("bucket")),
		Effect:      Effect(r.text("effect")),
		Required:    r.list("required_query", "&"),
		ContentType: cmp.Or(r.text("content_type"), JSON),
		Task:        r.choose("task", taskKinds),
		PageSize:    cmp.Or(r.number("page_size"), assumedPageSize),
		Bulk:        Bulk{Rows: r.text("row_list"), Status: r.text("row_status")},
		Recycles:    r.text("recycles") == "yes",
		Later:       r.choose("starts_compute_later", laterComputes),
		Latency:     r.duration("latency"),
		Shares:      r.text("shares"),
		Instead:     r.text("instead"),
	}
	for _, code := range r.list("success_codes", ",") {
		op.Statuses = append(op.Statuses, must(strconv.Atoi(code)))
	}
	op.HasResult = op.Task != NoTask && r.choose("has_result", results)
	op.parseList(r)
	op.findResources()
	if r.text("creates") != "" {
		op.Creates = &Creation{
			Novelty:   r.choose("creates", novelties),
			ID:        r.list("new_id", ","),
			deletedBy: r.text("deleted_by"),
		}
	}
	return op
}

func (op *Operation) parseList(r row) {
	const wholeBody = "@this"
	op.List = r.text("rows_key") != ""
	if r.text("rows_key") != wholeBody {
		op.Rows = r.text("rows_key")
	}
	switch r.text("token_in") {
	case "":
	case "skip":
		op.Paging = BySkip
	default:
		op.Paging = ByToken
		op.TokenIn = r.choose("token_in", tokenPlaces)
	}
}

var (
	// Where it is unknown, the operation is a typed form of update-item-definition, which was seen to
	// have a result. Only the model assumes so: over HTTP the last poll says.
	results     = map[string]bool{"yes": true, "unknown": true, "no": false}
	tokenPlaces = map[string]TokenPlace{
		"query": InQuery, "quoted-query": QuotedInQuery, "quoted-query-alone": QuotedAlone, "body": InBody,
	}
	novelties = map[string]Novelty{
		"yes": AlwaysNew, "or-changes": NewOrChanged, "by-policy": NewByPolicy, "by-row": NewByRow,
	}
	laterComputes = map[string]LaterCompute{
		"": NoneLater, "yes": SurelyLater, "maybe": MaybeLater, "by-body": LaterByBody,
	}
)
