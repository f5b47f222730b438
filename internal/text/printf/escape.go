// Package printf formats as C's printf does, and decodes backslash escapes, for the shell and the utilities.
package printf

import (
	"strings"
	"unicode/utf8"
)

// A Dialect is a set of backslash escapes.
type Dialect int

// The dialects.
const (
	ANSIC      Dialect = iota // $'...'
	BashEcho                  // echo -e
	BashB                     // printf %b
	BashFormat                // printf's format
	GNUEcho
	GNUFormat
)

// Unescape appends s with its escapes decoded. It reports whether \c ended the output.
func Unescape(dst []byte, s string, d Dialect) (_ []byte, stopped bool) {
	for !stopped {
		i := strings.IndexByte(s, '\\')
		if i < 0 {
			return append(dst, s...), false
		}
		dst, s, stopped = escape(append(dst, s[:i]...), s[i+1:], d)
	}
	return dst, true
}

// Digits reads up to limit digits of a base.
func Digits(s string, base, limit int) (value, length int) {
	for ; length < min(limit, len(s)); length++ {
		c := s[length]
		if c >= 'A' && c <= 'F' {
			c += 'a' - 'A'
		}
		digit := strings.IndexByte("0123456789abcdef"[:base], c)
		if digit < 0 {
			break
		}
		value = value*base + digit
	}
	return value, length
}

// Control returns the character that a letter stands for after a backslash, as in C.
func Control(letter byte) (byte, bool) {
	if i := strings.IndexByte("abfnrtv", letter); i >= 0 {
		return "\a\b\f\n\r\t\v"[i], true
	}
	return 0, false
}

// escape decodes what follows a backslash.
func escape(dst []byte, s string, d Dialect) (_ []byte, rest string, stopped bool) {
	if s == "" {
		return append(dst, '\\'), "", false
	}
	c, rest := s[0], s[1:]
	inFormat, gnu := d == ANSIC || d == BashFormat || d == GNUFormat, d >= GNUEcho
	if control, ok := Control(c); ok {
		return append(dst, control), rest, false
	}
	switch {
	case c == '\\', c == '"' && inFormat, (c == '\'' || c == '?') && inFormat && !gnu:
		return append(dst, c), rest, false
	case c == 'e', c == 'E' && !gnu:
		return append(dst, 0x1b), rest, false
	case c == 'c' && d == ANSIC && rest != "":
		if rest[0] == '?' {
			return append(dst, 0x7f), rest[1:], false
		}
		return append(dst, rest[0]&0x1f), strings.TrimPrefix(rest, rest[:1]), false
	case c == 'c' && d != ANSIC && d != BashFormat:
		return dst, "", true
	case c >= '0' && c <= '7' && (c == '0' || d != BashEcho):
		if c == '0' && !inFormat {
			s = rest
		}
		value, n := Digits(s, 8, 3)
		return append(dst, byte(value)), s[n:], false
	case c == 'x':
		if value, n := Digits(rest, 16, 2); n > 0 {
			return append(dst, byte(value)), rest[n:], false
		}
	case (c == 'u' || c == 'U') && d != GNUEcho:
		limit := 4
		if c == 'U' {
			limit = 8
		}
		if value, n := Digits(rest, 16, limit); n > 0 {
			return appendCodePoint(dst, value), rest[n:], false
		}
	}
	return append(dst, '\\'), s, false
}

// appendCodePoint encodes even what is no character, as bash does.
func appendCodePoint(dst []byte, value int) []byte {
	if value <= utf8.MaxRune && utf8.ValidRune(rune(value)) {
		return utf8.AppendRune(dst, rune(value))
	}
	tail := 2
	for tail < 5 && value >= 1<<(5*tail+6) {
		tail++
	}
	dst = append(dst, byte(0xff<<(7-tail))|byte(value>>(6*tail)))
	for tail--; tail >= 0; tail-- {
		dst = append(dst, 0x80|byte(value>>(6*tail))&0x3f)
	}
	return dst
}

// Echo appends what echo prints for its arguments, options included.
func Echo(dst []byte, args []string, escapes bool, d Dialect) []byte {
	newline := true
	for ; len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && strings.Trim(args[0][1:], "neE") == ""; args = args[1:] {
		for _, letter := range args[0][1:] {
			newline, escapes = newline && letter != 'n', letter == 'e' || escapes && letter != 'E'
		}
	}
	for i, arg := range args {
		if i > 0 {
			dst = append(dst, ' ')
		}
		stopped := false
		if !escapes {
			dst = append(dst, arg...)
		} else if dst, stopped = Unescape(dst, arg, d); stopped {
			return dst
		}
	}
	if newline {
		dst = append(dst, '\n')
	}
	return dst
}
