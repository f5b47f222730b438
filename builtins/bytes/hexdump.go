package bytes

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/proc"
)

const hexdumpUsage = `hexdump [OPTION]... [FILE]...
Dump the files, joined, in hex or other forms.

  -b, --one-byte-octal     bytes in octal
  -c, --one-byte-char      bytes as characters
  -C, --canonical          bytes in hex, and the text
  -d, --two-bytes-decimal  pairs of bytes in decimal
  -o, --two-bytes-octal    pairs in octal
  -x, --two-bytes-hex      pairs in hex
  -e, --format=FORMAT      by units of the form [COUNT][/SIZE] "TEXT", with printf's conversions and %_a, %_A, %_c, %_p and %_u
  -f, --format-file=FILE   by the formats in FILE
  -n, --length=LENGTH      dump no more than LENGTH bytes
  -s, --skip=OFFSET        skip that many bytes first
  -v, --no-squeezing       do not replace repeated lines by *
Unsupported: -L --color
`

func hd(p *proc.Proc) error {
	p.Args = slices.Concat(p.Args[:1], []string{"-C"}, p.Args[1:])
	return hexdump(p)
}

func hexdumpFormats(p *proc.Proc, o *proc.Options) (texts []string) {
	offsets := func(units string) []string { return []string{`"%07.7_Ax\n"`, `"%07.7_ax " ` + units + ` "\n"`} }
	for _, option := range o.All {
		switch option.Name {
		case "b", "c", "d", "o", "x":
			texts = append(texts, offsets([...]string{`16/1 "%03o "`, `16/1 "%3_c "`, `8/2 "  %05u "`, `8/2 " %06o "`, `8/2 "   %04x "`}[strings.Index("bcdox", option.Name)])...)
		case "C":
			texts = append(texts, `"%08.8_Ax\n"`, `"%08.8_ax  " 8/1 "%02x " "  " 8/1 "%02x "`, `"  |" 16/1 "%_p" "|\n"`)
		case "e":
			texts = append(texts, option.Value)
		case "f":
			text, err := p.ReadFile(option.Value)
			if err != nil {
				p.Fatalf("can't read %s: %v", option.Value, err)
			}
			for line := range strings.Lines(text) {
				if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
					texts = append(budget.Grow(p.Meter, texts, 1, 16), line)
				}
			}
		}
	}
	if texts == nil {
		return offsets(`8/2 "%04x "`)
	}
	return texts
}

func hexdump(p *proc.Proc) error {
	o := p.Options(hexdumpUsage)
	var formats [][]dumpUnit
	var closing *dumpUnit
	block := 0
	for _, text := range hexdumpFormats(p, o) {
		format := parseDumpFormat(p, text)
		formats, block = append(formats, format), max(block, formatSize(format))
	}
	for i, format := range formats {
		if last := len(format) - 1; last >= 0 && !format[last].counted && format[last].size > 0 {
			format[last].count += (block - formatSize(format)) / format[last].size
		}
		if k := slices.IndexFunc(format, func(u dumpUnit) bool { return u.closing }); k >= 0 {
			closing, formats[i] = &format[k], format[:k]
		}
	}
	number := func(name, what string, fallback int64) int64 {
		n, ok := parseCount(o.Value(name, strconv.FormatInt(fallback, 10)))
		if !ok {
			p.Fatalf("failed to parse %s: '%s': Invalid argument", what, o.Value(name, ""))
		}
		return n
	}
	source := &joined{p: p, names: o.Args}
	in, at := source.window(number("s", "offset", 0), number("n", "length", math.MaxInt64))
	if !source.opened {
		return errors.New("all input file arguments failed")
	}
	repeats := squeezer{off: o.Has("v")}
	var text []byte
	for data := in.Take(block); len(data) > 0; data = in.Take(block) {
		if !repeats.skip(p, data) {
			for _, format := range formats {
				offset := 0
				for i := range format {
					text, offset = format[i].print(p, text, data, offset, at)
				}
			}
		}
		at += int64(len(data))
	}
	if closing != nil && at > 0 {
		closing.print(p, text, []byte{0}, 0, at)
	}
	return nil
}
