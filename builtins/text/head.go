package text

import (
	"slices"
	"strings"

	"github.com/vsh/vsh/proc"
)

const headUsage = `head [OPTION]... [FILE]...
Print the first 10 lines of each file. NUM may have a suffix such as K, MB or GiB.

  -c, --bytes=[-]NUM     print the first NUM bytes, or all but the last NUM
  -n, --lines=[-]NUM     print the first NUM lines, or all but the last NUM
  -NUM                   the same as -n NUM
  -q, --quiet, --silent  never print the files' names
  -v, --verbose          always print them
  -z, --zero-terminated  lines end in NUL
`

func head(p *proc.Proc) error {
	if arg := strings.Join(p.Args[1:min(2, len(p.Args))], ""); len(arg) > 2 && strings.TrimLeft(arg[1:], "0123456789") == "c" {
		p.Args = slices.Concat(p.Args[:1], []string{"-c", arg[1 : len(arg)-1]}, p.Args[2:]) // the old form -5c
	}
	o := p.Options(headUsage)
	part, first := parsePortion(p, o), true
	p.EachInputAs("cannot open %s for reading", "error reading %s", o.Args, func(in *proc.Input) {
		if wantsHeaders(o) {
			printHeader(p.Stdout, in.Name, first)
			first = false
		}
		if part.sign == '-' {
			part.last(in, p.Stdout)
		} else {
			part.skip(in, p.Stdout)
		}
	})
	return nil
}
