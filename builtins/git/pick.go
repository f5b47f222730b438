package git

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/diff"
	"github.com/vsh/vsh/proc"
)

const sequenceDir = "sequencer/"

const pickOptions = `
  -n, --no-commit            only stage the changes
  -m, --mainline=N           take a merge's changes from its Nth parent
  -s, --signoff              add a Signed-off-by line
  -e, --edit                 pass the message through GIT_EDITOR
      --no-gpg-sign  do not sign, whatever the settings say
      --no-edit  as by default
      --skip                 pass over the commit that stopped it` + strategyOptions + `
      --strategy=NAME        ort, or recursive for the same
Unsupported: -S --gpg-sign
`

const cherryPickUsage = `git cherry-pick [OPTION]... COMMIT...
Make the changes of some commits again on the current branch.

  -x                         name the original in the message
      --ff                   only move the branch if it is at the commit's parent
      --allow-empty, --keep-redundant-commits  commit even if nothing changes` + pickOptions

const revertUsage = `git revert [OPTION]... COMMIT...
Undo the changes of some commits with new ones.
` + pickOptions

// A step is a line of the list of what a cherry-pick, a revert or a rebase has to do.
type step struct {
	verb string
	id   repo.ID
	text string
}

// replacing is the verb of a fixup whose message takes the place of the earlier one.
const replacing = "fixup -C"

func (s step) format(name func(repo.ID) string) string {
	if s.id.IsZero() {
		return strings.TrimSpace(s.verb + " " + s.text)
	}
	return s.verb + " " + name(s.id) + " " + s.text
}

func formatSteps(steps []step, name func(repo.ID) string) string {
	return strings.Join(mapSlice(steps, func(s step) string { return s.format(name) + "\n" }), "")
}

func (g *git) parseSteps(text string) (steps []step) {
	verbs := []string{"pick", "reword", "edit", "squash", "fixup", "drop", "break", "xexec", "revert", "noop"}
	for _, line := range diff.Lines(g.Meter, g.tidyMessage(text, true)) {
		word, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		if word == "" {
			continue
		}
		i := slices.IndexFunc(verbs, func(verb string) bool { return word == verb[:1] || word == strings.TrimPrefix(verb, "x") })
		s, ok := step{verb: strings.TrimPrefix(verbs[max(0, i)], "x"), text: strings.TrimSpace(rest)}, i >= 0
		if ok && s.verb != "exec" && s.verb != "break" && s.verb != "noop" {
			if rest, replaces := strings.CutPrefix(s.text, "-C "); replaces && s.verb == "fixup" {
				s.verb, s.text = replacing, rest
			}
			word, s.text, _ = strings.Cut(s.text, " ")
			s.id, ok = g.ResolveAs(word, "commit")
		}
		if !ok {
			g.failf(1, "error: invalid line in the list of steps: %s", strings.TrimSpace(line))
		}
		steps = append(steps, s)
	}
	return steps
}

func (g *git) stateID(name string) repo.ID {
	id, _ := repo.ParseID(strings.TrimSpace(g.Read(name)))
	return id
}

func pickHead(verb string) string { return choose(verb == "revert", "REVERT_HEAD", "CHERRY_PICK_HEAD") }

// pickInProgress returns "cherry-pick", "revert" or "".
func (g *git) pickInProgress() string {
	if todo := g.Read(sequenceDir + "todo"); g.Has("REVERT_HEAD") || strings.HasPrefix(todo, "revert") {
		return "revert"
	} else if g.Has("CHERRY_PICK_HEAD") || todo != "" {
		return "cherry-pick"
	}
	return ""
}

func (g *git) cherryPick() { g.sequence("cherry-pick") }
func (g *git) revert()     { g.sequence("revert") }

func (g *git) sequence(verb string) {
	if action := g.o.Last("continue", "abort", "skip", "quit"); action != "" {
		g.resumeSequence(verb, action)
		return
	}
	g.o.Choice("strategy", "--strategy", "", "ort", "recursive")
	ids, ranged := g.commitsToPick(verb != "revert")
	single := len(g.operands()) == 1 && !ranged
	steps := mapSlice(ids, func(id repo.ID) step { return step{strings.TrimPrefix(verb, "cherry-"), id, g.Commit(id).Subject()} })
	if len(steps) == 0 {
		g.failf(exitFatal, "error: empty commit set passed\nfatal: %s failed", verb)
	} else if g.refuseConflicts(choose(verb == "revert", "Reverting", "Cherry-picking")); !single && g.Has(sequenceDir) {
		g.failf(exitFatal, "error: %s is already in progress\nhint: try \"git %[1]s (--continue | --abort | --quit)\"\nfatal: %s failed", g.pickInProgress(), verb)
	}
	if single {
		g.pick(verb, g.Commit(steps[0].id))
		return
	}
	g.Write(sequenceDir+"head", g.Head().String()+"\n")
	g.saveOptions(sequenceDir)
	g.runSequence(verb, steps)
}

// commitsToPick returns the commits as they are named, unless there is a range, which makes them one history.
func (g *git) commitsToPick(oldestFirst bool) (ids []repo.ID, ranged bool) {
	h := &history{git: g, walk: g.NewWalk()}
	for _, name := range mapSlice(g.need(1, proc.Any), g.branchName) {
		if !g.isRevision(name) {
			fatalf("bad revision '%s'", name)
		}
		h.addRevision(name, false)
	}
	if h.ranged {
		if h.named = slices.Collect(h.walk.Commits()); oldestFirst {
			slices.Reverse(h.named)
		}
	}
	return mapSlice(h.named, func(n *repo.Node) repo.ID { return n.ID }), h.ranged
}

// saveOptions keeps the command's options for when it is continued.
func (g *git) saveOptions(dir string) {
	var saved []string
	for _, option := range g.o.All {
		saved = append(saved, option.Name+"="+option.Value)
	}
	g.Write(dir+"options", strings.Join(saved, "\x00"))
}

func (g *git) loadOptions(dir string) {
	for saved := range strings.SplitSeq(g.Read(dir+"options"), "\x00") {
		name, value, _ := strings.Cut(saved, "=")
		g.o.All, g.quiet = append(g.o.All, proc.Option{Name: name, Value: value, HasValue: value != ""}), g.quiet || name == "q"
	}
}

func (g *git) runSequence(verb string, steps []step) {
	for i, s := range steps {
		g.Write(sequenceDir+"todo", formatSteps(steps[i:], g.Short))
		g.Scope(func() { g.pick(verb, g.Commit(s.id)) })
	}
	g.Remove(sequenceDir)
}

func (g *git) resumeSequence(verb, action string) {
	stopped, steps := g.Has(pickHead(verb)), g.parseSteps(g.Read(sequenceDir+"todo"))
	switch g.loadOptions(sequenceDir); {
	case action == "quit":
		g.clearMergeState()
		steps = nil
	case g.pickInProgress() == "":
		g.failf(exitFatal, "error: no %s in progress\nfatal: %s failed", choose(action == "skip", verb, "cherry-pick or revert"), verb)
	case action == "abort":
		start := cmp.Or(g.stateID(sequenceDir+"head"), g.Head())
		g.resetTo(start, "merge", start.String())
		steps = nil
	case action == "skip":
		g.resetTo(g.Head(), "merge", g.Head().String())
	case stopped:
		g.call("commit", "--no-edit", "--cleanup=strip")
	}
	g.runSequence(verb, steps[min(1, len(steps)):])
}

// replay merges the changes of a commit, or their reverse, into the index and the work tree.
func (g *git) replay(c *repo.Commit, parent repo.ID, reverse bool) (m repo.Merge, applied bool) {
	label := g.Short(c.ID) + " (" + c.Subject() + ")"
	from, to, o := parent, c.ID, g.mergeOptions("HEAD", label)
	if o.Base = choose(parent.IsZero(), "(empty tree)", "parent of "+label); reverse {
		from, to, o.Base, o.Theirs = to, from, o.Theirs, o.Base
	}
	ours := g.Index().Files
	m = g.MergeFiles(g.FilesOf(from), ours, g.FilesOf(to), o)
	return m, g.applyMerge(ours, m, m.Stages != nil || !g.Has(rebaseDir))
}

func (g *git) pick(verb string, original *repo.Commit) {
	o, head, reverts := g.o, g.Head(), verb == "revert"
	fail := func(format string, args ...any) {
		g.notef("error: "+format, args...)
		fatalf("%s failed", verb)
	}
	parent, mainline := original.Parent(), o.Int("m", 0, 1, "parent number")
	if len(original.Parents) > 1 && mainline == 0 {
		fail("commit %s is a merge but no -m option was given.", original.ID)
	} else if mainline > max(1, len(original.Parents)) {
		fail("commit %s does not have parent %d", original.ID, mainline)
	} else if mainline > 1 {
		parent = original.Parents[mainline-1]
	}
	if !o.Has("n") && g.stagedPaths() != nil {
		fail("your local changes would be overwritten by %s.\nhint: commit your changes or stash them to proceed.", verb)
	}
	if g.uses("ff") && parent == head {
		g.moveTo(original.ID)
		g.SetRef("HEAD", original.ID, "cherry-pick: fast-forward")
		return
	}
	c := &repo.Commit{Parents: choose(head.IsZero(), nil, []repo.ID{head}), Author: original.Author, Message: original.Message}
	if reverts {
		c.Message = "Revert \"" + original.Subject() + "\"\n\nThis reverts commit " + original.ID.String() + choose(len(original.Parents) > 1, ", reversing\nchanges made to "+parent.String(), "") + ".\n"
		c.Author, _ = g.Identity("author")
	} else if o.Has("x") {
		c.Message = addTrailer(c.Message, "(cherry picked from commit "+original.ID.String()+")")
	}
	if o.Has("s") {
		c.Message = g.signOff(c.Message)
	}
	m, applied := g.replay(original, parent, reverts)
	if !applied {
		fatalf("%s failed", verb)
	}
	if g.Write("MERGE_MSG", c.Message+g.conflictList(m.Stages)); reverts == (o.Has("n") || m.Stages != nil) || !reverts && !o.Has("n") {
		g.Write(pickHead(verb), original.ID.String()+"\n")
	}
	if m.Stages != nil {
		g.notef("error: could not %s %s... %s", choose(reverts, "revert", "apply"), g.Short(original.ID), original.Subject())
		g.hint("mergeconflict", choose(o.Has("n"), "after resolving the conflicts, mark the corrected paths\nwith 'git add <paths>' or 'git rm <paths>'", strings.ReplaceAll(
			"After resolving the conflicts, mark them with\n\"git add/rm <pathspec>\", then run\n\"git VERB --continue\".\nYou can instead skip this commit with \"git VERB --skip\".\n"+
				"To abort and get back to the state before \"git VERB\",\nrun \"git VERB --abort\".", "VERB", verb)))
		exit(1)
	} else if o.Has("n") {
		return
	}
	if c.Tree, c.Committer = g.StoreTree(m.Result), g.identity("committer"); c.Tree == g.TreeOf(head) && (reverts || !o.Has("allow-empty")) {
		g.printEmpty(head)
		exit(1)
	} else if o.Has("e") {
		c.Message = g.tidyMessage(g.edit("", "COMMIT_EDITMSG", c.Message), true)
	}
	g.record(c, verb)
	g.clearMergeState()
	g.summarise(c, head, true)
}
