package v4a

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/textfile"
)

// An editor copies a file's lines to its output as it passes them.
type editor struct {
	meter  *budget.Meter
	file   textfile.File
	lines  []string // with their ends
	next   int      // the first that has not been passed
	offset int      // of that line in the text
	out    strings.Builder
}

// Apply returns a file's content after an update. Lines of context keep their own bytes, and new
// lines get the line ends of their neighbours.
func (c Change) Apply(meter *budget.Meter, content string) (string, error) {
	if len(c.hunks) == 0 {
		return content, nil
	}
	const copies, lineCost = 4, 16
	meter.Fit(budget.Times(len(content), copies) + budget.Times(strings.Count(content, "\n"), lineCost))
	e := editor{meter: meter, file: textfile.Decode(content)}
	if e.file.Text != "" && !strings.HasSuffix(e.file.Text, "\n") {
		e.file.Text += e.file.LineEnd(len(e.file.Text))
	}
	e.lines = slices.Collect(strings.Lines(e.file.Text))
	for _, h := range c.hunks {
		if err := e.apply(h); err != nil {
			return "", err
		}
	}
	e.copyTo(len(e.lines))
	return e.file.Encode(e.out.String()), nil
}

func (e *editor) apply(h hunk) error {
	start, err := e.locate(&h)
	if err != nil {
		return err
	}
	e.copyTo(start)
	end := e.file.LineEnd(e.offset)
	for _, line := range h.lines {
		switch line[0] {
		case ' ':
			e.copyTo(e.next + 1)
		case '-':
			e.pass()
		case '+':
			if !e.admits(line) {
				return textfile.ErrMixed
			}
			e.out.WriteString(line[1:] + end)
		}
	}
	return nil
}

func (e *editor) admits(line string) bool {
	if strings.ContainsFunc(line, func(r rune) bool { return r > unicode.MaxASCII }) {
		e.meter.Work(len(e.file.Text) / 64)
	}
	return e.file.Admits(line) == nil
}

func (e *editor) pass() {
	e.offset += len(e.lines[e.next])
	e.next++
}

func (e *editor) copyTo(line int) {
	for e.next < line {
		e.out.WriteString(e.lines[e.next])
		e.pass()
	}
}

// locate returns the line at which a hunk starts. It drops an empty last line of context that the file lacks.
func (e *editor) locate(h *hunk) (int, error) {
	from := e.next
	for _, anchor := range h.anchors {
		found := e.find([]string{anchor}, from)
		if found < 0 {
			return 0, fmt.Errorf("there is no line %q for its @@ to name", anchor)
		}
		from = found + 1
	}
	old := h.oldLines()
	switch {
	case len(old) == 0 && (len(h.anchors) == 0 || h.atEnd):
		return len(e.lines), nil
	case h.atEnd:
		from = max(from, len(e.lines)-len(old))
	}
	if found := e.find(old, from); found >= 0 {
		return found, nil
	}
	if last := len(h.lines) - 1; h.lines[last] == " " {
		h.lines = h.lines[:last]
		if len(h.lines) > 0 {
			e.meter.Call()
			defer e.meter.Return()
			return e.locate(h)
		}
	}
	return 0, fmt.Errorf("these lines were not found, in this order, from line %d on:\n%s", from+1, strings.Join(old, "\n"))
}

func (h hunk) oldLines() (old []string) {
	for _, line := range h.lines {
		if line[0] != '+' {
			old = append(old, line[1:])
		}
	}
	return old
}

// find returns where the lines first come, or -1. Each way of comparing is tried over the whole file before a looser one.
func (e *editor) find(lines []string, from int) int {
	for _, essence := range []func(string) string{withoutEnd, withoutTrailingSpace, strings.TrimSpace, inASCII} {
		same := func(a, b string) bool {
			e.meter.Work(1 + len(a)/64)
			return essence(a) == essence(b)
		}
		for at := from; at+len(lines) <= len(e.lines); at++ {
			if slices.EqualFunc(e.lines[at:at+len(lines)], lines, same) {
				return at
			}
		}
	}
	return -1
}

func withoutEnd(line string) string { return strings.TrimRight(line, "\r\n") }

func withoutTrailingSpace(line string) string { return strings.TrimRightFunc(line, unicode.IsSpace) }

// inASCII spells typographic dashes, quotes and spaces as a model is apt to type them.
func inASCII(line string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r >= '‐' && r <= '―' || r == '−':
			return '-'
		case r >= '‘' && r <= '‛':
			return '\''
		case r >= '“' && r <= '‟':
			return '"'
		case unicode.Is(unicode.Zs, r):
			return ' '
		}
		return r
	}, strings.TrimSpace(line))
}
