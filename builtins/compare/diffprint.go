package compare

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/datetime"
	"github.com/vsh/vsh/internal/text/diff"
)

const (
	bold  = "1"
	red   = "31"
	green = "32"
	cyan  = "36"
)

func (d *differ) paint(color string, texts ...string) {
	if !d.color || color == "" {
		d.Stdout.Print(texts...)
		return
	}
	d.Stdout.Print("\x1b[", color, "m")
	d.Stdout.Print(texts...)
	d.Stdout.Print("\x1b[0m")
}

func (d *differ) paintLine(color string, texts ...string) {
	d.paint(color, texts...)
	d.Stdout.Byte('\n')
}

func headerName(name string) string {
	if quoted := diff.Quote(name, false); quoted != name || !strings.Contains(name, " ") {
		return quoted
	}
	return `"` + name + `"`
}

func (d *differ) print(files pair, edits []diff.Edit) {
	if files[0].parent != nil {
		d.Stdout.Println("diff", d.switches(), " ", headerName(files[0].label), " ", headerName(files[1].label))
	}
	a, b := files[0].lines, files[1].lines
	if d.style == "u" || d.style == "c" {
		d.hunks(files, diff.Hunks(edits, len(a), d.context, 0))
		return
	}
	switch edits = slices.DeleteFunc(edits, func(e diff.Edit) bool { return e.Trivial }); d.style {
	case "y":
		d.sideBySide(a, b, edits)
	case "D":
		d.merged(a, b, edits)
	case "e", "f", "n":
		d.script(b, edits)
	default:
		for _, e := range edits {
			d.paintLine(cyan, span(e.A, e.EndA, ","), editLetter(e), span(e.B, e.EndB, ","))
			if d.lines(red, "<", a[e.A:e.EndA]); editLetter(e) == "c" {
				d.Stdout.Println("---")
			}
			d.lines(green, ">", b[e.B:e.EndB])
		}
	}
}

func span(from, to int, comma string) string {
	if to-from <= 1 {
		return strconv.Itoa(to)
	}
	return strconv.Itoa(from+1) + comma + strconv.Itoa(to)
}

func editLetter(e diff.Edit) string {
	if e.A == e.EndA {
		return "a"
	} else if e.B == e.EndB {
		return "d"
	}
	return "c"
}

func (d *differ) expand(line string) string {
	if !strings.Contains(line, "\t") {
		return line
	}
	d.Meter.Fit(budget.Times(strings.Count(line, "\t"), d.tabSize))
	var wide strings.Builder
	column := 0
	for _, c := range []byte(line) {
		switch {
		case c == '\t':
			wide.WriteString(strings.Repeat(" ", d.tabSize-column%d.tabSize))
			column = 0
			continue
		case c == '\r':
			column = 0
		case ' ' <= c && c < 0x7f:
			column++
		}
		wide.WriteByte(c)
	}
	return wide.String()
}

func (d *differ) line(color, sign, gap, line string) {
	if d.bare && line == "\n" {
		sign, gap = strings.TrimSpace(sign), ""
	} else if d.expandTabs {
		line = d.expand(line)
	}
	text, ended := strings.CutSuffix(line, "\n")
	if d.paint(color, sign, gap, text); ended {
		d.Stdout.Byte('\n')
	} else {
		d.Stdout.Print(diff.NoNewline)
	}
}

func (d *differ) lines(color, sign string, lines []string) {
	for _, line := range lines {
		d.line(color, sign, d.gap, line)
	}
}

func (d *differ) header(mark string, side int, f *operand) {
	if side < len(d.labels) {
		d.paintLine(bold, mark, f.label)
		return
	}
	when, layout := time.Unix(0, 0), "%Y-%m-%d %H:%M:%S.%N %z"
	if f.name == "-" {
		when = d.Now()
	} else if f.info != nil {
		when = f.info.ModTime()
	}
	if locale := cmp.Or(d.Getenv("LC_ALL"), d.Getenv("LC_TIME"), d.Getenv("LANG"), "C"); d.style == "c" && (locale == "C" || locale == "POSIX") {
		layout = "%a %b %e %T %Y"
	}
	d.paintLine(bold, mark, headerName(f.name), "\t", datetime.Format(d.Meter, layout, when.In(datetime.Zone(d.Getenv("TZ")))))
}

func (d *differ) hunks(files pair, hunks []diff.Hunk) {
	marks := []string{"*** ", "--- ", "+++ "}
	if d.style == "u" {
		marks = marks[1:]
	}
	for i, f := range files {
		d.header(marks[i], i, f)
	}
	a, b := files[0].lines, files[1].lines
	headingBefore := diff.Headings(a, d.isHeading)
	for _, h := range hunks {
		heading := ""
		if d.isHeading != nil {
			if line := strings.TrimLeft(headingBefore(h.A), " \t"); line != "" {
				heading = " " + strings.TrimRight(line[:min(40, len(line))], " \t\r\n")
			}
		}
		if d.style == "u" {
			d.paint(cyan, h.Range())
			d.Stdout.Println(heading)
			d.unified(h, a, b)
			continue
		}
		d.Stdout.Println("***************", heading)
		d.paintLine(cyan, "*** ", span(h.A, h.EndA, ","), " ****")
		d.contextHalf(red, "-", h, a, func(e diff.Edit) (int, int) { return e.A, e.EndA })
		d.paintLine(cyan, "--- ", span(h.B, h.EndB, ","), " ----")
		d.contextHalf(green, "+", h, b, func(e diff.Edit) (int, int) { return e.B, e.EndB })
	}
}

func (d *differ) unified(h diff.Hunk, a, b []string) {
	gap := strings.TrimLeft(d.gap, " ")
	for sign, line := range h.Unified(a, b, false) {
		switch sign {
		case '-':
			d.line(red, "-", gap, line)
		case '+':
			d.line(green, "+", gap, line)
		default:
			d.line("", "", d.gap, line)
		}
	}
}

func (d *differ) contextHalf(color, sign string, h diff.Hunk, lines []string, bounds func(diff.Edit) (int, int)) {
	if !slices.ContainsFunc(h.Edits, func(e diff.Edit) bool { from, to := bounds(e); return from < to }) {
		return
	}
	at, end := bounds(h.Edit)
	for _, e := range h.Edits {
		from, to := bounds(e)
		if d.lines(color, " ", lines[at:from]); editLetter(e) == "c" {
			d.lines(color, "!", lines[from:to])
		} else {
			d.lines(color, sign, lines[from:to])
		}
		at = to
	}
	d.lines(color, " ", lines[at:end])
}

// script prints the formats that hold only the new lines: ed's and RCS's.
func (d *differ) script(b []string, edits []diff.Edit) {
	if d.style == "e" {
		slices.Reverse(edits)
	}
	for _, e := range edits {
		switch d.style {
		case "e":
			d.Stdout.Println(span(e.A, e.EndA, ","), editLetter(e))
		case "f":
			d.Stdout.Println(editLetter(e), span(e.A, e.EndA, " "))
		default:
			if e.A < e.EndA {
				d.Stdout.Printf("d%d %d\n", e.A+1, e.EndA-e.A)
			}
			if e.B < e.EndB {
				d.Stdout.Printf("a%d %d\n", e.EndA, e.EndB-e.B)
			}
		}
		inserting := e.B < e.EndB
		for _, line := range b[e.B:e.EndB] {
			if !inserting {
				d.Stdout.Println("a")
			}
			if inserting = line != ".\n" || d.style != "e"; !inserting {
				line = "..\n.\ns/.//\n"
			} else if d.expandTabs {
				line = d.expand(line)
			}
			d.Stdout.Print(line)
		}
		if inserting && d.style != "n" {
			d.Stdout.Println(".")
		}
	}
}
