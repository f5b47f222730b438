package compare

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const commUsage = `comm [OPTION]... FILE1 FILE2
Print three columns: the lines that only sorted FILE1 has, those of FILE2, and those of both.

  -1                          leave out the first column
  -2                          leave out the second
  -3                          leave out the third
      --check-order           fail at the first line that is out of order
      --nocheck-order         do not check the order
      --output-delimiter=STR  put STR between the columns
      --total                 end with a count of each column
  -z, --zero-terminated       lines end in NUL
`

type sortedInput struct {
	*proc.Input
	line, previous   []byte
	more, disordered bool
}

func comm(p *proc.Proc) error {
	o := p.Options(commUsage)
	delim, check, gap := o.Delimiter("z"), o.Last("check-order", "nocheck-order"), cmp.Or(o.Value("output-delimiter", "\t"), "\x00")
	for _, other := range o.Values("output-delimiter") {
		if cmp.Or(other, "\x00") != gap {
			p.Fatalf("multiple output delimiters specified")
		}
	}
	var files [2]sortedInput
	for i, name := range o.Need(2, 2) {
		if files[i].Input = files[0].Input; name != "-" || i == 0 || o.Args[0] != "-" {
			files[i].Input = p.MustInput(name)
		}
	}
	var counts [3]int
	advance := func(i int) {
		f := &files[i]
		line, more := f.Line(delim)
		before, after := f.previous, f.line
		if f.more = more; more {
			f.previous, f.line = f.line, budget.Append(p.Meter, f.previous[:0], line)
			before, after = f.previous, f.line
		} else if f.Err != nil {
			p.Fatalf("%s: %v", quote.Name(f.Name), f.Err)
		}
		if !f.disordered && (check == "check-order" || check == "" && counts[0]+counts[1] > 0) && bytes.Compare(before, after) > 0 {
			if f.disordered = true; check != "" {
				p.Fatalf("file %d is not in sorted order", i+1)
			}
			p.Notef("file %d is not in sorted order", i+1)
		}
	}
	var shown [3]bool
	var indents [3]string
	for i, columns := 0, 0; i < 3; i++ {
		if shown[i], indents[i] = !o.Has(strconv.Itoa(i+1)), strings.Repeat(gap, columns); shown[i] {
			columns++
		}
	}
	advance(0)
	advance(1)
	for files[0].more || files[1].more {
		column := 2
		if order := bytes.Compare(files[0].line, files[1].line); !files[1].more || files[0].more && order < 0 {
			column = 0
		} else if !files[0].more || order > 0 {
			column = 1
		}
		if counts[column]++; shown[column] {
			p.Stdout.Print(indents[column])
			p.Stdout.Put(files[column%2].line)
			p.Stdout.Byte(delim)
		}
		for i := range files {
			if column == i || column == 2 {
				advance(i)
			}
		}
	}
	if o.Has("total") {
		p.Stdout.Printf("%d%s%d%s%d%stotal%c", counts[0], gap, counts[1], gap, counts[2], gap, delim)
	}
	if files[0].disordered || files[1].disordered {
		p.Warnf("input is not in sorted order")
	}
	return nil
}
