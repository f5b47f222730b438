package git

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/graph"
	"github.com/vsh/vsh/builtins/git/internal/repo"
)

const formatOptions = `
      --oneline                show each commit on a line
      --pretty[=FORMAT]        oneline, short, medium, full, fuller, raw, reference or format:TEMPLATE
      --format=FORMAT          the same
      --abbrev-commit          shorten ids
      --no-abbrev-commit, --no-abbrev  do not
      --date=FORMAT            default, iso, iso-strict, rfc, short, raw, unix, relative, human or format:LAYOUT
      --relative-date          the same as --date=relative
      --parents                show each commit's parents
  -n N                         show at most N commits`

const logOptions = formatOptions + `
      --decorate[=HOW]         show references: short, full or no
      --no-decorate            do not
      --decorate-refs=GLOB     only those that match
      --decorate-refs-exclude=GLOB  not those
      --source                 show what each commit was reached from
      --graph                  draw the history
      --follow                 follow a file through renames
      --full-diff              show all that a commit changed, whatever the paths
  -g, --walk-reflogs           list a reference's log
  -m                           compare a merge with each parent
  -c                           with all at once
      --cc                     the same, without the changes that took one side
      --diff-merges=HOW        off, first-parent, separate, combined or dense-combined
  -L RANGE:FILE                follow some lines, given as for blame
  -q, --quiet                  show no changes
      --notes                  show notes, whatever the format
      --no-notes               do not
      --no-show-signature, --root, -r, --use-mailmap  ignored
Unsupported: --show-signature --remerge-diff --children --encoding` + walkOptions + diffOptions

const logUsage = `git log [OPTION]... [REVISION]... [--] [PATH]...
List commits.
` + logOptions

const showUsage = `git show [OPTION]... [OBJECT]... [--] [PATH]...
Show commits with their changes, and other objects.
` + logOptions

// A logger prints commits.
type logger struct {
	pretty
	*history
	d                    *differ
	graph                *graph.Graph[*repo.Node]
	spec                 repo.Pathspec // of the changes that are shown
	followed             map[*repo.Node][]repo.Change
	merges               string // m, c, cc or first
	abbreviate, decorate bool
	started, unended     bool
	lines                *lineLog // nil without -L
}

func (g *git) newPretty(format string) (p pretty, abbreviate bool) {
	o := g.o
	p = pretty{git: g, painter: g.painter("diff"), dates: o.Value("date", choose(o.Has("relative-date"), "relative", g.Config.Get("log.date"))), digits: o.Int("abbrev", choose(o.Has("no-abbrev-commit"), 40, 0), 0, "number")}
	if option, given := o.Get("oneline", "pretty", "format"); given {
		format = choose(option.HasValue, option.Value, choose(option.Name == "oneline", "oneline", "medium"))
	}
	p.setFormat(format)
	return p, o.Has("oneline", "abbrev-commit")
}

func (g *git) newLogger(revisions, paths []string, format string, usual shape) *logger {
	o := g.o
	l := &logger{history: g.newHistory(revisions, paths), d: g.differFromOptions(choose(o.Has("c", "cc", "L"), showPatch, usual)), merges: o.Last("m", "c", "cc")}
	l.pretty, l.abbreviate = g.newPretty(cmp.Or(format, g.Config.Get("format.pretty"), "medium"))
	how := choose(o.Last("decorate", "no-decorate") == "decorate", o.Value("decorate", "short"), choose(o.Has("no-decorate"), "no", cmp.Or(g.Config.Get("log.decorate"), "auto")))
	l.decorate, l.fullRefs = how == "short" || how == "full" || how == "true" || how == "auto" && g.Descriptor(1).Terminal() != nil, how == "full"
	if l.spec = l.walk.Paths; o.Has("full-diff") {
		l.spec = nil
	}
	if o.Has("first-parent") && l.merges != "c" && l.merges != "cc" {
		l.merges = "first"
	}
	if o.Has("diff-merges") {
		l.merges = strings.TrimPrefix(o.Choice("diff-merges", "--diff-merges", "", "off none", "first 1 first-parent", "m separate on", "c combined", "cc dense-combined"), "off")
	}
	if o.Has("line-prefix") {
		g.Unsupported("--line-prefix")
	}
	if l.walk.Rewrite = l.walk.Rewrite || o.Has("graph", "parents"); o.Has("graph") {
		if o.Has("reverse") {
			fatalf("options '--reverse' and '--graph' cannot be used together")
		}
		l.graph = &graph.Graph[*repo.Node]{Palette: choose(bool(l.pretty.painter), []string{red, green, yellow, blue, magenta, cyan, boldRed, boldGreen, boldYellow, boldBlue, boldMagenta, boldCyan}, nil)}
		l.d.out, l.walk.Order = &margin{out: g.Stdout, prefix: l.graph.Gap}, cmp.Or(l.walk.Order, "topo")
	}
	if g.quiet {
		l.d.shapes = 0
	}
	if o.Has("L") {
		l.followLines(paths)
	} else if o.Has("follow") {
		l.follow(paths)
	}
	if l.d.picks != nil || l.d.filter != "" {
		l.keep(func(n *repo.Node) (found bool) {
			g.Scope(func() { found = (len(n.Parents) < 2 || l.merges != "") && len(l.changes(n, n.Parent())) > 0 })
			return found
		})
	}
	return l
}

func (l *logger) changes(n *repo.Node, parent repo.ID) []repo.Change {
	if changes, followed := l.followed[n]; followed {
		return changes
	}
	return l.d.refine(l.d.CompareTrees(l.d.TreeOf(parent), n.Tree, l.spec))
}

// follow selects the commits that change one file, under whichever name it had then.
func (l *logger) follow(paths []string) {
	if len(paths) != 1 {
		fatalf("--follow requires exactly one pathspec")
	}
	r, spec := l.d.Repo, l.walk.Paths
	l.walk.Paths, l.followed = nil, map[*repo.Node][]repo.Change{}
	l.filters = slices.Insert(l.filters, 0, func(n *repo.Node) bool {
		if len(n.Parents) > 1 {
			return false
		}
		changes := r.CompareTrees(r.TreeOf(n.Parent()), n.Tree, spec)
		if len(changes) == 1 && changes[0].Status == 'A' {
			if origin, found := l.d.originOf(n.Commit, n.Parent(), changes[0]); found {
				changes, spec = []repo.Change{origin}, repo.Only(origin.Old.Path)
			}
		}
		l.followed[n] = changes
		return len(changes) > 0
	})
}

// originOf looks for the file that an added one was renamed from.
func (g *git) originOf(c *repo.Commit, parent repo.ID, added repo.Change) (repo.Change, bool) {
	candidates := slices.DeleteFunc(g.CompareTrees(g.TreeOf(parent), c.Tree, nil), func(c repo.Change) bool { return c.Status != 'D' })
	for _, change := range g.FindRenames(append(candidates, added), repo.Renames{}) {
		if change.Status == 'R' {
			return change, true
		}
	}
	return added, false
}

func (g *git) log() {
	revisions, paths := g.splitRevisions()
	if l := g.newLogger(revisions, paths, "", 0); g.o.Has("g") {
		l.listMoves(revisions)
	} else {
		l.list(true)
	}
}

func (l *logger) list(walks bool) {
	for n := range l.commits(walks) {
		l.d.Scope(func() { l.show(entry{Node: n}) })
	}
}

func (l *logger) listMoves(revisions []string) {
	r, entries := l.d.Repo, []entry{}
	if l.d.o.Has("all") {
		revisions = append(mapSlice(r.Refs("refs/"), func(ref repo.Ref) string { return ref.Name }), "HEAD")
	}
	for _, name := range choose(len(revisions) == 0, []string{"HEAD"}, revisions) {
		name, start, _ := strings.Cut(name, "@{")
		full := r.RefOf(cmp.Or(name, r.Branch()))
		for i, move := range r.Reflog(cmp.Or(full, "NONE")) {
			if i >= repo.Number(strings.TrimSuffix(start, "}")) && r.Kind(move.New) == "commit" {
				entries = append(entries, entry{l.walk.Node(move.New), choose(full == "refs/stash", full, name), i, move})
			}
		}
	}
	if len(revisions) > 1 {
		slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(b.move.Who.When, a.move.Who.When) })
	}
	for e := range limited(l.history, slices.Values(entries), func(e entry) bool { return l.passes(e.Node) }) {
		r.Scope(func() { l.show(e) })
	}
}

func (g *git) show() {
	revisions, paths := g.splitRevisions()
	l := g.newLogger(revisions, paths, "", showPatch)
	if l.merges = cmp.Or(l.merges, "cc"); l.ranged || len(revisions) == 0 || l.limit() >= 0 && len(l.named) > 0 {
		l.list(false)
		return
	}
	seen := map[repo.ID]bool{}
	for _, name := range revisions {
		id, _ := g.Resolve(name)
		for ; g.Kind(id) == "tag"; id, _ = repo.ParseID(repo.Header(g.Object(id, "tag"), "object")) {
			l.showTag(g.Object(id, "tag"))
		}
		switch g.Kind(id) {
		case "commit":
			if n := l.walk.Node(id); !seen[id] && l.passes(n) && (l.walk.Paths == nil || !g.SameTrees(g.TreeOf(n.Parent()), n.Tree, l.walk.Paths)) {
				seen[id] = true
				l.show(entry{Node: n})
			}
		case "tree":
			g.Stdout.Println(choose(l.started, "\n", ""), l.paint(yellow, "tree "+name), "\n")
			for e := range g.ShownEntries(name, id) {
				g.Stdout.Println(e.Path, choose(e.Mode == repo.Folder, "/", ""))
			}
			l.started = true
		default:
			g.Scope(func() { g.Stdout.Print(g.Object(id, "blob")) })
		}
	}
}

func (l *logger) showTag(tag string) {
	out, tagger := l.d.Stdout, repo.ParseSignature(repo.Header(tag, "tagger"))
	if out.Println(choose(l.started, "\n", ""), l.paint(yellow, "tag "+repo.Header(tag, "tag"))); l.style != "oneline" {
		out.Println("Tagger: ", tagger.Who())
	}
	if l.style == "medium" {
		out.Println("Date:   ", l.d.formatDate(tagger, l.dates))
	}
	_, message, _ := strings.Cut(tag, "\n\n")
	out.Print("\n", message)
	l.started = true
}

func (l *logger) show(e entry) {
	d, spaced := l.d, l.style != "" || l.template != ""
	if l.graph != nil {
		l.graph.Add(e.Node, slices.DeleteFunc(slices.Clone(e.Links), func(n *repo.Node) bool {
			return !l.d.o.Has("boundary") && (!l.walk.Shows(n) || !l.passes(n)) || e.Mark == "-"
		}))
	}
	parents := []repo.ID{e.Parent()}
	switch isMerge := len(e.Parents) > 1; {
	case l.lines != nil:
		if l.header(e, ""); d.shapes != 0 {
			l.lines.show(e.Node)
		}
		return
	case d.shapes == 0 || isMerge && l.merges == "":
		l.header(e, "")
		return
	case isMerge && l.merges == "m":
		parents = e.Parents
	case isMerge && l.merges != "first":
		l.header(e, "")
		d.out.Print(choose(spaced, "\n", ""))
		d.showMerge(e.Commit, l.spec, l.merges == "cc")
		return
	}
	for _, parent := range parents {
		changes := l.changes(e.Node, parent)
		if len(changes) == 0 && len(parents) > 1 {
			continue
		}
		if l.header(e, choose(len(parents) > 1, " (from "+l.id(parent)+")", "")); len(changes) > 0 && spaced && l.style != "oneline" {
			d.out.Println(choose(d.shapes&(showPatch|showStat) == showPatch|showStat, "---", ""))
		}
		if full := d.stat.width; l.graph != nil {
			d.stat.width -= l.graph.Width()
			defer func() { d.stat.width = full }()
		}
		d.show(changes)
	}
}

func (l *logger) id(id repo.ID) string { return l.d.Abbrev(id, choose(l.abbreviate, l.digits, 40)) }

// firstLine returns the line that starts a commit in one of the named styles.
func (l *logger) firstLine(e entry, from string) string {
	o := l.d.o
	line := choose(l.style == "oneline", "", "commit ") + choose(l.mark(e.Node) != "" && l.graph == nil, l.mark(e.Node)+" ", "") + l.id(e.ID)
	if o.Has("parents") {
		for _, parent := range e.Parents {
			line += " " + l.id(parent)
		}
	}
	if line = l.paint(yellow, line+from); o.Has("source") {
		line += "\t" + e.Source
	}
	if l.decorate {
		line += l.decoration(e.Commit, l.pretty.painter, " (", ")")
	}
	return line
}

func (l *logger) header(e entry, from string) {
	out, text := l.d.Stdout, ""
	switch {
	case l.style == "":
		text = l.expand(l.template, e)
	case l.style == "oneline" && e.ref != "":
		text = l.firstLine(e, from) + " " + l.selector(e, e.ref) + ": " + e.move.Why
	case l.style == "oneline":
		text = l.firstLine(e, from) + " " + e.Subject()
	case e.ref != "":
		text = fmt.Sprintf("%s\nReflog: %s (%s)\nReflog message: %s\n%s", l.firstLine(e, from), l.selector(e, e.ref), e.move.Who.Who(), e.move.Why, l.body(e.Commit))
	default:
		text = l.firstLine(e, from) + "\n" + l.body(e.Commit)
	}
	if o := l.d.o; l.style != "" && (o.Has("notes") || !o.Has("oneline", "pretty", "format")) && l.note(e.ID) != "" {
		text += "\nNotes:\n    " + strings.ReplaceAll(strings.TrimSuffix(l.note(e.ID), "\n"), "\n", "\n    ") + "\n"
	}
	if l.started && !l.terminated {
		l.endLine()
	}
	if l.started, l.unended = true, !strings.HasSuffix(text, "\n"); l.graph == nil {
		out.Print(text)
	} else {
		l.draw(text, choose(e.Mark == "-", "o", choose(l.mark(e.Node) == "+", "*", cmp.Or(l.mark(e.Node), "*"))))
	}
	if l.terminated && (l.style != "" || l.template != "") {
		l.endLine()
	}
}

func (l *logger) endLine() {
	if l.graph != nil && !l.unended {
		l.d.Stdout.Print(l.graph.Gap())
	}
	l.d.Stdout.Print(l.d.lineEnd())
}

// draw prints text beside all the rows of the graph that belong to a commit.
func (l *logger) draw(text, mark string) {
	out := l.d.Stdout
	row, own := l.graph.Next()
	for ; !own && !l.graph.Done(); row, own = l.graph.Next() {
		out.Println(row)
	}
	out.Print(strings.Replace(row, "*", mark, 1))
	for rest := text; rest != ""; {
		line, after, ended := strings.Cut(rest, "\n")
		if out.Print(line, choose(ended, "\n", "")); after != "" {
			row, _ = l.graph.Next()
			out.Print(row)
		}
		rest = after
	}
	for !l.graph.Done() {
		row, _ = l.graph.Next()
		out.Print(choose(l.unended, "\n"+row, row+"\n"))
	}
}
