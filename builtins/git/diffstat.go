package git

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/diff"
	"github.com/vsh/vsh/internal/text/width"
)

// statLimits bound the table of --stat. Zero is no bound, except for the width.
type statLimits struct {
	width, names, bars, files int
	marks                     bool
}

// A tally is how much a file changed, in lines or, if it is binary, as two sizes.
type tally struct {
	repo.Change
	label          string
	added, removed int
	binary         bool
}

// pairName returns a changed file's name, or both names with what they share outside braces.
func (d *differ) pairName(c repo.Change) string {
	a, b := d.shown(c.Old.Path), d.shown(c.New.Path)
	if a == b {
		return d.quote(a)
	} else if d.quote(a) != a || d.quote(b) != b {
		return d.quote(a) + " => " + d.quote(b)
	}
	start, end := 0, 0
	for i := 0; i < min(len(a), len(b)) && a[i] == b[i]; i++ {
		if a[i] == '/' {
			start = i + 1
		}
	}
	for n := 1; n <= min(len(a), len(b))-max(0, start-1) && a[len(a)-n] == b[len(b)-n]; n++ {
		if a[len(a)-n] == '/' {
			end = n
		}
	}
	if start+end == 0 {
		return a + " => " + b
	}
	return a[:start] + "{" + a[start:max(start, len(a)-end)] + " => " + b[start:max(start, len(b)-end)] + "}" + a[len(a)-end:]
}

func (d *differ) count(changes []repo.Change) (tallies []tally) {
	for _, c := range changes {
		t := tally{Change: c, label: d.pairName(c)}
		if c.Status != 'U' {
			d.Scope(func() { d.countLines(&t) })
		}
		if t.Status != 'M' || t.added+t.removed > 0 || t.binary || c.Old.Mode != c.New.Mode {
			tallies = append(tallies, t)
		}
	}
	return tallies
}

func (d *differ) countLines(t *tally) {
	p := d.patch(t.Change)
	if t.binary = p.Binary || diff.IsBinary(p.Old.Text) || diff.IsBinary(p.New.Text); t.Old.ID == t.New.ID {
		return
	} else if t.binary {
		t.removed, t.added = len(p.Old.Text), len(p.New.Text)
		return
	}
	for _, e := range d.Edits(d.Meter, p.Old.Text, p.New.Text) {
		t.removed += e.EndA - e.A
		t.added += e.EndB - e.B
	}
}

func (d *differ) showCounts(tallies []tally) {
	files, added, removed := 0, 0, 0
	for _, t := range tallies {
		if files += choose(t.Status == 'U', 0, 1); !t.binary {
			added, removed = added+t.added, removed+t.removed
		}
		if d.shapes&showNumbers == 0 {
			continue
		}
		if d.out.Print(choose(t.binary, "-\t-\t", strconv.Itoa(t.added)+"\t"+strconv.Itoa(t.removed)+"\t")); !d.nul {
			d.out.Println(t.label)
		} else {
			d.out.Print(choose(t.Score > 0, "\x00"+d.name(t.Old.Path)+"\x00", ""), d.name(t.New.Path), "\x00")
		}
	}
	totals := " " + plural(files, "file") + " changed" + choose(files > 0 && (added > 0 || removed == 0), ", "+plural(added, "insertion")+"(+)", "") +
		choose(files > 0 && (removed > 0 || added == 0), ", "+plural(removed, "deletion")+"(-)", "")
	if d.shapes&showStat != 0 && len(tallies) > 0 {
		shown := choose(d.stat.files > 0, min(d.stat.files, len(tallies)), len(tallies))
		d.table(tallies[:shown])
		d.out.Println(choose(shown < len(tallies), " ...\n", ""), totals)
	}
	if d.shapes&showTotals != 0 && len(tallies) > 0 {
		d.out.Println(totals)
	}
}

func (t tally) mark() string {
	switch before, after := t.Old.Mode, t.New.Mode; {
	case t.Status == 'A':
		return " (new" + map[uint32]string{repo.Symlink: " +l", repo.Executable: " +x"}[after] + ")"
	case t.Status == 'D':
		return " (gone)"
	case before == after:
		return ""
	case before == repo.Symlink || after == repo.Symlink:
		return choose(after == repo.Symlink, " (mode +l)", " (mode -l)")
	default:
		return choose(after == repo.Executable, " (mode +x)", " (mode -x)")
	}
}

func digitsOf(n int) int { return len(strconv.Itoa(n)) }

// layout returns the widths of the table's columns, and the largest change.
func (d *differ) layout(tallies []tally) (names, numbers, bars, most int) {
	for i, t := range tallies {
		if d.stat.marks {
			tallies[i].label += t.mark()
		}
		if names = max(names, width.String(tallies[i].label)); t.binary {
			numbers, bars = 3, max(bars, 10+digitsOf(t.added)+digitsOf(t.removed))
		} else {
			most = max(most, t.added+t.removed)
		}
	}
	numbers, bars = max(numbers, digitsOf(most)), max(bars, most)
	total := max(d.stat.width, 22+numbers)
	if d.stat.names > 0 {
		names = min(names, d.stat.names)
	}
	if d.stat.bars > 0 {
		bars = min(bars, d.stat.bars)
	}
	if room := total - numbers - 6; names+bars > room {
		if share := total*3/8 - numbers - 6; bars > share {
			bars = max(6, share)
		}
		names = min(names, room-bars)
		bars = room - names
	}
	return names, numbers, bars, most
}

func (d *differ) table(tallies []tally) {
	names, numbers, bars, most := d.layout(tallies)
	scale := func(n int) int { return min(n, 1) + n*(bars-1)/most }
	for _, t := range tallies {
		name := t.label
		if excess := width.String(name) - names; excess > 0 {
			for excess += 3; excess > 0 && name != ""; {
				r, size := utf8.DecodeRuneInString(name)
				name, excess = name[size:], excess-width.Rune(r)
			}
			name = "..." + name[max(0, strings.IndexByte(name, '/')):]
		}
		d.out.Print(" ", name, strings.Repeat(" ", max(0, names-width.String(name))), " | ")
		plus, minus := t.added, t.removed
		switch {
		case t.Status == 'U':
			d.out.Println("Unmerged")
			continue
		case t.binary:
			d.out.Printf("%*s%s\n", numbers, "Bin", choose(plus+minus > 0, " "+d.paint(red, strconv.Itoa(minus))+" -> "+d.paint(green, strconv.Itoa(plus))+" bytes", ""))
			continue
		case bars <= most && most > 0:
			if total := max(scale(plus+minus), min(plus, 1)+min(minus, 1)); plus < minus {
				plus, minus = scale(plus), total-scale(plus)
			} else {
				plus, minus = total-scale(minus), scale(minus)
			}
		}
		d.out.Printf("%*d%s%s%s\n", numbers, t.added+t.removed, choose(plus+minus > 0, " ", ""), d.bar(green, "+", plus), d.bar(red, "-", minus))
	}
}

func (d *differ) bar(color, sign string, n int) string {
	return choose(n == 0, "", d.paint(color, strings.Repeat(sign, n)))
}
