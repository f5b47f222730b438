package git

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/git/repo"
)

const switchOptions = `
  -d, --detach        leave every branch
      --orphan=NAME   start a branch with no history
  -f, --force, --discard-changes  throw local changes away
  -t, --track         make the start the new branch's upstream
      --no-track      do not
  -q, --quiet         print nothing
Unsupported: -p --patch -m --merge --conflict --recurse-submodules
`

const checkoutUsage = `git checkout [OPTION]... [BRANCH] [--] [PATH]...
Switch to a branch or a commit, or take files from it or from the index.

  -b NAME             make a branch
  -B NAME             make or move it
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
  -q, --quiet          ignored
Unsupported: -p --patch -m --merge --conflict --overlay
`

func (g *git) branchName(name string) string {
	return g.PreviousBranch(choose(name == "-", "@{-1}", name))
}

// remoteBranch returns the one remote branch of a name, or "".
func (g *git) remoteBranch(name string) string {
	found := slices.DeleteFunc(g.remotes(), func(remote string) bool { return g.Ref("refs/remotes/" + remote + "/" + name).IsZero() })
	if len(found) != 1 {
		return ""
	}
	return found[0] + "/" + name
}

func (g *git) checkout() {
	name := g.branchName(g.o.Arg(0, ""))
	tree, isRevision := g.ResolveAs(name, "tree")
	switch paths := g.operands(); {
	case len(paths) == 0 || len(paths) == 1 && len(g.paths) == 0 && (isRevision || g.remoteBranch(name) != "" || g.o.Has("b", "B", "orphan")):
		g.switchTo(name, true)
	case isRevision:
		files := g.Files(tree)
		if n := g.takeFiles(files, g.Pathspec(paths[1:]), true, true, false); !g.hasDashes {
			g.tellf("Updated %s from %s", plural(n, "path"), g.Short(tree))
		}
	case g.hasDashes && name != "":
		fatalf("invalid reference: %s", name)
	default:
		if n := g.takeFiles(g.Index().Files, g.Pathspec(paths), false, true, false); !g.hasDashes {
			g.tellf("Updated %s from the index", plural(n, "path"))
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
	if spec == nil {
		fatalf("you must specify path(s) to restore")
	} else if staged || g.o.Has("s") {
		source = g.Files(g.resolve(g.o.Value("s", "HEAD"), "tree", "could not resolve %s"))
	}
	g.takeFiles(source, spec, staged, !staged || g.o.Has("W"), true)
}

// takeFiles copies the selected files to the index, the work tree or both, and counts those
// that it wrote. With exact set it also deletes the ones that the source lacks.
func (g *git) takeFiles(source repo.Files, spec repo.Pathspec, toIndex, toDisk, exact bool) int {
	index, updates, faults := g.Index().Files, repo.Files(nil), ""
	for name, row := range repo.Zip(g.Select(source, spec), g.Select(choose(exact, index, nil), spec)) {
		e, staged := row[0], index.Get(name)
		if side := g.o.Last("2", "3"); e.Stage != 0 && side == "" {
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
	}
	return len(updates)
}

// switchTo moves to a branch or a commit. Checkout allows more than switch does.
func (g *git) switchTo(name string, isCheckout bool) {
	o, head, from := g.o, g.Head(), g.Branch()
	option, creates := o.Get("b", "B", "orphan")
	branch, start := option.Value, cmp.Or(name, "HEAD")
	switch full := g.FullName(name); {
	case creates || o.Has("d"):
	case start == "HEAD":
		branch = from
	case !g.Ref("refs/heads/" + name).IsZero():
		branch, start = name, "refs/heads/"+name
	case full == "" && g.remoteBranch(name) != "":
		branch, start, creates = name, g.remoteBranch(name), true
	case o.Has("t") && strings.HasPrefix(full, "refs/remotes/"):
		_, branch, creates = strings.Cut(repo.ShortName(full), "/")
	case !isCheckout && g.isRevision(name):
		g.notef("fatal: a branch is expected, got %s '%s'", choose(strings.HasPrefix(full, "refs/tags/"), "tag", choose(full == "", "commit", "remote branch")), name)
		g.hint("suggestdetachinghead", "If you want to detach HEAD at the commit, try again with the --detach option.")
		exit(exitFatal)
	}
	target, found := g.ResolveAs(start, "commit")
	existed := !g.Ref("refs/heads/" + branch).IsZero()
	if !found && name != "" && creates && isCheckout {
		fatalf("'%s' is not a commit and a branch '%s' cannot be created from it", name, branch)
	} else if !found && name != "" {
		fatalf("invalid reference: %s", name)
	} else if !found {
		target = repo.ID{}
	}
	if creates {
		g.checkNewBranch(branch, o.Has("B"))
	}
	moves := !creates || name != "" || o.Has("orphan", "f")
	if moves {
		g.moveFiles(head, choose(o.Has("orphan") && !isCheckout, repo.ID{}, target))
	}
	if from == "" && head != target {
		g.leaveDetached(head, target)
	}
	if creates && !o.Has("orphan") && found {
		g.makeBranch(branch, start, target)
		defer g.trackStart(branch, start)
	}
	if name == "" && !creates && !o.Has("d") || name == "HEAD" && !creates && !o.Has("d") {
		g.reportLocal(true)
		return
	}
	g.SetHead(branch, target, "checkout: moving from "+cmp.Or(from, head.String())+" to "+cmp.Or(branch, start))
	g.clearMergeState()
	g.reportSwitch(from, branch, start, creates, existed)
	g.reportLocal(!creates, choose(moves && !o.Has("orphan"), g.localChanges(), nil)...)
	if !g.hook("post-checkout", head.String(), target.String(), "1") {
		exit(1)
	}
}

func (g *git) localChanges() []repo.Change {
	if g.quiet || g.o.Has("f") {
		return nil
	}
	return g.Compare(g.FilesOf(g.Head()), g.WorkFiles(nil), nil)
}

func (g *git) reportLocal(tracking bool, changes ...repo.Change) {
	if g.newDiffer(showStatus).show(changes); tracking && !g.quiet {
		g.printTracking()
	}
}

func (g *git) moveFiles(from, to repo.ID) {
	if g.o.Has("f") {
		g.Reset(g.FilesOf(to), true)
		return
	}
	if g.Index().Files.Conflicts() != nil {
		g.notef("error: you need to resolve your current index first")
		g.listUnmerged()
		exit(1)
	}
	if g.blocked(g.Switch(g.FilesOf(from), g.FilesOf(to)), "checkout") {
		exit(1)
	}
}

// listUnmerged prints the paths that are in conflict, and reports whether there are any.
func (g *git) listUnmerged() bool {
	conflicts := g.Index().Files.Conflicts()
	for _, path := range conflicts {
		g.Stdout.Println(path, ": needs merge")
	}
	return conflicts != nil
}

// blocked reports whether there are obstacles to a checkout or a merge, and lists them.
func (g *git) blocked(o *repo.Obstacles, verb string) bool {
	if o == nil {
		return false
	}
	doing := choose(verb == "checkout", "switch branches", verb)
	if o.Changed != nil {
		g.notef("error: Your local changes to the following files would be overwritten by %s:\n\t%s\nPlease commit your changes or stash them before you %s.", verb, strings.Join(o.Changed, "\n\t"), doing)
	}
	if o.Untracked != nil {
		g.notef("error: The following untracked working tree files would be overwritten by %s:\n\t%s\nPlease move or remove them before you %s.", verb, strings.Join(o.Untracked, "\n\t"), doing)
	}
	g.notef("Aborting")
	return true
}

func (g *git) leaveDetached(head, target repo.ID) {
	if g.quiet {
		return
	}
	w := g.NewWalk()
	w.Include(head, "")
	for _, ref := range append(g.Refs("refs/"), repo.Ref{ID: target}) {
		w.Exclude(ref.ID)
	}
	lost := slices.Collect(w.Commits())
	if len(lost) == 0 {
		g.notef("Previous HEAD position was %s", g.oneline(head))
		return
	}
	lines := mapSlice(lost[:choose(len(lost) > 5, 4, len(lost))], func(n *repo.Node) string { return "  " + g.oneline(n.ID) + "\n" })
	g.notef("Warning: you are leaving %s behind, not connected to\nany of your branches:\n\n%s%s", plural(len(lost), "commit"), strings.Join(lines, ""),
		choose(len(lost) > 5, " ... and "+strings.TrimSuffix(plural(len(lost)-4, "more"), "s")+".\n", ""))
	if g.Config.Bool("advice.detachedhead", true) {
		g.notef("If you want to keep %s by creating a new branch, this may be a good time\nto do so with:\n\n git branch <new-branch-name> %s\n", choose(len(lost) == 1, "it", "them"), g.Short(head))
	}
}

func (g *git) reportSwitch(from, branch, start string, created, existed bool) {
	switch {
	case branch == "":
		if from != "" && !g.o.Has("d") && g.Config.Bool("advice.detachedhead", true) {
			g.tellf("Note: switching to '%s'.\n\nYou are in 'detached HEAD' state. You can look around, make experimental\nchanges and commit them, and you can discard any commits you make in this\n"+
				"state without impacting any branches by switching back to a branch.\n\nIf you want to create a new branch to retain commits you create, you may\n"+
				"do so (now or later) by using -c with the switch command. Example:\n\n  git switch -c <new-branch-name>\n\nOr undo this operation with:\n\n  git switch -\n\n"+
				"Turn off this advice by setting config variable advice.detachedHead to false\n", start)
		}
		g.tellf("HEAD is now at %s", g.oneline(g.Head()))
	case branch == from && existed:
		g.tellf("%s '%s'", choose(created, "Reset branch", "Already on"), branch)
	case created:
		g.tellf("Switched to %s branch '%s'", choose(existed, "and reset", "a new"), branch)
	default:
		g.tellf("Switched to branch '%s'", branch)
	}
}
