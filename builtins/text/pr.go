package text

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/datetime"
	"github.com/vsh/vsh/internal/text/printf"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/width"
	"github.com/vsh/vsh/proc"
)

const prUsage = `pr [OPTION]... [+FIRST[:LAST]] [FILE]...
Set files out in pages and columns.

      --pages=FIRST[:LAST]      print only these pages
      --columns=N               print N columns, filled downwards
  -NUM                          the same as --columns=NUM
  -a, --across                  fill them across
  -m, --merge                   print each file in a column of its own
  -d, --double-space            put an empty line after each
  -D, --date-format=FORMAT      the form of the header's date
  -e[CW], --expand-tabs[=CW]    turn tabs, or the character C, into spaces, with stops every W columns
  -F, -f, --form-feed           end pages with a form feed
  -h, --header=TEXT             put TEXT in the header, and not the file's name
  -i[CW], --output-tabs[=CW]    turn spaces into tabs, or into C
  -J, --join-lines              neither cut nor align columns
  -l, --length=LINES            the length of a page; 66 by default
  -n[CW], --number-lines[=CW]   number lines with W digits and a tab, or C
  -N, --first-line-number=N     start numbering at N
  -o, --indent=N                indent by N spaces
  -r, --no-file-warnings        say nothing of files that cannot be opened
  -s[C], --separator[=C]        put a tab, or C, between columns; without -w, do not align them
  -S[TEXT], --sep-string[=TEXT]  put TEXT between columns
  -t, --omit-header             print no headers and trailers
  -T, --omit-pagination         the same, and drop the form feeds of the input
  -w, --width=N                 the width of a page with columns; 72 by default
  -W, --page-width=N            the same, and cut even a single column to it
Unsupported: -c --show-control-chars -v --show-nonprinting
`

// A spacing is a character and a number of columns, as -e, -i and -n take.
type spacing struct {
	on    bool
	char  byte
	width int
}

func parseSpacing(p *proc.Proc, o *proc.Options, name string, width int) spacing {
	s, text := spacing{o.Has(name), '\t', width}, o.Value(name, "")
	if text != "" && text[0]-'0' > 9 {
		s.char, text = text[0], text[1:]
	}
	if n, rest, _ := cutNumber(text); text != "" {
		if s.width = n; rest != "" || n == 0 || n > math.MaxInt32 {
			p.Usagef("'-%s' extra characters or invalid number in the argument: %s", name, quote.Curly(text))
		}
	}
	return s
}

type paginator struct {
	p                                        *proc.Proc
	o                                        *proc.Options
	expand, number                           spacing
	columns, rows, width, columnWidth        int
	margin, firstPage, lastPage, lineNumber  int
	separator                                string
	headed, merged, aligned, cutting, double bool
	out                                      tabWriter
}

func pr(p *proc.Proc) error {
	o := p.Options(prUsage)
	pages, names := o.Value("pages", "1"), []string(nil)
	for _, arg := range o.Args {
		if strings.HasPrefix(arg, "+") && len(arg) > 1 {
			pages = arg[1:]
		} else {
			names = append(names, arg)
		}
	}
	if len(names) == 0 {
		names = []string{"-"}
	}
	g := newPaginator(p, o, len(names))
	first, rest, _ := cutNumber(pages)
	if g.firstPage, g.lastPage = first, math.MaxInt; strings.HasPrefix(rest, ":") {
		g.lastPage, rest, _ = cutNumber(rest[1:])
	}
	if rest != "" || g.firstPage < 1 || g.lastPage < g.firstPage {
		p.Fatalf("invalid page range %s", quote.Curly(pages))
	}
	var sources []*pageSource
	for i, name := range names {
		if in, err := p.Input(name); err == nil {
			sources = append(sources, &pageSource{in: in})
		} else if p.Status = 1; !o.Has("r") {
			p.Notef("%s: %v", quote.Name(name), err)
		}
		if len(sources) > 0 && (!g.merged || i == len(names)-1) {
			g.print(sources)
			sources = nil
		}
	}
	return nil
}

func newPaginator(p *proc.Proc, o *proc.Options, files int) *paginator {
	length := positive(p, o, "l", 66, "number of lines")
	g := &paginator{p: p, o: o, expand: parseSpacing(p, o, "e", 8), number: parseSpacing(p, o, "n", 5),
		columns: positive(p, o, cmp.Or(o.Last("NUM", "columns"), "NUM"), 1, "number of columns"),
		width:   positive(p, o, cmp.Or(o.Last("W"), "w"), 72, "number of characters"),
		margin:  o.Int("o", 0, 0, "line offset"), headed: !o.Has("t", "T") && length > 10, merged: o.Has("m"), double: o.Has("d"),
		out: tabWriter{w: p.Stdout, tabs: parseSpacing(p, o, "i", 8)}, rows: length}
	switch {
	case g.merged && o.Has("NUM", "columns"):
		p.Fatalf("cannot specify number of columns when printing in parallel")
	case g.merged && o.Has("a"):
		p.Fatalf("cannot specify both printing across and printing in parallel")
	case g.merged:
		g.columns = files
	}
	if g.headed {
		g.rows -= 10
	}
	if g.double {
		g.rows = max(g.rows/2, 1)
	}
	g.aligned = !o.Has("J") && (!o.Has("s") || o.Has("w", "W", "S"))
	g.cutting = g.aligned && (g.columns > 1 || o.Has("W"))
	if g.separator = "\t"; g.aligned {
		g.separator = " "
	}
	if o.Has("S") {
		g.separator = o.Value("S", "")
	} else if g.separator = o.Value("s", g.separator); o.Has("s") && g.aligned {
		g.separator = o.Value("s", "")
	}
	if g.columns > 1 {
		if g.aligned && g.separator == "\t" {
			g.separator = " "
		}
		g.expand.on, g.out.tabs.on = g.expand.on || g.separator != "\t", true
	}
	if g.columnWidth = g.width - budget.Times(g.columns-1, len(g.separator)); g.merged {
		g.columnWidth -= g.numberWidth()
	}
	if g.columnWidth /= g.columns; g.columnWidth < 1 {
		p.Fatalf("page width too narrow")
	}
	return g
}

func (g *paginator) numberWidth() int {
	switch {
	case !g.number.on:
		return 0
	case g.number.char == '\t':
		return g.number.width + 8 - g.number.width%8
	}
	return g.number.width + 1
}

// A pageSource reads lines, and stops at each form feed.
type pageSource struct {
	in      *proc.Input
	pending string // what follows a form feed on its line
	fed     bool
}

// page returns up to count lines, which stay charged.
func (s *pageSource) page(m *proc.Meter, count int, afterFull bool) (lines []string) {
	for s.fed = false; len(lines) < count && !s.fed && !s.atEnd(); afterFull = false {
		raw := s.pending
		if raw == "" {
			raw = string(s.in.RawLine('\n'))
		}
		var line string
		line, s.pending, s.fed = strings.Cut(strings.TrimSuffix(raw, "\n"), "\f")
		if line != "" || !s.fed {
			m.Reserve(len(line) + 48)
			lines = append(lines, line)
		} else if afterFull { // the page had ended anyway
			s.fed = false
		}
	}
	return lines
}

func (s *pageSource) atEnd() bool { return s.pending == "" && s.in.AtEnd() }

func (g *paginator) print(sources []*pageSource) {
	p, title, when := g.p, "", g.p.Now()
	if name := sources[0].in.Name; !g.merged && name != "-" {
		if info, err := p.FS.Stat(name); err == nil {
			title, when = name, info.ModTime()
		}
	}
	date := datetime.Format(p.Meter, g.o.Value("D", "%Y-%m-%d %H:%M"), when.In(datetime.Zone(p.Getenv("TZ"))))
	g.lineNumber = 1
	page := 1
	for ; page <= g.lastPage && slices.ContainsFunc(sources, func(s *pageSource) bool { return !s.atEnd() }); page++ {
		if page == g.firstPage && g.o.Has("N") {
			g.lineNumber = g.o.Int("N", 1, math.MinInt, "starting line number")
		}
		columns, size := g.readPage(sources, page > 1)
		fed := slices.ContainsFunc(sources, func(s *pageSource) bool { return s.fed })
		if page >= g.firstPage && (size > 0 || fed) {
			g.header(date, g.o.Value("h", title), page)
			g.trailer(g.body(columns), fed)
		}
		for i, column := range columns {
			if !g.merged || i == 0 {
				g.lineNumber += len(column)
			}
		}
		p.Meter.Release(size)
	}
	if page <= g.firstPage && g.firstPage > 1 {
		p.Notef("starting page number %d exceeds page count %d", g.firstPage, max(page-1, 1))
	}
	for _, s := range sources {
		finish(p, s.in)
	}
}

// readPage returns the columns of a page, and what they are charged as.
func (g *paginator) readPage(sources []*pageSource, later bool) (columns [][]string, size int) {
	for _, s := range sources {
		count := g.rows
		if !g.merged {
			count = budget.Times(g.rows, g.columns)
		}
		lines := s.page(g.p.Meter, count, later && !s.fed)
		for _, line := range lines {
			size += len(line) + 48
		}
		columns = append(columns, lines)
	}
	if g.merged {
		return columns, size
	}
	lines, across := columns[0], g.o.Has("a")
	columns = make([][]string, max(min(g.columns, len(lines)), 1))
	for i, k := 0, 0; i < len(lines); i++ {
		if across {
			k = i % g.columns
		} else if len(columns[k]) == (len(lines)+g.columns-1-k)/g.columns {
			k++
		}
		columns[k] = append(columns[k], lines[i])
	}
	return columns, size
}

func (g *paginator) header(date, title string, page int) {
	if g.headed {
		label, out := "Page "+strconv.Itoa(page), g.p.Stdout
		spare := max(g.width-width.String(date+title+label), 0)
		out.Repeat(' ', g.margin)
		out.Print("\n\n")
		out.Repeat(' ', g.margin)
		out.Print(date)
		out.Repeat(' ', max(spare/2, 1))
		out.Print(title)
		out.Repeat(' ', max(spare-spare/2, 1))
		out.Print(label, "\n\n\n")
	}
}

func (g *paginator) trailer(rows int, fed bool) {
	switch left := g.rows - rows; {
	case g.headed && !g.o.Has("F"):
		if g.double {
			left *= 2
		}
		g.p.Stdout.Repeat('\n', left+5)
	case g.headed || fed && !g.o.Has("T"):
		g.p.Stdout.Byte('\f')
	}
}

// body prints the columns, and returns how many rows they took.
func (g *paginator) body(columns [][]string) (rows int) {
	for _, column := range columns {
		rows = max(rows, len(column))
	}
	across := g.o.Has("a")
	for row := range rows {
		number := g.lineNumber + row
		if across {
			number = g.lineNumber + row*g.columns
		}
		start := g.margin
		for k, column := range columns {
			if g.p.Meter.Tick(); row >= len(column) && !g.merged {
				break
			}
			if k == 0 {
				g.out.padTo(start)
			} else {
				if start += g.columnWidth; g.aligned {
					g.out.padTo(start)
				}
				g.out.write(g.separator)
				start += len(g.separator)
			}
			g.out.flush()
			label := ""
			if g.number.on && (k == 0 || !g.merged) {
				label = g.label(number)
			}
			if g.merged && k == 0 {
				g.out.write(label)
				label, start = "", start+g.numberWidth()
			}
			g.out.write(g.fit(label, cell(column, row)))
			if number++; !across {
				number += len(column) - 1
			}
		}
		if g.out.endLine(); g.double && (g.headed && !g.o.Has("F") || row < rows-1 || rows < g.rows) {
			g.out.endLine()
		}
	}
	return rows
}

func (g *paginator) label(number int) string {
	digits := string(printf.Spec{Verb: 'd', Width: g.number.width, Precision: -1}.Int(g.p.Meter, nil, int64(number)))
	if digits = digits[len(digits)-g.number.width:]; g.columns > 1 && g.number.char == '\t' {
		return digits + strings.Repeat(" ", g.numberWidth()-g.number.width)
	}
	return digits + string([]byte{g.number.char})
}

// fit expands the tabs of a line, and cuts it to its column.
func (g *paginator) fit(label, line string) string {
	text, column := []byte(label), 0
	if g.columns > 1 {
		column = len(label)
	}
	limit := g.columnWidth
	if g.columns == 1 {
		limit -= g.numberWidth()
	}
	for _, c := range []byte(line) {
		step, tab := printedWidth(c), c == '\t' || c == g.expand.char
		if c == g.expand.char {
			step = g.expand.width - column%g.expand.width
		} else if tab {
			step = 8 - column%8
		}
		if column = max(column+step, 0); g.cutting && column > limit {
			break
		} else if tab && g.expand.on {
			g.p.Meter.Fit(len(text) + step)
			text = append(text, strings.Repeat(" ", step)...)
		} else {
			text = append(text, c)
		}
	}
	return string(text)
}

// printedWidth counts only printable ASCII, as GNU's pr does.
func printedWidth(c byte) int {
	if c == '\b' {
		return -1
	} else if c >= ' ' && c <= '~' {
		return 1
	}
	return 0
}

// A tabWriter holds back spaces, to write them as tabs where it is asked to, and to drop those that end a line.
type tabWriter struct {
	w              *proc.Writer
	tabs           spacing
	column, spaces int
}

func (t *tabWriter) padTo(column int) { t.spaces = max(column-t.column, 0) }

func (t *tabWriter) flush() {
	goal := t.column + t.spaces
	for t.tabs.on && goal-t.column > 1 && t.column+t.tabs.width-t.column%t.tabs.width <= goal {
		t.w.Byte(t.tabs.char)
		t.column += t.tabs.width - t.column%t.tabs.width
	}
	t.w.Repeat(' ', goal-t.column)
	t.column, t.spaces = goal, 0
}

func (t *tabWriter) write(text string) {
	for _, c := range []byte(text) {
		if c == ' ' && t.tabs.on {
			t.spaces++
			continue
		}
		t.flush()
		t.w.Byte(c)
		t.column += printedWidth(c)
	}
}

func (t *tabWriter) endLine() {
	t.w.Byte('\n')
	t.column, t.spaces = 0, 0
}
