package text

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/vsh/vsh/proc"
)

const lookUsage = `look [OPTION]... TEXT FILE
Print the lines of a sorted file that start with TEXT. The status is 1 if there are none.

  -f, --ignore-case     letter case does not matter
  -d, --alphanum        only letters, digits and blanks do
  -t, --terminate=CHAR  compare only up to CHAR
`

func look(p *proc.Proc) error {
	o := p.Options(lookUsage)
	prefix := o.Need(1, 2)[0]
	if end := o.Value("t", ""); end != "" && strings.Contains(prefix, end[:1]) {
		prefix = prefix[:strings.Index(prefix, end[:1])+1]
	}
	plain := func(r rune) rune {
		if o.Has("d") && !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != ' ' && r != '\t' {
			return -1
		} else if o.Has("f") {
			return unicode.ToLower(r)
		}
		return r
	}
	want := bytes.Map(plain, []byte(prefix))
	p.Status = 1
	eachPlainInput(p, []string{o.Arg(1, "/usr/share/dict/words")}, "%s: %v", func(in *proc.Input) {
		for line := in.RawLine('\n'); len(line) > 0; line = in.RawLine('\n') {
			if p.Meter.Fit(3 * len(line)); bytes.HasPrefix(bytes.Map(plain, line), want) {
				p.Stdout.Put(line)
				p.Status = 0
			}
		}
	})
	return nil
}
