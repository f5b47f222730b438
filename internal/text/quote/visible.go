package quote

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Visible returns text for a terminal, in which nothing can move the cursor, change the direction
// of writing or be invisible. Such a character is shown as ^[ or <U+202E>, and a stray byte as <FF>.
// Tabs stay.
func Visible(text string) string {
	if !strings.ContainsFunc(text, isUnsafe) {
		return text
	}
	var shown strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&shown, "<%02X>", text[0])
		case r == utf8.RuneError || !isUnsafe(r):
			shown.WriteString(text[:size])
		case r < 0x80:
			shown.WriteString("^" + string(r^0x40))
		default:
			fmt.Fprintf(&shown, "<U+%04X>", r)
		}
		text = text[size:]
	}
	return shown.String()
}

func isUnsafe(r rune) bool {
	if r < 0x7f {
		return r < ' ' && r != '\t'
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}
