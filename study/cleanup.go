package study

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"slices"

	"tensile/analysis"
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
	TargetOptions
	Forget bool // give up whatever cannot be deleted
}

// Cleanup deletes what a live run has left behind, and nothing else. The error says if any of that remains.
func Cleanup(ctx context.Context, dir string, options CleanupOptions) (*analysis.Cleanup, error) {
	folder, err := trace.Open(dir)
	if err != nil {
		return nil, err
	}
	journal, err := live.OpenJournal(folder)
	if err != nil {
		return nil, err
	}
	defer journal.Close()
	s := janitor{journal: journal, dir: dir, options: &options.TargetOptions, forget: options.Forget}
	if !journal.HasChores() {
		return s.clean(ctx)
	}
	// A folder may come from anyone, so it cannot by itself send a token to a host of its choosing.
	if s.needsSignIn() && !options.Allows(live.SignInURL) {
		return nil, input.Errorf("the run went to %s with real tokens; to send them there again, pass --allow sign-in", words.Quote(journal.Name))
	}
	journal.CAFile = cmp.Or(options.CAFile, journal.CAFile)
	if s.target, err = journal.Target(); err != nil {
		return nil, err
	}
	if journal.SignIn {
		tokens, err := signInAgain(ctx, folder, journal, options.Auth, s.target.TLS)
		if err != nil {
			return analysis.NewCleanup(journal, len(journal.Left()), s.command(), nil), err
		}
		defer tokens.Close()
		s.target.Token = tokens.Token
	}
	options.Tell(fmt.Sprintf("This deletes up to %s that the run created at %s.", words.Count(len(journal.Left()), "thing"), journal.Name))
	if err := options.Confirm(); err != nil {
		return nil, err
	}
	return s.clean(ctx)
}

// signInAgain signs in as each identity that has something left: by auth, or else as the run's plan says.
func signInAgain(ctx context.Context, folder *trace.Folder, journal *live.Journal, auth plans.Auth, trust *tls.Config) (*live.Tokens, error) {
	var identities map[string]plans.Identity
	if auth == "" {
		// The rest of the plan may need variables that only the run was given.
		source, err := plans.Open(folder.Path(trace.PlanFile))
		if err != nil {
			return nil, err
		}
		root, err := document.Parse(source.File, source.Text)
		if err == nil && root.Get("identities") != nil {
			err = document.Decode(root.Get("identities"), &identities)
		}
		if err != nil {
			return nil, err
		}
	}
	var signers []live.Signer
	for _, e := range journal.Left() {
		signer := live.Signer{Name: e.Identity, Identity: identities[e.Identity], Op: fabric.NewOperation("", e.Method, e.Path)}
		if auth != "" {
			signer.Identity = live.FromEnvironment(auth, plans.Identity{})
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
	options *TargetOptions
	forget  bool
}

func (s *janitor) needsSignIn() bool {
	return s.journal.SignIn && s.journal.Name != live.Fabric && !s.journal.IsLoopback()
}

// command is what a user types to run the cleanup again.
func (s *janitor) command() string {
	command := "tensile cleanup " + words.Shell(s.dir)
	if s.needsSignIn() {
		command += " --allow " + string(live.SignInURL)
	}
	return command
}

// clean goes on after ctx has ended, for as long as the user has patience.
func (s *janitor) clean(ctx context.Context) (*analysis.Cleanup, error) {
	o := s.options
	before := len(s.journal.Left())
	defer context.AfterFunc(ctx, func() {
		o.Tell(fmt.Sprintf("Deleting what the run created. Another Ctrl-C leaves the rest to `%s`.", s.command()))
	})()
	s.target.Patience = o.Patience
	stopped := s.journal.Clean(o.Patience, s.target, func(w live.Wait) { o.Tell(analysis.WaitWords(w)) })
	cleanup := analysis.NewCleanup(s.journal, before, s.command(), stopped)
	if s.forget && stopped == nil {
		s.journal.Forget()
		cleanup.Forget()
		return cleanup, s.journal.Unwritten
	}
	isAllowed := func(e *live.Entry) bool { return e.State == live.Kept && !e.Owed }
	if n := len(slices.DeleteFunc(slices.Clone(cleanup.Left), isAllowed)); n > 0 {
		return cleanup, fmt.Errorf("the run has left %s behind", words.Count(n, "thing"))
	}
	return cleanup, nil
}
