package jq

import (
	"encoding/base64"
	"strings"
	"unicode/utf8"
)

func (e *Machine) stringNative(name string) native {
	switch name {
	case "tostring/0":
		return plain(e.toString)
	case "tojson/0":
		return plain(e.toJSON)
	case "fromjson/0":
		return e.ofString("only strings can be parsed", e.Parse)
	case "tonumber/0":
		return unary(e.toNumber)
	case "utf8bytelength/0":
		return e.ofString("only strings have UTF-8 byte length", func(s string) (Value, error) { return float64(len(s)), nil })
	case "explode/0", "ascii_downcase/0", "ascii_upcase/0":
		return unary(func(v Value) (Value, error) {
			if s, ok := v.(string); !ok {
				return nil, e.errorf("explode input must be a string")
			} else if name != "explode/0" {
				return e.changeCase(s, name == "ascii_upcase/0"), nil
			}
			return e.explode(v.(string)), nil
		})
	case "implode/0":
		return unary(e.implode)
	case "startswith/1":
		return e.ofStrings("startswith() requires string inputs", func(s, t string) Value { return strings.HasPrefix(s, t) })
	case "endswith/1":
		return e.ofStrings("endswith() requires string inputs", func(s, t string) Value { return strings.HasSuffix(s, t) })
	case "split/1":
		return e.ofStrings("split input and separator must be strings", e.split)
	case "ltrimstr/1":
		return e.trimming(strings.CutPrefix)
	case "rtrimstr/1":
		return e.trimming(strings.CutSuffix)
	case "join/1":
		return withArgument(e.join)
	case "format/1":
		return withArgument(func(v, format Value) (Value, error) {
			b := buffer{e: e}
			if kindOf(format) != kindString {
				return nil, e.typeError(format, "is not a valid format")
			}
			err := b.addFormatted(format.(string), v)
			return b.value(), err
		})
	}
	return nil
}

func (e *Machine) ofString(problem string, f func(string) (Value, error)) native {
	return unary(func(v Value) (Value, error) {
		if s, ok := v.(string); ok {
			return f(s)
		}
		return nil, e.typeError(v, problem)
	})
}

func (e *Machine) ofStrings(problem string, f func(s, t string) Value) native {
	return withArgument(func(v, arg Value) (Value, error) {
		if s, t, ok := both[string](v, arg); ok {
			e.m.Scan(len(t))
			return f(s, t), nil
		}
		return nil, e.errorf("%s", problem)
	})
}

func (e *Machine) trimming(cut func(s, affix string) (string, bool)) native {
	return withArgument(func(v, arg Value) (Value, error) {
		if s, affix, ok := both[string](v, arg); ok {
			e.m.Scan(len(affix))
			if rest, found := cut(s, affix); found {
				return e.substring(rest), nil
			}
		}
		return v, nil
	})
}

func (e *Machine) toNumber(v Value) (n Value, err error) {
	n = v
	if s, ok := v.(string); ok {
		n, err = e.Parse(s)
	}
	if err == nil && kindOf(n) != kindNumber {
		return nil, e.typeError(v, "cannot be parsed as a number")
	}
	return n, err
}

func (e *Machine) changeCase(s string, upper bool) Value {
	first := byte('A')
	if upper {
		first = 'a'
	}
	b := buffer{e: e}
	b.add(s)
	for i, c := range b.b {
		if c-first < 26 {
			b.b[i] ^= 0x20
		}
	}
	return b.value()
}

func (e *Machine) explode(s string) Value {
	a := e.newArray(e.length(s))
	for _, r := range s {
		a.items = append(a.items, float64(r))
	}
	return a
}

func (e *Machine) implode(v Value) (Value, error) {
	a, ok := v.(*array)
	if !ok {
		return nil, e.errorf("implode input must be an array")
	}
	b := buffer{e: e}
	for _, item := range a.items {
		f, ok := toFloat(item)
		if !ok || f != f {
			return nil, e.typeError(item, "can't be imploded, unicode codepoint needs to be numeric")
		}
		b.grow(utf8.UTFMax)
		b.b = utf8.AppendRune(b.b, rune(toInt(f)))
	}
	return b.value(), nil
}

func (e *Machine) split(s, separator string) Value {
	parts := e.newArray(0)
	if s != "" {
		for part := range strings.SplitSeq(s, separator) {
			e.push(parts, e.substring(part))
		}
	}
	return parts
}

func (e *Machine) join(v, separator Value) (Value, error) {
	b, started := buffer{e: e}, false
	add := func(part Value) error {
		if s, ok := part.(string); ok {
			b.add(s)
		} else if part != nil {
			return e.pairError(b.value(), part, "cannot be added")
		}
		return nil
	}
	err := e.eachMember(v, func(member Value) error {
		if started {
			if err := add(separator); err != nil {
				return err
			}
		}
		if started = true; member != nil && kindOf(member) <= kindNumber {
			member = e.toJSON(member)
		}
		return add(member)
	})
	return b.value(), err
}

// addEscaped adds s, with the matching one of escapes for each byte that is in special.
func (b *buffer) addEscaped(s, special string, escapes ...string) {
	for {
		i := strings.IndexAny(s, special)
		if i < 0 {
			b.add(s)
			return
		}
		b.add(s[:i])
		b.add(escapes[strings.IndexByte(special, s[i])])
		s = s[i+1:]
	}
}

// addFormatted adds v as "@format" gives it.
func (b *buffer) addFormatted(format string, v Value) error {
	text := func() string { return b.e.toString(v).(string) }
	switch format {
	case "text":
		b.addText(v)
	case "json":
		b.addJSON(v)
	case "html":
		b.addEscaped(text(), "<>&'\"\x00", "&lt;", "&gt;", "&amp;", "&apos;", "&quot;", `\0`)
	case "uri":
		for _, c := range []byte(text()) {
			if isLetter(c) || isDigit(c) || c == '-' || c == '.' || c == '~' {
				b.addByte(c)
			} else {
				const hex = "0123456789ABCDEF"
				b.add(string([]byte{'%', hex[c>>4], hex[c&15]}))
			}
		}
	case "base64":
		s := text()
		b.grow(base64.StdEncoding.EncodedLen(len(s)))
		b.b = base64.StdEncoding.AppendEncode(b.b, []byte(s))
	case "base64d":
		return b.addDecoded(text())
	case "csv", "tsv", "sh":
		return b.addRow(format, v)
	default:
		return b.e.errorf("%s is not a valid format", format)
	}
	return nil
}

func (b *buffer) addDecoded(s string) error {
	digits, _, _ := strings.Cut(s, "=")
	b.e.alloc(len(digits))
	data, err := base64.RawStdEncoding.DecodeString(digits)
	switch {
	case strings.ContainsFunc(digits, func(r rune) bool {
		return r >= utf8.RuneSelf || r == '_' || !isLetter(byte(r)) && !isDigit(byte(r)) && r != '+' && r != '/'
	}):
		return b.e.typeError(s, "is not valid base64 data")
	case err != nil:
		return b.e.typeError(s, "trailing base64 byte found")
	}
	b.add(b.e.String(data).(string))
	return nil
}

func (b *buffer) addRow(format string, v Value) error {
	row, ok := v.(*array)
	if !ok && format != "sh" {
		return b.e.typeError(v, "cannot be "+format+"-formatted, only array")
	} else if !ok {
		row = b.e.arrayOf(v)
	}
	separator, quote, special, escapes := ",", `"`, "\x00\"", []string{`\0`, `""`}
	problem := "is not valid in a csv row"
	switch format {
	case "tsv":
		separator, quote, special, escapes = "\t", "", "\x00\t\r\n\\", []string{`\0`, `\t`, `\r`, `\n`, `\\`}
	case "sh":
		separator, quote, special, escapes, problem = " ", "'", "\x00'", []string{`\0`, `'\''`}, "can not be escaped for shell"
	}
	for i, cell := range row.items {
		if i > 0 {
			b.add(separator)
		}
		switch f, _ := cell.(float64); {
		case kindOf(cell) >= kindArray:
			return b.e.typeError(cell, problem)
		case kindOf(cell) == kindString:
			b.add(quote)
			b.addEscaped(cell.(string), special, escapes...)
			b.add(quote)
		case format == "sh" || cell != nil && f == f:
			b.addJSON(cell)
		}
	}
	return nil
}
