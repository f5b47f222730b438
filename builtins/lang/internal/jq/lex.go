package jq

import "strings"

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenPunct
	tokenKeyword
	tokenIdent
	tokenField    // .name
	tokenVariable // $name
	tokenFormat   // @name
	tokenNumber
	tokenQuote // opens a string, whose inside the parser reads
	tokenInvalid
)

type token struct {
	kind tokenKind
	text string // without the sigil
	pos  int
}

type lexer struct {
	src      string
	pos      int
	brackets []byte // the closers that are due
}

func isLetter(c byte) bool { return c == '_' || c|0x20 >= 'a' && c|0x20 <= 'z' }

func wordLength(s string) int {
	n := 0
	for n < len(s) && (isLetter(s[n]) || isDigit(s[n])) {
		n++
	}
	return n
}

// nameLength measures a name that may be qualified by modules.
func nameLength(s string) int {
	n := wordLength(s)
	for strings.HasPrefix(s[n:], "::") && n+2 < len(s) && isLetter(s[n+2]) {
		n += 2 + wordLength(s[n+2:])
	}
	return n
}

func numberLength(s string) int {
	n := digitsLength(s)
	if n < len(s) && s[n] == '.' {
		n += 1 + digitsLength(s[n+1:])
	}
	if n+1 < len(s) && s[n]|0x20 == 'e' {
		end := n + 1
		if s[end] == '+' || s[end] == '-' {
			end++
		}
		if digits := digitsLength(s[end:]); digits > 0 {
			return end + digits
		}
	}
	return n
}

func isKeyword(word string) bool {
	switch word {
	case "as", "import", "include", "module", "def", "if", "then", "else", "elif", "and", "or", "end",
		"reduce", "foreach", "try", "catch", "label", "break":
		return true
	}
	return false
}

func (l *lexer) skipSpace() {
	for comment := false; l.pos < len(l.src); l.pos++ {
		c := l.src[l.pos]
		if comment = c == '#' || comment && c != '\n' && c != '\r'; !comment && !strings.ContainsRune(" \t\r\n", rune(c)) {
			return
		}
	}
}

func (l *lexer) next() token {
	l.skipSpace()
	s := l.src[l.pos:]
	take := func(kind tokenKind, sigil, length int) token {
		t := token{kind, s[sigil : sigil+length], l.pos}
		l.pos += sigil + length
		return t
	}
	if s == "" {
		return token{kind: tokenEnd, pos: l.pos}
	}
	var second byte
	if len(s) > 1 {
		second = s[1]
	}
	switch c := s[0]; {
	case isLetter(c) && isKeyword(s[:nameLength(s)]):
		return take(tokenKeyword, 0, nameLength(s))
	case isLetter(c):
		return take(tokenIdent, 0, nameLength(s))
	case isDigit(c), c == '.' && isDigit(second):
		return take(tokenNumber, 0, numberLength(s))
	case c == '.' && isLetter(second):
		return take(tokenField, 1, wordLength(s[1:]))
	case c == '$' && isLetter(second):
		return take(tokenVariable, 1, nameLength(s[1:]))
	case c == '@' && wordLength(s[1:]) > 0:
		return take(tokenFormat, 1, wordLength(s[1:]))
	case c == '"':
		return take(tokenQuote, 0, 1)
	case c == '(', c == '[', c == '{':
		l.brackets = append(l.brackets, ")]}"[strings.IndexByte("([{", c)])
		return take(tokenPunct, 0, 1)
	case len(l.brackets) > 0 && c == l.brackets[len(l.brackets)-1]:
		l.brackets = l.brackets[:len(l.brackets)-1]
		return take(tokenPunct, 0, 1)
	case strings.HasPrefix(s, "?//"), strings.HasPrefix(s, "//="):
		return take(tokenPunct, 0, 3)
	case second == '=' && strings.IndexByte("!=|+-*/%<>", c) >= 0, second == c && (c == '/' || c == '.'):
		return take(tokenPunct, 0, 2)
	case strings.IndexByte(".?=;,:|+-*/%$<>", c) >= 0:
		return take(tokenPunct, 0, 1)
	}
	return take(tokenInvalid, 0, 1)
}

// describe names t as jq's syntax errors do.
func (t token) describe() string {
	switch t.kind {
	case tokenEnd:
		return "end of file"
	case tokenIdent:
		return "IDENT"
	case tokenField:
		return "FIELD"
	case tokenVariable:
		return "BINDING"
	case tokenFormat:
		return "FORMAT"
	case tokenNumber:
		return "LITERAL"
	case tokenQuote:
		return "QQSTRING_START"
	case tokenInvalid:
		return "INVALID_CHARACTER"
	}
	if len(t.text) == 1 {
		return "'" + t.text + "'"
	}
	return t.text
}
