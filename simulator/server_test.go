package simulator_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	goruntime "runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/fake"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"tensile/fabric"
	"tensile/internal/testkit"
	"tensile/simulator"
	"tensile/simulator/server"
	"tensile/simulator/tenant"
	"tensile/trace"
)

type refusals struct{ atomic.Int32 }

func (r *refusals) Add(a *trace.Attempt) {
	if a.Refused() {
		r.Int32.Add(1)
	}
}

// listen serves with an authority for api.fabric.test, and returns a transport that trusts it.
func listen(t *testing.T, options simulator.Options) (*server.Server, *http.Transport) {
	authority, err := server.NewAuthority([]string{"api.fabric.test"})
	testkit.Check(t, err)
	listener, err := server.Listen("127.0.0.1:0", simulator.New(options), authority)
	testkit.Check(t, err)
	t.Cleanup(listener.Close)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority.PEM)
	return listener, &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: 256}
}

func TestAzuresOwnPipelinePagesCreatesAndWaits(t *testing.T) {
	var refused refusals
	options := simulator.Options{
		Service: service(t, "{limits: {list-items: 2/min}}"),
		Tenant:  tenant.Seed{Workspaces: 1, Items: 450},
		Speed:   20,
		Sink:    &refused,
	}
	listener, transport := listen(t, options)
	bearer := runtime.NewBearerTokenPolicy(&fake.TokenCredential{}, []string{fabric.TokenScope}, nil)
	pipeline := runtime.NewPipeline("test", "v1", runtime.PipelineOptions{PerRetry: []policy.Policy{bearer}},
		&azcore.ClientOptions{Transport: &http.Client{Transport: transport}})
	items := listener.SecureURL() + "/v1/workspaces/" + tenant.FirstWorkspace + "/items"

	request, err := runtime.NewRequest(t.Context(), http.MethodPost, items)
	testkit.Check(t, err)
	testkit.Check(t, runtime.MarshalAsJSON(request, tenant.Resource{DisplayName: "mine", Type: "Notebook"}))
	accepted, err := pipeline.Do(request) //nolint:bodyclose // the poller closes it
	testkit.Check(t, err)
	poller, err := runtime.NewPoller[tenant.Resource](accepted, pipeline, nil)
	testkit.Check(t, err)
	_, err = poller.PollUntilDone(t.Context(), &runtime.PollUntilDoneOptions{Frequency: time.Second})
	testkit.Check(t, err)

	type page struct {
		Value           []tenant.Resource
		ContinuationURI string
	}
	var all []tenant.Resource
	for pager := runtime.NewPager(runtime.PagingHandler[page]{
		More: func(p page) bool { return p.ContinuationURI != "" },
		Fetcher: func(ctx context.Context, last *page) (p page, err error) {
			next := items
			if last != nil {
				next = last.ContinuationURI
			}
			//nolint:bodyclose // reading it closes it
			response, err := runtime.FetcherForNextLink(ctx, pipeline, next, nil, nil)
			if err == nil {
				err = runtime.UnmarshalAsJSON(response, &p)
			}
			return p, err
		},
	}); pager.More(); {
		p, err := pager.NextPage(t.Context())
		testkit.Check(t, err)
		all = append(all, p.Value...)
	}
	if len(all) != 451 || all[450].DisplayName != "mine" || accepted.StatusCode != http.StatusAccepted ||
		refused.Load() == 0 {
		t.Errorf("got %d items after a %d and %d refusals", len(all), accepted.StatusCode, refused.Load())
	}
}

func status(transport *http.Transport, target, token string, at time.Duration) (int, error) {
	request, err := http.NewRequest(http.MethodGet, target, nil)
	if err != nil {
		return 0, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + token}, simulator.HeaderTime: {strconv.Itoa(int(at))}}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return response.StatusCode, err
}

func TestManyConnectionsGetExactlyTheLimitInEachWindow(t *testing.T) {
	options := simulator.Options{Service: service(t, "{limits: {platform: 300/min}}"), Virtual: true}
	listener, transport := listen(t, options)
	for window := range 3 {
		var accepted atomic.Int32
		var clients sync.WaitGroup
		for range 256 {
			clients.Go(func() {
				for range 3 {
					at := time.Duration(window) * time.Minute
					code, err := status(transport, listener.URL+"/v1/workspaces", "one", at)
					if err != nil {
						t.Error(err)
					} else if code == http.StatusOK {
						accepted.Add(1)
					}
				}
			})
		}
		clients.Wait()
		if accepted.Load() != 300 {
			t.Errorf("window %d accepted %d calls", window, accepted.Load())
		}
	}
}

func heap() uint64 {
	var stats goruntime.MemStats
	goruntime.GC()
	goruntime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func TestManyTokensLeaveMemoryBounded(t *testing.T) {
	tokens := 1_000_000
	if testing.Short() {
		tokens = 2 * simulator.MaxIdentities
	}
	c := newClient(t, "{latency: 0s}", tenant.Seed{})
	request := httptest.NewRequest(http.MethodGet, "/v1/workspaces", nil)
	for i := range tokens {
		request.Header.Set("Authorization", "Bearer "+strconv.Itoa(i))
		c.ServeHTTP(httptest.NewRecorder(), request)
	}
	if used := heap(); used > 64<<20 {
		t.Errorf("the heap holds %d MiB", used>>20)
	}
	c.want("200", "GET /v1/workspaces")
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestSlowClientsAndHugeBodiesLeaveItAnswering(t *testing.T) {
	listener, transport := listen(t, simulator.Options{Service: service(t, "{latency: 0s}")})
	const post = "POST /v1/workspaces HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer me\r\nContent-Length: %d\r\n\r\n"
	dial := func(text string) net.Conn {
		conn, err := net.Dial("tcp", strings.TrimPrefix(listener.URL, "http://"))
		testkit.Check(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		_, err = io.WriteString(conn, text)
		testkit.Check(t, err)
		return conn
	}
	for range 100 {
		dial("")
		dial("GET /v1/work")
		dial(fmt.Sprintf(post, 100))
	}
	_, err := io.CopyN(dial(fmt.Sprintf(post, simulator.MaxBody)), zeros{}, 80<<20)
	testkit.Check(t, err)
	answer := make([]byte, len("HTTP/1.1 413"))
	if _, err := io.ReadFull(dial(fmt.Sprintf(post, simulator.MaxBody+1)), answer); string(answer) != "HTTP/1.1 413" {
		t.Errorf("got %q, %v", answer, err)
	}
	code, err := status(transport, listener.SecureURL()+"/v1/workspaces", "me", 0)
	if code != http.StatusOK || heap() > 64<<20 {
		t.Errorf("got %d, %v, with %d MiB on the heap", code, err, heap()>>20)
	}
}
