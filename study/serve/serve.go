// Package serve answers how someone's own client behaves when it is throttled.
package serve

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/internal/words"
	"tensile/model"
	"tensile/plans"
	"tensile/simulator"
	"tensile/simulator/server"
	"tensile/simulator/tenant"
	"tensile/study"
	"tensile/trace"
	"tensile/trace/recording"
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
	Until     func(Address) error
	IsCommand bool // Until runs a client, which must then send something
}

// An Address is how clients reach a simulator.
type Address struct {
	URL    string
	Proxy  string // empty without an authority
	CAFile string
	Counts func() (calls, refused int)
}

// Environment is the variables that send a client's calls to the simulator, and make it trust that.
func (a Address) Environment() []string {
	variables := []string{
		"TENSILE_URL=" + a.URL,
		"NO_PROXY=",
		"no_proxy=",
		"HTTPS_PROXY=" + a.Proxy,
		"https_proxy=" + a.Proxy,
	}
	for _, name := range []string{"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"} {
		variables = append(variables, name+"="+a.CAFile)
	}
	return variables
}

// The limits of a simulator.
const (
	MaxSpeed    = 100_000
	MaxRecorded = 2_000_000 // requests; later ones are answered and counted
)

func (o *Options) check() error {
	counts := []int{o.Tenant.Workspaces, o.Tenant.Items, o.Tenant.Folders}
	switch {
	case o.Speed < 1 || o.Speed > MaxSpeed:
		return input.Errorf("--speed is out of range; give 1 to %s", words.Number(MaxSpeed))
	case slices.Min(counts) < 0 || slices.Max(counts) > tenant.MaxSeeded:
		return input.Errorf("--workspaces, --items and --folders take 0 to %s", words.Number(tenant.MaxSeeded))
	}
	for _, id := range o.Tenant.Empty {
		if uuid.Validate(id) != nil {
			return input.Errorf("--workspace %s is not a GUID", words.Quote(id))
		}
	}
	for i, host := range o.Hosts {
		o.Hosts[i] = strings.ToLower(host)
		if !regexp.MustCompile(`^[a-z\d-]+(\.[a-z\d-]+)*$`).MatchString(o.Hosts[i]) {
			return input.Errorf("--host %s is not a host name; write one such as %s", words.Quote(host), fabric.Host)
		}
	}
	if !strings.Contains(o.Listen, ":") {
		o.Listen = "127.0.0.1:" + o.Listen
	}
	if _, _, err := net.SplitHostPort(o.Listen); err != nil {
		return input.Errorf("--listen %s: write an address and a port, such as 127.0.0.1:8080", words.Quote(o.Listen))
	}
	return nil
}

// Serve runs a simulator for someone's own client, and judges how that behaved.
func Serve(setup study.Setup, options Options) (study.Result, error) {
	service, err := plans.Overlay(model.Service{}, setup.Service)
	if err = cmp.Or(err, options.check()); err != nil {
		return study.Result{}, err
	}
	var authority *server.Authority
	if options.TLS || options.IsCommand {
		if authority, err = server.NewAuthority(options.Hosts); err != nil {
			return study.Result{}, err
		}
	}
	log := &serveLog{}
	log.mu.Lock() // until it has a file
	sim := simulator.New(simulator.Options{
		Service: service,
		Seed:    setup.Seed,
		Tenant:  options.Tenant,
		Speed:   options.Speed,
		Sink:    log,
	})
	listener, err := server.Listen(options.Listen, sim, authority)
	if err != nil {
		return study.Result{}, err
	}
	defer listener.Close()
	folder, file, err := setup.BeginTraffic("serve", "serve", trace.FromSimulator, &plans.Plan{Service: service})
	if err != nil {
		return study.Result{}, err
	}
	defer file.Close()
	log.writer = trace.NewWriter(file, folder.Began)
	log.mu.Unlock()
	address, err := addressOf(listener, authority, folder, options.TLS)
	address.Counts = log.counts
	if err != nil {
		return study.Result{}, err
	}

	clientErr := log.flushing(func() error { return options.Until(address) })

	if _, ran := errors.AsType[*exec.ExitError](clientErr); clientErr != nil && !ran {
		return study.Result{}, clientErr
	}
	listener.Shutdown()
	served, err := judgeServed(folder, service, sim.Capacities(), log, options.Speed)
	if err != nil {
		return study.Result{}, err
	}
	served.expect(options, clientErr)
	served.Findings = findings(served, options.IsCommand, clientErr)
	return study.Conclude(folder, served)
}

func addressOf(
	listener *server.Server,
	authority *server.Authority,
	folder *trace.Folder,
	secure bool,
) (a Address, err error) {
	const caFile = "ca.pem"
	a.URL = listener.URL
	if secure {
		a.URL = listener.SecureURL()
	}
	if authority == nil {
		return a, nil
	}
	a.Proxy = listener.URL
	a.CAFile, err = filepath.Abs(folder.Path(caFile))
	return a, cmp.Or(err, folder.Write(caFile, authority.PEM))
}

// judgeServed reads back what a simulator has recorded.
func judgeServed(
	folder *trace.Folder,
	service model.Service,
	capacities []model.Running,
	log *serveLog,
	speed float64,
) (*Summary, error) {
	reader := recording.NewReader(service.Catalog())
	err := log.close()
	calls, _ := log.counts()
	if err == nil && calls > 0 {
		err = study.ReadFile(context.Background(), folder.Path(trace.ResultsFile), reader.Read)
	}
	return newSummary(study.Header{Manifest: folder.Manifest}, reader.Close(), &service, capacities, calls, speed), err
}
