package bytes

import (
	"bytes"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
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
	encoder      func(dst, src []byte) []byte
	decoder      func(dst, src []byte) ([]byte, error)
	alphabet     string
	plain, coded int
}

const basencOptions = `      --base64          use this encoding
      --base64url       use that, with - and _ for + and /
      --base32          use this encoding
      --base32hex       use that, with the digits and A to V
      --base16          use hex digits
      --base2msbf       use bits, the highest first
      --base2lsbf       use bits, the lowest first
Unsupported: --z85
`

func codecNamed(name string) baseCodec {
	const digits, capitals = "0123456789", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	letters := capitals + strings.ToLower(capitals) + digits
	switch name {
	case "base64":
		return baseCodec{base64.StdEncoding.AppendEncode, base64.StdEncoding.AppendDecode, letters + "+/", 3, 4}
	case "base64url":
		return baseCodec{base64.URLEncoding.AppendEncode, base64.URLEncoding.AppendDecode, letters + "-_", 3, 4}
	case "base32":
		return baseCodec{base32.StdEncoding.AppendEncode, base32.StdEncoding.AppendDecode, capitals + digits[2:8], 5, 8}
	case "base2msbf":
		return bitCodec(func(c byte) byte { return c })
	case "base2lsbf":
		return bitCodec(bits.Reverse8)
	case "base32hex":
		return baseCodec{base32.HexEncoding.AppendEncode, base32.HexEncoding.AppendDecode, digits + capitals[:22], 5, 8}
	}
	return baseCodec{func(dst, src []byte) []byte { return fmt.Appendf(dst, "%X", src) }, hex.AppendDecode, digits + capitals[:6], 1, 2}
}

func bitCodec(order func(byte) byte) baseCodec {
	return baseCodec{func(dst, src []byte) []byte {
		for _, c := range src {
			dst = appendDigits(dst, uint64(order(c)), 1, 8)
		}
		return dst
	}, func(dst, src []byte) ([]byte, error) {
		for group := range slices.Chunk(src, 8) {
			n, err := strconv.ParseUint(string(group), 2, 8)
			if err != nil || len(group) < 8 {
				return dst, strconv.ErrSyntax
			}
			dst = append(dst, order(byte(n)))
		}
		return dst, nil
	}, "01", 1, 8}
}

func base64Command(p *proc.Proc) error {
	return codecNamed("base64").run(p, p.Options("base64"+baseUsage))
}
func base32Command(p *proc.Proc) error {
	return codecNamed("base32").run(p, p.Options("base32"+baseUsage))
}

func basenc(p *proc.Proc) error {
	o := p.Options("basenc" + baseUsage + basencOptions)
	name := o.Last("base64", "base64url", "base32", "base32hex", "base16", "base2msbf", "base2lsbf")
	if name == "" {
		p.Usagef("missing encoding type")
	}
	return codecNamed(name).run(p, o)
}

func (c baseCodec) run(p *proc.Proc, o *proc.Options) error {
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
		text = c.encoder(text[:0], in.Take(c.plain<<12))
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
			if data, err = c.decoder(data[:0], rest[:n]); err != nil || bytes.IndexByte(rest[:n], '\r') >= 0 {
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
