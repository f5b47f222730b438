package text

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/bits"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/width"
	"github.com/vsh/vsh/proc"
)

const wcUsage = `wc [OPTION]... [FILE]...
Count the lines, words and bytes of each file.

  -l, --lines             count newlines
  -w, --words             count words
  -m, --chars             count characters
  -c, --bytes             count bytes
  -L, --max-line-length   give the width of the widest line
      --files0-from=FILE  read NUL-terminated names of files from FILE
`

// The counts, in the order in which they are printed.
const (
	wcLines = iota
	wcWords
	wcChars
	wcBytes
	wcWidest
)

type counter struct {
	counts [wcWidest + 1]int64
	wanted [wcWidest + 1]bool
	column int64
	inWord bool
	utf8   bool
}

func wc(p *proc.Proc) error {
	o := p.Options(wcUsage)
	fresh, columns := counter{utf8: p.UTF8()}, 0
	for i, name := range [...]string{"l", "w", "m", "c", "L"} {
		if fresh.wanted[i] = o.Has(name) || !o.Has("l", "w", "m", "c", "L") && i != wcChars && i != wcWidest; fresh.wanted[i] {
			columns++
		}
	}
	names, digits := operandsOrList(p, o, "cannot open %s for reading"), 1
	if (columns > 1 || len(names) > 1) && (!o.Has("files0-from") || isRegular(p, o.Value("files0-from", ""))) {
		digits = countWidth(p, names)
	}
	report := func(c *counter, name string) {
		gap := ""
		for i, n := range c.counts {
			if c.wanted[i] {
				p.Stdout.Print(gap)
				p.Stdout.Int(n, digits)
				gap = " "
			}
		}
		if strings.Contains(name, "\n") {
			name = quote.Name(name)
		}
		if len(o.Args) > 0 || o.Has("files0-from") {
			p.Stdout.Print(" ", name)
		}
		p.Stdout.Byte('\n')
	}
	total := fresh
	for _, name := range names {
		in, err := p.Input(name)
		if name == "" {
			p.Warnf("invalid zero-length file name")
			continue
		} else if err != nil {
			p.Warnf("%s: %v", quote.Name(name), err)
			continue
		}
		c := fresh
		if c.read(in, columns); in.Close() != nil {
			p.Warnf("%s: %v", quote.Name(name), in.Err)
		}
		report(&c, name)
		for i, n := range c.counts[:wcWidest] {
			total.counts[i] += n
		}
		total.counts[wcWidest] = max(total.counts[wcWidest], c.counts[wcWidest])
	}
	if len(names) > 1 {
		report(&total, "total")
	}
	return nil
}

func isRegular(p *proc.Proc, name string) bool {
	info, err := p.FS.Stat(name)
	return err == nil && info.IsRegular() && name != "-"
}

// countWidth returns the digits that the files' sizes need, and at least 7 if one has no size.
func countWidth(p *proc.Proc, names []string) int {
	least, size := 1, int64(0)
	for _, name := range names {
		info, err := p.Stdin.Stat()
		if p.Meter.Tick(); name != "-" {
			info, err = p.FS.Stat(name)
		}
		if err == nil && info.IsRegular() {
			size += info.Size()
		} else if err == nil {
			least = 7
		}
	}
	return max(least, len(strconv.FormatInt(size, 10)))
}

func (c *counter) read(in *proc.Input, columns int) {
	if columns == 1 && c.wanted[wcBytes] {
		if info, err := in.File.Stat(); err == nil && info.IsRegular() {
			at, _ := in.File.Seek(0, io.SeekCurrent)
			end, _ := in.File.Seek(max(at, info.Size()), io.SeekStart)
			c.counts[wcBytes] = end - at
		}
	}
	for !in.AtEnd() {
		chunk := wholeRunes(in)
		c.counts[wcBytes] += int64(len(chunk))
		c.counts[wcLines] += int64(bytes.Count(chunk, []byte{'\n'}))
		for len(chunk) > 0 && (c.wanted[wcWords] || c.wanted[wcChars] || c.wanted[wcWidest]) {
			if !c.wanted[wcWidest] {
				chunk = c.scanPlain(chunk)
			}
			for stop := max(len(chunk)-8, 0); len(chunk) > stop; {
				chunk = chunk[c.scanRune(chunk):]
			}
		}
	}
}

// wholeRunes is Chunk that does not end within a character, unless the input does.
func wholeRunes(in *proc.Input) []byte {
	data := in.Peek(utf8.UTFMax)
	n := len(data)
	for i := n - 1; i > 0 && i > n-utf8.UTFMax && n >= utf8.UTFMax; i-- {
		if !utf8.FullRune(data[i:]) {
			return in.Take(i)
		}
	}
	return in.Take(n)
}

// scanPlain counts eight bytes at a time while they are printable ASCII or white space, and returns the rest.
func (c *counter) scanPlain(data []byte) []byte {
	atLeast := func(x, bound uint64) uint64 { return (x + (0x80-bound)*eachByte) & highBits }
	size, words, carry := len(data), 0, uint64(0)
	if c.inWord {
		carry = 0x80
	}
	for ; len(data) >= 8; data = data[8:] {
		x := binary.LittleEndian.Uint64(data)
		if x&highBits != 0 || atLeast(x, ' ')&^atLeast(x, 0x7f)|atLeast(x, '\t')&^atLeast(x, '\r'+1) != highBits {
			break
		}
		visible := atLeast(x, '!')
		words += bits.OnesCount64(visible &^ (visible<<8 | carry))
		carry = visible >> 56
	}
	c.counts[wcWords] += int64(words)
	c.counts[wcChars] += int64(size - len(data))
	c.inWord = carry != 0
	return data
}

func (c *counter) scanRune(data []byte) int {
	r, size := rune(data[0]), 1
	if r >= utf8.RuneSelf && c.utf8 {
		if r, size = utf8.DecodeRune(data); size == 1 {
			return 1
		}
	}
	switch c.counts[wcChars]++; {
	case r == '\n' || r == '\r' || r == '\f':
		c.column, c.inWord = 0, false
	case r == '\t':
		c.column, c.inWord = c.column+8-c.column%8, false
	case r == '\v':
		c.inWord = false
	case r >= ' ' && r <= '~' || size > 1 && quote.Printable(r):
		c.column += int64(width.Rune(r))
		visible := !unicode.IsSpace(r) && r != '\u2060'
		if visible && !c.inWord {
			c.counts[wcWords]++
		}
		c.inWord = visible
	}
	c.counts[wcWidest] = max(c.counts[wcWidest], c.column)
	return size
}
