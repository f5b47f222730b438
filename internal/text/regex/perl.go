package regex

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/vsh/vsh/internal/text/glob"
	"github.com/vsh/vsh/internal/text/printf"
)

// What only Perl's syntax has.

func (p *parser) skipSpacing() {
	for p.FreeSpacing {
		if p.rest = strings.TrimLeft(p.rest, " \t\n\r\f\v"); !p.accept("#") {
			return
		}
		_, p.rest, _ = strings.Cut(p.rest, "\n")
	}
}

func (p *parser) look(which int, inner *node) *node {
	p.re.inexact = true
	return &node{kind: kindLook, n: which, subs: []*node{inner}}
}

func (p *parser) beforeFinalNewline() *node {
	optional := &node{kind: kindRepeat, max: 1, subs: []*node{p.literal('\n')}}
	return concatenation(assertion(atLineEnd), p.look(lookAhead, concatenation(optional, assertion(atTextEnd))))
}

func (p *parser) name(closer string) string {
	name, rest, closed := strings.Cut(p.rest, closer)
	if p.rest = rest; !closed {
		panic(Error("missing " + closer))
	}
	return name
}

// control reads the rest of a group that is a verb or calls another. It returns nil for any other group.
func (p *parser) control() *node {
	switch {
	case p.Syntax != Perl || p.re.rust:
	case p.accept("*SKIP)(*F)"), p.accept("*SKIP)(*FAIL)"), p.accept("*SKIP)(?!)"):
		return p.look(skip, concatenation())
	case p.accept("*F)"), p.accept("*FAIL)"):
		return p.look(lookAheadNot, concatenation())
	case p.accept("*UCP)"):
		p.Unicode = true
		return concatenation()
	case p.accept("*UTF)"), p.accept("*UTF8)"):
		return concatenation()
	case p.accept("?R)"):
		return p.call(0)
	case p.accept("?&"), p.accept("?P>"):
		return p.call(slices.Index(p.re.names, p.name(")")))
	case p.accept("?P="):
		return p.backref(slices.Index(p.re.names, p.name(")")) - p.base)
	case len(p.rest) > 2 && p.rest[1] >= '0' && p.rest[1] <= '9' && p.accept("?"):
		number, err := strconv.Atoi(p.name(")"))
		if err != nil {
			number = -1
		}
		return p.call(number)
	}
	return nil
}

func (p *parser) call(number int) *node {
	p.re.inexact, p.re.calls = true, append(p.re.calls, number)
	return &node{kind: kindBackref, n: number, calls: true}
}

func (re *Regexp) define(number int, group *node) {
	if re.groups == nil {
		re.groups = map[int]*node{}
	}
	re.groups[number] = group
}

func (re *Regexp) checkCalls() {
	for _, number := range re.calls {
		if re.define(0, re.tree); re.groups[number] == nil {
			panic(Error("reference to non-existent subpattern"))
		}
	}
}

// extension reads what follows "(?". It returns nil if that was the whole group.
func (p *parser) extension() (wrap func(name string) func(*node) *node, name string) {
	for which, opener := range [...]string{"=", "!", "<=", "<!", ">"} {
		if p.accept(opener) {
			if p.re.rust {
				panic(ErrLookAround)
			}
			return func(string) func(*node) *node { return func(inner *node) *node { return p.look(which, inner) } }, ""
		}
	}
	switch {
	case p.accept("<"), p.accept("P<"):
		return p.capture, p.name(">")
	case p.accept("'"):
		return p.capture, p.name("'")
	case p.accept("#"):
		p.name(")")
		return nil, ""
	}
	for on := true; !p.accept(":"); {
		switch {
		case p.accept(")"):
			return nil, ""
		case p.accept("-"):
			on = false
		case p.accept("i"):
			p.IgnoreCase = on
		case p.accept("m"):
			p.Multiline = on
		case p.accept("s"):
			p.DotAll = on
		case p.accept("x"):
			p.FreeSpacing = on
		case p.accept("U"):
			p.ungreedy = on
		case p.accept("u"):
			p.Unicode = on
		default:
			panic(Error("unrecognized or unsupported character after (?"))
		}
	}
	return func(string) func(*node) *node { return func(inner *node) *node { return inner } }, ""
}

func (p *parser) perlEscape() *node {
	switch {
	case p.accept("A"):
		return p.edge(atTextStart)
	case p.accept("z"), p.Lines && p.accept("Z"):
		return p.edge(atTextEnd)
	case p.accept("Z"):
		return p.beforeFinalNewline()
	case p.accept("K"):
		p.re.inexact = true
		return &node{kind: kindSave}
	case p.accept("N"):
		return p.class(&class{negated: true, ranges: [][2]rune{{'\n', '\n'}}})
	case p.accept("R"):
		return &node{kind: kindAlternate, subs: []*node{concatenation(p.literal('\r'), p.literal('\n')), p.class(&class{ranges: [][2]rune{{'\n', '\r'}}})}}
	case p.accept("X"):
		marks := &class{tests: []func(rune) bool{unicode.IsMark}}
		return p.look(atomic, concatenation(p.class(&class{negated: true}), &node{kind: kindRepeat, max: -1, subs: []*node{p.class(marks)}}))
	case p.accept("Q"):
		text, _, _ := strings.Cut(p.rest, `\E`)
		return p.literals(len(text))
	case p.accept("E"):
		return concatenation()
	case p.accept("k<"):
		return p.backref(slices.Index(p.re.names, p.name(">")) - p.base)
	case len(p.rest) > 1 && p.rest[1] >= '1' && p.rest[1] <= '9' && p.accept("g"):
		number, n := printf.Digits(p.rest, 10, 4)
		p.rest = p.rest[n:]
		return p.backref(number)
	case p.accept("g{"):
		number, _ := strconv.Atoi(p.name("}"))
		if number < 0 {
			number += len(p.re.names) - p.base
		}
		return p.backref(number)
	case strings.IndexByte("CFGIJLMOTUVYcgijklmoqy", p.rest[0]) >= 0:
		panic(Error(`unrecognized or unsupported character follows \`))
	}
	return nil
}

func (p *parser) edge(which int) *node {
	if p.Lines {
		which += atLineStart
	}
	return assertion(which)
}

// looseName drops what Unicode says does not count in the name of a property.
func looseName(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, "_", ""), " ", ""))
}

// property reads \p{Name} or \pL from its p on.
func (p *parser) property() *class {
	c := &class{negated: p.char() == 'P'}
	name := p.rest[:min(1, len(p.rest))]
	if p.rest = p.rest[len(name):]; name == "{" {
		c.negated = c.negated != p.accept("^")
		name = p.name("}")
	}
	name = looseName(name[strings.IndexAny(name, "=:")+1:])
	for alias, category := range unicode.CategoryAliases {
		if looseName(alias) == name {
			name = looseName(category)
			break
		}
	}
	p.re.m.Work(100)
	for _, tables := range []map[string]*unicode.RangeTable{unicode.Categories, unicode.Scripts, unicode.Properties} {
		for known, table := range tables {
			if looseName(known) == name {
				c.tests = append(c.tests, func(r rune) bool { return unicode.Is(table, r) })
				return c
			}
		}
	}
	name = cmp.Or(map[string]string{"alphabetic": "alpha", "uppercase": "upper", "lowercase": "lower"}[name], name)
	if c.tests = append(c.tests, glob.NamedClass(name)); c.tests[0] == nil {
		panic(Error(`unknown property after \P or \p`))
	}
	return c
}
