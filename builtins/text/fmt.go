package text

import (
	"bytes"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const fmtUsage = `fmt [OPTION]... [FILE]...
Fill each paragraph to even lines.

  -c, --crown-margin      keep the indents of the first two lines
  -t, --tagged-paragraph  the same, if they differ
  -p, --prefix=TEXT       fill only lines that start with TEXT
  -s, --split-only        break long lines, but join none
  -u, --uniform-spacing   put one space between words, and two between sentences
  -w, --width=WIDTH       the longest line; 75 by default
  -NUM                    the same as -w NUM
  -g, --goal=WIDTH        the best line; 93% of the longest by default
`

// A fmtLine is a line of input, cut after its indent and as much of the prefix as it has.
type fmtLine struct {
	text                 []byte
	prefixIndent, indent int
	last                 bool // the input ends here, without a newline
}

type filler struct {
	p                             *proc.Proc
	crown, tagged, split, uniform bool
	prefix                        string
	prefixLead, prefixSpan        int // the spaces before the prefix as it was given, and its length with those after
	tabs                          bool
	next                          fmtLine
	column                        int
	paragraph
}

func fmtCommand(p *proc.Proc) error {
	o := p.Options(fmtUsage)
	given := o.Value("p", "")
	f := filler{p: p, crown: o.Has("c"), tagged: o.Has("t"), split: o.Has("s"), uniform: o.Has("u"),
		prefix: strings.Trim(given, " "), prefixSpan: len(strings.TrimLeft(given, " "))}
	f.prefixLead = len(given) - f.prefixSpan
	number := func(name string, fallback, most int) int {
		n := o.Int(name, fallback, 0, "width")
		if n > most {
			p.Fatalf("invalid width: %s: Numerical result out of range", quote.Curly(o.Value(name, "")))
		}
		return n
	}
	f.limit = number("w", number("NUM", 75, 2500), 2500)
	if f.goal = number("g", f.limit*187/200, f.limit); o.Has("g") && !o.Has("w", "NUM") {
		f.limit = f.goal + 10
	}
	p.EachInputAs("cannot open %s for reading", "", o.Args, func(in *proc.Input) {
		f.tabs, f.otherIndent = false, 0
		for f.read(in); ; {
			if f.fillable() {
				f.fill(in)
			} else if f.copyLine(); f.next.last {
				return
			} else {
				f.read(in)
			}
		}
	})
	return nil
}

func (f *filler) skipBlanks(text []byte, column int) ([]byte, int) {
	for ; len(text) > 0 && isBlank(text[0]); text = text[1:] {
		if column++; text[0] == '\t' {
			f.tabs, column = true, (column+7)&^7
		}
	}
	return text, column
}

func (f *filler) read(in *proc.Input) {
	text, ended := bytes.CutSuffix(in.RawLine('\n'), []byte("\n"))
	text, column := f.skipBlanks(text, 0)
	line, matched := fmtLine{prefixIndent: column, last: !ended}, 0
	for matched < min(len(text), len(f.prefix)) && text[matched] == f.prefix[matched] {
		matched++
	}
	if line.text, line.indent = text[matched:], column+matched; f.prefix == "" {
		line.prefixIndent = min(f.prefixLead, column)
	} else if matched == len(f.prefix) {
		line.text, line.indent = f.skipBlanks(line.text, line.indent)
	}
	f.next = line
}

func (f *filler) fillable() bool {
	return len(f.next.text) > 0 && f.next.prefixIndent >= f.prefixLead && f.next.indent >= f.next.prefixIndent+f.prefixSpan
}

func (f *filler) continues() bool { return f.fillable() && f.next.prefixIndent == f.prefixIndent }

func (f *filler) copyLine() {
	line := f.next
	if f.column = 0; line.indent > line.prefixIndent || len(line.text) > 0 {
		f.space(line.prefixIndent)
		f.print(f.prefix[:min(len(f.prefix), line.indent-line.prefixIndent)])
		if len(line.text) > 0 {
			f.space(line.indent - f.column)
			f.p.Stdout.Put(line.text)
		} else if line.indent >= line.prefixIndent+len(f.prefix) {
			line.last = false
		}
	}
	if !line.last {
		f.p.Stdout.Byte('\n')
	}
}

func (f *filler) fill(in *proc.Input) {
	f.prefixIndent, f.firstIndent, f.lastLength = f.next.prefixIndent, f.next.indent, 0
	f.addLine(in)
	f.setOtherIndent(f.continues(), f.next.indent)
	if !f.split && (f.crown || !f.tagged || f.next.indent != f.firstIndent) {
		for f.continues() && f.next.indent == f.otherIndent {
			f.addLine(in)
		}
	}
	last := &f.words[len(f.words)-1]
	last.period, last.final = true, true
	f.chooseBreaks(f.p.Meter)
	f.printLines(len(f.words))
}

func (f *filler) setOtherIndent(continued bool, indent int) {
	switch {
	case f.split || !f.crown && !f.tagged || f.crown && !continued:
		f.otherIndent = f.firstIndent
	case f.crown || continued && indent != f.firstIndent:
		f.otherIndent = indent
	case f.otherIndent == f.firstIndent:
		f.otherIndent = 3 * (1 - min(f.firstIndent, 1))
	}
}

// GNU settles the start of a paragraph when it holds this much, which shows in where lines break.
const fmtMostWords, fmtMostBytes = 998, 5000

func (f *filler) addLine(in *proc.Input) {
	for text, column := f.next.text, f.next.indent; len(text) > 0; {
		n := 1
		for n < len(text) && text[n] != ' ' && text[n]-'\t' > 4 {
			n++
		}
		if len(f.words) > 0 && (f.size+n > fmtMostBytes || len(f.words) == fmtMostWords) {
			f.setOtherIndent(true, column)
			f.chooseBreaks(f.p.Meter)
			f.printLines(f.cheapestBreak())
		}
		f.p.Meter.Reserve(n)
		w, end := newWord(string(text[:n])), column+n
		text, column = f.skipBlanks(text[n:], end)
		w.space, w.final = column-end, len(text) == 0 && f.next.last || w.period && (len(text) == 0 || column-end > 1)
		if len(text) == 0 || f.uniform {
			if w.space = 1; w.final {
				w.space = 2
			}
		}
		f.words, f.size = append(f.words, w), f.size+n
	}
	f.read(in)
}

// printLines prints and drops the words before end.
func (f *filler) printLines(end int) {
	for start, indent := 0, f.firstIndent; start < end; start, indent = f.words[start].next, f.otherIndent {
		f.column = 0
		f.space(f.prefixIndent)
		f.print(f.prefix)
		gap := indent - f.column
		for _, w := range f.words[start:f.words[start].next] {
			f.space(gap)
			f.print(w.text)
			f.p.Meter.Release(len(w.text))
			gap, f.size = w.space, f.size-len(w.text)
		}
		f.p.Stdout.Byte('\n')
		f.lastLength = f.column
	}
	f.words = slices.Delete(f.words, 0, end)
}

func (f *filler) print(text string) {
	f.p.Stdout.Print(text)
	f.column += len(text)
}

func (f *filler) space(n int) {
	target := f.column + max(n, 0)
	if stop := target &^ 7; f.tabs && f.column+1 < stop {
		f.p.Stdout.Repeat('\t', stop/8-f.column/8)
		f.column = stop
	}
	f.p.Stdout.Repeat(' ', target-f.column)
	f.column = target
}
