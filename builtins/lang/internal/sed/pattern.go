package sed

import (
	"strings"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/text/printf"
	"github.com/vsh/vsh/internal/text/regex"
)

// The delimited texts of addresses and of the s and y commands.

// delimited reads up to an unescaped delimiter, which in a pattern may also stand in brackets.
func (p *parser) delimited(delimiter byte, isPattern bool, unterminated string) string {
	if delimiter >= utf8.RuneSelf && p.utf8 {
		p.fail("delimiter character is not a single-byte character")
	}
	var text []byte
	for p.at < len(p.script) && (p.peek() != '\n' || delimiter == '\n') {
		switch c := p.next(); {
		case c == delimiter:
			return string(text)
		case c == '\\':
			if c = p.next(); c != '\n' && c != delimiter || c == '&' && !isPattern {
				text = append(text, '\\')
			}
			text = append(text, c)
		case c == '[' && isPattern:
			start := p.at - 1
			p.skipBracket()
			text = append(text, p.script[start:p.at]...)
		default:
			text = append(text, c)
		}
	}
	p.fail("%s", unterminated)
	return ""
}

func (p *parser) skipBracket() {
	p.accept('^')
	p.accept(']')
	for closer := "]"; p.at < len(p.script) && p.peek() != '\n'; {
		if strings.HasPrefix(p.script[p.at:], closer) {
			if p.at += len(closer); closer == "]" {
				return
			}
			closer = "]"
		} else if p.next() == '[' && closer == "]" && strings.IndexByte(":.=", p.peek()) >= 0 {
			closer = string(p.next()) + "]"
		}
	}
}

// escapedByte reads what follows a backslash if that names a byte, such as n or x41. Its length is otherwise 0.
func escapedByte(s string) (c byte, length int) {
	if i := strings.IndexByte("afnrtv", s[0]); i >= 0 {
		return "\a\f\n\r\t\v"[i], 1
	}
	if i := strings.IndexByte("dox", s[0]); i >= 0 {
		if value, n := printf.Digits(s[1:], [...]int{10, 8, 16}[i], [...]int{3, 3, 2}[i]); n > 0 {
			return byte(value), 1 + n
		}
	}
	if strings.HasPrefix(s, `c\\`) {
		return '\\' ^ 0x40, 3
	} else if s[0] == 'c' && len(s) > 1 {
		return strings.ToUpper(s[1:2])[0] ^ 0x40, 2
	}
	return 0, 0
}

// unescape decodes the escapes that name bytes, and asks other what becomes of the rest.
func unescape(s string, other func(c byte) string) string {
	var text []byte
	for {
		before, rest, _ := strings.Cut(s, `\`)
		if text = append(text, before...); rest == "" {
			return string(text)
		}
		if c, n := escapedByte(rest); n > 0 {
			text, s = append(text, c), rest[n:]
		} else {
			text, s = append(text, other(rest[0])...), rest[1:]
		}
	}
}

func (p *parser) compile(pattern string, o regex.Options) *regex.Regexp {
	if pattern == "" {
		if o.IgnoreCase || o.Multiline {
			p.fail("cannot specify modifiers on empty regexp")
		}
		return nil
	}
	o.Strict = true
	if o.Bytes, o.Multiline = !p.utf8, o.Multiline && p.EOL == '\n'; p.Extended {
		o.Syntax = regex.Extended
	}
	re, err := regex.Compile(p.p.Meter, unescape(pattern, func(c byte) string {
		if p.Strict && (strings.IndexByte("wWsSbB<>`'", c) >= 0 || !p.Extended && strings.IndexByte("+?|", c) >= 0) {
			return string(c)
		}
		return string([]byte{'\\', c})
	}), o)
	if err != nil {
		p.fail("%v", err)
	}
	return re
}

func (p *parser) substitution() *substitution {
	const unterminated = "unterminated `s' command"
	delimiter := p.next()
	pattern := p.delimited(delimiter, true, unterminated)
	s := &substitution{pieces: p.replacement(p.delimited(delimiter, false, unterminated))}
	s.re = p.compile(pattern, p.flags(s))
	for _, piece := range s.pieces {
		if s.lastGroup = max(s.lastGroup, piece.group); s.re != nil && piece.group >= len(s.re.Names()) {
			p.fail("invalid reference \\%d on `s' command's RHS", piece.group)
		}
	}
	return s
}

func (p *parser) flags(s *substitution) (o regex.Options) {
	for p.skipBlanks(); p.peek() != '}' && p.peek() != '#'; p.skipBlanks() {
		switch c := p.next(); {
		case c == '\n' || c == ';' || c == endOfScript || c == '\r' && (p.accept('\n') || p.at == len(p.script)):
			return o
		case p.Strict && strings.IndexByte("iImMe", c) >= 0:
			p.fail("unknown option to `s'")
		case c == 'i' || c == 'I':
			o.IgnoreCase = true
		case c == 'm' || c == 'M':
			o.Multiline = true
		case c == 'g' && s.global || c == 'p' && s.print:
			p.fail("multiple `%c' options to `s' command", c)
		case c == 'g':
			s.global = true
		case c == 'p':
			s.print = true
		case (c == 'e' || c == 'w') && p.Sandbox:
			p.fail("e/r/w commands disabled in sandbox mode")
		case c == 'e':
			s.execute, s.printFirst, s.print = true, s.print, false
		case c == 'w':
			s.file = p.openOutput(p.fileName())
		case isDigit(c) && s.nth > 0:
			p.fail("multiple number options to `s' command")
		case isDigit(c):
			p.at--
			if s.nth = p.integer(); s.nth == 0 {
				p.fail("number option to `s' command may not be zero")
			}
		default:
			p.fail("unknown option to `s'")
		}
	}
	return o
}

func (p *parser) replacement(s string) (pieces []piece) {
	var text []byte
	add := func(group int, conversion byte) {
		p.p.Meter.Reserve(96)
		pieces, text = append(pieces, piece{text, group, conversion}), nil
	}
	for i := 0; i < len(s); i++ {
		if s[i] == '&' {
			add(0, 0)
		} else if s[i] != '\\' || i+1 == len(s) {
			text = append(text, s[i])
		} else if c, n := escapedByte(s[i+1:]); n > 0 {
			text, i = append(text, c), i+n
		} else if i++; isDigit(s[i]) {
			add(int(s[i]-'0'), 0)
		} else if strings.IndexByte("LUElu", s[i]) >= 0 {
			add(-1, s[i])
		} else {
			text = append(text, s[i])
		}
	}
	if text != nil {
		add(-1, 0)
	}
	return pieces
}

func (p *parser) transliteration() *mapping {
	delimiter := p.next()
	var sides [2]string
	for i := range sides {
		sides[i] = unescape(p.delimited(delimiter, false, "unterminated `y' command"), func(c byte) string {
			if c == '\\' {
				return `\`
			}
			return string([]byte{'\\', c})
		})
	}
	chars, from, to := map[string]string{}, sides[0], sides[1]
	for from != "" && to != "" {
		p.p.Meter.Reserve(64)
		i, j := p.charSize(regex.Bytes(from)), p.charSize(regex.Bytes(to))
		if _, given := chars[from[:i]]; !given {
			chars[from[:i]] = to[:j]
		}
		from, to = from[i:], to[j:]
	}
	if from != to {
		p.fail("strings for `y' command are different lengths")
	}
	return newMapping(chars, p.utf8)
}
