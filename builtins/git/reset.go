package git

import (
	"cmp"
	"slices"

	"github.com/vsh/vsh/builtins/git/internal/repo"
)

const resetUsage = `git reset [OPTION]... [COMMIT] [--] [PATH]...
Move the current branch to a commit, or unstage files.

      --soft   leave the index and the work tree
      --mixed  reset the index, as by default
      --hard   reset the work tree too
      --merge  the same, but keep changes that are not staged
      --keep   the same, but keep all local changes
  -q, --quiet  print nothing
  -p, --patch  ask which changes to unstage
  -N, --intent-to-add  keep the intent to add the files that leave the index
Unsupported: --pathspec-from-file
`

func (g *git) reset() {
	if g.Head().IsZero() && g.o.Arg(0, "") == "HEAD" && len(g.operands()) > 1 {
		g.o.Args = g.o.Args[1:]
	}
	if args := g.o.Args; len(args) > 1 && !g.hasDashes && g.isRevision(args[0]) { // the paths need not exist
		g.o.Args, g.paths, g.hasDashes = args[:1:1], args[1:], true
	}
	revisions, paths := g.splitRevisions()
	mode, name := cmp.Or(g.o.Last("soft", "mixed", "hard", "merge", "keep"), "mixed"), append(revisions, "HEAD")[0]
	target := g.Head()
	if len(revisions) > 0 {
		target = g.resolve(name, "commit", "Could not parse object '%s'.")
	}
	if mode != "soft" {
		g.require(workTree)
	}
	before := g.Index().Files
	switch spec := g.Pathspec(paths); {
	case g.o.Has("p") && target != g.Head():
		g.Unsupported("--patch with a commit")
	case g.o.Has("p"):
		g.askHunks(unstaging, spec)
		return
	case spec != nil && mode != "mixed":
		fatalf("Cannot do %s reset with paths.", mode)
	case spec != nil:
		var updates repo.Files
		for _, row := range repo.Zip(g.Select(g.FilesOf(target), spec), g.Select(g.Index().Files, spec)) {
			updates = append(updates, row[0])
		}
		g.Stage(updates)
	default:
		g.resetTo(target, mode, name)
	}
	if g.o.Has("N") {
		gone := slices.DeleteFunc(g.Compare(before, g.Index().Files, nil), func(c repo.Change) bool { return c.Status != 'D' })
		g.Stage(mapSlice(gone, func(c repo.Change) repo.Entry { return g.intentToAdd(c.Old) }))
	}
	if mode == "hard" && !target.IsZero() {
		g.sayf("HEAD is now at %s", g.oneline(target))
	} else if mode == "mixed" && !g.quiet {
		for i, c := range g.Unstaged(nil) {
			g.Stdout.Printf("%s%c\t%s\n", choose(i == 0, "Unstaged changes after reset:\n", ""), c.Status, c.New.Path)
		}
	}
}

func (g *git) resetTo(target repo.ID, mode, name string) {
	head, index := g.Head(), g.Index().Files
	switch mode {
	case "soft":
		if g.Has("MERGE_HEAD") || index.Conflicts() != nil {
			fatalf("Cannot do a soft reset in the middle of a merge.")
		}
	case "mixed":
		g.SetIndex(g.FilesOf(target))
	case "hard":
		g.Reset(g.FilesOf(target), true)
	case "keep":
		if o := g.Switch(g.FilesOf(head), g.FilesOf(target)); o != nil {
			g.refuseReset(slices.Concat(o.Staged, o.Changed, o.Untracked, o.Doomed)[0], o.Staged != nil, name)
		}
		g.SetIndex(g.FilesOf(target))
	default:
		for path, row := range repo.Zip(index, g.FilesOf(target)) {
			if staged := row[0]; staged.Same(row[1]) || staged.Stage != 0 || g.Hidden(path) {
				continue
			} else if disk := g.AtRisk(staged); disk.Mode != 0 && !disk.Same(staged) {
				g.refuseReset(path, false, name)
			}
		}
		g.Reset(g.FilesOf(target), false)
	}
	if !head.IsZero() {
		g.Write("ORIG_HEAD", head.String()+"\n")
	}
	if !target.IsZero() {
		g.SetRef("HEAD", target, "reset: moving to "+name)
	}
	g.clearMergeState()
}

func (g *git) refuseReset(path string, staged bool, revision string) {
	g.notef("error: Entry '%s' %s. Cannot merge.", path, choose(staged, "would be overwritten by merge", "not uptodate"))
	fatalf("Could not reset index file to revision '%s'.", revision)
}
