package text

import (
	"bytes"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const catUsage = `cat [OPTION]... [FILE]...
Copy the files, or standard input, to standard output.

  -A, --show-all          the same as -vET
  -b, --number-nonblank   number the lines that are not empty
  -e                      the same as -vE
  -E, --show-ends         end each line with $
  -n, --number            number all lines
  -s, --squeeze-blank     print only one of several empty lines
  -t                      the same as -vT
  -T, --show-tabs         show a tab as ^I
  -u                      ignored
  -v, --show-nonprinting  show other control bytes with ^ and M-
`

type catter struct {
	out                                        *proc.Writer
	number, nonblank, squeeze, ends, tabs, all bool
	line, blanks                               int64
	midLine                                    bool
}

func cat(p *proc.Proc) error {
	o := p.Options(catUsage)
	c := catter{out: p.Stdout, number: o.Has("n", "b"), nonblank: o.Has("b"), squeeze: o.Has("s"),
		ends: o.Has("A", "e", "E"), tabs: o.Has("A", "t", "T"), all: o.Has("A", "e", "t", "v")}
	output, _ := p.Descriptor(1).Stat()
	p.EachInput(o.Args, func(in *proc.Input) {
		if output != nil && output.IsRegular() {
			if info, err := in.File.Stat(); err == nil && info.Same(output) && !in.AtEnd() {
				p.Warnf("%s: input file is output file", quote.Name(in.Name))
				return
			}
		}
		if c == (catter{out: p.Stdout}) {
			in.CopyTo(p.Stdout)
			return
		}
		for line := in.RawLine('\n'); len(line) > 0; line = in.RawLine('\n') {
			c.show(line)
		}
	})
	return nil
}

func (c *catter) show(line []byte) {
	text, ended := bytes.CutSuffix(line, []byte("\n"))
	if c.blanks++; len(text) > 0 || c.midLine {
		c.blanks = 0
	} else if c.squeeze && c.blanks > 1 {
		return
	}
	if c.number && !c.midLine && (!c.nonblank || len(text) > 0) {
		c.line++
		c.out.Int(c.line, 6)
		c.out.Byte('\t')
	}
	for i, b := range text {
		if c.all && b >= 0x80 || c.all && b != '\t' || c.tabs && b == '\t' || c.ends && ended && b == '\r' && i == len(text)-1 {
			c.showByte(b)
		} else {
			c.out.Byte(b)
		}
	}
	if c.midLine = !ended; ended && c.ends {
		c.out.Print("$\n")
	} else if ended {
		c.out.Byte('\n')
	}
}

func (c *catter) showByte(b byte) {
	if b >= 0x80 {
		c.out.Print("M-")
		b -= 0x80
	}
	if b < ' ' || b == 0x7f {
		c.out.Byte('^')
		b ^= 0x40
	}
	c.out.Byte(b)
}
