package git

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/diff"
)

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
	if branch != from && !o.Has("ignore-other-worktrees") {
		g.refuseCheckedOut(branch)
	}
	moves := !creates || name != "" || o.Has("orphan", "f")
	if moves {
		g.moveFiles(head, choose(o.Has("orphan") && !isCheckout, repo.ID{}, target), cmp.Or(branch, start))
	}
	if from == "" && head != target {
		g.leaveDetached(head, target)
	}
	if creates && !o.Has("orphan") && found {
		g.makeBranch(branch, start, target)
		defer g.trackStart(branch, start)
	}
	if name == "" && !creates && !o.Has("d") || name == "HEAD" && !creates && !o.Has("d") {
		g.reportLocal(true, true)
		return
	}
	g.SetHead(branch, target, "checkout: moving from "+cmp.Or(from, head.String())+" to "+cmp.Or(branch, start))
	g.clearMergeState()
	g.reportSwitch(from, branch, start, creates, existed)
	g.reportLocal(moves && !o.Has("orphan", "f"), !creates)
	if !g.hook("post-checkout", head.String(), target.String(), "1") {
		exit(1)
	}
}

// localChanges returns the changes from HEAD to the work tree. A file counts too if only the index has another version.
func (g *git) localChanges() []repo.Change {
	head, files := g.FilesOf(g.Head()), g.WorkFiles(nil)
	for i, e := range files {
		if staged := g.Index().Files.Get(e.Path); e.Same(head.Get(e.Path)) && staged.Stage == 0 {
			files[i].ID, files[i].Mode = staged.ID, staged.Mode
		}
	}
	return g.Compare(head, files, nil)
}

func (g *git) reportLocal(changes, tracking bool) {
	if changes && !g.quiet {
		g.newDiffer(showStatus).show(g.localChanges())
	}
	if tracking && !g.quiet {
		g.printTracking()
	}
}

func (g *git) moveFiles(from, to repo.ID, label string) {
	if g.o.Has("f") {
		g.Reset(g.FilesOf(to), true)
		return
	}
	if g.Index().Files.Conflicts() != nil {
		g.notef("error: you need to resolve your current index first")
		g.listUnmerged()
		exit(1)
	}
	obstacles := g.Switch(g.FilesOf(from), g.FilesOf(to))
	if obstacles != nil && obstacles.Untracked == nil && obstacles.Doomed == nil && g.o.Has("m", "conflict") {
		g.carryChanges(g.FilesOf(from), g.FilesOf(to), label)
	} else if g.blocked(obstacles, "checkout") {
		exit(1)
	}
}

// carryChanges switches by merging the changes in the work tree with the new files.
func (g *git) carryChanges(from, to repo.Files, label string) {
	if staged := g.stagedPaths(); staged != nil {
		fatalf("cannot continue with staged changes in the following files:\n%s", strings.Join(staged, " "))
	}
	local := from.With(mapSlice(g.Unstaged(nil), func(c repo.Change) repo.Entry { return g.Absorb(c.New) }))
	m := g.MergeFiles(from, to, local, diff.MergeOptions{Ours: label, Base: cmp.Or(g.Branch(), g.Short(g.Head())), Theirs: "local", Style: g.o.Value("conflict", "")})
	g.Reset(m.Result, true)
	g.SetIndex(to.With(m.Stages))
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
	for _, names := range [][]string{o.Staged, o.Changed} {
		if names != nil {
			g.notef("error: Your local changes to the following files would be overwritten by %s:\n\t%s\nPlease commit your changes or stash them before you %s.", verb, strings.Join(names, "\n\t"), doing)
		}
	}
	for i, names := range [][]string{o.Untracked, o.Doomed} {
		if names != nil {
			g.notef("error: The following untracked working tree files would be %s by %s:\n\t%s\nPlease move or remove them before you %s.", choose(i == 0, "overwritten", "removed"), verb, strings.Join(names, "\n\t"), doing)
		}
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
