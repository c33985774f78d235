// Package serve answers how someone's own client behaves when it is throttled.
package serve

import (
	"cmp"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"

	"tensile/fabric"
	"tensile/internal/guid"
	"tensile/internal/input"
	"tensile/internal/words"
	"tensile/model"
	"tensile/plans"
	"tensile/simulator"
	"tensile/simulator/entra"
	"tensile/simulator/server"
	"tensile/simulator/tenant"
	"tensile/study"
	"tensile/study/listen"
	"tensile/trace"
)

// Options say how a simulator listens, and for whom.
type Options struct {
	Listen string
	TLS    bool
	Hosts  []string // for which it answers as a proxy
	Speed  float64
	Tenant tenant.Seed
	Strict bool // the verdict on the client decides the exit code

	// Until is told where the simulator is, and returns when it should stop. The error, if it is an
	// *exec.ExitError, is that of the client.
	Until     func(listen.Address) error
	IsCommand bool // Until runs a client, which must then send something
}

// MaxSpeed bounds Options.Speed.
const MaxSpeed = 100_000

func (o *Options) check() (err error) {
	counts := []int{o.Tenant.Workspaces, o.Tenant.Items, o.Tenant.Folders}
	switch {
	case o.Speed < 1 || o.Speed > MaxSpeed:
		return input.Errorf("--speed is out of range; give 1 to %s", words.Number(MaxSpeed))
	case slices.Min(counts) < 0 || slices.Max(counts) > tenant.MaxSeeded:
		return input.Errorf("--workspaces, --items and --folders take 0 to %s", words.Number(tenant.MaxSeeded))
	}
	for _, id := range o.Tenant.Empty {
		if !guid.Valid(id) {
			return input.Errorf("--workspace %s is not a GUID", words.Quote(id))
		}
	}
	for i, host := range o.Hosts {
		o.Hosts[i] = strings.ToLower(host)
		if !regexp.MustCompile(`^[a-z\d-]+(\.[a-z\d-]+)*$`).MatchString(o.Hosts[i]) {
			return input.Errorf("--host %s is not a host name; write one such as %s", words.Quote(host), fabric.Host)
		}
	}
	o.Listen, err = listen.ParseAddress(o.Listen)
	return err
}

// Serve runs a simulator for someone's own client, and judges how that behaved.
func Serve(setup study.Setup, options Options) (study.Result, error) {
	service, err := plans.Overlay(model.Service{}, setup.Service)
	if err = cmp.Or(err, options.check()); err != nil {
		return study.Result{}, err
	}
	log := listen.NewLog()
	sim := simulator.New(simulator.Options{
		Service: service,
		Seed:    setup.Seed,
		Tenant:  options.Tenant,
		Speed:   options.Speed,
		Sink:    log,
	})
	front, err := newFront(sim, options)
	if err != nil {
		return study.Result{}, err
	}
	listener, err := server.Listen(options.Listen, front.handler, front.authority)
	if err != nil {
		return study.Result{}, err
	}
	defer listener.Close()
	folder, file, err := setup.BeginTraffic("serve", "serve", trace.FromSimulator, &plans.Plan{Service: service})
	if err != nil {
		return study.Result{}, err
	}
	defer file.Close()
	log.Open(file, folder)
	if err := folder.SetSpeed(options.Speed); err != nil {
		return study.Result{}, err
	}
	address, err := addressOf(listener, front.authority, folder, options.TLS)
	address.Counts = log.Counts
	if err != nil {
		return study.Result{}, err
	}
	if options.IsCommand {
		home, err := newHome()
		if err != nil {
			return study.Result{}, err
		}
		defer home.remove()
		address.Inherited, err = fakeCredentials(os.Environ(), front.issuer, home.path, listener.URL)
		if err != nil {
			return study.Result{}, err
		}
	}

	clientErr := log.Flushing(func() error { return options.Until(address) })

	if !listen.HasRun(clientErr) {
		return study.Result{}, clientErr
	}
	listener.Shutdown()
	recorded, err := log.Close(folder, service.Catalog())
	if err != nil {
		return study.Result{}, err
	}
	calls, _ := log.Counts()
	header := study.Header{Manifest: folder.Manifest}
	served := newSummary(header, recorded, &service, sim.Capacities(), calls)
	served.expect(options, clientErr)
	served.Findings = findings(served, options.IsCommand, clientErr)
	return study.Conclude(folder, served)
}

// A front is what clients meet. Only one with an authority can be a proxy, and so stand in for Entra.
type front struct {
	handler   http.Handler
	authority *server.Authority
	issuer    *entra.Issuer
}

func newFront(sim http.Handler, options Options) (front, error) {
	if !options.TLS && !options.IsCommand {
		return front{handler: sim}, nil
	}
	issuer, err := entra.New()
	if err != nil {
		return front{}, err
	}
	authority, err := server.NewAuthority(append(slices.Clip(options.Hosts), entra.Host))
	return front{handler: issuer.Before(sim), authority: authority, issuer: issuer}, err
}

func addressOf(
	listener *server.Server,
	authority *server.Authority,
	folder *trace.Folder,
	secure bool,
) (a listen.Address, err error) {
	a.URL = listener.URL
	if secure {
		a.URL = listener.SecureURL()
	}
	if authority == nil {
		return a, nil
	}
	a.Proxy = listener.URL
	a.CAFile, err = listen.SaveRoots(folder, authority.PEM)
	return a, err
}
