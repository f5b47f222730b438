package datetime

import (
	"encoding/binary"
	"strings"
	"time"
	_ "time/tzdata" // so that zones work on hosts that have none
)

// Zone returns the time zone that a value of TZ names. As in the C library, an unknown one is UTC.
func Zone(tz string) *time.Location {
	tz = strings.TrimPrefix(tz, ":")
	if tz == "" || tz == "UTC" || len(tz) > 100 {
		return time.UTC
	}
	// "Local" and "localtime" would show the host's own zone.
	if tz[0] >= 'A' && tz[0] <= 'Z' && tz != "Local" {
		if zone, err := time.LoadLocation(tz); err == nil {
			return zone
		}
	}
	name := tz[:len(tz)-len(strings.TrimLeft(tz, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"))]
	if zone, err := time.LoadLocationFromTZData(tz, ruleFile(name, tz)); err == nil {
		return zone
	}
	return time.UTC
}

// ruleFile wraps a POSIX rule such as EST5EDT in a zone file (RFC 8536), the one form in which Go reads it.
func ruleFile(name, rule string) (file []byte) {
	header := func(counts ...uint32) {
		file = append(append(file, "TZif2"...), make([]byte, 15)...)
		for _, count := range counts {
			file = binary.BigEndian.AppendUint32(file, count)
		}
	}
	header(0, 0, 0, 0, 0, 0)
	header(0, 0, 0, 0, 1, uint32(len(name)+1))
	file = append(file, 0, 0, 0, 0, 0, 0)
	return append(file, name+"\x00\n"+rule+"\n"...)
}

// Unix returns a time in the zone that TZ names.
func Unix(seconds int64, tz string) time.Time { return time.Unix(seconds, 0).In(Zone(tz)) }
