package recording

import (
	"cmp"
	"errors"
	"os"
	"regexp"
	"slices"
	"sync"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/internal/table"
	"tensile/trace"
)

// A Format is one kind of log.
type Format string

// The formats.
const (
	CallLog       Format = "call log"
	HAR           Format = "HAR"
	CICDLog       Format = "fabric-cicd log"
	CICDConsole   Format = "fabric-cicd output"
	CICDTrace     Format = "fabric-cicd trace"
	FabLog        Format = "fab log"
	TerraformLog  Format = "Terraform log"
	Cassette      Format = "VCR cassette"
	VegetaResults Format = "vegeta results"
	VegetaTargets Format = "vegeta targets"
	K6            Format = "k6 results"
	JMeter        Format = "JMeter results"
	Analyzer      Format = "Performance Analyzer export"
	Run           Format = "tensile run"
)

// isTable reports whether a format's rows may have been sorted since they were written.
func (f Format) isTable() bool { return f == CallLog || f == K6 || f == JMeter }

// switchOn says how to make a client log its calls.
var switchOn = map[Format]string{
	FabLog:       "run fab config set debug_enabled true",
	CICDLog:      `call change_log_level("DEBUG") and set FABRIC_CICD_FILE_LOGGING_ENABLED=1`,
	CICDConsole:  `call change_log_level("DEBUG")`,
	TerraformLog: "set TF_LOG=TRACE and FABRIC_SDK_GO_LOGGING=TRACE",
}

// errNoCalls means that a log was written at a level that leaves calls out.
var errNoCalls = errors.New("the log does not record calls")

// Terraform's times have at most six decimals, and those that a pipeline puts before any line have seven.
const terraformMark = `(?m)^[\d:T-]{19}(\.\d{1,6})?(Z|[-+][\d:]+) \[(TRACE|DEBUG|INFO|WARN)\] |^\{.*"@level":`

// vegeta's CSV has no header. After a first line that is cut off, a whole row tells it from a call log.
const vegetaCSVMark = `\A\d{19}(,\d+){4},|\A.*\n\d{19}(,\d+){4},.*,\d+,[A-Z]+,http\S*,[\w+/=]*\r?\n`

const targetsMark = `\A(#.*\s+)*[A-Z]+ https?://|` +
	`\A\{\s*"(method|url)"\s*:\s*"[^"]*"\s*,\s*"(method|url)"\s*:\s*"[^"]*"\s*(\}|,\s*"(body|header)")`

// formats are tried in order on the start of a file.
var formats = []struct {
	Format
	mark string
	read func(*Reader, *input.Stream) error
}{
	{Run, `(?m)^\{"attack":.*"operation":`, (*Reader).readResults},
	{VegetaResults, `(?m)^\{.*"seq":.*"bytes_in":`, (*Reader).readVegetaJSON},
	{VegetaResults, vegetaCSVMark, (*Reader).readVegetaCSV},
	{VegetaResults, `(?s)\A.{1,12}\x06Result\x01.*Attack`, (*Reader).readVegetaGob},
	{K6, `(?m)^\{.*"type":\s*"(Metric|Point)",\s*"data":\s*\{`, (*Reader).readK6JSON},
	{Analyzer, analyzerMark, (*Reader).readAnalyzer},
	{HAR, `\A\{\s*"log"\s*:`, (*Reader).readHAR},
	{CICDTrace, `(?s)\A\{.*"traces"\s*:\s*\[`, (*Reader).readTrace},
	{Cassette, `(?m)^interactions:`, (*Reader).readCassette},
	{FabLog, `(?m)^[\d:, -]{23} - DEBUG - [<>] `, (*Reader).readPythonLog},
	{CICDLog, `(?m)^[\d:, -]{23} - [A-Z]+ - `, (*Reader).readPythonLog},
	{CICDConsole, `(?m)^[^"\n]*(` + consolePrefix + `) - `, (*Reader).readPythonLog},
	{TerraformLog, terraformMark, (*Reader).readTerraform},
	{VegetaTargets, targetsMark, (*Reader).readTargets},
}

var marks = sync.OnceValue(func() (all []*regexp.Regexp) {
	for _, f := range formats {
		all = append(all, regexp.MustCompile(f.mark))
	}
	return all
})

func recognise(head []byte) int {
	const enough = 64 << 10
	head = head[:min(len(head), enough)]
	return slices.IndexFunc(marks(), func(mark *regexp.Regexp) bool { return mark.Match(head) })
}

// Is reports whether a name stands for a recording: a run folder, or a file of a known format.
func Is(name string) bool {
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return false
	case info.IsDir():
		return (&trace.Folder{Dir: name}).Has(trace.ResultsFile)
	case !info.Mode().IsRegular():
		return false // a pipe cannot be read twice
	}
	in, err := input.Open(name)
	if err != nil {
		return false
	}
	defer in.Close()

	r := NewReader(fabric.Builtin())
	r.Most = 0 // the first call ends the reading
	return !errors.Is(r.Read(in), table.ErrUnrecognised)
}

// Read adds one log, whose format it tells from the content. The error is table.ErrUnrecognised if
// the file is none.
func (r *Reader) Read(in *input.Stream) error {
	r.log = openLog{Name: in.File, end: watchEnding(in)}
	r.log.whole = &table.Table{Place: input.Place{File: in.File}}
	r.dropCutStart(in)
	before := len(r.Calls)
	err := r.readAnyFormat(in)
	if r.log.torn != nil {
		r.skip(r.log.torn)
	}
	if errors.Is(err, input.ErrCut) {
		if r.log.end.isUnclosed() {
			r.skip(err)
		} else {
			r.lose(err)
		}
		err = nil
	}
	r.log.Calls = len(r.Calls) - before
	r.Files = append(r.Files, r.log.File)
	r.Files[len(r.Files)-1].Name = input.Valid(in.File)

	advice := switchOn[r.log.Format]
	isEmpty := err == nil && r.log.Calls == 0 && len(r.seen) == 0 && !r.log.hasRecords
	switch {
	case errors.Is(err, table.ErrUnrecognised):
		return err
	case errors.Is(err, errNoCalls) || isEmpty && advice != "":
		return r.at(0).Errorf("this %s does not record calls, so it cannot show throttling; %s, and run again",
			r.log.Format, advice)
	}
	return cmp.Or(r.log.stopped, err)
}

func (r *Reader) readAnyFormat(in *input.Stream) error {
	if i := recognise(in.Head()); i >= 0 {
		r.log.Format = formats[i].Format
		return formats[i].read(r, in)
	}
	r.log.Format = CallLog
	err := r.readCallLog(in)
	if !errors.Is(err, table.ErrUnrecognised) {
		return err
	}
	// A pipeline may print any amount before fabric-cicd starts.
	r.log.Format = CICDConsole
	return r.readPythonLog(in)
}
