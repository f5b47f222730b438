package text

import (
	"bytes"
	"errors"

	"github.com/vsh/vsh/proc"
)

const envsubstUsage = `envsubst [OPTION] [VARIABLES]
Copy standard input, replacing $NAME and ${NAME} from the environment; if VARIABLES is given, only those that it mentions.

  -v, --variables  only list the names that VARIABLES mentions
`

// eachReference passes on the text between references to variables, and the name and text of each reference.
func eachReference(text []byte, use func(name, source []byte)) {
	for len(text) > 0 {
		start := bytes.IndexByte(text, '$')
		if start < 0 {
			use(nil, text)
			return
		}
		use(nil, text[:start])
		text = text[start:]
		rest, braced := bytes.CutPrefix(text[1:], []byte("{"))
		n := 0
		for n < len(rest) && (rest[n] == '_' || rest[n]|0x20-'a' < 26 || n > 0 && rest[n]-'0' < 10) {
			n++
		}
		name, end := rest[:n], len(text)-len(rest)+n
		if braced && bytes.HasPrefix(rest[n:], []byte("}")) {
			end++
		} else if braced {
			name = nil
		}
		use(name, text[:end])
		text = text[end:]
	}
}

func envsubst(p *proc.Proc) error {
	o := p.Options(envsubstUsage)
	listing, wanted := o.Has("v"), map[string]bool{}
	if len(o.Args) > 1 {
		return errors.New("too many arguments")
	} else if listing && len(o.Args) == 0 {
		return errors.New("missing arguments")
	}
	eachReference([]byte(o.Arg(0, "")), func(name, _ []byte) {
		if p.Meter.Reserve(32); listing && len(name) > 0 {
			p.Stdout.Println(string(name))
		}
		wanted[string(name)] = true
	})
	if listing {
		return nil
	}
	in := p.MustInput("-")
	for !in.AtEnd() {
		eachReference(in.Block('\n'), func(name, source []byte) {
			if len(name) > 0 && (len(o.Args) == 0 || wanted[string(name)]) {
				p.Meter.Scan(len(p.Env))
				p.Stdout.Print(p.Getenv(string(name)))
			} else {
				p.Stdout.Put(source)
			}
		})
	}
	finish(p, in)
	return nil
}
