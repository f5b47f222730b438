package git

import (
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
)

const comparisonOptions = `
      --cached, --staged       compare the index, not the work tree
      --merge-base             compare with the common ancestor
      --no-index               compare two files or folders outside git
      --quiet                  print nothing, and end with status 1 if there are differences
      --output=FILE            write to FILE` + diffOptions

const diffUsage = `git diff [OPTION]... [COMMIT [COMMIT]] [--] [PATH]...
Show changes between commits, the index and the work tree.

  -1, --base                   compare a file in conflict with the common ancestor
  -2, --ours                   with our side
  -3, --theirs                 with theirs` + comparisonOptions

const diffIndexUsage = `git diff-index [OPTION]... TREE [--] [PATH]...
Compare a tree with the work tree or the index.
` + comparisonOptions

const diffFilesUsage = `git diff-files [OPTION]... [--] [PATH]...
Compare the index with the work tree.
` + comparisonOptions

const diffTreeUsage = `git diff-tree [OPTION]... TREE [TREE] [--] [PATH]...
Compare two trees, or a commit with its parent.

  -r                           go into subtrees
      --root                   show a first commit too
      --no-commit-id           do not print the commit's id` + comparisonOptions

func (g *git) diff() {
	d, names := g.differFromOptions(showPatch), g.operands()
	outside := func(name string) bool { return !strings.HasPrefix(g.FS.Abs(name)+"/", g.Root+"/") }
	if g.o.Has("no-index") || len(names) == 2 && (g.Dir == "" || slices.ContainsFunc(names, outside)) {
		d.noIndex = true
		g.need(2, 2)
		d.finish(d.comparePaths(names[0], names[1], true))
	}
	if g.Dir == "" {
		g.failf(exitUsage, "warning: Not a git repository. Use --no-index to compare two paths outside a working tree")
	}
	d.compare()
}

func (g *git) plumbingDiffer() *differ {
	d := g.differFromOptions(showRaw)
	d.useColor(g.painter(""))
	if d.renames = choose(g.o.Has("M", "C"), d.renames, nil); d.shapes&showPatch == 0 && !g.o.Has("abbrev") {
		d.digits = 40
	}
	return d
}

func (g *git) diffIndex() { g.plumbingDiffer().compare() }

func (g *git) diffTree() {
	d := g.plumbingDiffer()
	names, paths := g.splitRevisions()
	if len(names) == 0 || len(names) > 2 {
		g.Usagef("one or two trees are needed")
	}
	var from repo.ID
	to, header := g.resolve(names[len(names)-1], "tree", "bad object %s"), ""
	if len(names) == 2 {
		from = g.resolve(names[0], "tree", "bad object %s")
	} else if c := g.Commit(g.resolve(names[0], "commit", "bad object %s")); len(c.Parents) > 1 || c.Parents == nil && !g.o.Has("root") {
		return
	} else if from = g.TreeOf(c.Parent()); !g.o.Has("no-commit-id") {
		header = c.ID.String() + d.lineEnd()
	}
	changes := g.CompareTrees(from, to, g.Pathspec(paths))
	if !g.o.Has("r") && d.shapes&^(showRaw|showNames|showStatus) == 0 {
		for i, c := range changes {
			top, _, _ := strings.Cut(c.New.Path, "/")
			changes[i] = repo.NewChange(g.Lookup(from, top), g.Lookup(to, top))
		}
		changes = slices.Compact(changes)
	}
	g.Stdout.Print(choose(len(changes) > 0 && !g.o.Has("quiet"), header, ""))
	d.finish(changes)
}

// endpoints returns the objects that the revisions of a comparison stand for.
func (d *differ) endpoints(names []string) (ids []repo.ID) {
	fromBase := d.o.Has("merge-base")
	if from, to, dots := splitRange(strings.Join(names, " ")); dots > 0 && len(names) == 1 {
		names, fromBase = []string{from, to}, dots == 3
	} else if len(names) == 1 && strings.HasSuffix(names[0], "^!") {
		names = []string{strings.TrimSuffix(names[0], "!"), strings.TrimSuffix(names[0], "^!")}
	}
	for _, name := range names {
		ids = append(ids, d.resolve(strings.TrimPrefix(name, "^"), "", "bad object %s"))
	}
	if fromBase && len(ids) > 0 {
		bases := d.MergeBases(ids[0], append(ids, d.Head())[1])
		if len(bases) == 0 {
			fatalf("%s: no merge base", strings.Join(names, "..."))
		}
		ids[0] = bases[0]
	}
	return ids
}

func (d *differ) compare() {
	names, paths := d.splitRevisions()
	ids, spec := d.endpoints(names), d.Pathspec(paths)
	tree := func(i int) repo.ID { return d.resolve(ids[i].String(), "tree", "bad tree object %s") }
	switch {
	case len(ids) > 2:
		d.Unsupported("comparing more than two commits")
	case len(ids) == 2 && d.Kind(ids[0]) == "blob":
		d.finish(d.blobChange(d.blobEntry(names[0]), d.blobEntry(names[1])))
	case len(ids) == 1 && len(paths) == 1 && d.Kind(ids[0]) == "blob":
		d.finish(d.blobChange(d.blobEntry(names[0]), d.OnDisk(repo.Entry{Path: spec[0].Path})))
	case len(ids) == 2:
		d.finish(d.CompareTrees(tree(0), tree(1), spec))
	case d.o.Has("cached") && len(ids) == 0:
		d.finish(d.Staged(d.TreeOf(d.Head()), spec))
	case d.o.Has("cached"):
		d.finish(d.Staged(tree(0), spec))
	}
	if d.require(workTree); len(ids) == 1 {
		d.finish(d.SinceTree(tree(0), spec))
	}
	d.finish(d.showConflicts(d.Unstaged(spec)))
}

func (d *differ) blobEntry(name string) repo.Entry {
	if _, _, ok := repo.SplitPath(name); ok {
		return d.ResolveEntry(name)
	}
	return repo.Entry{Path: name, Mode: repo.Regular, ID: d.resolve(name, "blob", "bad object %s")}
}

func (d *differ) blobChange(old, fresh repo.Entry) []repo.Change {
	return choose(old.Same(fresh), nil, []repo.Change{repo.NewChange(old, fresh)})
}

// showConflicts prints the unmerged files against both sides, and returns the other changes.
func (d *differ) showConflicts(changes []repo.Change) (rest []repo.Change) {
	side := slices.IndexFunc([]string{"1", "2", "3"}, d.uses)
	for _, c := range changes {
		ours, theirs := d.Index().Files.Stage(c.New.Path, uint8(choose(side < 0, 2, side+1))), d.Index().Files.Stage(c.New.Path, 3)
		ours.Stage = 0
		switch {
		case c.Status != 'U':
			rest = append(rest, c)
		case side < 0 && d.shapes == showPatch && ours.Mode != 0 && theirs.Mode != 0 && d.filter == "" && !d.o.Has("quiet"):
			d.combined([]repo.Entry{ours, theirs}, c.New, true)
		case ours.Mode != 0 && !ours.Same(c.New):
			rest = append(rest, c, repo.NewChange(ours, c.New))
		default:
			rest = append(rest, c)
		}
	}
	return rest
}

// finish shows the changes and ends the command.
func (d *differ) finish(changes []repo.Change) {
	changes = d.refine(changes)
	if name := d.o.Value("output", ""); name != "" {
		out := d.createFile(name)
		defer out.Flush()
		d.out = out
		d.useColor(d.git.painter(""))
	}
	if !d.o.Has("quiet") {
		d.show(changes)
	}
	differs := (d.noIndex || d.o.Has("quiet", "exit-code")) && len(changes) > 0 && (d.Key == nil && d.Trivial == nil || len(d.count(changes)) > 0)
	exit(choose(differs, 1, 0) | choose(d.faulty, 2, 0))
}
