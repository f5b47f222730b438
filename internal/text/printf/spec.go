package printf

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// A Spec is one conversion, such as %-8.2f.
type Spec struct {
	Left, Plus, Space, Alternate, Zero bool
	Width, Precision                   int // Precision is negative if there is none
	StarWidth, StarPrecision           bool
	Verb                               byte // 0 if the text ended first
}

// ParseFlags reads the flags, width and precision that follow a %, and returns their length.
func ParseFlags(s string) (spec Spec, n int) {
	n = len(s) - len(strings.TrimLeft(s, "-+ #0'"))
	for _, flag := range s[:n] {
		spec.Left, spec.Plus, spec.Space = spec.Left || flag == '-', spec.Plus || flag == '+', spec.Space || flag == ' '
		spec.Alternate, spec.Zero = spec.Alternate || flag == '#', spec.Zero || flag == '0'
	}
	number := func() (value int, star bool) {
		if n < len(s) && s[n] == '*' {
			n++
			return 0, true
		}
		for ; n < len(s) && s[n] >= '0' && s[n] <= '9'; n++ {
			value = min(value*10+int(s[n]-'0'), math.MaxInt32)
		}
		return value, false
	}
	spec.Width, spec.StarWidth = number()
	if spec.Precision = -1; n < len(s) && s[n] == '.' {
		n++
		spec.Precision, spec.StarPrecision = number()
	}
	return spec, n
}

// Parse reads the conversion that follows a %, and returns its length.
func Parse(s string) (spec Spec, n int) {
	spec, n = ParseFlags(s)
	if n = len(s) - len(strings.TrimLeft(s[n:], "hlLjzt")); n < len(s) {
		spec.Verb = s[n]
		n++
	}
	return spec, n
}

// SetWidth takes the argument of a *.
func (s *Spec) SetWidth(n int64) {
	s.Left, s.Width = s.Left || n < 0, int(min(max(n, -n, 0), math.MaxInt32))
}

// SetPrecision takes the argument of a .*.
func (s *Spec) SetPrecision(n int64) { s.Precision = int(min(max(n, -1), math.MaxInt32)) }

func repeat(dst []byte, c byte, n int) []byte {
	dst = slices.Grow(dst, max(n, 0)) // at once, as growing in steps makes five times the garbage
	for range n {
		dst = append(dst, c)
	}
	return dst
}

// fit checks that a result of about n more bytes fits, with the copy that growing dst makes.
func fit(m *budget.Meter, dst []byte, n int) {
	if n < 0 || n > cap(dst)-len(dst) { // a width near the largest int overflows
		m.Fit(budget.Times(len(dst)+n, 2))
	}
}

// Pad appends text, whose width is given, within the field.
func (s Spec) Pad(m *budget.Meter, dst []byte, text string, width int) []byte {
	fit(m, dst, s.Width+len(text))
	if s.Left {
		return repeat(append(dst, text...), ' ', s.Width-width)
	}
	return append(repeat(dst, ' ', s.Width-width), text...)
}

// String appends text as %s does, counting bytes.
func (s Spec) String(m *budget.Meter, dst []byte, text string) []byte {
	if s.Precision >= 0 && s.Precision < len(text) {
		text = text[:s.Precision]
	}
	return s.Pad(m, dst, text, len(text))
}

func (s Spec) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case s.Plus:
		return "+"
	case s.Space:
		return " "
	}
	return ""
}

func (s Spec) number(m *budget.Meter, dst []byte, prefix string, zeros int, digits []byte) []byte {
	zeros = max(zeros, 0)
	fit(m, dst, s.Width+zeros+len(digits))
	padding := max(0, s.Width-len(prefix)-zeros-len(digits))
	if s.Zero && !s.Left {
		zeros, padding = zeros+padding, 0
	}
	if !s.Left {
		dst, padding = repeat(dst, ' ', padding), 0
	}
	return repeat(append(repeat(append(dst, prefix...), '0', zeros), digits...), ' ', padding)
}

// Int appends an integer by one of the verbs d, i, u, o, x and X.
func (s Spec) Int(m *budget.Meter, dst []byte, n int64) []byte {
	magnitude, base, prefix := uint64(n), 10, ""
	switch s.Verb {
	case 'd', 'i':
		if prefix = s.sign(n < 0); n < 0 {
			magnitude = -magnitude
		}
	case 'o':
		base = 8
	case 'x', 'X':
		if base = 16; s.Alternate && n != 0 {
			prefix = "0" + string(s.Verb)
		}
	}
	var room [24]byte
	digits := strconv.AppendUint(room[:0], magnitude, base)
	for i := 0; s.Verb == 'X' && i < len(digits); i++ {
		if digits[i] >= 'a' {
			digits[i] -= 'a' - 'A'
		}
	}
	if n == 0 && s.Precision == 0 {
		digits = nil
	}
	zeros := s.Precision - len(digits)
	if s.Verb == 'o' && s.Alternate && (n != 0 || digits == nil) {
		zeros = max(zeros, 1)
	}
	s.Zero = s.Zero && s.Precision < 0
	return s.number(m, dst, prefix, zeros, digits)
}

// Float appends a number by one of the verbs e, f, g and a, in either case.
func (s Spec) Float(m *budget.Meter, dst []byte, f float64) []byte {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		text := []byte("inf")
		if s.Zero = false; math.IsNaN(f) {
			text = []byte("nan")
		}
		return s.finish(m, dst, math.Signbit(f), text)
	}
	return s.finish(m, dst, math.Signbit(f), s.digits(m, func(verb byte, precision int) []byte {
		return strconv.AppendFloat(make([]byte, 0, 32), math.Abs(f), verb, precision, 64)
	}))
}

// LongDouble is Float for the 64 bits of precision that bash and coreutils compute with.
func (s Spec) LongDouble(m *budget.Meter, dst []byte, f *big.Float) []byte {
	if short, accuracy := f.Float64(); accuracy == big.Exact && (s.Verb|0x20 != 'a' || short == 0 || f.IsInf()) {
		return s.Float(m, dst, short)
	} else if s.Verb|0x20 == 'a' {
		return s.finish(m, dst, f.Signbit(), s.longHex(m, f))
	}
	m.Work(100)
	return s.finish(m, dst, f.Signbit(), s.digits(m, func(verb byte, precision int) []byte {
		return new(big.Float).Abs(f).Append(nil, verb, precision)
	}))
}

// longHex is %a as the C library prints a long double: its first digit holds four bits of the mantissa.
func (s Spec) longHex(m *budget.Meter, f *big.Float) []byte {
	exponent, f := f.MantExp(nil)-4, new(big.Float).Abs(f)
	if s.Precision >= 0 && s.Precision < 15 {
		f.SetPrec(uint(4 + 4*s.Precision))
	}
	mantissa := new(big.Float)
	carried := f.MantExp(mantissa)-4 > exponent
	bits, _ := mantissa.SetMantExp(mantissa, 64).Uint64()
	if carried {
		bits, exponent = bits>>3, exponent+4
	}
	digits := strconv.FormatUint(bits, 16)
	fraction := strings.TrimRight(digits[1:], "0")
	m.Fit(budget.Times(max(s.Precision, 0), 4))
	if fraction += strings.Repeat("0", max(s.Precision-len(fraction), 0)); fraction != "" || s.Alternate {
		fraction = "." + fraction
	}
	return fmt.Appendf(nil, "0x%s%sp%+d", digits[:1], fraction, exponent)
}

func (s Spec) digits(m *budget.Meter, format func(verb byte, precision int) []byte) []byte {
	verb, precision := s.Verb|0x20, s.Precision
	m.Fit(budget.Times(max(precision, 0), 4))
	if verb == 'a' {
		mantissa, exponent, _ := bytes.Cut(format('x', precision), []byte("p"))
		power, _ := strconv.Atoi(string(exponent))
		return strconv.AppendInt(append(mantissa, 'p', exponent[0]), int64(max(power, -power)), 10)
	}
	if precision < 0 {
		precision = 6
	}
	trim := verb == 'g' && !s.Alternate
	if verb == 'g' {
		verb, precision = 'e', max(precision, 1)-1
		text := format('e', precision)
		if exponent, _ := strconv.Atoi(string(text[bytes.IndexByte(text, 'e')+1:])); exponent >= -4 && exponent <= precision {
			verb, precision = 'f', precision-exponent
		}
	}
	text := format(verb, precision)
	end := len(text)
	if verb == 'e' {
		end = bytes.IndexByte(text, 'e')
	}
	switch {
	case precision == 0 && s.Alternate:
		return append(append(text[:end:end], '.'), text[end:]...)
	case precision > 0 && trim:
		return append(bytes.TrimSuffix(bytes.TrimRight(text[:end], "0"), []byte(".")), text[end:]...)
	}
	return text
}

func (s Spec) finish(m *budget.Meter, dst []byte, negative bool, text []byte) []byte {
	if s.Verb < 'a' {
		text = bytes.ToUpper(text)
	}
	return s.number(m, dst, s.sign(negative), 0, text)
}
