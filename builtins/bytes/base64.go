package bytes

import (
	"bytes"
	"encoding/base32"
	"encoding/base64"
	"errors"
	"strings"

	"github.com/vsh/vsh/proc"
)

const baseUsage = ` [OPTION]... [FILE]
Encode a file as text, or decode it.

  -d, --decode          decode
  -i, --ignore-garbage  when decoding, pass over bytes that are not of the alphabet
  -w, --wrap=COLUMNS    break lines after COLUMNS, 76 by default; 0 for never
`

// A baseCodec turns each group of plain bytes into coded letters of an alphabet.
type baseCodec struct {
	coder interface {
		AppendEncode(dst, src []byte) []byte
		AppendDecode(dst, src []byte) ([]byte, error)
	}
	alphabet     string
	plain, coded int
}

const capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

func base64Command(p *proc.Proc) error {
	return baseCodec{base64.StdEncoding, capitals + "abcdefghijklmnopqrstuvwxyz0123456789+/", 3, 4}.run(p, "base64")
}

func base32Command(p *proc.Proc) error {
	return baseCodec{base32.StdEncoding, capitals + "234567", 5, 8}.run(p, "base32")
}

func (c baseCodec) run(p *proc.Proc, name string) error {
	o := p.Options(name + baseUsage)
	o.Need(0, 1)
	wrap := o.Int("w", 76, 0, "wrap size")
	in := p.MustInput(o.Arg(0, "-"))
	if !o.Has("d") {
		c.encode(in, p.Stdout, wrap)
	} else if !c.decode(in, p.Stdout, o.Has("i")) {
		return errors.New("invalid input")
	}
	if err := in.Close(); err != nil {
		p.Fatalf("read error: %v", err)
	}
	return nil
}

func (c baseCodec) encode(in *proc.Input, out *proc.Writer, wrap int) {
	var text []byte
	column := 0
	for !in.AtEnd() {
		text = c.coder.AppendEncode(text[:0], in.Take(c.plain<<12))
		for rest := text; len(rest) > 0; {
			n := len(rest)
			if wrap > 0 {
				n = min(n, wrap-column)
			}
			out.Put(rest[:n])
			if rest, column = rest[n:], column+n; column == wrap {
				out.Byte('\n')
				column = 0
			}
		}
	}
	if column > 0 && wrap > 0 {
		out.Byte('\n')
	}
}

// decode writes all that comes before a fault, and reports whether there was none.
func (c baseCodec) decode(in *proc.Input, out *proc.Writer, lenient bool) bool {
	var skipped [256]bool
	for b := range skipped {
		skipped[b] = b == '\n' || lenient && strings.IndexByte(c.alphabet+"=", byte(b)) < 0
	}
	var text, data []byte
	for !in.AtEnd() {
		for _, b := range in.Chunk() {
			if !skipped[b] {
				text = append(text, b)
			}
		}
		rest := text
		for len(rest) >= c.coded {
			n := len(rest) - len(rest)%c.coded
			if pad := bytes.IndexByte(rest[:n], '='); pad >= 0 { // another text may follow a padded one
				n = pad - pad%c.coded + c.coded
			}
			var err error
			if data, err = c.coder.AppendDecode(data[:0], rest[:n]); err != nil || bytes.IndexByte(rest[:n], '\r') >= 0 {
				c.salvage(rest, out)
				return false
			}
			out.Put(data)
			rest = rest[n:]
		}
		text = append(text[:0], rest...)
	}
	c.salvage(text, out)
	return len(text) == 0
}

// salvage decodes the letters that text starts with.
func (c baseCodec) salvage(text []byte, out *proc.Writer) {
	size, pending, held := 8*c.plain/c.coded, 0, 0
	if size == 5 { // base32 takes only whole groups
		text = text[:len(text)-len(text)%c.coded]
	}
	for _, letter := range text {
		value := strings.IndexByte(c.alphabet, letter)
		if value < 0 {
			return
		}
		if pending, held = pending<<size|value, held+size; held >= 8 {
			held -= 8
			out.Byte(byte(pending >> held))
		}
	}
}
