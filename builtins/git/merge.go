package git

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/diff"
)

const strategyOptions = `
  -X, --strategy-option=HOW  ours or theirs to settle conflicts, or ignore-space-change and the like
      --abort                go back to how things were
      --continue             go on once conflicts are resolved
      --quit                 stop, and leave things as they are`

const mergeUsage = `git merge [OPTION]... [COMMIT]...
Bring another line of history into the current branch.

  -m, --message=TEXT         a paragraph of the message
  -F, --file=FILE            read it from FILE
      --ff                   only move the branch if that will do, as by default
      --no-ff                always make a commit
      --ff-only              never make one
      --squash               stage the changes, and record no merge
      --no-commit            stop before the commit
  -s, --strategy=NAME        ort, or ours to keep our files as they are
      --allow-unrelated-histories  merge even without a common ancestor
      --signoff              add a Signed-off-by line
      --autostash            put local changes aside meanwhile
  -n, --no-stat              do not list the changed files
  -q, --quiet                print nothing
  -e, --edit                 pass the message through GIT_EDITOR
      --no-edit              do not, as by default
      --no-verify            do not run the pre-merge-commit and commit-msg hooks
      --no-gpg-sign          do not sign, whatever the settings say
      --no-log               do not list the merged commits in the message` + strategyOptions + `
To undo: --stat --commit
Unsupported: --log -S --gpg-sign
`

func (g *git) mergeOptions(ours, theirs string) diff.MergeOptions {
	o := diff.MergeOptions{Ours: ours, Theirs: theirs}
	spaces := []string{"ignore-cr-at-eol", "ignore-space-at-eol", "ignore-space-change", "ignore-all-space"} // as diff.Spaces orders them
	for _, how := range g.o.Values("X") {
		algorithm := strings.TrimPrefix(how, "diff-algorithm=")
		switch {
		case slices.Contains(spaces, how):
			o.Key = (diff.IgnoreCR + diff.Spaces(slices.Index(spaces, how))).Key()
		case how == "ours" || how == "theirs":
			o.Favor = how
		case algorithm == "patience":
			o.Algorithm = diff.Patience
		case algorithm != "histogram":
			g.Unsupported("-X " + how)
		}
	}
	return o
}

// applyMerge puts the result of a merge in the index and the work tree, unless that would lose local changes.
func (g *git) applyMerge(ours repo.Files, m repo.Merge, verbose bool) bool {
	if g.blocked(g.Switch(ours, m.Result), "merge") {
		return false
	}
	if m.Stages != nil {
		g.Stage(m.Stages)
	}
	if verbose {
		for _, note := range m.Notes {
			g.Stdout.Println(note)
		}
	}
	return true
}

// merge does nothing, moves the branch, or makes a commit. One that stops short of its commit
// leaves MERGE_HEAD and MERGE_MSG, from which git commit finishes it.
func (g *git) merge() {
	if action := g.o.Last("abort", "continue", "quit"); action != "" {
		g.endMerge(action)
		return
	}
	g.refuseConflicts("Merging")
	if g.Has("MERGE_HEAD") {
		fatalf("You have not concluded your merge (MERGE_HEAD exists).\nPlease, commit your changes before you merge.")
	}
	names := g.namesToMerge()
	if len(names) > 1 {
		g.mergeMany(names)
		return
	}

	name := g.branchName(names[0])
	theirs, found := g.ResolveAs(name, "commit")
	if !found {
		g.failf(1, "merge: %s - not something we can merge", name)
	}
	head := g.Head()
	if head.IsZero() {
		g.fastForward(head, theirs, "initial pull")
		return
	}
	if g.startAutostash() {
		defer g.endAutostash()
	}
	g.mergeOne(head, theirs, name)
}

// namesToMerge returns the operands that are needed, or else the upstream.
func (g *git) namesToMerge() []string {
	names := g.operands()
	switch len(names) {
	case 0:
		upstream := g.Upstream(g.Branch())
		if upstream == "" {
			fatalf("No remote for the current branch.")
		}
		return []string{upstream}
	case 1:
		return names
	}
	return g.neededNames(names)
}

// fastForwardMode returns "ff", "no-ff" or "ff-only".
func (g *git) fastForwardMode() string {
	bySetting := map[string]string{"false": "no-ff", "only": "ff-only"}[g.Config.Get("merge.ff")]
	return cmp.Or(g.o.Last("ff", "no-ff", "ff-only"), bySetting, "ff")
}

func (g *git) mergeOne(head, theirs repo.ID, name string) {
	bases := g.MergeBases(head, theirs)
	mode := g.fastForwardMode()
	g.Write("ORIG_HEAD", head.String()+"\n")
	switch {
	case len(bases) == 0 && !g.o.Has("allow-unrelated-histories"):
		fatalf("refusing to merge unrelated histories")
	case slices.Contains(bases, theirs) && g.o.Has("squash"):
		g.sayf("Already up to date. (nothing to squash)")
	case slices.Contains(bases, theirs):
		g.sayf("Already up to date.")
	case slices.Contains(bases, head) && mode != "no-ff":
		why := g.action("merge "+name) + ": Fast-forward"
		if g.o.Has("m") {
			why += " (no commit created; -m option ignored)"
		}
		g.fastForward(head, theirs, why)
	case mode == "ff-only":
		fatalf("Not possible to fast-forward, aborting.")
	default:
		g.mergeCommits(head, theirs, name)
	}
}

// startAutostash puts local changes aside if that is wanted, and reports whether there were any.
func (g *git) startAutostash() bool {
	if !g.o.Has("autostash") && !g.Config.Bool("merge.autostash", false) {
		return false
	}
	stash := g.autostash()
	if stash.IsZero() {
		return false
	}
	g.Write("MERGE_AUTOSTASH", stash.String()+"\n")
	return true
}

// endAutostash brings back what a merge put aside, once that merge is over.
func (g *git) endAutostash() {
	stash := g.stateID("MERGE_AUTOSTASH")
	if !stash.IsZero() && !g.Has("MERGE_HEAD") {
		g.Remove("MERGE_AUTOSTASH")
		g.bringBack(stash)
	}
}

func (g *git) endMerge(action string) {
	isMerging := g.Has("MERGE_HEAD")
	switch {
	case action == "quit":
		g.clearMergeState()
	case action == "abort" && !isMerging:
		fatalf("There is no merge to abort (MERGE_HEAD missing).")
	case action == "abort":
		g.resetTo(g.Head(), "merge", "HEAD")
		g.endAutostash()
	case !isMerging:
		fatalf("There is no merge in progress (MERGE_HEAD missing).")
	default:
		g.call("commit")
	}
}

// fastForward moves the branch. Why is for its log, and what follows a colon in it is printed too.
func (g *git) fastForward(head, theirs repo.ID, why string) {
	isBlocked := g.blocked(g.Switch(g.FilesOf(head), g.FilesOf(theirs)), "merge")
	if !head.IsZero() {
		g.sayf("Updating %s..%s", g.Short(head), g.Short(theirs))
	}
	if isBlocked {
		exit(1)
	}
	if _, note, ok := strings.Cut(why, ": "); ok {
		g.sayf("%s", note)
	}
	if g.o.Has("squash") {
		g.noteSquash(head, theirs)
	} else {
		g.SetRef("HEAD", theirs, why)
	}
	if !head.IsZero() {
		g.showMerged(head, theirs)
	}
}

func (g *git) showMerged(before, after repo.ID) {
	if !g.quiet && !g.o.Has("n") {
		g.showTrees(showStat|showSummary, g.TreeOf(before), g.TreeOf(after))
	}
	isSquash := "0"
	if g.o.Has("squash") {
		isSquash = "1"
	}
	g.hook("post-merge", isSquash)
}

// mergeCommits merges two histories that have diverged.
func (g *git) mergeCommits(head, theirs repo.ID, name string) {
	strategy := g.o.Choice("s", "--strategy", "ort", "ort", "recursive", "ours")
	message := g.mergeMessage(name)
	g.checkMergeSettings()
	wantsCommit := !g.o.Has("squash", "no-commit")
	if wantsCommit {
		g.identity("committer") // it fails now, before any file has changed
	}

	m := g.mergeIntoWorkTree(head, theirs, name, strategy)
	switch {
	case m.Stages != nil:
		g.leaveMerge(head, theirs, message, m.Stages)
		g.Stdout.Println("Automatic merge failed; fix conflicts and then commit the result.")
		if g.Has("MERGE_AUTOSTASH") {
			g.Stdout.Println("When finished, apply stashed changes with `git stash pop`")
		}
		exit(1)
	case !wantsCommit:
		g.notef("Automatic merge went well; stopped before committing as requested")
		g.leaveMerge(head, theirs, message, nil)
		return
	}

	message, isVetoed := g.reviewMerge(message)
	if isVetoed {
		g.leaveMerge(head, theirs, message, nil)
		g.failf(1, "Not committing merge; use 'git commit' to complete the merge.")
	}
	g.commitMerge(m.Result, []repo.ID{head, theirs}, message, name, strategy)
}

func (g *git) mergeIntoWorkTree(head, theirs repo.ID, name, strategy string) repo.Merge {
	ours := g.FilesOf(head)
	if staged := g.stagedPaths(); staged != nil {
		if g.onlyIndexDiffers(ours) { // git puts the changes back from a stash, which says this
			g.sayf("Already up to date.")
		}
		g.failf(2, "error: Your local changes to the following files would be overwritten by merge:\n  %s\nMerge with strategy %s failed.",
			strings.Join(staged, " "), strategy)
	}
	label := name
	if name == "FETCH_HEAD" {
		label = theirs.String()
	}
	m := repo.Merge{Result: ours}
	if strategy != "ours" {
		m = g.MergeCommits(head, theirs, g.mergeOptions("HEAD", label))
	}
	if !g.applyMerge(ours, m, true) {
		g.failf(2, "Merge with strategy %s failed.", strategy)
	}
	return m
}

func (g *git) onlyIndexDiffers(head repo.Files) bool {
	for name, row := range repo.Zip(head, g.Index().Files) {
		committed, staged := row[0], row[1]
		if staged.Intent || !g.Hidden(name) && !g.OnDisk(staged).Same(committed) {
			return false
		}
	}
	return true
}

// commitMerge moves the branch to a commit of the files. Names are what was merged, for its log.
func (g *git) commitMerge(files repo.Files, parents []repo.ID, message, names, strategy string) {
	before := g.Head()
	id := g.StoreCommit(&repo.Commit{
		Tree:      g.StoreTree(files),
		Parents:   parents,
		Author:    g.identity("author"),
		Committer: g.identity("committer"),
		Message:   message,
	})
	outcome := "Merge made by the '" + strategy + "' strategy."
	g.SetRef("HEAD", id, g.action("merge "+names)+": "+outcome)
	g.sayf("%s", outcome)
	g.showMerged(before, id)
}

// leaveMerge writes what git commit needs to finish a merge, or a squash.
func (g *git) leaveMerge(head, theirs repo.ID, message string, conflicts repo.Files) {
	if g.o.Has("squash") {
		g.noteSquash(head, theirs)
		g.Write("MERGE_MSG", g.conflictList(conflicts))
		return
	}
	mode := ""
	if g.o.Has("no-ff") {
		mode = "no-ff"
	}
	g.Write("MERGE_HEAD", theirs.String()+"\n")
	g.Write("MERGE_MODE", mode)
	g.Write("MERGE_MSG", message+g.conflictList(conflicts))
}
