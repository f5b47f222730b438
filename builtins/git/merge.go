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
	for _, how := range g.o.Values("X") {
		if i := slices.Index([]string{"ignore-cr-at-eol", "ignore-space-at-eol", "ignore-space-change", "ignore-all-space"}, how); i >= 0 {
			o.Key = (diff.IgnoreCR + diff.Spaces(i)).Key()
		} else if how == "ours" || how == "theirs" {
			o.Favor = how
		} else if algorithm := strings.TrimPrefix(how, "diff-algorithm="); algorithm == "patience" {
			o.Algorithm = diff.Patience
		} else if algorithm != "histogram" {
			g.Unsupported("-X " + how)
		}
	}
	return o
}

// applyMerge puts the result of a merge in the index and the work tree, unless that would lose local changes.
func (g *git) applyMerge(ours repo.Files, m repo.Merge, verbose bool) bool {
	if g.blocked(g.Switch(ours, m.Result), "merge") {
		return false
	} else if m.Stages != nil {
		g.Stage(m.Stages)
	}
	for _, note := range choose(verbose, m.Notes, nil) {
		g.Stdout.Println(note)
	}
	return true
}

func (g *git) conflictList(stages repo.Files) string {
	if stages == nil {
		return ""
	}
	start := "\n" + g.commentChar()
	return start + " Conflicts:" + start + "\t" + strings.Join(stages.Conflicts(), start+"\t") + "\n"
}

func (g *git) merge() {
	if action := g.o.Last("abort", "continue", "quit"); action != "" {
		g.endMerge(action)
		return
	}
	if g.refuseConflicts("Merging"); g.Has("MERGE_HEAD") {
		fatalf("You have not concluded your merge (MERGE_HEAD exists).\nPlease, commit your changes before you merge.")
	}
	names := g.operands()
	if len(names) == 0 && g.Upstream(g.Branch()) == "" {
		fatalf("No remote for the current branch.")
	} else if len(names) > 1 {
		if names = g.neededNames(names); len(names) > 1 {
			g.mergeMany(names)
			return
		}
	}
	name, head := g.branchName(append(names, g.Upstream(g.Branch()))[0]), g.Head()
	theirs, found := g.ResolveAs(name, "commit")
	if !found {
		g.failf(1, "merge: %s - not something we can merge", name)
	} else if head.IsZero() {
		g.fastForward(head, theirs, "initial pull")
		return
	}
	if g.o.Has("autostash") || g.Config.Bool("merge.autostash", false) {
		if stash := g.autostash(); !stash.IsZero() {
			g.Write("MERGE_AUTOSTASH", stash.String()+"\n")
			defer g.endAutostash()
		}
	}
	bases := g.MergeBases(head, theirs)
	mode := cmp.Or(g.o.Last("ff", "no-ff", "ff-only"), map[string]string{"false": "no-ff", "only": "ff-only"}[g.Config.Get("merge.ff")])
	switch g.Write("ORIG_HEAD", head.String()+"\n"); {
	case len(bases) == 0 && !g.o.Has("allow-unrelated-histories"):
		fatalf("refusing to merge unrelated histories")
	case slices.Contains(bases, theirs):
		g.sayf("Already up to date.%s", choose(g.o.Has("squash"), " (nothing to squash)", ""))
	case slices.Contains(bases, head) && mode != "no-ff":
		g.fastForward(head, theirs, g.action("merge "+name)+": Fast-forward"+choose(g.o.Has("m"), " (no commit created; -m option ignored)", ""))
	case mode == "ff-only":
		fatalf("Not possible to fast-forward, aborting.")
	default:
		g.mergeCommits(head, theirs, name)
	}
}

// endAutostash brings back what a merge put aside, once that merge is over.
func (g *git) endAutostash() {
	if stash := g.stateID("MERGE_AUTOSTASH"); !stash.IsZero() && !g.Has("MERGE_HEAD") {
		g.Remove("MERGE_AUTOSTASH")
		g.bringBack(stash)
	}
}

func (g *git) endMerge(action string) {
	switch {
	case action == "quit":
		g.clearMergeState()
	case !g.Has("MERGE_HEAD"):
		fatalf("There is no merge %s (MERGE_HEAD missing).", choose(action == "abort", "to abort", "in progress"))
	case action == "abort":
		g.resetTo(g.Head(), "merge", "HEAD")
		g.endAutostash()
	default:
		g.call("commit")
	}
}

func (g *git) fastForward(head, theirs repo.ID, why string) {
	failed := g.blocked(g.Switch(g.FilesOf(head), g.FilesOf(theirs)), "merge")
	if !head.IsZero() {
		g.sayf("Updating %s..%s", g.Short(head), g.Short(theirs))
	}
	if _, note, _ := strings.Cut(why, ": "); failed {
		exit(1)
	} else if note != "" {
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
	g.hook("post-merge", choose(g.o.Has("squash"), "1", "0"))
}

func (g *git) noteSquash(head, theirs repo.ID) {
	g.Stdout.Println("Squash commit -- not updating HEAD")
	p, text := pretty{git: g, style: "medium"}, "Squashed commit of the following:\n"
	for _, n := range g.Range(head, theirs) {
		text += "\ncommit " + n.ID.String() + "\n" + p.body(n.Commit)
	}
	g.Write("SQUASH_MSG", text)
}

func (g *git) intoBranch() string {
	into := cmp.Or(g.Branch(), "HEAD")
	return choose(into == "main" || into == "master", "", " into "+into)
}

func (g *git) mergeMessage(name string) string {
	message, given := g.givenMessage()
	if _, fetched, _ := strings.Cut(strings.SplitN(g.Read("FETCH_HEAD"), "\n", 2)[0], "\t\t"); !given && name == "FETCH_HEAD" {
		message = "Merge " + fetched + g.intoBranch()
	} else if !given {
		full, kind := g.RefOf(name), "commit"
		for prefix, word := range map[string]string{"refs/heads/": "branch", "refs/tags/": "tag", "refs/remotes/": "remote-tracking branch"} {
			kind = choose(strings.HasPrefix(full, prefix), word, kind)
		}
		if message = "Merge " + kind + " '" + name + "'" + g.intoBranch(); g.Kind(g.Ref(full)) == "tag" {
			message += "\n\n" + g.refField(repo.Ref{ID: g.Ref(full)}, "contents")
		}
	}
	if message = tidy(message); g.o.Has("signoff") {
		return g.signOff(message)
	}
	return message
}

func (g *git) onlyIndexDiffers(head repo.Files) bool {
	for _, row := range repo.Zip(head, g.Index().Files) {
		if row[1].Intent || !g.Hidden(row[0].Path) && !g.OnDisk(row[1]).Same(row[0]) {
			return false
		}
	}
	return true
}

// reviewMerge passes a merge's message through the hooks and the editor, which may veto the commit.
func (g *git) reviewMerge(message string) (_ string, vetoed bool) {
	verifies, edits, file := !g.o.Has("no-verify"), g.toggled("e", "no-edit", false), g.Path("MERGE_MSG")
	if verifies && !g.hook("pre-merge-commit") {
		return message, true
	}
	if g.Write("MERGE_MSG", strings.TrimSuffix(message, "\n")); !g.hook("prepare-commit-msg", file, "merge") {
		return message, true
	} else if edits {
		g.edit("", "MERGE_MSG", g.Read("MERGE_MSG")+"\n")
	}
	vetoed = verifies && !g.hook("commit-msg", file)
	message = g.tidyMessage(g.Read("MERGE_MSG"), edits)
	g.Remove("MERGE_MSG")
	return message, vetoed || message == ""
}

func (g *git) mergeCommits(head, theirs repo.ID, name string) {
	strategy, ours, message := g.o.Choice("s", "--strategy", "ort", "ort", "recursive", "ours"), g.FilesOf(head), g.mergeMessage(name)
	g.checkMergeSettings()
	stops := g.o.Has("squash", "no-commit")
	if !stops {
		g.identity("committer")
	}
	if staged := g.stagedPaths(); staged != nil {
		if g.onlyIndexDiffers(ours) { // git puts the changes back from a stash, which says this
			g.sayf("Already up to date.")
		}
		g.failf(2, "error: Your local changes to the following files would be overwritten by merge:\n  %s\nMerge with strategy %s failed.",
			strings.Join(staged, " "), strategy)
	}
	m := repo.Merge{Result: ours}
	if strategy != "ours" {
		m = g.MergeCommits(head, theirs, g.mergeOptions("HEAD", choose(name == "FETCH_HEAD", theirs.String(), name)))
	}
	if !g.applyMerge(ours, m, true) {
		g.failf(2, "Merge with strategy %s failed.", strategy)
	}
	vetoed := false
	if m.Stages == nil && !stops {
		message, vetoed = g.reviewMerge(message)
	}
	if m.Stages == nil && !stops && !vetoed {
		c := &repo.Commit{Tree: g.StoreTree(m.Result), Parents: []repo.ID{head, theirs}, Author: g.identity("author"), Committer: g.identity("committer"), Message: message}
		g.SetRef("HEAD", g.StoreCommit(c), g.action("merge "+name)+": Merge made by the '"+strategy+"' strategy.")
		g.sayf("Merge made by the '%s' strategy.", strategy)
		g.showMerged(head, c.ID)
		return
	}
	if vetoed {
		defer g.failf(1, "Not committing merge; use 'git commit' to complete the merge.")
	} else if m.Stages == nil {
		g.notef("Automatic merge went well; stopped before committing as requested")
	}
	if g.o.Has("squash") {
		g.noteSquash(head, theirs)
		message = ""
	} else {
		g.Write("MERGE_HEAD", theirs.String()+"\n")
		g.Write("MERGE_MODE", choose(g.o.Has("no-ff"), "no-ff", ""))
	}
	if g.Write("MERGE_MSG", message+g.conflictList(m.Stages)); m.Stages != nil {
		g.Stdout.Println("Automatic merge failed; fix conflicts and then commit the result.", choose(g.Has("MERGE_AUTOSTASH"), "\nWhen finished, apply stashed changes with `git stash pop`", ""))
		exit(1)
	}
}
