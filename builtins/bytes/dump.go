package bytes

import (
	"bytes"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/units"
	"github.com/vsh/vsh/proc"
)

// A joined reads the operands of od or hexdump one after another.
type joined struct {
	p       *proc.Proc
	names   []string
	current *proc.Input
	opened  bool // some operand could be opened
}

func (j *joined) Read(b []byte) (int, error) {
	for j.current != nil || len(j.names) > 0 {
		if j.current == nil {
			name := j.names[0]
			in, err := j.p.Input(name)
			if j.current, j.names = in, j.names[1:]; err != nil {
				j.p.Warnf("%s: %v", quote.Name(name), err)
				continue
			}
		}
		j.opened = true
		n, err := j.current.File.Read(b) // not buffered, so that the next command finds the rest
		if n > 0 || len(b) == 0 {
			return n, nil
		} else if err != nil && err != io.EOF {
			if j.p.Notef("%s: %v", quote.Name(j.current.Name), err); j.p.Name() == "od" {
				j.p.Status = 1
			}
		}
		_ = j.current.Close()
		j.current = nil
	}
	return 0, io.EOF
}

// window returns up to length bytes after the first skip, and how many there were to skip.
func (j *joined) window(skip, length int64) (in *proc.Input, skipped int64) {
	if len(j.names) == 0 {
		j.names = []string{"-"}
	}
	_, _ = j.Read(nil) // opens the first
	skipped, _ = io.CopyN(io.Discard, j, skip)
	return j.p.NewInput(io.LimitReader(j, length), ""), skipped
}

// parseCount reads a size that may be in hex or octal.
func parseCount(text string) (int64, bool) {
	text = strings.TrimPrefix(text, "+")
	if n, err := strconv.ParseInt(text, 0, 64); err == nil && !strings.ContainsAny(text, "_o") && !strings.HasPrefix(text, "0b") {
		return n, n >= 0
	}
	return units.Size(text)
}

// A squeezer replaces repeated lines of a dump by a star.
type squeezer struct {
	previous     []byte
	off, starred bool
}

func (s *squeezer) skip(p *proc.Proc, line []byte) bool {
	if s.off || !bytes.Equal(line, s.previous) {
		s.previous, s.starred = budget.Append(p.Meter, s.previous[:0], line), false
	} else if !s.starred {
		p.Stdout.Print("*\n")
		s.starred = true
	}
	return s.starred
}

// readUnit reads a number of size bytes, of which those that data lacks are zero.
func readUnit(data []byte, size int, bigEndian bool) (x uint64) {
	for i, c := range data[:min(size, len(data))] {
		if bigEndian {
			i = size - 1 - i
		}
		x |= uint64(c) << (8 * i)
	}
	return x
}

func signExtend(x uint64, size int) int64 { return int64(x<<(64-8*size)) >> (64 - 8*size) }

func floatOf(x uint64, size int) float64 {
	if size == 4 {
		return float64(math.Float32frombits(uint32(x)))
	}
	return math.Float64frombits(x)
}

// appendDigits appends the last count digits of x, each of so many bits.
func appendDigits(dst []byte, x uint64, bits, count int) []byte {
	for i := count - 1; i >= 0; i-- {
		dst = append(dst, "0123456789abcdef"[x>>(bits*i)&(1<<bits-1)])
	}
	return dst
}

func isVisible(c byte) bool { return c >= ' ' && c <= '~' }

func visible(c byte) byte {
	if isVisible(c) {
		return c
	}
	return '.'
}

func putVisible(w *proc.Writer, data []byte) {
	for _, c := range data {
		w.Byte(visible(c))
	}
}

// appendCharacter appends c itself, its escape in C, or three octal digits.
func appendCharacter(dst []byte, c byte) []byte {
	switch {
	case isVisible(c):
		return append(dst, c)
	case c == 0:
		return append(dst, `\0`...)
	case c >= '\a' && c <= '\r':
		return append(dst, '\\', "abtnvfr"[c-'\a'])
	}
	return appendDigits(dst, uint64(c), 3, 3)
}
