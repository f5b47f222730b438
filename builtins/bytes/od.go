package bytes

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/printf"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const odUsage = `od [OPTION]... [FILE]...
Dump the files, joined, in octal or other forms.
A TYPE is a (names), c (characters), or one of d, f, o, u and x with a size in bytes. A z after it adds the text.

  -A, --address-radix=RADIX  print offsets in d (decimal), o (octal), x (hex) or n (not at all)
      --endian=ORDER         big or little
  -j, --skip-bytes=BYTES     skip that many bytes first
  -N, --read-bytes=BYTES     dump no more than that many
  -S BYTES                   print only NUL-terminated strings of at least that length
      --strings[=BYTES]      the same; 3 by default
  -t, --format=TYPE          dump by TYPE
  -v, --output-duplicates    do not replace repeated lines by *
  -w[BYTES], --width[=BYTES]  bytes in a line; 16 without the option, 32 without BYTES
  -a                         the same as -t a
  -b                         the same as -t o1
  -c                         the same as -t c
  -d                         the same as -t u2
  -D                         the same as -t u4
  -e, -F                     the same as -t f8
  -f                         the same as -t f4
  -i                         the same as -t d4
  -l, -I, -L                 the same as -t d8
  -o, -B                     the same as -t o2
  -O                         the same as -t o4
  -s                         the same as -t d2
  -x, -h                     the same as -t x2
  -X, -H                     the same as -t x4
Unsupported: --traditional
`

// An odType is one way to show the units of a line.
type odType struct {
	kind        byte
	size, width int
	text        bool
}

func parseOdTypes(p *proc.Proc, spec string) (types []odType) {
	for rest := spec; rest != ""; {
		t := odType{kind: rest[0], size: 1, width: 3}
		if rest = rest[1:]; strings.IndexByte("acdfoux", t.kind) < 0 {
			p.Fatalf("invalid character '%c' in type string %s", t.kind, quote.Curly(spec))
		}
		if t.kind != 'a' && t.kind != 'c' {
			names, class := "CSIL", "integral"
			if t.size = 4; t.kind == 'f' {
				names, class, t.size = "\x00\x00FDL", "floating point", 8
			}
			if size, n := printf.Digits(rest, 10, 9); n > 0 {
				t.size, rest = size, rest[n:]
			} else if power := strings.IndexByte(names, (rest + " ")[0]); power >= 0 {
				t.size, rest = 1<<power, rest[1:]
			}
			if t.kind == 'f' && t.size == 16 {
				p.Unsupported("the type long double")
			} else if bits.OnesCount(uint(t.size)) != 1 || t.size > 8 || t.kind == 'f' && t.size < 4 {
				p.Fatalf("invalid type string %s;\nthis system doesn't provide a %d-byte %s type", quote.Curly(spec), t.size, class)
			}
			widths := map[byte][4]int{'d': {4, 6, 11, 20}, 'u': {3, 5, 10, 20}, 'o': {3, 6, 11, 22}, 'x': {2, 4, 8, 16}, 'f': {0, 0, 15, 24}}
			t.width = widths[t.kind][bits.TrailingZeros(uint(t.size))]
		}
		rest, t.text = strings.CutPrefix(rest, "z")
		types = append(types, t)
	}
	return types
}

func (t odType) appendUnit(dst []byte, x uint64) []byte {
	const names = "nulsohstxetxeotenqackbel bs ht nl vt ff cr so sidledc1dc2dc3dc4naksynetbcan emsubesc fs gs rs us sp"
	switch t.kind {
	case 'a':
		if x &= 0x7f; x == 0x7f {
			return append(dst, "del"...)
		} else if x <= ' ' {
			return append(dst, names[3*x:3*x+3]...)
		}
		return append(dst, byte(x))
	case 'c':
		return appendCharacter(dst, byte(x))
	case 'd':
		return strconv.AppendInt(dst, signExtend(x, t.size), 10)
	case 'u':
		return strconv.AppendUint(dst, x, 10)
	case 'o':
		return appendDigits(dst, x, 3, t.width)
	case 'x':
		return appendDigits(dst, x, 4, t.width)
	}
	f, least := floatOf(x, t.size), 2*t.size-1
	if t.size == 4 {
		least = 6
	}
	shortest, _, _ := strings.Cut(strconv.FormatFloat(math.Abs(f), 'e', -1, 8*t.size), "e")
	if math.Abs(f) < 0x1p-1022 || t.size == 4 && math.Abs(f) < 0x1p-126 {
		least = 1
	}
	return printf.Spec{Verb: 'g', Precision: max(least, len(shortest)-1)}.Float(budget.Unlimited(), dst, f)
}

func od(p *proc.Proc) error {
	o := p.Options(odUsage)
	types, unit := []odType(nil), 1
	for _, option := range o.All {
		if i := strings.Index("abcdDefiloOsxX", option.Name); i >= 0 && len(option.Name) == 1 {
			types = append(types, parseOdTypes(p, strings.Fields("a o1 c u2 u4 f8 f4 d4 d8 o2 o4 d2 x2 x4")[i])...)
		} else if option.Name == "t" {
			types = append(types, parseOdTypes(p, option.Value)...)
		}
	}
	if types != nil && o.Has("S", "strings") {
		p.Fatalf("no type may be specified when dumping strings")
	} else if types == nil {
		types = parseOdTypes(p, "o2")
	}
	for _, t := range types {
		unit = max(unit, t.size)
	}
	number := func(name string, fallback int64) int64 {
		for _, option := range o.All {
			if n, ok := parseCount(option.Value); option.Name == name && option.HasValue {
				if fallback = n; !ok {
					p.Fatalf("invalid -%s argument '%s'", name, option.Value)
				}
			}
		}
		return fallback
	}
	d := octalDump{p: p, types: types, width: 16, radix: (o.Value("A", "o") + " ")[0],
		bigEndian: o.Choice("endian", "--endian", "little", "big", "little") == "big"}
	if strings.IndexByte("doxn", d.radix) < 0 {
		p.Fatalf("invalid output address radix '%c'; it must be one character from [doxn]", d.radix)
	}

	source := &joined{p: p, names: o.Args}
	in, at := source.window(number("j", 0), number("N", math.MaxInt64))
	if !source.opened {
		return nil
	} else if at < number("j", 0) {
		return errors.New("cannot skip past end of combined input")
	}
	if o.Has("w") {
		if d.width = int(min(number("w", 32), math.MaxInt32)); d.width == 0 || d.width%unit != 0 {
			p.Notef("warning: invalid width %d; using %d instead", d.width, unit)
			d.width = unit
		}
	}
	if o.Has("S", "strings") {
		d.strings(in, at, number("S", number("strings", 3)))
		return nil
	}
	repeats := squeezer{off: o.Has("v")}
	for line := in.Take(d.width); len(line) > 0; line = in.Take(d.width) {
		if !repeats.skip(p, line) {
			d.line(line, at)
		}
		at += int64(len(line))
	}
	if d.radix != 'n' {
		p.Stdout.Println(d.address(at))
	}
	return nil
}

type octalDump struct {
	p         *proc.Proc
	types     []odType
	width     int
	radix     byte
	bigEndian bool
	cell      []byte
}

func (d *octalDump) address(at int64) string {
	switch d.radix {
	case 'n':
		return ""
	case 'x':
		return fmt.Sprintf("%06x", at)
	case 'd':
		return fmt.Sprintf("%07d", at)
	}
	return fmt.Sprintf("%07o", at)
}

func (d *octalDump) line(line []byte, at int64) {
	out, columns, address := d.p.Stdout, 0, d.address(at)
	for _, t := range d.types {
		columns = max(columns, (t.width+1)*(d.width/t.size))
	}
	for i, t := range d.types {
		if i == 0 {
			out.Print(address)
		} else {
			out.Repeat(' ', len(address))
		}
		d.p.Meter.Work(1 + len(line)/8)
		units, shown := d.width/t.size, (len(line)+t.size-1)/t.size
		spare := columns - t.width*units // shared out so that the types line up
		for k := range shown {
			d.cell = t.appendUnit(d.cell[:0], readUnit(line[k*t.size:], t.size, d.bigEndian))
			out.Repeat(' ', t.width-len(d.cell)+spare*(units-k)/units-spare*(units-k-1)/units)
			out.Put(d.cell)
		}
		if t.text {
			out.Repeat(' ', (units-shown)*t.width+spare*(units-shown)/units)
			out.Print("  >")
			putVisible(out, line)
			out.Byte('<')
		}
		out.Byte('\n')
	}
}

func (d *octalDump) strings(in *proc.Input, at, least int64) {
	for raw := in.RawLine(0); len(raw) > 0 && raw[len(raw)-1] == 0; raw = in.RawLine(0) {
		start := len(raw) - 1
		for start > 0 && isVisible(raw[start-1]) {
			start--
		}
		if text := raw[start : len(raw)-1]; int64(len(text)) >= least {
			if d.radix != 'n' {
				d.p.Stdout.Print(d.address(at+int64(start)), " ")
			}
			d.p.Stdout.Put(text)
			d.p.Stdout.Byte('\n')
		}
		at += int64(len(raw))
	}
}
