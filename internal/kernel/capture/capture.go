// Package capture keeps the start and the end of a stream that may be too long to keep whole.
package capture

import (
	"fmt"
	"unicode/utf8"
)

// A Buffer is an io.Writer that holds at most about twice its limit.
type Buffer struct {
	limit      int
	head, tail []byte
	total      int64
}

// New returns a buffer that keeps limit bytes.
func New(limit int) *Buffer { return &Buffer{limit: limit} }

func (b *Buffer) Write(data []byte) (int, error) {
	b.total += int64(len(data))
	fits, keep := min(len(data), b.limit/2-len(b.head)), b.limit-b.limit/2
	b.head = append(b.head, data[:fits]...)
	if b.tail = append(b.tail, data[max(fits, len(data)-keep):]...); len(b.tail) > 2*keep {
		b.tail = append(b.tail[:0], b.tail[len(b.tail)-keep:]...)
	}
	return len(data), nil
}

// Truncated reports whether some of the stream is left out.
func (b *Buffer) Truncated() bool { return b.total > int64(b.limit) }

// String returns what was kept. A cut falls between characters.
func (b *Buffer) String() string {
	if !b.Truncated() {
		return string(b.head) + string(b.tail)
	}
	head, tail := b.head, b.tail[len(b.tail)-(b.limit-b.limit/2):]
	for start := len(head) - 1; start >= max(0, len(head)-utf8.UTFMax); start-- {
		if utf8.RuneStart(head[start]) {
			if !utf8.FullRune(head[start:]) {
				head = head[:start]
			}
			break
		}
	}
	for range utf8.UTFMax - 1 {
		if len(tail) > 0 && !utf8.RuneStart(tail[0]) {
			tail = tail[1:]
		}
	}
	return fmt.Sprintf("%s\n[... %d bytes left out ...]\n%s", head, b.total-int64(len(head)+len(tail)), tail)
}
