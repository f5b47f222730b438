package git

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
)

const rebaseDir = "rebase-merge/"

const rebaseUsage = `git rebase [OPTION]... [UPSTREAM [BRANCH]]
Make the commits of a branch again on top of another.

      --onto=COMMIT          put them on COMMIT, not on UPSTREAM
      --root                 take all the commits
  -i, --interactive          pass the list of steps through GIT_SEQUENCE_EDITOR
      --autosquash           move fixup! and squash! commits to their places in it
  -x, --exec=COMMAND         run COMMAND after each commit
  -f, --force-rebase, --no-ff  make every commit again
      --autostash            put local changes aside meanwhile
      --skip                 pass over the commit that stopped it
      --edit-todo            edit the remaining steps
  -q, --quiet                print nothing
      --show-current-patch   show the commit that stopped it
      --keep-base            put them on their common ancestor with UPSTREAM
      --reapply-cherry-picks  keep those whose changes UPSTREAM has
      --signoff              add a Signed-off-by line to each
      --committer-date-is-author-date  date each as its author did
  -s, --strategy=NAME        ort, or recursive for the same
      --no-autosquash        do not, whatever the settings say
      --no-autostash         the same
      --no-gpg-sign  do not sign, whatever the settings say
  -m, --merge, --no-verify, --keep-empty, --no-fork-point, --no-stat  ignored` + strategyOptions + `
Unsupported: -r --rebase-merges --update-refs --fork-point --stat --empty --ignore-date --whitespace
`

func (g *git) rebasedBranch() string {
	branch, _ := strings.CutPrefix(strings.TrimSpace(g.Read(rebaseDir+"head-name")), "refs/heads/")
	return choose(branch == "detached HEAD", "", branch)
}

func (g *git) rebase() {
	if action := g.o.Last("continue", "abort", "skip", "quit", "edit-todo"); action != "" {
		g.resumeRebase(action)
		return
	} else if g.o.Has("show-current-patch") {
		g.call("show", "REBASE_HEAD", "--")
		return
	} else if g.o.Choice("s", "--strategy", "", "ort", "recursive"); g.Has(rebaseDir) {
		fatalf("a rebase is in progress already; use git rebase (--continue | --abort | --skip)")
	}
	o, args := g.o, append(choose(g.o.Has("root"), []string{""}, nil), g.need(0, 2)...)
	if len(args) == 0 {
		if args = []string{g.Upstream(g.Branch())}; args[0] == "" {
			g.failf(1, "There is no tracking information for the current branch.\nPlease specify which branch you want to rebase against.")
		}
	}
	var upstream, onto repo.ID
	if args[0] != "" {
		upstream = g.resolve(g.branchName(args[0]), "commit", "invalid upstream '%s'")
	}
	if onto = upstream; o.Has("onto") {
		onto = g.resolve(o.Value("onto", ""), "commit", "Does not point to a valid commit '%s'")
	}
	branch, tip := g.Branch(), g.resolve(append(args, "HEAD")[1], "commit", "no such branch/commit '%s'")
	if len(args) > 1 {
		branch = choose(g.Ref("refs/heads/"+args[1]).IsZero(), "", args[1])
	}
	if o.Has("keep-base") {
		onto = append(g.MergeBases(upstream, tip), upstream)[0]
		upstream = onto
	}
	if branch != g.Branch() {
		g.refuseCheckedOut(branch)
	}
	g.checkStackedBranches(upstream, tip, branch)
	stash := g.setAside()
	if !o.Has("i", "x", "root") && !g.remakesAll() && g.IsAncestor(onto, tip) && slices.Equal(g.MergeBases(upstream, tip), []repo.ID{onto}) &&
		!slices.ContainsFunc(g.Range(onto, tip), func(n *repo.Node) bool { return len(n.Parents) > 1 }) {
		if len(args) > 1 {
			g.moveTo(tip)
			g.SetHead(branch, tip, "rebase: checkout "+args[1])
		}
		g.sayf("%s is up to date.", choose(branch == "", "HEAD", "Current branch "+branch))
		g.bringBack(stash)
		return
	}
	g.startRebase(g.planRebase(upstream, tip), branch, tip, onto, o.Value("onto", args[0]), stash)
}

func (g *git) remakesAll() bool { return g.o.Has("f", "signoff", "committer-date-is-author-date") }

// setAside stashes local changes if that is wanted, and otherwise insists that there are none.
func (g *git) setAside() (stash repo.ID) {
	if g.toggled("autostash", "no-autostash", g.Config.Bool("rebase.autostash", false)) {
		return g.autostash()
	}
	g.listUnmerged()
	unstaged, staged := g.Unstaged(nil) != nil, g.Staged(g.TreeOf(g.Head()), nil) != nil
	if unstaged || staged {
		g.failf(1, "error: cannot rebase: %s\n%serror: Please commit or stash them.", choose(unstaged, "You have unstaged changes.", "Your index contains uncommitted changes."),
			choose(unstaged && staged, "error: additionally, your index contains uncommitted changes.\n", ""))
	}
	return stash
}

func (g *git) moveTo(id repo.ID) {
	if g.blocked(g.Switch(g.FilesOf(g.Head()), g.FilesOf(id)), "checkout") {
		g.failf(1, "error: could not detach HEAD")
	}
}

func (g *git) planRebase(upstream, tip repo.ID) (steps []step) {
	w, applied, skipped := g.NewWalk(), map[repo.ID]bool{}, false
	w.Order = "topo"
	if w.Include(tip, ""); !upstream.IsZero() {
		w.Exclude(upstream)
		if !g.o.Has("reapply-cherry-picks") {
			applied = g.patchIDs(g.Range(tip, upstream))
		}
	}
	for _, n := range slices.Backward(slices.Collect(w.Commits())) {
		if len(n.Parents) > 1 {
			continue
		} else if len(applied) > 0 && n.Tree != g.TreeOf(n.Parent()) && applied[g.patchID(n.Commit)] {
			g.tellf("warning: skipped previously applied commit %s", g.Short(n.ID))
			skipped = !g.quiet
			continue
		}
		s, at := step{"pick", n.ID, n.Subject()}, len(steps)
		if verb, target, ok := strings.Cut(s.text, "! "); ok && (verb == "fixup" || verb == "squash" || verb == "amend") && g.o.Has("i") &&
			g.toggled("autosquash", "no-autosquash", g.Config.Bool("rebase.autosquash", false)) {
			if i := slices.IndexFunc(steps, func(s step) bool {
				return strings.HasPrefix(s.text, target) || strings.HasPrefix(s.id.String(), target)
			}); i >= 0 {
				for s.verb, at = choose(verb == "amend", replacing, verb), i+1; at < len(steps) && steps[at].verb != "pick"; {
					at++
				}
			}
		}
		steps = slices.Insert(steps, at, s)
	}
	if skipped {
		g.hint("skippedcherrypicks", "use --reapply-cherry-picks to include skipped commits\nDisable this message with \"git config advice.skippedCherryPicks false\"")
	}
	for i := len(steps); i > 0; i-- {
		if i == len(steps) || steps[i].verb == "pick" {
			steps = slices.Insert(steps, i, mapSlice(g.o.Values("x"), func(command string) step { return step{verb: "exec", text: command} })...)
		}
	}
	return steps
}

func (g *git) editSteps(steps []step) []step {
	return g.parseSteps(g.edit(cmp.Or(g.Getenv("GIT_SEQUENCE_EDITOR"), g.Config.Get("sequence.editor")), rebaseDir+"git-rebase-todo", cmp.Or(formatSteps(steps, g.Short), "noop\n")))
}

func (g *git) startRebase(steps []step, branch string, tip, onto repo.ID, ontoName string, stash repo.ID) {
	started := false
	defer func() {
		if !started {
			g.Remove(rebaseDir)
			g.bringBack(stash)
		}
	}()
	if g.o.Has("i") {
		if steps = g.editSteps(steps); steps == nil {
			g.failf(1, "error: nothing to do")
		}
	}
	if onto.IsZero() { // the first commit will take this one's place
		onto = g.StoreCommit(&repo.Commit{Tree: g.StoreTree(nil), Author: g.identity("author"), Committer: g.identity("committer")})
		g.Write(rebaseDir+"squash-onto", onto.String()+"\n")
	}
	state := map[string]string{"head-name": choose(branch == "", "detached HEAD", "refs/heads/"+branch), "onto": onto.String(), "orig-head": tip.String(), "interactive": ""}
	if !stash.IsZero() {
		state["autostash"] = stash.String()
	}
	for name, text := range state {
		g.Write(rebaseDir+name, text+"\n")
	}
	g.saveOptions(rebaseDir)
	g.Write("ORIG_HEAD", tip.String()+"\n")
	done := 0
	for ; done < len(steps) && steps[done].verb == "pick" && g.Commit(steps[done].id).Parent() == onto && !g.remakesAll(); done++ {
		onto = steps[done].id
	}
	g.Write(rebaseDir+"done", formatSteps(steps[:done], repo.ID.String))
	g.moveTo(onto)
	g.SetHead("", onto, g.action("rebase")+" (start): checkout "+cmp.Or(ontoName, onto.String()))
	started = true
	g.runRebase(steps[done:])
}

func (g *git) runRebase(steps []step) {
	for i, s := range steps {
		done := g.Read(rebaseDir+"done") + formatSteps(steps[i:i+1], repo.ID.String)
		g.Write(rebaseDir+"done", done)
		g.Write(rebaseDir+"git-rebase-todo", formatSteps(steps[i+1:], repo.ID.String))
		if n := strings.Count(done, "\n"); !g.quiet && s.verb != "noop" {
			_, _ = fmt.Fprintf(g.Stderr, "Rebasing (%d/%d)\r", n, n+len(steps)-i-1)
		}
		switch s.verb {
		case "break":
			g.failf(0, "%sStopped at %s", g.lineEraser(), g.oneline(g.Head()))
		case "exec":
			if g.notef("%sExecuting: %s", g.lineEraser(), s.text); g.shell(s.text) != 0 {
				g.failf(1, "warning: execution failed: %s\nYou can fix the problem, and then run\n\n  git rebase --continue\n\n", s.text)
			}
		case "drop", "noop":
		default:
			g.Scope(func() { g.rebaseStep(s, steps[i+1:]) })
		}
	}
	head, branch, stash := g.Head(), g.rebasedBranch(), g.stateID(rebaseDir+"autostash")
	if branch != "" {
		g.SetRef("refs/heads/"+branch, head, g.action("rebase")+" (finish): refs/heads/"+branch+" onto "+g.stateID(rebaseDir+"onto").String())
		g.SetHead(branch, head, g.action("rebase")+" (finish): returning to refs/heads/"+branch)
	}
	g.Remove(rebaseDir)
	g.bringBack(stash)
	g.tellf("%sSuccessfully rebased and updated %s.", g.lineEraser(), choose(branch == "", "detached HEAD", "refs/heads/"+branch))
}

func (g *git) lineEraser() string { return "\r" + strings.Repeat(" ", 80) + "\r" }

func (s step) melds() bool { return s.verb == "squash" || s.verb == "fixup" || s.verb == replacing }

func (g *git) rebaseStep(s step, rest []step) {
	original, head := g.Commit(s.id), g.Head()
	if !s.melds() && !g.remakesAll() && cmp.Or(original.Parent(), g.stateID(rebaseDir+"squash-onto")) == head {
		g.moveTo(s.id)
		if g.SetRef("HEAD", s.id, "rebase: fast-forward"); s.verb == "reword" {
			g.commitStep(step{"reword-in-place", s.id, ""}, rest, false)
		}
	} else {
		m, applied := g.replay(original, original.Parent(), false)
		if !applied {
			g.Write(rebaseDir+"git-rebase-todo", formatSteps(append([]step{s}, rest...), repo.ID.String))
			exit(1)
		} else if m.Stages != nil {
			g.Write("REBASE_HEAD", s.id.String()+"\n")
			g.Write("MERGE_MSG", original.Message+g.conflictList(m.Stages))
			g.notef("error: could not apply %s... %s", g.Short(s.id), s.text)
			g.hint("mergeconflict", "Resolve all conflicts manually, mark them as resolved with\n\"git add/rm <conflicted_files>\", then run \"git rebase --continue\".\n"+
				"You can instead skip this commit: run \"git rebase --skip\".\nTo abort and get back to the state before \"git rebase\", run \"git rebase --abort\".")
			g.failf(1, "Could not apply %s... %s", g.Short(s.id), s.text)
		}
		g.commitStep(s, rest, false)
	}
	if s.verb == "edit" {
		g.Write(rebaseDir+"amend", g.Head().String()+"\n")
		g.failf(0, "%sStopped at %s...  %s\nYou can amend the commit now, with\n\n  git commit --amend \n\nOnce you are satisfied with your changes, run\n\n  git rebase --continue", g.lineEraser(), g.Short(s.id), s.text)
	}
}

// commitStep commits the index as the result of a step. Resumed says that the step had stopped.
func (g *git) commitStep(s step, rest []step, resumed bool) {
	original, head := g.Commit(s.id), g.Commit(g.Head())
	c := &repo.Commit{Tree: g.StoreTree(g.Index().Files), Parents: []repo.ID{head.ID}, Author: original.Author, Committer: g.identity("committer"), Message: original.Message}
	verb, inPlace := strings.CutSuffix(s.verb, "-in-place")
	switch {
	case s.melds() || inPlace:
		if c.Parents, c.Author, c.Message = head.Parents, head.Author, head.Message; verb == "squash" {
			c.Message += "\n" + choose(strings.HasPrefix(original.Message, "squash! "), g.commentChar()+" ", "") + original.Message
			g.Write(rebaseDir+"message-squash", "")
		} else if _, body := repo.SplitMessage(original.Message); verb == replacing {
			c.Message, verb = choose(strings.HasPrefix(original.Message, "amend! "), body, original.Message), "fixup"
		}
	case c.Tree == head.Tree && original.Tree != g.TreeOf(original.Parent()):
		if !resumed {
			g.notef("dropping %s %s -- patch contents already upstream", s.id, s.text)
		}
		return
	case head.ID == g.stateID(rebaseDir+"squash-onto"):
		c.Parents = nil
	}
	if g.o.Has("signoff") {
		c.Message = g.signOff(c.Message)
	}
	if g.o.Has("committer-date-is-author-date") {
		c.Committer = c.Committer.At(c.Author.Time())
	}
	edits := resumed || verb == "reword" || g.Has(rebaseDir+"message-squash") && (len(rest) == 0 || !rest[0].melds())
	if edits {
		g.Remove(rebaseDir + "message-squash")
		c.Message = g.tidyMessage(g.edit("", "COMMIT_EDITMSG", c.Message), true)
	}
	if g.record(c, g.action("rebase")+" ("+choose(resumed, "continue", verb)+")"); edits {
		(&git{Repo: g.Repo}).summarise(c, head.ID, !resumed || inPlace)
	}
}

func (g *git) resumeRebase(action string) {
	if !g.Has(rebaseDir) {
		fatalf("No rebase in progress?")
	}
	g.loadOptions(rebaseDir)
	done, todo := g.parseSteps(g.Read(rebaseDir+"done")), g.parseSteps(g.Read(rebaseDir+"git-rebase-todo"))
	switch action {
	case "edit-todo":
		g.editSteps(todo)
		return
	case "abort":
		tip, branch := g.stateID(rebaseDir+"orig-head"), g.rebasedBranch()
		g.Reset(g.FilesOf(tip), true)
		g.SetHead(branch, tip, "rebase (abort): returning to "+choose(branch == "", tip.String(), "refs/heads/"+branch))
		g.bringBack(g.stateID(rebaseDir + "autostash"))
	case "skip":
		g.Reset(g.FilesOf(g.Head()), true)
	case "continue":
		if g.listUnmerged() || g.Unstaged(nil) != nil {
			g.Stdout.Println("You must edit all merge conflicts and then\nmark them as resolved using git add")
			exit(1)
		} else if g.StoreTree(g.Index().Files) == g.TreeOf(g.Head()) {
			break
		} else if g.stateID(rebaseDir+"amend") == g.Head() {
			g.commitStep(step{"edit-in-place", g.Head(), ""}, todo, true)
		} else if g.Has("REBASE_HEAD") && len(done) > 0 {
			g.commitStep(done[len(done)-1], todo, true)
		} else {
			g.failf(1, "error: you have staged changes in your working tree\nCommit them, and then run: git rebase --continue")
		}
	}
	g.clearMergeState()
	if g.Remove("REBASE_HEAD", rebaseDir+"amend"); action == "abort" || action == "quit" {
		g.Remove(rebaseDir)
	} else {
		g.runRebase(todo)
	}
}
