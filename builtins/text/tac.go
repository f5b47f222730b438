package text

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/vsh/vsh/internal/text/regex"
	"github.com/vsh/vsh/proc"
)

const tacUsage = `tac [OPTION]... [FILE]...
Print the lines of each file from last to first.

  -b, --before          a separator starts a line, and does not end it
  -r, --regex           the separator is a regular expression
  -s, --separator=TEXT  lines end in TEXT
`

func tac(p *proc.Proc) error {
	o := p.Options(tacUsage)
	separator, before := []byte(cmp.Or(o.Value("s", "\n"), "\x00")), o.Has("b")
	findLast := func(data []byte) (start, end int) {
		start = bytes.LastIndex(data, separator)
		return start, start + len(separator)
	}
	if len(separator) == 1 {
		findLast = func(data []byte) (start, end int) {
			start = lastIndexByte(data, separator[0])
			return start, start + 1
		}
	}
	if o.Has("r") {
		if o.Value("s", "\n") == "" {
			return errors.New("separator cannot be empty")
		}
		re, err := regex.Compile(p.Meter, string(separator), regex.Options{Syntax: regex.Emacs, Multiline: true, Bytes: !p.UTF8()})
		if err != nil {
			return err
		}
		findLast = func(data []byte) (start, end int) {
			for from := len(data) - 1; from >= 0; from-- {
				if start, end = re.Find(data, from); start == from {
					return start, end
				}
				p.Meter.Scan(len(data) - from)
			}
			return -1, -1
		}
	}
	p.EachInputAs("failed to open %s for reading", "", o.Args, func(in *proc.Input) {
		data := in.All()
		defer p.Meter.Release(cap(data))
		if in.Err != nil {
			in.Err = errors.New("read error: " + proc.Reason(in.Err))
		}
		for start, end := findLast(data); start >= 0; start, end = findLast(data[:start]) {
			if p.Meter.Tick(); before {
				end = start
			}
			p.Stdout.Put(data[end:])
			data = data[:end]
		}
		p.Stdout.Put(data)
	})
	return nil
}
