package text

import (
	"math"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const expandUsage = `expand [OPTION]... [FILE]...
Turn tabs into spaces.

  -i, --initial    only those at the start of a line
  -t, --tabs=LIST  tab stops are every N columns, or at these; a last /N or +N goes on every N
  -NUM             the same as -t NUM
`

const unexpandUsage = `unexpand [OPTION]... [FILE]...
Turn the blanks at the start of each line into tabs.

  -a, --all         turn all runs of blanks
      --first-only  turn only those at the start, despite -a or -t
  -t, --tabs=LIST   as -a, with tab stops every N columns, or at these; a last /N or +N goes on every N
  -NUM              set the tab stops, without -a
`

// tabStops are the listed columns, and then one at each interval from origin unless that is 0.
type tabStops struct {
	listed           []int
	origin, interval int
}

// tabOptions is Options that also takes a list such as -4,8.
func tabOptions(p *proc.Proc, usage string) *proc.Options {
	if len(p.Args) > 1 && strings.HasPrefix(p.Args[1], "-") && strings.Trim(p.Args[1], "0123456789,") == "-" {
		p.Args = slices.Concat(p.Args[:1], strings.Split(strings.ReplaceAll(p.Args[1], ",", ",-"), ","), p.Args[2:])
	}
	return p.Options(usage)
}

func parseTabStops(p *proc.Proc, o *proc.Options) (t tabStops) {
	for _, option := range o.All {
		for text := range strings.FieldsSeq(strings.ReplaceAll(option.Value, ",", " ")) {
			n, rest, _ := cutNumber(strings.TrimLeft(text, "/+"))
			last := slices.Max(append(t.listed[max(len(t.listed)-1, 0):], 0))
			switch {
			case rest != "":
				p.Fatalf("tab size contains invalid character(s): %s", quote.Curly(rest))
			case n > math.MaxInt32:
				p.Fatalf("tab stop is too large %s", quote.Curly(text))
			case t.interval != 0:
				p.Fatalf("'%c' specifier only allowed with the last value", "/+"[min(t.origin, 1)])
			case text[0] == '/':
				t.interval = n
			case text[0] == '+':
				t.origin, t.interval = last, n
			case n == 0:
				p.Fatalf("tab size cannot be 0")
			case n <= last:
				p.Fatalf("tab sizes must be ascending")
			default:
				t.listed = append(t.listed, n)
			}
		}
	}
	if t.interval == 0 && len(t.listed) <= 1 {
		return tabStops{interval: append(t.listed, 8)[0]}
	}
	return t
}

// after returns the first stop after a column, or reports that there is none.
func (t tabStops) after(column int) (int, bool) {
	if i, _ := slices.BinarySearch(t.listed, column+1); i < len(t.listed) {
		return t.listed[i], true
	} else if t.interval == 0 {
		return column + 1, false
	}
	return column + t.interval - (column-t.origin)%t.interval, true
}

// advance returns the column after a byte that is no tab.
func advance(column int, c byte) int {
	switch c {
	case '\b':
		return max(column-1, 0)
	case '\n':
		return 0
	}
	return column + 1
}

func expand(p *proc.Proc) error {
	o := tabOptions(p, expandUsage)
	stops, all := parseTabStops(p, o), !o.Has("i")
	column, converting := 0, true
	p.EachInput(o.Args, func(in *proc.Input) {
		for !in.AtEnd() {
			for _, c := range in.Chunk() {
				if c == '\t' && converting {
					stop, _ := stops.after(column)
					p.Stdout.Repeat(' ', stop-column)
					column = stop
					continue
				}
				p.Stdout.Byte(c)
				column, converting = advance(column, c), all || c == '\n' || converting && c == ' '
			}
		}
	})
	return nil
}

// An unexpander holds back spaces until it knows whether a tab can stand for them.
type unexpander struct {
	out             *proc.Writer
	stops           tabStops
	all, done       bool // done with converting this line
	column, spaces  int
	afterWord       bool
	firstEndsAtStop bool // the first of the spaces is a tab only if another blank follows
}

func unexpand(p *proc.Proc) error {
	o := tabOptions(p, unexpandUsage)
	u := unexpander{out: p.Stdout, stops: parseTabStops(p, o), all: o.Has("a", "t") && !o.Has("first-only")}
	p.EachInput(o.Args, func(in *proc.Input) {
		for !in.AtEnd() {
			for _, c := range in.Chunk() {
				u.put(c)
			}
		}
	})
	u.flush()
	return nil
}

func (u *unexpander) flush() {
	if u.firstEndsAtStop && u.spaces > 1 {
		u.out.Byte('\t')
		u.spaces--
	}
	u.out.Repeat(' ', u.spaces)
	u.spaces, u.firstEndsAtStop = 0, false
}

func (u *unexpander) put(c byte) {
	stop, more := 0, false
	if isBlank(c) && !u.done {
		stop, more = u.stops.after(u.column)
	}
	switch {
	case !more:
		u.flush()
		u.out.Byte(c)
		u.column, u.afterWord, u.done = advance(u.column, c), c != '\n', c != '\n' && (u.done || !u.all || isBlank(c))
		return
	case c == '\t' || u.column+1 == stop && !u.afterWord:
		if u.firstEndsAtStop {
			u.out.Byte('\t')
		}
		u.out.Byte('\t')
		u.column, u.spaces, u.firstEndsAtStop = stop, 0, false
	default:
		u.column, u.spaces, u.firstEndsAtStop = u.column+1, u.spaces+1, u.firstEndsAtStop || u.column+1 == stop
	}
	u.afterWord = false
}
