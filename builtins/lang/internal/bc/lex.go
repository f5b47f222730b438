package bc

import (
	"fmt"
	"strings"

	"github.com/vsh/vsh/proc"
)

// tokenSize is charged for each token, for the closure that it compiles to.
const tokenSize = 192

// A lexer reads no further than the token that is asked for, so that a line runs before the next has come.
type lexer struct {
	*calculator
	in      *proc.Input
	name    string
	rest    string // of the line
	line    int
	token   string // a string keeps its opening quote; empty at the end
	peeked  bool
	ended   bool
	charged int // for the tokens of this line
}

func (l *lexer) fill() bool {
	if l.rest == "" && !l.ended {
		l.rest = string(l.in.RawLine('\n'))
		if l.ended = l.rest == ""; !l.ended {
			l.line++
		}
	}
	return !l.ended
}

func (l *lexer) charge(n int) {
	l.m.Reserve(n)
	l.m.Tick()
	l.charged += n
}

func (l *lexer) report(message string) {
	line := l.line
	if l.peeked && l.token == "\n" {
		line++
	}
	l.printError("%s %d: %s", l.name, line, message)
}

func (l *lexer) reject(message string) {
	l.report(message)
	panic(syntaxError)
}

func numberLength(s string) int {
	const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	rest := strings.TrimLeft(s, digits)
	if strings.HasPrefix(rest, ".") {
		rest = strings.TrimLeft(rest[1:], digits)
	}
	return len(s) - len(rest)
}

// until takes text up to and past a closer, which may be on a later line.
func (l *lexer) until(closer string) (string, bool) {
	var text strings.Builder
	for l.fill() {
		before, after, found := strings.Cut(l.rest, closer)
		l.charge(2 * len(before))
		text.WriteString(before)
		if l.rest = after; found {
			return text.String(), true
		}
	}
	return "", false
}

func (l *lexer) scan() string {
	for l.fill() {
		s, n := l.rest, 1
		switch c := s[0]; {
		case c == ' ' || c == '\t':
			l.rest = s[1:]
			continue
		case c == '#':
			l.rest = s[len(strings.TrimSuffix(s, "\n")):]
			continue
		case s == "\\\n":
			l.rest = ""
			continue
		case strings.HasPrefix(s, "/*"):
			l.rest = s[2:]
			if _, closed := l.until("*/"); !closed {
				l.printError("EOF encountered in a comment.")
			}
			continue
		case c == '"':
			l.rest = s[1:]
			if text, closed := l.until(`"`); closed {
				return `"` + text
			}
			l.reject(`illegal character: "`)
		case numberLength(s) > 0:
			return l.number()
		case c >= 'a' && c <= 'z':
			n = len(s) - len(strings.TrimLeft(s, "abcdefghijklmnopqrstuvwxyz0123456789_"))
		case len(s) > 1 && (s[1] == '=' && strings.IndexByte("+-*/%^<>=!", c) >= 0 || s[1] == c && strings.IndexByte("+-&|", c) >= 0):
			n = 2
		case strings.IndexByte("\n+-*/%^<>=!&(){}[],;", c) < 0:
			l.rest = s[1:]
			l.reject("illegal character: " + visible(c))
		}
		l.rest = s[n:]
		return s[:n]
	}
	return ""
}

func visible(c byte) string {
	if c < ' ' {
		return "^" + string(rune(c+'@'))
	} else if c > '~' {
		return fmt.Sprintf(`\%03o`, c)
	}
	return string(rune(c))
}

// number reads a literal, which may be broken over lines as bc prints a long one.
func (l *lexer) number() string {
	var text strings.Builder
	for {
		n := numberLength(l.rest)
		if point := strings.IndexByte(l.rest[:n], '.'); point >= 0 && strings.Contains(text.String(), ".") {
			n = point
		}
		l.charge(2 * n)
		text.WriteString(l.rest[:n])
		if l.rest = l.rest[n:]; l.rest != "\\\n" {
			return text.String()
		}
		l.rest = ""
		l.fill()
	}
}

func (l *lexer) peek() string {
	if !l.peeked {
		l.token, l.peeked = l.scan(), true
		l.charge(tokenSize + len(l.token))
	}
	return l.token
}

func (l *lexer) take() string {
	defer func() { l.peeked = false }()
	return l.peek()
}

func (l *lexer) accept(token string) bool {
	if l.peek() != token {
		return false
	}
	l.peeked = false
	return true
}

func (l *lexer) expect(token string) {
	if !l.accept(token) {
		l.reject("syntax error")
	}
}

func (l *lexer) skipLine() { l.rest, l.peeked = "", false }
