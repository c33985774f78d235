package recording

import (
	"fmt"
	"strings"
	"testing"
)

// consoleCall is a call as fabric-cicd prints it.
func consoleCall(second, status int) string {
	return lines(
		"\x1b[30m[debug]  12:00:00 - ",
		"URL: "+workspaces,
		"Method: GET",
		"Request Body: None",
		fmt.Sprint("Response Status: ", status),
		"Response Headers:",
		"{",
		fmt.Sprintf(`    "Date": "Thu, 01 Oct 2026 10:00:%02d GMT"`, second),
		"}",
		"Response Body:",
		`{"value":[]}`,
		"\x1b[0m")
}

func prefixed(prefix, text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(prefix + line)
	}
	return out.String()
}

func TestConsoleOutputIsReadAsAnyPipelineKeepsIt(t *testing.T) {
	const at = "2026-10-01T10:00:00.1234567Z "
	console := consoleCall(1, 200) + "         12:00:01 - API is throttled.\n" + consoleCall(2, 429)
	noise := lines("##[group]Run pip", "[INFO] Building", "URL: https://pypi.org/simple", "##[endgroup]")
	for name, text := range map[string]string{
		"a terminal":     console,
		"GitHub Actions": prefixed(at, noise+console+noise),
		"gh run view":    prefixed("deploy\tRun it\t\ufeff"+at, strings.ReplaceAll(console, "\x1b", "^[")),
		"Azure DevOps":   strings.ReplaceAll(prefixed(at+"##[error]", console), "\n", "\r\n"),
		"Jenkins":        prefixed("[2026-10-01T10:00:00.123Z] ", console),
		"a long build":   prefixed(at, strings.Repeat(noise, 10_000)+console),
		"after JSON":     "[\n  {\"name\": \"subscription\"}\n]\n" + console,
	} {
		t.Run(name, func(t *testing.T) {
			r := wantCalls(t, text, "list-workspaces 200", "list-workspaces 429")
			if !r.Has(CICDConsole) || r.Unread.Count > 0 {
				t.Errorf("got %v with %v unread", r.Files, r.Unread)
			}
		})
	}
}

func TestConsoleOutputWithoutDebugGetsTheAdviceToTurnItOn(t *testing.T) {
	for _, line := range []string{"[info]   12:00:00 - Publishing", "         12:00:00 - Published"} {
		wantStop(t, lines(line), `change_log_level("DEBUG")`)
		wantStop(t, strings.Repeat("Collecting a package\n", 10_000)+line, `change_log_level("DEBUG")`)
	}
}
