package file

import (
	"strings"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const readlinkUsage = `readlink [OPTION]... FILE...
Print the target of each symlink.

  -f, --canonicalize           print the absolute path; all but its last part must exist
  -e, --canonicalize-existing  the same, but every part must exist
  -m, --canonicalize-missing   the same, but no part need exist
  -n, --no-newline             print no newline
  -q, -s, --quiet, --silent    say nothing of errors, as by default
  -v, --verbose                tell of errors
  -z, --zero                   end each result with NUL
`

func readlink(p *proc.Proc) error {
	o := p.Options(readlinkUsage)
	names, resolve := o.Need(1, proc.Any), p.FS.Readlink
	if need := o.Last("f", "e", "m"); need != "" {
		resolve = func(name string) (string, error) { return canonical(p, name, strings.Trim(need, "f"), true) }
	}
	if o.Has("n") && len(names) > 1 {
		p.Notef("ignoring --no-newline with multiple arguments")
	}
	for _, name := range names {
		target, err := resolve(name)
		if err != nil {
			if p.Status = 1; o.Last("q", "v") == "v" {
				p.Notef("%s: %v", quote.Name(name), err)
			}
		} else if p.Stdout.Print(target); !o.Has("n") || len(names) > 1 {
			p.Stdout.Byte(o.Delimiter("z"))
		}
	}
	return nil
}
