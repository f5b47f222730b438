package jq

import (
	"bytes"
	"cmp"
	"math"
	"strconv"
	"strings"
)

// A decimal is a number literal that a float64 would not write back the same: digits × 10^exp.
type decimal struct {
	digits   string // without leading zeros
	exp      int
	negative bool
	float    float64
}

const (
	exactDigits = 15 // a float64 keeps this many
	maxExponent = 999999999
)

func toFloat(v Value) (float64, bool) {
	switch v := v.(type) {
	case float64:
		return v, true
	case *decimal:
		return v.float, true
	}
	return 0, false
}

// toInt truncates f, and clamps it to what an index can be.
func toInt(f float64) int {
	if f != f {
		return math.MinInt32
	}
	return int(max(math.MinInt32, min(f, math.MaxInt32)))
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func digitsLength[S string | []byte](s S) int {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}

// parseNumber reads a whole token as a number.
func (e *Machine) parseNumber(token []byte) (Value, bool) {
	s, sign := token, 1.0
	if len(s) > 0 && (s[0] == '-' || s[0] == '+') {
		if s[0] == '-' {
			sign = -1
		}
		s = s[1:]
	}
	whole := s[:digitsLength(s)]
	if len(whole) == len(s) && len(s) > 0 && len(s) <= exactDigits {
		n := int64(0)
		for _, c := range s {
			n = n*10 + int64(c-'0')
		}
		return sign * float64(n), true
	}
	rest := s[len(whole):]
	var fraction []byte
	if len(rest) > 0 && rest[0] == '.' {
		fraction = rest[1 : 1+digitsLength(rest[1:])]
		rest = rest[1+len(fraction):]
	}
	if len(whole)+len(fraction) == 0 {
		return parseSpecial(s, sign)
	}
	exp := int64(0)
	if len(rest) > 0 {
		power := bytes.TrimLeft(rest[1:min(2, len(rest))], "+-")
		power = rest[min(len(rest), 2-len(power)):]
		if rest[0]|0x20 != 'e' || len(power) == 0 || digitsLength(power) != len(power) {
			return nil, false
		}
		exp, _ = strconv.ParseInt(string(rest[1:]), 10, 32) // out of range gives the nearest limit
	}
	f, _ := strconv.ParseFloat(string(token), 64) // out of range gives an infinity
	if len(rest) == 0 && len(whole)+len(fraction) <= exactDigits && math.Abs(f) >= 1e-4 && !bytes.HasSuffix(fraction, []byte("0")) {
		return f, true
	}
	e.alloc(2*stringSize + len(s))
	digits := cmp.Or(strings.TrimLeft(string(whole)+string(fraction), "0"), "0")
	exp -= int64(len(fraction))
	if adjusted := exp + int64(len(digits)) - 1; adjusted > maxExponent || adjusted < -2*maxExponent {
		return f, true
	}
	return &decimal{digits, int(exp), sign < 0, f}, true
}

func parseSpecial(s []byte, sign float64) (Value, bool) {
	switch {
	case len(s) >= 3 && bytes.EqualFold(s[:3], []byte("nan")) && digitsLength(s[3:]) == len(s)-3:
		return math.NaN(), true
	case bytes.EqualFold(s, []byte("inf")), bytes.EqualFold(s, []byte("infinity")):
		return math.Inf(int(sign)), true
	}
	return nil, false
}

// appendTo writes d in the scientific string form of the General Decimal Arithmetic specification.
func (d *decimal) appendTo(b []byte) []byte {
	if d.negative {
		b = append(b, '-')
	}
	point := len(d.digits) + d.exp
	if d.exp <= 0 && point > -6 {
		return appendPlain(b, d.digits, point)
	}
	b = append(appendPlain(b, d.digits, 1), 'E')
	if point > 0 {
		b = append(b, '+')
	}
	return strconv.AppendInt(b, int64(point-1), 10)
}

// appendPlain writes digits with the decimal point after the first point of them.
func appendPlain[S string | []byte](b []byte, digits S, point int) []byte {
	switch {
	case point <= 0:
		return append(append(append(b, "0."...), strings.Repeat("0", -point)...), digits...)
	case point >= len(digits):
		return append(append(b, digits...), strings.Repeat("0", point-len(digits))...)
	}
	return append(append(append(b, digits[:point]...), '.'), digits[point:]...)
}

func appendFloat(b []byte, f float64) []byte {
	if f != f {
		return append(b, "null"...)
	}
	if math.Signbit(f) {
		b, f = append(b, '-'), -f
	}
	if f < 1e15 && f == math.Trunc(f) {
		return strconv.AppendInt(b, int64(f), 10)
	}
	var scratch [32]byte
	sci := strconv.AppendFloat(scratch[:0], min(f, math.MaxFloat64), 'e', -1, 64)
	mark := bytes.IndexByte(sci, 'e')
	exp, _ := strconv.Atoi(string(sci[mark+1:]))
	if exp < -4 || exp >= max(1, mark-1)+exactDigits {
		return append(b, sci...)
	}
	if mark == 1 {
		return appendPlain(b, sci[:1], exp+1)
	}
	sci[1] = sci[0]
	return appendPlain(b, sci[1:mark], exp+1)
}

func compareFloats(x, y float64) int {
	switch {
	case x < y, x != x:
		return -1
	case x == y:
		return 0
	}
	return 1
}

// compareNumbers compares two literals exactly, and anything else as floats.
func (e *Machine) compareNumbers(a, b Value) int {
	fa, _ := toFloat(a)
	fb, _ := toFloat(b)
	x, _ := a.(*decimal)
	y, _ := b.(*decimal)
	if fa != fb || x == nil || y == nil {
		return compareFloats(fa, fb)
	}
	if x.sign() != y.sign() {
		return cmp.Compare(x.sign(), y.sign())
	}
	e.m.Scan(len(x.digits) + len(y.digits))
	return x.sign() * cmp.Or(
		cmp.Compare(len(x.digits)+x.exp, len(y.digits)+y.exp),
		strings.Compare(strings.TrimRight(x.digits, "0"), strings.TrimRight(y.digits, "0")))
}

func (d *decimal) sign() int {
	switch {
	case d.digits == "0":
		return 0
	case d.negative:
		return -1
	}
	return 1
}
