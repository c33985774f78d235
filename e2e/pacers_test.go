package e2e

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"tensile/internal/testkit"
)

// pacerPrograms use the pacers of the docs for 7 calls at 3 in 0.2 s, and print the seconds that had gone
// by before and after each wait.
var pacerPrograms = map[string]struct {
	file, text string
	command    []string
}{
	"python": {"pacer.py", `PACER
pacer, began = Pacer(3, 0.2), time.monotonic()
for _ in range(7):
    print(time.monotonic() - began)
    pacer.wait()
    print(time.monotonic() - began)
`, []string{"python3"}},
	// What a script takes from its arguments or its environment is text.
	"powershell": {"pacer.ps1", `PACER
$pacer = New-Pacer '3' '0.2'
$began = [datetime]::UtcNow
foreach ($i in 1..7) {
    ([datetime]::UtcNow - $began).TotalSeconds.ToString("F6", [cultureinfo]::InvariantCulture)
    Wait-Pacer $pacer
    ([datetime]::UtcNow - $began).TotalSeconds.ToString("F6", [cultureinfo]::InvariantCulture)
}
`, []string{"pwsh", "-NoProfile", "-File"}},
	"go": {"pacer.go", `package main
import ("fmt"; "sync"; "time")
PACER
func main() {
	pacer, began := &Pacer{Calls: 3, Window: 200 * time.Millisecond}, time.Now()
	for range 7 {
		fmt.Println(time.Since(began).Seconds())
		pacer.Wait()
		fmt.Println(time.Since(began).Seconds())
	}
}
`, []string{"go", "run"}},
}

func TestThePacersInTheDocsKeepWithinALimit(t *testing.T) {
	const calls, period = 3, 0.45
	pacers := map[string]string{}
	for _, block := range fencePattern.FindAllStringSubmatch(read(t, "../docs/clients.md"), -1) {
		pacers[block[1]] = block[2]
	}
	for language, program := range pacerPrograms {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			_, err := exec.LookPath(program.command[0])
			testkit.Needs(t, err)
			file := testkit.File(t, program.file, strings.Replace(program.text, "PACER", pacers[language], 1))
			cmd := exec.Command(program.command[0], append(program.command[1:], file)...)
			cmd.Env = append(os.Environ(), "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off",
				"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1")
			out, err := cmd.CombinedOutput()
			var times []float64
			for text := range strings.FieldsSeq(string(out)) {
				if seconds, err := strconv.ParseFloat(text, 64); err == nil {
					times = append(times, seconds)
				}
			}
			if err != nil || len(times) != 14 {
				t.Fatalf("%v: %s", err, out)
			}
			for call := calls; call < 7; call++ {
				if gap := times[2*call+1] - times[2*(call-calls)]; gap < period-1e-3 {
					t.Errorf("call %d came %v s after call %d", call+1, gap, call+1-calls)
				}
			}
		})
	}
}
