package file

import (
	"cmp"
	"path"
	"strings"

	"github.com/vsh/vsh/proc"
)

const dirnameUsage = `dirname [OPTION] NAME...
Print each path without its last part.

  -z, --zero  end each result with NUL
`

func dirname(p *proc.Proc) error {
	o := p.Options(dirnameUsage)
	for _, name := range o.Need(1, proc.Any) {
		p.Stdout.Print(parentOf(name))
		p.Stdout.Byte(o.Delimiter("z"))
	}
	return nil
}

// parentOf is path.Dir without cleaning, which symlinks would make wrong.
func parentOf(name string) string {
	dir, _ := path.Split(strings.TrimRight(name, "/"))
	if dir = strings.TrimRight(dir, "/"); dir == "" && strings.HasPrefix(name, "/") {
		return "/"
	}
	return cmp.Or(dir, ".")
}
