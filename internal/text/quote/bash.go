// Package quote writes strings as bash and the GNU tools quote them in a UTF-8 locale.
//
// No result is longer than MaxGrowth times its input, plus a few bytes, so a caller
// that quotes a script's data can check the budget first.
package quote

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxGrowth is the most bytes that one byte of input can become.
const MaxGrowth = 7

// Printable reports whether r is printable in the C.UTF-8 locale.
func Printable(r rune) bool {
	if r < 0xa0 {
		return r >= ' ' && r < 0x7f
	}
	return unicode.IsGraphic(r) || unicode.In(r, unicode.Cf, unicode.Co)
}

// nextChar returns the size of the character that starts s, and whether it is printable.
func nextChar(s string) (size int, printable bool) {
	r, size := utf8.DecodeRuneInString(s)
	return size, (r != utf8.RuneError || size > 1) && Printable(r)
}

// HasUnprintable reports whether bash would need the $'...' form for s.
func HasUnprintable(s string) bool {
	for s != "" {
		size, printable := nextChar(s)
		if !printable {
			return true
		}
		s = s[size:]
	}
	return false
}

// HasMeta reports whether s holds a character that is special to the shell where it stands.
func HasMeta(s string) bool {
	for i := range len(s) {
		if isMeta(s, i) {
			return true
		}
	}
	return false
}

func isMeta(s string, i int) bool {
	switch s[i] {
	case ' ', '\t', '\n', '\'', '"', '\\', '|', '&', ';', '(', ')', '<', '>', '!', '{', '}', '*', '[', '?', ']', '^', '$', '`':
		return true
	case '~':
		return i == 0 || s[i-1] == '=' || s[i-1] == ':'
	case '#':
		return i == 0
	}
	return false
}

// appendEscape appends c as a backslash escape of C.
func appendEscape(dst []byte, c byte) []byte {
	if c >= '\a' && c <= '\r' {
		return append(dst, '\\', "abtnvfr"[c-'\a'])
	}
	return append(dst, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
}

// ANSIC returns s in the $'...' form.
func ANSIC(s string) string {
	out := append(make([]byte, 0, len(s)+8), "$'"...)
	for s != "" {
		size, printable := nextChar(s)
		switch c := s[0]; {
		case c == '\\' || c == '\'':
			out = append(out, '\\', c)
		case c == 0x1b:
			out = append(out, `\E`...)
		case printable:
			out = append(out, s[:size]...)
		default:
			for i := range size {
				out = appendEscape(out, s[i])
			}
		}
		s = s[size:]
	}
	return string(append(out, '\''))
}

// Single returns s in single quotes, as alias and trap print it.
func Single(s string) string {
	if s == "'" {
		return `\'`
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Double returns s in double quotes.
func Double(s string) string {
	out := append(make([]byte, 0, len(s)+8), '"')
	for i := range len(s) {
		switch s[i] {
		case '"', '\\', '$', '`':
			out = append(out, '\\')
		}
		out = append(out, s[i])
	}
	return string(append(out, '"'))
}

// Backslash returns s as bash's printf %q does.
func Backslash(s string) string {
	if s == "" {
		return "''"
	}
	if HasUnprintable(s) {
		return ANSIC(s)
	}
	out := make([]byte, 0, len(s)+8)
	for i := range len(s) {
		if s[i] == ',' || isMeta(s, i) {
			out = append(out, '\\')
		}
		out = append(out, s[i])
	}
	return string(out)
}

// Reusable returns s as ${x@Q} does.
func Reusable(s string) string {
	if HasUnprintable(s) {
		return ANSIC(s)
	}
	return Single(s)
}

// Declare returns s as declare -p prints a value.
func Declare(s string) string {
	if HasUnprintable(s) {
		return ANSIC(s)
	}
	return Double(s)
}

// Key returns s as declare -p prints the key of an associative array.
func Key(s string) string {
	if s == "@" || HasMeta(s) || HasUnprintable(s) {
		return Declare(s)
	}
	return s
}

// Set returns s as the set builtin lists a value.
func Set(s string) string {
	if HasMeta(s) || HasUnprintable(s) {
		return Reusable(s)
	}
	return s
}

// Trace returns s as set -x prints a word.
func Trace(s string) string {
	switch {
	case s == "" || HasMeta(s):
		return Single(s)
	case HasUnprintable(s):
		return ANSIC(s)
	}
	return s
}
