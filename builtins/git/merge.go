package git

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/diff"
	"github.com/vsh/vsh/internal/git/repo"
)

const strategyOptions = `
  -X, --strategy-option=HOW  ours or theirs to settle conflicts, or ignore-space-change and the like
      --abort                go back to how things were
      --continue             go on once conflicts are resolved
      --quit                 stop, and leave things as they are`

const mergeUsage = `git merge [OPTION]... [COMMIT]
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
  -n, --no-stat              do not list the changed files
  -q, --quiet                print nothing
      --no-edit, -e, --edit, --stat, --commit, --no-verify, --no-gpg-sign  ignored` + strategyOptions + `
Unsupported: --log --autostash -S --gpg-sign
`

func (g *git) mergeOptions(ours, theirs string) diff.MergeOptions {
	o := diff.MergeOptions{Ours: ours, Theirs: theirs}
	for _, how := range g.o.Values("X") {
		if i := slices.Index([]string{"ignore-cr-at-eol", "ignore-space-at-eol", "ignore-space-change", "ignore-all-space"}, how); i >= 0 {
			o.Key = (diff.IgnoreCR + diff.Spaces(i)).Key()
		} else if how == "ours" || how == "theirs" {
			o.Favor = how
		} else {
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

func conflictList(stages repo.Files) string {
	if stages == nil {
		return ""
	}
	return "\n# Conflicts:\n#\t" + strings.Join(stages.Conflicts(), "\n#\t") + "\n"
}

func (g *git) merge() {
	if action := g.o.Last("abort", "continue", "quit"); action != "" {
		g.endMerge(action)
		return
	}
	if g.refuseConflicts("Merging"); g.Has("MERGE_HEAD") {
		fatalf("You have not concluded your merge (MERGE_HEAD exists).\nPlease, commit your changes before you merge.")
	} else if len(g.operands()) > 1 {
		g.Unsupported("merging several commits at once")
	} else if len(g.operands()) == 0 && g.Upstream(g.Branch()) == "" {
		fatalf("No remote for the current branch.")
	}
	name, head := g.branchName(append(g.operands(), g.Upstream(g.Branch()))[0]), g.Head()
	theirs, found := g.ResolveAs(name, "commit")
	if !found {
		g.failf(1, "merge: %s - not something we can merge", name)
	} else if head.IsZero() {
		g.fastForward(head, theirs, "initial pull")
		return
	}
	bases := g.MergeBases(head, theirs)
	mode := cmp.Or(g.o.Last("ff", "no-ff", "ff-only"), map[string]string{"false": "no-ff", "only": "ff-only"}[g.Config.Get("merge.ff")])
	switch g.Write("ORIG_HEAD", head.String()+"\n"); {
	case len(bases) == 0 && !g.o.Has("allow-unrelated-histories"):
		fatalf("refusing to merge unrelated histories")
	case slices.Contains(bases, theirs):
		g.sayf("Already up to date.%s", choose(g.o.Has("squash"), " (nothing to squash)", ""))
	case slices.Contains(bases, head) && mode != "no-ff":
		g.fastForward(head, theirs, "merge "+name+": Fast-forward"+choose(g.o.Has("m"), " (no commit created; -m option ignored)", ""))
	case mode == "ff-only":
		fatalf("Not possible to fast-forward, aborting.")
	default:
		g.mergeCommits(head, theirs, name)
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

func (g *git) mergeMessage(name string) string {
	message, given := g.givenMessage()
	if !given {
		full, kind := g.RefOf(name), "commit"
		for prefix, word := range map[string]string{"refs/heads/": "branch", "refs/tags/": "tag", "refs/remotes/": "remote-tracking branch"} {
			kind = choose(strings.HasPrefix(full, prefix), word, kind)
		}
		into := cmp.Or(g.Branch(), "HEAD")
		if message = "Merge " + kind + " '" + name + "'" + choose(into == "main" || into == "master", "", " into "+into); g.Kind(g.Ref(full)) == "tag" {
			message += "\n\n" + g.refField(repo.Ref{ID: g.Ref(full)}, "contents")
		}
	}
	if message = tidy(message, false); g.o.Has("signoff") {
		return g.signOff(message)
	}
	return message
}

func (g *git) mergeCommits(head, theirs repo.ID, name string) {
	strategy, ours, message := g.o.Choice("s", "--strategy", "ort", "ort", "recursive", "ours"), g.FilesOf(head), g.mergeMessage(name)
	stops := g.o.Has("squash", "no-commit")
	if !stops {
		g.identity("committer")
	}
	if staged := g.Compare(ours, g.Index().Files, nil); staged != nil {
		g.failf(2, "error: Your local changes to the following files would be overwritten by merge:\n  %s\nMerge with strategy %s failed.",
			strings.Join(mapSlice(staged, func(c repo.Change) string { return c.New.Path }), " "), strategy)
	}
	m := repo.Merge{Result: ours}
	if strategy != "ours" {
		m = g.MergeCommits(head, theirs, g.mergeOptions("HEAD", name))
	}
	if !g.applyMerge(ours, m, true) {
		g.failf(2, "Merge with strategy %s failed.", strategy)
	}
	if m.Stages == nil && !stops {
		c := &repo.Commit{Tree: g.StoreTree(m.Result), Parents: []repo.ID{head, theirs}, Author: g.identity("author"), Committer: g.identity("committer"), Message: message}
		g.SetRef("HEAD", g.StoreCommit(c), "merge "+name+": Merge made by the '"+strategy+"' strategy.")
		g.sayf("Merge made by the '%s' strategy.", strategy)
		g.showMerged(head, c.ID)
		return
	}
	if m.Stages == nil {
		g.notef("Automatic merge went well; stopped before committing as requested")
	}
	if g.o.Has("squash") {
		g.noteSquash(head, theirs)
		message = ""
	} else {
		g.Write("MERGE_HEAD", theirs.String()+"\n")
		g.Write("MERGE_MODE", choose(g.o.Has("no-ff"), "no-ff", ""))
	}
	if g.Write("MERGE_MSG", message+conflictList(m.Stages)); m.Stages != nil {
		g.Stdout.Println("Automatic merge failed; fix conflicts and then commit the result.")
		exit(1)
	}
}
