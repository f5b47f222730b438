package shell

import (
	"strings"

	"github.com/vsh/vsh/internal/text/printf"
	"github.com/vsh/vsh/internal/text/quote"
)

func (p *printer) words(texts []string, separator string) {
	for i, text := range texts {
		if i > 0 {
			p.write(separator)
		}
		p.word(text, false)
	}
}

// word writes a word as bash keeps it, having parsed its substitutions, array and $'...'.
func (p *printer) word(text string, inDouble bool) {
	p.m.Enter()
	defer p.m.Leave()
	if n := p.assignmentLength(text); n > 0 && byteAt(text, n) == '(' && !inDouble {
		elements, end := p.arrayWords(text, n)
		p.write(text[:n+1])
		p.words(elements, " ")
		p.write(text[end-1:])
		return
	}
	for i, end := 0, 0; i < len(text); i = end {
		c, next := text[i], byteAt(text, i+1)
		switch end = p.skip(text, i, inDouble); {
		case next == '(' && (c == '$' && p.skipArithmetic(text, i+1) < 0 || (c == '<' || c == '>') && !inDouble):
			end = p.skipCommands(text, i+1)
			p.write(text[i:i+2], p.substitution(text[i+2:end-1]), ")")
		case inDouble:
			p.write(text[i:end])
		case c == '"':
			p.write(`"`)
			p.word(text[i+1:end-1], true)
			p.write(`"`)
		case c == '$' && next == '\'':
			decoded, _ := printf.Unescape(nil, text[i+2:end-1], printf.ANSIC)
			value, _, _ := strings.Cut(string(decoded), "\x00")
			p.write(quote.Single(value))
		case c != '$' || next != '"':
			p.write(text[i:end])
		}
	}
}

// substitution lays out the inside of $(...). One with a here-document or an alias in it stays as it is.
func (p *printer) substitution(text string) string {
	l := lexer{scanner: p.scanner, src: text, extglob: true}
	defer func() { p.m.Release(l.charged) }()
	inner, mark := printer{scanner: p.scanner, skeleton: &l.skeleton, inSubstitution: true, bodyEnd: -1}, p.m.Mark()
	err := catchSyntax(func() {
		for l.command() {
			if len(inner.out) > 0 {
				inner.write("\n")
			}
			inner.list(l.parse())
		}
	})
	p.m.Unwind(mark)
	if err != nil || inner.bodyEnd >= 0 || len(inner.heredocs) > 0 {
		return text
	} else if len(inner.out) > 0 && inner.out[0] == '(' { // or it would read as arithmetic
		return " " + string(inner.out)
	}
	return string(inner.out)
}
