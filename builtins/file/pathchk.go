package file

import (
	"errors"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/text/glob"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const pathchkUsage = `pathchk [OPTION]... NAME...
Fail if a name could not be that of a file.

  -p                 on any POSIX system
  -P                 or if it is empty, or a part of it starts with a dash
      --portability  the same as -p -P
`

func pathchk(p *proc.Proc) error {
	o := p.LeadingOptions(pathchkUsage)
	portable, careful := o.Has("p", "portability"), o.Has("P", "portability")
	for _, name := range o.Need(1, proc.Any) {
		parts := strings.Split(name, "/")
		odd := strings.IndexFunc(name, func(r rune) bool { return r >= utf8.RuneSelf || !glob.IsWord(r) && !strings.ContainsRune("/.-", r) })
		long := slices.IndexFunc(parts, func(part string) bool { return len(part) > 14 })
		switch _, err := statFile(p, name, false); {
		case careful && strings.Contains("/"+name, "/-"):
			p.Warnf("leading '-' in a component of file name %s", q(name))
		case name == "" && (careful || portable):
			p.Warnf("empty file name")
		case !portable && err != nil && (name == "" || !errors.Is(err, syscall.ENOENT)):
			p.Warnf("%s: %v", quote.Name(name), err)
		case !portable:
		case odd >= 0:
			_, size := utf8.DecodeRuneInString(name[odd:])
			p.Warnf("nonportable character %s in file name %s", quote.Curly(name[odd:odd+size]), q(name))
		case len(name) > 255:
			p.Warnf("limit 255 exceeded by length %d of file name %s", len(name), q(name))
		case long >= 0:
			p.Warnf("limit 14 exceeded by length %d of file name component %s", len(parts[long]), quote.Curly(parts[long]))
		}
	}
	return nil
}
