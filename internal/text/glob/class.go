package glob

import (
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

// NamedClass returns the test for a POSIX class such as "alpha" in the C.UTF-8 locale, or nil.
func NamedClass(name string) func(rune) bool {
	switch name {
	case "alpha":
		return isAlpha
	case "digit":
		return isDigit
	case "alnum":
		return func(r rune) bool { return isAlpha(r) || isDigit(r) }
	case "word":
		return IsWord
	case "upper":
		return unicode.IsUpper
	case "lower":
		return unicode.IsLower
	case "space":
		return IsSpace
	case "blank":
		return func(r rune) bool { return r == '\t' || unicode.Is(unicode.Zs, r) && IsSpace(r) }
	case "cntrl":
		return unicode.IsControl
	case "print":
		return isPrint
	case "graph":
		return func(r rune) bool { return isPrint(r) && !IsSpace(r) }
	case "punct":
		return func(r rune) bool { return isPrint(r) && !IsSpace(r) && !isAlpha(r) && !isDigit(r) }
	case "xdigit":
		return func(r rune) bool { return isDigit(r) || r|0x20 >= 'a' && r|0x20 <= 'f' }
	case "ascii":
		return func(r rune) bool { return r < utf8.RuneSelf }
	}
	return nil
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' }
func isAlpha(r rune) bool { return unicode.IsLetter(r) || r > 0x7f && unicode.IsDigit(r) }
func isPrint(r rune) bool { return unicode.IsGraphic(r) || unicode.In(r, unicode.Cf, unicode.Co) }

// IsWord reports whether r is a letter, a digit or an underscore.
func IsWord(r rune) bool { return r == '_' || isDigit(r) || isAlpha(r) }

// IsSpace is the space class, which leaves out the spaces that do not break.
func IsSpace(r rune) bool {
	return unicode.IsSpace(r) && r != 0x85 && r != 0xa0 && r != 0x2007 && r != 0x202f
}

// A class is a bracket expression.
type class struct {
	negated bool
	ranges  [][2]rune
	named   []func(rune) bool
}

func (c *class) matches(r rune, fold bool) bool {
	if c.inRanges(r) || fold && (c.inRanges(unicode.ToLower(r)) || c.inRanges(unicode.ToUpper(r))) {
		return !c.negated
	}
	for _, test := range c.named {
		if test(r) {
			return !c.negated
		}
	}
	return c.negated
}

func (c *class) inRanges(r rune) bool {
	after := sort.Search(len(c.ranges), func(i int) bool { return c.ranges[i][0] > r })
	return after > 0 && r <= c.ranges[after-1][1]
}

// order readies the ranges for inRanges: they start in order, and each reaches as far as any before it.
func (c *class) order() {
	slices.SortFunc(c.ranges, func(a, b [2]rune) int { return int(a[0] - b[0]) })
	for i := 1; i < len(c.ranges); i++ {
		c.ranges[i][1] = max(c.ranges[i][1], c.ranges[i-1][1])
	}
}

// parseClass reads the bracket expression that s starts with. It returns nil if there is none.
func (p *Pattern) parseClass(s string) (c *class, length int) {
	c = &class{}
	var names []string
	i := 1
	if i < len(s) && (s[i] == '!' || s[i] == '^') {
		c.negated = true
		i++
	}
	for first := i; i < len(s); {
		if s[i] == ']' && i > first {
			c.order()
			return c, i + 1
		}
		if rest, ok := strings.CutPrefix(s[i:], "[:"); ok {
			if name, _, closed := strings.Cut(rest[:min(len(rest), 64)], ":]"); closed {
				if test := NamedClass(name); test != nil && !slices.Contains(names, name) {
					c.named, names = append(c.named, test), append(names, name)
				}
				i += len(name) + 4
				continue
			}
		}
		low, n := p.classMember(s[i:])
		high := low
		if i += n; i+1 < len(s) && s[i] == '-' && s[i+1] != ']' {
			high, n = p.classMember(s[i+1:])
			i += 1 + n
		}
		c.ranges = append(c.ranges, [2]rune{low, high})
	}
	return nil, 0
}

func (p *Pattern) classMember(s string) (rune, int) {
	if len(s) > 1 && s[0] == '\\' {
		r, n := p.first(s[1:])
		return r, n + 1
	}
	if len(s) > 4 && s[0] == '[' && (s[1] == '.' || s[1] == '=') {
		if r, n := p.first(s[2:]); strings.HasPrefix(s[2+n:], s[1:2]+"]") {
			return r, n + 4
		}
	}
	return p.first(s)
}
