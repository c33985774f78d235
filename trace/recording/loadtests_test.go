package recording

import (
	"testing"
	"time"
)

func TestK6CallIsItsDurationSampleAndBeganThatMuchEarlier(t *testing.T) {
	const tags = `"tags":{"error_code":"1429","method":"GET","status":"429","url":"` + workspaces + `"}`
	for name, text := range map[string]string{
		"CSV": lines(
			"metric_name,timestamp,metric_value,error_code,method,status,url",
			"vus,1790848800,1.000000,,,,",
			"http_reqs,1790848800,1.000000,1429,GET,429,"+workspaces,
			"http_req_duration,1790848800,2500.000000,1429,GET,429,"+workspaces,
			"http_req_waiting,1790848800,2400.000000,1429,GET,429,"+workspaces),
		"JSON": lines(
			`{"type":"Metric","data":{"name":"http_req_duration"},"metric":"http_req_duration"}`,
			`{"metric":"http_reqs","type":"Point","data":{"time":"`+stamp+`","value":1,`+tags+`}}`,
			`{"metric":"http_req_duration","type":"Point","data":{"time":"`+stamp+`","value":2500,`+tags+`}}`),
	} {
		t.Run(name, func(t *testing.T) {
			r := wantCalls(t, text, "list-workspaces 429")
			c := r.Calls[0]
			if end := TimeOf(c.Finished()).Format(time.RFC3339); end != stamp || c.Latency() != 2500*time.Millisecond {
				t.Errorf("it took %v and ended at %s", c.Latency(), end)
			}
			if code := r.Codes[c.Code]; code != "TooManyRequests" {
				t.Errorf("its code is %q", code)
			}
		})
	}
}

func TestK6RequestsWithoutDurationsStopTheReading(t *testing.T) {
	row := "http_reqs,1790848800,1,GET,200," + workspaces
	wantStop(t, lines("metric_name,timestamp,metric_value,method,status,url", row, row), "http_req_duration")
}

func TestK6RowsWithoutTheirMetricAreNotEachTakenForACall(t *testing.T) {
	wantStop(t, lines("timestamp,metric_value,method,status,url", "1790848800,1,GET,200,"+workspaces), "metric_name")
}

const jmeterHeader = "timeStamp,elapsed,label,responseCode,responseMessage,threadName,URL,Latency"

func TestJMeterCountsEachRequestOnce(t *testing.T) {
	r := wantCalls(t, lines(jmeterHeader,
		"1790848800001,300,list,200,OK,T 1-1,"+workspaces+",100",
		"1790848800002,50,list,200,OK,T 1-2,"+workspaces+",40",
		"1790848800001,100,list-0,302,Found,T 1-1,https://example.com/go,100",
		"1790848800101,200,list-1,200,OK,T 1-1,"+workspaces+",190",
		`1790848800001,300,all,200,"Number of samples in transaction : 1, number of failing samples : 0",T 1-1,null,0`,
		"1790848800400,1,Debug Sampler,200,OK,T 1-1,null,0",
		"1790848801000,9000,list,Non HTTP response code: java.net.SocketException,reset,T 1-2,"+workspaces+",0",
	), "list-workspaces 200", "list-workspaces 200", "list-workspaces 0")
	if latency := r.Calls[0].Latency(); latency != 50*time.Millisecond || !r.Has(JMeter) {
		t.Errorf("the first call of %v took %v", r.Files, latency)
	}
}

func TestJMeterLabelShowsTheMethod(t *testing.T) {
	wantCalls(t, lines(jmeterHeader,
		"1790848800001,5,POST workspace,429,,T 1-1,"+workspaces+",5",
		"1790848800011,5,make,201,,T 1-1,"+workspaces+",5",
		"1790848800021,5,make,429,,T 1-1,"+workspaces+",5",
		"1790848800031,5,look,200,,T 1-1,"+workspaces+",5",
	), "create-workspace 429", "create-workspace 201", "create-workspace 429", "list-workspaces 200")
}

func TestOtherLabelsSpeakAgainstAGetThatNothingShows(t *testing.T) {
	wantStop(t, lines(jmeterHeader,
		"1790848800011,5,make 1,201,,T 1-1,"+workspaces+",5",
		"1790848800021,5,make 2,429,,T 1-1,"+workspaces+",5",
	), "log:3", "column named method")
}

func TestJMeterLabelOfTwoRequestsShowsNothing(t *testing.T) {
	wantStop(t, lines(jmeterHeader,
		"1790848800011,5,HTTP Request,201,,T 1-1,"+workspaces+",5",
		"1790848800021,5,HTTP Request,429,,T 1-1,"+workspaces+",5",
		"1790848800031,5,HTTP Request,200,,T 1-1,"+workspaces+",5",
	), "log:3", "column named method")
}
