// Package textfile lets plain UTF-8 text with \n for line ends be put into a file that is saved
// in another way, so that an edit changes nothing but what it names.
//
// A byte-order mark tells UTF-8 and UTF-16 apart. No other encoding is guessed: such bytes are
// left as they are, and only ASCII can be added to them.
package textfile

import (
	"encoding/binary"
	"errors"
	"iter"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	markUTF8         = "\xef\xbb\xbf"
	markLittleEndian = "\xff\xfe"
	markBigEndian    = "\xfe\xff"
)

// A File is the text of a file, with its own line ends, and how to save it again.
type File struct {
	Text string
	mark string
}

// HasMark reports whether data starts with a byte-order mark.
func HasMark(data string) bool { return markOf(data) != "" }

func markOf(data string) string {
	for _, mark := range []string{markUTF8, markLittleEndian, markBigEndian} {
		if strings.HasPrefix(data, mark) {
			return mark
		}
	}
	return ""
}

// Decode returns the text of a file. Encoding that text gives the same bytes again.
func Decode(data string) File {
	f := File{mark: markOf(data)}
	f.Text = data[len(f.mark):]
	if !f.isWide() {
		return f
	}
	units := make([]uint16, len(f.Text)/2)
	for i := range units {
		units[i] = f.order().Uint16([]byte(f.Text[2*i : 2*i+2]))
	}
	f.Text = string(utf16.Decode(units))
	if f.Encode(f.Text) != data { // it only began as UTF-16 does
		return File{Text: data}
	}
	return f
}

func (f File) isWide() bool { return f.mark == markLittleEndian || f.mark == markBigEndian }

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

func (f File) order() byteOrder {
	if f.mark == markBigEndian {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

// Encode returns text as the file is saved.
func (f File) Encode(text string) string {
	if !f.isWide() {
		return f.mark + text
	}
	data := []byte(f.mark)
	for _, unit := range utf16.Encode([]rune(text)) {
		data = f.order().AppendUint16(data, unit)
	}
	return string(data)
}

// IsBinary reports whether the file is no text in any encoding that this package reads.
func (f File) IsBinary() bool { return strings.Contains(f.Text, "\x00") }

// ErrMixed is the error of adding text that would leave a file in two encodings.
var ErrMixed = errors.New("the file is not UTF-8, so only ASCII can be added to it; convert it with iconv first")

// Admits checks that text can be added to the file.
func (f File) Admits(text string) error {
	isASCII := utf8.RuneCountInString(text) == len(text)
	if isASCII || utf8.ValidString(f.Text) {
		return nil
	}
	return ErrMixed
}

// LineEnd returns the end of the line at an offset of the text, or of the one before if that has none.
func (f File) LineEnd(offset int) string {
	end := strings.IndexByte(f.Text[offset:], '\n')
	if end >= 0 {
		end += offset
	} else {
		end = strings.LastIndexByte(f.Text, '\n')
	}
	if end > 0 && f.Text[end-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

// Adapt gives text the line ends that the file has at an offset. Text that has a carriage return is left as it is.
func (f File) Adapt(text string, offset int) string {
	if strings.Contains(text, "\r") {
		return text
	}
	return strings.ReplaceAll(text, "\n", f.LineEnd(offset))
}

// A Span is a part of a file's text, by its offsets.
type Span struct{ Start, End int }

// Find ranges over every place that has the text, which is not empty, overlapping ones too. A \n
// in it stands for either line end, unless it also has a carriage return.
func (f File) Find(text string) iter.Seq[Span] {
	plain := f.Text
	if !strings.Contains(text, "\r") {
		plain = strings.ReplaceAll(f.Text, "\r\n", "\n")
	}
	return func(yield func(Span) bool) {
		starts := offsets{full: f.Text, same: len(plain) == len(f.Text)}
		ends := starts
		for at := 0; ; at++ {
			found := strings.Index(plain[at:], text)
			at += found
			if found < 0 || !yield(Span{starts.inFull(at), ends.inFull(at + len(text))}) {
				return
			}
		}
	}
}

// offsets turns rising offsets of a text whose \r\n have become \n into those of the full text.
type offsets struct {
	full            string
	same            bool
	plainAt, fullAt int
}

func (o *offsets) inFull(plain int) int {
	if o.same {
		return plain
	}
	for ; o.plainAt < plain; o.plainAt++ {
		if strings.HasPrefix(o.full[o.fullAt:], "\r\n") {
			o.fullAt++
		}
		o.fullAt++
	}
	return o.fullAt
}
