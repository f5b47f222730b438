package awk

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/regex"
)

// isWide reports whether s has characters of several bytes. It remembers a long string that has
// none, as loops take one apart a character at a time.
func (in *interp) isWide(s string) bool {
	if !in.utf8 || len(s) == len(in.lastASCII) && unsafe.StringData(s) == unsafe.StringData(in.lastASCII) {
		return false
	}
	in.m.Scan(len(s))
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return true
		}
	}
	if len(s) > 16 {
		in.lastASCII = s
	}
	return false
}

func (in *interp) length(s string) int {
	if in.isWide(s) {
		return utf8.RuneCountInString(s)
	}
	return len(s)
}

func (in *interp) substr(s string, start, length float64) string {
	if !(length >= 1) {
		return ""
	}
	wide := in.isWide(s)
	from := charOffset(s, max(1, toInt(start))-1, wide)
	return in.part(s, from, from+charOffset(s[from:], toInt(math.Trunc(length)), wide))
}

func (in *interp) index(s, part string) int {
	if in.ignoreCase {
		s, part = in.changeCase(s, false), in.changeCase(part, false)
	}
	in.m.Scan(len(s))
	if i := strings.Index(s, part); i >= 0 {
		return in.length(s[:i]) + 1
	}
	return 0
}

func (in *interp) changeCase(s string, upper bool) string {
	first, change := byte('A'), unicode.ToLower
	if upper {
		first, change = 'a', unicode.ToUpper
	}
	b := budget.Grow(in.m, in.scratch[:0], len(s)+len(s)/2, 1)
	for i := 0; i < len(s); i++ {
		if c := s[i]; c-first < 26 {
			b = append(b, c^0x20)
		} else if c < utf8.RuneSelf || !in.utf8 {
			b = append(b, c)
		} else if r, size := utf8.DecodeRuneInString(s[i:]); size > 1 {
			b, i = utf8.AppendRune(b, change(r)), i+size-1
		} else {
			b = append(b, c)
		}
	}
	in.scratch = b
	return in.keep(b)
}

func (in *interp) warnOfEscapes(pattern string) {
	for i := 0; i+1 < len(pattern); i++ {
		if pattern[i] != '\\' {
			continue
		}
		if i++; !strings.Contains("<>`'BywWsS{}[]()|*+?.^$\\/-abfnrtvx0123456789", pattern[i:i+1]) {
			in.warnOnce("regexp escape sequence `\\" + pattern[i:i+1] + "' is not a known regexp operator")
		}
	}
}

// find returns the bounds of the first match from an offset on, and of its groups if they are wanted.
func (in *interp) find(re *regex.Regexp, s string, from int, withGroups bool) []int {
	if withGroups {
		bounds := re.Groups(regex.Bytes(s), from, in.groups)
		if bounds != nil {
			in.groups = bounds
		}
		return bounds
	}
	start, end := re.Find(regex.Bytes(s), from)
	if start < 0 {
		return nil
	}
	in.groups = append(in.groups[:0], start, end)
	return in.groups
}

func (in *interp) match(n *node) func() float64 {
	subject, groups := in.string(n.args[0]), in.arrayArg(n, 2)
	pattern, resolve := in.pattern(n.args[1])
	return func() float64 {
		s, text, t := subject(), pattern(), groups()
		bounds := in.find(resolve(text), s, 0, t != nil)
		if *in.rstart, *in.rlength = number(0), number(-1); t != nil {
			t.reset()
		}
		for i := 0; i < len(bounds); i += 2 {
			if bounds[i] < 0 {
				continue
			}
			start, length := number(float64(in.length(s[:bounds[i]])+1)), number(float64(in.length(s[bounds[i]:bounds[i+1]])))
			if i == 0 {
				*in.rstart, *in.rlength = start, length
			}
			if t != nil {
				prefix := formatInteger(i/2) + in.subsep
				in.set(t, intKey(i/2), input(in.part(s, bounds[i], bounds[i+1])))
				in.set(t, key{s: prefix + "start"}, start)
				in.set(t, key{s: prefix + "length"}, length)
			}
		}
		return in.rstart.n
	}
}

// A substitution replaces one match, or all if which is 0.
type substitution struct {
	re       *regex.Regexp
	with     string
	which    int
	numbered bool // \1 stands for a group, as in gensub
}

func (in *interp) substitute(s string, sub substitution) (result string, count int) {
	b, copied, previous := in.scratch[:0], 0, -1
	plain, withGroups := !strings.ContainsAny(sub.with, `\&`), sub.numbered && strings.Contains(sub.with, `\`)
	for from := 0; from <= len(s) && (sub.which == 0 || count < sub.which); {
		bounds := in.find(sub.re, s, from, withGroups)
		if bounds == nil {
			break
		}
		start, end := bounds[0], bounds[1]
		if from = end; start == end {
			if from = sub.re.Step(regex.Bytes(s), end); end == previous {
				continue
			}
		}
		if count, previous = count+1, end; count < sub.which {
			continue
		}
		if b, copied = budget.Append(in.m, b, s[copied:start]), end; plain {
			b = budget.Append(in.m, b, sub.with)
		} else {
			b = in.expand(b, sub, s, bounds)
		}
	}
	if count == 0 {
		return s, 0
	}
	in.scratch = budget.Append(in.m, b, s[copied:])
	return in.keep(in.scratch), count
}

// expand appends the replacement for one match.
func (in *interp) expand(b []byte, sub substitution, s string, bounds []int) []byte {
	in.m.Scan(len(sub.with))
	for rest := sub.with; rest != ""; {
		piece, n := rest[:1], 1
		switch {
		case rest[0] == '&':
			piece = s[bounds[0]:bounds[1]]
		case rest[0] != '\\' || len(rest) == 1:
		case sub.numbered && isDigit(rest[1]):
			if piece, n = "", 2; 2*int(rest[1]-'0') < len(bounds) {
				if group := bounds[2*int(rest[1]-'0'):]; group[0] >= 0 {
					piece = s[group[0]:group[1]]
				}
			}
		case sub.numbered, rest[1] == '&', strings.HasPrefix(rest, `\\&`):
			piece, n = rest[1:2], 2
		case strings.HasPrefix(rest, `\\\&`), strings.HasPrefix(rest, `\\\\`):
			piece, n = rest[2:4], 4
		}
		b, rest = budget.Append(in.m, b, piece), rest[n:]
	}
	return b
}

func (in *interp) sub(n *node) func() float64 {
	pattern, resolve := in.pattern(n.args[0])
	with, subject, which := in.string(n.args[1]), n.argOrRecord(2), int(bit(n.text == "sub"))
	var target place
	if subject.isPlace() {
		target = in.place(subject)
	} else if subject.op == opConst {
		target.address = func() *value { return new(subject.value) }
	} else {
		in.reject(n.at, "%s third parameter is not a changeable object", n.text)
	}
	return func() float64 {
		text, replacement, v := pattern(), with(), target.address()
		result, count := in.substitute(in.text(*v), substitution{re: resolve(text), with: replacement, which: which})
		if count > 0 {
			if *v = str(result); target.changed != nil {
				target.changed(v)
			}
		}
		return float64(count)
	}
}

func (in *interp) gensub(n *node) func() string {
	pattern, resolve := in.pattern(n.args[0])
	with, how, subject := in.string(n.args[1]), in.value(n.args[2]), in.string(n.argOrRecord(3))
	return func() string {
		text, replacement, choice, s := pattern(), with(), how(), subject()
		which := toInt(choice.number())
		if choice.s != "" && choice.s[0]|0x20 == 'g' {
			which = 0
		} else if which < 1 {
			in.warnf("gensub: third argument `%s' treated as 1", in.text(choice))
			which = 1
		}
		result, _ := in.substitute(s, substitution{resolve(text), replacement, which, true})
		return result
	}
}
