package awk

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/printf"
)

// sprintf evaluates a format and its arguments. The result is in the scratch buffer.
func (in *interp) sprintf(args []func() value) []byte {
	base := len(in.stack)
	for _, arg := range args {
		in.push(arg())
	}
	in.scratch = in.format(in.scratch[:0], in.text(in.stack[base]), in.stack[base+1:])
	in.stack = in.stack[:base]
	return in.scratch
}

// format appends to b, whose capacity is charged unless it is nil.
func (in *interp) format(b []byte, format string, args []value) []byte {
	in.m.Scan(len(format))
	var room [64]byte
	used, pos := 0, 0
	next := func() value {
		if used++; used > len(args) {
			in.fatalf("not enough arguments to satisfy format string\n\t`%s'\n\t%*s^ ran out for this one", format, pos-1, "")
		}
		return args[used-1]
	}
	add := func(piece []byte) { b = budget.Append(in.m, b, piece) }
	if b == nil {
		defer func() { in.m.Release(cap(b)) }()
	}
	for {
		plain, rest, found := strings.Cut(format[pos:], "%")
		if b = budget.Append(in.m, b, plain); !found {
			return b
		}
		start := pos + len(plain)
		if index, n := printf.Digits(rest, 10, 6); index > 0 && strings.HasPrefix(rest[n:], "$") {
			used, rest = index-1, rest[n+1:]
		}
		spec, n := printf.Parse(rest)
		if pos = len(format) - len(rest) + n; spec.StarWidth {
			spec.SetWidth(int64(toInt(next().number())))
		}
		if spec.StarPrecision {
			spec.SetPrecision(int64(toInt(next().number())))
		}
		switch spec.Verb {
		case '%':
			add([]byte("%"))
		case 's', 'c':
			add(in.formatText(room[:0], spec, next()))
		case 'd', 'i', 'o', 'u', 'x', 'X', 'e', 'E', 'f', 'F', 'g', 'G', 'a', 'A':
			add(in.formatNumber(room[:0], spec, next().number()))
		default:
			b = budget.Append(in.m, b, format[start:pos])
		}
	}
}

func (in *interp) formatText(b []byte, spec printf.Spec, v value) []byte {
	var s string
	if code, numeric := v.numeric(); spec.Verb == 's' {
		if s = in.text(v); spec.Precision >= 0 {
			s = s[:charOffset(s, spec.Precision, in.utf8)]
		}
	} else if !numeric && v.s != "" {
		s = v.s[:charOffset(v.s, 1, in.utf8)]
	} else if r := rune(toInt(code)); in.utf8 && utf8.ValidRune(r) {
		s = string(r)
	} else {
		s = string([]byte{byte(r)})
	}
	if spec.Zero = false; spec.Width == 0 {
		return append(b, s...)
	}
	return spec.Pad(in.m, b, s, in.length(s))
}

func (in *interp) formatNumber(b []byte, spec printf.Spec, f float64) []byte {
	signed := spec.Verb == 'd' || spec.Verb == 'i'
	switch {
	case f != f || math.IsInf(f, 0):
		name := specialName(f)
		if spec.Zero = false; spec.Verb < 'a' {
			name = strings.ToUpper(name)
		}
		return spec.Pad(in.m, b, name, len(name))
	case !signed && strings.IndexByte("ouxX", spec.Verb) < 0:
	case f >= -(1<<63) && f < 1<<63:
		return spec.Int(in.m, b, int64(f))
	case signed:
		spec.Verb, spec.Precision = 'f', 0
	case f > 0 && f < 1<<64:
		return spec.Int(in.m, b, int64(uint64(f)))
	default:
		spec.Verb = 'g'
	}
	return spec.Float(in.m, b, f)
}
