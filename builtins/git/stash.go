package git

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/diff"
)

const stashRef = "refs/stash"

const stashUsage = `git stash [push | save | list | show | apply | pop | drop | clear | branch | create | store] [OPTION]...
Put local changes aside, and bring them back.

  -m, --message=TEXT       describe the stash
  -u, --include-untracked  untracked files too
  -a, --all                and ignored ones
  -k, --keep-index         leave what is staged in place
      --no-keep-index      do not
      --index              restore what was staged too
  -q, --quiet              print nothing
  -S, --staged             only what is staged
Unsupported: -p --patch
`

const stashShowUsage = `git stash show [OPTION]... [STASH]
Show the changes in a stash.

      --include-untracked      with its untracked files
      --only-untracked         only those` + diffOptions

func (g *git) stash() {
	verb, args := "push", g.Args[1:]
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		verb, args = args[0], args[1:]
	}
	if verb == "list" {
		if !g.Ref(stashRef).IsZero() {
			g.call("log", slices.Concat([]string{"--format=%gd: %gs", "-g", "--first-parent"}, args, []string{stashRef, "--"})...)
		}
		return
	}
	if i := slices.Index(args, "-u"); verb == "show" && i >= 0 { // not the -u of diff
		args = slices.Replace(slices.Clone(args), i, i+1, "--include-untracked")
	}
	switch g.parse("stash", args, choose(verb == "show", stashShowUsage, stashUsage)); verb {
	case "push":
		g.stashPush(g.o.Value("m", ""), g.Pathspec(g.operands()))
	case "save":
		g.stashPush(strings.Join(g.operands(), " "), nil)
	case "create":
		if c, _ := g.makeStash(strings.Join(g.operands(), " "), nil, nil); c != nil {
			g.Stdout.Println(c.ID.String())
		}
	case "clear":
		g.DeleteRef(stashRef)
	case "show":
		c, _, _ := g.findStash(g.o.Arg(0, ""))
		d := g.differFromOptions(showStat)
		from, to := g.FilesOf(c.Parent()), g.Files(c.Tree)
		if g.o.Has("only-untracked") {
			from, to = nil, nil
		}
		if len(c.Parents) > 2 && g.o.Has("include-untracked", "only-untracked") {
			to = to.With(g.FilesOf(c.Parents[2]))
		}
		d.show(d.refine(g.Compare(from, to, nil)))
	case "store":
		g.SetRef(stashRef, g.resolve(g.need(1, 1)[0], "commit", "Cannot update refs/stash with %s"), g.o.Value("m", `Created via "git stash store".`))
	case "apply", "pop", "drop", "branch":
		g.useStash(verb)
	default:
		fatalf("subcommand wasn't specified; 'push' can't be assumed due to unexpected token '%s'", verb)
	}
}

func (g *git) useStash(verb string) {
	c, name, place := g.findStash(g.o.Arg(choose(verb == "branch", 1, 0), ""))
	if place < 0 && (verb == "pop" || verb == "drop") {
		g.failf(1, "error: '%s' is not a stash reference", name)
	} else if verb == "branch" {
		g.call("checkout", "-b", g.need(1, 2)[0], c.Parent().String())
	}
	if verb != "drop" {
		applied := g.applyStash(c, verb == "branch" || g.o.Has("index"))
		if !g.quiet {
			g.newStatus(nil, "", false, true).printLong()
		}
		if !applied {
			g.Stdout.Print(choose(verb == "pop", "The stash entry is kept in case you need it again.\n", ""))
			exit(1)
		}
	}
	if verb != "apply" && place >= 0 {
		g.dropStash(place)
		g.sayf("Dropped %s (%s)", name, c.ID)
	}
}

// findStash returns a stash, its full name, and its place in the list or -1.
func (g *git) findStash(name string) (*repo.Commit, string, int) {
	if name == "" && g.Ref(stashRef).IsZero() {
		g.failf(1, "No stash entries found.")
	} else if strings.Trim(name, "0123456789") == "" {
		name = stashRef + "@{" + cmp.Or(name, "0") + "}"
	}
	id, ok := g.ResolveAs(name, "commit")
	if !ok {
		g.failf(1, "error: %s is not a valid reference", name)
	} else if len(g.Commit(id).Parents) < 2 {
		fatalf("'%s' is not a stash-like commit", name)
	}
	digits, listed := strings.CutPrefix(strings.TrimPrefix(name, "refs/"), "stash@{")
	return g.Commit(id), name, choose(listed, repo.Number(strings.TrimSuffix(digits, "}")), -1)
}

func (g *git) dropStash(place int) {
	moves := slices.Delete(g.Reflog(stashRef), place, place+1)
	if len(moves) == 0 {
		g.DeleteRef(stashRef)
		return
	}
	log, previous := "", repo.ID{}
	for _, move := range slices.Backward(moves) {
		move.Old, previous = previous, move.New
		log += move.String()
	}
	g.Write("logs/"+stashRef, log)
	g.Write(stashRef, previous.String()+"\n")
}

// makeStash stores the local changes as a commit, or returns nil if there are none. It also
// returns the changed files as HEAD has them.
func (g *git) makeStash(message string, spec repo.Pathspec, untracked []string) (*repo.Commit, repo.Files) {
	head, index := g.Head(), g.Index().Files
	if head.IsZero() {
		g.failf(1, "You do not have the initial commit yet")
	} else if g.listUnmerged() {
		exit(1)
	}
	if g.Select(index, spec); untracked == nil { // it notes which patterns match
		g.requireMatches(spec)
	}
	var changed, originals repo.Files
	for _, row := range repo.Zip(g.Select(g.FilesOf(head), spec), g.Select(index, spec)) {
		look := choose(row[0].Same(row[1]), g.OnDisk, g.AtRisk) // a staged file is put back whatever it holds
		if disk := choose(g.uses("S"), row[1], look(row[1])); !disk.Same(row[1]) || !row[0].Same(row[1]) {
			changed, originals = append(changed, g.Absorb(disk)), append(originals, row[0])
		}
	}
	if changed == nil && len(untracked) == 0 {
		return nil, nil
	}
	author, known := g.Identity("author")
	committer, _ := g.Identity("committer")
	if !known {
		author.Name, author.Email, committer.Name, committer.Email = "git stash", "git@stash", "git stash", "git@stash"
	}
	store := func(files repo.Files, message string, parents ...repo.ID) repo.ID {
		return g.StoreCommit(&repo.Commit{Tree: g.StoreTree(files), Parents: parents, Author: author, Committer: committer, Message: message})
	}
	branch := cmp.Or(g.Branch(), "(no branch)")
	place := branch + ": " + g.oneline(head)
	parents := []repo.ID{head, store(index, "index on "+place+"\n", head)}
	if untracked != nil {
		files := mapSlice(untracked, func(name string) repo.Entry { return g.Absorb(g.OnDisk(repo.Entry{Path: name})) })
		parents = append(parents, store(files, "untracked files on "+place+"\n"))
	}
	return g.Commit(store(index.With(changed), choose(message == "", "WIP on "+place, "On "+branch+": "+message), parents...)), originals
}

func (g *git) stashPush(message string, spec repo.Pathspec) {
	var untracked []string
	if g.o.Has("u", "a") {
		untracked, _ = g.Others(repo.Scan{Spec: spec, NoIgnores: g.o.Has("a")})
		untracked = append([]string{}, slices.DeleteFunc(untracked, func(name string) bool { return strings.HasSuffix(name, "/") })...)
	}
	c, originals := g.makeStash(message, spec, untracked)
	if g.o.Has("S") && (c != nil || g.Unstaged(spec) != nil) {
		g.stashStaged(c, originals)
		return
	} else if c == nil {
		g.sayf("No local changes to save")
		return
	}
	g.SetRef(stashRef, c.ID, c.Message)
	g.sayf("Saved working directory and index state %s", c.Message)
	for _, name := range untracked {
		g.Erase(name)
	}
	staged := g.Index().Files
	if spec == nil {
		g.resetTo(g.Head(), "hard", "HEAD")
	} else {
		g.Stage(g.Update(originals))
	}
	if g.toggled("k", "no-keep-index", false) {
		g.Reset(staged, false)
	}
}

// stashStaged takes the staged changes out of the index and the work tree, and leaves the others.
func (g *git) stashStaged(c *repo.Commit, originals repo.Files) {
	if c == nil {
		g.failf(1, "No staged changes")
	}
	index := g.Index().Files
	local := index.With(mapSlice(originals, func(e repo.Entry) repo.Entry { return g.Absorb(g.AtRisk(index.Get(e.Path))) }))
	m := g.MergeFiles(index, local, index.With(originals), diff.MergeOptions{})
	if m.Stages != nil {
		g.failf(1, "Cannot remove worktree changes")
	}
	g.SetRef(stashRef, c.ID, c.Message)
	g.sayf("Saved working directory and index state %s", c.Message)
	g.Update(mapSlice(originals, func(e repo.Entry) repo.Entry { return m.Result.Get(e.Path) }))
	g.Stage(originals)
}

// applyStash merges a stash into the work tree, and reports whether that went without a conflict.
func (g *git) applyStash(c *repo.Commit, withIndex bool) bool {
	if g.listUnmerged() {
		exit(1)
	}
	base, index := g.FilesOf(c.Parent()), g.Index().Files
	staged := index
	if withIndex = withIndex && g.TreeOf(c.Parents[1]) != g.TreeOf(c.Parent()); withIndex {
		m := g.MergeFiles(base, index, g.FilesOf(c.Parents[1]), diff.MergeOptions{})
		if staged = m.Result; m.Stages != nil {
			g.failf(1, "error: conflicts in index. Try without --index.")
		}
	}
	if c.Tree == g.TreeOf(c.Parent()) {
		g.sayf("Already up to date.")
	}
	m := g.MergeFiles(base, index, g.Files(c.Tree), diff.MergeOptions{Ours: "Updated upstream", Base: "Stash base", Theirs: "Stashed changes"})
	applied := g.applyMerge(index, m, !g.quiet) && m.Stages == nil
	if applied && !withIndex {
		staged = index.With(slices.DeleteFunc(slices.Clone(m.Result), func(e repo.Entry) bool { return index.Get(e.Path).Mode != 0 }))
	}
	if applied {
		g.SetIndex(staged)
	} else if withIndex {
		g.notef("Index was not unstashed.")
	}
	if len(c.Parents) < 3 {
		return applied
	}
	faults := ""
	for _, e := range g.FilesOf(c.Parents[2]) {
		if g.Lstat(e.Path) != nil {
			faults += fmt.Sprintf("%s already exists, no checkout\n", e.Path)
		} else {
			g.Checkout(e)
		}
	}
	if faults != "" {
		g.notef("%serror: could not restore untracked files from stash", faults)
	}
	return applied && faults == ""
}

// autostash puts local changes aside, if there are any.
func (g *git) autostash() repo.ID {
	c, _ := g.makeStash("autostash", nil, nil)
	if c == nil {
		return repo.ID{}
	}
	g.Stdout.Println("Created autostash: ", g.Short(c.ID))
	g.Reset(g.FilesOf(g.Head()), true)
	return c.ID
}

func (g *git) bringBack(stash repo.ID) {
	if stash.IsZero() {
		return
	} else if quiet := (&git{Repo: g.Repo, quiet: true}); quiet.applyStash(g.Commit(stash), false) {
		g.notef("Applied autostash.")
		return
	}
	g.SetRef(stashRef, stash, "autostash")
	g.notef("Applying autostash resulted in conflicts.\nYour changes are safe in the stash.\nYou can run \"git stash pop\" or \"git stash drop\" at any time.")
}
