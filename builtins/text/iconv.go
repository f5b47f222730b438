package text

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/proc"
)

const iconvUsage = `iconv [OPTION]... [FILE]...
Convert text from one encoding to another.

  -f, --from-code=NAME  the encoding of the input
  -t, --to-code=NAME    that of the output; add //TRANSLIT to approximate what it lacks, or //IGNORE to drop it
  -c                    drop what cannot be converted
  -l, --list            list the encodings
  -o, --output=FILE     write to FILE
  -s, --silent          ignored
`

type recoder struct {
	p                     *proc.Proc
	to                    charset
	approximate, dropping bool
	dropped, quiet        bool
}

func iconv(p *proc.Proc) error {
	o := p.Options(iconvUsage)
	if o.Has("l") {
		_, names := charmaps()
		for _, name := range append(names, strings.Fields("ASCII LATIN1 UCS-2 UCS-4 UTF-8 UTF-16 UTF-16BE UTF-16LE UTF-32 UTF-32BE UTF-32LE")...) {
			p.Stdout.Println(name, "//")
		}
		return nil
	}
	local := "ASCII"
	if p.UTF8() {
		local = "UTF-8"
	}
	fromName, _, _ := strings.Cut(o.Value("f", ""), "/")
	toName, modes, _ := strings.Cut(o.Value("t", ""), "/")
	from, knownFrom := findCharset(cmp.Or(fromName, local))
	to, knownTo := findCharset(cmp.Or(toName, local))
	if !knownFrom {
		p.Unsupported("the encoding " + fromName)
	} else if !knownTo {
		p.Unsupported("the encoding " + toName)
	}
	modes = strings.ToUpper(modes)
	c := recoder{p: p, to: to, approximate: strings.Contains(modes, "TRANSLIT"), quiet: o.Has("c"), dropping: o.Has("c") || strings.Contains(modes, "IGNORE")}
	var kept []byte // the output file may be an input, so it is written last
	emit, output := p.Stdout.Put, o.Value("o", "-")
	if output != "-" {
		emit = func(b []byte) { kept = budget.Append(p.Meter, kept, b) }
	}
	var fault error
	eachPlainInput(p, o.Args, "cannot open input file `%s': %v", func(in *proc.Input) {
		if fault == nil {
			fault = c.recode(in, from, emit)
		}
	})
	if output != "-" && (len(kept) > 0 || fault == nil && p.Status == 0) {
		if err := overwrite(p, output, kept); err != nil {
			p.Fatalf("cannot open output file: %v", err)
		}
	}
	return fault
}

func (c *recoder) recode(in *proc.Input, from charset, emit func([]byte)) error {
	var out []byte
	defer func() { emit(out) }()
	if c.to.marked && !in.AtEnd() {
		out = c.to.encode(out, '\ufeff')
	}
	position := 0
	if from.marked {
		from.bigEndian = bytes.HasPrefix(in.Peek(from.unit), charset{unit: from.unit, bigEndian: true}.encode(nil, '\ufeff'))
		if bytes.HasPrefix(in.Peek(from.unit), from.encode(nil, '\ufeff')) {
			position = len(in.Take(from.unit))
		}
	}
	for data := in.Peek(4); len(data) > 0; data = in.Peek(4) {
		at := 0
		for at == 0 || at+4 <= len(data) {
			r, size := from.decode(data[at:])
			if size == incomplete {
				return errors.New("incomplete character or shift sequence at end of buffer")
			}
			before := len(out)
			if size > 0 {
				out = c.to.encode(out, r)
			}
			switch {
			case len(out) > before:
			case size > 0 && c.approximate:
				for _, like := range transliterate(r) {
					out = c.to.encode(out, like)
				}
			case c.dropping:
				c.dropped = true
			default:
				return fmt.Errorf("illegal input sequence at position %d", position+at)
			}
			at += max(size, from.unit, 1)
		}
		position += len(in.Take(at))
		emit(out)
		out = out[:0]
	}
	if c.dropped && !c.quiet {
		return fmt.Errorf("illegal input sequence at position %d", position)
	}
	return nil
}
