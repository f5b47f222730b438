package compare

import (
	"cmp"
	"slices"

	"github.com/vsh/vsh/proc"
)

const sdiffUsage = `sdiff [OPTION]... FILE1 FILE2
Show two files side by side, as diff -y does.

  -w, --width=NUM                 the total width, 130 by default
  -l, --left-column               show common lines on the left only
  -s, --suppress-common-lines     do not show them
  -W, --ignore-all-space          ignore white space
  -b, --ignore-space-change       ignore its amount
  -Z, --ignore-trailing-space     ignore it at the ends of lines
  -E, --ignore-tab-expansion      take a tab for the spaces that it stands for
  -i, --ignore-case               ignore letter case
  -B, --ignore-blank-lines        ignore changes of only blank lines
  -I, --ignore-matching-lines=RE  ignore changes of only lines that match RE
  -a, --text                      take binary files for text
  -t, --expand-tabs               print tabs as spaces
      --tabsize=NUM               the distance between tab stops
      --strip-trailing-cr         read CRLF as LF
  -d, --minimal                   find the fewest changes
  -H, --speed-large-files         ignored
Unsupported: -o --output --diff-program
`

func sdiff(p *proc.Proc) error {
	p.FailStatus = trouble
	o := p.Options(sdiffUsage)
	need(p, o, 2, 2)
	args := []string{"diff", "-y"}
	for _, option := range o.All {
		name := cmp.Or(map[string]string{"w": "W", "W": "w", "l": "left-column", "s": "suppress-common-lines"}[option.Name], option.Name)
		if args = append(args, "--"[:min(2, len(name))]+name); option.HasValue {
			args = append(args, option.Value)
		}
	}
	p.Args = slices.Concat(args, []string{"--"}, o.Args)
	return diffCommand(p)
}
