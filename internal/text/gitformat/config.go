package gitformat

import (
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// A Setting is one value of a file of settings, or the header of a section.
type Setting struct {
	Key, Value string // the section and the name in the key are in lower case
	Bare       bool   // it has no "=", which means true
	Start, End int    // in the text
}

// IsSection reports whether s is a section's header, which is a key with no name.
func (s Setting) IsSection() bool { return strings.HasSuffix(s.Key, ".") }

// KeyLetters are what the names of sections and settings are made of.
const KeyLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-"

// ParseConfig returns the settings and section headers of a file, in order. If git would refuse
// the file, badLine is the number of the faulty line.
func ParseConfig(meter *budget.Meter, text string) (settings []Setting, badLine int) {
	section := ""
	rest := strings.TrimPrefix(text, "\uFEFF")
	for {
		rest = strings.TrimLeft(rest, " \t\r\n")
		if rest == "" {
			return settings, 0
		}
		s := Setting{Start: len(text) - len(rest)}
		var ok bool
		switch rest[0] {
		case '#', ';':
			_, rest, _ = strings.Cut(rest, "\n")
			continue
		case '[':
			section, rest, ok = parseSection(rest[1:])
			s.Key = section
		default:
			rest, ok = s.parseAssignment(section, rest)
		}
		if !ok {
			return settings, strings.Count(text[:s.Start], "\n") + 1
		}
		s.End = len(text) - len(rest)
		meter.Reserve(256 + len(s.Key))
		settings = append(settings, s)
	}
}

func (s *Setting) parseAssignment(section, text string) (rest string, ok bool) {
	afterName := strings.TrimLeft(text, KeyLetters)
	name := text[:len(text)-len(afterName)]
	value, assigned := strings.CutPrefix(strings.TrimLeft(afterName, " \t"), "=")
	s.Key = section + strings.ToLower(name)
	s.Bare = !assigned
	s.Value, rest, ok = parseValue(value)
	return rest, ok && name != "" && (assigned || s.Value == "")
}

func parseSection(text string) (section, rest string, ok bool) {
	rest = strings.TrimLeft(text, KeyLetters+".")
	name := []byte(strings.ToLower(text[:len(text)-len(rest)]) + ".")
	if quoted, has := strings.CutPrefix(strings.TrimLeft(rest, " \t"), `"`); has {
		for ; len(quoted) > 1 && quoted[0] != '"' && quoted[0] != '\n'; quoted = quoted[1:] {
			quoted = strings.TrimPrefix(quoted, `\`)
			name = append(name, quoted[0])
		}
		name, rest = append(name, '.'), strings.TrimPrefix(quoted, `"`)
	}
	rest, ok = strings.CutPrefix(rest, "]")
	return string(name), rest, ok
}

func parseValue(text string) (_, rest string, ok bool) {
	var value []byte
	quoted, comment, spaces, i := false, false, 0, 0
	for ; i < len(text) && text[i] != '\n'; i++ {
		switch c := text[i]; {
		case comment || !quoted && (c == '#' || c == ';'):
			comment = true
		case !quoted && (c == ' ' || c == '\t' || c == '\r'):
			spaces += min(1, len(value))
		default:
			if value, spaces = append(value, strings.Repeat(" ", spaces)...), 0; c == '"' {
				quoted = !quoted
			} else if c != '\\' {
				value = append(value, c)
			} else if i++; strings.HasPrefix(text[i:], "\r\n") {
				i++
			} else if j := strings.IndexAny("ntb\\\"", text[i:min(i+1, len(text))]); j >= 0 {
				value = append(value, "\n\t\b\\\""[j])
			} else if i < len(text) && text[i] != '\n' {
				return "", "", false
			}
		}
	}
	return string(value), text[min(i+1, len(text)):], !quoted
}
