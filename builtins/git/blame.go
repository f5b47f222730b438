package git

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/diff"
	"github.com/vsh/vsh/internal/text/width"
)

const blameUsage = `git blame [OPTION]... [REVISION] [--] FILE
Show the commit that last changed each line.

  -L RANGE              only these lines: N,M or N,+COUNT or /RE/,/RE/ or :FUNCTION
  -w                    ignore white space
      --first-parent    follow only first parents
      --root            do not mark the first commit
  -l                    show whole ids
      --abbrev=N        show N digits of them
  -s                    show no author and no date
  -e, --show-email      show the author's address
  -t                    show the time in seconds
      --date=FORMAT     or in this format
  -f, --show-name       show the file's name in each commit
  -n, --show-number     and the line's number
  -p, --porcelain       print a format for programs
      --line-porcelain  the same, with all details for every line
Unsupported: -M -C --reverse --ignore-rev --ignore-revs-file --contents --incremental --since -c
`

// An origin is a file in one commit, with the lines that are laid at its door.
type origin struct {
	*repo.Commit
	file     repo.Entry
	lines    []blamed
	previous *origin
	boundary bool
	isSorted bool // its lines are in their own order
}

// A blamed is a line of the final file, and its place in an origin.
type blamed struct {
	final, own int
	by         *origin
}

type blamer struct {
	*git
	format  diff.Format
	pending []*origin // the latest last
	settled []blamed
	within  map[repo.ID]bool // if there is a range
}

func (g *git) blame() {
	args := g.need(1, 2)
	name, revision := args[len(args)-1], choose(len(args) == 2, args[0], "")
	if len(args) == 2 && !g.hasDashes && !g.isRevision(revision) {
		name, revision = revision, name
	}
	b := &blamer{git: g, format: diff.Format{Options: diff.Options{Indent: true, Key: choose(g.o.Has("w"), diff.IgnoreAll, diff.KeepSpaces).Key()}}}
	tip := func(name string) repo.ID { return g.resolve(cmp.Or(name, "HEAD"), "commit", "bad revision '%s'") }
	if from, to, dots := splitRange(revision); dots > 0 {
		revision, b.within = to, map[repo.ID]bool{}
		for _, n := range g.Range(tip(from), tip(to)) {
			b.within[n.ID] = true
		}
	}
	path := g.Within(name)
	start := &origin{Commit: g.Commit(tip(revision))}
	if start.file = g.Lookup(start.Tree, path); g.Withheld(start.file) {
		g.RefuseHidden(path)
	} else if start.file.Kind() != "blob" || start.file.Mode == 0 && (revision != "" || g.Index().Files.Get(path).Mode == 0) {
		fatalf("no such path %s in %s", choose(revision == "", "'"+path+"'", path), cmp.Or(revision, "HEAD"))
	} else if revision == "" && g.Root != "" {
		nobody := repo.Signature{Name: "Not Committed Yet", Email: "not.committed.yet"}.At(g.LocalNow())
		start = &origin{Commit: &repo.Commit{Parents: []repo.ID{start.ID}, Author: nobody, Committer: nobody, Message: "Version of " + path + " from " + path}, file: g.OnDisk(repo.Entry{Path: path})}
		if start.file.Mode == 0 {
			fatalf("Cannot lstat '%s': No such file or directory", path)
		}
	}
	lines := diff.Lines(g.Meter, g.Content(start.file))
	g.Meter.Reserve(96 * len(lines))
	for i, wanted := range g.selectLines(g.o.Values("L"), path, lines) {
		if wanted {
			start.lines = append(start.lines, blamed{final: i, own: i})
		}
	}
	for b.pending = []*origin{start}; len(b.pending) > 0; {
		o := b.pending[len(b.pending)-1]
		b.pending = b.pending[:len(b.pending)-1]
		g.Scope(func() { b.passOn(o) })
	}
	slices.SortFunc(b.settled, func(x, y blamed) int { return x.final - y.final })
	choose(g.o.Has("p", "line-porcelain"), b.printDetails, b.print)(path, lines)
}

// passOn hands the lines that a commit did not change to its parents.
func (b *blamer) passOn(o *origin) {
	var parents []*origin
	o.boundary = b.within != nil && !b.within[o.ID] || o.Parents == nil && !b.o.Has("root")
	for i, id := range choose(o.boundary, nil, o.Parents) {
		parent := &origin{Commit: b.Commit(id), file: b.Lookup(b.TreeOf(id), o.file.Path)}
		if parent.file.Mode == 0 && !o.ID.IsZero() {
			change, _ := b.originOf(o.Commit, id, repo.NewChange(parent.file, o.file))
			parent.file = change.Old
		}
		if parent.file.ID == o.file.ID {
			b.give(parent, o.lines)
			return
		} else if parent.file.Mode != 0 && parent.file.Kind() == "blob" {
			parents = append(parents, parent)
		}
		if i == 0 && b.o.Has("first-parent") {
			break
		}
	}
	if !o.isSorted {
		slices.SortFunc(o.lines, func(x, y blamed) int { return x.own - y.own })
	}
	for _, parent := range parents {
		var kept []blamed
		passed := o.lines[:0] // nearly all are, so they stay where they lie
		edits := b.format.Edits(b.Meter, b.Content(parent.file), b.Content(o.file))
		shift := 0
		for _, line := range o.lines {
			for ; len(edits) > 0 && edits[0].EndB <= line.own; edits = edits[1:] {
				shift = edits[0].EndA - edits[0].EndB
			}
			if len(edits) > 0 && edits[0].B <= line.own {
				kept = append(kept, line)
			} else {
				passed = append(passed, blamed{final: line.final, own: line.own + shift})
			}
		}
		o.lines, o.previous = kept, parents[0]
		parent.isSorted = true
		b.give(parent, passed)
	}
	for _, line := range o.lines {
		b.settled = append(b.settled, blamed{line.final, line.own, o})
	}
}

func (b *blamer) give(o *origin, lines []blamed) {
	if b.Meter.Work(len(b.pending) + len(lines)/16); len(lines) == 0 {
		return
	} else if i := slices.IndexFunc(b.pending, func(other *origin) bool { return other.ID == o.ID && other.file.Path == o.file.Path }); i >= 0 {
		b.pending[i].lines = append(b.pending[i].lines, lines...)
		b.pending[i].isSorted = false
		return
	}
	at, _ := slices.BinarySearchFunc(b.pending, o, func(x, y *origin) int { return cmp.Compare(x.Committer.When, y.Committer.When) })
	o.lines, b.pending = lines, slices.Insert(b.pending, at, o)
}

func (b *blamer) print(path string, lines []string) {
	o, digits, names, paths, owns, finals, showsPaths := b.o, 0, 0, 0, 0, 0, b.o.Has("f")
	author := func(line blamed) string {
		who := b.mapped(line.by.Author)
		return choose(o.Has("e"), "<"+who.Email+">", who.Name)
	}
	seen := map[*origin]bool{}
	for _, line := range b.settled {
		if owns, finals = max(owns, digitsOf(line.own+1)), max(finals, digitsOf(line.final+1)); !seen[line.by] {
			digits, names = max(digits, len(b.Abbrev(line.by.ID, o.Int("abbrev", 0, 0, "number")))+1), max(names, width.String(author(line)))
			paths, showsPaths, seen[line.by] = max(paths, len(line.by.file.Path)), showsPaths || line.by.file.Path != path, true
		}
	}
	dates := choose(o.Has("t"), "raw", o.Value("date", "iso"))
	for _, line := range b.settled {
		if b.Stdout.Print((choose(line.by.boundary, "^", "") + line.by.ID.String())[:choose(o.Has("l"), 40, min(40, digits))]); showsPaths {
			b.Stdout.Printf(" %-*s", paths, line.by.file.Path)
		}
		if o.Has("n") {
			b.Stdout.Printf(" %*d", owns, line.own+1)
		}
		if !o.Has("s") {
			name := author(line)
			b.Stdout.Printf(" (%s%*s %-*s", name, names-width.String(name), "", map[string]int{"relative": 22, "default": 30, "rfc": 31}[dates], b.formatDate(line.by.Author, dates))
		}
		b.Stdout.Printf(" %*d) %s\n", finals, line.final+1, strings.TrimSuffix(lines[line.final], "\n"))
	}
}

func (b *blamer) printDetails(_ string, lines []string) {
	seen, left := map[repo.ID]bool{}, 0
	for i, line := range b.settled {
		o, count := line.by, ""
		if left == 0 {
			for i+left < len(b.settled) && b.settled[i+left] == (blamed{line.final + left, line.own + left, o}) {
				left++
			}
			count = fmt.Sprint(" ", left)
		}
		left--
		if b.Stdout.Printf("%s %d %d%s\n", o.ID, line.own+1, line.final+1, count); !seen[o.ID] || b.o.Has("line-porcelain") {
			for j, who := range []repo.Signature{b.mapped(o.Author), b.mapped(o.Committer)} {
				b.Stdout.Printf("%s %s\n%[1]s-mail <%[3]s>\n%[1]s-time %[4]d\n%[1]s-tz %[5]s\n", choose(j == 0, "author", "committer"), who.Name, who.Email, who.When, who.Zone)
			}
			summary, _, _ := strings.Cut(o.Message, "\n")
			if b.Stdout.Println("summary ", summary, choose(o.boundary, "\nboundary", "")); o.previous != nil {
				b.Stdout.Println("previous ", o.previous.ID.String(), " ", b.quote(o.previous.file.Path))
			}
			b.Stdout.Println("filename ", b.quote(o.file.Path))
		}
		seen[o.ID] = true
		b.Stdout.Println("\t", strings.TrimSuffix(lines[line.final], "\n"))
	}
}
