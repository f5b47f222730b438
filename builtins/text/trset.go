package text

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/text/printf"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

// A trPart is a piece of an operand of tr: some bytes, or one byte repeated.
type trPart struct {
	bytes  string
	repeat int    // 0 is as often as is needed
	class  string // the name in [:name:], "=" for [=c=] or "*" for [c*n]
}

type trSet []trPart

func (s trSet) size() (n int) {
	for _, part := range s {
		n += len(part.bytes) * part.repeat
	}
	return n
}

func (s trSet) members() (in [256]bool) {
	for _, part := range s {
		for i := 0; i < len(part.bytes) && part.repeat > 0; i++ {
			in[part.bytes[i]] = true
		}
	}
	return in
}

// at returns the byte at a position, or the last if there are not that many.
func (s trSet) at(i int) (c byte) {
	for _, part := range s {
		if size := len(part.bytes) * part.repeat; i < size {
			return part.bytes[i%len(part.bytes)]
		} else if i -= size; size > 0 {
			c = part.bytes[len(part.bytes)-1]
		}
	}
	return c
}

func (s trSet) complement() trSet {
	var others []byte
	for c, in := range s.members() {
		if !in {
			others = append(others, byte(c))
		}
	}
	return trSet{{bytes: string(others), repeat: 1}}
}

func (s trSet) has(match func(trPart) bool) bool { return slices.ContainsFunc(s, match) }

func (part trPart) isCase() bool  { return part.class == "upper" || part.class == "lower" }
func (part trPart) isClass() bool { return len(part.class) > 1 }
func (part trPart) isFill() bool  { return part.repeat == 0 }

// byteRanges spells out pairs of first and last bytes.
func byteRanges(bounds string) string {
	var all []byte
	for i := 0; i < len(bounds); i += 2 {
		for c := int(bounds[i]); c <= int(bounds[i+1]); c++ {
			all = append(all, byte(c))
		}
	}
	return string(all)
}

func classBytes(name string) string {
	return byteRanges(map[string]string{"alnum": "09AZaz", "alpha": "AZaz", "blank": "\t\t  ", "cntrl": "\x00\x1f\x7f\x7f", "digit": "09",
		"graph": "!~", "lower": "az", "print": " ~", "punct": "!/:@[`{~", "space": "\t\r  ", "upper": "AZ", "xdigit": "09AFaf"}[name])
}

// unescapeSet decodes an operand. In syntax, which is as long as text, what was escaped is a backslash.
func unescapeSet(p *proc.Proc, arg string) (text, syntax string) {
	var decoded, marks []byte
	for i := 0; i < len(arg); i++ {
		c := arg[i]
		if marks = append(marks, c); c == '\\' && i+1 == len(arg) {
			p.Notef("warning: an unescaped backslash at end of string is not portable")
		} else if c == '\\' {
			i++
			value, n := printf.Digits(arg[i:], 8, 3)
			if value > 0xff {
				p.Notef("warning: the ambiguous octal escape \\%s is being\n\tinterpreted as the 2-byte sequence \\0%s, %c", arg[i:i+3], arg[i:i+2], arg[i+2])
				value, n = value>>3, 2
			}
			if c = arg[i]; n > 0 {
				c, i = byte(value), i+n-1
			} else if letter := strings.IndexByte("abtnvfr", c); letter >= 0 {
				c = '\a' + byte(letter)
			}
		}
		decoded = append(decoded, c)
	}
	return string(decoded), string(marks)
}

func parseSet(p *proc.Proc, arg string) (set trSet) {
	for text, syntax := unescapeSet(p, arg); text != ""; {
		p.Meter.Reserve(512)
		p.Meter.Scan(len(text))
		part, n := parseBracket(p, text, syntax)
		if n == 0 && len(text) > 2 && syntax[1] == '-' {
			if text[0] > text[2] {
				p.Fatalf("range-endpoints of '%s-%s' are in reverse collating sequence order", showSetByte(text[0]), showSetByte(text[2]))
			}
			part, n = trPart{bytes: byteRanges(text[:1] + text[2:3]), repeat: 1}, 3
		} else if n == 0 {
			part, n = trPart{bytes: text[:1], repeat: 1}, 1
		}
		set, text, syntax = append(set, part), text[n:], syntax[n:]
	}
	return set
}

func showSetByte(c byte) string {
	if c < ' ' || c > '~' {
		return fmt.Sprintf(`\%03o`, c)
	}
	return string(c)
}

// parseBracket reads [:class:], [=c=] or [c*n], and returns its length, or 0 if there is none.
func parseBracket(p *proc.Proc, text, syntax string) (trPart, int) {
	if len(text) < 4 || syntax[0] != '[' {
		return trPart{}, 0
	}
	count, _, closed := strings.Cut(syntax[3:], "]")
	repeats := closed && syntax[2] == '*' && !strings.Contains(count, `\`)
	if end := strings.Index(syntax[2:], syntax[1:2]+"]"); end >= 0 && (syntax[1] == ':' || syntax[1] == '=') {
		switch name, class := text[2:2+end], syntax[1] == ':'; {
		case class && classBytes(name) != "":
			return trPart{classBytes(name), 1, name}, end + 4
		case !class && len(name) == 1:
			return trPart{name, 1, "="}, end + 4
		case repeats && strings.Trim(count, "0123456789") == "":
		case class && name == "":
			p.Fatalf("missing character class name '[::]'")
		case class:
			p.Fatalf("invalid character class %s", quote.Curly(name))
		case name == "":
			p.Fatalf("missing equivalence class character '[==]'")
		default:
			p.Fatalf("%s: equivalence class operand must be a single character", name)
		}
	}
	if !repeats {
		return trPart{}, 0
	}
	base := 10
	if strings.HasPrefix(count, "0") {
		base = 8
	}
	n, err := strconv.ParseUint(cmp.Or(count, "0"), base, 31)
	if err != nil {
		p.Fatalf("invalid repeat count %s in [c*n] construct", quote.Curly(count))
	}
	return trPart{text[1:2], int(n), "*"}, len(count) + 4
}
