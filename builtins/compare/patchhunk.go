package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/diff"
)

type hunkLine struct {
	sign byte
	text string
}

type hunk struct {
	starts  [2]int // the first old and new line, from 1
	lines   []hunkLine
	heading string
}

// side returns the old or the new lines.
func (h *hunk) side(i int) (lines []string) {
	for _, l := range h.lines {
		if l.sign != "+-"[i] {
			lines = append(lines, l.text)
		}
	}
	return lines
}

func (h *hunk) reverse() {
	h.starts[0], h.starts[1] = h.starts[1], h.starts[0]
	for i, l := range h.lines {
		if l.sign != ' ' {
			h.lines[i].sign ^= '+' ^ '-'
		}
	}
}

// context returns how many unchanged lines the hunk starts and ends with.
func (h *hunk) context() (before, after int) {
	for before < len(h.lines) && h.lines[before].sign == ' ' {
		before++
	}
	for before+after < len(h.lines) && h.lines[len(h.lines)-1-after].sign == ' ' {
		after++
	}
	return before, after
}

// reject writes the hunk as a reject file holds it, moved by shift lines.
func (h *hunk) reject(w *strings.Builder, format byte, shift int) {
	a, b := h.starts[0]+shift-1, h.starts[1]+shift-1
	bounds := diff.Edit{A: a, EndA: a + len(h.side(0)), B: b, EndB: b + len(h.side(1))}
	var runs [][]hunkLine // of changed lines, or of one unchanged line
	for i, l := range h.lines {
		if l.sign == ' ' || i == 0 || h.lines[i-1].sign == ' ' {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], l)
	}
	for _, run := range runs {
		slices.SortStableFunc(run, func(x, y hunkLine) int { return cmp.Compare(y.sign, x.sign) })
	}
	if format == 'u' {
		w.WriteString(diff.Hunk{Edit: bounds}.Range() + h.heading + "\n")
		for _, l := range slices.Concat(runs...) {
			fmt.Fprintf(w, "%c%s", l.sign, l.text)
		}
		return
	}
	w.WriteString("***************" + h.heading + "\n")
	headers := []string{"*** %s ****\n", "--- %s ----\n"}
	if format == 'n' {
		headers = []string{"*** %s\n", "--- %s -----\n"}
	}
	for i, s := range []diff.Span{{From: a, To: bounds.EndA}, {From: b, To: bounds.EndB}} {
		if s.From == s.To {
			s = diff.Span{}
		}
		fmt.Fprintf(w, headers[i], span(s.From, s.To, ","))
		for _, run := range runs {
			for _, l := range run {
				if l.sign != "+-"[i] && run[0].sign != run[len(run)-1].sign && format == 'c' {
					w.WriteString("! " + l.text)
				} else if l.sign != "+-"[i] {
					fmt.Fprintf(w, "%c %s", l.sign, l.text)
				}
			}
		}
	}
}
