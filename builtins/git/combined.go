package git

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/diff"
)

// A combinedLine is a line that a merge lost from some parents, or one of its result that is new to some.
type combinedLine struct {
	text    string
	parents uint64
}

// A combinedRow is a line of the result with the lost lines above it. The last row has only those.
type combinedRow struct {
	combinedLine
	lost          []combinedLine
	marked, shown bool
}

func (d *differ) combine(parents []string, result string) []combinedRow {
	lines := diff.Lines(d.Meter, result)
	d.Meter.Reserve(64 * len(lines))
	rows := make([]combinedRow, len(lines)+1)
	for i, line := range lines {
		rows[i].text = line
	}
	for n, text := range parents {
		old := diff.Lines(d.Meter, text)
		for _, e := range diff.Compare(d.Meter, old, lines, d.Options) {
			rows[e.B].lost = d.joinLost(rows[e.B].lost, old[e.A:e.EndA], 1<<n)
			for i := e.B; i < e.EndB; i++ {
				rows[i].parents |= 1 << n
			}
		}
	}
	return rows
}

// joinLost adds one parent's lost lines to those of the others, sharing the lines that are the same.
func (d *differ) joinLost(lost []combinedLine, lines []string, parent uint64) (joined []combinedLine) {
	d.Meter.Reserve(48 * len(lines))
	known, at := make([]string, len(lost)), 0
	for i, l := range lost {
		known[i] = l.text
	}
	for _, e := range append(diff.Compare(d.Meter, known, lines, diff.Options{Minimal: true}), diff.Edit{A: len(lost), EndA: len(lost)}) {
		for _, l := range lost[at:e.A] {
			joined = append(joined, combinedLine{l.text, l.parents | parent})
		}
		joined, at = append(joined, lost[e.A:e.EndA]...), e.EndA
		for _, line := range lines[e.B:e.EndB] {
			joined = append(joined, combinedLine{line, parent})
		}
	}
	return joined
}

// chooseRows marks the rows to show. If dense, a change that only takes one parent's side is left out.
func chooseRows(rows []combinedRow, parents, context int, dense bool) {
	changed := func(r combinedRow) bool { return r.parents != 0 || r.lost != nil }
	after := func(i int) int { return i + choose(rows[i].parents != 0, 1, 0) } // the row that follows the change in row i
	for start := 0; start < len(rows); start++ {
		if !changed(rows[start]) {
			continue
		}
		last, kinds := start, map[uint64]bool{}
		for i := start; i < len(rows) && (i <= last+1 || i < after(last)+context); i++ {
			if changed(rows[i]) {
				last, kinds[rows[i].parents] = i, true
				for _, l := range rows[i].lost {
					kinds[l.parents] = true
				}
			}
		}
		if delete(kinds, 0); !dense || len(kinds) > 1 || kinds[1<<parents-1] {
			for i := max(0, start-context); i < min(len(rows), max(last+1, after(last)+context)); i++ {
				rows[i].shown, rows[i].marked = true, rows[i].marked || i >= start
			}
		}
		start = last
	}
}

// combined prints how a file differs from all its parents at once.
func (d *differ) combined(parents []repo.Entry, result repo.Entry, dense bool) {
	var texts, ids, modes []string
	for _, e := range parents[:min(len(parents), 63)] {
		texts, ids, modes = append(texts, d.Content(e)), append(ids, d.Abbrev(e.ID, d.digits)), append(modes, fmt.Sprintf("%06o", e.Mode))
	}
	text := d.Content(result)
	var rows []combinedRow
	binary := slices.ContainsFunc(append(texts, text), diff.IsBinary)
	if !binary {
		rows = d.combine(texts, text)
		chooseRows(rows, len(texts), d.Context, dense)
	}
	modesDiffer := slices.ContainsFunc(parents, func(e repo.Entry) bool { return e.Mode != result.Mode })
	if !binary && !modesDiffer && !result.Disk && !slices.ContainsFunc(rows, func(r combinedRow) bool { return r.shown }) {
		return
	}
	from, to := d.quote(d.OldPrefix+result.Path), d.quote(d.NewPrefix+result.Path)
	header := func(texts ...string) { d.out.Println(d.paint(bold, strings.Join(texts, ""))) }
	header("diff --", choose(dense, "cc ", "combined "), d.quote(result.Path))
	header("index ", strings.Join(ids, ","), "..", d.Abbrev(choose(result.Disk, repo.ID{}, result.ID), d.digits))
	switch {
	case !slices.ContainsFunc(parents, func(e repo.Entry) bool { return e.Mode != 0 }):
		header(fmt.Sprintf("new file mode %06o", result.Mode))
		from = "/dev/null"
	case result.Mode == 0:
		header("deleted file mode ", strings.Join(modes, ","))
		to = "/dev/null"
	case modesDiffer:
		d.out.Printf("mode %s..%06o\n", strings.Join(modes, ","), result.Mode)
	}
	if binary {
		d.out.Println("Binary files differ")
		return
	}
	header("--- ", from)
	header("+++ ", to)
	d.combinedHunks(rows, len(texts))
}

func (d *differ) combinedHunks(rows []combinedRow, parents int) {
	next, heading := slices.Repeat([]int{1}, parents+1), "" // the line number in each parent, and in the result
	for i := 0; i < len(rows); {
		start, shown, body := slices.Clone(next), rows[i].shown, []string{}
		add := func(l combinedLine, sign byte) {
			signs := []byte(strings.Repeat(" ", parents))
			for n := range parents {
				if l.parents>>n&1 != 0 {
					signs[n] = sign
				}
				next[n] += choose(signs[n] == '-' || sign == '+' && signs[n] == ' ', 1, 0)
			}
			body = append(body, d.paint(choose(sign == '-', red, choose(l.parents != 0, green, "")), string(signs)+strings.TrimSuffix(l.text, "\n"))+"\n")
		}
		for ; i < len(rows) && rows[i].shown == shown; i++ {
			for _, l := range rows[i].lost {
				if add(l, '-'); !rows[i].marked {
					body = body[:len(body)-1]
				}
			}
			if text := rows[i].text; text != "" {
				add(rows[i].combinedLine, '+')
				if next[parents]++; !shown && diff.StartsFunction(text) {
					heading = strings.TrimRight(text[:min(40, len(text))], " \t\r\n")
					heading = heading[:len(heading)-1] // git drops the last character here
				}
			}
		}
		if marks := strings.Repeat("@", parents+1); shown {
			ranges := ""
			for n := range next {
				ranges += fmt.Sprintf(" %s%d,%d", choose(n < parents, "-", "+"), start[n], next[n]-start[n])
			}
			if ranges = marks + ranges + " " + marks; heading == "" {
				d.out.Println(d.paint(cyan, ranges))
			} else {
				d.out.Println(d.paint(cyan, ranges), d.paint("", " "), d.paint("", heading))
			}
			d.out.Print(body...)
			heading = ""
		}
	}
}

// showMerge prints the files in which a merge differs from every parent.
func (d *differ) showMerge(c *repo.Commit, spec repo.Pathspec, dense bool) {
	sides, first := map[string][]repo.Change{}, []repo.Change(nil)
	for i, parent := range c.Parents {
		changes := d.refine(d.CompareTrees(d.TreeOf(parent), c.Tree, spec))
		for _, change := range changes {
			sides[change.New.Path] = append(sides[change.New.Path], change)
		}
		if i == 0 {
			first = changes
		}
	}
	counts := *d
	counts.shapes &= showStat | showNumbers | showTotals | showSummary
	counts.show(first)
	gap := counts.shapes != 0
	for _, change := range first {
		var parents []repo.Entry
		letters := ""
		for _, side := range sides[change.New.Path] {
			parents, letters = append(parents, side.Old), letters+string(rune(side.Status))
		}
		switch {
		case len(parents) < len(c.Parents):
		case d.shapes&(showNames|showStatus|showRaw) != 0:
			d.out.Print(choose(d.shapes&showNames != 0, "", letters+"\t"), d.name(change.New.Path), d.lineEnd())
		case d.shapes&showPatch != 0:
			d.out.Print(choose(gap, "\n", ""))
			d.Scope(func() { d.combined(parents, change.New, dense) })
			gap = false
		}
	}
}
