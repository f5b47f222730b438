// Package units reads and writes sizes and durations as the GNU tools do.
package units

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/text/printf"
)

const prefixes = "KMGTPEZY"

// Size reads a number with a suffix: b for 512, K or KiB for 1024, KB for 1000, and so on up.
// One that is too large becomes the largest int64.
func Size(text string) (n int64, ok bool) {
	suffix := strings.TrimLeft(text, "0123456789")
	if n = 1; suffix != text {
		n, _ = strconv.ParseInt(text[:len(text)-len(suffix)], 10, 64)
	}
	if suffix == "" {
		return n, text != ""
	}
	base, power := int64(1024), 1+strings.Index(prefixes, strings.ToUpper(suffix[:1]))
	switch {
	case suffix == "b":
		base, power = 512, 1
	case power == 0:
		return 0, false
	case suffix[1:] == "B":
		base = 1000
	case suffix[1:] != "" && suffix[1:] != "iB":
		return 0, false
	}
	for range power {
		if n > math.MaxInt64/base {
			return math.MaxInt64, true
		}
		n *= base
	}
	return n, true
}

// Human writes a size as ls -h does, rounding up. The base is 1024 or 1000.
func Human(n, base int64) string {
	if n < base {
		return strconv.FormatInt(n, 10)
	}
	value := float64(n)
	for i := 0; ; i++ {
		value /= float64(base)
		unit := prefixes[i]
		if i == 0 && base == 1000 {
			unit = 'k'
		}
		if tenths := math.Ceil(value*10 - 1e-9); tenths < 100 {
			return fmt.Sprintf("%.1f%c", max(tenths/10, 1), unit)
		} else if math.Ceil(value) < float64(base) {
			return fmt.Sprintf("%.0f%c", math.Ceil(value), unit)
		}
	}
}

// Duration reads a number of seconds, or with the suffix m, h or d of those.
func Duration(text string) (time.Duration, bool) {
	value, n := printf.ParseFloat(text)
	unit := strings.Index("smhd", text[n:])
	if n == 0 || unit < 0 || len(text) > n+1 || value < 0 || math.IsNaN(value) {
		return 0, false
	}
	const century = 100 * 365 * 86400
	return time.Duration(min(value*[...]float64{1, 60, 3600, 86400}[unit], century) * float64(time.Second)), true
}
