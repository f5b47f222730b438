package git

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/glob"
	"github.com/vsh/vsh/internal/text/regex"
)

const walkOptions = `
      --max-count=N            show at most N commits
  -NUM                         the same
      --skip=N                 pass over the first N
      --all                    start from every reference
      --branches[=GLOB]        from branches
      --tags[=GLOB]            from tags
      --remotes[=GLOB]         from remote branches
      --glob=GLOB              from the references that match
      --exclude=GLOB           leave these out of the next such option
      --reflog                 start from all that references' logs name
      --merge                  show the commits that bear on a merge's conflicts
      --not                    exclude the revisions that follow
      --since=DATE, --after=DATE   only later commits
      --until=DATE, --before=DATE  only earlier ones
      --author=RE              only those by this author
      --committer=RE           or this committer
      --grep=RE                or with this in the message
      --all-match              every --grep must match
      --invert-grep            none may
  -i, --regexp-ignore-case     in these patterns case does not count
  -E, --extended-regexp        they are extended
  -F, --fixed-strings          they are plain text
  -P, --perl-regexp            they are Perl's
      --merges                 only merges
      --no-merges              no merges
      --min-parents=N          only commits with at least N parents
      --max-parents=N          or at most N
      --first-parent           follow only first parents
      --full-history           follow all parents, whatever the paths
      --ancestry-path          only descendants of the start of the range
      --left-right             mark the sides of A...B
      --left-only              show only the left one
      --right-only             or the right
      --cherry-pick            leave out those whose changes the other side has too
      --cherry-mark            mark them with =
      --cherry                 the same as --right-only --cherry-mark --no-merges
      --boundary               show the excluded parents too
      --simplify-by-decoration  only commits that references name
      --no-walk[=ORDER]        show only the commits that are named
      --topo-order             keep lines of history together
      --date-order             show no parent before its children
      --reverse                show the oldest first
Unsupported: --simplify-merges --author-date-order --stdin`

// splitRange splits A..B or A...B, and counts the dots.
func splitRange(name string) (from, to string, dots int) {
	from, to, ok := strings.Cut(name, "..")
	if !ok || name == ".." || strings.Contains(from, ":") {
		return name, "", 0
	}
	to, symmetric := strings.CutPrefix(to, ".")
	return cmp.Or(from, "HEAD"), cmp.Or(to, "HEAD"), choose(symmetric, 3, 2)
}

// splitParents splits the forms A^!, A^@ and A^-.
func splitParents(name string) (string, string) {
	if n := len(name) - 2; n > 0 && name[n] == '^' && strings.Contains("!@-", name[n+1:]) {
		return name[:n], name[n+1:]
	}
	return name, ""
}

func (g *git) isRevision(name string) bool {
	from, to, dots := splitRange(name)
	from, _ = splitParents(strings.TrimPrefix(from, "^"))
	_, ok := g.Resolve(from)
	if ok && dots > 0 {
		_, ok = g.Resolve(to)
	}
	return ok
}

const separatePaths = "\nUse '--' to separate paths from revisions, like this:\n'git <command> [<revision>...] -- [<file>...]'"

func (g *git) unknownRevision(name string) {
	revision, file, ok := repo.SplitPath(name)
	_, err := g.FS.Lstat(file)
	switch {
	case !ok || strings.HasPrefix(name, ":/"):
		fatalf("ambiguous argument '%s': unknown revision or path not in the working tree."+separatePaths, name)
	case revision == "" && err == nil:
		fatalf("path '%s' exists on disk, but not in the index", file)
	case revision == "":
		fatalf("path '%s' does not exist (neither on disk nor in the index)", file)
	case !g.isRevision(revision):
		fatalf("invalid object name '%s'.", revision)
	case err == nil && g.Prefix == "":
		fatalf("path '%s' exists on disk, but not in '%s'", file, revision)
	case g.Prefix != "" && g.isRevision(revision+":./"+file):
		fatalf("path '%s%s' exists, but not '%[2]s'\nhint: Did you mean '%[3]s:%[1]s%[2]s' aka '%[3]s:./%[2]s'?", g.Prefix, file, revision)
	}
	fatalf("path '%s' does not exist in '%s'", file, revision)
}

func (g *git) looksLikePath(name string) bool {
	_, err := g.FS.Lstat(name)
	return err == nil || strings.ContainsAny(name, "*?[") || len(name) > 1 && name[0] == ':' && strings.Contains("(!^/", name[1:2])
}

// splitRevisions tells the revisions among the operands from the paths.
func (g *git) splitRevisions() (revisions, paths []string) {
	for i, name := range g.o.Args {
		_, err := g.FS.Lstat(name)
		switch isRevision := g.isRevision(name); {
		case isRevision && err == nil && !g.hasDashes:
			fatalf("ambiguous argument '%s': both revision and filename"+separatePaths, name)
		case isRevision:
			continue
		case g.hasDashes:
			fatalf("bad revision '%s'", name)
		case !g.looksLikePath(name):
			g.unknownRevision(name)
		}
		for _, path := range g.o.Args[i:] {
			if !g.looksLikePath(path) {
				fatalf("%s: no such path in the working tree.\nUse 'git <command> -- <path>...' to specify paths that do not exist locally.", path)
			}
		}
		return g.o.Args[:i:i], g.o.Args[i:]
	}
	return g.o.Args, g.paths
}

// A history is the commits that a command line asks for.
type history struct {
	*git
	walk    *repo.Walk
	named   []*repo.Node
	ranged  bool     // something is excluded
	leftOut []string // by --exclude
	filters []func(*repo.Node) bool
}

func (g *git) newHistory(revisions, paths []string) *history {
	o, h := g.o, &history{git: g, walk: g.NewWalk()}
	h.walk.Paths, h.walk.FirstParent, h.walk.Ancestry = g.Pathspec(paths), o.Has("first-parent"), o.Has("ancestry-path")
	h.walk.FullHistory, h.walk.Order = o.Has("full-history", "ancestry-path"), strings.TrimSuffix(o.Last("topo-order", "date-order"), "-order")
	exclude := false
	if o.Has("merge") {
		revisions = []string{"HEAD...MERGE_HEAD"}
		h.walk.Paths = g.Pathspec(mapSlice(g.Select(g.Index().Files, h.walk.Paths).Conflicts(), func(path string) string { return ":(top,literal)" + path }))
	}
	for i := range len(revisions) + 1 {
		for _, option := range o.All {
			switch {
			case min(option.Position, len(revisions)) != i:
			case option.Name == "not":
				exclude = !exclude
			case option.Name == "exclude":
				h.leftOut = append(h.leftOut, option.Value)
			case option.Name == "glob":
				h.addRefs("", "refs/"+strings.TrimPrefix(option.Value, "refs/"), exclude)
			case option.Name == "reflog":
				for _, id := range g.Logged() {
					h.add(id, "", exclude)
				}
			case option.Name == "all":
				h.addRefs("", "", exclude)
				h.add(g.Head(), "HEAD", exclude)
			case option.Name == "branches" || option.Name == "tags" || option.Name == "remotes":
				h.addRefs("refs/"+choose(option.Name == "branches", "heads", option.Name)+"/", option.Value, exclude)
			}
		}
		if i < len(revisions) {
			h.addRevision(revisions[i], exclude)
		}
	}
	if len(revisions) == 0 && !g.namesStarts() {
		if g.Head().IsZero() {
			fatalf("your current branch '%s' does not have any commits yet", g.Branch())
		}
		h.add(g.Head(), "HEAD", false)
	}
	if o.Has("simplify-by-decoration") {
		p := pretty{git: g}
		h.walk.Rewrite, h.walk.Order, h.walk.Keeps = true, cmp.Or(h.walk.Order, "topo"), func(c *repo.Commit) bool { return len(p.labels(c)) > 0 }
	}
	h.readFilters()
	return h
}

// namesStarts reports whether an option says where history starts.
func (g *git) namesStarts() bool {
	return g.o.Has("all", "branches", "tags", "remotes", "glob", "reflog")
}

func (h *history) add(id repo.ID, name string, exclude bool) *repo.Node {
	n := h.walk.Include(id, name)
	if exclude {
		h.walk.Exclude(id)
		h.ranged = true
	} else if n != nil && !slices.Contains(h.named, n) {
		h.named = append(h.named, n)
	}
	return n
}

func (g *git) matchesAny(patterns []string, name string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool { return glob.Compile(g.Meter, pattern, 0).Match(g.Meter, name) })
}

func (h *history) addRefs(prefix, pattern string, exclude bool) {
	if !strings.ContainsAny(pattern, "*?[") {
		pattern = strings.TrimPrefix(strings.TrimSuffix(pattern, "/")+"/*", "/")
	}
	for _, ref := range h.Refs(cmp.Or(prefix, "refs/")) {
		if name := ref.Name[len(prefix):]; h.matchesAny([]string{pattern}, name) && (h.leftOut == nil || !h.matchesAny(h.leftOut, name)) {
			h.add(ref.ID, ref.Name, exclude)
		}
	}
	h.leftOut = nil
}

func (h *history) addRevision(name string, exclude bool) {
	commit := func(name string) repo.ID { return h.resolve(name, "commit", "bad object %s") }
	from, to, dots := splitRange(name)
	from, negated := strings.CutPrefix(from, "^")
	from, parents := splitParents(from)
	switch exclude = exclude != negated; {
	case dots == 3:
		for _, base := range h.MergeBases(commit(from), commit(to)) {
			h.add(base, "", !exclude)
		}
		h.add(commit(from), from, exclude).Left = true
		h.add(commit(to), to, exclude)
	case dots == 2:
		h.add(commit(from), from, !exclude)
		h.add(commit(to), to, exclude)
	case parents == "":
		h.add(h.resolve(from, "", "bad object %s"), from, exclude)
	default:
		for i, parent := range h.Commit(commit(from)).Parents {
			if i == 0 || parents != "-" {
				h.add(parent, from, exclude == (parents == "@"))
			}
		}
		if parents != "@" {
			h.add(commit(from), from, exclude)
		}
	}
}

func (h *history) keep(filter func(*repo.Node) bool) { h.filters = append(h.filters, filter) }

func (h *history) readFilters() {
	o := h.o
	least, most := o.Int("min-parents", choose(o.Has("merges"), 2, 0), 0, "number"), o.Int("max-parents", choose(o.Has("no-merges", "cherry"), 1, -1), -1, "number")
	side := o.Last("left-only", "right-only", "cherry")
	h.keep(func(n *repo.Node) bool {
		return len(n.Parents) >= least && (most < 0 || len(n.Parents) <= most) && (side == "" || n.Left == (side == "left-only"))
	})
	for _, name := range []string{"since", "until"} {
		if option, given := o.Get(name); given {
			when, ok := h.ParseDate(option.Value)
			if !ok {
				fatalf("invalid date format: %s", option.Value)
			}
			h.keep(func(n *repo.Node) bool {
				return cmp.Compare(n.Committer.When, when.Unix()) != choose(name == "since", -1, 1)
			})
		}
	}
	syntax := regex.Options{IgnoreCase: o.Has("i"), Multiline: true, Syntax: syntaxOf(o.Last("E", "F", "P"))}
	for _, role := range []string{"author", "committer"} {
		if patterns := o.Values(role); patterns != nil {
			re := h.compile(patterns, syntax)
			h.keep(func(n *repo.Node) bool {
				return re.MatchString(h.mapped(choose(role == "author", n.Author, n.Committer)).Who())
			})
		}
	}
	if patterns := o.Values("grep"); patterns != nil {
		for group := range slices.Chunk(patterns, choose(o.Has("all-match"), 1, len(patterns))) {
			re, inverted := h.compile(group, syntax), o.Has("invert-grep")
			h.keep(func(n *repo.Node) bool { return re.MatchString(n.Message) != inverted })
		}
	}
}

func syntaxOf(option string) regex.Syntax {
	return map[string]regex.Syntax{"E": regex.Extended, "F": regex.Fixed, "P": regex.Perl}[option]
}

func (h *history) passes(n *repo.Node) bool {
	return !slices.ContainsFunc(h.filters, func(filter func(*repo.Node) bool) bool { return !filter(n) })
}

func (h *history) limit() int {
	if option, given := h.o.Get("max-count", "n", "NUM"); given {
		return h.o.Int(option.Name, 0, -1, "number of commits")
	}
	return -1
}

// commits ranges over the selected commits in the order asked for. Unless walks is set, a list with no range is taken as it is.
func (h *history) commits(walks bool) iter.Seq[*repo.Node] {
	all := h.walk.Commits()
	if h.o.Has("no-walk") && h.o.Value("no-walk", "sorted") == "sorted" {
		slices.SortStableFunc(h.named, func(a, b *repo.Node) int { return cmp.Compare(b.Committer.When, a.Committer.When) })
	}
	if !h.ranged && (h.o.Has("no-walk") || !walks && h.limit() < 0) {
		all = slices.Values(h.named)
	}
	if h.o.Has("cherry-pick", "cherry-mark", "cherry") {
		list := slices.Collect(all)
		h.markEquals(list)
		all = slices.Values(slices.DeleteFunc(list, func(n *repo.Node) bool { return n.Mark != "" && h.o.Has("cherry-pick") }))
	}
	if h.o.Has("boundary") {
		return h.withBoundary(limited(h, all, h.passes))
	}
	return limited(h, all, h.passes)
}

// withBoundary adds the parents that are not listed themselves.
func (h *history) withBoundary(all iter.Seq[*repo.Node]) iter.Seq[*repo.Node] {
	list, listed := slices.Collect(all), map[*repo.Node]bool{}
	for _, n := range list {
		listed[n] = true
	}
	var boundary []*repo.Node
	for _, n := range list {
		for _, parent := range n.Links {
			if !listed[parent] {
				listed[parent], parent.Mark, boundary = true, "-", append(boundary, parent)
			}
		}
	}
	slices.Reverse(boundary)
	slices.SortStableFunc(boundary, func(a, b *repo.Node) int { return choose(h.IsAncestor(b.ID, a.ID), -1, 0) })
	return slices.Values(append(list, boundary...))
}

// mark returns the sign that the options put before a commit, or "".
func (h *history) mark(n *repo.Node) string {
	return cmp.Or(n.Mark, choose(h.o.Has("left-right"), choose(n.Left, "<", ">"), choose(h.o.Has("cherry-mark", "cherry"), "+", "")))
}

// limited applies --skip, --max-count and --reverse to what passes a test.
func limited[T any](h *history, all iter.Seq[T], passes func(T) bool) iter.Seq[T] {
	selected := func(yield func(T) bool) {
		skip, left := h.o.Int("skip", 0, 0, "number of commits"), h.limit()
		for item := range all {
			if left == 0 {
				return
			} else if !passes(item) {
				continue
			} else if skip--; skip >= 0 {
				continue
			}
			if left--; !yield(item) || left == 0 {
				return
			}
		}
	}
	if !h.o.Has("reverse") {
		return selected
	}
	list := slices.Collect(selected)
	slices.Reverse(list)
	return slices.Values(list)
}
