package target

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"path/filepath"
	"slices"

	"tensile/attack"
	"tensile/attack/live"
	"tensile/fabric"
	"tensile/internal/input"
	"tensile/internal/words"
	"tensile/plans"
	"tensile/plans/document"
	"tensile/trace"
)

// CleanupOptions say how a journal is cleared.
type CleanupOptions struct {
	Options
	Forget bool // give up whatever cannot be deleted
}

// Clean deletes what a live run has left behind, and nothing else. The error says if any of that remains.
func Clean(ctx context.Context, dir string, options CleanupOptions) (*Cleanup, error) {
	// A journal needs none of the folder's other files to be whole.
	folder := &trace.Folder{Dir: dir}
	if _, err := trace.Open(dir); err != nil && !folder.Has(live.JournalFile) {
		return nil, err
	}
	journal, err := live.OpenJournal(folder)
	if err != nil {
		return nil, err
	}
	defer journal.Close()
	j := janitor{journal: journal, dir: dir, options: &options.Options, forget: options.Forget}
	if !journal.HasChores() {
		return j.clean(ctx)
	}
	// A folder may come from anyone, so it cannot by itself send a token to a host of its choosing.
	if j.needsSignIn() && !options.Allows(live.SignInURL) {
		return nil, input.Errorf("the run went to %s with real tokens; to send them there again, pass --allow sign-in",
			words.Quote(journal.Name))
	}
	journal.CAFile = cmp.Or(options.CAFile, journal.CAFile)
	if j.target, err = journal.Target(); err != nil {
		return nil, err
	}
	if journal.SignIn {
		tokens, err := signInAgain(ctx, folder, journal, options.Auth, j.target.TLS)
		if err != nil {
			return newCleanup(journal, 0, j.command(), nil), err
		}
		defer tokens.Close()
		j.target.Token = tokens.Token
	}
	options.Tell(fmt.Sprintf("This deletes up to %s that the run created at %s.",
		words.Count(len(journal.Left()), "thing"), journal.Name))
	if err := options.Confirm(); err != nil {
		return nil, err
	}
	return j.clean(ctx)
}

// signInAgain signs in as each identity that has something left: by auth, or else as the run's plan says.
func signInAgain(
	ctx context.Context,
	folder *trace.Folder,
	journal *live.Journal,
	auth plans.Auth,
	trust *tls.Config,
) (*live.Tokens, error) {
	var identities map[string]plans.Identity
	if auth == "" {
		// The rest of the plan may need variables that only the run was given.
		source, err := plans.Open(folder.Path(trace.PlanFile))
		if err != nil {
			return nil, err
		}
		root, err := document.Parse(source.File, source.Text)
		if err == nil && root.Get("identities") != nil {
			err = root.Get("identities").Decode(&identities)
		}
		if err != nil {
			return nil, err
		}
	}
	var signers []live.Signer
	for _, e := range journal.Left() {
		signer := live.Signer{
			Name:     e.Identity,
			Identity: liveIdentity(identities[e.Identity]),
			Op:       fabric.NewOperation("", e.Method, e.Path),
		}
		if auth != "" {
			signer.Identity = live.FromEnvironment(live.Auth(auth), live.Identity{})
		}
		signers = append(signers, signer)
	}
	return live.SignIn(ctx, signers, trust)
}

// A janitor does one cleanup of a journal.
type janitor struct {
	journal *live.Journal
	target  attack.Target
	dir     string
	options *Options
	forget  bool
}

func (j *janitor) needsSignIn() bool {
	return j.journal.SignIn && j.journal.Name != live.Fabric && !j.journal.IsLoopback()
}

// command is what a user types to run the cleanup again.
func (j *janitor) command() string {
	command := "tensile cleanup " + words.Shell(j.dir)
	if j.needsSignIn() {
		command += " --allow " + string(live.SignInURL)
	}
	return command
}

// clean goes on after ctx has ended, for as long as the user has patience.
func (j *janitor) clean(ctx context.Context) (*Cleanup, error) {
	o := j.options
	before := j.journal.Deleted
	defer context.AfterFunc(ctx, func() {
		o.Tell(fmt.Sprintf("Deleting what the run created. Another Ctrl-C leaves the rest to `%s`.", j.command()))
	})()
	j.target.Patience = o.Patience
	stopped := j.journal.Clean(o.Patience, j.target, func(w live.Wait) { o.Tell(waitWords(w)) })
	cleanup := newCleanup(j.journal, j.journal.Deleted-before, j.command(), stopped)
	if line := j.journal.Damaged; line > 0 {
		at := input.Place{File: filepath.Join(j.dir, live.JournalFile), Line: line}
		return cleanup, at.Errorf("the journal is damaged here, so more may be left than it shows; " +
			"mend the line or remove it")
	}
	if j.forget && stopped == nil {
		j.journal.Forget()
		cleanup.Forget()
		return cleanup, j.journal.Unwritten
	}
	isAllowed := func(e *live.Entry) bool { return e.State == live.Kept && !e.Owed }
	if n := len(slices.DeleteFunc(slices.Clone(cleanup.Left), isAllowed)); n > 0 {
		return cleanup, fmt.Errorf("the run has left %s behind", words.Count(n, "thing"))
	}
	return cleanup, nil
}
