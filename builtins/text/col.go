package text

import (
	"cmp"
	"math"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/width"
	"github.com/vsh/vsh/proc"
)

const colUsage = `col -b [OPTION]...
Copy standard input with only the last character that was struck in each column.

  -b, --no-backspaces  needed: overstriking is not kept
  -x, --spaces         print spaces for tabs
  -h, --tabs           print tabs for spaces, as by default
Unsupported: -f --fine -p --pass -l --lines
`

func col(p *proc.Proc) error {
	o := p.Options(colUsage)
	o.Need(0, 0)
	in, tabs := p.MustInput("-"), o.Last("x", "h") != "x"
	var cells []rune // 0 for the second half of a wide character
	for line := range in.Lines('\n') {
		at := 0
		cells = cells[:0]
		for _, r := range string(line) {
			switch columns := width.Rune(r); {
			case r == '\v' || r == '\x1b':
				p.Unsupported("moving between lines")
			case r == '\b':
				at = max(0, at-1)
			case r == '\r':
				at = 0
			case r == '\t':
				at = at | 7 + 1
			case r == ' ':
				at++
			case unicode.IsGraphic(r):
				if !o.Has("b") && at < len(cells) && cells[at] != ' ' {
					p.Unsupported("overstriking without -b")
				}
				for columns = max(columns, 1); len(cells) < at+columns; {
					cells = append(budget.Grow(p.Meter, cells, 1, 4), ' ')
				}
				clear(cells[at : at+columns])
				cells[at], at = r, at+columns
			}
		}
		printCells(p.Stdout, cells, tabs)
	}
	return in.Close()
}

func printCells(out *proc.Writer, cells []rune, tabs bool) {
	at := 0
	for i, r := range cells {
		if r == ' ' {
			continue
		}
		for run := i - at; tabs && run > 1 && at|7 < i; at = at | 7 + 1 {
			out.Byte('\t')
		}
		if out.Repeat(' ', i-at); r != 0 {
			out.Rune(r)
		}
		at = i + 1
	}
	out.Byte('\n')
}

const colrmUsage = `colrm [FIRST [LAST]]
Copy standard input without the columns from FIRST to LAST, or to the end.
`

func colrm(p *proc.Proc) error {
	var bounds [2]int
	for i, arg := range p.Options(colrmUsage).Need(0, 2) {
		var err error
		if bounds[i], err = strconv.Atoi(arg); err != nil {
			p.Fatalf("%s argument: '%s'", [...]string{"first", "second"}[i], arg)
		}
	}
	first, last, in := cmp.Or(bounds[0], math.MaxInt), cmp.Or(bounds[1], math.MaxInt), p.MustInput("-")
	for line := in.RawLine('\n'); len(line) > 0; line = in.RawLine('\n') {
		for at := 0; len(line) > 0; {
			r, size := utf8.DecodeRune(line)
			end := at + max(width.Rune(r), 0)
			if r == '\t' {
				end = at | 7 + 1
			}
			if r == '\n' || end < first || at >= last {
				p.Stdout.Put(line[:size])
			} else { // what is outside the columns of a wide character or a tab stays as spaces
				p.Stdout.Repeat(' ', max(0, first-1-at)+max(0, end-last))
			}
			at, line = end, line[size:]
		}
	}
	return in.Close()
}
