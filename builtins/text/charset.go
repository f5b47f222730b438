package text

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"
)

// A charset is an encoding of characters.
type charset struct {
	unit      int              // bytes in a unit of UTF-8, UTF-16 or UTF-32; 0 for one byte a character
	table     *charmap.Charmap // for that; nil is ASCII
	bigEndian bool
	marked    bool // text starts with a byte-order mark
	narrow    bool // UCS-2, which has no surrogates
}

// The sizes that decode gives for what is no character.
const illegal, incomplete = -1, 0

func squash(name string) string {
	return strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToUpper(name))
}

func charmaps() (tables []*charmap.Charmap, names []string) {
	for _, candidate := range charmap.All {
		if table, ok := candidate.(*charmap.Charmap); ok && !strings.HasPrefix(table.String(), "X-") {
			name := strings.NewReplacer("IBM Code Page ", "CP", "Windows Code Page ", "CP", " ", "-").Replace(table.String())
			tables, names = append(tables, table), append(names, strings.ToUpper(name))
		}
	}
	return tables, names
}

func findCharset(name string) (charset, bool) {
	name = squash(name)
	base := strings.TrimSuffix(strings.TrimSuffix(name, "LE"), "BE")
	set := charset{bigEndian: strings.HasSuffix(name, "BE") || name == "UCS4", marked: name == "UTF16" || name == "UTF32", narrow: base == "UCS2"}
	switch {
	case name == "ASCII" || name == "USASCII" || name == "ANSIX3.41968":
		return charset{}, true
	case name == "UTF8":
		return charset{unit: 1}, true
	case base == "UTF16" || base == "UCS2":
		set.unit = 2
		return set, true
	case base == "UTF32" || base == "UCS4":
		set.unit = 4
		return set, true
	}
	plain := strings.NewReplacer("LATIN5", "ISO88599", "LATIN9", "ISO885915", "LATIN", "ISO8859", "WINDOWS", "CP", "IBM", "CP", "MACROMAN", "MACINTOSH").Replace
	tables, names := charmaps()
	for i, table := range tables {
		if plain(squash(names[i])) == plain(name) {
			return charset{table: table}, true
		}
	}
	return charset{}, false
}

func (s charset) readUnit(data []byte) (r rune) {
	for i, c := range data[:s.unit] {
		if s.bigEndian {
			i = s.unit - 1 - i
		}
		r |= rune(c) << (8 * i)
	}
	return r
}

func (s charset) decode(data []byte) (r rune, size int) {
	switch r, size = rune(data[0]), max(s.unit, 1); {
	case len(data) < s.unit || s.unit == 1 && !utf8.FullRune(data):
		return 0, incomplete
	case s.unit == 1:
		if r, size = utf8.DecodeRune(data); size == 1 && r == utf8.RuneError {
			r = -1
		}
	case s.unit > 1:
		if r = s.readUnit(data); s.unit == 2 && !s.narrow && r >= 0xd800 && r < 0xdc00 {
			if len(data) < 4 {
				return 0, incomplete
			} else if pair := utf16.DecodeRune(r, s.readUnit(data[2:])); pair != utf8.RuneError {
				r, size = pair, 4
			}
		}
	case s.table == nil && r >= utf8.RuneSelf:
		r = -1
	case s.table != nil && !s.passesControl(r):
		if r = s.table.DecodeByte(data[0]); r == utf8.RuneError {
			r = -1
		}
	}
	if !utf8.ValidRune(r) {
		return 0, illegal
	}
	return r, size
}

// passesControl reports whether r is one of the C1 controls that ISO 8859 has and most of its tables lack.
func (s charset) passesControl(r rune) bool {
	return r >= 0x80 && r < 0xa0 && strings.HasPrefix(s.table.String(), "ISO")
}

// encode appends nothing for a character that the set lacks.
func (s charset) encode(dst []byte, r rune) []byte {
	switch {
	case s.unit == 1:
		return utf8.AppendRune(dst, r)
	case s.unit == 2 && r > 0xffff && !s.narrow:
		high, low := utf16.EncodeRune(r)
		return s.encode(s.encode(dst, high), low)
	case s.unit == 4 || s.unit == 2 && r <= 0xffff:
		dst = binary.LittleEndian.AppendUint32(dst, uint32(r))[:len(dst)+s.unit]
		if s.bigEndian {
			slices.Reverse(dst[len(dst)-s.unit:])
		}
	case s.table == nil && r < utf8.RuneSelf || s.table != nil && s.passesControl(r):
		return append(dst, byte(r))
	case s.table != nil:
		if c, ok := s.table.EncodeRune(r); ok {
			return append(dst, c)
		}
	}
	return dst
}

// lookalikes are characters that do not decompose, each with the ASCII that stands for it.
const lookalikes = "ßss ÆAE æae ŒOE œoe ØO øo ÐD ðd ĐD đd ÞTH þth ŁL łl ıi ĦH ħh €EUR £GBP ¥JPY ¢c ©(C) ®(R) ™(TM) «<< »>> ‹< ›> " +
	"‘' ’' ‚, “\" ”\" „,, ‐- ‑- ‒- –- —-- ―-- −- •o ·. ×x ÷/ ±+- µu ¡! ¦| ´' →-> ←<- ↔<-> ⇒=> ≤<= ≥>= ≠!= ─- │| ⁄/ \u00ad- \u200b \ufeff \u2060 "

// transliterate returns ASCII that resembles r, or a question mark.
func transliterate(r rune) (text string) {
	if _, rest, found := strings.Cut(lookalikes, string(r)); found {
		text, _, _ = strings.Cut(rest, " ")
		return text
	}
	for _, part := range norm.NFKD.String(string(r)) {
		if part == '⁄' {
			return " " + strings.Replace(norm.NFKD.String(string(r)), "⁄", "/", 1) + " "
		} else if part < utf8.RuneSelf {
			text += string(part)
		} else if !unicode.Is(unicode.Mn, part) {
			return "?"
		}
	}
	return text
}
