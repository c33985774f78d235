package fabric_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"tensile/fabric"
)

const guid = "0a0a0a0a-1111-4111-8111-111111111111"

func TestTargetsHaveOneSpelling(t *testing.T) {
	for target, want := range map[string]string{
		"/v1//admin/./x/../items/":        "/v1/admin/items",
		"/v1/%61dmin/%2e%2E/w%2fx":        "/v1/w%2Fx",
		"/../v1/Zürich 1\\2":              "/v1/Z%C3%BCrich%201%5C2",
		"/g?$filter=name eq 'Zürich'&a=%": "/g?$filter=name%20eq%20'Z%C3%BCrich'&a=%25",
		"/g?next=a/../b?c%26d+e":          "/g?next=a/../b?c%26d+e",
	} {
		if got := fabric.Normalise(target); got != want || fabric.Normalise(got) != got {
			t.Errorf("%s is sent as %s, want %s", target, got, want)
		}
	}
}

func TestReachIsTheWorstThatARequestMayDo(t *testing.T) {
	const w = "/v1/workspaces/w"
	parts := func(path string) string {
		return `{"definition": {"parts": [{"path": "a"}, {"path": "` + path + `"}]}}`
	}
	for _, c := range []struct {
		request, body string
		stated        fabric.Effect
		want          string
	}{
		{"GET " + w, "", "", ""},
		{"GET /v1/workspaces/admin", "", "", ""},
		{"GET /v1/unheard-of", "", "", ""},
		{"GET /v1/unheard-of", "", fabric.Write, "write"},
		{"GET /v2/tenant/Admin/x", "", "", "admin"},
		{"POST /v1/unheard-of", "", "", "write compute"},
		{"POST /v1/unheard-of", "", fabric.Write, "write"},
		{"POST /v1/unheard-of", "", fabric.Compute, "compute"},
		{"DELETE /v1/unheard-of", "", fabric.Read, "write"},
		{"POST " + w + "/items/i/jobs/t/instances", "", fabric.Read, "compute"},
		{"POST " + w + "/items/i%2Fx/getDefinition", "", fabric.Read, "write compute"},
		{"POST " + w + "/lakehouses/l/livyApi/versions/v/sessions", "", "", "compute"},
		{"POST /v1.0/myorg/datasets/d/executeDaxQueries", "", "", "compute"},
		{"POST " + w + "/dataflows/d/jobs/execute/schedules", "", fabric.Write, "write compute"},
		{"POST " + w + "/lakehouses/l/tables/t/load", "", "", "write compute"},
		{"POST " + w + "/graphQLApis/g/graphql", `{"query": "{ rows }"}`, "", "compute"},
		{"POST " + w + "/graphQLApis/g/graphql", `{"query": "mutation { drop }"}`, "", "write compute"},
		{"POST " + w + "/items/i/updateDefinition", parts("DatabaseSchema.kql"), "", "write compute"},
		{"POST " + w + "/git/updateFromGit", "", "", "write compute"},
		{"POST " + w + "/git/updateFromGit", "", fabric.Write, "write"},
		{"POST " + w + "/items", `{"type": "Notebook", "displayName": "eventhouse"}`, "", "write"},
		{"POST " + w + "/items", `{"type": "Notebook", "TYPE": "Event\u0073tream"}`, "", "write compute"},
		{"POST " + w + "/items", `{type: 'Eventhouse'}`, "", "write compute"},
		{"POST " + w + "/notebooks/n/updateDefinition", parts("notebook-content.py"), "", "write"},
		{"POST " + w + "/notebooks/n/updateDefinition", "\ufeff" + parts(".schedules"), "", "write compute"},
		{
			"POST " + w + "/items/bulkImportDefinitions",
			`{"definitionParts": [{"path": "/a.Reflex/.platform"}]}`,
			"",
			"write compute",
		},
	} {
		method, target, _ := strings.Cut(c.request, " ")
		reach := fabric.ReachOf(method, target, []byte(c.body), c.stated)
		var got []string
		for i, does := range []bool{reach.Writes, reach.Computes, reach.Admin} {
			if does {
				got = append(got, []string{"write", "compute", "admin"}[i])
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s %s stated as %q: got %v, want %q", c.request, c.body, c.stated, got, c.want)
		}
	}
}

func TestASuccessMustBeWhole(t *testing.T) {
	for _, c := range []struct {
		op, contentType, body string
		want                  fabric.Flaw
	}{
		{"get-item", fabric.ContentType, `{"id": "a", "error": null, "errors": []}`, fabric.Flawless},
		{"get-item", fabric.ContentType, ``, fabric.Flawless},
		{"get-item", fabric.ContentType, `{"id": "a"`, fabric.CutOff},
		{"get-item", "text/plain", `{"id": 1,`, fabric.CutOff},
		{"get-item", "Application/JSON", `{"id": 1,`, fabric.CutOff},
		{"list-items", "text/plain", `Access denied`, fabric.CutOff},
		{"list-items", fabric.ContentType, ``, fabric.CutOff},
		{"get-apache-airflow-job-file", "application/octet-stream", `{% template`, fabric.Flawless},
		{"get-item", fabric.ContentType, `{"errorCode": "Broken"}`, fabric.ErrorInside},
		{"pbi-list-groups", fabric.ContentType, `{"error": {"code": "Broken"}}`, fabric.ErrorInside},
		{"list-items", fabric.ContentType, `{"value": [{"error": {"code": "data"}}]}`, fabric.Flawless},
		{"execute-graphql-query", fabric.ContentType, `{"data": {}, "errors": [{"message": "m"}]}`, fabric.ErrorInside},
		{"pbi-execute-queries", fabric.ContentType, `{"results": [{"error": {"code": "c"}}]}`, fabric.ErrorInside},
		{
			"pbi-execute-queries",
			fabric.ContentType,
			`{"results": [{"tables": [{"error": {"code": "c"}}]}]}`,
			fabric.ErrorInside,
		},
		{
			"pbi-execute-queries",
			fabric.ContentType,
			`{"results": [{"tables": [{"rows": [{"error": "data"}]}]}]}`,
			fabric.Flawless,
		},
		{
			"get-operation-state",
			fabric.ContentType,
			`{"status": "Failed", "error": {"errorCode": "c"}}`,
			fabric.Flawless,
		},
		{"pbi-get-export-status", fabric.ContentType, `{"status": "Failed", "error": {"code": "c"}}`, fabric.Flawless},
		{"bulk-create-shortcuts", fabric.ContentType, `{"value": [{"status": "Succeeded"}]}`, fabric.Flawless},
		{
			"bulk-create-shortcuts",
			fabric.ContentType,
			`{"value": [{"status": "Succeeded"}, {"status": "Failed"}]}`,
			fabric.RowFailed,
		},
		{
			"pbi-admin-set-labels",
			fabric.ContentType,
			`{"reports": [{"status": "Succeeded"}], "datasets": [{"status": "NotFound"}]}`,
			fabric.RowFailed,
		},
	} {
		op := fabric.Builtin().Named(c.op)
		got := fabric.Judge(op, op, http.StatusOK, http.Header{"Content-Type": {c.contentType}}, []byte(c.body))
		if got.Flaw != c.want {
			t.Errorf("%s answering %s: got %q, want %q", c.op, c.body, got.Flaw, c.want)
		}
	}
}

func TestEachListIsContinuedInItsOwnWay(t *testing.T) {
	for _, c := range []struct{ op, target, body, want string }{
		{"list-items", "/i?type=a&ContinuationToken=old", "", "/i?type=a&continuationToken=a%2Bb%3D "},
		{"pbi-admin-list-published-to-web", "/i", "", "/i?continuationToken='a%2Bb%3D' "},
		{
			"pbi-admin-list-activity-events",
			"/i?startDateTime=1&$filter=f&endDateTime=2",
			"",
			"/i?$filter=f&continuationToken='a%2Bb%3D' ",
		},
		{
			"search-catalog",
			"/i",
			`{"search": "x", "continuationToken": "old"}`,
			`/i {"continuationToken":"a+b%3D","search":"x"}`,
		},
	} {
		target, body := fabric.Builtin().Named(c.op).NextPage(c.target, []byte(c.body), "a+b%3D")
		if got := target + " " + string(body); got != c.want {
			t.Errorf("%s: got %s, want %s", c.op, got, c.want)
		}
	}
	got, _ := fabric.SkipTo("/g?%24top=100&$expand=users&$SKIP=7", 200, 100)
	if got != "/g?$expand=users&$top=100&$skip=207" {
		t.Errorf("by $skip: got %s", got)
	}
}

func TestOnlyWhatIsSureToBeNewIsDeleted(t *testing.T) {
	const item = "/v1/workspaces/w/items/i"
	const shortcut = `{"path": "/Files/a b", "name": "s"}`
	for _, c := range []struct {
		op, target string
		status     int
		body       string
		want       []string
		more       bool
	}{
		{
			"pbi-create-group",
			"/v1.0/myorg/groups",
			200,
			`{"id": "` + guid + `"}`,
			[]string{"/v1.0/myorg/groups/" + guid},
			false,
		},
		{"create-workspace", "/v1/workspaces", 201, `{"id": "Bearer secret"}`, nil, true},
		{"create-workspace", "/v1/workspaces", 201, `{"id": "` + guid + `"`, nil, true},
		{"connect-git", "/v1/workspaces/w/git/connect", 200, ``, []string{"/v1/workspaces/w/git/disconnect"}, false},
		{
			"schedule-dataflow-execute", "/v1/workspaces/w/dataflows/i/jobs/execute/schedules",
			201, `{"id": "` + guid + `"}`,
			[]string{item + "/jobs/execute/schedules/" + guid}, false,
		},
		{"create-shortcut", item + "/shortcuts", 200, shortcut, []string{item + "/shortcuts/Files/a%20b/s"}, false},
		{"create-shortcut", item + "/shortcuts?shortcutConflictPolicy=CreateOrOverwrite", 200, shortcut, nil, true},
		{
			"create-shortcut",
			item + "/shortcuts?shortcutConflictPolicy=CreateOrOverwrite",
			201,
			shortcut,
			[]string{item + "/shortcuts/Files/a%20b/s"},
			false,
		},
		{"create-shortcut", item + "/shortcuts", 201, `{"path": "../..", "name": "."}`, nil, true},
		{"create-shortcut", item + "/shortcuts", 201, `{"path": "%2e%2e", "name": "%2e"}`, nil, true},
		{
			"bulk-create-shortcuts", item + "/shortcuts/bulkCreate", 200,
			`{"value": [{"status": "Failed", "result": {"path": "Files", "name": "old"}}, ` +
				`{"status": "Succeeded", "result": ` + shortcut + `}]}`,
			[]string{item + "/shortcuts/Files/a%20b/s"}, false,
		},
		{"bulk-create-shortcuts", item + "/shortcuts/bulkCreate", 200, `{}`, nil, true},
		{
			"bulk-import-item-definitions", "/v1/workspaces/w/items/bulkImportDefinitions", 200,
			`{"importItemDefinitionsDetails": [{"itemId": "1", "operationType": "Update"},
				{"itemId": "2", "operationType": "Create"},
			{"operationStatus": "Failed"}]}`,
			[]string{"/v1/workspaces/w/items/2"}, false,
		},
		{
			"bulk-import-item-definitions",
			"/v1/workspaces/w/items/bulkImportDefinitions",
			200,
			`{"importItemDefinitionsDetails": [{"itemId": "1"}]}`,
			nil,
			true,
		},
	} {
		got := fabric.Builtin().Named(c.op).Made(c.target, c.status, []byte(c.body))
		if !slices.Equal(got.Paths, c.want) || got.More != c.more {
			t.Errorf("%s answering %d %s: got %+v, want %v and more=%t", c.target, c.status,
				c.body, got, c.want, c.more)
		}
	}
}

func TestOnlyFabricsOwnNotFoundCounts(t *testing.T) {
	for _, c := range []struct {
		op, body string
		want     bool
	}{
		{"delete-item", `{"errorCode": "ItemNotFound"}`, true},
		{"delete-item", `{"errorCode": "NotFound"}`, false},
		{"delete-item", `{"error": {"code": "ResourceNotFound"}}`, false},
		{"delete-item", `<html>ItemNotFound</html>`, false},
		{"delete-item", ``, false},
		{"pbi-delete-group", `{"error": {"code": "PowerBIEntityNotFound"}}`, true},
	} {
		if got := fabric.IsNotFound(fabric.Builtin().Named(c.op), http.StatusNotFound, []byte(c.body)); got != c.want {
			t.Errorf("%s answering %s: got %t", c.op, c.body, got)
		}
	}
}
