package git

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/diff"
	"github.com/vsh/vsh/internal/text/regex"
)

// selectLines marks the lines that ranges such as 3,+2 or :name give. With no range that is all of them.
func (g *git) selectLines(ranges []string, path string, lines []string) []bool {
	wanted := slices.Repeat([]bool{ranges == nil}, len(lines))
	find := func(pattern string, from int, is func(string) bool) int {
		re := g.compile([]string{pattern}, regex.Options{Lines: true})
		i := slices.IndexFunc(lines[min(from, len(lines)):], func(line string) bool { return is(line) && re.MatchString(line) })
		if i < 0 {
			fatalf("-L parameter '%s' starting at line %d: No match", pattern, from+1)
		}
		return from + i + 1
	}
	place := func(text string, after, fallback int) int {
		switch n := repo.Number(text); {
		case text == "":
			return fallback
		case text[0] == '/':
			return find(strings.Trim(text, "/"), after, func(string) bool { return true })
		case text[0] == '+' || text[0] == '-':
			return after + n - cmp.Compare(n, 0)
		case n == 0:
			fatalf("-L invalid line number: %s", text)
		}
		return repo.Number(text)
	}
	for _, text := range ranges {
		var first, last int
		if name, isFunction := strings.CutPrefix(text, ":"); isFunction {
			startsFunction := g.headingsIn(path).starts
			first = find(name, 0, startsFunction)
			last = len(lines)
			if length := slices.IndexFunc(lines[first:], startsFunction); length >= 0 {
				last = first + length
			}
		} else {
			from, to, _ := strings.Cut(text, ",")
			first = place(from, 0, 1)
			last = place(to, first, len(lines))
		}
		if first > len(lines) {
			fatalf("file %s has only %s", path, plural(len(lines), "line"))
		}
		for i := max(1, min(first, last)); i <= min(max(first, last), len(lines)); i++ {
			wanted[i-1] = true
		}
	}
	return wanted
}

// A lineLog follows lines of one file back through history, for log -L.
type lineLog struct {
	*differ
	wanted  map[*repo.Node]tracedLines // for the commits that are still to come
	patches map[*repo.Node]linePatch
}

type tracedLines struct {
	path  string
	spans []diff.Span
}

type linePatch struct {
	repo.Change
	spans []diff.Span
	edits []diff.Edit // those that touch the spans
}

func (l *logger) followLines(paths []string) {
	d, path := l.d, ""
	if len(paths) > 0 || len(l.named) != 1 || l.graph != nil {
		fatalf("-L needs one commit to start from, and takes no pathspec or graph")
	}
	ranges := mapSlice(d.o.Values("L"), func(text string) string {
		colon := strings.LastIndexByte(text, ':')
		if colon < 1 {
			fatalf("-L argument not 'start,end:file' or ':funcname:file': %s", text)
		} else if path != "" && path != d.Within(text[colon+1:]) {
			d.Unsupported("-L on several files")
		}
		path = d.Within(text[colon+1:])
		return text[:colon]
	})
	file := d.ResolveEntry(l.named[0].ID.String() + ":" + path)
	if file.Mode == 0 || file.Kind() != "blob" {
		fatalf("There is no path %s in the commit", path)
	}
	var spans []diff.Span
	for i, wanted := range d.selectLines(ranges, path, diff.Lines(d.Meter, d.Content(file))) {
		if wanted {
			spans = append(spans, diff.Span{From: i, To: i + 1})
		}
	}
	l.lines = &lineLog{d, map[*repo.Node]tracedLines{l.named[0]: {path, joinSpans(spans)}}, map[*repo.Node]linePatch{}}
	l.walk.Order, l.filters = cmp.Or(l.walk.Order, "topo"), slices.Insert(l.filters, 0, l.lines.passOn)
}

func joinSpans(spans []diff.Span) (joined []diff.Span) {
	slices.SortFunc(spans, func(a, b diff.Span) int { return a.From - b.From })
	for _, s := range spans {
		if last := len(joined) - 1; last >= 0 && s.From <= joined[last].To {
			joined[last].To = max(joined[last].To, s.To)
		} else if s.From < s.To {
			joined = append(joined, s)
		}
	}
	return joined
}

// passOn hands a commit's lines to its parents, and reports whether it changed them.
func (l *lineLog) passOn(n *repo.Node) bool {
	lines := l.wanted[n]
	if delete(l.wanted, n); lines.spans == nil {
		return false
	}
	parents := choose(len(n.Links) == 0, []*repo.Node{nil}, n.Links)
	patches, earlier := make([]linePatch, len(parents)), make([][]diff.Span, len(parents))
	for i, parent := range parents {
		l.Scope(func() { patches[i], earlier[i] = l.compare(n, parent, lines) })
		if patches[i].edits == nil {
			l.give(parent, patches[i].Old.Path, earlier[i])
			return false
		}
	}
	for i, parent := range parents {
		l.give(parent, patches[i].Old.Path, earlier[i])
	}
	if len(parents) == 1 {
		l.patches[n] = patches[0]
	}
	return true
}

func (l *lineLog) give(parent *repo.Node, path string, spans []diff.Span) {
	l.wanted[parent] = tracedLines{path, joinSpans(append(l.wanted[parent].spans, spans...))}
}

// compare returns what a commit did to some lines, and where they were in a parent, which may be nil.
func (l *lineLog) compare(n, parent *repo.Node, lines tracedLines) (p linePatch, earlier []diff.Span) {
	p.Change, p.spans = repo.NewChange(repo.Entry{Path: lines.path}, l.Lookup(n.Tree, lines.path)), lines.spans
	if parent != nil {
		if p.Old = l.Lookup(parent.Tree, lines.path); p.Old.Mode == 0 {
			p.Change, _ = l.originOf(n.Commit, parent.ID, p.Change)
		}
	}
	if p.Old.ID == p.New.ID {
		return p, lines.spans
	}
	edits := diff.Compare(l.Meter, diff.Lines(l.Meter, l.Content(p.Old)), diff.Lines(l.Meter, l.Content(p.New)), diff.Options{})
	for _, s := range lines.spans {
		old := s
		for _, e := range edits {
			touches := e.B < s.To && s.From < e.EndB
			if touches && !slices.Contains(p.edits, e) {
				p.edits = append(p.edits, e)
			}
			if e.EndB <= s.From {
				old.From = s.From + e.EndA - e.EndB
			} else if touches && e.B <= s.From {
				old.From = e.A
			}
			if e.B < s.To {
				old.To = max(s.To, e.EndB) + e.EndA - e.EndB
			}
		}
		earlier = append(earlier, old)
	}
	return p, earlier
}

func (l *lineLog) show(n *repo.Node) {
	p, changed := l.patches[n]
	if l.out.Println(); !changed {
		return
	}
	l.out.Println(l.paint(bold, "diff --git a/"+p.Old.Path+" b/"+p.New.Path), "\n", l.paint(bold, "--- "+choose(p.Old.Mode == 0, "/dev/null", "a/"+p.Old.Path)), "\n", l.paint(bold, "+++ b/"+p.New.Path))
	a, b := diff.Lines(l.Meter, l.Content(p.Old)), diff.Lines(l.Meter, l.Content(p.New))
	list := func(color, sign string, lines []string) {
		for _, line := range lines {
			text, ended := strings.CutSuffix(line, "\n")
			l.out.Print(l.paint(color, sign+text), choose(ended, "\n", diff.NoNewline))
		}
	}
	for _, s := range p.spans {
		edits := slices.DeleteFunc(slices.Clone(p.edits), func(e diff.Edit) bool { return e.B >= s.To || e.EndB <= s.From })
		if len(edits) == 0 {
			continue
		}
		first, last, at := edits[0], edits[len(edits)-1], s.From
		from, to := first.A-max(0, first.B-s.From), last.EndA+max(0, s.To-last.EndB)
		l.out.Println(l.paint(cyan, fmt.Sprintf("@@ -%d,%d +%d,%d @@", choose(to == 0, 0, from+1), to-from, s.From+1, s.To-s.From)))
		for _, e := range edits {
			list("", " ", b[at:max(at, e.B)])
			list(red, "-", a[e.A:e.EndA])
			list(green, "+", b[max(at, e.B):min(s.To, e.EndB)])
			at = min(s.To, e.EndB)
		}
		list("", " ", b[at:s.To])
	}
}
