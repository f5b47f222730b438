package bytes

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/printf"
	"github.com/vsh/vsh/proc"
)

// A dumpUnit is a part of a format of hexdump, which is used count times.
type dumpUnit struct {
	count, size      int
	counted, closing bool // closing is printed once, at the end
	parts            []dumpPart
}

// A dumpPart is text, and then a conversion unless its verb is 0.
type dumpPart struct {
	text    string
	spec    printf.Spec
	special byte // the letter after an underscore
	size    int
}

func formatSize(format []dumpUnit) (size int) {
	for _, unit := range format {
		size += unit.count * unit.size
	}
	return size
}

func parseDumpFormat(p *proc.Proc, format string) (parsed []dumpUnit) {
	rest := strings.TrimSpace(format)
	number := func() (int, bool) {
		n, length := printf.Digits(rest, 10, 7)
		rest = strings.TrimSpace(rest[length:])
		return n, length > 0
	}
	for rest != "" {
		var unit dumpUnit
		if unit.count, unit.counted = number(); !unit.counted {
			unit.count = 1
		}
		if strings.HasPrefix(rest, "/") {
			rest = strings.TrimSpace(rest[1:])
			unit.size, _ = number()
		}
		text, after, closed := strings.Cut(strings.TrimPrefix(rest, `"`), `"`)
		if !closed || rest[0] != '"' {
			p.Fatalf("bad format {%s}", format)
		}
		p.Meter.Reserve(budget.Times(len(text)+1, 64))
		unit.parse(p, text)
		parsed, rest = append(parsed, unit), strings.TrimSpace(after)
	}
	return parsed
}

func (u *dumpUnit) parse(p *proc.Proc, text string) {
	total := 0
	for text != "" {
		literal, rest, converts := strings.Cut(text, "%")
		decoded, _ := printf.Unescape(nil, literal, printf.ANSIC)
		part := dumpPart{text: string(decoded)}
		if text = rest; converts {
			text = part.parseConversion(p, rest, u.size)
		}
		if total > 0 && part.size > 0 && u.size > 0 {
			p.Fatalf("byte count with multiple conversion characters")
		}
		u.parts, u.closing, total = append(u.parts, part), u.closing || part.special == 'A', total+part.size
	}
	u.size = cmp.Or(u.size, total)
}

func (part *dumpPart) parseConversion(p *proc.Proc, text string, size int) (rest string) {
	spec, n := printf.ParseFlags(text)
	padded, length := text[n:]+"\x00\x00\x00", 1
	var sizes []int // the first is the default
	switch spec.Verb = padded[0]; {
	case strings.IndexByte("diouxX", spec.Verb) >= 0:
		sizes = []int{4, 1, 2, 8}
	case strings.IndexByte("eEfgG", spec.Verb) >= 0:
		sizes = []int{8, 4}
	case spec.Verb == 'c':
		sizes = []int{1}
	case spec.Verb == 's' && (size > 0 || spec.Precision > 0):
		sizes = []int{cmp.Or(size, spec.Precision)}
	case spec.Verb == 's':
		p.Fatalf("%%s requires a precision or a byte count")
	case spec.Verb == '_' && strings.IndexByte("cpu", padded[1]) >= 0:
		part.special, sizes, length = padded[1], []int{1}, 2
	case spec.Verb == '_' && padded[1]|0x20 == 'a' && strings.IndexByte("dox", padded[2]) >= 0:
		part.special, spec.Verb, length = padded[1], padded[2], 3
	default:
		p.Fatalf("bad conversion character %%%s", text[n:min(n+1, len(text))])
	}
	if part.spec = spec; sizes != nil {
		if part.size = cmp.Or(size, sizes[0]); !slices.Contains(sizes, part.size) {
			p.Fatalf("bad byte count for conversion character %s", padded[:length])
		}
	}
	return text[n+length:]
}

// print writes the unit for data[offset:], where data is at an address. It returns its scratch space and the next offset.
func (u *dumpUnit) print(p *proc.Proc, scratch, data []byte, offset int, address int64) ([]byte, int) {
	for turn := range u.count {
		p.Meter.Tick()
		for i := range u.parts {
			part := &u.parts[i]
			text := part.text
			if turn > 0 && turn == u.count-1 && i == len(u.parts)-1 && part.spec.Verb == 0 && strings.ContainsAny(text[max(len(text)-1, 0):], " \t\n") {
				text = text[:len(text)-1]
			}
			switch p.Stdout.Print(text); {
			case part.spec.Verb == 0:
			case offset >= len(data):
				p.Stdout.Repeat(' ', part.spec.Width)
			default:
				scratch = part.convert(p.Meter, scratch[:0], data[offset:], address+int64(offset))
				p.Stdout.Put(scratch)
			}
			offset += part.size
		}
	}
	return scratch, offset
}

func (part *dumpPart) convert(m *proc.Meter, dst, data []byte, address int64) []byte {
	var room [4]byte
	switch c, spec := data[0], &part.spec; {
	case part.special|0x20 == 'a':
		return spec.Int(m, dst, address)
	case part.special == 'p':
		return spec.Pad(m, dst, string(append(room[:0], visible(c))), 1)
	case part.special == 'c':
		return spec.String(m, dst, string(appendCharacter(room[:0], c)))
	case part.special == 'u':
		name := strings.TrimSpace(string(odType{kind: 'a'}.appendUnit(nil, uint64(c))))
		if c > 0x7f {
			name = fmt.Sprintf("%x", c)
		}
		return spec.String(m, dst, strings.NewReplacer("nl", "lf", "sp", " ").Replace(name))
	case spec.Verb == 'c':
		return spec.Pad(m, dst, string(data[:1]), 1)
	case spec.Verb == 's':
		text, _, _ := bytes.Cut(data[:min(part.size, len(data))], []byte{0})
		return spec.String(m, dst, string(text))
	case spec.Verb == 'd' || spec.Verb == 'i':
		return spec.Int(m, dst, signExtend(readUnit(data, part.size, false), part.size))
	case strings.IndexByte("ouxX", spec.Verb) >= 0:
		return spec.Int(m, dst, int64(readUnit(data, part.size, false)))
	}
	return part.spec.Float(m, dst, floatOf(readUnit(data, part.size, false), part.size))
}
