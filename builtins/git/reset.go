package git

import (
	"cmp"

	"github.com/vsh/vsh/internal/git/repo"
)

const resetUsage = `git reset [OPTION]... [COMMIT] [--] [PATH]...
Move the current branch to a commit, or unstage files.

      --soft   leave the index and the work tree
      --mixed  reset the index, as by default
      --hard   reset the work tree too
      --merge  the same, but keep changes that are not staged
      --keep   the same, but keep all local changes
  -q, --quiet  print nothing
Unsupported: -p --patch -N --intent-to-add
`

func (g *git) reset() {
	if g.Head().IsZero() && g.o.Arg(0, "") == "HEAD" && len(g.operands()) > 1 {
		g.o.Args = g.o.Args[1:]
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
	switch spec := g.Pathspec(paths); {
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
	default:
		from := choose(mode == "keep", g.FilesOf(head), index)
		for _, c := range g.Compare(from, g.FilesOf(target), nil) {
			if disk := g.OnDisk(index.Get(c.Old.Path)); c.Status != 'U' && disk.Mode != 0 && !disk.Same(c.Old) && !disk.Same(c.New) {
				g.notef("error: Entry '%s' not uptodate. Cannot merge.", c.Old.Path)
				fatalf("Could not reset index file to revision '%s'.", name)
			}
		}
		if mode == "keep" {
			g.SetIndex(from)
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
