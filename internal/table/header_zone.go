package table

import (
	"regexp"
	"strconv"
	"time"
)

// A headerZone is what a header says of the zone of its column's times.
type headerZone struct {
	isZoned bool
	east    time.Duration // of Greenwich
	letters string        // that name a zone, which does not make it known
}

var zoneInHeader = regexp.MustCompile(`^(.+?)[\s_]*(?:` +
	`[(\[]?(?i:UTC|GMT)\s*(?:([-+−])\s*(1[0-4]|0?\d)(?::?([0-5]\d))?)?[)\]]?` +
	`|[(\[]([A-Z]{2,4}T)[)\]])$`)

// cutZone splits a header such as "end (UTC+1)" into its name and its zone. One with no zone is all name.
func cutZone(header string) (name string, zone headerZone) {
	found := zoneInHeader.FindStringSubmatch(header)
	if found == nil {
		return header, zone
	}
	hours, _ := strconv.Atoi(found[3]) // what is absent is 0
	minutes, _ := strconv.Atoi(found[4])
	zone.east = time.Duration(60*hours+minutes) * time.Minute
	if found[2] != "+" {
		zone.east = -zone.east
	}
	zone.letters = found[5]
	zone.isZoned = zone.letters == ""
	return found[1], zone
}
