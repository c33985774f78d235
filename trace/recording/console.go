package recording

import (
	"bytes"
	"regexp"
)

// consolePrefix begins a record on fabric-cicd's console. An indented one has spaces for its level.
const consolePrefix = `(\[(debug|info|warn|error|crit)\] +| {8,9})\d\d:\d\d:\d\d`

var (
	// gh writes the escape character as ^[.
	colourCode = regexp.MustCompile(`(\x1b|\^\[)\[[\d;]*[mK]`)

	pipelinePrefix = regexp.MustCompile(`^([^\t]*\t[^\t]*\t)?` + // the job and step, from gh run view --log
		`\x{FEFF}?` + // the log of each step has a byte order mark of its own
		`(\[?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z\]?( |$))?` +
		`(##\[\w+\])?`)
)

// undecorated returns a line as its program wrote it, without colours or what a pipeline put before it.
func undecorated(line []byte) []byte {
	const longestPrefix = 500
	if bytes.IndexByte(line, '\x1b') >= 0 || bytes.Contains(line, []byte("^[")) {
		line = colourCode.ReplaceAll(line, nil)
	}
	return line[len(pipelinePrefix.Find(line[:min(len(line), longestPrefix)])):]
}
