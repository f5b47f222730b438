package text

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/vsh/vsh/proc"
)

const revUsage = `rev [FILE]...
Reverse the characters of each line.
`

func rev(p *proc.Proc) error {
	o := p.Options(revUsage)
	multibyte := p.UTF8()
	eachPlainInput(p, o.Args, "cannot open %s: %v", func(in *proc.Input) {
		for number := 0; !in.AtEnd(); number++ {
			raw := in.RawLine('\n')
			line := bytes.TrimSuffix(raw, []byte("\n"))
			for i := 0; i < len(line); i++ {
				if line[i] < utf8.RuneSelf {
					continue
				}
				_, size := utf8.DecodeRune(line[i:])
				if size == 1 || !multibyte {
					p.Warnf("%s: %d: Invalid or incomplete multibyte or wide character", strings.Replace(displayName(in.Name), "standard input", "stdin", 1), number)
					return
				}
				slices.Reverse(line[i : i+size]) // so that reversing the line puts it right
				i += size - 1
			}
			slices.Reverse(line)
			p.Stdout.Put(raw)
		}
	})
	return nil
}
