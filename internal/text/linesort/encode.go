package linesort

import (
	"bytes"
	"crypto/md5"
	"encoding/binary"
	"math"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/printf"
)

// encode appends bytes that compare as the key's text does. No encoding is a prefix of another,
// so keys can be joined, and inverted to reverse their order.
func (k *Key) encode(m *budget.Meter, dst, text []byte, salt *[16]byte) []byte {
	start := len(dst)
	if k.Fold || k.Dictionary || k.Printable {
		dst = k.filter(room(m, dst, len(text)), text)
		text = dst[start:]
	}
	filtered := len(dst)
	switch dst = room(m, dst, len(text)+32); k.Kind {
	case 'n':
		dst = parseDecimal(text).encode(dst)
	case 'h':
		number := parseDecimal(text)
		dst = number.encode(append(dst, number.magnitude()))
	case 'g':
		dst = appendFloat(dst, text)
	case 'M':
		dst = append(dst, month(text))
	case 'V':
		dst = appendVersion(m, dst, text)
	case 'R':
		digest := md5.New()
		digest.Write(salt[:])
		digest.Write(text)
		dst = digest.Sum(dst)
	default:
		for i, c := range text {
			if c <= 1 {
				dst = append(room(m, dst, len(text)-i+2), 1)
				c++
			}
			dst = append(dst, c)
		}
		dst = append(dst, 0)
	}
	if filtered > start {
		dst = append(dst[:start], dst[filtered:]...)
	}
	return dst
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return c|0x20-'a' < 26 }

func (k *Key) filter(dst, text []byte) []byte {
	for _, c := range text {
		if k.Dictionary && !isLetter(c) && !isDigit(c) && !isBlank(c) || !k.Dictionary && k.Printable && (c < ' ' || c > '~') {
			continue
		}
		if k.Fold && isLetter(c) {
			c &^= 0x20
		}
		dst = append(dst, c)
	}
	return dst
}

func invert(b []byte) {
	for i := range b {
		b[i] = ^b[i]
	}
}

func cutDigits(text []byte) (digits, rest []byte) {
	i := 0
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return text[:i], text[i:]
}

// A decimal is a number of any length, without needless zeros.
type decimal struct {
	whole, fraction []byte
	negative        bool
	unit            byte
}

func parseDecimal(text []byte) (d decimal) {
	i := skipBlanks(text, 0)
	if d.negative = i < len(text) && text[i] == '-'; d.negative {
		i++
	}
	for i < len(text) && text[i] == '0' {
		i++
	}
	if d.whole, text = cutDigits(text[i:]); len(text) > 0 && text[0] == '.' {
		d.fraction, text = cutDigits(text[1:])
		d.fraction = bytes.TrimRight(d.fraction, "0")
	}
	if len(d.whole)+len(d.fraction) == 0 {
		return decimal{}
	}
	if len(text) > 0 {
		d.unit = text[0]
	}
	return d
}

func (d decimal) magnitude() byte {
	power := 1 + strings.IndexByte("KMGTPEZY", d.unit)
	if d.unit == 'k' {
		power = 1
	}
	if d.negative {
		power = -power
	}
	return byte(0x80 + power)
}

func appendLength(dst []byte, n int) []byte {
	if n < 0x7f {
		return append(dst, 0x80+byte(n))
	}
	return binary.BigEndian.AppendUint64(append(dst, 0xff), uint64(n))
}

func (d decimal) encode(dst []byte) []byte {
	start := len(dst)
	dst = append(append(append(appendLength(dst, len(d.whole)), d.whole...), d.fraction...), 0)
	if d.negative {
		invert(dst[start:])
	}
	return dst
}

func appendFloat(dst, text []byte) []byte {
	f, length := printf.ParseFloat(string(text))
	switch {
	case length == 0:
		return append(dst, 0)
	case math.IsNaN(f):
		return append(dst, 1)
	case f < 0:
		return binary.BigEndian.AppendUint64(append(dst, 2), ^math.Float64bits(f))
	}
	return binary.BigEndian.AppendUint64(append(dst, 3), math.Float64bits(math.Abs(f)))
}

func month(text []byte) byte {
	const names = "janfebmaraprmayjunjulaugsepoctnovdec"
	text = text[skipBlanks(text, 0):]
	for i := 0; i < len(names) && len(text) >= 3; i += 3 {
		if text[0]|0x20 == names[i] && text[1]|0x20 == names[i+1] && text[2]|0x20 == names[i+2] {
			return byte(1 + i/3)
		}
	}
	return 0
}

// appendVersion puts "", ".", ".." and hidden names first, and lets suffixes such as .tar.gz only break ties.
func appendVersion(m *budget.Meter, dst, text []byte) []byte {
	switch {
	case len(text) <= 2 && string(text) == ".."[:len(text)]:
		return append(dst, byte(len(text)))
	case text[0] == '.':
		dst = append(dst, 3)
	default:
		dst = append(dst, 4)
	}
	stem := 0
	for i := 0; i < len(text); {
		for i+1 < len(text) && text[i] == '.' && (isLetter(text[i+1]) || text[i+1] == '~') {
			for i += 2; i < len(text) && (isLetter(text[i]) || isDigit(text[i]) || text[i] == '~'); {
				i++
			}
		}
		if i < len(text) {
			i++
			stem = i
		}
	}
	if dst = appendSegments(m, dst, text[:stem]); stem < len(text) {
		return appendSegments(m, append(dst, 1), text)
	}
	return append(dst, 0)
}

// appendSegments encodes words and numbers in turn. In a word a tilde comes first, then its end, letters, and the rest.
func appendSegments(m *budget.Meter, dst, text []byte) []byte {
	const tilde, end, other = 1, 2, 0xff
	for {
		for ; len(text) > 0 && !isDigit(text[0]); text = text[1:] {
			switch dst = room(m, dst, 2); {
			case text[0] == '~':
				dst = append(dst, tilde)
			case isLetter(text[0]):
				dst = append(dst, text[0])
			default:
				dst = append(dst, other, text[0])
			}
		}
		var digits []byte
		digits, text = cutDigits(bytes.TrimLeft(text, "0"))
		dst = append(appendLength(append(room(m, dst, len(digits)+12), end), len(digits)), digits...)
		if len(text) == 0 {
			return append(dst, end)
		}
	}
}

// CompareVersions orders two names as sort -V does.
func CompareVersions(m *budget.Meter, a, b string) int {
	held := m.Held()
	order := bytes.Compare(appendVersion(m, nil, []byte(a)), appendVersion(m, nil, []byte(b)))
	m.Release(m.Held() - held)
	return order
}
