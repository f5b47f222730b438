package git

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/diff"
	"github.com/vsh/vsh/internal/git/repo"
	"github.com/vsh/vsh/internal/regex"
)

// show prints changes that have been refined.
func (d *differ) show(changes []repo.Change) {
	if len(changes) == 0 {
		return
	}
	for _, c := range changes {
		if d.shapes&showCheck != 0 {
			d.Scope(func() { d.check(c) })
		} else if d.shapes&(showNames|showStatus|showRaw) != 0 {
			d.listChange(c)
		}
	}
	if d.shapes&(showStat|showNumbers|showTotals) != 0 {
		d.showCounts(d.count(changes))
	}
	summarised := false
	for _, c := range changes {
		summarised = d.shapes&showSummary != 0 && d.summarise(c) || summarised
	}
	if d.shapes&showPatch == 0 {
		return
	} else if summarised || d.shapes&^(showPatch|showSummary) != 0 {
		d.out.Print(d.lineEnd())
	}
	for _, c := range changes {
		if c.Status == 'U' {
			d.out.Println("* Unmerged path ", c.New.Path)
			continue
		}
		d.Scope(func() {
			format := d.Format
			format.IsHeading = d.headingTest(c.New.Path)
			_ = format.Write(d.Meter, d.out, d.patch(c))
		})
	}
}

func (d *differ) lineEnd() string { return choose(d.nul, "\x00", "\n") }

func (d *differ) shown(path string) string {
	if d.relative == "" {
		return path
	}
	return strings.TrimPrefix(strings.TrimPrefix(path, d.relative), "/")
}

func (d *differ) name(path string) string {
	return choose(d.nul, d.shown(path), d.quote(d.shown(path)))
}

func (d *differ) patch(c repo.Change) diff.Patch {
	file := func(e repo.Entry) diff.File {
		return diff.File{Path: d.shown(e.Path), Mode: e.Mode, Text: d.Content(e), ID: e.ID.String()}
	}
	return diff.Patch{Old: file(c.Old), New: file(c.New), Similarity: c.Score, Copy: c.Status == 'C', Unrelated: c.Score == 0,
		Binary: !d.noIndex && d.Attribute(c.New.Path, "diff") == "unset"}
}

// headingTest returns what tells the first line of a function in a file.
func (d *differ) headingTest(path string) func(string) bool {
	driver := d.Attribute(path, "diff")
	pattern := cmp.Or(d.Config.Get("diff."+driver+".xfuncname"), map[string]string{
		"python":   `^[[:blank:]]*(class|(async[[:blank:]]+)?def)[[:blank:]]`,
		"golang":   `^[[:blank:]]*(func|type .*(struct|interface))`,
		"ruby":     `^[[:blank:]]*(class|module|def)[[:blank:]]`,
		"markdown": `^ {0,3}#{1,6}[[:blank:]]`,
		"rust":     `^[[:blank:]]*(pub(\([^)]+\))? +)?((async|const|unsafe|extern( +"[^"]+")?) +)?(struct|enum|union|mod|trait|fn|impl|macro_rules!)[< ][^;]*$`,
	}[driver])
	if pattern == "" {
		return diff.StartsFunction
	}
	return d.compile([]string{pattern}, regex.Options{Syntax: regex.Extended}).MatchString
}

func (d *differ) listChange(c repo.Change) {
	gap := choose(d.nul, "\x00", "\t")
	if d.shapes&showRaw != 0 {
		id := func(e repo.Entry) string {
			return d.Abbrev(choose(e.Disk && !d.Index().Files.Get(e.Path).Same(e) || c.Status == 'U', repo.ID{}, e.ID), d.digits)
		}
		d.out.Printf(":%06o %06o %s %s ", c.Old.Mode, c.New.Mode, id(c.Old), id(c.New))
	}
	if d.shapes&showNames == 0 {
		if d.out.Printf("%c", c.Status); c.Score > 0 {
			d.out.Printf("%03d%s%s", c.Score, gap, d.name(c.Old.Path))
		}
		d.out.Print(gap)
	}
	d.out.Print(d.name(c.New.Path), d.lineEnd())
}

func (d *differ) summarise(c repo.Change) bool {
	modes := fmt.Sprintf(" mode change %06o => %06o", c.Old.Mode, c.New.Mode)
	switch {
	case c.Status == 'A':
		d.out.Printf(" create mode %06o %s\n", c.New.Mode, d.quote(d.shown(c.New.Path)))
	case c.Status == 'D':
		d.out.Printf(" delete mode %06o %s\n", c.Old.Mode, d.quote(d.shown(c.Old.Path)))
	case c.Score > 0:
		if d.out.Printf(" %s %s (%d%%)\n", choose(c.Status == 'C', "copy", "rename"), d.pairName(c), c.Score); c.Old.Mode != c.New.Mode {
			d.out.Println(modes)
		}
	case c.Old.Mode != c.New.Mode && c.Status != 'U':
		d.out.Println(modes, " ", d.quote(d.shown(c.New.Path)))
	default:
		return false
	}
	return true
}

// spaceErrors says what is wrong with the white space of an added line.
func spaceErrors(line string) string {
	var faults []string
	text := strings.TrimSuffix(line, "\n")
	if strings.TrimRight(text, " \t\r") != text {
		faults = append(faults, "trailing whitespace")
	}
	if text = strings.TrimRight(text, " \t\r"); strings.Contains(text[:len(text)-len(strings.TrimLeft(text, " \t"))], " \t") {
		faults = append(faults, "space before tab in indent")
	}
	return strings.Join(faults, ", ")
}

func isConflictMarker(line string) bool {
	return len(line) > 7 && strings.Contains("<=>|", line[:1]) && line[:7] == strings.Repeat(line[:1], 7) && diff.IsBlank(line[7:8])
}

func blankTail(lines []string) (n int) {
	for n < len(lines) && diff.IsBlank(lines[len(lines)-1-n]) {
		n++
	}
	return n
}

func (d *differ) check(c repo.Change) {
	p := d.patch(c)
	if c.Status == 'U' || p.Binary || diff.IsBinary(p.New.Text) {
		return
	}
	report := func(line int, fault string) {
		d.out.Printf("%s:%d: %s\n", p.New.Path, line, fault)
		d.faulty = true
	}
	a, b := diff.Lines(d.Meter, p.Old.Text), diff.Lines(d.Meter, p.New.Text)
	for _, e := range diff.Compare(d.Meter, a, b, diff.Options{}) {
		for i := e.B; i < e.EndB; i++ {
			if isConflictMarker(b[i]) {
				report(i+1, "leftover conflict marker")
			}
			if fault := spaceErrors(b[i]); fault != "" {
				report(i+1, fault+".\n+"+strings.TrimSuffix(b[i], "\n"))
			}
		}
	}
	if blanks := blankTail(b); blanks > blankTail(a) {
		report(len(b)-blanks+1, "new blank line at EOF.")
	}
}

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
		d.Color, style.removed, style.added = true, [2]string{"\x1b[31m", "\x1b[m"}, [2]string{"\x1b[32m", "\x1b[m"}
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
			print(style.common[0], text, choose(d.Color && text != "", "\x1b[m", ""), style.common[1], style.newline)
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
