package lang

import (
	"github.com/vsh/vsh/builtins/lang/internal/ed"
	"github.com/vsh/vsh/proc"
)

const edUsage = `ed [OPTION]... [FILE]
Edit a file by the commands on standard input. All of GNU ed's are known but G, V, z, a bare s, and ! with addresses.

  -s, --quiet, --silent    print no counts of bytes
  -E, --extended-regexp    use extended regular expressions
  -v, --verbose            explain each ?
  -l, --loose-exit-status  succeed even if a command fails
  -p, --prompt=TEXT        print TEXT before each command
Unsupported: -G --traditional -r --restricted --strip-trailing-cr
`

func edCommand(p *proc.Proc) error {
	o := p.Options(edUsage)
	silent := o.Has("s")
	if o.Arg(0, "") == "-" {
		o.Args, silent = o.Args[1:], true
	}
	o.Need(0, 1)
	p.Status = ed.Run(p, ed.Options{File: o.Arg(0, ""), Prompt: o.Value("p", ""), Silent: silent, Extended: o.Has("E"), Verbose: o.Has("v"), Loose: o.Has("l")})
	return nil
}
