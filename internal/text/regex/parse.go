package regex

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/text/glob"
	"github.com/vsh/vsh/internal/text/printf"
)

type parser struct {
	Options  // as inline flags have left them
	re       *Regexp
	rest     string
	base     int // groups in the patterns before this one
	depth    int
	ungreedy bool
	open     []int // the groups that have not been closed
}

const maxRepeat = 32767

func parse(re *Regexp, pattern string) *node {
	p := parser{Options: re.Options, re: re, rest: pattern, base: len(re.names) - 1}
	if p.Syntax == Fixed {
		return p.literals(len(pattern))
	}
	return p.alternatives()
}

// fail gives a fault in the words that go with the syntax.
func (p *parser) fail(posix, perl, rust string) {
	if p.re.rust {
		panic(Error(rust))
	} else if p.Syntax == Perl {
		panic(Error(perl))
	}
	panic(Error(posix))
}

func (p *parser) literals(length int) *node {
	tree := concatenation()
	for left := len(p.rest) - length; len(p.rest) > left; {
		tree.subs = append(tree.subs, p.literal(p.char()))
	}
	return tree
}

func (p *parser) char() rune {
	r, size := p.re.decode(Bytes(p.rest))
	p.rest = p.rest[size:]
	return r
}

func (p *parser) accept(text string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, text)
	return found
}

// spelled returns an operator as this syntax writes it.
func (p *parser) spelled(op string) string {
	if p.Syntax == Basic || p.Syntax == Emacs && op != "+" && op != "?" {
		return `\` + op
	}
	return op
}

func (p *parser) atBranchEnd() bool {
	return p.rest == "" || strings.HasPrefix(p.rest, p.spelled("|")) || p.depth > 0 && strings.HasPrefix(p.rest, p.spelled(")"))
}

func (p *parser) alternatives() *node {
	p.re.m.Enter()
	defer p.re.m.Leave()
	var choices []*node
	for len(choices) == 0 || p.accept(p.spelled("|")) {
		branch := concatenation()
		for p.skipSpacing(); !p.atBranchEnd(); p.skipSpacing() {
			branch.subs = append(branch.subs, p.repeated(p.atom(len(branch.subs) == 0)))
		}
		choices = append(choices, branch)
	}
	if p.Syntax == Perl && len(choices) > 1 {
		return &node{kind: kindAlternate, subs: choices}
	}
	return alternation(p.re.m, choices)
}

func (p *parser) repeated(atom *node) *node {
	if (p.Syntax == Basic || p.Syntax == Awk || p.Strict) && atom.kind == kindAssert && (atom.n == atTextStart || atom.n == atLineStart) {
		return atom // a * after ^ is itself, or an error
	}
	for stacked := 0; ; stacked++ {
		n := &node{kind: kindRepeat, max: -1, subs: []*node{atom}}
		switch p.skipSpacing(); {
		case stacked > 100:
			panic(Error("Regular expression too big"))
		case p.accept("*"):
		case p.accept(p.spelled("+")):
			n.min = 1
		case p.accept(p.spelled("?")):
			n.max = 1
		case p.Syntax == Emacs || !p.interval(n):
			return atom
		}
		if atom = n; p.Syntax == Perl {
			if n.lazy = p.accept("?"); !n.lazy && !p.re.rust && p.accept("+") {
				atom = p.look(atomic, n)
			} else if p.ungreedy {
				n.lazy = !n.lazy
			}
		}
	}
}

func (p *parser) interval(n *node) bool {
	rest, opens := strings.CutPrefix(p.rest, p.spelled("{"))
	if !opens {
		return false
	}
	bounds, rest, closed := strings.Cut(rest, p.spelled("}"))
	low, high, comma := strings.Cut(bounds, ",")
	if !comma {
		high = low
	}
	if !closed || bounds == "" || strings.Trim(low+high, "0123456789") != "" || low == "" && p.Syntax == Perl {
		if strict := p.Syntax == Basic || p.Strict; strict && !closed {
			panic(Error(`Unmatched \{`))
		} else if strict || p.Syntax == Extended && closed && bounds == "" {
			panic(Error(`Invalid content of \{\}`))
		} else if p.re.rust {
			panic(Error("malformed counted repetition; a literal { needs a backslash"))
		}
		return false
	}
	if n.min, _ = strconv.Atoi(low); high != "" {
		if n.max, _ = strconv.Atoi(high); n.max < n.min {
			panic(Error(`Invalid content of \{\}`))
		}
	}
	if p.rest = rest; max(n.min, n.max) > maxRepeat {
		panic(Error("Regular expression too big"))
	}
	return true
}

func (p *parser) literal(r rune) *node {
	if p.re.rust && p.Lines && r == '\n' {
		panic(ErrNewline)
	}
	if p.IgnoreCase && unicode.SimpleFold(r) != r || p.Lines && r == '\n' {
		if p.re.folded == nil {
			p.re.folded = map[rune]*node{}
		}
		if p.re.folded[r] == nil {
			p.re.folded[r] = p.class(&class{ranges: [][2]rune{{r, r}}})
		}
		return p.re.folded[r]
	}
	return &node{kind: kindChar, char: r}
}

func (p *parser) class(c *class) *node {
	p.re.reserve(256)
	p.re.m.Work(len(c.ranges))
	c.fold, c.bytes = p.IgnoreCase, c.bytes || p.Bytes || p.Syntax == Awk
	for r := range c.ascii {
		c.ascii[r] = c.compute(rune(r))
	}
	c.ascii['\n'] = c.ascii['\n'] && !p.Lines
	return &node{kind: kindClass, class: c}
}

func (p *parser) anchor(text, line int) *node {
	if p.Multiline || p.Lines {
		return assertion(line)
	}
	return assertion(text)
}

func (p *parser) lineEnd() *node {
	if !p.CRLF {
		return assertion(atLineEnd)
	}
	return p.look(lookAhead, concatenation(&node{kind: kindRepeat, max: 1, subs: []*node{p.literal('\r')}}, assertion(atLineEnd)))
}

func (p *parser) atom(first bool) *node {
	strict := p.Syntax != Basic && p.Syntax != Emacs
	switch {
	case p.accept(p.spelled("(")):
		return p.group()
	case (p.Strict || p.Syntax != Extended && p.Syntax != Awk) && p.accept(p.spelled(")")):
		p.fail(`Unmatched ) or \)`, "unmatched closing parenthesis", "unopened group")
	case p.accept("["):
		return p.bracket()
	case p.accept("."):
		dot := &class{negated: true}
		if p.Syntax == Perl && !p.DotAll || p.Syntax != Perl && p.Multiline {
			dot.ranges = [][2]rune{{'\n', '\n'}}
			if p.CRLF {
				dot.ranges = append(dot.ranges, [2]rune{'\r', '\r'})
			}
		}
		return p.class(dot)
	case (strict || first) && p.accept("^"):
		return p.anchor(atTextStart, atLineStart)
	case p.accept("$"):
		if !strict && !p.atBranchEnd() {
			return p.literal('$')
		} else if p.Syntax == Perl && !p.Multiline && !p.Lines {
			return p.beforeFinalNewline()
		}
		if p.Multiline || p.Lines {
			return p.lineEnd()
		}
		return assertion(atTextEnd)
	case strings.IndexByte("*+?", p.rest[0]) >= 0 && p.Syntax == Perl, p.re.rust && p.rest[0] == '{':
		p.fail("", "quantifier does not follow a repeatable item", "repetition operator missing expression")
	case p.Strict && (p.Syntax == Extended && strings.IndexByte("*+?{", p.rest[0]) >= 0 || p.Syntax == Basic && strings.HasPrefix(p.rest, `\{`)):
		panic(Error("Invalid preceding regular expression"))
	case strings.IndexByte("*+?", p.rest[0]) >= 0 && p.Syntax == Extended:
		p.re.warning = p.rest[:1] + " at start of expression"
		return concatenation()
	case p.accept(`\`):
		return p.escape()
	}
	return p.literal(p.char())
}

func (p *parser) group() *node {
	if n := p.control(); n != nil {
		return n
	}
	outer, ungreedy, wrap := p.Options, p.ungreedy, p.capture
	name := ""
	if p.Syntax == Perl && p.accept("?") {
		if wrap, name = p.extension(); wrap == nil {
			return concatenation() // flags or a comment, to the end of the enclosing group
		}
	}
	finish := wrap(name)
	p.depth++
	inner := p.alternatives()
	if p.depth--; !p.accept(p.spelled(")")) {
		p.fail(`Unmatched ( or \(`, "missing closing parenthesis", "unclosed group")
	}
	p.Options, p.ungreedy = outer, ungreedy
	return finish(inner)
}

// capture numbers a group as it opens, and returns what makes its node once it has closed.
func (p *parser) capture(name string) func(*node) *node {
	p.re.names = append(p.re.names, name)
	number := len(p.re.names) - 1
	p.open = append(p.open, number)
	return func(inner *node) *node {
		if p.open = p.open[:len(p.open)-1]; p.Syntax == Perl {
			p.re.define(number, inner)
		}
		return &node{kind: kindGroup, n: number, subs: []*node{inner}}
	}
}

func (p *parser) backref(number int) *node {
	if p.re.rust {
		panic(ErrBackReference)
	}
	if number += p.base; number <= p.base || number >= len(p.re.names) || p.Syntax != Perl && slices.Contains(p.open, number) {
		panic(Error("Invalid back reference"))
	}
	p.re.inexact = true
	return &node{kind: kindBackref, n: number, lazy: p.IgnoreCase}
}

func (p *parser) escape() *node {
	if p.rest == "" {
		panic(Error("Trailing backslash"))
	}
	if p.re.rust && strings.IndexByte("<>0EHKNQRXZehk", p.rest[0]) >= 0 {
		panic(Error("unrecognized escape sequence"))
	}
	if c := p.namedEscape(); c != nil {
		return p.class(c)
	}
	if p.Syntax == Perl {
		if n := p.perlEscape(); n != nil {
			return n
		}
	}
	letters := "`'..bB<>"
	if p.Syntax == Awk {
		letters = "`'..yB<>"
	}
	switch c := p.rest[0]; {
	case c != '.' && strings.IndexByte(letters, c) >= 0 && (p.Syntax != Perl || c|0x20 == 'b'):
		p.rest = p.rest[1:]
		if which := strings.IndexByte(letters, c); which > atTextEnd || !p.Lines {
			return assertion(which)
		} else {
			return assertion(which + atLineStart)
		}
	case c >= '1' && c <= '9' && p.Syntax != Awk:
		return p.backref(int(p.char() - '0'))
	}
	return p.literal(p.escapedChar())
}

// escapedChar reads the character after a backslash, with C's escapes where the syntax has them.
func (p *parser) escapedChar() rune {
	if p.Syntax != Awk && p.Syntax != Perl {
		return p.char()
	}
	value, n := printf.Digits(p.rest, 8, 3)
	if control, ok := printf.Control(p.rest[0]); ok {
		value, n = int(control), 1
	} else if p.Syntax == Perl && p.rest[0] == 'e' {
		value, n = 0x1b, 1
	} else if p.Syntax == Perl && (p.accept("x{") || p.accept("u{")) {
		value, n = printf.Digits(p.rest, 16, 6)
		p.rest = strings.TrimPrefix(p.rest[n:], "}")
		return rune(min(value, utf8.MaxRune))
	} else if code, digits := printf.Digits(p.rest[1:], 16, 2); p.rest[0] == 'x' && digits > 0 {
		value, n = code, 1+digits
	} else if code, digits := printf.Digits(p.rest[1:], 16, 4); p.rest[0] == 'u' && digits == 4 && p.Syntax == Perl {
		value, n = code, 5
	}
	if n == 0 {
		return p.char()
	}
	if p.rest = p.rest[n:]; value >= utf8.RuneSelf && value < 256 && (p.Bytes || p.Syntax == Awk) {
		value += invalidBase
	}
	return rune(value)
}

// namedEscape reads \w and its kin.
func (p *parser) namedEscape() *class {
	c, name := p.rest[0], ""
	switch letter := c | 0x20; {
	case letter == 'w':
		name = "word"
	case letter == 's':
		name = "space"
	case p.Syntax != Perl:
		return nil
	case letter == 'd':
		name = "digit"
	case letter == 'h':
		name = "blank"
	case letter == 'p':
		return p.property()
	default:
		return nil
	}
	p.rest = p.rest[1:]
	return &class{tests: []func(rune) bool{p.namedClass(name)}, negated: c < 'a'}
}

func (p *parser) namedClass(name string) func(rune) bool {
	if name, negated := strings.CutPrefix(name, "^"); negated && p.Syntax == Perl && glob.NamedClass(name) != nil {
		test := p.namedClass(name)
		return func(r rune) bool { return !test(r) }
	}
	test := glob.NamedClass(name)
	if test != nil && p.Syntax == Perl && !p.Unicode {
		return func(r rune) bool { return r < utf8.RuneSelf && test(r) }
	}
	return test
}

func (p *parser) bracket() *node {
	c := &class{negated: p.accept("^")}
	if name, _, ok := strings.Cut(p.rest, ":]"); ok && p.Syntax != Awk && strings.HasPrefix(name, ":") && glob.NamedClass(name[1:]) != nil {
		panic(Error("character class syntax is [[:space:]], not [:space:]"))
	}
	escapes := p.Syntax == Awk || p.Syntax == Perl
	for first := true; first || !p.accept("]"); first = false {
		if p.rest == "" && first {
			p.fail("Invalid regular expression", "missing terminating ] for character class", "unclosed character class")
		} else if p.rest == "" {
			p.fail("Unmatched [, [^, [:, [., or [=", "missing terminating ] for character class", "unclosed character class")
		}
		if name, rest, closed := strings.Cut(p.rest, ":]"); closed && strings.HasPrefix(name, "[:") && p.Syntax != Emacs {
			narrow := *p
			narrow.Unicode = p.Unicode && !p.re.rust
			if p.rest, c.tests = rest, append(c.tests, narrow.namedClass(name[2:])); c.tests[len(c.tests)-1] == nil {
				panic(Error("Invalid character class name"))
			} else if !escapes && len(rest) > 1 && rest[0] == '-' && rest[1] != ']' {
				panic(Error("Invalid range end"))
			}
			continue
		}
		if start := p.rest[:min(2, len(p.rest))]; p.re.rust && (start[0] == '[' || !first && (start == "&&" || start == "--" || start == "~~")) {
			panic(Error("classes within classes are not supported; a literal [, &, - or ~ needs a backslash"))
		}
		if saved := p.rest; escapes && len(saved) > 1 && p.accept(`\`) {
			if named := p.namedEscape(); named != nil {
				c.tests = append(c.tests, named.compute)
				continue
			}
			p.rest = saved
		}
		low := p.member(escapes)
		high := low
		if len(p.rest) > 1 && p.rest[1] != ']' && p.accept("-") {
			if high = p.member(escapes); high < low || !escapes && len(p.rest) > 1 && p.rest[0] == '-' && p.rest[1] != ']' {
				panic(Error("Invalid range end"))
			}
		}
		c.ranges = append(c.ranges, [2]rune{low, high})
	}
	return p.class(c)
}

func (p *parser) member(escapes bool) rune {
	if escapes && len(p.rest) > 1 && p.accept(`\`) {
		return p.escapedChar()
	}
	if mark := p.rest[min(1, len(p.rest)):min(2, len(p.rest))]; p.Syntax != Perl && len(p.rest) > 4 && (p.accept("[.") || p.accept("[=")) {
		r := p.char()
		if !p.accept(mark + "]") {
			panic(Error("Invalid collation character"))
		}
		return r
	}
	return p.char()
}
