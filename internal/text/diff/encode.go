package diff

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
)

const escaped, escapes = "\a\b\t\n\v\f\r\"\\", `abtnvfr"\`

// Quote returns a path as git prints it: in C's quotes if it has an unusual byte. With raw
// set, bytes beyond ASCII are not unusual.
func Quote(path string, raw bool) string {
	unusual := func(c byte) bool { return c < ' ' || c == '"' || c == '\\' || c == 0x7f || c > 0x7f && !raw }
	if !slices.ContainsFunc([]byte(path), unusual) {
		return path
	}
	quoted := []byte{'"'}
	for _, c := range []byte(path) {
		if i := strings.IndexByte(escaped, c); i >= 0 {
			quoted = append(quoted, '\\', escapes[i])
		} else if unusual(c) {
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		} else {
			quoted = append(quoted, c)
		}
	}
	return string(quoted) + `"`
}

// Unquote reads the quoted path that text starts with, and returns what follows it.
func Unquote(text string) (path, rest string, ok bool) {
	if !strings.HasPrefix(text, `"`) {
		return "", text, false
	}
	var name []byte
	for i := 1; i < len(text); i++ {
		c := text[i]
		if c == '"' {
			return string(name), text[i+1:], true
		} else if c == '\\' && i+1 < len(text) {
			if j := strings.IndexByte(escapes, text[i+1]); j >= 0 {
				c, i = escaped[j], i+1
			} else if n, err := strconv.ParseUint(text[i+1:min(i+4, len(text))], 8, 8); err == nil {
				c, i = byte(n), i+3
			} else {
				break
			}
		}
		name = append(name, c)
	}
	return "", text, false
}

const (
	base85Digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"
	lengthDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
)

func (w *patchWriter) literal(text string) {
	w.m.Reserve(2*len(text) + 1<<20)
	var packed bytes.Buffer
	z := zlib.NewWriter(&packed)
	const bytesPerStep = 4
	writeInSteps(w.m, z, text, bytesPerStep)
	_ = z.Close()
	w.print("literal ", strconv.Itoa(len(text)), "\n")
	w.base85(packed.Bytes())
	w.print("\n")
}

// writeInSteps gives text to a hash or a compressor that cannot fail, and counts the work as it goes.
func writeInSteps(m *budget.Meter, w io.Writer, text string, bytesPerStep int) {
	buffer := make([]byte, min(len(text), 16<<10))
	for text != "" {
		n := copy(buffer, text)
		m.Work(n / bytesPerStep)
		_, _ = w.Write(buffer[:n])
		text = text[n:]
	}
}

// base85 writes lines of a binary patch.
func (w *patchWriter) base85(data []byte) {
	line := make([]byte, 0, 2*len(lengthDigits))
	for chunk := range slices.Chunk(data, len(lengthDigits)) {
		line = append(line[:0], lengthDigits[len(chunk)-1])
		for four := range slices.Chunk(chunk, 4) {
			var word [4]byte
			copy(word[:], four)
			for n, unit := binary.BigEndian.Uint32(word[:]), uint32(85*85*85*85); unit > 0; unit /= 85 {
				line = append(line, base85Digits[n/unit%85])
			}
		}
		w.print(string(line), "\n")
	}
}

// DecodeLine appends the bytes that one line of a binary patch stands for.
func DecodeLine(dst []byte, line string) (_ []byte, ok bool) {
	if len(line)%5 != 1 {
		return dst, false
	}
	length := strings.IndexByte(lengthDigits, line[0]) + 1
	if length == 0 || (length+3)/4 != len(line)/5 {
		return dst, false
	}
	end := len(dst) + length
	for five := range slices.Chunk([]byte(line[1:]), 5) {
		n := uint32(0)
		for _, c := range five {
			digit := strings.IndexByte(base85Digits, c)
			if digit < 0 {
				return dst, false
			}
			n = n*85 + uint32(digit)
		}
		dst = binary.BigEndian.AppendUint32(dst, n)
	}
	return dst[:end], true
}
