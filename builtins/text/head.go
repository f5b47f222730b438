package text

import (
	"slices"
	"strconv"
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

// modernHeadArgs rewrites the old forms such as -5c and -1k.
func modernHeadArgs(args []string) []string {
	if len(args) < 2 || !strings.HasPrefix(args[1], "-") {
		return args
	}
	count, unit, ok := cutNumber(args[1][1:])
	if !ok || len(unit) != 1 || !strings.Contains("cbkm", unit) {
		return args
	}
	return slices.Concat(args[:1], []string{"-c", strconv.Itoa(count) + strings.TrimPrefix(unit, "c")}, args[2:])
}

func head(p *proc.Proc) error {
	p.Args = modernHeadArgs(p.Args)
	o := p.Options(headUsage)
	for i, option := range o.All {
		if option.Name == "NUM" && (i > 0 || option.Position > 0) {
			p.Usagef("invalid trailing option -- %c", option.Value[0])
		}
	}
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
