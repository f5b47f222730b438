package lang

import (
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/lang/internal/bc"
	"github.com/vsh/vsh/proc"
)

const bcUsage = `bc [OPTION]... [FILE]...
Calculate with any precision, as the files and then standard input say.

  -l, --mathlib  define s, c, a, l, e and j, and set scale to 20
  -q, --quiet    ignored

Unsupported: -i --interactive -s --standard -w --warn -c --compile
`

func bcCommand(p *proc.Proc) error {
	p.Args = slices.Concat(p.Args[:1], strings.Fields(p.Getenv("BC_ENV_ARGS")), p.Args[1:])
	o := p.Options(bcUsage)
	bc.Run(p, o.Args, o.Has("l"))
	return nil
}
