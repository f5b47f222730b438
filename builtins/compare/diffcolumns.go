package compare

import (
	"strings"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/text/diff"
	"github.com/vsh/vsh/internal/text/width"
)

// columns prints the side-by-side format.
type columns struct {
	*differ
	width, second int // of each column, and where the second starts
}

func (d *differ) sideBySide(a, b []string, edits []diff.Edit) {
	const gutter = 3
	total, stop := d.number("width", d.o.Value("W", "130"), 1), d.tabSize
	if d.expandTabs {
		stop = 1
	}
	c := columns{differ: d, second: (total + stop + gutter) / 2 / stop * stop}
	if c.width = max(0, min(c.second-gutter, total-c.second)); c.width == 0 {
		c.second = total
	}
	i, j := 0, 0
	for _, e := range append(edits, diff.Edit{A: len(a), EndA: len(a), B: len(b), EndB: len(b)}) {
		switch {
		case d.o.Has("suppress-common-lines"):
		case d.o.Has("left-column"):
			c.rows(a[i:e.A], nil, "  (")
		default:
			c.rows(a[i:e.A], b[j:e.B], " )(")
		}
		c.rows(a[e.A:e.EndA], b[e.B:e.EndB], "|><")
		i, j = e.EndA, e.EndB
	}
}

// rows prints lines in pairs. The signs are for a pair, a right line alone and a left line alone.
func (c columns) rows(left, right []string, signs string) {
	for i := range max(len(left), len(right)) {
		switch {
		case i >= len(left):
			c.row("", signs[1], right[i])
		case i >= len(right):
			c.row(left[i], signs[2], "")
		default:
			c.row(left[i], signs[0], right[i])
		}
	}
}

func (c columns) row(left string, sign byte, right string) {
	left, leftEnds := strings.CutSuffix(left, "\n")
	right, rightEnds := strings.CutSuffix(right, "\n")
	if c.color && sign == '<' {
		c.Stdout.Print("\x1b[" + red + "m")
		defer c.Stdout.Print("\x1b[0m")
	} else if c.color && sign == '>' {
		c.Stdout.Print("\x1b[" + green + "m")
		defer c.Stdout.Print("\x1b[0m")
	}
	at := c.half(left, 0)
	if sign != ' ' {
		if sign == '|' && leftEnds && !rightEnds {
			sign = '/'
		} else if sign == '|' && rightEnds && !leftEnds {
			sign = '\\'
		}
		at = c.advance(at, (c.width+c.second-1)/2) + 1
		c.Stdout.Byte(sign)
	}
	if right != "" {
		c.half(right, c.advance(at, c.second))
	}
	if leftEnds || rightEnds {
		c.Stdout.Byte('\n')
	}
}

func (c columns) advance(from, to int) int {
	for !c.expandTabs && from+c.tabSize-from%c.tabSize <= to {
		c.Stdout.Byte('\t')
		from += c.tabSize - from%c.tabSize
	}
	c.Stdout.Repeat(' ', to-from)
	return to
}

// half prints what fits of a line in one column, and returns its width.
func (c columns) half(line string, indent int) (printed int) {
	for at := 0; line != ""; {
		r, size := utf8.DecodeRuneInString(line)
		switch stop := at + c.tabSize - at%c.tabSize; {
		case r == '\t':
			if at == printed && c.expandTabs {
				printed = c.advance(at, min(stop, c.width))
			} else if at == printed && stop < c.width {
				printed = c.advance(at, stop)
			}
			at = stop
		case r == '\r':
			c.Stdout.Byte('\r')
			c.advance(0, indent)
			at, printed = 0, 0
		case r < ' ' || r == 0x7f || r == utf8.RuneError && size == 1:
			if at < c.width {
				c.Stdout.Print(line[:size])
			}
		default:
			if at += max(0, width.Rune(r)); at <= c.width {
				c.Stdout.Print(line[:size])
				printed = at
			}
		}
		line = line[size:]
	}
	return printed
}
