package shell

import (
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// A syntaxError is panicked by the lexer and the compiler, and ends the reading of a script.
type syntaxError struct {
	message    string
	line       int
	incomplete bool // more input could mend it
}

func unterminated(want byte) *syntaxError {
	return &syntaxError{message: "unexpected EOF while looking for matching `" + string(want) + "'", incomplete: true}
}

// A scanner finds where quotes and expansions end. Its methods take the offset at which a
// construct starts, and return the offset after it.
type scanner struct{ m *budget.Meter }

// skip passes over one character, or over all of the quote or expansion that starts with it.
func (sc scanner) skip(s string, i int, inDouble bool) int {
	switch s[i] {
	case '\\':
		return min(i+2, len(s))
	case '\'':
		if inDouble {
			break
		}
		if n := strings.IndexByte(s[i+1:], '\''); n >= 0 {
			return i + n + 2
		}
		panic(unterminated('\''))
	case '"':
		return sc.skipDouble(s, i)
	case '`':
		return skipEscaped(s, i)
	case '$':
		return sc.skipDollar(s, i, inDouble)
	}
	return i + 1
}

// skipEscaped passes over a quote in which only a backslash is special.
func skipEscaped(s string, start int) int {
	for i := start + 1; i < len(s); i++ {
		switch s[i] {
		case s[start]:
			return i + 1
		case '\\':
			i++
		}
	}
	panic(unterminated(s[start]))
}

func (sc scanner) skipDouble(s string, start int) int {
	for i := start + 1; i < len(s); i = sc.skip(s, i, true) {
		if s[i] == '"' {
			sc.m.Scan(i - start)
			return i + 1
		}
	}
	panic(unterminated('"'))
}

func (sc scanner) skipDollar(s string, i int, inDouble bool) int {
	switch byteAt(s, i+1) {
	case '$':
		return i + 2
	case '\'':
		if !inDouble {
			return skipEscaped(s, i+1)
		}
	case '{':
		return sc.skipPair(s, i+1, 0, '}')
	case '[':
		return sc.skipPair(s, i+1, '[', ']')
	case '(':
		if end := sc.skipArithmetic(s, i+1); end >= 0 {
			return end
		}
		return sc.skipCommands(s, i+1)
	}
	return i + 1
}

// skipPair passes over brackets, counting inner pairs if opener is not 0.
func (sc scanner) skipPair(s string, start int, opener, closer byte) int {
	sc.m.Enter()
	defer sc.m.Leave()
	for i, depth := start+1, 1; i < len(s); i = sc.skip(s, i, false) {
		switch s[i] {
		case opener:
			depth++
		case closer:
			if depth--; depth == 0 {
				sc.m.Scan(8 * (i - start))
				return i + 1
			}
		}
	}
	panic(unterminated(closer))
}

// skipArithmetic passes over ((...)), or returns -1 if the parentheses are those of subshells.
func (sc scanner) skipArithmetic(s string, i int) int {
	if strings.HasPrefix(s[i:], "((") {
		if end := sc.skipPair(s, i+1, '(', ')'); byteAt(s, end) == ')' {
			return end + 1
		}
	}
	return -1
}

// skipCommands passes over the parentheses of a substitution. Only the lexer can tell where
// they end, because of comments, here-documents and the patterns of case.
func (sc scanner) skipCommands(s string, i int) int {
	sc.m.Enter()
	defer sc.m.Leave()
	l := lexer{scanner: sc, src: s, pos: i + 1, inSubstitution: true, extglob: true}
	l.command()
	sc.m.Release(l.charged)
	return l.pos
}

// indexOutside returns the first offset of one of chars that no quote or expansion holds, or len(s).
func (sc scanner) indexOutside(s, chars string) (i int) {
	for i < len(s) && strings.IndexByte(chars, s[i]) < 0 {
		i = sc.skip(s, i, false)
	}
	return i
}

// trySubscript is skipPair for square brackets in text that may be malformed; it then returns -1.
func (sc scanner) trySubscript(s string, i int) (end int) {
	if catchSyntax(func() { end = sc.skipPair(s, i, '[', ']') }) != nil {
		return -1
	}
	return end
}

func catchSyntax(fn func()) (err *syntaxError) {
	defer func() {
		if r := recover(); r != nil {
			var ok bool
			if err, ok = r.(*syntaxError); !ok {
				panic(r)
			}
		}
	}()
	fn()
	return nil
}

func byteAt(s string, i int) byte {
	if i < len(s) {
		return s[i]
	}
	return 0
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isNameByte(c byte) bool { return c == '_' || c|0x20 >= 'a' && c|0x20 <= 'z' || isDigit(c) }

// nameLength returns the length of the variable name that s starts with.
func nameLength(s string) (n int) {
	for n < len(s) && isNameByte(s[n]) && !isDigit(s[0]) {
		n++
	}
	return n
}

func isName(s string) bool { return s != "" && nameLength(s) == len(s) }

func digitsLength(s string) (n int) {
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}

func isNumber(s string) bool { return s != "" && digitsLength(s) == len(s) }

// assignmentLength returns the length of the NAME=, NAME+= or NAME[...]= that s starts with, or 0.
func (sc scanner) assignmentLength(s string) int {
	n := nameLength(s)
	if n == 0 {
		return 0
	}
	if byteAt(s, n) == '[' {
		if n = sc.trySubscript(s, n); n < 0 {
			return 0
		}
	}
	if byteAt(s, n) == '+' {
		n++
	}
	if byteAt(s, n) != '=' {
		return 0
	}
	return n + 1
}
