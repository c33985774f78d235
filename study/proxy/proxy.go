// Package proxy gives someone's own client the pace that Fabric's limits allow, and records what it sends.
package proxy

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"tensile/analysis"
	"tensile/attack/live"
	"tensile/attack/proxy"
	"tensile/fabric"
	"tensile/internal/input"
	"tensile/internal/words"
	"tensile/model"
	"tensile/plans"
	"tensile/simulator/server"
	"tensile/study"
	"tensile/study/listen"
	"tensile/trace"
)

// Options say where a proxy listens and forwards to, and how it paces.
type Options struct {
	Listen  string
	Target  string // live.Fabric, or the URL of a stand-in
	CAFile  string
	Quota   model.Share
	Copies  int // of the proxy that cannot see each other
	NoPace  bool
	MaxHold time.Duration

	// Until is told where the proxy is, and returns when it should stop. The error, if it is an
	// *exec.ExitError, is that of the client.
	Until func(listen.Address) error
}

// hosts are those whose TLS ends at the proxy.
var hosts = []string{fabric.Host, fabric.PowerBIHost, fabric.ClusterHosts}

func (o *Options) check() (err error) {
	switch {
	case o.Quota <= 0 || o.Quota > 1:
		return input.Errorf("--quota is out of range; give more than 0%% and at most 100%%")
	case o.Copies < 1:
		return input.Errorf("--share is out of range; give the number of proxies, at least 1")
	case o.NoPace && (o.Quota != 1 || o.Copies != 1):
		return input.Errorf("--no-pace holds nothing, so --quota and --share have no effect; leave one side out")
	}
	o.Listen, err = listen.ParseAddress(o.Listen)
	if err != nil {
		return err
	}
	host, _, _ := net.SplitHostPort(o.Listen) // it has just been checked
	if !server.IsLoopback(host) {
		return input.Errorf("--listen %s: tokens pass through the proxy, so it listens only on loopback; "+
			"write an address such as 127.0.0.1:8080", words.Quote(o.Listen))
	}
	return nil
}

// forwarding checks the options, and returns those of the handler, but for its sink.
func (o *Options) forwarding(service *model.Service) (proxy.Options, error) {
	options := proxy.Options{
		Service: service,
		Quota:   float64(o.Quota),
		Copies:  o.Copies,
		NoPace:  o.NoPace,
		MaxHold: o.MaxHold,
	}
	if o.Target == "simulator" {
		return options, input.Errorf("--target: the proxy embeds no simulator; give the URL of tensile serve")
	}
	// The client's tokens are real, so they go only where those of a live run may.
	target, err := live.Destination{Name: o.Target, SignIn: true, CAFile: o.CAFile}.Target()
	options.TLS = target.TLS
	if err == nil && o.Target != live.Fabric {
		options.Target, err = url.Parse(target.URL)
	}
	return options, cmp.Or(o.check(), err)
}

// Proxy paces and records a client until that ends.
func Proxy(setup study.Setup, options Options) (study.Result, error) {
	service, err := plans.Overlay(model.Service{}, setup.Service)
	if err != nil {
		return study.Result{}, err
	}
	forwarding, err := options.forwarding(&service)
	if err != nil {
		return study.Result{}, err
	}
	roots, err := trustedRoots(options.CAFile)
	if err != nil {
		return study.Result{}, err
	}
	authority, err := server.NewAuthority(hosts)
	if err != nil {
		return study.Result{}, err
	}
	log := listen.NewLog()
	forwarding.Sink = log
	handler := proxy.New(forwarding)
	source := trace.FromFabric
	dial := server.DialThrough(http.ProxyFromEnvironment, forwarding.TLS)
	if forwarding.Target != nil {
		source = trace.FromURL
		dial = avoidingFabric(dial)
	}
	listener, err := server.ListenAndRelay(options.Listen, handler, authority, dial)
	if err != nil {
		return study.Result{}, err
	}
	defer listener.Close()
	folder, file, err := setup.BeginTraffic("proxy", "proxy", source, &plans.Plan{Service: service})
	if err != nil {
		return study.Result{}, err
	}
	defer file.Close()
	log.Open(file, folder)
	address := listen.Address{URL: listener.URL, Proxy: listener.URL, NoProxy: noProxy(), Counts: log.Counts}
	address.CAFile, err = listen.SaveRoots(folder, slices.Concat(authority.PEM, roots))
	if err != nil {
		return study.Result{}, err
	}

	clientErr := log.Flushing(func() error { return options.Until(address) })

	if !listen.HasRun(clientErr) {
		return study.Result{}, clientErr
	}
	listener.Shutdown()
	totals := handler.Close()
	recorded, err := log.Close(folder, service.Catalog())
	if err != nil {
		return study.Result{}, err
	}
	summary := newSummary(folder.Manifest, recorded, &service, totals)
	summary.Attempts, _ = log.Counts()
	summary.Paced = !options.NoPace
	summary.MaxHold = analysis.Seconds(options.MaxHold)
	summary.Findings = findings(summary, folder.Dir, clientErr)
	return study.Conclude(folder, summary)
}

// avoidingFabric keeps a rehearsal from reaching Fabric's other hosts, such as OneLake's.
func avoidingFabric(dial server.Dialer) server.Dialer {
	return func(ctx context.Context, address string) (net.Conn, error) {
		if fabric.IsHost((&url.URL{Host: address}).Hostname()) {
			return nil, errors.New("with --target, nothing goes to real Fabric")
		}
		return dial(ctx, address)
	}
}
