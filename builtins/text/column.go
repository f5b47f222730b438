package text

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/width"
	"github.com/vsh/vsh/proc"
)

const columnUsage = `column [OPTION]... [FILE]...
Set lines out in columns, or their fields as a table. COLUMNS are numbers or names, with commas between.

  -t, --table                    make a table
  -s, --separator=CHARS          fields end at any of CHARS, and not at white space
  -o, --output-separator=TEXT    put TEXT between the columns of a table
  -N, --table-columns=NAMES      name the columns, and print a header
  -d, --table-noheadings         print no header
  -l, --table-columns-limit=NUM  leave the rest of a line in column NUM
  -R, --table-right=COLUMNS      align these to the right
  -H, --table-hide=COLUMNS       leave these out
  -O, --table-order=COLUMNS      put these first
  -J, --json                     print the table as JSON
  -n, --table-name=NAME          its name there
  -L, --keep-empty-lines, --table-empty-lines  keep empty lines
  -c, --output-width=WIDTH       fill that many columns
  -x, --fillrows                 fill rows before columns
Unsupported: -e --table-header-repeat -E --table-noextreme -T --table-truncate -W --table-wrap -r --tree -i --tree-id -p --tree-parent
`

func column(p *proc.Proc) error {
	o := p.Options(columnUsage)
	tabular := o.Has("t", "J")
	if !tabular && o.Has("N", "R", "H", "O", "n") {
		return errors.New("option --table required for all --table-*")
	} else if tabular && o.Has("x") {
		return errors.New("mutually exclusive arguments: --table --fillrows")
	} else if o.Has("J") && !o.Has("N") {
		return errors.New("option --table-columns required for --json")
	}
	var lines []string
	eachPlainInput(p, o.Args, "%s: %v", func(in *proc.Input) {
		for line := range in.Lines('\n') {
			if line, _, _ = bytes.Cut(line, []byte{0}); len(bytes.Trim(line, " \t\r\v\f")) == 0 {
				if line = nil; !o.Has("L") {
					continue
				}
			}
			lines = append(budget.Grow(p.Meter, lines, 1, 16), escapeInvalid(p, line))
		}
	})
	switch {
	case len(lines) == 0:
	case !tabular:
		limit, err := strconv.Atoi(p.Getenv("COLUMNS"))
		if err != nil || limit <= 0 {
			limit = 80
		}
		fillColumns(p.Stdout, lines, o.Int("c", limit, 0, "columns argument"), o.Has("x"))
	case o.Has("J"):
		newTable(p, o, lines).printJSON(o.Value("n", "table"))
	default:
		newTable(p, o, lines).print(o.Value("o", "  "), o.Has("N") && !o.Has("d"))
	}
	return nil
}

// escapeInvalid returns a charged copy of a line, with \xNN for each byte that is not UTF-8.
func escapeInvalid(p *proc.Proc, line []byte) string {
	if p.Meter.Reserve(len(line)); utf8.Valid(line) {
		return string(line)
	}
	p.Meter.Reserve(budget.Times(len(line), 3))
	var text strings.Builder
	for len(line) > 0 {
		r, size := utf8.DecodeRune(line)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&text, `\x%02x`, line[0])
		} else {
			text.Write(line[:size])
		}
		line = line[size:]
	}
	return text.String()
}

func fillColumns(out *proc.Writer, entries []string, limit int, byRows bool) {
	widest := 0
	for _, entry := range entries {
		widest = max(widest, width.String(entry))
	}
	widest = (widest + 8) &^ 7
	columns := min(max(limit/widest, 1), len(entries))
	rows := (len(entries) + columns - 1) / columns
	for row := range rows {
		i, end, step := row, len(entries), rows
		if byRows {
			i, end, step = row*columns, min((row+1)*columns, end), 1
		}
		for ; i < end; i += step {
			if out.Print(entries[i]); i+step < end {
				out.Repeat('\t', (widest-width.String(entries[i])+7)/8)
			}
		}
		out.Byte('\n')
	}
}

type table struct {
	p     *proc.Proc
	names []string
	rows  [][]string
	shown []int // indexes of columns
	right []bool
}

func newTable(p *proc.Proc, o *proc.Options, lines []string) *table {
	t := &table{p: p, names: strings.FieldsFunc(o.Value("N", ""), func(r rune) bool { return r == ',' })}
	separators, greedy, limit := o.Value("s", " \t"), !o.Has("s"), o.Int("l", math.MaxInt, 1, "columns limit argument")
	count := len(t.names)
	for _, line := range lines {
		var row []string
		for more := line != ""; more; {
			if greedy {
				if line = strings.TrimLeft(line, separators); line == "" {
					break
				}
			}
			end := strings.IndexAny(line, separators)
			if more = end >= 0 && len(row)+1 < limit; !more {
				end = len(line)
			}
			_, size := utf8.DecodeRuneInString(line[end:])
			row, line = append(budget.Grow(p.Meter, row, 1, 16), line[:end]), line[end+size:]
		}
		t.rows, count = append(budget.Grow(p.Meter, t.rows, 1, 24), row), max(count, len(row))
	}
	if o.Has("J") && count > len(t.names) {
		p.Fatalf("for JSON the name of the column %d is required", len(t.names)+1)
	}
	p.Meter.Reserve(budget.Times(count, 32))
	marked := func(option string) []bool {
		marks := make([]bool, count)
		for _, i := range t.find(o.Value(option, ""), count) {
			marks[i] = true
		}
		return marks
	}
	skipped := marked("H")
	for _, i := range t.find(o.Value("O", "")+",0", count) {
		if !skipped[i] {
			t.shown, skipped[i] = append(t.shown, i), true
		}
	}
	t.right = marked("R")
	return t
}

// find returns the columns that a list names. 0 is all of them, and - those without a name.
func (t *table) find(list string, count int) (found []int) {
	for name := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		start, err := strconv.Atoi(name)
		if err != nil {
			start = slices.Index(t.names, name) + 1
		}
		end := start
		if name == "0" {
			start, end = 1, count
		} else if name == "-" {
			start, end = len(t.names)+1, count
		} else if start < 1 {
			t.p.Fatalf("undefined column name '%s'", name)
		}
		for i := start; i <= min(end, count); i++ {
			found = append(budget.Grow(t.p.Meter, found, 1, 8), i-1)
		}
	}
	return found
}

func cell(row []string, i int) string {
	if i < len(row) {
		return row[i]
	}
	return ""
}

// cellWidth does not count the escape sequences that set colours.
func cellWidth(text string) (columns int) {
	for text != "" {
		plain, rest, _ := strings.Cut(text, "\x1b[")
		columns, text = columns+width.String(plain), strings.TrimPrefix(strings.TrimLeft(rest, "0123456789;"), "m")
	}
	return columns
}

func (t *table) print(gap string, header bool) {
	if header {
		t.rows = slices.Insert(t.rows, 0, t.names)
	}
	widths, out := make([]int, len(t.shown)), t.p.Stdout
	for _, row := range t.rows {
		t.p.Meter.Work(len(t.shown))
		for k, i := range t.shown {
			widths[k] = max(widths[k], cellWidth(cell(row, i)))
		}
	}
	for _, row := range t.rows {
		t.p.Meter.Work(len(t.shown))
		for k, i := range t.shown {
			text := cell(row, i)
			spare := widths[k] - cellWidth(text)
			if t.right[i] && text != "" {
				out.Repeat(' ', spare)
				spare = 0
			}
			if out.Print(text); k+1 < len(t.shown) {
				out.Repeat(' ', spare)
				out.Print(gap)
			}
		}
		out.Byte('\n')
	}
}

func (t *table) printJSON(name string) {
	out := t.p.Stdout
	out.Print("{\n   ")
	putJSON(out, strings.ToLower(name))
	out.Print(": [\n      ")
	for r, row := range t.rows {
		if r > 0 {
			out.Byte(',')
		}
		out.Byte('{')
		for k, i := range t.shown {
			if k > 0 {
				out.Byte(',')
			}
			out.Print("\n         ")
			putJSON(out, strings.ToLower(t.names[i]))
			if out.Print(": "); cell(row, i) == "" {
				out.Print("null")
			} else {
				putJSON(out, row[i])
			}
		}
		out.Print("\n      }")
	}
	out.Print("\n   ]\n}\n")
}

func putJSON(out *proc.Writer, text string) {
	out.Byte('"')
	for _, r := range text {
		if i := strings.IndexRune("\"\\\b\t\n\f\r", r); i >= 0 {
			out.Print(`\`, `"\btnfr`[i:i+1])
		} else if r < ' ' {
			out.Printf(`\u%04x`, r)
		} else {
			out.Rune(r)
		}
	}
	out.Byte('"')
}
