package bytes

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const xxdUsage = `xxd [OPTION]... [INPUT [OUTPUT]]
Dump a file in hex, or turn such a dump back. An option may be spelt out, as -plain or -cols.

  -a         replace lines of zeros by *
  -b         dump in binary
  -c COUNT   put COUNT bytes in a line
  -g COUNT   put COUNT bytes in a group
  -e         show groups as little-endian numbers
  -p         print only the hex digits
  -i         print an array in C
  -n NAME    name that array
  -C         in capitals
  -l LENGTH  dump no more than LENGTH bytes
  -s OFFSET  start at OFFSET; from the end if it is negative
  -o OFFSET  add OFFSET to the offsets shown
  -d         show them in decimal
  -u         use capital digits
  -r         turn a dump back, patching OUTPUT
Unsupported: -E
`

// shortXxdArgs cuts options to their letters, as xxd looks no further.
func shortXxdArgs(args []string) []string {
	args = slices.Clone(args)
	for i := 1; i < len(args) && len(args[i]) > 1 && args[i][0] == '-' && args[i] != "--" && args[i] != "--help" && args[i] != "--version"; i++ {
		word := strings.TrimLeft(args[i], "-") + " "
		switch valued := strings.IndexByte("cglnos", word[0]) >= 0; {
		case word == "capitalize ":
			args[i] = "-C"
		case !valued:
			args[i] = "-" + word[:1]
		case len(word) == 2 || slices.Contains([]string{"cols ", "group ", "groupsize ", "len ", "name ", "offset ", "seek ", "skip "}, word):
			args[i] = "-" + word[:1]
			i++
		}
	}
	return args
}

type hexDumper struct {
	out                     *proc.Writer
	columns, group          int
	digits                  string
	binary, little, decimal bool
	text                    []byte
}

func xxd(p *proc.Proc) error {
	p.Args = shortXxdArgs(p.Args)
	o := p.LeadingOptions(xxdUsage)
	o.Need(0, 2)
	number := func(name string, fallback int64) int64 {
		n, err := strconv.ParseInt(o.Value(name, strconv.FormatInt(fallback, 10)), 0, 64)
		if err != nil {
			p.Usagef("invalid number for -%s: %s", name, quote.Curly(o.Value(name, "")))
		}
		return n
	}
	style := o.Last("b", "e", "i", "p")
	usual := map[string][2]int64{"": {16, 2}, "b": {6, 1}, "e": {16, 4}, "i": {12, 0}, "p": {30, 0}}[style]
	d := hexDumper{out: p.Stdout, columns: int(number("c", usual[0])), group: int(number("g", usual[1])),
		digits: "0123456789abcdef", binary: style == "b", little: style == "e", decimal: o.Has("d")}
	if d.columns == 0 && style == "p" {
		d.columns = math.MaxInt
	} else if d.columns = cmp.Or(d.columns, int(usual[0])); d.columns < 0 || d.columns > 256 && style != "p" && style != "i" {
		return errors.New("invalid number of columns (max. 256).")
	}
	if d.group < 1 || d.group > d.columns {
		d.group = d.columns
	} else if d.little && d.group&(d.group-1) != 0 {
		return errors.New("number of octets per group must be a power of 2 with -e.")
	}
	if o.Has("u") {
		d.digits = strings.ToUpper(d.digits)
	}
	p.FailStatus = 2
	in := p.MustInput(o.Arg(0, "-"))
	if name := o.Arg(1, "-"); name != "-" {
		flag := os.O_WRONLY | os.O_CREATE
		if !o.Has("r") {
			flag |= os.O_TRUNC
		}
		file, err := p.OpenFile(name, flag, 0o666)
		if p.FailStatus = 3; err != nil || p.SetFile(1, file) != nil {
			p.Fatalf("%s: %v", name, err)
		}
	}
	if o.Has("r") {
		if style != "" && style != "p" {
			p.FailStatus = 255
			return errors.New("Sorry, cannot revert this type of hexdump")
		}
		d.revert(p, in, style == "p", number("s", 0))
		return in.Close()
	}
	at, length := number("s", 0), number("l", -1)
	if length < 0 {
		length = math.MaxInt64
	}
	if at < 0 {
		var err error
		if at, err = in.File.Seek(at, io.SeekEnd); err != nil {
			p.FailStatus = 4
			return errors.New("Sorry, cannot seek.")
		}
	} else if _, err := in.File.Seek(at, io.SeekCurrent); err != nil {
		_, _ = io.CopyN(io.Discard, in, at) // an error is kept for Close
	}
	window := p.NewInput(io.LimitReader(in, length), "")
	switch style {
	case "p":
		d.plain(window)
	case "i":
		d.array(window, o.Value("n", strings.TrimPrefix(in.Name, "-")), o.Has("C"))
	default:
		d.dump(window, at+number("o", 0), o.Has("a"))
	}
	return in.Close()
}

func (d *hexDumper) putHex(c byte) {
	d.out.Byte(d.digits[c>>4])
	d.out.Byte(d.digits[c&15])
}

func (d *hexDumper) plain(in *proc.Input) {
	column := 0
	for !in.AtEnd() {
		for _, c := range in.Chunk() {
			d.putHex(c)
			if column++; column == d.columns {
				d.out.Byte('\n')
				column = 0
			}
		}
	}
	if column > 0 || d.columns == math.MaxInt {
		d.out.Byte('\n')
	}
}

func (d *hexDumper) array(in *proc.Input, name string, capitals bool) {
	identifier, suffix, count := []byte(name), "_len", 0
	for i, c := range identifier {
		if c-'0' > 9 && c|0x20-'a' > 25 {
			identifier[i] = '_'
		}
	}
	if name = string(identifier); name != "" && name[0]-'0' < 10 {
		name = "__" + name
	}
	if capitals {
		name, suffix = strings.ToUpper(name), "_LEN"
	}
	if name != "" {
		d.out.Print("unsigned char ", name, "[] = {\n")
	}
	marker := "0x"
	if d.digits[10] == 'A' {
		marker = "0X"
	}
	for !in.AtEnd() {
		for _, c := range in.Chunk() {
			switch {
			case count == 0:
				d.out.Print("  ", marker)
			case count%d.columns == 0:
				d.out.Print(",\n  ", marker)
			default:
				d.out.Print(", ", marker)
			}
			d.putHex(c)
			count++
		}
	}
	if count > 0 {
		d.out.Byte('\n')
	}
	if name != "" {
		d.out.Printf("};\nunsigned int %s%s = %d;\n", name, suffix, count)
	}
}

func (d *hexDumper) dump(in *proc.Input, at int64, skipZeros bool) {
	zeros, run := make([]byte, d.columns), 0
	endRun := func() { // the first line of a run has been printed
		if run == 2 {
			d.line(zeros, at-int64(d.columns))
		} else if run > 2 {
			d.out.Print("*\n")
		}
	}
	for line := in.Take(d.columns); len(line) > 0; line = in.Take(d.columns) {
		if skipZeros && bytes.Equal(line, zeros) && (run == 0 || !in.AtEnd()) {
			if run++; run == 1 {
				d.line(zeros, at)
			}
		} else {
			if skipZeros && bytes.Equal(line, zeros) {
				line = zeros // looking ahead may have moved it
			}
			endRun()
			d.line(line, at)
			run = 0
		}
		at += int64(d.columns)
	}
}

func (d *hexDumper) line(line []byte, at int64) {
	if d.decimal {
		d.text = fmt.Appendf(d.text[:0], "%08d", at)
	} else {
		d.text = appendDigits(d.text[:0], uint64(at), 4, max(8, (bits.Len64(uint64(at))+3)/4))
	}
	d.text = append(d.text, ':')
	for start := 0; start < d.columns; start += d.group {
		d.text = append(d.text, ' ')
		for k := 0; k < d.group && (d.little || start+k < d.columns); k++ {
			i := start + k
			if d.little {
				i = start + d.group - 1 - k
			}
			switch {
			case i >= len(line) && d.binary:
				d.text = append(d.text, "        "...)
			case i >= len(line):
				d.text = append(d.text, "  "...)
			case d.binary:
				d.text = appendDigits(d.text, uint64(line[i]), 1, 8)
			default:
				d.text = append(d.text, d.digits[line[i]>>4], d.digits[line[i]&15])
			}
		}
	}
	d.text = append(d.text, "  "...)
	for _, c := range line {
		d.text = append(d.text, visible(c))
	}
	d.text = append(d.text, '\n')
	d.out.Put(d.text)
}

func hexValue(c byte) int {
	if c-'0' < 10 {
		return int(c - '0')
	} else if c|0x20-'a' < 6 {
		return int(c|0x20-'a') + 10
	}
	return -1
}

// revert reads each line's offset, unless the dump is plain, and pairs of digits until the text column.
func (d *hexDumper) revert(p *proc.Proc, in *proc.Input, plain bool, base int64) {
	at, high := int64(0), -1
	moveTo := func(offset int64) {
		if offset == at {
			return
		}
		d.out.Flush()
		if _, err := p.Descriptor(1).Seek(offset-at, io.SeekCurrent); err != nil && offset < at {
			p.FailStatus = 5
			p.Fatalf("Sorry, cannot seek backwards.")
		} else if err != nil {
			d.out.Repeat(0, int(offset-at))
		}
		at = offset
	}
	if plain {
		moveTo(base)
	}
	for line := range in.Lines('\n') {
		room, others := math.MaxInt, 0
		if line = bytes.TrimLeftFunc(line, func(r rune) bool { return hexValue(byte(min(r, 0x7f))) < 0 }); !plain {
			offset, n := int64(0), 0
			for ; n < len(line) && hexValue(line[n]) >= 0; n++ {
				offset = offset<<4 | int64(hexValue(line[n]))
			}
			if line, room, high = line[n:], d.columns, -1; n > 0 {
				moveTo(base + offset)
			}
		}
		for i := 0; i < len(line) && room > 0 && others < 3; i++ {
			switch value := hexValue(line[i]); {
			case line[i] == '\r' || plain && (line[i] == ' ' || line[i] == '\t'):
			case value < 0:
				high, others = -1, others+1
			case high < 0:
				high, others = value, 0
			default:
				d.out.Byte(byte(high<<4 | value))
				high, others, room, at = -1, 1, room-1, at+1
			}
		}
	}
}
