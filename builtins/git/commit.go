package git

import (
	"cmp"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/regex"
)

const commitUsage = `git commit [OPTION]... [--] [PATH]...
Record the index, or the given files, as a commit.

  -m, --message=TEXT          a paragraph of the message
  -F, --file=FILE             read the message from FILE
  -C, --reuse-message=COMMIT  take the message and the author of COMMIT
  -c, --reedit-message=COMMIT  the same, and edit it
      --fixup=COMMIT          write a message for rebase --autosquash; amend:COMMIT replaces its message too
      --squash=COMMIT         the same, keeping both messages
  -e, --edit                  pass the message through GIT_EDITOR
      --no-edit               do not
  -s, --signoff               add a Signed-off-by line
      --trailer=LINE          add such a line
      --cleanup=MODE          strip, whitespace or verbatim
  -a, --all                   stage all changes to tracked files first
  -i, --include               commit the index as well as the given files
  -o, --only                  commit only the given files
      --amend                 replace the last commit
      --author=WHO            set the author
      --date=DATE             set the author's date
      --reset-author          become the author
      --allow-empty           commit even if nothing changed
      --allow-empty-message   or if there is no message
  -n, --no-verify             do not run the pre-commit and commit-msg hooks
      --dry-run               only show the status
  -q, --quiet                 print nothing
      --no-gpg-sign           do not sign, whatever the settings say
  -v, --verbose, --no-status, --no-post-rewrite  ignored
To undo: --no-signoff
Unsupported: -p --patch -S --gpg-sign -t --template --interactive --short --porcelain -u --untracked-files
`

// identity returns the author or the committer, whom the user must have named.
func (g *git) identity(role string) repo.Signature {
	who, known := g.Identity(role)
	if !known {
		g.notef("%s identity unknown\n\n*** Please tell me who you are.\n\nRun\n\n  git config --global user.email \"you@example.com\"\n  git config --global user.name \"Your Name\"\n\n"+
			"to set your account's default identity.\nOmit --global to set the identity only in this repository.\n", strings.ToUpper(role[:1])+role[1:])
		fatalf("unable to auto-detect email address (got '%s')", who.Email)
	}
	return who
}

func (g *git) refuseConflicts(doing string) {
	if g.Index().Files.Conflicts() != nil {
		g.notef("error: %s is not possible because you have unmerged files.", doing)
		g.hint("resolveconflict", "Fix them up in the work tree, and then use 'git add/rm <file>'\nas appropriate to mark resolution and make a commit.")
		if doing == "Committing" {
			defer func() {
				for _, path := range g.Index().Files.Conflicts() {
					g.Stdout.Println("U\t", path)
				}
			}()
		}
		if !strings.HasPrefix(doing, "Cherry") && doing != "Reverting" {
			g.failf(exitFatal, "fatal: Exiting because of an unresolved conflict.")
		}
		fatalf("%s failed", strings.TrimSuffix(strings.ToLower(doing), "ing"))
	}
}

func (g *git) commit() {
	o, head, spec := g.o, g.Head(), g.Pathspec(g.operands())
	c, action := &repo.Commit{}, "commit"
	model := repo.ID{} // whose author and message it takes
	switch {
	case o.Has("a") && spec != nil:
		fatalf("paths '%s ...' with -a does not make sense", g.operands()[0])
	case o.Has("amend") && head.IsZero():
		fatalf("You have nothing to amend.")
	case g.Has("MERGE_HEAD") && (o.Has("amend") || spec != nil && !o.Has("i")):
		fatalf("%s", choose(o.Has("amend"), "You are in the middle of a merge -- cannot amend.", "cannot do a partial commit during a merge."))
	case o.Has("amend"):
		c.Parents, model, action = g.Commit(head).Parents, head, "commit (amend)"
	case head.IsZero():
		action = "commit (initial)"
	case g.Has("MERGE_HEAD"):
		c.Parents, action = []repo.ID{head, g.Ref("MERGE_HEAD")}, "commit (merge)"
	case g.Has("CHERRY_PICK_HEAD"):
		c.Parents, model, action = []repo.ID{head}, g.Ref("CHERRY_PICK_HEAD"), "commit (cherry-pick)"
	default:
		c.Parents = []repo.ID{head}
	}
	if option, given := o.Get("C", "c"); given {
		model = g.resolve(option.Value, "commit", "could not lookup commit %s")
	}
	if !o.Has("dry-run") {
		g.CheckWritable()
	}
	before := g.Index().Files
	files := g.filesToCommit(spec)
	defer func() {
		if c.ID.IsZero() && (o.Has("a") || spec != nil) {
			g.SetIndex(before)
		}
	}()
	if g.refuseConflicts("Committing"); !o.Has("n", "dry-run") && !g.hook("pre-commit") {
		exit(1)
	} else if files == nil {
		files = g.Index().Files
	}
	c.Author, c.Committer = g.author(model), g.identity("committer")
	if isEmpty := len(g.Compare(g.FilesOf(c.Parent()), files, nil)) == 0 && len(c.Parents) < 2 && !o.Has("allow-empty"); isEmpty || o.Has("dry-run") {
		g.explainEmpty(isEmpty, c.Parent(), files)
	}
	c.Message, c.Tree = g.commitMessage(model), g.StoreTree(files)
	g.record(c, g.action(action))
	if g.Has(sequenceDir) && g.pickInProgress() != "" && len(g.parseSteps(g.Read(sequenceDir+"todo"))) < 2 {
		g.Remove(sequenceDir)
	}
	g.clearMergeState()
	g.hook("post-commit")
	g.summarise(c, head, !model.IsZero() && !o.Has("reset-author") || o.Has("date"))
	g.endAutostash()
}

// filesToCommit stages what -a or the paths ask for. It returns nil if the commit is to be the whole index.
func (g *git) filesToCommit(spec repo.Pathspec) repo.Files {
	only := spec != nil && !g.o.Has("i") || g.o.Has("o")
	if spec == nil && !g.o.Has("a") {
		return choose(only, g.FilesOf(g.Head()), nil)
	}
	head, updates := g.FilesOf(g.Head()), repo.Files(nil)
	for _, row := range repo.Zip(g.Select(g.Index().Files, spec), g.Select(choose(only, head, nil), spec)) {
		if e := g.OnDisk(row[0]); only || !e.Same(row[0]) || row[0].Stage != 0 || row[0].Intent {
			updates = append(updates, e)
		}
	}
	g.requireMatches(spec)
	if g.Stage(g.absorb(updates)); only {
		return head.With(updates)
	}
	return nil
}

func (g *git) requireMatches(spec repo.Pathspec) {
	for _, item := range spec.Unmatched() {
		g.notef("error: pathspec '%s' did not match any file(s) known to git", item.Text)
		defer exit(1)
	}
}

func (g *git) author(model repo.ID) (who repo.Signature) {
	if text := g.o.Value("author", ""); !model.IsZero() && !g.o.Has("reset-author") {
		who = g.Commit(model).Author
	} else if who, _ = g.Identity("author"); text == "" {
		who = g.identity("author")
	}
	if text := g.o.Value("author", ""); text != "" {
		if !strings.Contains(text, "<") {
			text = g.knownAuthor(text)
		}
		who.Name, who.Email = repo.ParseSignature(text).Name, repo.ParseSignature(text).Email
	}
	if text := g.o.Value("date", ""); text != "" {
		when, ok := g.ParseDate(text)
		if !ok {
			fatalf("invalid date format: %s", text)
		}
		who = who.At(when)
	}
	return who
}

func (g *git) knownAuthor(pattern string) string {
	re, w := g.compile([]string{pattern}, regex.Options{IgnoreCase: true}), g.NewWalk()
	for _, ref := range append(g.Refs("refs/"), repo.Ref{ID: g.Head()}) {
		w.Include(ref.ID, "")
	}
	for n := range w.Commits() {
		if who := g.mapped(n.Author).Who(); re.MatchString(who) {
			return who
		}
	}
	fatalf("--author '%s' is not 'Name <email>' and matches no existing author", pattern)
	return ""
}

// explainEmpty shows the status as if the index held the files that were to be committed.
func (g *git) explainEmpty(isEmpty bool, parent repo.ID, files repo.Files) {
	if isEmpty && g.o.Has("amend") {
		g.notef("You asked to amend the most recent commit, but doing so would make\nit empty. You can repeat your command with --allow-empty, or you can\nremove the commit entirely with \"git reset HEAD^\".")
	}
	index := g.Index()
	staged := index.Files
	index.Files = files
	g.printEmpty(parent)
	index.Files = staged
	exit(choose(isEmpty, 1, 0))
}

func (g *git) printEmpty(parent repo.ID) {
	if g.Has("CHERRY_PICK_HEAD") {
		g.notef("The previous cherry-pick is now empty, possibly due to conflict resolution.\nIf you wish to commit it anyway, use:\n\n    git commit --allow-empty\n\n%s",
			choose(g.Has(sequenceDir), "and then use:\n\n    git cherry-pick --continue\n\nto resume cherry-picking the remaining commits.\nIf you wish to skip this commit, use:\n\n    git cherry-pick --skip\n",
				"Otherwise, please use 'git cherry-pick --skip'"))
	}
	s := g.statusAgainst(parent, nil, "", false, true)
	s.committing = true
	s.printLong()
}

func (g *git) commitMessage(model repo.ID) string {
	o := g.o
	message, given := g.givenMessage()
	if target, amends := strings.CutPrefix(o.Value("fixup", ""), "amend:"); amends {
		c := g.Commit(g.resolve(target, "commit", "could not lookup commit %s"))
		message = "amend! " + c.Subject() + "\n\n" + c.Message
	} else if option, marked := o.Get("fixup", "squash"); marked {
		message, given = option.Name+"! "+g.Commit(g.resolve(option.Value, "commit", "could not lookup commit %s")).Subject()+"\n\n"+message, true
	} else if !given && o.Has("amend", "C", "c") {
		message, given = g.Commit(model).Message, o.Has("C")
	} else if !given {
		message = g.Read("SQUASH_MSG") + g.Read("MERGE_MSG")
	}
	edits, cleanup := g.toggled("e", "no-edit", !given), o.Value("cleanup", g.Config.Get("commit.cleanup"))
	if cleanup != "verbatim" {
		message = tidy(message)
	}
	if o.Has("s") {
		message = g.signOff(message)
	}
	for _, trailer := range o.Values("trailer") {
		at := max(0, strings.IndexAny(trailer, ":="))
		message = addTrailer(message, trailer[:at]+": "+strings.TrimLeft(trailer[at:], ":= "))
	}
	g.Write("COMMIT_EDITMSG", message)
	if !g.hook("prepare-commit-msg", g.Path("COMMIT_EDITMSG"), "message") {
		exit(1)
	}
	if g.edit(choose(edits, "", ":"), "COMMIT_EDITMSG", g.Read("COMMIT_EDITMSG")); !o.Has("n") && !g.hook("commit-msg", g.Path("COMMIT_EDITMSG")) {
		exit(1)
	}
	if message = g.Read("COMMIT_EDITMSG"); cleanup != "verbatim" {
		message = g.tidyMessage(message, cleanup == "strip" || edits && cleanup != "whitespace")
	}
	if message == "" && !o.Has("allow-empty-message") {
		g.failf(1, "Aborting commit due to empty commit message.")
	}
	return message
}

// action names the command in references' logs.
func (g *git) action(usual string) string { return cmp.Or(g.Getenv("GIT_REFLOG_ACTION"), usual) }

// record stores a commit and moves HEAD to it.
func (g *git) record(c *repo.Commit, action string) {
	line, _, _ := strings.Cut(c.Message, "\n")
	g.SetRef("HEAD", g.StoreCommit(c), action+": "+line)
}

func (g *git) clearMergeState() {
	g.Remove("MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD", "AUTO_MERGE")
}

// summarise says what a new commit holds. Before is where HEAD was.
func (g *git) summarise(c *repo.Commit, before repo.ID, dated bool) {
	if g.quiet {
		return
	}
	g.Stdout.Println("[", cmp.Or(g.Branch(), "detached HEAD"), choose(before.IsZero(), " (root-commit) ", " "), g.Short(c.ID), "] ", c.Subject())
	if c.Author.Who() != c.Committer.Who() {
		g.Stdout.Println(" Author: ", c.Author.Who())
	}
	if dated {
		g.Stdout.Println(" Date: ", g.formatDate(c.Author, ""))
	}
	if len(c.Parents) < 2 {
		g.showTrees(showTotals|showSummary, g.TreeOf(c.Parent()), c.Tree)
	}
}

func (g *git) showTrees(shapes shape, from, to repo.ID) {
	d := g.newDiffer(shapes)
	d.show(d.refine(g.CompareTrees(from, to, nil)))
}
