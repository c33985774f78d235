package live

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"tensile/fabric"
	"tensile/internal/testkit"
	"tensile/plans"
	"tensile/trace"
)

const (
	newWorkspace = "{call: create-workspace, as: workspace, body: {displayName: 'w-${run}'}}"
	newFolder    = "{call: create-folder, with: {workspaceId: $w}, as: folder, body: {displayName: f}}"
	newItem      = "{call: create-item, with: {workspaceId: $w}, as: item, body: {displayName: i, type: Notebook}}"
	itemInFolder = "{call: create-item, with: {workspaceId: $w}, " +
		"body: {displayName: i, type: Notebook, folderId: $folder.id}}"
	unfollowed = "{call: create-item, with: {workspaceId: $w}, follow: false, " +
		"body: {displayName: 'i-${run}', type: Notebook}}"
	bulkImport = "{call: bulk-import-item-definitions, with: {workspaceId: $w}, body: {}}"
)

func TestEveryCreationIsDeletedOrAnnouncedAsLasting(t *testing.T) {
	deleted, lasting := 0, 0
	for _, op := range fabric.Builtin().Operations() {
		if op.Creates == nil {
			continue
		}
		t.Run(op.Name, func(t *testing.T) {
			s := newStage(t)
			s.assume(someID)
			s.assume("/roleAssignments")
			target := strings.Replace(op.Path, "/v1/workspaces/{workspaceId}", workspace, 1)
			target = regexp.MustCompile(`\{\w+\}`).ReplaceAllString(target, someID)
			const body = "{displayName: x, name: x, type: Notebook}"
			step := fmt.Sprintf("{call: '%s %s', cu_seconds: 1, body: %s}", op.Method, target, body)
			outlook := foresee(t, step)
			s.run(step)
			if slices.Contains(outlook.Lasting, op.Name) {
				lasting++
				s.clean()
				s.leaves("kept")
				return
			}
			deleted++
			s.leaves("created")
			path := s.journal.Left()[0].Path
			s.clean()
			s.leaves()
			s.holds()
			method, sent, _ := strings.Cut(s.requests()[0], " ")
			by := op.Creates.DeletedBy
			if fabric.Builtin().Route(method, sent) != by || !strings.HasPrefix(sent, path) ||
				!strings.Contains(sent, by.Selector()) {
				t.Errorf("cleanup sent %s, want %s at %s", s.requests()[0], by.Name, path)
			}
			if by.Recycles != strings.Contains(sent, "hardDelete=true") {
				t.Errorf("cleanup sent %s", s.requests()[0])
			}
		})
	}
	t.Logf("%d are deleted, and %d last", deleted, lasting)
}

func TestWorkspaceTakesAllInItAlong(t *testing.T) {
	s := newStage(t)
	s.run(newWorkspace + ", {call: create-item, body: {displayName: i, type: Notebook}}, {call: commit-to-git}," +
		"{call: pbi-post-rows-in-group, with: {datasetId: d, tableName: t}, times: 3}")
	s.leaves("kept", "kept", "created", "created")
	s.clean()
	s.leaves()
	if len(s.requests()) != 1 {
		t.Errorf("cleanup sent %q", s.requests())
	}
}

func TestWorkspaceThatStaysIsEmptied(t *testing.T) {
	s := newStage(t)
	s.run(newWorkspace + ", {call: create-item, body: {displayName: i, type: Notebook}}")
	s.on("DELETE", 1, problem(http.StatusForbidden, "InsufficientPrivileges"))
	s.clean()
	s.leaves("created 403 Forbidden InsufficientPrivileges")
}

func TestItemsAreDeletedForGoodSoThatTheirFolderCanGo(t *testing.T) {
	s := newStage(t)
	s.run(newFolder + "," + itemInFolder)
	s.clean()
	s.leaves()
	s.holds()
}

func TestFolderIsTriedAgainOnceItsItemHasGone(t *testing.T) {
	s := newStage(t)
	s.run(newFolder + "," + strings.Replace(itemInFolder, "body:", "follow: false, body:", 1))
	s.leaves("pending", "created")
	s.clean()
	s.leaves()
	s.holds()
}

func TestItemGoesToTheRecycleBinIfItsIdentityMayDoNoMore(t *testing.T) {
	for _, status := range []int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden} {
		s := newStage(t)
		s.run(newFolder + "," + itemInFolder)
		s.on("hardDelete", always, problem(status, "InsufficientWorkspaceRole"))
		s.clean()
		s.leaves("recycled", "created 400 Bad Request FolderNotEmpty")

		s.principal = "admin"
		s.reopen()
		s.clean()
		s.leaves()
		s.holds()
	}
}

func TestWhatThePlanItselfDeletesIsFollowed(t *testing.T) {
	const at = "with: {workspaceId: $w, itemId: $item.id"
	const softly = ", {call: delete-notebook, with: {workspaceId: $w, notebookId: $item.id}}"
	for steps, want := range map[string][]string{
		newItem + ", {call: delete-item, " + at + ", hardDelete: true}}": nil,
		newItem + ", {call: update-item, " + at + "}, body: {}}":         {"created"},
		newItem + softly:          {"recycled"},
		newItem + softly + softly: {"recycled"},
		newItem + softly + ", {call: recover-item, " + at + "}}":            {"created"},
		newItem + softly + ", {call: delete-recoverable-item, " + at + "}}": nil,
		newWorkspace + ", {call: pbi-delete-group}":                         nil,
		"{call: provision-identity, with: {workspaceId: $w}, times: 2}":     {"created"},
		newItem + ", {call: provision-identity, with: {workspaceId: $w}}, " +
			"{call: deprovision-identity, with: {workspaceId: $w}}": {"created"},
	} {
		s := newStage(t)
		s.run(steps)
		s.leaves(want...)
		s.clean()
		s.leaves()
		s.holds()
	}
}

func TestOnlyFabricsNotFoundToTheMakerMeansGone(t *testing.T) {
	notFound := problem(http.StatusNotFound, "WorkspaceNotFound")
	for name, c := range map[string]struct {
		principal string
		answer    http.HandlerFunc
		want      []string
	}{
		"to the maker": {"maker", notFound, nil},
		"to another": {
			"other",
			notFound,
			[]string{"created 404 Not Found WorkspaceNotFound, but not to the principal"},
		},
		"from a proxy":      {"maker", reply(http.StatusNotFound, "<html>Not Found</html>"), []string{"created 404"}},
		"with no body":      {"maker", reply(http.StatusNotFound, ""), []string{"created 404"}},
		"a redirect":        {"maker", reply(http.StatusFound, "", "Location", "/login"), []string{"created 302"}},
		"an error in a 200": {"maker", problem(http.StatusOK, "Broken"), []string{"created 200 with an error inside"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			s.run(newWorkspace)
			s.principal = c.principal
			s.on("DELETE", always, c.answer)
			s.clean()
			s.leaves(c.want...)
		})
	}
}

func TestItemThatIsNotFoundIsLookedForInTheRecycleBin(t *testing.T) {
	for name, purge := range map[string]struct {
		times         int
		holds, leaves []string
	}{"allowed": {}, "denied": {always, []string{"i"}, []string{"recycled or gone"}}} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			s.on("DELETE", 1, s.carriedOut(drop))
			s.run(newItem + ", {call: delete-item, with: {workspaceId: $w}}")
			s.on("recoverableItems", purge.times, problem(http.StatusForbidden, "InsufficientWorkspaceRole"))
			s.clean()
			s.leaves(purge.leaves...)
			s.holds(purge.holds...)
		})
	}
}

func TestCreationWhoseAnswerIsLostIsFoundByTheRunInItsName(t *testing.T) {
	for name, answer := range map[string]http.HandlerFunc{
		"dropped":         drop,
		"a server error":  reply(http.StatusInternalServerError, ""),
		"a gateway error": reply(http.StatusGatewayTimeout, ""),
		"cut off":         reply(http.StatusCreated, `{"id": "0a`),
		"no operation":    reply(http.StatusAccepted, ""),
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			s.on("POST", always, s.carriedOut(answer))
			s.run("{call: create-item, with: {workspaceId: $w}, times: 2, " +
				"body: {displayName: '${n}-${run}', type: Notebook}}")
			s.leaves("sent", "sent")
			s.clean()
			s.leaves()
			s.holds()
			if s.sent("GET") != 1 {
				t.Errorf("cleanup sent %q, want one list for both", s.requests())
			}
		})
	}
}

func TestThingOfTheSameNameThatMayBeOlderIsNeverDeleted(t *testing.T) {
	s := newStage(t)
	s.on("POST", 1, drop)
	s.run("{call: create-workspace, body: {displayName: workspace_1}}")
	s.later()
	s.clean()
	s.leaves("sent something has its name")
	if s.sent("DELETE") > 0 {
		t.Errorf("cleanup sent %q", s.requests())
	}
}

func TestRetriedCreationIsOneThing(t *testing.T) {
	s := newStage(t)
	s.on("POST", 1, reply(http.StatusServiceUnavailable, ""))
	s.on("DELETE", always, problem(http.StatusForbidden, "No"))
	s.run("{call: create-workspace, times: 2, body: {displayName: w}}")
	s.later()
	s.clean()
	s.leaves("created 403")
}

func TestWhatNoListShowsInTimeWasNeverMade(t *testing.T) {
	for name, c := range map[string]struct {
		principal string
		list      int
		want      []string
	}{
		"to the maker": {"maker", 0, nil},
		"to another":   {"other", 0, []string{"sent only the principal"}},
		"in no list":   {"maker", always, []string{"sent the list could not be read"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			s.on("POST", 1, drop)
			s.on("GET", c.list, reply(http.StatusOK, "{}"))
			s.run(newWorkspace)
			s.principal = c.principal
			s.later()
			s.clean()
			s.leaves(c.want...)
			if s.journal.Deleted > 0 {
				t.Error("what was never made counts as deleted")
			}
		})
	}
}

func TestCleanupSaysWhatItWaitsFor(t *testing.T) {
	for name, c := range map[string]struct {
		steps, request string
		answer         http.HandlerFunc
		want           Wait
	}{
		"a refusal": {
			newWorkspace,
			"DELETE",
			reply(http.StatusTooManyRequests, "", "Retry-After", "3600"),
			Wait{For: time.Hour, Refused: "delete-workspace"},
		},
		"an operation": {
			unfollowed,
			"GET /v1/operations",
			reply(http.StatusOK, `{"status": "Running"}`),
			Wait{For: time.Minute, Running: 1},
		},
		"no answer": {newWorkspace, "POST", drop, Wait{Unanswered: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			s.on(c.request, always, c.answer)
			s.run(c.steps)
			s.journal.Left()[0].ShowsBy = time.Now().Add(time.Hour)
			ctx, giveUp := context.WithCancel(t.Context())
			var got Wait
			err := s.journal.Clean(ctx, s.target(), func(w Wait) {
				got = w
				giveUp()
			})
			got.For = min(got.For, c.want.For)
			if got != c.want || !errors.Is(err, context.Canceled) || len(s.journal.Left()) != 1 {
				t.Errorf("it told of %+v and ended with %v, want %+v", got, err, c.want)
			}
		})
	}
}

func TestOperationsAreFollowedToWhatTheyMade(t *testing.T) {
	failed := reply(http.StatusOK, `{"status": "Failed"}`)
	for name, c := range map[string]struct {
		steps, request string
		answer         http.HandlerFunc
		want           []string
	}{
		"a forgotten operation": {
			unfollowed,
			"GET /v1/operations",
			problem(http.StatusNotFound, "EntityNotFound"),
			nil,
		},
		"a result that is gone": {unfollowed, "/result", problem(http.StatusBadRequest, "OperationHasNoResult"), nil},
		"a denied poll": {
			unfollowed,
			"GET /v1/operations",
			problem(http.StatusForbidden, "No"),
			[]string{"pending 403"},
		},
		"a failure":             {newItem, "GET /v1/operations", failed, nil},
		"a failure of many":     {bulkImport, "GET /v1/operations", failed, []string{"sent"}},
		"a result with no rows": {bulkImport, "/result", reply(http.StatusOK, "{}"), []string{"kept"}},
		"one row made and one failed": {
			strings.Replace(bulkImport, "body:", "follow: false, body:", 1), "/result",
			reply(http.StatusOK,
				`{"importItemDefinitionsDetails": [{"itemId": "1", "operationType": "Create"}, `+
					`{"operationStatus": "Failed"}]}`),
			nil,
		},
		"two rows made and one failed": {
			strings.Replace(bulkImport, "body:", "follow: false, body:", 1), "/result",
			reply(http.StatusOK, `{"importItemDefinitionsDetails": [{"itemId": "1", "operationType": "Create"},
				{"itemId": "2", "operationType": "Create"}, {"operationStatus": "Failed"}]}`), nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			s.on(c.request, always, c.answer)
			s.run(c.steps)
			s.clean()
			s.leaves(c.want...)
			if c.steps == unfollowed && c.want == nil {
				s.holds()
			}
		})
	}
}

func TestOperationThatNeverEndsIsLeftAsPending(t *testing.T) {
	s := newStage(t)
	s.run(newWorkspace + "," + unfollowed)
	s.on("DELETE", always, problem(http.StatusForbidden, "No"))
	s.on("GET /v1/operations", always, reply(http.StatusOK, `{"status": "Running"}`))
	s.journal.patience = 400 * time.Millisecond
	s.clean()
	s.leaves("pending", "created 403")
}

func TestRunThatCreatesNothingHasNoJournal(t *testing.T) {
	s := newStage(t)
	s.run("{call: list-workspaces}, {call: update-workspace, with: {workspaceId: $w}, body: {description: d}}")
	s.clean()
	if s.folder.Has(JournalFile) || len(s.requests()) > 0 {
		t.Errorf("there is a journal, or cleanup sent %q", s.requests())
	}
}

func TestDeletionThatFailsLaterLeavesTheThing(t *testing.T) {
	s := newStage(t)
	s.run("{call: provision-identity, with: {workspaceId: $w}}")
	s.on("deprovision", 1, reply(http.StatusAccepted, "", "Location", "/v1/operations/"+someID, "Retry-After", "0.001"))
	s.on(someID, 1, reply(http.StatusOK, `{"status": "Failed"}`))
	s.clean()
	s.leaves("created its operation failed")
}

func TestRequestThatWasRefusedOrNeverSentMadeNothing(t *testing.T) {
	s := newStage(t)
	s.run("{call: create-workspace, body: {displayName: Workspace_1}}")
	s.leaves()
	s.server.Close()
	s.run(newWorkspace)
	s.leaves()
}

func TestRouteThatTheCatalogLacksMayCreateUnlessThePlanSaysOtherwise(t *testing.T) {
	for effect, want := range map[string][]string{"write": {"kept"}, "read": nil} {
		s := newStage(t)
		s.on("POST", always, reply(http.StatusOK, ""))
		s.run("{call: POST /v1/things, times: 3, effect: " + effect + "}")
		s.leaves(want...)
	}
}

func TestWhatFabricSaidItMadeIsNeverTakenForAbsent(t *testing.T) {
	s := newStage(t)
	s.on("POST", 1, reply(http.StatusCreated, `{"id": "0a`))
	s.run(newWorkspace)
	s.later()
	s.clean()
	s.leaves("sent it was created, but no list shows it")
}

func TestServerErrorGivesACreationTimeToShow(t *testing.T) {
	s := newStage(t)
	s.on("POST", 1, s.carriedOut(reply(http.StatusServiceUnavailable, "")))
	s.on("GET", 1, reply(http.StatusOK, `{"value": []}`))
	s.run(newWorkspace)
	s.journal.Left()[0].ShowsBy = s.journal.Left()[0].ShowsBy.Add(20 * time.Minute) // for a slow machine
	s.clean()
	s.holds()
}

func TestSearchEndsThoughItsListDoesNot(t *testing.T) {
	s := newStage(t)
	s.on("POST", 1, drop)
	s.on("GET", always, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"value": [], "continuationToken": "%sx"}`, r.FormValue("continuationToken"))
	})
	s.run(newWorkspace)
	s.clean()
	s.leaves("sent the list could not be read")
}

func TestDamagedLineIsNeverTakenForNothing(t *testing.T) {
	for text, want := range map[string]int{"\x00\x00\x00": 1, "{\n \"n\": 0\n}": 2, "\n{\"targ": 0} {
		s := newStage(t)
		testkit.Check(t, s.write(text))
		if s.journal.Damaged != want {
			t.Errorf("%q: the damage is on line %d, want %d", text, s.journal.Damaged, want)
		}
	}
}

func TestOverwritingShortcutsAreListedOnceAndNotDeleted(t *testing.T) {
	s := newStage(t)
	s.assume("/items/i/")
	s.run("{call: create-shortcut, times: 2, " +
		"with: {workspaceId: $w, itemId: i, shortcutConflictPolicy: OverwriteOnly}}")
	s.leaves("kept")
	if s.journal.HasChores() {
		t.Error("cleanup has something to send")
	}
	s.journal.Forget()
	s.reopen()
	s.leaves()
}

func TestCleanupGivesUpOnATargetThatKeepsFailing(t *testing.T) {
	s := newStage(t)
	s.run("{call: create-workspace, times: 9, body: {displayName: 'w${n}'}}")
	s.on("DELETE", always, problem(http.StatusUnauthorized, "Unauthorized"))
	err := s.cleanUntil(t.Context())
	if err == nil || len(s.requests()) != mostDenied || len(s.journal.Left()) != 9 {
		t.Errorf("it sent %d requests, left %d things and ended with %v", len(s.requests()), len(s.journal.Left()), err)
	}
}

// A disk takes so many writes, and then half of one.
type disk struct {
	io.WriteCloser
	writes int
}

func (d *disk) Write(p []byte) (int, error) {
	d.writes--
	if d.writes == -1 {
		n, _ := d.WriteCloser.Write(p[:len(p)/2])
		return n, syscall.ENOSPC
	}
	return d.WriteCloser.Write(p)
}

func TestFullDiskStopsTheRunButNotItsCleanup(t *testing.T) {
	for writes := range 5 {
		s := newStage(t)
		open := s.journal.open
		s.journal.open = func() (io.WriteCloser, error) {
			file, err := open()
			return &disk{file, writes}, err
		}
		err := s.play(&Guard{Bounds: allowing(Write)},
			"{call: create-workspace, times: 9, body: {displayName: 'w${n}'}}")
		if want := (writes + 1) / 2; !errors.Is(err, syscall.ENOSPC) || len(s.requests()) != want {
			t.Errorf("after %d writes: sent %q and ended with %v, want %d requests", writes, s.requests(), err, want)
		}
		s.clean()
		s.holds()
		s.reopen()
		s.leaves()
	}
}

func TestNothingIsCreatedWithoutAJournal(t *testing.T) {
	s := newStage(t)
	testkit.Check(t, os.Mkdir(s.folder.Path(JournalFile), 0o700))
	if err := s.play(&Guard{Bounds: allowing(Write)}, newWorkspace); err == nil || len(s.requests()) > 0 {
		t.Errorf("it sent %q and ended with %v", s.requests(), err)
	}
	if _, err := OpenJournal(s.folder); err == nil {
		t.Error("a folder is read as a journal")
	}
}

func (s *stage) write(lines ...string) error {
	testkit.Check(s, os.WriteFile(s.folder.Path(JournalFile), []byte(strings.Join(lines, "\n")), 0o600))
	var err error
	s.journal, err = OpenJournal(&trace.Folder{Dir: s.folder.Dir})
	return err
}

func TestJournalOfFormat1IsCleared(t *testing.T) {
	s := newStage(t)
	s.on("/result", always, reply(http.StatusOK, `{"id": "`+someID+`"}`))
	testkit.Check(t, s.write(`{"target":"http://x","sign_in":false}`,
		`{"n":0,"state":"created","identity":"default","operation":"create-spark-capacity-custom-pool",`+
			`"path":"/v1/capacities/c/spark/pools/p"}`,
		`{"n":2,"state":"finished","identity":"default","operation":"mine","path":"`+workspace+`/items","task":"a"}`,
		`{"n":3,"state":"finished","identity":"default","operation":"post /v1/things","path":"/v1/things","task":"b"}`,
		`{"n":4,"state":"crea`))
	target := s.target()
	target.Token = nil
	testkit.Check(t, s.journal.Clean(t.Context(), target, nil))
	s.leaves("kept")
	if s.sent("pools/p?beta=true") != 1 || s.sent(someID+"?hardDelete=true") != 1 {
		t.Errorf("cleanup sent %q", s.requests())
	}
}

func TestTargetWithoutSignInGetsTheRunsOwnPlaceholder(t *testing.T) {
	s := newStage(t)
	s.run(newWorkspace)
	var got fabric.Identity
	s.on("DELETE", 1, func(_ http.ResponseWriter, r *http.Request) {
		got = fabric.ReadToken(r.Header.Get("Authorization")).Identity
	})
	target := s.target()
	target.Token = nil
	testkit.Check(t, s.journal.Clean(t.Context(), target, nil))
	if want := (fabric.Identity{Tenant: "t", Name: "maker"}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestJournalFromElsewhereCanOnlyDelete(t *testing.T) {
	const head = `{"target":"http://x"}`
	s := newStage(t)
	testkit.Check(t, s.write(head,
		`{"n":0,"state":"created","identity":"a","method":"POST","path":"`+workspace+`/items/i/jobs/t/instances"}`,
		`{"n":1,"state":"created","identity":"a","path":"/v1/unheard-of"}`))
	if s.journal.HasChores() {
		t.Error("cleanup has something to send")
	}
	crowd := []string{head}
	for n := range plans.MaxProcesses + 1 {
		crowd = append(crowd,
			fmt.Sprintf(`{"n":%d,"state":"created","identity":"i%[1]d","path":"/v1/workspaces/%[1]d"}`, n))
	}
	testkit.Check(t, s.write(crowd...))
	if err := s.cleanUntil(t.Context()); err == nil || len(s.requests()) > 0 {
		t.Errorf("for more identities than a run can have, it sent %q and ended with %v", s.requests(), err)
	}
	for _, lines := range [][]string{{`{"n":0,"state":"created"}`}, {head, `{"n":-1,"state":"created"}`}} {
		err := s.write(lines...)
		if err == nil || !strings.Contains(err.Error(), fmt.Sprint("created.jsonl:", len(lines))) {
			t.Errorf("%q: got %v", lines, err)
		}
	}
}
