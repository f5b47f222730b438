package datetime

import (
	"strings"
	"time"
)

// ParseStamp reads [[CC]YY]MMDDhhmm[.ss], in now's zone and by default its year.
func ParseStamp(text string, now time.Time) (time.Time, bool) {
	digits, seconds, found := strings.Cut(text, ".")
	if !found {
		seconds = "00"
	}
	layout, leap := "200601021504.05", time.Duration(0)
	switch len(digits) {
	case 8:
		digits = now.Format("2006") + digits
	case 10:
		layout = layout[2:]
	}
	if seconds == "60" {
		seconds, leap = "59", time.Second
	}
	t, err := time.ParseInLocation(layout, digits+"."+seconds, now.Location())
	return t.Add(leap), err == nil && len(seconds) == 2
}
