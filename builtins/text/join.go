package text

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/regex"
	"github.com/vsh/vsh/proc"
)

const joinUsage = `join [OPTION]... FILE1 FILE2
Print a line for each pair of lines with the same join field. Both files must be sorted by it.

  -1 FIELD               join on this field of FILE1
  -2 FIELD               join on this field of FILE2
  -j FIELD               the same for both
  -a FILENUM             also print the lines of file 1 or 2 that have no pair
  -v FILENUM             print only those
  -o FORMAT              print these fields: 0 or FILENUM.FIELD, with commas between; or auto
  -e TEXT                print TEXT for a missing field
  -t CHAR                fields end at CHAR, and not at blanks
  -i, --ignore-case      compare lower case as upper
      --header           pair the first lines, whatever they hold
      --check-order      fail at the first line that is out of order
      --nocheck-order    do not check the order
  -z, --zero-terminated  lines end in NUL
`

// A joinSide is one of the two files.
type joinSide struct {
	in                   *proc.Input
	field, number, count int // count is of the fields to print with -o auto
	unpaired, disordered bool
	row                  []string // nil at the end
	size                 int      // what row is charged as
}

type joiner struct {
	p                  *proc.Proc
	sides              [2]joinSide
	format             [][2]int // a side, or -1 for the join field, and a field
	tab, filler, check string
	delim              byte
	fold, auto         bool
	sawUnpaired        bool
}

func (j *joiner) configure(o *proc.Options) {
	field := func(text string) int {
		n, err := strconv.Atoi(text)
		if err != nil && n != math.MaxInt || n < 1 {
			j.p.Fatalf("invalid field number: %s", quote.Curly(text))
		}
		return n - 1
	}
	for _, option := range o.All {
		switch value := option.Value; option.Name {
		case "1", "2":
			j.sides[option.Name[0]-'1'].field = field(value)
		case "j":
			j.sides[0].field, j.sides[1].field = field(value), field(value)
		case "a", "v":
			if value != "1" && value != "2" {
				j.p.Fatalf("invalid field number: %s", quote.Curly(value))
			}
			j.sides[value[0]-'1'].unpaired = true
		case "t":
			j.tab = string([]byte{byte(parseTab(j.p, cmp.Or(value, "\n")))})
		case "o":
			for spec := range strings.FieldsSeq(strings.ReplaceAll(value, ",", " ")) {
				switch {
				case value == "auto":
					j.auto = true
				case spec == "0":
					j.format = append(j.format, [2]int{-1, 0})
				case spec[0]-'0' > 2:
					j.p.Fatalf("invalid file number in field spec: %s", quote.Curly(spec))
				case spec[0] == '0' || !strings.HasPrefix(spec[1:], "."):
					j.p.Fatalf("invalid field specifier: %s", quote.Curly(spec))
				default:
					j.format = append(j.format, [2]int{int(spec[0] - '1'), field(spec[2:])})
				}
			}
		}
	}
}

func join(p *proc.Proc) error {
	o := p.Options(joinUsage)
	j := joiner{p: p, filler: o.Value("e", ""), check: o.Last("check-order", "nocheck-order"), delim: o.Delimiter("z"), fold: o.Has("i")}
	j.configure(o)
	if len(o.Args) > 2 {
		p.Usagef("extra operand %s", quote.Always(o.Args[2]))
	} else if names := o.Need(2, 2); names[0] == "-" && names[1] == "-" {
		p.Fatalf("both files cannot be standard input")
	}
	left, right := &j.sides[0], &j.sides[1]
	left.in, right.in = p.MustInput(o.Args[0]), p.MustInput(o.Args[1])
	j.advance(left)
	j.advance(right)
	left.count, right.count = len(left.row), len(right.row)
	if o.Has("header") && (left.row != nil || right.row != nil) {
		j.print(left.row, right.row)
		left.row, right.row = nil, nil
		j.advance(left)
		j.advance(right)
	}
	for paired := !o.Has("v"); left.row != nil && right.row != nil; {
		if order := j.compare(cell(left.row, left.field), cell(right.row, right.field)); order != 0 {
			j.passOver(min(max(order, 0), 1))
			j.sawUnpaired = true
			continue
		}
		lefts, leftSize := j.group(left)
		rights, rightSize := j.group(right)
		for i := 0; paired && i < len(lefts)*len(rights); i++ {
			j.print(lefts[i/len(rights)], rights[i%len(rights)])
		}
		p.Meter.Release(leftSize + rightSize)
	}
	for i := range j.sides {
		for j.sides[i].row != nil {
			j.passOver(i)
		}
	}
	if left.disordered || right.disordered {
		return errors.New("input is not in sorted order")
	}
	return nil
}

func (j *joiner) compare(a, b string) int {
	if j.fold {
		return compareFolded(regex.Bytes(a), regex.Bytes(b))
	}
	return strings.Compare(a, b)
}

func (j *joiner) split(line string) []string {
	if j.tab != "" && line != "" {
		return strings.Split(line, j.tab)
	}
	blank := func(r rune) bool { return r == ' ' || r == '\t' || r == '\n' }
	fields := strings.FieldsFunc(line, blank)
	if len(fields) > 0 && blank(rune(line[len(line)-1])) {
		return append(fields, "")
	}
	return fields
}

func (j *joiner) advance(s *joinSide) {
	previous := s.row
	j.p.Meter.Release(s.size)
	line, ok := s.in.Line(j.delim)
	if s.row, s.size = nil, 0; !ok {
		if s.in.Err != nil {
			j.p.Fatalf("read error: %v", s.in.Err)
		}
		return
	}
	s.size = 64 + len(line) + 16*(bytes.Count(line, []byte(cmp.Or(j.tab, " ")))+bytes.Count(line, []byte("\t"))+bytes.Count(line, []byte("\n")))
	j.p.Meter.Reserve(s.size)
	s.row, s.number = j.split(string(line)), s.number+1
	checking := j.check == "check-order" || j.check == "" && j.sawUnpaired
	if checking && previous != nil && !s.disordered && j.compare(cell(previous, s.field), cell(s.row, s.field)) > 0 {
		if j.p.Warnf("%s:%d: is not sorted: %s", s.in.Name, s.number, line); j.check != "" {
			panic(proc.Exit(1))
		}
		s.disordered = true
	}
}

// group takes the rows that have the current one's key, and returns what they are still charged as.
func (j *joiner) group(s *joinSide) (rows [][]string, size int) {
	for key := cell(s.row, s.field); s.row != nil && j.compare(key, cell(s.row, s.field)) == 0; j.advance(s) {
		rows, size, s.size = append(rows, s.row), size+s.size, 0
	}
	return rows, size
}

func (j *joiner) passOver(side int) {
	s, pair := &j.sides[side], [2][]string{}
	if pair[side] = s.row; s.unpaired {
		j.print(pair[0], pair[1])
	}
	j.advance(s)
}

func (j *joiner) print(rows ...[]string) {
	out, gap := j.p.Stdout, ""
	put := func(text string) {
		out.Print(gap, cmp.Or(text, j.filler))
		gap = cmp.Or(j.tab, " ")
	}
	key := cell(rows[0], j.sides[0].field)
	if j.p.Meter.Tick(); rows[0] == nil {
		key = cell(rows[1], j.sides[1].field)
	}
	for _, spec := range j.format {
		if spec[0] < 0 {
			put(key)
		} else {
			put(cell(rows[spec[0]], spec[1]))
		}
	}
	if j.format == nil {
		put(key)
		for side, row := range rows {
			count := len(row)
			if j.auto {
				count = j.sides[side].count
			}
			for i := range count {
				if i != j.sides[side].field {
					put(cell(row, i))
				}
			}
		}
	}
	out.Byte(j.delim)
}
