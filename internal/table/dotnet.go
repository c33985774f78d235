package table

import (
	"regexp"
	"strconv"
	"time"
)

const (
	// dotNetDate is how Windows PowerShell writes a time in JSON: milliseconds in UTC, and perhaps a zone.
	dotNetDate = `\\?/Date\((\d{12,13}|-\d{14})(?:[-+]\d{4})?\)\\?/`
	// What Get-Date returns becomes an object, whose other members only say how the time is shown.
	shownAs = `\s*"(?:DisplayHint|DateTime)"\s*:\s*(?:\d|"[^"]*")\s*`
)

var dotNetTime = regexp.MustCompile(
	`^(?:` + dotNetDate + `|\{(?:` + shownAs + `,)*\s*"value"\s*:\s*"` + dotNetDate + `"\s*(?:,` + shownAs + `)*\})$`)

// readDotNet reads a time of Windows PowerShell's JSON, and reports whether the text is one.
func readDotNet(text string) (time.Time, bool) {
	found := dotNetTime.FindStringSubmatch(text)
	if found == nil {
		return time.Time{}, false
	}
	millis, _ := strconv.ParseInt(found[1]+found[2], 10, 64) // one of them has digits
	return time.UnixMilli(millis).UTC(), true
}
