package awk

import (
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/text/printf"
)

type tokenKind uint8

const (
	tokenEnd   tokenKind = iota
	tokenPunct           // an operator, a newline or a keyword
	tokenName
	tokenCall // a name with a parenthesis right after it
	tokenBuiltin
	tokenNumber
	tokenString
)

type token struct {
	kind tokenKind
	text string
	pos  int
}

// A position is a line of the program, for messages.
type position struct {
	file string
	line int
}

type lexer struct {
	in   *interp
	src  string
	pos  int
	file string
	line int
	tok  token
}

// nodeSize is charged for each token: its node, and the closures that this compiles to.
const nodeSize = 384

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return c == '_' || c|0x20-'a' < 26 }

func nameLength(s string) int {
	n := 0
	for n < len(s) && (isLetter(s[n]) || n > 0 && isDigit(s[n])) {
		n++
	}
	return n
}

func isKeyword(word string) bool {
	switch word {
	case "BEGIN", "END", "BEGINFILE", "ENDFILE", "function", "func", "if", "else", "while", "for", "do", "break",
		"continue", "next", "nextfile", "exit", "return", "delete", "in", "getline", "print", "printf", "switch", "case", "default":
		return true
	}
	return false
}

func (l *lexer) here() position { return position{l.file, l.line} }

// failAt shows the line with a caret under pos, and ends the run.
func (l *lexer) failAt(pos int, message string) {
	pos = min(pos, len(l.src))
	start := strings.LastIndexByte(l.src[:pos], '\n') + 1
	text, _, _ := strings.Cut(l.src[start:], "\n")
	indent := []byte(text[:pos-start])
	for i, c := range indent {
		if c != '\t' {
			indent[i] = ' '
		}
	}
	l.in.p.Notef("%s:%d: %s", l.file, l.line, text)
	l.in.p.Notef("%s:%d: %s^ %s", l.file, l.line, indent, message)
	panic(failure(1))
}

func (l *lexer) unexpected() {
	if pos := l.tok.pos; l.tok.kind == tokenEnd || l.is("\n") {
		if pos < len(l.src)-1 {
			l.line++ // gawk has already counted it
		} else if pos == len(l.src) && strings.HasSuffix(l.src, "\n") {
			pos, l.line = pos-1, l.line-1
		}
		l.failAt(pos, "unexpected newline or end of string")
	}
	l.failAt(l.tok.pos, "syntax error")
}

func (l *lexer) skipSpace() {
	for l.pos < len(l.src) {
		switch s := l.src[l.pos:]; {
		case s[0] == ' ' || s[0] == '\t' || s[0] == '\r':
			l.pos++
		case s[0] == '#':
			comment, _, _ := strings.Cut(s, "\n")
			l.pos += len(comment)
		case strings.HasPrefix(s, "\\\n"), strings.HasPrefix(s, "\\\r\n"):
			l.pos += strings.IndexByte(s, '\n') + 1
			l.line++
		default:
			return
		}
	}
}

func (l *lexer) advance() {
	l.in.m.Reserve(nodeSize)
	l.in.m.Tick()
	if l.is("\n") {
		l.line++
	}
	l.skipSpace()
	s, kind, n := l.src[l.pos:], tokenPunct, 1
	switch {
	case s == "":
		kind, n = tokenEnd, 0
	case isLetter(s[0]):
		n = nameLength(s)
		kind = l.in.wordKind(s[:n], s[n:])
	case isDigit(s[0]) || len(s) > 1 && s[0] == '.' && isDigit(s[1]):
		kind, n = tokenNumber, literalLength(s)
	case s[0] == '"':
		l.quoted()
		return
	case s[0] == '\\':
		l.failAt(l.pos, "backslash not last character on line")
	case strings.IndexByte("\n{}()[];,+-*/%^!<>|?:~$=&@", s[0]) < 0:
		l.failAt(l.pos, "invalid char '"+s[:1]+"' in expression")
	default:
		n = operatorLength(s)
	}
	l.tok = token{kind, s[:n], l.pos}
	if l.pos += n; strings.HasPrefix(l.tok.text, "**") {
		l.tok.text = "^" + s[2:n]
	}
}

func (in *interp) wordKind(word, rest string) tokenKind {
	free := in.traditional && (isExtension(word) || slices.Contains([]string{"BEGINFILE", "ENDFILE", "switch", "case", "default"}, word))
	switch _, _, isBuiltin := arity(word); {
	case isKeyword(word) && !free:
		return tokenPunct
	case isBuiltin && !free:
		return tokenBuiltin
	case strings.HasPrefix(rest, "("):
		return tokenCall
	}
	return tokenName
}

func operatorLength(s string) int {
	switch {
	case strings.HasPrefix(s, "**="):
		return 3
	case len(s) < 2:
		return 1
	case s[1] == '=' && strings.IndexByte("+-*/%^!<>=", s[0]) >= 0,
		s[1] == s[0] && strings.IndexByte("+-*>|&", s[0]) >= 0, s[:2] == "!~", s[:2] == "|&":
		return 2
	}
	return 1
}

// literalLength measures the decimal, octal or hexadecimal number that s starts with.
func literalLength(s string) int {
	if len(s) > 2 && s[0] == '0' && s[1]|0x20 == 'x' {
		if n := len(s[2:]) - len(strings.TrimLeft(s[2:], "0123456789abcdefABCDEF")); n > 0 {
			return 2 + n
		}
	}
	_, n := scanNumber(s)
	return n
}

// parseLiteral reads a number as the program's text and strtonum have them.
func parseLiteral(s string) float64 {
	text := s[:literalLength(s)]
	if len(text) > 2 && text[1]|0x20 == 'x' {
		f, _ := strconv.ParseFloat(text+"p0", 64)
		return f
	}
	if n, err := strconv.ParseUint(text, 8, 64); err == nil && text[0] == '0' {
		return float64(n)
	}
	return toNumber(s)
}

func (l *lexer) quoted() {
	start, end := l.pos, l.pos+1
	for ; end < len(l.src) && l.src[end] != '"' && l.src[end] != '\n'; end++ {
		if l.src[end] == '\\' {
			end++
		}
	}
	if end >= len(l.src) || l.src[end] != '"' {
		l.failAt(start, "unterminated string")
	}
	l.in.at = l.here()
	l.tok, l.pos = token{tokenString, l.in.unescape(l.src[start+1 : end]), start}, end+1
	l.line += strings.Count(l.src[start:end], "\n")
}

// regexText reads the regular expression that the current token, a slash, opens.
func (l *lexer) regexText() string {
	start, brackets, opened := l.tok.pos+1, 0, 0
	for i := start; i < len(l.src) && l.src[i] != '\n'; i++ {
		switch c := l.src[i]; {
		case c == '\\':
			i++
		case c == '[' && brackets == 0:
			brackets, opened = 1, i
		case c == '[' && strings.HasPrefix(l.src[i:], "[:"):
			brackets++
		case c == ']' && brackets > 0 && i != opened+1 && (i != opened+2 || l.src[i-1] != '^'):
			brackets--
		case c == '/' && brackets == 0:
			l.pos = i + 1
			l.line += strings.Count(l.src[start:i], "\n")
			return strings.ReplaceAll(l.src[start:i], "\\\n", "")
		}
	}
	l.failAt(start, "unterminated regexp")
	return ""
}

// unescape decodes a string in the program or on the command line.
func (in *interp) unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	in.alloc(len(s))
	text := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		if s[i] != '\\' || i+1 == len(s) {
			text = append(text, s[i])
			continue
		}
		i++
		if c, ok := printf.Control(s[i]); ok {
			text = append(text, c)
		} else if code, n := printf.Digits(s[i:], 8, 3); n > 0 {
			text, i = append(text, byte(code)), i+n-1
		} else if code, n := printf.Digits(s[i+1:], 16, 2); n > 0 && s[i] == 'x' {
			text, i = append(text, byte(code)), i+n
		} else if s[i] != '\n' {
			if text = append(text, s[i]); s[i] != '"' && s[i] != '\\' {
				in.warnOnce("escape sequence `\\" + s[i:i+1] + "' treated as plain `" + s[i:i+1] + "'")
			}
		}
	}
	return string(text)
}

func (l *lexer) is(text string) bool { return l.tok.kind == tokenPunct && l.tok.text == text }

func (l *lexer) accept(text string) bool {
	if !l.is(text) {
		return false
	}
	l.advance()
	return true
}

func (l *lexer) expect(text string) {
	if !l.accept(text) {
		l.unexpected()
	}
}

func (l *lexer) skipNewlines() {
	for l.is("\n") {
		l.advance()
	}
}

// take returns the text of the current token, and passes it.
func (l *lexer) take() string {
	text := l.tok.text
	l.advance()
	return text
}
