package quote

import (
	"slices"
	"strings"
)

// A Style is one of the GNU tools' ways to quote a name.
type Style int

// The styles, in the order of StyleNames.
const (
	Literal Style = iota
	Shell
	ShellAlways
	ShellEscape
	ShellEscapeAlways
	C
	CMaybe
	Escape
	Locale
	CLocale
)

// StyleNames returns the values of --quoting-style, indexed by Style.
func StyleNames() []string {
	return []string{"literal", "shell", "shell-always", "shell-escape", "shell-escape-always", "c", "c-maybe", "escape", "locale", "clocale"}
}

// ParseStyle returns the style of the given full name.
func ParseStyle(name string) (Style, bool) {
	i := slices.Index(StyleNames(), name)
	return Style(max(i, 0)), i >= 0
}

// Name quotes a file name only if it needs it, for messages of the form "name: reason".
func Name(s string) string { return ShellEscape.QuoteAlso(s, ":") }

// Always quotes a file name that stands within a sentence.
func Always(s string) string { return ShellEscapeAlways.Quote(s) }

// Curly quotes an argument in a message: ‘s’.
func Curly(s string) string { return Locale.Quote(s) }

// Quote returns s in the style.
func (st Style) Quote(s string) string { return st.QuoteAlso(s, "") }

// QuoteAlso is Quote with the ASCII characters of extra treated as special too,
// as ls -b treats a space.
func (st Style) QuoteAlso(s, extra string) string {
	switch st {
	case Literal:
		return s
	case Shell, ShellEscape:
		if !needsShellQuotes(s) && !strings.ContainsAny(s, extra) && (st == Shell || !HasUnprintable(s)) {
			return s
		}
		return shellQuoted(s, st == ShellEscape)
	case ShellAlways, ShellEscapeAlways:
		return shellQuoted(s, st == ShellEscapeAlways)
	case CMaybe:
		if !HasUnprintable(s) && !strings.ContainsAny(s, `"`+extra) {
			return s
		}
		return escaped(s, `"`, `"`, "")
	case C:
		return escaped(s, `"`, `"`, extra)
	case Escape:
		return escaped(s, "", "", extra)
	}
	return escaped(s, "‘", "’", extra)
}

func needsShellQuotes(s string) bool {
	return s == "" || s == "{" || s == "}" || s[0] == '#' || s[0] == '~' ||
		strings.ContainsAny(s, " \t\n\r!\"$&'()*;<=>?[\\^`|")
}

// suitsDoubleQuotes reports whether s reads the same in the double quotes of C and of the shell.
func suitsDoubleQuotes(s string) bool {
	return !HasUnprintable(s) && !strings.ContainsAny(s, "!\"$&()*;<=>?[\\^`{|}") && !strings.ContainsAny(s[1:], "#~")
}

func shellQuoted(s string, escapes bool) string {
	if strings.Contains(s, "'") && suitsDoubleQuotes(s) {
		return `"` + s + `"`
	}
	out := append(make([]byte, 0, len(s)+8), '\'')
	inEscapes := false
	for s != "" {
		size, printable := nextChar(s)
		switch {
		case s[0] == '\'':
			out, inEscapes = append(out, `'\''`...), false
		case printable || !escapes:
			if inEscapes {
				out, inEscapes = append(out, "''"...), false
			}
			out = append(out, s[:size]...)
		default:
			if !inEscapes {
				out, inEscapes = append(out, "'$'"...), true
			}
			for i := range size {
				out = appendEscape(out, s[i])
			}
		}
		s = s[size:]
	}
	return string(append(out, '\''))
}

func escaped(s, left, right, extra string) string {
	out := append(make([]byte, 0, len(s)+8), left...)
	for s != "" {
		size, printable := nextChar(s)
		if char := s[:size]; printable {
			if char == `\` || char == right || strings.Contains(extra, char) {
				out = append(out, '\\')
			}
			out = append(out, char...)
		} else {
			for i := range size {
				out = appendEscape(out, s[i])
			}
		}
		s = s[size:]
	}
	return string(append(out, right...))
}
