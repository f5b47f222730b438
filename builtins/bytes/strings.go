package bytes

import (
	"cmp"
	"errors"
	"io/fs"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/proc"
)

const stringsUsage = `strings [OPTION]... [FILE]...
Print the runs of printable characters in files.

  -a, --all                     read the whole file, as is always done
  -f, --print-file-name         put the file's name before each
  -n, --bytes=NUMBER            print runs of at least NUMBER; 4 by default
  -NUM                          the same as -n NUM
  -t, --radix=RADIX             put the offset before each, in o, d or x
  -o                            the same as -t o
  -w, --include-all-whitespace  count line endings as printable
  -e, --encoding=CODE           characters are s (7 bits), S (8), b or l (16, big- or little-endian), or B or L (32)
  -s, --output-separator=TEXT   end each with TEXT
Unsupported: -d --data -T --target -U --unicode
`

func stringsCommand(p *proc.Proc) error {
	o := p.Options(stringsUsage)
	least, radix, code := o.Int(cmp.Or(o.Last("n", "NUM"), "n"), 4, 1, "minimum string length"), o.Value("t", o.Last("o")), o.Value("e", "s")
	size := map[string]int{"s": 1, "S": 1, "b": 2, "l": 2, "B": 4, "L": 4}[code]
	if size == 0 || len(radix) > 1 || !strings.Contains("odx", radix) {
		p.Usagef("invalid encoding or radix")
	}
	named, spacious, end := o.Has("f"), o.Has("w"), o.Value("s", "\n")
	for i := range max(len(o.Args), 1) {
		name := o.Arg(i, "-")
		in, err := p.Input(name)
		if errors.Is(err, fs.ErrNotExist) {
			p.Warnf("'%s': No such file", name)
			continue
		} else if err != nil {
			p.Warnf("%s: %v", name, err)
			continue
		}
		if name == "-" {
			name = "{standard input}"
		}
		var run []byte
		offset := 0
		endRun := func() {
			if len(run) >= least {
				if named {
					p.Stdout.Print(name, ": ")
				}
				if radix != "" {
					p.Stdout.Printf("%7"+radix+" ", offset-size*len(run))
				}
				p.Stdout.Put(run)
				p.Stdout.Print(end)
			}
			run = run[:0]
		}
		for data := in.Peek(size); len(data) >= size; data = in.Peek(size) {
			start := offset
			for run = budget.Grow(p.Meter, run, len(data), 1); len(data)-(offset-start) >= size; {
				c := readUnit(data[offset-start:], size, code == "b" || code == "B")
				if c >= ' ' && c <= '~' || c == '\t' || spacious && c-'\t' < 5 || code == "S" && c > 0x7f {
					run, offset = append(run, byte(c)), offset+size
				} else {
					endRun()
					offset++
				}
			}
			in.Take(offset - start)
		}
		if endRun(); in.Close() != nil {
			p.Warnf("Warning: '%s' is a directory", name)
		}
	}
	return nil
}
