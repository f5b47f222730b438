package git

import (
	"slices"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/diff"
)

const switchOptions = `
  -d, --detach        leave every branch
      --orphan=NAME   start a branch with no history
  -f, --force, --discard-changes  throw local changes away
  -t, --track         make the start the new branch's upstream
      --no-track      do not
  -m, --merge         merge local changes, or write the markers of a conflict again
      --conflict=STYLE  the same, as merge, diff3 or zdiff3
      --no-guess      do not make a branch for a remote one of that name
      --ignore-other-worktrees  allow a branch that is checked out elsewhere
  -q, --quiet         print nothing
      --guess, --progress, --no-progress  ignored
Unsupported: --recurse-submodules
`

const checkoutUsage = `git checkout [OPTION]... [BRANCH] [--] [PATH]...
Switch to a branch or a commit, or take files from it or from the index.

  -b NAME             make a branch
  -B NAME             make or move it
  -p, --patch         ask which changes to discard
      --no-overlay    delete the files that the source lacks
  -2, --ours          take our side of a conflict
  -3, --theirs        take theirs` + switchOptions

const switchUsage = `git switch [OPTION]... [BRANCH]
Switch to a branch.

  -b NAME, -c, --create=NAME        make a branch
  -B NAME, -C, --force-create=NAME  make or move it` + switchOptions

const restoreUsage = `git restore [OPTION]... [--] PATH...
Take files from the index or a commit.

  -s, --source=COMMIT  take them from COMMIT
  -S, --staged         restore the index, by default from HEAD
  -W, --worktree       restore the work tree, as by default
  -2, --ours           take our side of a conflict
  -3, --theirs         take theirs
  -m, --merge          write its markers again
      --conflict=STYLE  the same, as merge, diff3 or zdiff3
  -p, --patch          ask which changes to discard or unstage
      --overlay        keep the files that the source lacks
  -q, --quiet          ignored
`

func (g *git) branchName(name string) string {
	return g.PreviousBranch(choose(name == "-", "@{-1}", name))
}

// remoteBranch returns the one remote branch of a name, or "".
func (g *git) remoteBranch(name string) string {
	found := slices.DeleteFunc(g.remotes(), func(remote string) bool { return g.Ref("refs/remotes/" + remote + "/" + name).IsZero() })
	if len(found) != 1 || g.uses("no-guess") {
		return ""
	}
	return found[0] + "/" + name
}

func (g *git) checkout() {
	name := g.branchName(g.o.Arg(0, ""))
	tree, isRevision := g.ResolveAs(name, "tree")
	switch paths := g.operands(); {
	case g.o.Has("p") && isRevision:
		g.Unsupported("--patch with a commit")
	case g.o.Has("p"):
		g.askHunks(discarding, g.Pathspec(paths))
	case len(paths) == 0 || len(paths) == 1 && len(g.paths) == 0 && (isRevision || g.remoteBranch(name) != "" || g.o.Has("b", "B", "orphan")):
		g.switchTo(name, true)
	case isRevision:
		files := g.Files(tree)
		if n := g.takeFiles(files, g.Pathspec(paths[1:]), true, true, g.o.Has("no-overlay")); !g.hasDashes {
			g.tellf("Updated %s from %s", plural(n, "path"), g.Short(tree))
		}
	case g.hasDashes && name != "":
		fatalf("invalid reference: %s", name)
	default:
		if n := g.takeFiles(g.Index().Files, g.Pathspec(paths), false, true, false); !g.hasDashes {
			g.tellf("%s", choose(g.o.Has("m", "conflict"), "Recreated "+plural(n, "merge conflict"), "Updated "+plural(n, "path")+" from the index"))
		}
	}
}

func (g *git) switchBranch() {
	if len(g.need(0, 1)) == 0 && !g.o.Has("b", "B", "d", "orphan") {
		fatalf("missing branch or commit argument")
	} else if g.Has("MERGE_HEAD") {
		fatalf("cannot switch branch while merging\nConsider \"git merge --quit\" or \"git worktree add\".")
	}
	g.switchTo(g.branchName(g.o.Arg(0, "")), false)
}

func (g *git) restore() {
	staged, spec, source := g.o.Has("S"), g.Pathspec(g.operands()), g.Index().Files
	if g.o.Has("p") && (g.o.Has("s") || staged && g.o.Has("W")) {
		g.Unsupported("--patch with a commit")
	} else if g.o.Has("p") {
		g.askHunks(choose(staged, unstaging, discarding), spec)
		return
	} else if spec == nil {
		fatalf("you must specify path(s) to restore")
	} else if staged || g.o.Has("s") {
		source = g.Files(g.resolve(g.o.Value("s", "HEAD"), "tree", "could not resolve %s"))
	}
	g.takeFiles(source, spec, staged, !staged || g.o.Has("W"), !g.o.Has("overlay"))
}

// takeFiles copies the selected files to the index, the work tree or both, and counts those
// that it wrote. With exact set it also deletes the ones that the source lacks.
func (g *git) takeFiles(source repo.Files, spec repo.Pathspec, toIndex, toDisk, exact bool) int {
	index, updates, faults := g.Index().Files, repo.Files(nil), ""
	for name, row := range repo.Zip(g.Select(source, spec), g.Select(choose(exact, index, nil), spec)) {
		e, staged := row[0], index.Get(name)
		if side := g.o.Last("2", "3"); g.o.Has("m", "conflict") && !toIndex {
			e = g.conflictAgain(e)
		} else if e.Stage != 0 && side == "" {
			faults += "\nerror: path '" + name + "' is unmerged"
		} else if e.Stage != 0 {
			if e = index.Stage(name, side[0]-'0'); e.Mode == 0 {
				faults += "\nerror: path '" + name + "' does not have " + choose(side == "2", "our", "their") + " version"
			}
		}
		if toIndex && (!e.Same(staged) || staged.Stage != 0) || toDisk && !g.OnDisk(staged).Same(e) {
			updates = append(updates, e)
		}
	}
	if g.requireMatches(spec); faults != "" {
		g.failf(1, "%s", faults[1:])
	}
	if toDisk {
		g.Update(updates)
	}
	if toIndex {
		g.Stage(updates)
	} else {
		g.NoteSizes(updates)
	}
	return len(updates)
}

// conflictAgain returns an unmerged file with the markers of its conflict.
func (g *git) conflictAgain(e repo.Entry) repo.Entry {
	stage := func(n uint8) repo.Entry { return g.Index().Files.Stage(e.Path, n) }
	if e.Stage == 0 {
		g.Unsupported("--merge of a file that is not in conflict")
	} else if stage(2).Mode == 0 || stage(3).Mode == 0 {
		g.failf(1, "error: path '%s' does not have necessary versions", e.Path)
	}
	text, _ := diff.Merge(g.Meter, g.Content(stage(1)), g.Content(stage(2)), g.Content(stage(3)),
		diff.MergeOptions{Ours: "ours", Base: "base", Theirs: "theirs", Style: g.o.Value("conflict", g.Config.Get("merge.conflictstyle"))})
	return repo.Entry{Path: e.Path, Mode: stage(2).Mode, ID: g.Store("blob", text)}
}
