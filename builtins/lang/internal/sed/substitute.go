package sed

import (
	"unicode"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/regex"
)

type substitution struct {
	re                         *regex.Regexp
	pieces                     []piece
	lastGroup, nth             int
	global                     bool
	print, execute, printFirst bool
	file                       *output
}

// A piece of a replacement is text, and then a group or a change of case.
type piece struct {
	text       []byte
	group      int // or -1
	conversion byte
}

func (m *machine) use(re *regex.Regexp) *regex.Regexp {
	if re != nil {
		m.lastRegexp = re
	} else if m.lastRegexp == nil {
		m.p.FailStatus = 1
		m.p.Fatalf("-e expression #1, char 0: no previous regular expression")
	}
	return m.lastRegexp
}

func (m *machine) substitute(s *substitution) {
	re, text, out := m.use(s.re), m.space.text, m.spare[:0]
	copied, count, replaced := 0, 0, false
	for at, lastEnd := 0, -1; at <= len(text) && (s.global || !replaced); {
		start, end := -1, -1
		if s.lastGroup == 0 {
			start, end = re.Find(text, at)
			m.groups = append(m.groups[:0], start, end)
		} else if groups := re.Groups(text, at, m.groups); groups != nil {
			m.groups, start, end = groups, groups[0], groups[1]
		}
		if start < 0 {
			break
		}
		if end > lastEnd { // an empty match does not count right after another match
			if count++; count >= s.nth {
				out = m.expand(budget.Append(m.p.Meter, out, text[copied:start]), s.pieces)
				copied, replaced = end, true
			}
		}
		if at, lastEnd = end, end; start == end {
			at = re.Step(text, end)
		}
	}
	if !replaced {
		return
	}
	m.space.text, m.spare, m.replaced = budget.Append(m.p.Meter, out, text[copied:]), text, true
	if s.printFirst {
		m.write(m.out, m.space)
	}
	if s.execute {
		m.evaluate()
	}
	if s.print {
		m.write(m.out, m.space)
	}
	if s.file != nil {
		m.write(s.file, m.space)
	}
}

func (m *machine) expand(out []byte, pieces []piece) []byte {
	var all, next byte // the conversions that are in force
	add := func(text []byte) {
		for len(text) > 0 && all|next != 0 {
			conversion := max(next, all) // the letters for one character are the lower-case ones
			size := m.charSize(text)
			out, text, next = m.appendConverted(out, text[:size], conversion|0x20 == 'u'), text[size:], 0
		}
		out = budget.Append(m.p.Meter, out, text)
	}
	m.p.Meter.Work(len(pieces))
	for i := range pieces {
		piece := &pieces[i]
		add(piece.text)
		switch group := 2 * piece.group; {
		case piece.conversion == 'E':
			all = 0
		case piece.conversion >= 'a':
			next = piece.conversion
		case piece.conversion != 0:
			all = piece.conversion
		case group >= 0 && group < len(m.groups) && m.groups[group] >= 0:
			add(m.space.text[m.groups[group]:m.groups[group+1]])
		}
	}
	return out
}

func (m *machine) appendConverted(out, char []byte, upper bool) []byte {
	out = budget.Grow(m.p.Meter, out, utf8.UTFMax, 1)
	switch r, _ := utf8.DecodeRune(char); {
	case r == utf8.RuneError:
		return append(out, char...)
	case upper:
		return utf8.AppendRune(out, unicode.ToUpper(r))
	default:
		return utf8.AppendRune(out, unicode.ToLower(r))
	}
}

func (m *machine) charSize(text []byte) int {
	if text[0] < utf8.RuneSelf || !m.utf8 {
		return 1
	}
	_, size := utf8.DecodeRune(text)
	return size
}

// A mapping is that of a y command. If it is from bytes to bytes, it has a table.
type mapping struct {
	chars map[string]string
	table *[256]byte
}

func newMapping(chars map[string]string, wide bool) *mapping {
	var table [256]byte
	for c := range table {
		table[c] = byte(c)
	}
	for from, to := range chars {
		if len(to) > 1 || wide && from[0] >= utf8.RuneSelf {
			return &mapping{chars: chars}
		}
		table[from[0]] = to[0]
	}
	return &mapping{table: &table}
}

func (m *machine) transliterate(y *mapping) {
	if m.p.Meter.Scan(8 * len(m.space.text)); y.table != nil {
		for i, c := range m.space.text {
			m.space.text[i] = y.table[c]
		}
		return
	}
	out := m.spare[:0]
	for text := m.space.text; len(text) > 0; {
		size := m.charSize(text)
		if other, mapped := y.chars[string(text[:size])]; mapped {
			out = budget.Append(m.p.Meter, out, other)
		} else {
			out = budget.Append(m.p.Meter, out, text[:size])
		}
		text = text[size:]
	}
	m.space.text, m.spare = out, m.space.text
}
