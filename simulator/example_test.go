package simulator_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"tensile/fabric"
	"tensile/model"
	"tensile/simulator"
)

// A Go test mounts the simulator like any other handler.
func ExampleNew() {
	server := httptest.NewServer(simulator.New(simulator.Options{Service: model.Service{
		Limits:  map[string][]fabric.Limit{"list-workspaces": {{Calls: 2, Per: time.Hour}}},
		Latency: model.Fixed(time.Millisecond),
	}}))
	defer server.Close()

	for range 3 {
		request, _ := http.NewRequest(http.MethodGet, server.URL+"/v1/workspaces", nil)
		request.Header.Set("Authorization", "Bearer anyone")
		response, err := server.Client().Do(request)
		if err != nil {
			panic(err)
		}
		response.Body.Close()
		fmt.Println(response.Status)
	}
	// Output:
	// 200 OK
	// 200 OK
	// 429 Too Many Requests
}
