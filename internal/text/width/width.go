// Package width measures text in the columns of a terminal.
package width

import (
	"unicode"

	eastasian "golang.org/x/text/width"
)

// Rune returns the columns that r takes, as wcwidth does, but 0 for a control character.
func Rune(r rune) int {
	switch {
	case r < ' ' || r >= 0x7f && r < 0xa0:
		return 0
	case r < 0x300:
		return 1
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) || r >= 0x1160 && r <= 0x11ff:
		return 0
	}
	if kind := eastasian.LookupRune(r).Kind(); kind == eastasian.EastAsianWide || kind == eastasian.EastAsianFullwidth {
		return 2
	}
	return 1
}

// String returns the columns that s takes. A byte that is not UTF-8 takes one.
func String(s string) (columns int) {
	for _, r := range s {
		columns += Rune(r)
	}
	return columns
}
