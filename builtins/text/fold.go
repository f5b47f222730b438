package text

import (
	"bytes"
	"cmp"

	"github.com/vsh/vsh/proc"
)

const foldUsage = `fold [OPTION]... [FILE]...
Break long lines.

  -b, --bytes        count bytes, and not columns
  -s, --spaces       break after a blank where there is one
  -w, --width=WIDTH  break at WIDTH, and not at 80
  -NUM               the same as -w NUM
`

func fold(p *proc.Proc) error {
	o := p.Options(foldUsage)
	limit, bytewise, atBlanks := positive(p, o, cmp.Or(o.Last("w", "NUM"), "w"), 80, "number of columns"), o.Has("b"), o.Has("s")
	p.EachInput(o.Args, func(in *proc.Input) {
		for line := in.RawLine('\n'); len(line) > 0; line = in.RawLine('\n') {
			for i, column := 0, 0; i < len(line) && line[i] != '\n'; {
				switch c := line[i]; {
				case bytewise || c > '\r':
					column++
				case c == '\t':
					column += 8 - column%8
				case c == '\r':
					column = 0
				default:
					column = advance(column, c)
				}
				if column <= limit || i == 0 {
					i++
					continue
				}
				if p.Meter.Scan(i); atBlanks {
					i = cmp.Or(bytes.LastIndexAny(line[:i], " \t")+1, i)
				}
				p.Stdout.Put(line[:i])
				p.Stdout.Byte('\n')
				line, i, column = line[i:], 0, 0
			}
			p.Stdout.Put(line)
		}
	})
	return nil
}
