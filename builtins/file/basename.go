package file

import (
	"path"
	"strings"

	"github.com/vsh/vsh/proc"
)

const basenameUsage = `basename NAME [SUFFIX]
Print the last part of a path, without SUFFIX.

  -a, --multiple       take every operand as a NAME
  -s, --suffix=SUFFIX  remove SUFFIX; implies -a
  -z, --zero           end each result with NUL
`

func basename(p *proc.Proc) error {
	o := p.LeadingOptions(basenameUsage)
	names, suffix := o.Need(1, proc.Any), o.Value("s", "")
	if !o.Has("a", "s") {
		names, suffix = o.Need(1, 2)[:1], o.Arg(1, "")
	}
	for _, name := range names {
		if name != "" {
			name = path.Base(name)
		}
		if name != suffix {
			name = strings.TrimSuffix(name, suffix)
		}
		p.Stdout.Print(name)
		p.Stdout.Byte(o.Delimiter("z"))
	}
	return nil
}
