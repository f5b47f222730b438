package awk

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"unsafe"
)

type kind uint8

const (
	kindUnset kind = iota
	kindNumber
	kindString
	kindInput // text from outside, which is also a number if it looks like one
	kindIndex // an integer from "for (k in a)"; gawk compares it as a number until its first use as a string or in a comparison
	kindRegex
	kindTable
	kindAbsent // a hole in a table
)

// A value is four words, the most that Go keeps in registers. That is why a table's
// pointer travels as the data of s, and not in a field of its own.
type value struct {
	s    string
	n    float64
	kind kind
}

func number(n float64) value { return value{n: n, kind: kindNumber} }
func str(s string) value     { return value{s: s, kind: kindString} }
func input(s string) value   { return value{s: s, kind: kindInput} }

func tableValue(t *table) value {
	return value{s: unsafe.String((*byte)(unsafe.Pointer(t)), 1), kind: kindTable}
}

func (v value) table() *table { return (*table)(unsafe.Pointer(unsafe.StringData(v.s))) }

// isArray is false for a variable that was passed to a function before any use settled its type.
func (v value) isArray() bool { return v.kind == kindTable && !v.table().undecided }

func bit(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func (v value) number() float64 {
	if v.kind <= kindNumber {
		return v.n
	}
	return toNumber(v.s)
}

// numeric returns v as a number, if it compares as one.
func (v value) numeric() (float64, bool) {
	if v.kind == kindInput {
		return looksNumeric(v.s)
	}
	return v.n, v.kind <= kindNumber
}

func (v value) truth() bool {
	if n, ok := v.numeric(); ok {
		return n != 0
	}
	return v.s != ""
}

func isSpace(c byte) bool { return c == ' ' || c-'\t' < 5 }

func toNumber(s string) float64 {
	n, _ := scanNumber(s)
	return n
}

func looksNumeric(s string) (float64, bool) {
	n, end := scanNumber(s)
	for end > 0 && end < len(s) && isSpace(s[end]) {
		end++
	}
	return n, end > 0 && end == len(s)
}

// scanNumber reads the decimal number that s starts with, and returns where it ends.
func scanNumber(s string) (n float64, end int) {
	for end < len(s) && isSpace(s[end]) {
		end++
	}
	start, sign := end, 1.0
	if end < len(s) && (s[end] == '-' || s[end] == '+') {
		if end++; s[start] == '-' {
			sign = -1
		}
	}
	mantissa, digits, scale := int64(0), 0, 1.0
	for ; end < len(s) && isDigit(s[end]); end, digits = end+1, digits+1 {
		mantissa = mantissa*10 + int64(s[end]-'0')
	}
	if end < len(s) && s[end] == '.' {
		for end++; end < len(s) && isDigit(s[end]); end, digits = end+1, digits+1 {
			mantissa, scale = mantissa*10+int64(s[end]-'0'), scale*10
		}
	}
	if digits == 0 {
		return scanSpecial(s, start, sign)
	}
	exponent := exponentLength(s[end:])
	if exponent == 0 && digits <= 15 { // both are exact, so their quotient is rightly rounded
		return sign * float64(mantissa) / scale, end
	}
	n, _ = strconv.ParseFloat(s[start:end+exponent], 64) // out of range gives an infinity
	return n, end + exponent
}

// scanSpecial reads infinity and NaN, which gawk takes only with a sign.
func scanSpecial(s string, start int, sign float64) (float64, int) {
	if len(s) < start+4 || s[start] != '-' && s[start] != '+' || strings.TrimSpace(s[start+4:]) != "" {
		return 0, 0
	}
	switch strings.ToLower(s[start+1 : start+4]) {
	case "inf":
		return math.Inf(int(sign)), start + 4
	case "nan":
		return math.Copysign(math.NaN(), sign), start + 4
	}
	return 0, 0
}

func exponentLength(s string) int {
	if len(s) < 2 || s[0]|0x20 != 'e' {
		return 0
	}
	start := 1
	if s[1] == '-' || s[1] == '+' {
		start++
	}
	end := start
	for end < len(s) && isDigit(s[end]) {
		end++
	}
	if end == start {
		return 0
	}
	return end
}

// toInt truncates f, and clamps it to what an index can be.
func toInt(f float64) int {
	if f >= math.MaxInt32 {
		return math.MaxInt32
	} else if f > math.MinInt32 {
		return int(f)
	}
	return math.MinInt32
}

func formatInteger(n int) string { return strconv.Itoa(n) }

func specialName(f float64) string {
	name := "inf"
	if f != f {
		name = "nan"
	}
	if math.Signbit(f) {
		return "-" + name
	}
	return "+" + name
}

// appendNumber writes an integer in full, and anything else by format.
func (in *interp) appendNumber(b []byte, f float64, format string) []byte {
	switch {
	case f > -1e18 && f < 1e18 && f == float64(int64(f)):
		return strconv.AppendInt(b, int64(f), 10)
	case f != f || math.IsInf(f, 0):
		return append(b, specialName(f)...)
	case f == math.Trunc(f):
		return strconv.AppendFloat(b, f, 'f', 0, 64)
	case format == defaultFormat:
		return strconv.AppendFloat(b, f, 'g', 6, 64)
	}
	in.m.Call() // the format may be %s
	defer in.m.Return()
	return append(b, in.format(nil, format, []value{number(f)})...)
}

func (in *interp) text(v value) string {
	if v.kind != kindNumber {
		return v.s
	}
	return in.numberText(v.n)
}

func (in *interp) numberText(f float64) string {
	return in.keep(in.appendNumber(in.digits[:0], f, in.convfmt))
}

// unordered is the result of comparing with NaN.
const unordered = 2

func (in *interp) compare(a, b value) int {
	if x, ok := a.numeric(); ok || a.kind == kindIndex {
		if y, ok := b.numeric(); ok || b.kind == kindIndex {
			if x != x || y != y {
				return unordered
			}
			return cmp.Compare(x, y)
		}
	}
	return in.compareText(in.text(a), in.text(b))
}

func (in *interp) compareText(a, b string) int {
	if in.ignoreCase {
		a, b = in.changeCase(a, false), in.changeCase(b, false)
	}
	in.m.Scan(min(len(a), len(b)))
	return strings.Compare(a, b)
}

func (v value) typeName() string {
	switch _, numeric := v.numeric(); {
	case v.isArray():
		return "array"
	case v.kind == kindUnset || v.kind == kindTable:
		return "untyped"
	case v.kind == kindNumber:
		return "number"
	case v.kind == kindRegex:
		return "regexp"
	case numeric:
		return "strnum"
	}
	return "string"
}
