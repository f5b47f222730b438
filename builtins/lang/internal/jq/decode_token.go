package jq

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

func (d *Decoder) endsLiteral(c byte) bool {
	switch c {
	case ' ', '\t', '\r', '\n', '"', '[', ']', '{', '}', ':', ',':
		return true
	}
	return c == recordSeparator && d.Seq
}

// keep adds the bytes from start to pos to the token.
func (d *Decoder) keep(start int) {
	d.token.grow(d.pos - start)
	d.token.b = append(d.token.b, d.buf[start:d.pos]...)
}

func (d *Decoder) scanLiteral() string {
	d.token.b = d.token.b[:0]
	for more := true; more; more = d.pos == len(d.buf) && d.fill() {
		start := d.pos
		for d.pos < len(d.buf) && !d.endsLiteral(d.buf[d.pos]) {
			d.pos++
		}
		d.keep(start)
	}
	v, problem := d.literal(d.token.b)
	if problem == "" && d.Seq && len(d.levels) == 0 && kindOf(v) == kindNumber && (d.ended || d.buf[d.pos] == recordSeparator) {
		problem = "Potentially truncated top-level numeric value"
	}
	if problem == "" {
		problem = d.found(v)
	}
	if problem != "" && !d.ended {
		d.advance() // the place of an error is that of the delimiter
	}
	return problem
}

func (d *Decoder) literal(token []byte) (Value, string) {
	switch string(token) {
	case "true":
		return true, ""
	case "false":
		return false, ""
	case "null":
		return nil, ""
	}
	if token[0] == 't' || token[0] == 'f' || bytes.HasPrefix(token, []byte("nu")) {
		return nil, "Invalid literal"
	}
	if v, ok := d.e.parseNumber(token); ok {
		return v, ""
	}
	return nil, "Invalid numeric literal"
}

func (d *Decoder) scanString() string {
	buf, end := d.buf, d.pos
	for end < len(buf) && buf[end]-' ' < 0x80-' ' && buf[end] != '"' && buf[end] != '\\' {
		end++
	}
	if end == len(buf) || buf[end] != '"' {
		return d.scanHardString()
	}
	text := buf[d.pos:end]
	d.pos = end + 1
	if top := d.top(); top != nil && top.isObject && !top.hasKey && !d.hasLast && d.pos < len(buf) && buf[d.pos] == ':' {
		d.pos++
		top.key, top.hasKey = d.intern(text).(string), true
		return ""
	}
	return d.found(d.intern(text))
}

// intern returns a string, often without allocating, as records repeat their keys and many values.
func (d *Decoder) intern(text []byte) Value {
	if len(text) > 24 || d.offset+d.pos < 4096 {
		return d.e.text(text)
	}
	if d.recent == nil {
		d.recent = new([512]Value)
	}
	hash := uint(0)
	for _, c := range text {
		hash = hash*31 + uint(c)
	}
	slot := &d.recent[hash%uint(len(d.recent))]
	if s, ok := (*slot).(string); !ok || s != string(text) {
		*slot = d.e.text(text)
	}
	return *slot
}

// scanHardString reads a string that has escapes or other than ASCII, or spans pieces.
func (d *Decoder) scanHardString() string {
	d.token.b = d.token.b[:0]
	for escaped := false; d.fill(); {
		start := d.pos
		for d.pos < len(d.buf) {
			c := d.buf[d.pos]
			if c == '"' && !escaped {
				d.keep(start)
				d.pos++
				text, problem := unescape(d.token.b)
				if problem != "" {
					return problem
				}
				return d.found(d.e.String(text))
			}
			if d.advance(); c == recordSeparator && d.Seq {
				return "Truncated value"
			}
			escaped = c == '\\' && !escaped
		}
		d.keep(start)
	}
	return "Unfinished string"
}

// unescape decodes the inside of a JSON string in place.
func unescape(s []byte) (text []byte, problem string) {
	text = s[:0]
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c > 0 && c < 0x1f {
			return nil, "Invalid string: control characters from U+0000 through U+001F must be escaped"
		}
		if c != '\\' {
			text = append(text, c)
			continue
		}
		if i++; i == len(s) {
			return nil, "Expected escape character at end of string"
		}
		if k := strings.IndexByte(`"\/bfnrt`, s[i]); k >= 0 {
			text = append(text, "\"\\/\b\f\n\r\t"[k])
			continue
		}
		if s[i] != 'u' {
			return nil, "Invalid escape"
		}
		if i+4 >= len(s) {
			return nil, `Invalid \uXXXX escape`
		}
		r := hex4(s[i+1:])
		if i += 4; r < 0 {
			return nil, `Invalid characters in \uXXXX escape`
		}
		if r >= 0xd800 && r < 0xdc00 {
			if i+6 >= len(s) || s[i+1] != '\\' || s[i+2] != 'u' || hex4(s[i+3:])>>10 != 0xdc00>>10 {
				return nil, `Invalid \uXXXX\uXXXX surrogate pair escape`
			}
			r, i = utf16.DecodeRune(r, hex4(s[i+3:])), i+6
		}
		text = utf8.AppendRune(text, r)
	}
	return text, ""
}

func hex4(s []byte) rune {
	n, err := strconv.ParseUint(string(s[:4]), 16, 16)
	if err != nil {
		return -1
	}
	return rune(n)
}
