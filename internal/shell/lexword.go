package shell

import (
	"strings"
)

// wordEnd returns where the word that starts at i ends.
func (l *lexer) wordEnd(i int, subscript, compound bool) int {
	s, start := l.src, i
	if n := i + nameLength(s[i:]); subscript && n > i && byteAt(s, n) == '[' {
		i = l.skipPair(s, n, '[', ']')
	}
	for i < len(s) {
		switch c := s[i]; {
		case (c == '<' || c == '>') && byteAt(s, i+1) == '(':
			i = l.skipCommands(s, i+1)
		case l.extglob && byteAt(s, i+1) == '(' && strings.IndexByte("?*+@!", c) >= 0:
			i = l.skipPair(s, i+1, '(', ')')
		case c == '(' && compound && i > start && l.assignmentLength(s[start:i]) == i-start:
			_, i = l.arrayWords(s, i)
		case strings.IndexByte(metacharacters, c) >= 0:
			return i
		default:
			i = l.skip(s, i, false)
		}
	}
	return i
}

// arrayWords splits the (...) of an array assignment, and returns where it ends.
func (sc scanner) arrayWords(s string, i int) (words []string, end int) {
	l := lexer{scanner: sc, src: s, pos: i + 1, extglob: true}
	for l.skipBlanks(); l.pos < len(s); l.skipBlanks() {
		start := l.pos
		switch s[start] {
		case ')':
			return words, start + 1
		case '\n':
			l.pos++
			continue
		case '[':
			l.pos = max(start, l.trySubscript(s, start))
		}
		if l.pos = l.wordEnd(l.pos, false, false); l.pos == start || byteAt(s, l.pos) == '(' {
			panic(unexpected(s[l.pos:l.pos+1], 0))
		}
		if words = append(words, s[start:l.pos]); len(words)%(1<<14) == 0 {
			sc.m.Fit(partCost * len(words))
		}
		sc.m.Tick()
	}
	panic(unterminated(')'))
}

// conditional reads the rest of [[ ... ]] as one token.
func (l *lexer) conditional(i int) {
	t := token{kind: conditionalToken, line: l.line}
	inner := lexer{scanner: l.scanner, src: l.src, pos: i, extglob: true}
	for s := l.src; ; {
		inner.skipBlanks()
		start := inner.pos
		inner.extglob = l.extglob || len(t.operands) > 0 && strings.ContainsAny(t.operands[len(t.operands)-1], "=")
		switch rest := s[start:]; {
		case rest == "":
			panic(&syntaxError{message: "unexpected EOF while looking for `]]'", incomplete: true})
		case rest[0] == '\n':
			inner.pos++
			continue
		case len(t.operands) > 1 && t.operands[len(t.operands)-1] == "=~":
			inner.pos = inner.regexEnd(start)
		case strings.HasPrefix(rest, "&&"), strings.HasPrefix(rest, "||"):
			inner.pos += 2
		default:
			inner.pos = inner.wordEnd(start, false, false)
		}
		inner.pos = max(inner.pos, start+1)
		if s[start:inner.pos] == "]]" {
			break
		}
		t.operands = append(t.operands, l.detached(s[start:inner.pos]))
		l.charge(tokenCost)
	}
	t.text = l.take(inner.pos)
	l.emitCompound(t)
	l.position = afterCompound
}

// regexEnd is wordEnd for the right side of =~, where parentheses and bars need no quotes.
func (l *lexer) regexEnd(i int) int {
	for {
		switch i = l.wordEnd(i, false, false); byteAt(l.src, i) {
		case '(':
			i = l.skipPair(l.src, i, '(', ')')
		case '|':
			i++
		default:
			return i
		}
	}
}
