// Package glob matches shell patterns against strings, in polynomial time.
package glob

import (
	"strings"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// Flags change how a pattern is read.
type Flags uint8

// The flags.
const (
	Extended Flags = 1 << iota // bash's extglob groups
	Fold                       // letter case does not matter
	Bytes                      // a character is a byte, not a UTF-8 sequence
)

// A Pattern is safe for concurrent use.
type Pattern struct {
	flags  Flags
	items  []item
	groups bool // it has an extglob group
	fixed  bool // every match has the same number of characters
}

type item struct {
	kind    byte // one of the constants below, or the character that opens a group
	text    string
	class   *class
	choices [][]item
}

const (
	literal = iota
	anyChar
	anyString
	bracket
)

const itemSize = 64

// Compile reads a pattern. As in the shell, what is malformed stands for itself.
func Compile(m *budget.Meter, pattern string, flags Flags) *Pattern {
	m.Fit(budget.Times(len(pattern), itemSize/4))
	p := &Pattern{flags: flags, fixed: true}
	p.items = p.parse(m, pattern)
	return p
}

func (p *Pattern) parse(m *budget.Meter, s string) (items []item) {
	m.Enter()
	defer m.Leave()
	var text []byte
	checked := 64
	add := func(it item) {
		if len(text) > 0 {
			items, text = append(items, item{kind: literal, text: string(text)}), text[:0]
		}
		if n := len(items); it.kind != literal && (it.kind != anyString || n == 0 || items[n-1].kind != anyString) {
			items = append(items, it)
		}
		if m.Tick(); len(items) > checked+checked/8 {
			checked = len(items)
			m.Fit(2 * checked * itemSize)
		}
	}
	for i := 0; i < len(s); i++ {
		c := s[i]
		if p.flags&Extended != 0 && opensGroup(s[i:]) {
			if choices, n := p.splitGroup(m, s[i+2:]); n > 0 {
				group := item{kind: c}
				for _, choice := range choices {
					group.choices = append(group.choices, p.parse(m, choice))
				}
				add(group)
				p.groups, p.fixed = true, false
				i += 1 + n
				continue
			}
		}
		switch {
		case c == '*':
			add(item{kind: anyString})
			p.fixed = false
		case c == '?':
			add(item{kind: anyChar})
		case c == '\\' && i+1 < len(s):
			i++
			text = append(text, s[i])
		case c == '[':
			m.Scan(8 * (len(s) - i))
			if class, n := p.parseClass(s[i:]); class != nil {
				add(item{kind: bracket, class: class})
				i += n - 1
				break
			}
			fallthrough
		default:
			text = append(text, c)
		}
	}
	add(item{kind: literal})
	return items
}

func opensGroup(s string) bool {
	return len(s) > 1 && s[1] == '(' && strings.IndexByte("?*+@!", s[0]) >= 0
}

// splitGroup returns the choices up to the closing parenthesis, and their length with it.
func (p *Pattern) splitGroup(m *budget.Meter, s string) (choices []string, length int) {
	m.Scan(len(s))
	depth, start := 0, 0
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\':
			i++
		case c == '[':
			m.Scan(8 * (len(s) - i))
			if _, n := p.parseClass(s[i:]); n > 0 {
				i += n - 1
			}
		case c == '(':
			depth++
		case c == ')' && depth > 0:
			depth--
		case c == ')':
			return append(choices, s[start:i]), i + 1
		case c == '|' && depth == 0:
			choices, start = append(choices, s[start:i]), i+1
		}
	}
	return nil, 0
}

// Literal returns the one string that the pattern matches, if it has no wildcard.
func (p *Pattern) Literal() (string, bool) {
	if len(p.items) == 0 {
		return "", true
	}
	return p.items[0].text, len(p.items) == 1 && p.items[0].kind == literal
}

// LeadingDot reports whether the pattern names a leading dot, as it must to match a hidden file.
func (p *Pattern) LeadingDot() bool { return leadingDot(p.items) }

func leadingDot(items []item) bool {
	if len(items) == 0 {
		return false
	}
	for _, choice := range items[0].choices {
		if items[0].kind != '!' && leadingDot(choice) {
			return true
		}
	}
	if kind := items[0].kind; kind == '?' || kind == '*' {
		return leadingDot(items[1:])
	}
	return strings.HasPrefix(items[0].text, ".")
}

// HasMeta reports whether s may hold a wildcard.
func HasMeta(s string, flags Flags) bool {
	lastClose := strings.LastIndexByte(s, ']')
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\':
			i++
		case c == '*', c == '?', c == '[' && i < lastClose, flags&Extended != 0 && opensGroup(s[i:]):
			return true
		}
	}
	return false
}

// AppendQuoted appends a pattern that matches only s.
func AppendQuoted(dst []byte, s string) []byte {
	for i := range len(s) {
		if strings.IndexByte(`\*?[]()|+@!^-:`, s[i]) >= 0 {
			dst = append(dst, '\\')
		}
		dst = append(dst, s[i])
	}
	return dst
}

// invalidBase is where bytes that are no character are numbered, past all of Unicode.
const invalidBase = utf8.MaxRune + 1

func (p *Pattern) first(s string) (rune, int) {
	if s[0] < utf8.RuneSelf {
		return rune(s[0]), 1
	}
	if r, n := utf8.DecodeRuneInString(s); n > 1 && p.flags&Bytes == 0 {
		return r, n
	}
	return invalidBase + rune(s[0]), 1
}

func (p *Pattern) lastSize(s string) int {
	if s[len(s)-1] < utf8.RuneSelf || p.flags&Bytes != 0 {
		return 1
	}
	_, n := utf8.DecodeLastRuneInString(s)
	return n
}
