package recording

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	"tensile/internal/table"
	"tensile/internal/testkit"
)

// A sample is a log in parts: what comes before its records, a whole record, and one that lacks its end.
type sample struct{ opening, whole, cut string }

func cutAt(opening, whole, mark string) sample {
	cut, _, _ := strings.Cut(whole, mark)
	return sample{opening, whole, cut}
}

const (
	csvHeader = "time,method,url,status\n"
	csvCall   = stamp + ",GET,/v1/workspaces,200\n"
	jsonCall  = `{"time":"` + stamp + `","method":"GET","url":"/v1/workspaces","status":200}` + "\n"
	harCall   = `{"startedDateTime":"` + stamp + `","time":5,"request":{"method":"GET","url":"` + workspaces +
		`"},"response":{"status":200}}`
)

var samples = map[string]sample{
	"CSV":     cutAt(csvHeader, csvCall, "spaces"),
	"JSON":    cutAt("", jsonCall, "method"),
	"console": cutAt("", consoleCall(1, 200), "Response Status"),
	"k6": cutAt("", lines(`{"metric":"http_req_duration","type":"Point","data":{"time":"`+stamp+
		`","value":1,"tags":{"method":"GET","status":"200","url":"`+workspaces+`"}}}`), "tags"),
	"JMeter": cutAt(lines(jmeterHeader), lines("1790848800001,5,list,200,OK,T 1-1,"+workspaces+",5"), "OK"),
	"vegeta": cutAt("", lines("1790848800000000000,200,5,0,0,,,a,0,GET,"+workspaces+","), "GET"),
	"results": cutAt("", lines(`{"attack":"a","code":200,"timestamp":"`+stamp+
		`","operation":"list-workspaces"}`), "timestamp"),
	"Terraform": cutAt("", lines(
		"2026-10-01T10:00:00.000Z [TRACE] provider: SDK:",
		"  | ==> REQUEST/RESPONSE (Try=1/5ms, OpTime=5ms) -- RESPONSE RECEIVED",
		"  |    GET "+workspaces,
		"  |    RESPONSE Status: 200 OK"), "RESPONSE Status"),
	"cassette": cutAt("interactions:\n", lines(
		"- request:",
		"    method: GET",
		"    uri: "+workspaces,
		"  response:",
		"    headers: {Date: ['Thu, 01 Oct 2026 10:00:00 GMT']}",
		"    status: {code: 200}"), "status"),
}

const listed = "list-workspaces 200"

func wantOneUnread(t *testing.T, r *Recording) {
	t.Helper()
	if r.Unread.Count != 1 {
		t.Errorf("got %v unread, want one", r.Unread)
	}
}

func TestRecordThatMayHaveBeenACallStopsTheReadingUnlessSkipped(t *testing.T) {
	for name, s := range samples {
		t.Run(name, func(t *testing.T) {
			text := s.opening + s.whole + s.cut + "\n" + s.whole
			wantStop(t, text, "log:", "--skip-unread")
			r, err := read(t, text, table.Conventions{SkipUnread: true})
			if err != nil || len(r.Calls) != 2 {
				t.Errorf("got %d calls and %v", len(r.Calls), err)
			}
			wantOneUnread(t, r)
		})
	}
}

func TestRecordThatTheEndCutsOffIsOnlyCounted(t *testing.T) {
	for name, s := range samples {
		t.Run(name, func(t *testing.T) { wantOneUnread(t, wantCalls(t, s.opening+s.whole+s.cut, listed)) })
	}
}

func TestRecordThatTheStartCutsOffIsOnlyCounted(t *testing.T) {
	for _, name := range []string{"JSON", "console", "k6", "vegeta", "results", "Terraform"} {
		t.Run(name, func(t *testing.T) {
			s := samples[name]
			tail := s.whole[len(s.cut):]
			if name == "Terraform" {
				tail = "  | " + tail
			}
			wantOneUnread(t, wantCalls(t, tail+s.whole, listed))
		})
	}
}

func TestWholeLastRecordIsNotTakenForACutOne(t *testing.T) {
	for _, text := range []string{
		csvHeader + csvCall + stamp + ",GET,/v1/workspaces,fine",
		csvHeader + csvCall + stamp + ",GET,/v1/workspaces,\n",
		csvHeader + csvCall + stamp + ",FETCH,/v1/workspaces,200",
		jsonCall + strings.Replace(jsonCall, ":200", ":2x0", 1),
	} {
		wantStop(t, text, "--skip-unread")
	}
}

func TestResponseWithoutItsRequestStopsTheReading(t *testing.T) {
	damaged := strings.Replace(consoleCall(2, 429), "URL:", "***", 1)
	wantStop(t, consoleCall(1, 200)+damaged, "log:17", "no request")
}

func TestWhatCannotHaveBeenACallIsOnlyCounted(t *testing.T) {
	for _, text := range []string{
		jsonCall + "Starting the worker\n" + jsonCall,
		jsonCall + `{"time":"` + stamp + `","message":"started"}` + "\n" + jsonCall,
		jsonCall + `{"url":"https://example.com/v1/chat","sta` + "\n" + jsonCall,
		csvHeader + csvCall + "never,GET,https://example.com/a,fine\n" + csvCall,
		csvHeader + csvCall + "Warning: slow, retrying, please wait\n" + csvCall,
	} {
		wantOneUnread(t, wantCalls(t, text, listed, listed))
	}
}

func TestDamageInsideADocumentIsNotTakenForItsEnd(t *testing.T) {
	const opening = `{"log":{"entries":[` + harCall + ","
	wantOneUnread(t, wantCalls(t, opening+harCall[:40], listed))
	wantStop(t, opening+"oops,"+harCall+"]}}", "entry 2", "--skip-unread")
	wantStop(t, opening+strings.Replace(harCall, ":200", `:"fine"`, 1)+"]}}", "HTTP status")
	wantOneUnread(t, wantCalls(t, "["+jsonCall+","+jsonCall[:20], listed))
	wantStop(t, "["+jsonCall+",oops,"+jsonCall+"]", "--skip-unread")
}

func TestDamagedArchiveIsNotTakenForACutOne(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(csvHeader + csvCall))
	testkit.Check(t, err)
	testkit.Check(t, w.Close())
	const trailer = 8 // a checksum and a length
	cut := packed.String()[:packed.Len()-trailer]
	wantOneUnread(t, wantCalls(t, cut, listed))
	wantStop(t, cut+strings.Repeat("x", trailer), "--skip-unread")
}

func TestUnreadableCellStopsTheReadingAndItsCallCountsIfSkipped(t *testing.T) {
	for _, c := range []struct{ column, cell, cause string }{
		{"retry_after", "soon", "not a number"},
		{"retry_after", "-3", "no length of time"},
		{"blocked_until", "later", "not a date"},
		{"latency_ms", "1,250", "--decimal"},
		{"latency", "250", "latency_ms"},
	} {
		text := lines("time;method;url;status;"+c.column, stamp+";GET;/v1/workspaces;429;"+c.cell)
		wantStop(t, text, "log:2: "+c.column, c.cause, "--skip-unread")
		r, err := read(t, text, table.Conventions{SkipUnread: true})
		if err != nil || len(r.Calls) != 1 || r.UnreadCells.Count != 1 {
			t.Errorf("%s: got %d calls, %v and %v", c.column, len(r.Calls), r.UnreadCells, err)
		}
	}
}

func TestDocumentThatIsCutAnywhereKeepsItsWholeEntries(t *testing.T) {
	for opening, call := range map[string]string{`{"log":{"entries":[`: harCall, "[": strings.TrimSpace(jsonCall)} {
		first := opening + call
		whole := first + ",\n " + call + "\n]"
		for end := len(first); end < len(whole); end++ {
			r, err := read(t, whole[:end], table.Conventions{})
			if err != nil {
				t.Fatalf("%s: %v", whole[:end], err)
			}
			if want := strings.Count(whole[:end], call); len(r.Calls) != want || r.Unread.Count != 1 {
				t.Errorf("%s: got %d calls and %v unread, want %d and one", whole[:end], len(r.Calls), r.Unread, want)
			}
		}
	}
}

func TestLinesMayEndInACarriageReturnAlone(t *testing.T) {
	for name, s := range samples {
		t.Run(name, func(t *testing.T) {
			inCR := func(text string) string { return strings.ReplaceAll(text, "\n", "\r") }
			if r := wantCalls(t, inCR(s.opening+s.whole), listed); r.Unread.Count > 0 {
				t.Errorf("got %v unread", r.Unread)
			}
		})
	}
	// A last CR LF is one line end, so the lines keep their numbers.
	first := strings.TrimSuffix(strings.ReplaceAll(consoleCall(1, 200), "\n", "\r"), "\r") + "\r\n"
	damaged := strings.NewReplacer("URL:", "***", "\n", "\r").Replace(consoleCall(2, 429))
	wantStop(t, first+damaged, "log:17", "no request")
}
