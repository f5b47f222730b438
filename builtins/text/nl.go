package text

import (
	"math"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/text/printf"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/regex"
	"github.com/vsh/vsh/proc"
)

const nlUsage = `nl [OPTION]... [FILE]...
Number lines. A STYLE is a (all), t (not empty), n (none) or pREGEX (matching).
The lines \:\:\:, \:\: and \: start a header, a body and a footer.

  -b, --body-numbering=STYLE       which lines of a body to number; t by default
  -h, --header-numbering=STYLE     which of a header; n by default
  -f, --footer-numbering=STYLE     which of a footer; n by default
  -d, --section-delimiter=CC       use CC in place of \:
  -i, --line-increment=NUMBER      count by NUMBER
  -l, --join-blank-lines=NUMBER    count that many empty lines as one
  -n, --number-format=FORMAT       ln (left), rn (right) or rz (right, with zeros)
  -p, --no-renumber                do not start again in each section
  -s, --number-separator=TEXT      put TEXT after the number
  -v, --starting-line-number=NUMBER  start at NUMBER
  -w, --number-width=NUMBER        give numbers that many columns
`

// numberingStyle returns the test of whether a line gets a number.
func numberingStyle(p *proc.Proc, section, style string, join int) func(line []byte) bool {
	switch (style + " ")[0] {
	case 'a':
		blanks := 0
		return func(line []byte) bool {
			if blanks++; len(line) > 0 || blanks == join {
				blanks = 0
			}
			return blanks == 0
		}
	case 't':
		return func(line []byte) bool { return len(line) > 0 }
	case 'p':
		re, err := regex.Compile(p.Meter, style[1:], regex.Options{Bytes: !p.UTF8()})
		if err != nil {
			p.Fatalf("%v", err)
		}
		return re.Match
	case 'n':
	default:
		p.Usagef("invalid %s numbering style: %s", section, quote.Curly(style))
	}
	return func([]byte) bool { return false }
}

// positive is Options.Int for the commands that word a number below 1 as out of range.
func positive(p *proc.Proc, o *proc.Options, name string, fallback int, what string) int {
	for _, text := range o.Values(name) {
		if n, err := strconv.Atoi(text); err == nil && n < 1 {
			p.Fatalf("invalid %s: %s: Numerical result out of range", what, quote.Curly(text))
		}
	}
	return o.Int(name, fallback, 1, what)
}

func nl(p *proc.Proc) error {
	o := p.Options(nlUsage)
	join := positive(p, o, "l", 1, "line number of blank lines")
	for _, option := range o.All {
		if section := map[string]string{"h": "header", "b": "body", "f": "footer"}[option.Name]; section != "" && !strings.HasPrefix(option.Value, "p") {
			numberingStyle(p, section, option.Value, join)
		}
	}
	styles := [...]func([]byte) bool{numberingStyle(p, "footer", o.Value("f", "n"), join),
		numberingStyle(p, "body", o.Value("b", "t"), join), numberingStyle(p, "header", o.Value("h", "n"), join)}
	start, step := int64(o.Int("v", 1, math.MinInt, "starting line number")), int64(o.Int("i", 1, math.MinInt, "line number increment"))
	format, separator, mark := o.Value("n", "rn"), o.Value("s", "\t"), o.Value("d", `\:`)
	spec := printf.Spec{Verb: 'd', Precision: -1, Left: format == "ln", Zero: format == "rz", Width: positive(p, o, "w", 6, "line number field width")}
	if !spec.Left && !spec.Zero && format != "rn" {
		p.Usagef("invalid line numbering format: %s", quote.Curly(format))
	}
	if len(mark) == 1 {
		mark += ":"
	}
	var label []byte // the last number and the separator
	marks, number, numbered, overflowed := mark+mark+mark, start, styles[1], false
	p.EachInput(o.Args, func(in *proc.Input) {
		for line := range in.Lines('\n') {
			switch n := len(line); {
			case n > 0 && n <= len(marks) && string(line) == marks[:n] && n%len(mark) == 0:
				if numbered, line = styles[n/len(mark)-1], nil; !o.Has("p") {
					number, overflowed, label = start, false, label[:0]
				}
			case !numbered(line):
				p.Stdout.Repeat(' ', spec.Width+len(separator))
			case overflowed:
				p.Fatalf("line number overflow")
			default:
				if last := len(label) - len(separator) - 1; last >= 0 && step == 1 && !spec.Left && number > 0 && label[last] != '9' {
					label[last]++
				} else {
					label = append(spec.Int(p.Meter, label[:0], number), separator...)
				}
				p.Stdout.Put(label)
				overflowed = (number+step < number) != (step < 0)
				number += step
			}
			p.Stdout.Put(line)
			p.Stdout.Byte('\n')
		}
	})
	return nil
}
