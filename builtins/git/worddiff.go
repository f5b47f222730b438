package git

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/diff"
	"github.com/vsh/vsh/internal/text/regex"
)

// A wordStyle is what goes around removed, added and common words, and what ends a line.
type wordStyle struct {
	removed, added, common [2]string
	newline                string
}

func (d *differ) compareWords(mode, pattern string) {
	style := wordStyle{removed: [2]string{"[-", "-]"}, added: [2]string{"{+", "+}"}, newline: "\n"}
	switch d.Choose("--word-diff", mode, "plain", "porcelain", "color", "none") {
	case "none":
		return
	case "porcelain":
		style = wordStyle{[2]string{"-", "\n"}, [2]string{"+", "\n"}, [2]string{" ", "\n"}, "~\n"}
	case "color":
		d.useColor(true)
		style.removed, style.added = [2]string{}, [2]string{}
	}
	if d.Color {
		style.removed, style.added = [2]string{red + style.removed[0], style.removed[1] + reset}, [2]string{green + style.added[0], style.added[1] + reset}
	}
	word := d.compile([]string{cmp.Or(pattern, "[^[:space:]]+")}, regex.Options{Syntax: regex.Extended, Lines: true})
	d.Body = func(h diff.Hunk, a, b []string, print func(...string)) {
		var removed, added strings.Builder
		flush := func() {
			d.printWords(word, style, removed.String(), added.String(), print)
			removed.Reset()
			added.Reset()
		}
		for sign, line := range h.Unified(a, b, true) {
			text := strings.TrimSuffix(line, "\n")
			if d.Meter.Reserve(2 * len(line)); sign != ' ' {
				choose(sign == '-', &removed, &added).WriteString(text + "\n")
				continue
			}
			flush()
			print(style.common[0], text, choose(d.Color && text != "", reset, ""), style.common[1], style.newline)
		}
		flush()
	}
}

func (d *differ) printWords(word *regex.Regexp, style wordStyle, before, after string, print func(...string)) {
	emit := func(around [2]string, text string) {
		for line := range strings.Lines(text) {
			words, ended := strings.CutSuffix(line, "\n")
			if words != "" {
				print(around[0], words, around[1])
			}
			print(choose(ended, style.newline, ""))
		}
	}
	if after == "" {
		emit(style.removed, before)
		return
	}
	split := func(text string) (spans []diff.Span, words []string) {
		spans = d.matches(word, text)
		for _, s := range spans {
			words = append(words, text[s.From:s.To])
		}
		return slices.Insert(spans, 0, diff.Span{}), words
	}
	bounds := func(spans []diff.Span, from, to int) (int, int) {
		if from == to {
			return spans[to].To, spans[to].To
		}
		return spans[from+1].From, spans[to].To
	}
	oldSpans, oldWords := split(before)
	newSpans, newWords := split(after)
	at := 0
	for _, e := range diff.Compare(d.Meter, oldWords, newWords, diff.Options{}) {
		oldFrom, oldTo := bounds(oldSpans, e.A, e.EndA)
		from, to := bounds(newSpans, e.B, e.EndB)
		emit(style.common, after[at:from])
		emit(style.removed, before[oldFrom:oldTo])
		emit(style.added, after[from:to])
		at = to
	}
	emit(style.common, after[at:])
}
